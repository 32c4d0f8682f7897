"""Stores that earlier versions wrote must open, whole. Never replace one: add one for each format.

Each was written by `run --until-end` with `OPTIONS`, on `EVENTS[:CUT]` in one partition.
"""

import csv
import json
import lzma
from pathlib import Path

import pytest
from kafka import TopicPartition

from swaywatch.consumers.events.batch import Batch, Origin
from swaywatch.consumers.log.kafka.broker import Topic
from swaywatch.consumers.sources.source import Poll
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.delivery.inputs import Input
from swaywatch.daemon.delivery.recovery import Recovery
from swaywatch.daemon.engine.engine import Engine
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.results.messages import message_from
from swaywatch.state.store.database import FORMAT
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
PARTITION = TopicPartition("old.events", 0)


class Rest:
    def __init__(self, campaigns):
        origin = Origin(*PARTITION)
        self._polls = [Poll([origin], {origin: Batch(columns(EVENTS[CUT:], campaigns))})]

    def poll(self, ahead):
        return self._polls.pop() if self._polls else None


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_it_opens_and_goes_on_as_an_unbroken_run(version, tmp_path):
    packed = Path(__file__).with_name("stores") / f"format-{version}.db.xz"
    (tmp_path / "state.db").write_bytes(lzma.decompress(packed.read_bytes()))
    rows = list(
        csv.DictReader(swaywatch("export", "--state", tmp_path).stdout.decode().splitlines())
    )
    assert len({row["window_end"] for row in rows}) == 5
    assert {row["user"] for row in rows} == {"star0", "star1", "star2"}
    explained = swaywatch("explain", "One", "--state", tmp_path, "--json").stdout
    assert json.loads(explained)["user"] == "star1"

    settings, collector = Settings(**OPTIONS), Collector()
    engine = Engine(settings, collector, Status())
    with opened(tmp_path, writing=True) as store:
        topics = {PARTITION.topic: Topic(store.load("input")["ids"][PARTITION.topic], [PARTITION])}
        source = Input(topics, {PARTITION: 0}, {PARTITION: len(EVENTS)})
        recovery = Recovery(store, settings, source, from_now=False, resumes=True)
        assert (recovery.has_windows, recovery.starts) == (True, {PARTITION: CUT})
        engine.restore(store, recovery.has_windows, recovery.losses)
        engine.resume(map(message_from, store.results("seeds")))
    engine.run(Rest(settings.campaign))
    engine.close()
    unbroken = messages_of(columns(EVENTS, settings.campaign), **OPTIONS | {"selectors": "celf"})
    assert [each for each in collector.sets if each.selector == "celf"] == unbroken.sets[8:]
    assert len(collector.sets) == 4 * len(unbroken.sets[8:])
