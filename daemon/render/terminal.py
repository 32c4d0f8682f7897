"""The terminal: JSON lines on standard output, logs and progress on the other, and signals."""

import logging
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from pydantic import BaseModel

_STOP_SIGNALS = signal.SIGTERM, signal.SIGINT


def printable(text: str) -> str:
    """Escape what a terminal would obey or hide instead of showing."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def print_json(models: Iterable[BaseModel]) -> None:
    """Print each model as one line of JSON."""
    sys.stdout.buffer.writelines(f"{each.model_dump_json()}\n".encode() for each in models)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: a progress bar swaps the stream, to print above itself.
        print(printable(self.format(record)), file=sys.stderr, flush=True)


def start_logging(timestamps: bool) -> None:
    """Send the program's log to standard error, and silence the Kafka client's."""
    handler = _Handler()
    if timestamps:
        layout = "%(asctime)s %(levelname)s %(message)s"
        handler.setFormatter(logging.Formatter(layout, "%Y-%m-%dT%H:%M:%S%z"))
    logger = logging.getLogger("swaywatch")
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)
    # The client logs every retry. What fails for good is raised, and worded by us.
    client = logging.getLogger("kafka")
    client.handlers, client.propagate = [logging.NullHandler()], False


@contextmanager
def progress(task: str, total: int | None, wanted: bool = True) -> Iterator[Callable[[int], None]]:
    """Show a bar if someone is watching, and give the function that advances it."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        row = bar.add_task(task, total=total)
        yield lambda amount: bar.advance(row, amount)


def stop_on_signals() -> threading.Event:
    """Return an event that SIGTERM or SIGINT sets. A second signal ends the process at once."""
    stop = threading.Event()

    def on_signal(*_: object) -> None:
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        # The handler may have interrupted this thread inside the event's own lock.
        threading.Thread(target=stop.set).start()

    for number in _STOP_SIGNALS:
        signal.signal(number, on_signal)
    return stop
