"""`swaywatch demo`: the real engine on a generated campaign."""

import logging
from contextlib import ExitStack

from swaywatch.daemon import story
from swaywatch.daemon.offline import show
from swaywatch.daemon.scores import Scorekeeper
from swaywatch.daemon.settings import Settings
from swaywatch.daemon.status import Status
from swaywatch.daemon.terminal import stop_on_signals
from swaywatch.daemon.web.server import serving

log = logging.getLogger(__name__)


def main(settings: Settings) -> None:
    settings = settings.model_copy(update={"window": story.WINDOW, "hop": story.HOP})
    status = Status()
    with ExitStack() as stack:
        url = stack.enter_context(serving(settings.listen, status)) if settings.serve else None
        log.info(
            "A generated day of talk about a kettle. Planted in the crowd are %d advocates, "
            "%d detractors, %d neutral news desks, and %s, who appears in the last hour.",
            *map(len, (story.ADVOCATES, story.DETRACTORS, story.REPORTERS)),
            story.LATECOMER.user,
        )
        show(story.events(), settings, status, Scorekeeper(settings.k, status.note_scores))
        if url:
            stop = stop_on_signals()
            status.started = True
            log.info("The page is at %s, and metrics at /metrics. Ctrl-C stops.", url)
            stop.wait()
