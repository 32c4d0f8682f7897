"""The latest windows and the history of sets, from a state folder or from files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from swaywatch.consumers.base.errors import UsageError
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.config.windows import windowing_for
from swaywatch.daemon.delivery.recovery import state_folder
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.offline.inputs import standing_follows
from swaywatch.daemon.offline.offline import load_files, run_offline
from swaywatch.daemon.render.printer import Printer
from swaywatch.daemon.results.messages import SeedSet, Shift
from swaywatch.state.resolve.accounts import among_listed
from swaywatch.state.snapshot import Snapshot
from swaywatch.state.store.store import opened
from swaywatch.state.stream import Stream


@dataclass(frozen=True)
class Findings:
    snapshots: Sequence[Snapshot]
    latest: Sequence[SeedSet]
    history: Iterable[SeedSet]


def findings_of(settings: Settings, files: Sequence[str], with_window: bool = True) -> Findings:
    if files:
        return _from_files(settings, files, with_window)
    return _from_store(state_folder(settings), settings.only)


class _Recorder(Printer):
    def __init__(self, status: Status, avoids_lull: bool) -> None:
        super().__init__(status, avoids_lull=avoids_lull)
        self._messages: list[str] = []
        self._forgotten: set[str] = set()

    def publish(self, sets: Sequence[SeedSet], shifts: Sequence[Shift]) -> None:
        super().publish(sets, shifts)
        self._messages += (each.model_dump_json() for each in sets)

    def forget(self, users: set[str]) -> None:
        super().forget(users)
        self._forgotten |= users

    def history(self) -> Iterator[SeedSet]:
        return (
            SeedSet.model_validate_json(each).without(self._forgotten) for each in self._messages
        )


def _from_files(settings: Settings, files: Sequence[str], with_window: bool) -> Findings:
    recorder = _Recorder(status := Status(), with_window and settings.leaves_window_open())
    events, settings = load_files(files, settings, status)
    run_offline(events, settings, status, recorder, finds_shifts=False)
    shown = [recorder.worth_showing(each.name) for each in settings.campaign]
    snapshots = [each.snapshot for each in shown if each.snapshot]
    return Findings(snapshots, [one for each in shown for one in each.sets], recorder.history())


def _from_store(folder: Path, only: list[str] | None) -> Findings:
    with opened(folder, writing=False) as store, store.transaction():
        if (stored := store.load("settings")) is None:
            raise UsageError(f"The daemon has saved nothing in {folder} yet.")
        parts = {name: store.require(name) for name in ("stream", "forgotten")}
        messages, last = store.results(SeedSet.kind), store.last_results(SeedSet.kind)
    settings = Settings.model_validate(stored["options"])
    methods = settings.measure, settings.opinion, standing_follows(settings)
    stream = Stream(windowing_for(settings), settings.campaign, *methods)
    stream.restore(parts["stream"])
    stream.restore_forgets(parts["forgotten"])
    chosen = settings.model_copy(update={"only": only}).with_only()
    keys, names = chosen.set_keys(), [each.name for each in chosen.campaign]
    latest = [each for each in map(SeedSet.model_validate_json, last) if each.key in keys]
    latest.sort(key=lambda each: keys.index(each.key))
    # A run with --until-end leaves partial sets, which a later run overtakes one by one.
    newest = max(latest, key=lambda each: (each.end, not each.partial), default=None)
    snapshots = list(stream.close_partial()) if newest and newest.partial else stream.current()
    history = map(SeedSet.model_validate_json, messages)
    return Findings(
        [
            replace(
                each, barred=among_listed(stored["excluded"][each.campaign], each.ids, each.names)
            )
            for each in snapshots
            if each.campaign in names
        ],
        latest,
        (each for each in history if not only or each.campaign in names),
    )
