"""At a start: whether the store fits the settings and the topics, and where reading goes on."""

import logging
from pathlib import Path

from kafka import TopicPartition
from platformdirs import user_state_path

from swaywatch.consumers.base.errors import SwaywatchError, UsageError
from swaywatch.consumers.base.times import format_duration
from swaywatch.consumers.events.batch import Origin
from swaywatch.consumers.log.kafka.broker import Offsets
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.config.windows import windowing_for
from swaywatch.daemon.delivery.inputs import Input
from swaywatch.state.store.codec import Tree
from swaywatch.state.store.store import Store
from swaywatch.state.time.coverage import Losses

log = logging.getLogger(__name__)


def state_folder(settings: Settings) -> Path:
    return (settings.state or user_state_path("swaywatch") / settings.prefix).expanduser()


class Recovery:
    def __init__(
        self, store: Store, settings: Settings, source: Input, from_now: bool, resumes: bool
    ) -> None:
        """Raises if going on would give wrong windows. Nothing is written.

        `resumes` says that the seed topic has sets already, and so this is no first start.
        """
        self._folder = store.folder
        self._input = source
        self._shape = _shape_of(settings, source)
        with store.transaction():
            store.check()
            stored = store.load("input")
            self.has_windows = bool(stored and not settings.rebuild and self._fits(stored))
            self.stored_until = store.last_ends()

        firsts = source.firsts
        began = {p: source.ends[p] if from_now and not resumes else 0 for p in firsts}
        if stored:
            known = {name for name, id_ in source.ids.items() if stored["ids"].get(name) == id_}
            earlier = _offsets(stored["began"])
            began |= {p: earlier.get(p, 0) for p in firsts if p.topic in known}
        self._began = began
        self.starts = {p: max(began[p], first) for p, first in firsts.items()}
        read = _offsets(stored["positions"]) if stored else {}
        self.losses = Losses(
            [Origin(*p) for p in firsts if began[p] < firsts[p] < source.ends[p]],
            resumes and any(read.get(p, began[p]) < firsts[p] == source.ends[p] for p in firsts),
        )
        self.hints: dict[str, int] = {}
        """How far the enriched topics have been read."""
        if stored and self.has_windows:
            self.hints = stored["hints"]
            self.starts = dict.fromkeys(firsts, 0) | read
            self._check_offsets()

    def saved(self, positions: Offsets) -> dict[str, Tree]:
        places = {"began": self._began, "positions": positions}
        rows = {name: [(*p, at) for p, at in offsets.items()] for name, offsets in places.items()}
        return {"input": self._shape | rows | {"hints": self.hints}}

    def _fits(self, stored: Tree) -> bool:
        """Refuse other settings, which may be a slip. Other topics or terms need other windows."""
        for name, value in self._shape["options"].items():
            if (earlier := stored["options"][name]) != value:
                raise UsageError(
                    f"The state in {self._folder} was made with {name} {earlier}, not {value}: go "
                    "back to that, or start once with --rebuild. If windows are out already, "
                    "another --window, --hop or input also needs a new --prefix."
                )
        for part, change in (
            ("ids", "The input topic was made anew"),
            ("campaigns", "The campaigns or their terms have changed"),
        ):
            if stored[part] != self._shape[part]:
                log.warning("%s, so the windows are rebuilt from the input.", change)
                return False
        return True

    def _check_offsets(self) -> None:
        for p, start in self.starts.items():
            first, end = self._input.firsts[p], self._input.ends[p]
            if start < first:
                loss = f"dropped offsets {start:,} to {first - 1:,} before they were read"
            elif start > end:
                loss = f"lost offsets {end:,} to {start - 1:,} after they were read"
            else:
                continue
            raise SwaywatchError(
                f"Kafka has {loss}, in partition {p.partition} of {p.topic}. Start once with "
                "--rebuild to go on from what is left, and keep the topic's retention longer "
                "than any downtime."
            )


def _shape_of(settings: Settings, source: Input) -> Tree:
    windowing = windowing_for(settings)
    return {
        "options": {
            "--window": format_duration(windowing.window),
            "--hop": format_duration(windowing.hop),
            "--prefix": settings.prefix,
            "--topics": ",".join(sorted(source.topics)),
        },
        "ids": source.ids,
        "campaigns": [[each.name, each.signature()] for each in settings.campaign],
    }


def _offsets(rows: list[tuple[str, int, int]]) -> Offsets:
    return {TopicPartition(topic, partition): offset for topic, partition, offset in rows}
