"""Whole lines from a file or standard input, compressed or not, a block at a time."""

import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from gzip import GzipFile
from io import BufferedIOBase, BufferedReader
from pathlib import Path
from typing import cast

from xopen import xopen

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.events.validation import MAX_RECORD_BYTES

STANDARD_INPUT = "-"
BLOCK_BYTES = 2**20
# A decompressor that meets damage drops the read in hand, so reads are small.
_READ_BYTES = 8192


@dataclass(frozen=True, slots=True)
class Block:
    """Consecutive whole lines of a file, whose lines are numbered from 1."""

    first_line: int
    data: bytes
    """Ends with a newline."""
    unfinished: bool = False
    """The file ended without that newline."""


class DamagedFileError(Exception):
    """A file could not be read to its end. All whole lines before the damage were given."""

    def __init__(self, line: int, cause: Exception) -> None:
        super().__init__(
            f"the file is cut off, damaged or wrongly named, and lost from here on ({cause})"
        )
        self.line = line


def name_of(path: str) -> str:
    """Return what messages call a file: its path, or "standard input" for `-`."""
    return "standard input" if path == STANDARD_INPUT else path


def read_blocks(
    path: str,
    on_progress: Callable[[int], None],
    rewrite: Callable[[Iterator[bytes]], Iterator[bytes]] = iter,
) -> Iterator[Block]:
    """Yield the file's lines, and report each further stretch of its bytes as it is read.

    A line past the size limit is cut just past it, so that its reader rejects it.
    """
    try:
        raw = _open(path)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    line = 1
    rest = b""
    position = 0
    with raw:
        try:
            for chunk in rewrite(_chunks(raw)):
                if len(rest) > MAX_RECORD_BYTES:
                    chunk = chunk[chunk.find(b"\n") :] if b"\n" in chunk else b""
                whole, newline, rest = (rest + chunk).rpartition(b"\n")
                if newline:
                    yield _block(line, whole)
                    line += whole.count(b"\n") + 1
                if raw.seekable():
                    on_progress(raw.tell() - position)
                    position = raw.tell()
        except (ReadError, EOFError) as error:
            raise DamagedFileError(line, error) from None
    if rest:
        yield replace(_block(line, rest), unfinished=True)


def _open(path: str) -> BufferedReader:
    if path == STANDARD_INPUT:
        return cast(BufferedReader, sys.stdin.buffer)
    return Path(path).open("rb")


def _block(first_line: int, lines: bytes) -> Block:
    return Block(first_line, lines.removeprefix(BOM_UTF8) + b"\n")


class ReadError(Exception):
    """The next chunk of a file cannot be read or unpacked."""


def _chunks(raw: BufferedReader) -> Iterator[bytes]:
    parts: list[bytes] = []
    size = 0
    try:
        # On a file that is cut off, xopen's quicker gzip reader drops the last whole lines.
        is_gzip = raw.peek(2).startswith(b"\x1f\x8b")
        stream = (
            GzipFile(fileobj=raw) if is_gzip else cast(BufferedIOBase, xopen(raw, "rb", threads=0))
        )
        while part := stream.read1(_READ_BYTES):
            parts.append(part)
            size += len(part)
            pipe_ran_dry = len(part) < _READ_BYTES and not raw.seekable()
            if size >= BLOCK_BYTES or pipe_ran_dry:
                yield b"".join(parts)
                parts, size = [], 0
    except Exception as error:  # Each codec has an error class of its own.
        yield b"".join(parts)
        raise ReadError(error) from None
    yield b"".join(parts)
