"""Each reader without text scoring, against the least that any Python reader must do."""

import csv
import json
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from pyarrow.csv import ParseOptions, read_csv
from pyarrow.parquet import write_table
from xopen import xopen

from benchmarks import generated
from benchmarks.report import compare
from swaywatch.consumers.events.tabulation import NoScores, Tabulator
from swaywatch.consumers.sources.files import FileReader
from tests.support.data import AIRLINE, DATA, HIGGS, USER_2019, why_absent

_SMALL_BYTES = 2 * 2**20
_SAMPLES = {
    "events with text": USER_2019,
    "Bluesky": DATA / "payloads" / "bluesky" / "expected_v1.jsonl",
    "Twitter v2 pages": DATA / "payloads" / "twitter-v2" / "brexit.jsonl",
    "Twitter v2 flat": DATA / "payloads" / "twitter-v2" / "flat.jsonl",
    "Twitter v1.1": DATA / "payloads" / "twitter-v1" / "api-stream-small.json.gz",
    "Mastodon": DATA / "payloads" / "mastodon" / "get_context_default.jsonl",
    "Reddit": DATA / "text" / "RC_2006-02.bz2",
}


def main():
    pairs = np.concatenate(generated.hops_of_links(100_000, generated.HOPS, seed=0))
    rows = [(f"u{v}", f"u{u}", generated.START_S + n) for n, (u, v) in enumerate(pairs.tolist())]
    _race("events", b"", b"\n".join(generated.records(0, pairs)) + b"\n", _loads)
    for name, path in _SAMPLES.items():
        if content := _content(path):
            _race(name, b"", content, _loads)

    def table(layout, spelling="%Y-%m-%dT%H:%M:%SZ"):
        dated = ((u, v, s, datetime.fromtimestamp(s, UTC).strftime(spelling)) for u, v, s in rows)
        return "".join(layout.format(*row) for row in dated).encode()

    _race(
        "CSV", b"from,to,time,kind\n", table("{0},{1},{3},reply\n"), _interner(",", 0, 1), goal=1.5
    )
    spelled = table("{0},{1},{3}\n", "%m/%d/%Y %I:%M:%S %p")
    _race("CSV, US dates", b"from,to,time\n", spelled, _interner(",", 0, 1))
    _race("SNAP", b"", table("{0} {1} {2}\n"), _interner(" ", 0, 1))
    _race("KONECT", b"% asym positive\n", table("{0} {1} 1 {2}\n"), _interner(" ", 0, 1))
    if content := _content(HIGGS):
        _race("Higgs", b"", content[: content.index(b"\n", _SMALL_BYTES) + 1], _interner(" ", 0, 1))
    if content := _content(AIRLINE):
        header, _, body = content.partition(b"\n")
        _race("CSV with text", header + b"\n", body, _interner(",", 0, 4), goal=0.7)


def _content(path):
    if reason := why_absent(path):
        return print(f"Skipped: {reason}")
    with xopen(path, "rb") as file:
        return file.read().rstrip(b"\n") + b"\n"


def _race(name, header, body, peer, goal=0.5):
    copies = -(-_SMALL_BYTES // len(body))
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small"), Path(folder, "large")
        small.write_bytes(header + body * copies)
        large.write_bytes(header + body * copies * 10)
        small_s, large_s, peer_s = _best(_read, small), _best(_read, large), _best(peer, large)
        if goal > 0.5:
            table = read_csv(large, parse_options=ParseOptions(newlines_in_values=True))
            write_table(table, parquet := Path(folder, "parquet"))
            compare(f"Reading {name} as Parquet", _best(_read, parquet), "as CSV", large_s, goal=1)
    compare(f"Reading {name}", large_s, peer.__doc__, peer_s, goal)
    print(f"  ten times the file takes {large_s / small_s:.1f} times as long (goal 12 at most)")


def _best(work, path):
    timings = []
    for _ in range(3):
        began = time.perf_counter()
        work(path)
        timings.append(time.perf_counter() - began)
    return min(timings)


def _read(path):
    batches = FileReader(tabulator=Tabulator(NoScores())).batches(str(path))
    counts = [(len(batch.events), len(batch.rejections)) for batch in batches]
    events, rejections = np.sum(counts, axis=0)
    assert events > 0 == rejections


def _loads(path):
    """json.loads"""
    with path.open("rb") as file:
        for line in file:
            json.loads(line)


def _interner(delimiter, one, other):
    def intern_ids(path):
        """csv.reader"""
        numbers = {}
        with path.open(newline="", encoding="utf-8") as file:
            for row in csv.reader(file, delimiter=delimiter):
                numbers.setdefault(row[one], len(numbers))
                numbers.setdefault(row[other], len(numbers))

    return intern_ids
