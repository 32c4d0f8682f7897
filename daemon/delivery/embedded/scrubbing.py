"""Takes forgotten accounts out of the records in the embedded log."""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from swaywatch.consumers.events.canonical_json import amended
from swaywatch.consumers.events.event import Event, Kind, parse_event
from swaywatch.consumers.log.embedded.database import Database
from swaywatch.consumers.log.embedded.tidying import values_holding
from swaywatch.daemon.delivery.topics import kind_of
from swaywatch.daemon.results.messages import SeedSet, Shift, message_from, text_without

_IN_THEIR_PLACE = "forgotten"
# A shorter name of only letters, or only digits, may as well be a word or a number.
_SURELY_A_NAME = 12
# After an @ or in a link's path, and not the start of a longer handle or of a host.
_MARKED = r"(?<=[@/])(?<!//){}(?![.@][A-Za-z0-9])"
_ESCAPE = re.compile(rb"\\(?:u[0-9a-f]{4}|[bfnrt])", re.IGNORECASE)
_ONLY_WORDS = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256)).lower()


def accounts_in(event: Event) -> set[str]:
    """Return the ids of all the accounts that an event names in its fields."""
    ids = [event.get("actor"), event.get("target")]
    ids += event.get("mentions") or ()
    ids += event.get("names") or ()
    return {each.decode() for each in ids if each}


def possible_ids_in(value: bytes) -> set[str]:
    """Return what could be an account's id in a record that cannot be read as an event."""
    text = value.decode(errors="replace")
    cells = re.split(r"""[",;|\t]""", text) + re.split(r"""[\s",;|/{}\[\]]""", text)
    spellings = {cell.strip() for cell in cells}
    return spellings | {each.removeprefix("@").lower() for each in spellings}


def changes_to_forget(
    log: Database, spans: Mapping[str, range], users: Set[str]
) -> dict[str, dict[int, bytes | None]]:
    """Return, by topic and offset, what must become of each record that names these accounts.

    `spans` has the offsets to search, by topic. None drops a record.
    """
    # Others call them by a handle, which only the records themselves can tell.
    names = {*users, *(user.partition(":")[2] for user in users)}
    for topic, _, value in _suspects(log, spans, users):
        for handle in _handles_in(topic, value, users):
            whole = handle.removeprefix("@")
            names |= {whole, whole.partition("@")[0]}  # Mastodon's texts leave out the host.
    traces = _Traces(users, {name.removeprefix("@") for name in names} - {""})

    changes: dict[str, dict[int, bytes | None]] = {topic: {} for topic in spans}
    for topic, offset, value in _suspects(log, spans, {*users, *traces.names}):
        left = traces.removed_from(topic, value)
        if left != value:
            changes[topic][offset] = left
    return changes


def _suspects(
    log: Database, spans: Mapping[str, range], names: Iterable[str]
) -> Iterator[tuple[str, int, bytes]]:
    """Yield the topic, offset and value of the records that have all the words of a name."""
    # A record may give the platform, before a colon, apart from the rest of the id.
    tails = [name.rpartition(":")[2].encode() for name in names]
    spellings = {tuple(tail.translate(_ONLY_WORDS).split()) for tail in tails}
    parts = [b"%".join(words).decode() for words in spellings]
    for topic, offsets in spans.items():
        for offset, value in values_holding(log, topic, offsets, parts):
            content = value
            if b"\\" in value:  # JSON's escapes would cling to the words beside them.
                content += b" " + _ESCAPE.sub(b" ", value)
            present = set(content.translate(_ONLY_WORDS).split())
            if any(map(present.issuperset, spellings)):
                yield topic, offset, value


def _handles_in(topic: str, value: bytes, users: Set[str]) -> set[str]:
    with suppress(ValueError):
        if kind_of(topic) in (SeedSet.kind, Shift.kind):
            message = message_from(value)
            accounts = message.seeds if isinstance(message, SeedSet) else [message]
            return {each.name for each in accounts if each.name and each.user in users}
        names = parse_event(value).get("names") or {}
        return {name.decode() for user, name in names.items() if name and user.decode() in users}
    return set()


class _Traces:
    """The ids of some accounts, and all the names by which a text may call them."""

    def __init__(self, users: Set[str], names: Set[str]) -> None:
        self._users = users
        self.names = names
        longest_first = sorted(names, key=len, reverse=True)
        self._in_text = _any_word(map(_as_in_a_text, longest_first))
        self._in_id = _any_word(map(_as_in_a_text, users))
        self._anywhere = _any_word(map(re.escape, longest_first))

    def removed_from(self, topic: str, value: bytes) -> bytes | None:
        """Return the record's value without the accounts, or None if nothing of it may stay."""
        with suppress(ValueError):
            if kind_of(topic) in (SeedSet.kind, Shift.kind):
                text = text_without(value, self._users)
                return None if text is None else text.encode()
            if kind_of(topic) != "rejected":
                return self._removed_from_event(value)
        # A record that cannot be read may be theirs if it has any of their names.
        spellings = [value.decode(errors="replace")]
        with suppress(ValueError):
            spellings.append(str(from_json(value, allow_partial="trailing-strings")))
        return None if any(map(self._anywhere.search, spellings)) else value

    def _removed_from_event(self, value: bytes) -> bytes | None:
        event = parse_event(value)
        if self._is_theirs(event.get("actor")):
            return None
        changes = self._changes_to(event)
        if event["kind"] == Kind.DELETE and "ref" in changes:
            return None
        # Fields that swaywatch does not know could hold anything, and writing anew drops them.
        has_unknown_fields = not from_json(value).keys() <= Event.__annotations__.keys()
        return amended(value, **changes) if changes or has_unknown_fields else value

    def _changes_to(self, event: Mapping[str, Any]) -> dict[str, object]:
        changes: dict[str, object] = {}
        if self._is_theirs(event.get("target")):
            changes["target"] = None
        for field in ("id", "ref"):  # Bluesky's, for one, hold the author's id.
            if self._in_id.search((event.get(field) or b"").decode()):
                changes[field] = None
        mentions = event.get("mentions") or []
        if any(map(self._is_theirs, mentions)):
            changes["mentions"] = [user for user in mentions if not self._is_theirs(user)]
        names = event.get("names") or {}
        if any(map(self._is_theirs, names)):
            changes["names"] = {user: names[user] for user in names if not self._is_theirs(user)}
        text = event.get("text") or ""
        if self._in_text.search(text):
            changes["text"] = self._in_text.sub(_IN_THEIR_PLACE, text)
        is_copy = event["kind"] in (Kind.REPOST, Kind.LIKE)
        if is_copy and changes.keys() & {"target", "ref"}:
            changes["text"] = None  # The words are theirs.
        return changes

    def _is_theirs(self, user: bytes | None) -> bool:
        return user is not None and user.decode() in self._users


def _as_in_a_text(name: str) -> str:
    could_be_a_word = len(name) < _SURELY_A_NAME and (name.isalpha() or name.isdigit())
    return _MARKED.format(re.escape(name)) if could_be_a_word else re.escape(name)


def _any_word(patterns: Iterable[str]) -> re.Pattern[str]:
    """Only ASCII letters extend a name, since some scripts put no space beside it."""
    return re.compile(rf"(?<![A-Za-z0-9_])(?:{'|'.join(patterns) or '(?!)'})(?![A-Za-z0-9_])", re.I)
