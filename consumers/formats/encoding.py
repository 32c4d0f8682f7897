"""Text in any usual encoding, with any line ends, as UTF-8 with LF."""

import codecs
from collections.abc import Iterable, Iterator

import numpy as np

SAMPLE_BYTES = 2**20
_USUAL = ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"]


def encoding_of(sample: bytes) -> str:
    """Return which of the encodings that people save in fits a file's start best."""
    if sample.isascii() and b"\0" not in sample:
        return "utf-8"  # Loading the library would add a tenth to a short command.
    import chardet

    found = chardet.detect(
        sample[:SAMPLE_BYTES],
        max_bytes=SAMPLE_BYTES,
        include_encodings=_USUAL,
        no_match_encoding="utf-8",
    )
    return found["encoding"] or "utf-8"


def as_utf8(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    """Recode the chunks. UTF-8 passes unchecked, since each reader meets damaged bytes itself."""
    if not codecs.lookup(encoding).name.startswith("utf-8"):
        chunks = (text.encode() for text in codecs.iterdecode(chunks, encoding, "replace"))
    follows_cr = False
    for chunk in filter(None, chunks):
        rest = chunk.removeprefix(b"\n") if follows_cr else chunk
        follows_cr = chunk.endswith(b"\r")
        yield _with_lf(rest) if b"\r" in rest else rest


def _with_lf(chunk: bytes) -> bytes:
    data = np.frombuffer(chunk, np.uint8)
    after_cr = data[np.flatnonzero(data[:-1] == ord("\r")) + 1]
    if (after_cr == ord("\n")).all() and not chunk.endswith(b"\r"):
        return chunk.replace(b"\r", b"")  # Several times quicker than replacing two bytes.
    return chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
