"""Runs the engine on events that are all at hand, with no log."""

import logging
from collections.abc import Sequence
from contextlib import closing

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.events.batch import UNSCORED, Events
from swaywatch.consumers.sources.memory import MemorySource
from swaywatch.daemon.backtest.scores import Scorekeeper
from swaywatch.daemon.config.options import EngineOptions, ReplayOptions
from swaywatch.daemon.config.windows import fitted_to, flags_of, windowing_for
from swaywatch.daemon.engine.engine import Engine, Sink
from swaywatch.daemon.engine.shared_scorer import SharedScorer
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.offline.inputs import load, reader_for, standing_follows, total_size
from swaywatch.daemon.render.terminal import progress
from swaywatch.daemon.results.current import Results
from swaywatch.selection.choices import Scenario

logger = logging.getLogger(__name__)


def load_files(
    files: Sequence[str], options: ReplayOptions, status: Status
) -> tuple[Events, ReplayOptions]:
    """Return the events, and the options with a window that fits them if none was given."""
    # Wrong options and a missing file are named before a long read.
    options = options.with_only()
    windowing_for(options)
    if options.follows:
        total_size([str(options.follows)])
    events = load(files, reader_for(options, files, SharedScorer()), status.outcomes.count_unusable)
    if options.leaves_window_open():
        options = fitted_to(options, events.time)
        logger.info("Chose %s to fit the events.", flags_of(windowing_for(options)))
    if (events.positive == UNSCORED).all() and set(options.scenarios) != {Scenario.ANY}:
        logger.info(
            "No event has English text or a sentiment, so no one is an advocate or detractor."
        )
    return events, options


def run_offline(
    events: Events,
    options: EngineOptions,
    sink: Sink,
    results: Results,
    status: Status,
    *,
    scorekeeper: Scorekeeper | None = None,
    finds_shifts: bool = True,
    shows_progress: bool = True,
) -> None:
    """Run the engine over the events, and say so if they gave nothing to rank."""
    follows = standing_follows(options.follows)
    engine = Engine(
        options,
        sink,
        results,
        status,
        scorekeeper=scorekeeper,
        follows=follows,
        finds_shifts=finds_shifts,
    )
    with closing(engine), progress("Selecting", len(events), shows_progress) as advance:
        engine.run(MemorySource(events, advance))
    logger.info(status.outcomes.summary())
    if follows and not follows.were_met:
        logger.warning(
            "No link had a follow from %s: check its ids and their order.", options.follows
        )
    for campaign in options.campaign:
        if campaign.name in results.linked:
            continue
        if not campaign.terms:
            raise UsageError("No event links two accounts, so there are no seeds; see `inspect`.")
        logger.warning("No event of the campaign %s links two accounts.", campaign.name)
