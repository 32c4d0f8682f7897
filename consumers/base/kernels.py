"""The numba decorator."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


class _QuickCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: object, context: object) -> object:
        """Numba would first load its whole compiler, which takes a third of a short command.

        Machine code needs only the runtime, and compiling loads the rest by itself.
        """
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    """Compile on first call, and keep the machine code on disk.

    Numba notices edits only in a kernel's own file, so kernels never call across files.
    """
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # No folder is writable: compile at each start instead.
        compiled._cache = _QuickCache(function)
    return cast(Function, compiled)
