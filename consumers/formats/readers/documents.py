"""Documents: JSON objects that hold lists of records, such as a chat's export or a search's page.

One that is within the size limit is parsed whole. A larger one, or one that is cut off, is
taken apart as it is read. Both ways give the same records.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic_core import to_json

from swaywatch.consumers.formats.readers.json_cursor import Cursor, LineEndedError

LARGEST_WHOLE = 8 * 2**20
"""The most bytes of JSON that are parsed in one piece."""

_LISTS = frozenset(
    "messages statuses tweets posts feed comments events records results items".split()
)
# A Telegram account is {"chats": {"list": [CHAT, ...]}, "left_chats": {"list": [...]}}.
_CHAT_GROUPS = ("chats", "left_chats")
_CHATS = "list"
# Telegram numbers each chat's messages from 1, so a message is told which chat it is in.
_CHAT_FIELDS = {"id": "chat_id", "name": "chat_name"}
_FILLED_OBJECT = re.compile(rb'\{\s*"')
_BLOCK_BYTES = 2**20


def records_in(document: Mapping[str, Any]) -> list[bytes | str]:
    """Return the JSON of each record in a document, or a reason to skip it if it has none.

    The list is empty if this is no document.
    """
    records: list[bytes | str] = []
    is_document = False
    chat = {new: document[old] for old, new in _CHAT_FIELDS.items() if old in document}
    for key, value in document.items():
        if key in _LISTS and isinstance(value, list):
            is_document = True
            context = chat if key == "messages" else {}
            for record in value:
                is_filled = isinstance(record, dict) and record
                records.append(to_json(context | record if is_filled else record))
        elif key in _CHAT_GROUPS and isinstance(value, dict):
            is_document = True
            chats = value.get(_CHATS)
            for each in chats if isinstance(chats, list) else ():
                found = records_in(each) if isinstance(each, dict) else []
                records += [record for record in found if isinstance(record, bytes)]
    return ["document without records"] if is_document and not records else records


def split_documents(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Pass JSON lines on, but give each record of a large or cut-off document its own line.

    Raises `EOFError` after the last whole record of a document that is cut off.
    """
    slices = (
        chunk[start : start + _BLOCK_BYTES]
        for chunk in chunks
        for start in range(0, len(chunk), _BLOCK_BYTES)
    )
    held = bytearray()
    for chunk in slices:
        if len(held) + len(chunk.partition(b"\n")[0]) > LARGEST_WHOLE:
            start = bytes(held + chunk)
            held.clear()
            cursor = Cursor(start, slices, LARGEST_WHOLE)
            yield from _lines_of(cursor, otherwise=start[: LARGEST_WHOLE + 1] + b"\n")
            chunk = cursor.after_line()
        whole, newline, rest = chunk.rpartition(b"\n")
        if newline:
            yield bytes(held) + whole + newline
            held.clear()
        held += rest
    last = bytes(held)
    if _is_cut_off(last):
        yield from _lines_of(Cursor(last, iter(()), LARGEST_WHOLE), otherwise=last)
    else:
        yield last


def _is_cut_off(line: bytes) -> bool:
    if not line:
        return False
    try:
        Cursor(line, iter(()), LARGEST_WHOLE).value()
    except LineEndedError:
        return True
    return False


def _lines_of(cursor: Cursor, otherwise: bytes) -> Iterator[bytes]:
    """Yield the records on the cursor's line in blocks, or `otherwise` if there is none."""
    block = bytearray()
    found, is_closed = False, True
    try:
        while not cursor.at_end() and cursor.enter(b"{"):
            for record in _streamed_records(cursor):
                found = True
                block += record + b"\n"
                if len(block) >= _BLOCK_BYTES:
                    yield bytes(block)
                    block.clear()
    except LineEndedError:
        is_closed = False
    yield bytes(block) if found else otherwise
    if found and not is_closed and cursor.is_exhausted:
        raise EOFError("the document is never closed")
    if found and not (is_closed and cursor.at_end()):
        yield b"{\n"  # Stands for the damaged rest of the line, and is rejected.


def _streamed_records(cursor: Cursor, *, is_account: bool = True) -> Iterator[bytes]:
    """Yield the records of the object that the cursor has entered, and leave it."""
    chat: dict[str, bytes] = {}
    while not cursor.leave():
        key = _key(cursor)
        if key in _LISTS and cursor.enter(b"["):
            context = b"".join(chat.values()) if key == "messages" else b""
            while not cursor.leave():
                record = cursor.value()
                yield b"{" + context + record[1:] if _FILLED_OBJECT.match(record) else record
        elif is_account and key in _CHAT_GROUPS and cursor.enter(b"{"):
            yield from _streamed_chats(cursor)
        elif key in _CHAT_FIELDS:
            chat[key] = b'"%b":%b,' % (_CHAT_FIELDS[key].encode(), cursor.value())
        else:
            cursor.value()


def _streamed_chats(cursor: Cursor) -> Iterator[bytes]:
    while not cursor.leave():
        if _key(cursor) != _CHATS or not cursor.enter(b"["):
            cursor.value()
            continue
        while not cursor.leave():
            if cursor.enter(b"{"):
                yield from _streamed_records(cursor, is_account=False)
            else:
                cursor.value()


def _key(cursor: Cursor) -> str:
    return cursor.value().strip(b'"').decode(errors="replace")
