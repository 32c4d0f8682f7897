"""Accounts' names, and finding those that a user has listed by id or by handle."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Hashes
from swaywatch.consumers.base.strings import Strings
from swaywatch.state.resolve.ledger import Entries, Ledger


@dataclass(frozen=True, eq=False)
class Names(Entries):
    """The name that each account last went by, keyed by the hash of its id."""

    name: Strings


def listed(accounts: Sequence[str], ids: Strings, names: Ledger[Names]) -> Bools | None:
    """Mark the ids that are listed, or whose name is. Letter case and a leading @ do not matter."""
    return among_listed(keys_of(accounts), ids, names) if accounts else None


def keys_of(accounts: Sequence[str]) -> Hashes:
    """Hash listed accounts for `among_listed`: as written, and in lower, upper and title case."""
    cases = (str, str.lower, str.upper, str.title)  # The hashes fold only ASCII.
    spellings = [case(each).encode(errors="replace") for each in accounts for case in cases]
    return Strings.of(spellings).handle_hashes()


def among_listed(wanted: Hashes, ids: Strings, names: Ledger[Names]) -> Bools:
    """Mark the ids whose own hash, or whose name's, is among the `wanted` from `keys_of`."""
    marks = np.isin(ids.handle_hashes(), wanted)
    if found := names.find(ids.hashes()):
        positions, rows = found
        marks[positions] |= np.isin(rows.name.handle_hashes(), wanted)
    return marks
