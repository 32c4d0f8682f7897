"""Stores that earlier versions wrote must open, whole. Never replace one: add one for each format.

Each was written by `run --until-end` with `OPTIONS`, on `EVENTS[:CUT]` in one partition.
"""

import csv
import json
import lzma
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

from swaywatch.consumers.events.batch import Batch, Origin
from swaywatch.consumers.log.protocol import Partition, Topic
from swaywatch.consumers.sources.source import Poll
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.delivery.fingerprint import Fingerprint
from swaywatch.daemon.delivery.inputs import Input
from swaywatch.daemon.delivery.recovery import Recovery
from swaywatch.daemon.engine.engine import Engine
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.results.current import Results
from swaywatch.daemon.results.messages import message_from
from swaywatch.state.store.layout import FORMAT
from swaywatch.state.store.store import opened
from tests.support.command import swaywatch
from tests.support.events import columns, event
from tests.support.planted import Collector, messages_of

OPTIONS = {
    "prefix": "old",
    "window": "30s",
    "hop": "10s",
    "k": 3,
    "scenarios": "any,positive",
    "selectors": "celf,rbneim,ls-clique,forecast",
    "campaign": [{"name": "tea", "terms": "tea"}],
}
EVENTS = [
    each
    for n in range(75)
    for each in (
        event(n, "post", f"star{n % 4}", id=f"p{n}", text="Great tea", names={"star1": "One"}),
        event(n, "like", f"fan{n % 11}", ref=f"p{n // 2}"),
        *[event(n, "forget", "star3")] * (n == 25),
    )
]
CUT = 91
PARTITION = Partition("old.events", 0)


class Rest:
    def __init__(self, campaigns):
        origin = Origin(*PARTITION)
        self._polls = [Poll([origin], {origin: Batch(columns(EVENTS[CUT:], campaigns))})]

    def poll(self, ahead):
        return self._polls.pop() if self._polls else None


def unpack(version, folder):
    packed = Path(__file__).with_name("stores") / f"format-{version}.db.xz"
    (folder / "state.db").write_bytes(lzma.decompress(packed.read_bytes()))
    return folder / "state.db"


def format_of(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("is_migrated", [False, True], ids=["as it is", "migrated"])
@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_it_opens_and_goes_on_as_an_unbroken_run(version, is_migrated, tmp_path):
    path = unpack(version, tmp_path)
    if is_migrated:
        with opened(tmp_path, writing=True) as store, store.transaction(writing=True):
            pass
    rows = list(
        csv.DictReader(swaywatch("export", "--state", tmp_path).stdout.decode().splitlines())
    )
    assert len({row["window_end"] for row in rows}) == 5
    assert {row["user"] for row in rows} == {"star0", "star1", "star2"}
    explained = swaywatch("explain", "One", "--state", tmp_path, "--json").stdout
    assert json.loads(explained)["user"] == "star1"

    settings, collector = Settings(**OPTIONS), Collector()
    engine = Engine(settings, collector, Results(settings), Status())
    with opened(tmp_path, writing=True) as store:
        with store.transaction():
            ids = store.load("input")["ids"]
        topics = {PARTITION.topic: Topic(ids[PARTITION.topic], [PARTITION])}
        source = Input(topics, {PARTITION: 0}, {PARTITION: len(EVENTS)})
        fingerprint = Fingerprint(settings, ids)
        recovery = Recovery(store, fingerprint, source, rebuild=False, from_now=False, resumes=True)
        assert (recovery.has_windows, recovery.starts) == (True, {PARTITION: CUT})
        engine.restore(store, recovery.has_windows, recovery.losses)
        engine.resume(map(message_from, store.results("seeds")))
    engine.run(Rest(settings.campaign))
    engine.close()
    unbroken = messages_of(columns(EVENTS, settings.campaign), **OPTIONS | {"selectors": "celf"})
    assert [each for each in collector.sets if each.selector == "celf"] == unbroken.sets[8:]
    assert len(collector.sets) == 4 * len(unbroken.sets[8:])
    assert format_of(path) == (FORMAT if is_migrated else version)


def test_a_migration_that_is_cut_short_leaves_the_old_store(tmp_path):
    path = unpack(1, tmp_path)
    before = path.read_bytes()
    with (
        suppress(KeyboardInterrupt),
        opened(tmp_path, writing=True) as store,
        store.transaction(writing=True),
    ):
        raise KeyboardInterrupt
    assert path.read_bytes() == before


def test_without_bootstrap_a_store_from_before_the_embedded_log_is_left_alone(tmp_path):
    before = unpack(1, tmp_path).read_bytes()
    refusal = swaywatch("run", "--state", tmp_path, status=2).stderr
    assert "belongs to a run on Kafka" in refusal
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("state.db", before)]
