"""`swaywatch demo`: the real engine on a generated campaign."""

import logging
import sys
from contextlib import ExitStack

from swaywatch.daemon.backtest.scores import Scorekeeper
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.offline import demo_data
from swaywatch.daemon.offline.offline import show
from swaywatch.daemon.render.terminal import stop_on_signals
from swaywatch.daemon.web.server import serving

log = logging.getLogger(__name__)


def main(settings: Settings) -> None:
    if settings.events:
        sys.stdout.buffer.writelines(record + b"\n" for record in demo_data.records())
        return
    settings = settings.model_copy(update={"window": demo_data.WINDOW, "hop": demo_data.HOP})
    status, selector, scenario = Status(), settings.selectors[0], settings.scenarios[0]
    with ExitStack() as stack:
        url = stack.enter_context(serving(settings.listen, status)) if settings.serve else None
        log.info(
            "A generated day of talk about a kettle. Planted in the crowd are %d advocates, "
            "%d detractors, %d neutral news desks, and %s, who appears in the last hour.",
            *map(len, (demo_data.ADVOCATES, demo_data.DETRACTORS, demo_data.REPORTERS)),
            demo_data.LATECOMER.user,
        )
        show(
            demo_data.events_of(demo_data.records()),
            settings,
            status,
            Scorekeeper(settings.k, status.note_scores),
            # The selectors agree on this story, so one table of each further one will do.
            is_shown=lambda each: each.selector == selector or each.scenario == scenario,
        )
        if url:
            stop = stop_on_signals()
            status.started = True
            log.info("The page is at %s, and metrics at /metrics. Ctrl-C stops.", url)
            stop.wait()
