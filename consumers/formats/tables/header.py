"""Finds a table's header, and which of its columns hold which fields of an event."""

import csv
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from swaywatch.consumers.base.errors import UsageError, quote

HEADER_WITHIN_LINES = 30
_HANDLES = ("actor", "author", "username", "screenname", "userscreenname", "handle")
_DELIMITERS = ",;\t|"
# For each field, its usual headings without their punctuation. The first that is there wins.
HEADINGS = {
    "actor": "actor actorid authorid userid fromuserid author username screenname userscreenname "
    "handle user sender from name source src",
    "target": "target targetid touserid inreplytouserid recipient receiver to dst "
    "inreplytoscreenname inreplytousername",
    "time": "time timestamp datetime tweetcreated createdat createdutc postedat publishedat "
    "eventtime dateutc timeutc ts date created",
    "date": "date day",
    "kind": "kind type action interaction eventtype interactiontype relationship",
    "id": "id eventid tweetid postid statusid messageid commentid",
    "ref": "ref parentid inreplytoid inreplytostatusid inreplytotweetid",
    "text": "text fulltext body content message tweet comment",
    "mentions": "mentions",
    "lang": "lang language",
    "sentiment": "sentiment",
    "platform": "platform",
}


@dataclass(frozen=True)
class Header:
    """How a table is laid out. `places` gives the column, from 0, of each field of an event."""

    line: int
    """From 1, or 0 in a table that has none."""
    delimiter: str
    names: Sequence[str]
    places: Mapping[str, int]

    def place_of(self, name: str) -> int | None:
        """Return the column, from 0, that has this heading in any letter case and punctuation."""
        return _place(name, self.names)

    def __str__(self) -> str:
        return ",".join(f"{field}={self.names[place]}" for field, place in self.places.items())


def find_header(lines: Sequence[str], given: Mapping[str, str]) -> Header | None:
    """Return the first line that has the `given` columns, and those of an actor and a time."""
    unwanted = {field for field, name in given.items() if not name}
    given = {field: name for field, name in given.items() if name}
    numbered = bool(given) and all(name.isdecimal() for name in given.values())
    for number, delimiter, names in _splits(lines):
        find = _numbered_place if numbered else _given_place
        places = {field: find(name, names) for field, name in given.items()}
        known = {field: place for field, place in places.items() if place is not None}
        if len(known) < len(given):
            continue
        has_names = not numbered or not re.search(r"\d", names[known.get("time", 0)])
        if has_names:
            known |= _guess(names, known, unwanted)
        if not known.keys() >= {"actor", "time"}:
            continue
        if has_names:
            return Header(number, delimiter, names, known)
        # This line is a row already, so the columns go by their numbers.
        numbers = [str(place + 1) for place in range(len(names))]
        return Header(number - 1, delimiter, numbers, known)
    return None


def no_header(lines: Sequence[str], given: Mapping[str, str], name: str) -> UsageError:
    """Return the error for a table in which no header was found, naming a column that it lacks."""
    rows = [cells for _, _, cells in _splits(lines)]
    names = max(rows, key=len, default=[])
    absent = [repr(each) for each in given.values() if each and _given_place(each, names) is None]
    lacking = {"actor", "time"} - given.keys() - _guess(names, {}, ()).keys()
    what = f"named {absent[0]}" if absent else f"for the {' or the '.join(sorted(lacking))}"
    return UsageError(
        f"{name} has no column {what} among {', '.join(map(quote, names[:20]))}: name or number "
        "them, as in --columns actor=from,target=to,time=3."
    )


def looks_delimited(lines: Sequence[str]) -> bool:
    """Say whether any of the first lines has a comma, a semicolon, a tab or a bar."""
    return any(_splits(lines))


def _splits(lines: Sequence[str]) -> list[tuple[int, str, list[str]]]:
    """Return each first line's number and cells, by each of its two commonest delimiters."""
    splits = []
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES], 1):
        if "\r" in line.rstrip() or len(line) >= 2**16:
            continue
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True)[:2]:
            if delimiter in line:
                for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True):
                    splits.append((number, delimiter, [cell.strip() for cell in cells]))
    return splits


def names_ids(heading: str) -> bool:
    """Say whether a heading ends in "id", as `user_id` does, so that it heads no handles."""
    return _letters(heading).endswith("id")


def _guess(
    names: Sequence[str], taken: Mapping[str, int], unwanted: Collection[str]
) -> dict[str, int]:
    def options(field: str) -> list[int]:
        if field in found:
            return [found[field]]
        if field in unwanted:
            return []
        places = (_place(heading, names) for heading in HEADINGS[field].split())
        return [place for place in places if place is not None and place not in found.values()]

    found = dict(taken)
    actors, targets = options("actor"), options("target")
    if any(_letters(names[place]) in ("target", "dst") for place in targets):
        actors.sort(key=lambda place: _letters(names[place]) not in ("actor", "source", "src"))
    # An id at one end and a handle at the other would make two accounts of everyone.
    ends = [
        (actor, target)
        for actor, target in product(actors, targets)
        if _are_alike(names[actor], names[target])
    ]
    if ends:
        found["actor"], found["target"] = ends[0]
    elif actors:  # The text may give links, but only between handles.
        if "target" not in found and options("text") and not options("mentions"):
            actors.sort(key=lambda place: _letters(names[place]) not in _HANDLES)
        found["actor"] = actors[0]
    for field in [each for each in HEADINGS if each not in ("actor", "target")]:
        if places := options(field):
            found[field] = places[0]
    return found


def _are_alike(actor: str, target: str) -> bool:
    handles = [_letters(each).endswith(("name", "handle")) for each in (actor, target)]
    return not (any(handles) and (names_ids(actor) or names_ids(target)))


def _given_place(wanted: str, names: Sequence[str]) -> int | None:
    place = _place(wanted, names)
    return _numbered_place(wanted, names) if place is None else place


def _numbered_place(wanted: str, names: Sequence[str]) -> int | None:
    fits = wanted.isdecimal() and 0 < int(wanted) <= len(names)
    return int(wanted) - 1 if fits else None


def _place(wanted: str, names: Sequence[str]) -> int | None:
    letters = [_letters(name) for name in names]
    return letters.index(_letters(wanted)) if _letters(wanted) in letters else None


def _letters(name: str) -> str:
    return re.sub(r"[\W_]|\((?:utc|gmt)\)", "", name.lower()) or name
