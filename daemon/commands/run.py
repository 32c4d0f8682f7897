"""`swaywatch run`: the daemon."""

import gc
import logging
from contextlib import ExitStack, closing

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.base.times import format_time
from swaywatch.consumers.log.kafka.source import Fetcher, KafkaSource, RawFetcher
from swaywatch.daemon.backtest.scores import Scorekeeper
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.config.windows import flags_of, windowing_for
from swaywatch.daemon.delivery.access import broker_for
from swaywatch.daemon.delivery.enrichment.fetcher import EnrichedFetcher
from swaywatch.daemon.delivery.inputs import Input, await_input, existing_inputs, record_reader
from swaywatch.daemon.delivery.published import Published
from swaywatch.daemon.delivery.publisher import Publisher
from swaywatch.daemon.delivery.recovery import Recovery, state_folder
from swaywatch.daemon.delivery.topics import ensure_outputs
from swaywatch.daemon.engine.checkpointer import Checkpointer
from swaywatch.daemon.engine.engine import Engine
from swaywatch.daemon.engine.shared_scorer import SharedScorer
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.engine.warm_up import warm_up
from swaywatch.daemon.offline.inputs import standing_follows
from swaywatch.daemon.render.terminal import stop_on_signals
from swaywatch.daemon.web.server import serving
from swaywatch.state.store.store import Store, opened

log = logging.getLogger(__name__)


def main(settings: Settings) -> None:
    daemon = _Daemon(settings)
    with ExitStack() as stack:
        daemon.run(stack)
    status = daemon.status
    log.info(status.summary())
    nothing_usable = status.outcomes["rejected"] and not status.outcomes["accepted"]
    if settings.until_end and nothing_usable and not (daemon.stop.is_set() or status.latest):
        raise UsageError("There is no usable event in the input.")


class _Daemon:
    def __init__(self, settings: Settings) -> None:
        if settings.only and not settings.state:
            raise UsageError("--only needs --state: each daemon keeps a folder of its own.")
        self._settings = own = settings.with_only()
        # Daemons that share a config read the same records, and one is enough to keep the bad.
        self._keeps_rejections = settings.campaign[0] in own.campaign
        self._reader = record_reader(own, SharedScorer())
        self._broker = broker_for(own)
        self.status, self.stop = Status(), stop_on_signals()
        self.status.expect(own, live=False)
        self._follows = standing_follows(own)

    def run(self, stack: ExitStack) -> None:
        settings, broker = self._settings, self._broker
        with closing(broker.admin()) as admin, broker.failures("set up the topics"):
            topics = existing_inputs(admin, settings)
            url = stack.enter_context(serving(settings.listen, self.status))
            store = stack.enter_context(opened(state_folder(settings), writing=True))
            log.info("The page is at %s, and metrics at /metrics.", url)
            ensure_outputs(admin, settings)
            found = Input.of(admin, topics) if topics else None
            warm_up(settings)
            gc.freeze()  # As with imports, what numba has loaded is never garbage.
            topics = topics or await_input(admin, settings, self.status, self.stop)
            if self.stop.is_set():
                return
            source = found or Input.of(admin, topics)
        self._work(stack, store, source, from_now=bool(found) and settings.start == "now")

    def _work(self, stack: ExitStack, store: Store, source: Input, from_now: bool) -> None:
        """All checks come before the fencing, so that a daemon that cannot go on stops no other."""
        settings, broker, status = self._settings, self._broker, self.status
        published = Published(broker, settings, source.ids)
        published.catch_up(wait=False)
        recovery = Recovery(store, settings, source, from_now, published.has_sets)
        ends = source.ends if settings.until_end else None
        fetcher: Fetcher = (
            EnrichedFetcher(broker, settings, source.ids, ends, recovery.hints)
            if settings.enriched
            else RawFetcher(broker, self._reader, ends)
        )
        stack.enter_context(closing(fetcher))
        publisher = Publisher(
            broker, settings, source.ids, published, self.stop, self._keeps_rejections
        )
        stack.enter_context(closing(publisher))
        engine = Engine(
            settings,
            publisher,
            status,
            stop=self.stop,
            live=not settings.until_end,
            scorekeeper=Scorekeeper(settings.k, status.note_scores),
            follows=self._follows,
            checkpointer=Checkpointer(
                store, settings.history, status, lambda: recovery.saved(fetcher.positions)
            ),
        )
        stack.enter_context(closing(engine))
        engine.restore(store, recovery.has_windows, recovery.losses)
        fetcher.add(recovery.starts)
        publisher.start()
        engine.resume(published.recall(recovery.stored_until))
        if recovery.has_windows:
            log.info("Going on from the state in %s.", store.folder)
        else:
            engine.save()  # Where reading began must outlive a crash.
        if status.latest:
            until = format_time(max(each.end for each in status.latest.values()))
            log.info("Windows up to %s are out already.", until)

        group = ".".join([settings.prefix, *(settings.only or ())[:1]])
        kafka = KafkaSource(broker, source.ids, group, fetcher, ends)
        status.connection, status.started = stack.enter_context(closing(kafka)), True
        names = ", ".join(source.topics) + ", as `enrich` passes it on," * settings.enriched
        log.info("Reading %s with %s.", names, flags_of(windowing_for(settings)))
        engine.run(kafka)
