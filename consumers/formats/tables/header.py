"""Finds a table's header, and the columns that may hold each field of an event."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from swaywatch.consumers.base.errors import UsageError, quote
from swaywatch.consumers.formats.tables.headings import HEADINGS, TOOLS, Tool

HEADER_WITHIN_LINES = 30
_DELIMITERS = ",;\t|"

Row = tuple[int, str, Sequence[str]]
"""A line's number, a delimiter, and the cells that it gives."""


@dataclass(frozen=True)
class Header:
    """A table's headings. Columns go by their place, from 0."""

    line: int
    """From 1, or 0 in a table that has none."""
    delimiter: str
    names: Sequence[str]
    given: Mapping[str, int | None]
    """What --columns says. None is for a field that no column may fill."""

    @cached_property
    def words(self) -> list[str]:
        """The headings as `HEADINGS` spells them."""
        return [_word(name) for name in self.names]

    @property
    def tool(self) -> Tool:
        """What wrote the table, as far as that matters."""
        return next((TOOLS[word] for word in self.words if word in TOOLS), Tool())

    def candidates(self, field: str) -> list[int]:
        """Return the columns that may hold a field, the likeliest first."""
        if field in self.given:
            place = self.given[field]
            return [] if place is None else [place]
        return self.places_of(HEADINGS[field])

    def places_of(self, words: Iterable[str]) -> list[int]:
        """Return the columns that have these headings, and that --columns has not taken."""
        places = [self.words.index(word) for word in words if word in self.words]
        return [place for place in places if place not in self.given.values()]


def find_header(rows: Iterable[Row], given: Mapping[str, str]) -> Header | None:
    """Return the first row that has the `given` columns, and headings for an actor and a time."""
    named = {field: name for field, name in given.items() if name}
    numbered = bool(named) and all(name.isdecimal() for name in named.values())
    for number, delimiter, names in rows:
        places = {field: _place(name, names, numbered) for field, name in named.items()}
        if None in places.values():
            continue
        header = Header(number, delimiter, names, dict.fromkeys(given) | places)
        if numbered and re.search(r"\d", names[places.get("time") or 0]):
            # This line is a row already, so the columns go by their numbers.
            numbers = [str(place + 1) for place in range(len(names))]
            header = Header(number - 1, delimiter, numbers, header.given)
        if header.candidates("actor") and header.candidates("time"):
            return header
    return None


def no_header(rows: Iterable[Row], given: Mapping[str, str], name: str) -> UsageError:
    """Return the error for a table in which no header was found, naming a column that it lacks."""
    names = max((cells for _, _, cells in rows), key=len, default=[])
    header = Header(0, "", names, {})
    absent = [repr(each) for each in given.values() if each and _place(each, names) is None]
    lacking = [
        each for each in ("actor", "time") if not (given.get(each) or header.candidates(each))
    ]
    what = f"named {absent[0]}" if absent else f"for the {' or the '.join(lacking or ['actor'])}"
    return UsageError(
        f"{name} has no column {what} among {', '.join(map(quote, names[:20]))}: name or number "
        "them, as in --columns actor=from,target=to,time=3."
    )


def first_rows(lines: Sequence[bytes]) -> Iterator[Row]:
    """Split each of a file's first lines by each of its two commonest delimiters."""
    for number, raw in enumerate(lines[:HEADER_WITHIN_LINES], 1):
        line = raw.decode(errors="replace")
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True)[:2]:
            if delimiter in line and len(line) < 2**16:
                for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True):
                    yield number, delimiter, [cell.strip() for cell in cells]


def _place(wanted: str, names: Sequence[str], by_number: bool = False) -> int | None:
    for spelling in () if by_number else (str, _word):
        spelt = [spelling(name) for name in names]
        if spelling(wanted) in spelt:
            return spelt.index(spelling(wanted))
    fits = wanted.isdecimal() and 0 < int(wanted) <= len(names)
    return int(wanted) - 1 if fits else None


def _word(name: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", name.lower()) or name
