"""`swaywatch run`: the daemon."""

import gc
import logging
import threading
from contextlib import ExitStack, closing

from swaywatch.consumers.base.errors import SwaywatchError, UsageError
from swaywatch.consumers.log.protocol import Log
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.config.windows import windowing_for
from swaywatch.daemon.delivery.access import check_fit_for_kafka, open_log, state_folder
from swaywatch.daemon.delivery.inputs import AwaitedInput, Input, existing_inputs, record_parser
from swaywatch.daemon.delivery.pipeline import Pipeline
from swaywatch.daemon.delivery.topics import Topics
from swaywatch.daemon.engine.shared_scorer import SharedScorer
from swaywatch.daemon.engine.warm_up import warm_up
from swaywatch.daemon.render.terminal import stop_on_signals
from swaywatch.daemon.web.server import serving
from swaywatch.state.store.database import check_unlocked
from swaywatch.state.store.store import opened

logger = logging.getLogger(__name__)


def main(settings: Settings) -> None:
    """Run until a stop or, with --until-end, until the input's end."""
    own = settings.with_only()
    _check(own)
    parser = record_parser(own.format, own.campaign, SharedScorer())
    stop = stop_on_signals()
    with closing(open_log(own, stop)) as log:
        # Daemons that share a config read the same records, and one is enough to keep the bad.
        keeps_rejections = settings.campaign[0] in own.campaign
        pipeline = Pipeline(own, log, parser, keeps_rejections=keeps_rejections, stop=stop)
        _run(pipeline, log, own, stop)
    outcomes = pipeline.status.outcomes
    logger.info(outcomes.summary())
    nothing_usable = outcomes.counts["rejected"] and not outcomes.counts["accepted"]
    if own.until_end and nothing_usable and not (stop.is_set() or pipeline.results.latest):
        raise UsageError("There is no usable event in the input.")


def _check(settings: Settings) -> None:
    """Name a wrong option before anything is made."""
    windowing_for(settings)
    if settings.only and not settings.state:
        raise UsageError("--only needs --state: each daemon keeps a folder of its own.")
    if settings.bootstrap:
        check_fit_for_kafka(state_folder(settings))
    elif settings.enriched:
        raise UsageError("--enriched needs Kafka: name a broker with --bootstrap.")


def _run(pipeline: Pipeline, log: Log, settings: Settings, stop: threading.Event) -> None:
    topics, folder, status = Topics(settings.prefix), state_folder(settings), pipeline.status
    found = existing_inputs(log, topics, settings.topics, settings.until_end)
    with ExitStack() as stack:
        try:
            url = stack.enter_context(serving(settings.listen, pipeline.results, status))
        except SwaywatchError as error:
            check_unlocked(folder, besides=str(error))  # The usual reason for a taken port.
            raise
        store = stack.enter_context(opened(folder, writing=True))
        logger.info("The page is at %s, and metrics at /metrics.", url)
        pipeline.ensure_outputs()
        at_start = Input.of(log, found) if found else None
        warm_up(settings)
        gc.freeze()  # As with imports, what numba has loaded is never garbage.
        if not found:
            status.connection = awaited = AwaitedInput(log, topics)
            status.started = True
            found = awaited.wait(stop)
        if stop.is_set():
            return
        stack.callback(pipeline.close)
        from_now = at_start is not None and settings.start == "now"
        pipeline.start(store, at_start or Input.of(log, found), from_now)
        status.started = True
        pipeline.run()
