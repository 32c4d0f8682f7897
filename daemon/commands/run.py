"""`swaywatch run`: the daemon."""

import gc
import logging
import threading
from contextlib import ExitStack, closing
from dataclasses import dataclass

from kafka.errors import RetriableError

from swaywatch.consumers.broker import Admin, Broker, Offsets, Topic
from swaywatch.consumers.campaigns import Matcher
from swaywatch.consumers.errors import UsageError
from swaywatch.consumers.kafka import KafkaSource
from swaywatch.consumers.readers.json_records import JSON_FORMATS, JsonReader
from swaywatch.consumers.sentiment import TextScorer
from swaywatch.consumers.tabulation import Tabulator
from swaywatch.consumers.times import format_duration, format_time
from swaywatch.daemon.engine import Engine
from swaywatch.daemon.inputs import standing_follows
from swaywatch.daemon.publisher import Publishers
from swaywatch.daemon.scores import Scorekeeper
from swaywatch.daemon.server import serving
from swaywatch.daemon.settings import Settings
from swaywatch.daemon.starts import starting_offsets
from swaywatch.daemon.status import Status
from swaywatch.daemon.terminal import stop_on_signals
from swaywatch.daemon.topics import OUTPUTS, ensure_outputs
from swaywatch.daemon.warm_up import warm_up
from swaywatch.daemon.windows import windowing_for

log = logging.getLogger(__name__)


@dataclass
class _AwaitingInput:
    broker_up: bool = True
    lag: int = 0


def main(settings: Settings) -> None:
    if settings.format not in (None, *JSON_FORMATS):
        raise UsageError(
            f"Topics hold JSON records, not {settings.format}: `feed` converts such files."
        )
    windowing, follows = windowing_for(settings), standing_follows(settings)
    broker, status, stop = Broker(settings.brokers()), Status(), stop_on_signals()
    with ExitStack() as stack:
        with closing(broker.admin()) as admin, broker.failures("set up the topics"):
            topics = _existing_inputs(admin, settings)
            from_now = bool(topics) and settings.start == "now"
            url = stack.enter_context(serving(settings.listen, status))
            log.info("Metrics are at %s/metrics.", url)
            ensure_outputs(admin, settings)
            offsets = _offsets(admin, settings, topics, from_now) if topics else None
            warm_up(settings)
            gc.freeze()  # As with imports, what numba has loaded is never garbage.
            if offsets is None:
                topics = _await_input(admin, settings.topic("events"), status, stop)
                offsets = _offsets(admin, settings, topics, from_now)
        if stop.is_set():
            return

        ids = {name: topic.id for name, topic in topics.items()}
        publisher = stack.enter_context(closing(Publishers(broker, settings, ids, stop)))
        scorekeeper = Scorekeeper(settings.k, status.note_scores)
        engine = Engine(
            settings,
            publisher,
            status,
            stop=stop,
            live=not settings.until_end,
            scorekeeper=scorekeeper,
            follows=follows,
        )
        stack.enter_context(closing(engine))
        if published := publisher.start():
            engine.resume(published)
            until = format_time(max(each.end for each in published))
            log.info("Windows up to %s are out already; rebuilding.", until)
        reader = JsonReader(Tabulator(TextScorer(), Matcher(settings.campaign)), settings.format)
        source = KafkaSource(broker, topics, settings.prefix, *offsets, reader)
        status.connection, status.started = stack.enter_context(closing(source)), True
        window, hop = format_duration(windowing.window), format_duration(windowing.hop)
        log.info("Reading %s in windows of %s, one every %s.", ", ".join(topics), window, hop)
        engine.run(source)
    log.info(status.summary())
    outcomes = status.outcomes
    if (
        settings.until_end
        and not stop.is_set()
        and outcomes["rejected"]
        and not outcomes["accepted"]
    ):
        raise UsageError(f"There is no usable event in {', '.join(topics)}.")


def _existing_inputs(admin: Admin, settings: Settings) -> dict[str, Topic]:
    """Describe the inputs. Only the default topic of an endless run may be yet to come."""
    names = settings.topics or [settings.topic("events")]
    topics = admin.topics(names)
    for name in names:
        if name in map(settings.topic, OUTPUTS):
            raise UsageError(f"The topic {name} is an output, so it cannot be in --topics.")
        if name not in topics and (settings.topics or settings.until_end):
            raise UsageError(f"The topic {name} does not exist on {settings.brokers()}.")
    return topics


def _await_input(
    admin: Admin, name: str, status: Status, stop: threading.Event
) -> dict[str, Topic]:
    """Leave making the topic to whoever fills it: they know how many partitions it needs."""
    log.info("Waiting for the topic %s to be created.", name)
    status.connection = connection = _AwaitingInput()
    status.started = True
    while not stop.wait(0.2):
        try:
            topics = admin.topics([name])
            connection.broker_up = True
            if topics:
                admin.first_offsets(topics[name].partitions)  # Fails until each has a leader.
                return topics
        except RetriableError:
            connection.broker_up = False
    return {}


def _offsets(
    admin: Admin, settings: Settings, topics: dict[str, Topic], from_now: bool
) -> tuple[Offsets, Offsets | None]:
    """Return where reading starts and, with --until-end, where it stops."""
    partitions = [partition for topic in topics.values() for partition in topic.partitions]
    firsts, ends = admin.first_offsets(partitions), admin.end_offsets(partitions, committed=True)
    starts = starting_offsets(settings, topics, firsts, ends if from_now else firsts)
    return starts, ends if settings.until_end else None
