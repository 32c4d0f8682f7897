"""Finds the accounts that a user has listed, by id or by handle."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from swaywatch.consumers.arrays import Bools
from swaywatch.consumers.strings import Strings
from swaywatch.state.ledger import Ledger
from swaywatch.state.resolver import Names

_LOWER_CASE = np.frombuffer(bytes(range(256)).lower(), np.uint8)


def listed(accounts: Sequence[str], ids: Strings, names: Ledger[Names]) -> Bools | None:
    """Mark the ids that are listed, or whose name is. Letter case and a leading @ do not matter."""
    if not accounts:
        return None
    bare = [account.encode().lower().removeprefix(b"@") for account in accounts]
    wanted = Strings.of([*bare, *(b"@" + each for each in bare)]).hashes()

    def among(column: Strings) -> Bools:
        return np.isin(replace(column, data=_LOWER_CASE[column.data]).hashes(), wanted)

    marks = among(ids)
    if found := names.find(ids.hashes()):
        marks[found[0]] |= among(found[1].name)
    return marks
