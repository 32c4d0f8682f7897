"""A Dask cluster in place of the local workers."""

import logging
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.metadata import version
from typing import Any, ParamSpec, TypeVar

from swaywatch.consumers.errors import SwaywatchError, UsageError

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_CONNECT_S = 10
# Selectors set the thread limits of their whole process, which exact sums depend on.
_one_at_a_time = threading.Lock()


class DaskWorkers(ThreadPoolExecutor):
    """Each job waits on a thread of its own. Dask gives a dead worker's job to another."""

    def __init__(self, address: str, jobs: int) -> None:
        try:
            import dask
        except ImportError:
            raise UsageError("--dask needs an extra: pip install 'swaywatch[dask]'.") from None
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
        return super().submit(self._call, (fn, args, kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._lock:
            self._closed = True
            self._client.close()
        super().shutdown(wait, cancel_futures=True)

    def _call(self, job: object) -> Any:
        """Dask's own packing would make arrays read-only, and each kernel compile anew."""
        task = _do, version("swaywatch"), pickle.dumps(job, protocol=5)
        return pickle.loads(self._connected().submit(*task, pure=False).result())

    def _connected(self) -> Any:
        from distributed import Client

        logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)  # We word the failures.
        with self._lock:
            if not self._closed and (self._client is None or self._client.status == "closed"):
                try:
                    self._client = Client(self._address, timeout=_CONNECT_S, set_as_default=False)
                except (OSError, ValueError) as error:
                    message = f"No Dask scheduler answers at {self._address}: check --dask."
                    raise SwaywatchError(message) from error
            return self._client


def _do(wanted_version: str, job: bytes) -> bytes:
    if (own := version("swaywatch")) != wanted_version:
        raise UsageError(f"A Dask worker has swaywatch {own}, and needs {wanted_version}.")
    work, args, kwargs = pickle.loads(job)
    with _one_at_a_time:
        return pickle.dumps(work(*args, **kwargs), protocol=5)
