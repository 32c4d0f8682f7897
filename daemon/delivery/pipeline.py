"""The daemon's parts, joined: from a log's input topics, through the engine, to its outputs."""

import logging
import threading
from contextlib import ExitStack, closing

from swaywatch.consumers.base.clock import SYSTEM_CLOCK, Clock
from swaywatch.consumers.base.times import format_time
from swaywatch.consumers.formats.readers.json_records import JsonReader
from swaywatch.consumers.log.embedded.log import EmbeddedLog
from swaywatch.consumers.log.probe import Probe
from swaywatch.consumers.log.protocol import Log, Offsets
from swaywatch.consumers.sources.log_source import Fetcher, LogSource, RawFetcher
from swaywatch.daemon.backtest.scores import Scorekeeper
from swaywatch.daemon.config.options import RunOptions
from swaywatch.daemon.config.windows import flags_of, windowing_for
from swaywatch.daemon.delivery.embedded.upkeep import Upkeep
from swaywatch.daemon.delivery.fingerprint import Fingerprint, saved_settings
from swaywatch.daemon.delivery.inputs import Input
from swaywatch.daemon.delivery.log_notes import LogNotes
from swaywatch.daemon.delivery.published import Published
from swaywatch.daemon.delivery.publisher import Publisher
from swaywatch.daemon.delivery.recovery import Recovery
from swaywatch.daemon.delivery.topics import OUTPUT_KINDS, Topics, ensure_output
from swaywatch.daemon.engine.checkpointer import Checkpointer
from swaywatch.daemon.engine.engine import Engine
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.offline.inputs import standing_follows
from swaywatch.daemon.results.current import Results
from swaywatch.daemon.results.messages import SeedSet, Shift, message_from
from swaywatch.state.store.codec import Tree
from swaywatch.state.store.store import Store

logger = logging.getLogger(__name__)


class Pipeline:
    """One daemon's work on one log. Call `start`, then `run`, and in any case `close`."""

    def __init__(
        self,
        options: RunOptions,
        log: Log,
        parser: JsonReader,
        *,
        keeps_rejections: bool = True,
        stop: threading.Event | None = None,
        clock: Clock = SYSTEM_CLOCK,
    ) -> None:
        self._options = options
        self._log = log
        self._parser = parser
        self._keeps_rejections = keeps_rejections
        self._stop = stop or threading.Event()
        self._clock = clock
        self._topics = Topics(options.prefix)
        self._follows = standing_follows(options.follows)
        self._parts = ExitStack()
        self._notes: LogNotes | None = None
        self._upkeep: Upkeep | None = None
        self.results = Results(options, live=not options.until_end, clock=clock)
        self.status = Status(clock)

    def ensure_outputs(self) -> None:
        """Create the output topics that are missing."""
        for kind in OUTPUT_KINDS:
            ensure_output(self._log, self._topics.of(kind))

    def start(self, store: Store, source: Input, from_now: bool = False) -> None:
        """Take over from any earlier daemon, and go on from where it was.

        All checks come before the fencing, so that a daemon that cannot go on stops no other.
        """
        options = self._options
        campaigns = options.campaign_names()
        fingerprint = Fingerprint(options, source.ids)
        published = Published(
            self._log, self._topics, campaigns, fingerprint, self.results.hop, options.history
        )
        published.catch_up(wait=False)
        if isinstance(self._log, EmbeddedLog):
            self._notes = LogNotes(self._log.database)
        self._recovery = recovery = Recovery(
            store,
            fingerprint,
            source,
            rebuild=options.rebuild,
            from_now=from_now,
            resumes=published.has_sets,
            notes=self._notes,
        )

        checkpointer = Checkpointer(store, options.history, self, self.status.saves, self._clock)
        publisher = Publisher(
            self._log,
            self._topics,
            published,
            headers=fingerprint.headers,
            input_ids=source.ids,
            rejects_as=campaigns[0] if self._keeps_rejections else None,
            on_published=checkpointer.note_results,
            stop=self._stop,
        )
        self._parts.callback(publisher.close)
        self.engine = self._new_engine(publisher, checkpointer)
        self.engine.restore(store, recovery.has_windows, recovery.losses)
        if self._notes and not recovery.has_windows:
            self._notes.add_forgotten_to(self.engine.stream.forgotten)
            if forgotten := self.engine.stream.forgotten:
                checkpointer.forget(forgotten.among(_named_in_history(store)))
        self._open_input(source)

        publisher.take_over(campaigns)
        self.engine.resume(published.recall(recovery.stored_until))
        if recovery.has_windows:
            logger.info("Going on from the state in %s.", store.folder)
            self.after_save()  # A crash may have come between the last save and this.
        else:
            self.engine.checkpoint()  # Where reading began must outlive a crash.
        self.status.connection = self.source
        self._announce(source)

    def run(self) -> None:
        """Work until a stop or, with --until-end, until the input's end."""
        self.probe.start()
        self.engine.run(self.source)
        if self._upkeep:
            self._upkeep.sweep()

    def close(self) -> None:
        """Close the parts, the last one first. The results stay."""
        self.status.connection = None
        self._parts.close()

    def saved(self) -> dict[str, Tree]:
        """Return the parts of the store that are not the engine's."""
        own = {
            "is_embedded": self._upkeep is not None,
            "to_scrub": self._upkeep.saved() if self._upkeep else {},
        }
        return {
            "settings": saved_settings(self._options),
            "input": self._recovery.saved(self._fetcher.positions) | own,
        }

    def before_save(self) -> None:
        """Let the embedded log know how far the store will have read."""
        if self._notes:
            self._notes.before_save(self._recovery.began, self._fetcher.positions)

    def after_save(self) -> None:
        """Tidy the log, if it is the embedded one."""
        if self._notes and self._upkeep:
            self._notes.before_tidying(self._fetcher.positions, self.engine.stream.forgotten)
            self._upkeep.tidy(self._fetcher.positions)

    def _new_engine(self, publisher: Publisher, checkpointer: Checkpointer) -> Engine:
        engine = Engine(
            self._options,
            publisher,
            self.results,
            self.status,
            clock=self._clock,
            stop=self._stop,
            live=not self._options.until_end,
            scorekeeper=Scorekeeper(self._options.k, self.results.note_scores),
            follows=self._follows,
            checkpointer=checkpointer,
        )
        return self._parts.enter_context(closing(engine))

    def _open_input(self, source: Input) -> None:
        options, recovery = self._options, self._recovery
        ends = source.ends if options.until_end else None
        self._fetcher = self._parts.enter_context(closing(self._new_fetcher(source, ends)))
        self._fetcher.add(recovery.starts)
        if isinstance(self._log, EmbeddedLog):
            stream = self.engine.stream
            self._upkeep = Upkeep(self._log, stream, options.history, recovery, self._clock)
        group = self._topics.of(options.only[0]) if options.only else options.prefix
        self.probe = Probe(self._log, list(source.topics), group, self._clock)
        self._parts.callback(self.probe.close)
        on_batch = self._upkeep.note if self._upkeep else None
        self.source = LogSource(source.ids, self._fetcher, self.probe, ends, on_batch)

    def _new_fetcher(self, source: Input, ends: Offsets | None) -> Fetcher:
        if not self._options.enriched:
            return RawFetcher(self._log, self._parser, ends, self._clock)
        from swaywatch.daemon.delivery.enrichment.fetcher import EnrichedFetcher

        campaigns, hints = self._options.campaign, self._recovery.hints
        return EnrichedFetcher(
            self._log, self._topics, campaigns, source.ids, ends, hints, self._clock
        )

    def _announce(self, source: Input) -> None:
        if self.results.latest:
            until = format_time(max(each.end for each in self.results.latest.values()))
            logger.info("Windows up to %s are out already.", until)
        names = ", ".join(source.topics)
        if self._options.enriched:
            names += ", as `enrich` passes it on,"
        logger.info("Reading %s with %s.", names, flags_of(windowing_for(self._options)))


def _named_in_history(store: Store) -> set[str]:
    with store.transaction():
        texts = store.results(SeedSet.kind) + store.results(Shift.kind)
    return {user for text in texts for user in message_from(text).users()}
