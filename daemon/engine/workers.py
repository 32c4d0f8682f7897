"""A process that does one job at a time, and is replaced when it dies."""

import gc
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, ParamSpec, TypeVar

from swaywatch.consumers.base.errors import SwaywatchError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_NICENESS = 10


class WorkerDiedError(SwaywatchError):
    """A job got no answer, because its worker's process ended or was shut down."""


class Worker(Executor):
    """An executor with one process, which starts with the first job and again after it dies.

    `ProcessPoolExecutor` hangs if its worker dies in the middle of an answer, which is when one
    runs out of memory. Its workers also outlive a killed parent, and cannot be stopped.
    """

    def __init__(self, yields: bool = False) -> None:
        """One that `yields` runs at a low priority, so that reading events and CELF come first."""
        self._niceness = _NICENESS if yields else 0
        resource_tracker.ensure_running()  # Else the first spawn does, and unblocks signals.
        self._courier = ThreadPoolExecutor(1, "worker", _leave_interrupts_to_the_main_thread)
        self._running: tuple[BaseProcess, Connection] | None = None
        self._lock = threading.Lock()
        self._closed = False

    def submit(
        self,
        fn: Callable[Parameters, Result],
        /,
        *args: Parameters.args,
        **kwargs: Parameters.kwargs,
    ) -> Future[Result]:
        """Queue a call. If the process dies during it, its future raises `WorkerDiedError`."""
        return self._courier.submit(self._call, (fn, args, kwargs))

    def begin(self, work: Callable[..., Result], *args: object) -> Callable[[], Result]:
        """Hand an idle, started worker a job from this thread, and return how to await it.

        `submit` leaves that to a thread, which waits for the GIL if this one stays busy.
        """
        assert self._running
        process, pipe = self._running
        return _hand_over(process, pipe, (work, args, {}))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """End the process at once: it holds nothing that would be lost."""
        with self._lock:
            self._closed = True
            if self._running:
                self._running[0].kill()
        self._courier.shutdown(wait, cancel_futures=True)

    def _call(self, job: object) -> Any:
        process, pipe = self._alive()
        answer = _hand_over(process, pipe, job)
        return answer()

    def _alive(self) -> tuple[BaseProcess, Connection]:
        with self._lock:
            if self._closed:
                raise WorkerDiedError("its worker was shut down")
            if not (self._running and self._running[0].is_alive()):
                # Forking would copy locks that the Kafka client's threads hold.
                context = multiprocessing.get_context("spawn")
                ours, theirs = context.Pipe()
                with theirs:
                    process = context.Process(
                        target=_serve, args=(theirs, self._niceness), daemon=True
                    )
                    process.start()
                self._running = process, ours
            return self._running


def _hand_over(process: BaseProcess, pipe: Connection, job: object) -> Callable[[], Any]:
    with suppress(OSError):  # Then there is no answer either.
        _send(pipe, job)

    def answer() -> Any:
        try:
            result, error = _receive(pipe)
        except (EOFError, OSError):
            process.kill()
            process.join()
            code = process.exitcode or 0
            how = f"was ended by signal {-code}" if code < 0 else f"ended with status {code}"
            raise WorkerDiedError(f"its worker {how}") from None
        if error:
            raise error
        return result

    return answer


def _send(pipe: Connection, value: object) -> None:
    """Write arrays straight from their memory. Pickling them would copy each twice."""
    arrays: list[pickle.PickleBuffer] = []
    outline = pickle.dumps(value, protocol=5, buffer_callback=arrays.append)
    pipe.send((outline, [array.raw().nbytes for array in arrays]))
    with open(pipe.fileno(), "wb", closefd=False) as stream:
        stream.writelines(array.raw() for array in arrays)


def _receive(pipe: Connection) -> Any:
    outline, sizes = pipe.recv()
    arrays = [bytearray(size) for size in sizes]
    for array in arrays:
        left = memoryview(array)
        while left:
            count = os.readv(pipe.fileno(), [left])
            if not count:
                raise EOFError
            left = left[count:]
    return pickle.loads(outline, buffers=arrays)


def _leave_interrupts_to_the_main_thread() -> None:
    """The process inherits this, so Ctrl-C, which reaches the whole group, passes it by."""
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def _serve(pipe: Connection, niceness: int) -> None:
    os.nice(niceness)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        while True:
            _send(pipe, _attempt(*_receive(pipe)))
    except (EOFError, OSError):
        gc.freeze()


def _attempt(
    work: Callable[..., object], args: Any, kwargs: Any
) -> tuple[object, Exception | None]:
    try:
        return work(*args, **kwargs), None
    except Exception as error:
        return None, error


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
