"""`swaywatch move`: takes a state folder from its embedded log to Kafka."""

import logging
from contextlib import closing

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.log.embedded.log import EmbeddedLog
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.delivery.access import has_embedded_log, state_folder
from swaywatch.daemon.delivery.embedded.moving import move
from swaywatch.daemon.delivery.kafka_access import open_kafka
from swaywatch.state.store.store import opened

logger = logging.getLogger(__name__)


def main(settings: Settings) -> None:
    """Copy every topic, and make the folder one that `run --bootstrap` goes on from."""
    folder = state_folder(settings)
    if not has_embedded_log(folder):
        raise UsageError(f"There is no embedded log in {folder}: name its folder with --state.")
    with (
        closing(open_kafka(settings)) as kafka,
        opened(folder, writing=True) as store,
        closing(EmbeddedLog(folder)) as embedded,
    ):
        names = move(embedded, kafka, store, settings.partitions)
    logger.info(
        "Moved %s to Kafka. From now on, give `run`, `feed` and `tail` this --bootstrap.",
        ", ".join(names) or "an empty log",
    )
