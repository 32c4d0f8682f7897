"""The columns that twarc-csv writes."""

import json
from collections.abc import Sequence
from html import unescape
from typing import Any

from swaywatch.consumers.events.event import Event
from swaywatch.consumers.formats.platforms.common import (
    POST,
    QUOTE,
    REPLY,
    REPOST,
    add_mentions,
    language,
)
from swaywatch.consumers.formats.tables.header import Header
from swaywatch.consumers.formats.tables.ids import id_column
from swaywatch.consumers.formats.tables.sheets import Sheet

# Each kind's column of the tweet referred to, and the start of its author's two columns.
_REFERENCES = {
    REPOST: ("referenced_tweets.retweeted.id", "retweeted_user"),
    REPLY: ("referenced_tweets.replied_to.id", "in_reply_to_user"),
    QUOTE: ("referenced_tweets.quoted.id", "quoted_user"),
}
_ACCOUNTS = [("author_id", "author.username")]
_ACCOUNTS += [(f"{user}_id", f"{user}name") for _, user in _REFERENCES.values()]


def is_twarc(header: Header) -> bool:
    """Say whether the table has one of twarc-csv's `referenced_tweets` id columns."""
    return any(header.place_of(column) is not None for column, _ in _REFERENCES.values())


class TwarcColumns:
    """Reads a table that twarc-csv wrote.

    Mentions are handles, so every row is read first for the ids behind them.
    """

    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self._handles: dict[bytes, bytes] = {}
        for sheet in sheets:
            for ids, handles in _ACCOUNTS:
                for user, handle in zip(_ids(sheet, ids), _ids(sheet, handles), strict=True):
                    if user and handle:
                        self._handles[user] = handle
        self._users = {handle.decode().lower(): user for user, handle in self._handles.items()}

    def fields(self, sheet: Sheet) -> dict[str, Any]:
        """Return a column for each field of an event that a tweet gives, bar time and sentiment."""
        places = sheet.header.places
        listed = sheet.header.place_of("entities.mentions")
        named: list[Any] = [()] * len(sheet)
        if listed is not None:
            named = sheet.converted(listed, "entities.mentions", self._named)
        referred = {
            kind: (_ids(sheet, column), _ids(sheet, f"{user}_id"))
            for kind, (column, user) in _REFERENCES.items()
        }
        fields: dict[str, Any] = {
            "id": _ids(sheet, "id"),
            "actor": _ids(sheet, "author_id"),
            "text": [
                unescape(cell.replace("\\n", "\n")) for cell in sheet.column(places.get("text"))
            ],
            "lang": list(map(language, sheet.column(places.get("lang")))),
        }
        _, quoted_authors = referred[QUOTE]
        events = []
        for row, (actor, text) in enumerate(zip(fields["actor"], fields["text"], strict=True)):
            event: Event = {"kind": POST, "actor": actor, "text": text, "ref": b"", "target": b""}
            for kind, (refs, targets) in referred.items():
                if refs[row]:
                    event["kind"] = kind
                    event["ref"] = refs[row]
                    event["target"] = targets[row]
                    break
            if event["kind"] != REPOST and (named[row] or quoted_authors[row]):
                add_mentions(event, named[row] or (), [quoted_authors[row]])
            users = actor, event["target"] or b"", *(event.get("mentions") or ())
            event["names"] = {user: self._handles.get(user) for user in users}
            events.append(event)
        for name in ("kind", "ref", "target", "mentions", "names"):
            fields[name] = [event.get(name) for event in events]
        return fields

    def _named(self, cell: str) -> list[tuple[str, bytes]]:
        """A handle that never has an id in the file stands as its own id, `@handle`."""
        named = []
        try:
            for each in json.loads(cell or "[]"):
                if isinstance(each, str):
                    handle, user = each.lstrip("@"), None
                else:
                    handle, user = each["username"], each.get("id")
                if user:
                    named.append((handle, str(user).encode()))
                else:
                    lowered = handle.lower()
                    named.append((handle, self._users.get(lowered, f"@{lowered}".encode())))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            raise ValueError("is not a JSON list of handles") from None
        return named


def _ids(sheet: Sheet, column: str) -> list[bytes]:
    return id_column(sheet, sheet.header.place_of(column))
