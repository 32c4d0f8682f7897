"""Tells a file's format from its first lines."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from swaywatch.consumers.base.errors import UsageError, quote
from swaywatch.consumers.formats.json_text import spans_lines
from swaywatch.consumers.formats.readers.rows import COMMENT_MARKS
from swaywatch.consumers.formats.tables.header import (
    Header,
    find_header,
    first_rows,
    no_header,
)

JSON = "json"
PARQUET = b"PAR1"
WORKBOOKS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
"""How such files begin."""
SAMPLE_LINES = 100
_LOOKS_LIKE = {
    JSON: re.compile(rb"\{"),
    "higgs": re.compile(rb"\S+\s+\S+\s+[0-9]\S*\s+(?i:RT|MT|RE)$"),
    "snap": re.compile(rb"[^\s,;\0]+\s+[^\s,;]+\s+[0-9][0-9T:.+Z-]*$"),
}
_LINK = re.compile(rb"[^\s,;|]+[ \t]+[0-9]+")
_KONECT = re.compile(rb"%\s*(sym|asym|bip)\b")


def format_of(lines: Sequence[bytes], columns: Mapping[str, str], name: str) -> str | Header | None:
    """Return the format, or a table's header. None means that these lines do not tell."""
    if lines and _KONECT.match(lines[0]):
        return "konect"
    records = _records(lines)
    votes = Counter(
        name for line in records for name, fit in _LOOKS_LIKE.items() if fit.match(line)
    )
    likeliest = votes.most_common(1)[0][0] if votes else None
    if records and records[0].startswith(b"{"):
        return likeliest
    if header := table_header(lines, columns):
        return header
    return None if columns else likeliest


def unknown_format(
    lines: Sequence[bytes], columns: Mapping[str, str], name: str
) -> UsageError | None:
    """Say why the format cannot be told, unless there is simply no record."""
    records = _records(lines)
    if not records:
        return None
    if all(map(_LINK.fullmatch, records)):
        return UsageError(f"{name} has links without times: `swaywatch select` reads such a graph.")
    if any(first_rows(lines)):
        return no_header(first_rows(lines), columns, name)
    return UsageError(
        f"Cannot tell the format of {name} from its first line, {quote(records[0])}: expected "
        "JSON, a table with a header, or `actor target time` on each line."
    )


def table_header(lines: Sequence[bytes], columns: Mapping[str, str]) -> Header | None:
    """Return the header among a file's first lines, or None if they have none."""
    return find_header(first_rows(lines), columns)


def may_be_live(start: bytes) -> bool:
    """Say whether a file opens with a record that can be read without waiting for any more."""
    line, newline, _ = start.partition(b"\n")
    is_whole = newline and b"\0" not in line and not spans_lines(line + newline)
    return bool(is_whole) and any(fit.match(line.strip()) for fit in _LOOKS_LIKE.values())


def _records(lines: Sequence[bytes]) -> list[bytes]:
    return [line for line in map(bytes.strip, lines) if line and line[0] not in COMMENT_MARKS]
