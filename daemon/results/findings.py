"""The latest windows and the history of sets, from a state folder or from files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from swaywatch.consumers.base.errors import UsageError
from swaywatch.daemon.config.options import EngineOptions, ReplayOptions
from swaywatch.daemon.config.windows import windowing_for
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.offline.inputs import standing_follows
from swaywatch.daemon.offline.offline import load_files, run_offline
from swaywatch.daemon.render.printer import Printer
from swaywatch.daemon.results.current import Results
from swaywatch.daemon.results.messages import SeedSet, Shift
from swaywatch.state.resolve.accounts import among_listed
from swaywatch.state.snapshot import Snapshot
from swaywatch.state.store.store import opened
from swaywatch.state.stream import Stream


@dataclass(frozen=True)
class Findings:
    """What `explain` and `export` work from."""

    snapshots: Sequence[Snapshot]
    latest: Sequence[SeedSet]
    history: Iterable[SeedSet]


class _Recorder(Printer):
    def __init__(self, results: Results, avoids_lull: bool) -> None:
        super().__init__(results, avoids_lull=avoids_lull)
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


def findings_in_files(
    files: Sequence[str], options: ReplayOptions, with_window: bool = True
) -> Findings:
    """Run the files through the engine. The window is the one that `replay` would show."""
    avoids_lull = with_window and options.leaves_window_open()
    status = Status()
    events, options = load_files(files, options, status)
    results = Results(options)
    recorder = _Recorder(results, avoids_lull)
    run_offline(events, options, recorder, results, status, finds_shifts=False)
    shown = [recorder.worth_showing(name) for name in results.campaigns]
    snapshots = [each.snapshot for each in shown if each.snapshot]
    return Findings(snapshots, [one for each in shown for one in each.sets], recorder.history())


def findings_in_store(folder: Path, only: list[str] | None) -> Findings:
    """Read what a daemon has saved, whether or not it is running."""
    with opened(folder, writing=False) as store, store.transaction():
        if (stored := store.load("settings")) is None:
            raise UsageError(f"The daemon has saved nothing in {folder} yet.")
        parts = {name: store.require(name) for name in ("stream", "forgotten")}
        messages, last = store.results(SeedSet.kind), store.last_results(SeedSet.kind)
    options = EngineOptions.model_validate(stored["options"])
    follows = standing_follows(options.follows)
    stream = Stream(
        windowing_for(options), options.campaign, options.measure, options.opinion, follows
    )
    stream.restore(parts["stream"])
    stream.restore_forgets(parts["forgotten"])
    chosen = options.model_copy(update={"only": only}).with_only()
    keys, names = chosen.set_keys(), chosen.campaign_names()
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
