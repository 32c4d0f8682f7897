"""From the options to a state folder and a log. A folder belongs to one kind of log only."""

import threading
from pathlib import Path

from platformdirs import user_state_path

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.log.embedded.database import LOG_FILE
from swaywatch.consumers.log.embedded.log import EmbeddedLog
from swaywatch.consumers.log.protocol import Log
from swaywatch.daemon.config.loading import flag
from swaywatch.daemon.config.options import LogOptions, Place
from swaywatch.state.store.database import has_store
from swaywatch.state.store.store import opened


def state_folder(place: Place) -> Path:
    """Return the folder that --state names, or else the prefix's own."""
    return (place.state or user_state_path("swaywatch") / place.prefix).expanduser()


def has_embedded_log(folder: Path) -> bool:
    """Say whether anything has used the folder without Kafka."""
    with LOG_FILE.failures(folder):
        return (folder / LOG_FILE.name).exists()


def open_log(options: LogOptions, stop: threading.Event | None = None) -> Log:
    """Connect to Kafka or, without --bootstrap, open the embedded log and make it if need be."""
    if options.bootstrap:
        # Importing the client takes a fifth of a second, which the embedded log is spared.
        from swaywatch.daemon.delivery.kafka_access import open_kafka

        return open_kafka(options)
    check_fit_for_embedded_log(options)
    return EmbeddedLog(state_folder(options), stop)


def check_fit_for_embedded_log(options: LogOptions) -> None:
    """Raise if the options or the folder suggest that --bootstrap was only left out."""
    for name, value in options:
        if value and name.startswith(("security_", "ssl_", "sasl_")):
            raise UsageError(f"{flag(name)} is for Kafka: name a broker with --bootstrap.")
    folder = state_folder(options)
    # A daemon makes its log before its store, so in this order there is no race with its start.
    if not has_store(folder) or has_embedded_log(folder):
        return
    with opened(folder, writing=False) as store, store.transaction():
        stored = store.load("input")
    if not (stored and stored["is_embedded"]):
        raise UsageError(
            f"{folder} belongs to a run on Kafka: name its broker with --bootstrap, or choose "
            "another folder with --state to work without one."
        )


def check_fit_for_kafka(folder: Path) -> None:
    """Raise if a daemon on Kafka would take over the folder of an embedded log."""
    if has_embedded_log(folder):
        raise UsageError(
            f"{folder} holds an embedded log: leave out --bootstrap to go on with it, take it to "
            "Kafka with `swaywatch move`, or choose another folder with --state."
        )
