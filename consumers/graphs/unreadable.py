"""Refuses graph files that are not lines of UTF-8 text, and says how to save them instead."""

import re

from swaywatch.consumers.base.errors import UsageError

_ZERO_BYTE = rb"(?s).{0,400}\0"
# A workbook's or UTF-16's mark with no zero byte after it is only stray bytes before text.
_THEN_ZERO = rb"(?s:.{0,396})\0"
_COMPLAINTS = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0" + _THEN_ZERO: (
        "is a workbook or a zip archive: save or unpack it as CSV"
    ),
    rb".\0.\0|(\xff\xfe|\xfe\xff)" + _THEN_ZERO: "is UTF-16: save it as UTF-8",
    _ZERO_BYTE: "is not UTF-8 text: save it as UTF-8",
    rb"[^\r\n]*\r[^\r\n]": "has lines that end in CR alone: save it with LF or CRLF",
}


def refuse_unreadable(start: bytes, name: str) -> None:
    """Raise `UsageError` if a file's first bytes show an archive, UTF-16, or CR line ends."""
    for pattern, complaint in _COMPLAINTS.items():
        if re.match(pattern, start):
            raise UsageError(f"{name} {complaint}.")
