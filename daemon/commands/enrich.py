"""`swaywatch enrich`: parses and scores raw records for `run --enriched`."""

import logging
import threading
from contextlib import closing

from swaywatch.consumers.base.errors import OutageError
from swaywatch.consumers.log.protocol import Offsets
from swaywatch.consumers.text.sentiment import TextScorer
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.delivery.enrichment.member import Member
from swaywatch.daemon.delivery.inputs import AwaitedInput, Input, existing_inputs, record_parser
from swaywatch.daemon.delivery.kafka_access import open_kafka
from swaywatch.daemon.delivery.topics import Topics
from swaywatch.daemon.engine.outcomes import Outcomes
from swaywatch.daemon.render.terminal import stop_on_signals

logger = logging.getLogger(__name__)


def main(settings: Settings) -> None:
    """Work as one member of the group, and join it anew after an outage."""
    # For more cores, start more members.
    parser = record_parser(settings.format, settings.campaign, TextScorer())
    signatures = [each.signature() for each in settings.campaign]
    topics, outcomes, stop = Topics(settings.prefix), Outcomes(), stop_on_signals()
    with closing(open_kafka(settings)) as kafka:
        found = existing_inputs(kafka, topics, settings.topics, settings.until_end)
        found = found or AwaitedInput(kafka, topics).wait(stop)
        if stop.is_set():
            return
        for name, topic in found.items():
            kafka.ensure_partitions(topics.enriched(name), len(topic.partitions))
        source = Input.of(kafka, found)
        ends = {each: end for each, end in source.ends.items() if end > source.firsts[each]}
        logger.info("Enriching %s in the group %s.", ", ".join(found), topics.of("enrich"))
        while not stop.is_set():
            try:
                with kafka.broker.failures("enrich"):
                    member = Member(kafka, topics, signatures, source.ids, parser, outcomes)
                    with closing(member):
                        _work(member, ends if settings.until_end else None, stop)
            except OutageError as error:
                logger.warning("Enriching failed and will be tried again. %s", error)
                stop.wait(1.0)
    logger.info(outcomes.summary())


def _work(member: Member, ends: Offsets | None, stop: threading.Event) -> None:
    while not stop.is_set():
        is_idle = not member.step()
        if is_idle and ends is not None and member.group_has_reached(ends):
            stop.set()
