"""`swaywatch enrich`: parses and scores raw records for `run --enriched`."""

import logging
from contextlib import closing

from kafka.errors import KafkaError

from swaywatch.consumers.base.errors import BrokerError
from swaywatch.consumers.log.kafka.broker import describe, is_refusal
from swaywatch.consumers.text.sentiment import TextScorer
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.delivery.access import broker_for
from swaywatch.daemon.delivery.enrichment.enriched_record import enriched_topic
from swaywatch.daemon.delivery.enrichment.member import Member
from swaywatch.daemon.delivery.inputs import Input, await_input, existing_inputs, record_reader
from swaywatch.daemon.engine.status import Status
from swaywatch.daemon.render.terminal import stop_on_signals

log = logging.getLogger(__name__)


def main(settings: Settings) -> None:
    reader = record_reader(settings, TextScorer())  # For more cores, start more members.
    broker, status, stop = broker_for(settings), Status(), stop_on_signals()
    with closing(broker.admin()) as admin, broker.failures("set up the topics"):
        topics = existing_inputs(admin, settings) or await_input(admin, settings, status, stop)
        if stop.is_set():
            return
        for name, topic in topics.items():
            admin.ensure_partitions(enriched_topic(settings, name), len(topic.partitions))
        source = Input.of(admin, topics)
    ends = {p: end for p, end in source.ends.items() if end > source.firsts[p]}
    log.info("Enriching %s in the group %s.", ", ".join(topics), settings.topic("enrich"))
    while not stop.is_set():
        try:
            with closing(Member(broker, settings, source.ids, reader, status)) as member:
                while not stop.is_set():
                    if not member.step() and settings.until_end and member.group_has_reached(ends):
                        stop.set()
        except (KafkaError, BrokerError) as error:
            if is_refusal(error):
                raise BrokerError(f"Kafka refused to enrich: {describe(error)}.") from error
            log.warning("Enriching failed and will be tried again (%s).", describe(error))
            stop.wait(1.0)
    log.info(status.summary())
