"""Accounts' names, and finding those that a user has listed by id or by handle."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Hashes
from swaywatch.consumers.base.strings import Strings
from swaywatch.state.resolve.ledger import Entries, Ledger


@dataclass(frozen=True, eq=False)
class Names(Entries):
    name: Strings


def listed(accounts: Sequence[str], ids: Strings, names: Ledger[Names]) -> Bools | None:
    """Mark the ids that are listed, or whose name is. Letter case and a leading @ do not matter."""
    return among_listed(keys_of(accounts), ids, names) if accounts else None


def keys_of(accounts: Sequence[str]) -> Hashes:
    cases = (str, str.lower, str.upper, str.title)  # The hashes fold only ASCII.
    return Strings.of(
        [case(each).encode(errors="replace") for each in accounts for case in cases]
    ).handle_hashes()


def among_listed(wanted: Hashes, ids: Strings, names: Ledger[Names]) -> Bools:
    marks = np.isin(ids.handle_hashes(), wanted)
    if found := names.find(ids.hashes()):
        marks[found[0]] |= np.isin(found[1].name.handle_hashes(), wanted)
    return marks
