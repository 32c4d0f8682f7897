"""A table's cells as the fields of events."""

import re
from typing import Any
from zlib import crc32

from swaywatch.consumers.events.event import Kind, parse_kind, qualify
from swaywatch.consumers.formats.platforms.common import POST, REPLY, language
from swaywatch.consumers.formats.tables.accounts import Accounts, Ids
from swaywatch.consumers.formats.tables.ids import NO_VALUE, id_column
from swaywatch.consumers.formats.tables.sheets import Sheet

_STANCES = {"positive": 1.0, "neutral": 0.0, "negative": -1.0}
_REDDIT_PREFIXES = (b"t1_", b"t3_")
_MOST_IDS_KEPT = 2_000_000


class PlainColumns:
    """Reads any table whose header, or `--columns`, names an actor and a time."""

    def __init__(self, first: Sheet, default_kind: Kind, ids: Ids | None) -> None:
        self._places = places = first.header.places
        self._default_kind = int(default_kind)
        if "target" in places and re.search("(?i)reply", first.header.names[places["target"]]):
            self._default_kind = REPLY
        self._accounts = Accounts(first, ids)
        self._first_link: dict[bytes, tuple[bytes, bytes]] = {}

    def fields(self, sheet: Sheet) -> dict[str, Any]:
        """Return a column for each field of an event that the table gives, bar time and sentiment.

        Rows that cannot be read are rejected or skipped on the sheet, and keep their place.
        """
        places = self._places
        fields = self._accounts.ends(sheet)
        fields |= {name: id_column(sheet, places[name]) for name in ("id", "ref") if name in places}
        _apply_reddits_rules(sheet, fields)
        if "id" in fields and "target" in fields:
            self._tell_links_apart(fields)
        fields["kind"] = self._kinds(sheet, fields)
        if "text" in places:
            fields["text"] = sheet.column(places["text"])
        if "lang" in places:
            fields["lang"] = sheet.converted(places["lang"], "lang", _language)
        mentions = self._accounts.mentions(sheet, fields)
        if mentions is not None:
            fields["mentions"] = mentions
        if "platform" in places:
            qualify(fields, list(map(str.encode, sheet.column(places["platform"]))))
        return fields

    def _tell_links_apart(self, fields: dict[str, Any]) -> None:
        """A table with a row for each link repeats the post's id, and those are no duplicates."""
        if len(self._first_link) > _MOST_IDS_KEPT:
            self._first_link.clear()
        ids = fields["id"]
        links = list(zip(fields["actor"], fields["target"], strict=True))
        for row, first in enumerate(map(self._first_link.setdefault, ids, links)):
            if first != links[row] and ids[row]:
                ids[row] = b"%b#%08x" % (ids[row][:500], crc32(b"\n".join(links[row])))

    def _kinds(self, sheet: Sheet, fields: dict[str, Any]) -> list[int]:
        given: list[Any] = [None] * len(sheet)
        if "kind" in self._places:
            given = sheet.converted(self._places["kind"], "kind", _kind)
        if None not in given:
            return given
        nothing = [b""] * len(given)
        default = self._default_kind
        rows = zip(given, fields.get("target", nothing), fields.get("ref", nothing), strict=True)
        kinds = []
        for kind, target, ref in rows:
            if kind is not None:
                kinds.append(kind)
            elif ref:
                kinds.append(REPLY)
            else:
                kinds.append(default if target else POST)
        return kinds


def sentiment_of(cell: str) -> float | None:
    """Read a number from -1 to 1, or `positive`, `neutral` or `negative`. No value is None."""
    if not cell or cell in NO_VALUE:
        return None
    if cell.lower() in _STANCES:
        return _STANCES[cell.lower()]
    try:
        value = float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        value = float("nan")
    if not -1 <= value <= 1:
        raise ValueError(
            "is neither from -1 to 1, nor positive, neutral or negative; "
            "`--columns sentiment=` ignores the column"
        )
    return value


def _kind(cell: str) -> int | None:
    """Gephi's `Type` is no kind."""
    try:
        return None if cell.lower() in ("", "directed", "undirected") else parse_kind(cell)
    except ValueError as error:
        raise ValueError(f"{error}; `--columns kind=` ignores the column") from None


def _language(cell: str) -> str | None:
    return None if cell in NO_VALUE else language(cell)


def _apply_reddits_rules(sheet: Sheet, fields: dict[str, Any]) -> None:
    """Deleted authors are not one account, and `parent_id` has a prefix that `id` may lack."""
    if b"[deleted]" in fields["actor"]:
        for row, actor in enumerate(fields["actor"]):
            if actor == b"[deleted]":
                sheet.skip(row, "deleted author")
    if "ref" in fields:
        for name in fields.keys() & {"id", "ref"}:
            fields[name] = [
                each[3:] if each.startswith(_REDDIT_PREFIXES) else each for each in fields[name]
            ]
