"""The latest windows and the history of sets, from a state folder or from files."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from swaywatch.consumers.base.errors import UsageError
from swaywatch.daemon.config.options import EngineOptions, ReplayOptions
from swaywatch.daemon.config.period import ALL
from swaywatch.daemon.config.windows import windowing_for
from swaywatch.daemon.offline.inputs import standing_follows
from swaywatch.daemon.offline.offline import Replay
from swaywatch.daemon.render.printer import Printer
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
    def __init__(self) -> None:
        super().__init__()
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
    files: Sequence[str], options: ReplayOptions, with_history: bool = False
) -> Findings:
    """Run the files through the engine. The window is the one that `replay` would show.

    `with_history` asks for every window's sets, which the whole period alone does not need.
    """
    replay, recorder = Replay.of_files(files, options), _Recorder()
    if with_history and options.leaves_window_open():
        replay.run_windows(recorder, finds_shifts=False)
    if options.wants_whole_period():
        answer = replay.run_whole_period()
        recorder.publish(answer.sets, [])
    else:
        answer = replay.run_windows(recorder, finds_shifts=False)
    replay.conclude()
    return Findings(answer.snapshots, answer.sets, recorder.history())


def check_fit_for_store(options: ReplayOptions) -> None:
    """Refuse the options that a state folder could only ignore."""
    if options.window == ALL or options.period():
        raise UsageError(
            "--window all, --from and --until are only for files: name some, or leave these out "
            "to read the daemon's state."
        )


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
