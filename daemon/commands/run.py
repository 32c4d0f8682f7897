"""`swaywatch run`: the daemon."""

import gc
import logging
import threading
from contextlib import ExitStack, closing
from dataclasses import dataclass

from kafka.errors import RetriableError

from swaywatch.consumers.broker import Admin, Broker, Topic
from swaywatch.consumers.campaigns import Matcher
from swaywatch.consumers.errors import UsageError
from swaywatch.consumers.kafka import KafkaSource
from swaywatch.consumers.readers.json_records import JSON_FORMATS, JsonReader
from swaywatch.consumers.sentiment import TextScorer
from swaywatch.consumers.tabulation import Tabulator
from swaywatch.consumers.times import format_time
from swaywatch.daemon.access import broker_for
from swaywatch.daemon.engine import Engine
from swaywatch.daemon.inputs import standing_follows
from swaywatch.daemon.keeper import Keeper
from swaywatch.daemon.published import Published
from swaywatch.daemon.publisher import Publisher
from swaywatch.daemon.recovery import Input, Recovery, state_folder
from swaywatch.daemon.scores import Scorekeeper
from swaywatch.daemon.settings import Settings
from swaywatch.daemon.status import Status
from swaywatch.daemon.terminal import stop_on_signals
from swaywatch.daemon.topics import OUTPUTS, ensure_outputs
from swaywatch.daemon.warm_up import warm_up
from swaywatch.daemon.web.server import serving
from swaywatch.daemon.windows import flags_of, windowing_for
from swaywatch.state.follows import Follows
from swaywatch.state.store import Store, opened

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
    windowing_for(settings)
    broker, status, stop = broker_for(settings), Status(), stop_on_signals()
    status.expect(settings, live=False)
    follows = standing_follows(settings)
    with ExitStack() as stack:
        with closing(broker.admin()) as admin, broker.failures("set up the topics"):
            topics = _existing_inputs(admin, settings)
            from_now = bool(topics) and settings.start == "now"
            url = stack.enter_context(serving(settings.listen, status))
            store = stack.enter_context(opened(state_folder(settings), writing=True))
            log.info("The page is at %s, and metrics at /metrics.", url)
            ensure_outputs(admin, settings)
            source = _measure(admin, topics) if topics else None
            warm_up(settings)
            gc.freeze()  # As with imports, what numba has loaded is never garbage.
            if not topics:
                topics = _await_input(admin, settings.topic("events"), status, stop)
            if stop.is_set():
                return
            source = source or _measure(admin, topics)
        _run(settings, broker, source, from_now, store, follows, status, stop)
    log.info(status.summary())
    nothing_usable = status.outcomes["rejected"] and not status.outcomes["accepted"]
    if settings.until_end and nothing_usable and not (stop.is_set() or status.latest):
        raise UsageError(f"There is no usable event in {', '.join(topics)}.")


def _run(
    settings: Settings,
    broker: Broker,
    source: Input,
    from_now: bool,
    store: Store,
    follows: Follows | None,
    status: Status,
    stop: threading.Event,
) -> None:
    """All checks come before the fencing, so that a daemon that cannot go on stops no other."""
    published = Published(broker, settings, source.ids)
    published.catch_up(wait=False)
    recovery = Recovery(store, settings, source, from_now and not published.has_sets)
    reader = JsonReader(Tabulator(TextScorer(), Matcher(settings.campaign)), settings.format)
    ends = source.ends if settings.until_end else None
    with ExitStack() as stack:
        publisher = Publisher(broker, settings, source.ids, published, stop)
        stack.enter_context(closing(publisher))
        keeper = Keeper(store, settings.history, status, lambda: recovery.saved(kafka.positions))
        engine = Engine(
            settings,
            publisher,
            status,
            stop=stop,
            live=not settings.until_end,
            scorekeeper=Scorekeeper(settings.k, status.note_scores),
            follows=follows,
            keeper=keeper,
        )
        stack.enter_context(closing(engine))
        engine.restore(store, recovery.has_windows, recovery.truncated)
        publisher.start()
        engine.resume(published.recall(recovery.stored_until))
        kafka = KafkaSource(broker, source.topics, settings.prefix, recovery.starts, ends, reader)
        stack.enter_context(closing(kafka))
        if recovery.has_windows:
            log.info("Going on from the state in %s.", store.folder)
        else:
            engine.save()  # Where reading began must outlive a crash.
        if status.latest:
            until = format_time(max(each.end for each in status.latest.values()))
            log.info("Windows up to %s are out already.", until)
        status.connection, status.started = kafka, True
        log.info("Reading %s with %s.", ", ".join(source.topics), flags_of(windowing_for(settings)))
        engine.run(kafka)


def _measure(admin: Admin, topics: dict[str, Topic]) -> Input:
    partitions = [partition for topic in topics.values() for partition in topic.partitions]
    return Input(
        topics,
        admin.first_offsets(partitions),
        admin.end_offsets(partitions, committed=True),
    )


def _existing_inputs(admin: Admin, settings: Settings) -> dict[str, Topic]:
    """Describe the inputs. Only the default topic of an endless run may be yet to come."""
    names = settings.topics or [settings.topic("events")]
    topics = admin.topics(names)
    for name in names:
        if name in map(settings.topic, OUTPUTS):
            raise UsageError(f"The topic {name} is an output, so it cannot be in --topics.")
        if name not in topics and (settings.topics or settings.until_end):
            raise UsageError(
                f"The topic {name} does not exist on {','.join(settings.bootstrap or ())}."
            )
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
