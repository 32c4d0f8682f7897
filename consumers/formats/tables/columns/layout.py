"""Which of a table's columns holds what."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

Form = Literal["id", "handle"]


@dataclass
class Layout:
    """The columns that are read, by their place."""

    time: Sequence[int]
    """One, or a date, a clock and perhaps a zone."""
    accounts: dict[str, dict[Form, int]] = field(default_factory=dict)
    others: dict[str, int] = field(default_factory=dict)
    rounded: dict[str, int] = field(default_factory=dict)
    """References whose ids are of no use. They still show what kind of event a row is."""

    def used(self) -> dict[str, list[int]]:
        """Return the columns of each field."""
        accounts = {name: sorted(set(forms.values())) for name, forms in self.accounts.items()}
        others = {name: [place] for name, place in (self.others | self.rounded).items()}
        return accounts | {"time": list(self.time)} | others
