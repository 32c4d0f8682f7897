"""A Dask cluster in place of the local workers."""

import logging
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from typing import Any, ParamSpec, TypeVar

from swaywatch.consumers.base.errors import SwaywatchError, UsageError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

log = logging.getLogger(__name__)

_CONNECT_S = 10
_POLL_S = 1
# Selectors set the thread limits of their whole process, which exact sums depend on.
_one_at_a_time = threading.Lock()


class DaskWorkers(ThreadPoolExecutor):
    """An executor that runs its jobs on a Dask cluster, up to `jobs` at a time.

    Each job waits on a thread of its own. Dask gives a dead worker's job to another.
    """

    def __init__(self, address: str, jobs: int) -> None:
        try:
            import dask
        except ImportError:
            raise UsageError(
                "--dask needs an extra: in swaywatch's folder, pip install '.[dask]'."
            ) from None
        super().__init__(jobs, "dask")
        # A scattered window would die with its worker, so it travels inside the task.
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
        self._address = address
        self._lock = threading.Lock()
        self._closed = False
        self._client: Any = None
        self._connected()

    def submit(
        self,
        fn: Callable[Parameters, Result],
        /,
        *args: Parameters.args,
        **kwargs: Parameters.kwargs,
    ) -> Future[Result]:
        """Queue a call for the cluster. Its future fails if the scheduler goes away."""
        return super().submit(self._call, (fn, args, kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Disconnect, which fails the jobs in hand. Those that wait are always cancelled."""
        with self._lock:
            self._closed = True
            with suppress(OSError):  # Also a timeout.
                self._client.close(timeout=_POLL_S)
        super().shutdown(wait, cancel_futures=True)

    def _call(self, job: object) -> Any:
        """Dask's own packing would make arrays read-only, and each kernel compile anew."""
        own_version = version("swaywatch")
        pickled = pickle.dumps(job, protocol=5)
        client = self._connected()
        future = client.submit(_do, own_version, pickled, pure=False)
        # A future that its client has outlived may never be settled.
        while client.status == "running" and not self._closed:
            with suppress(TimeoutError):
                return pickle.loads(future.result(_POLL_S))
        raise SwaywatchError(f"the Dask scheduler at {self._address} is gone")

    def _connected(self) -> Any:
        from distributed import Client

        logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)  # We word the failures.
        with self._lock:
            if self._closed or (self._client and self._client.status == "running"):
                return self._client
            try:
                self._client = Client(self._address, timeout=_CONNECT_S, set_as_default=False)
                if not self._client.nthreads():
                    log.warning("Slow selectors wait: Dask at %s has no worker.", self._address)
            except (OSError, ValueError, TypeError) as error:
                cause = "it does not answer" if isinstance(error, OSError) else str(error)
                message = f"Cannot use the Dask scheduler at {self._address} ({cause})."
                raise SwaywatchError(message) from error
            return self._client


def _do(wanted_version: str, job: bytes) -> bytes:
    own = version("swaywatch")
    if own != wanted_version:
        raise UsageError(f"A Dask worker has swaywatch {own}, and needs {wanted_version}.")
    work, args, kwargs = pickle.loads(job)
    with _one_at_a_time:
        return pickle.dumps(work(*args, **kwargs), protocol=5)
