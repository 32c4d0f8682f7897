"""From a snapshot to ranked seeds. No I/O and no clock.

`select` does the same for a networkx graph.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Selection", "select"]

if TYPE_CHECKING:
    from swaywatch.selection.static import Selection, select
else:

    def __getattr__(name: str) -> object:
        # On first use, because `--help` reads this package's options and needs no numba.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.static"), name)
