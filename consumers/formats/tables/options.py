"""What the user says about tables. Importing it loads none of the libraries that read them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Literal

from swaywatch.consumers.formats.dates import Order

Ids = Literal["handles", "exact"]


@dataclass(frozen=True)
class TableOptions:
    """The options `--columns`, `--dates`, `--timezone` and `--ids`."""

    columns: Mapping[str, str] = field(default_factory=dict)
    order: Order | None = None
    zone: tzinfo = UTC
    ids: Ids | None = None
