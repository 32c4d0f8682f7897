"""`swaywatch tail`: follows the seed and shift topics."""

import logging
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain

from pydantic import ValidationError

from swaywatch.consumers.base.errors import DroppedError, UsageError
from swaywatch.consumers.log.protocol import POLL_S, Log, Offsets, Partition, Record
from swaywatch.consumers.log.reading import partitions_of, read
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.delivery.access import (
    check_fit_for_embedded_log,
    has_embedded_log,
    open_log,
    state_folder,
)
from swaywatch.daemon.delivery.topics import Topics
from swaywatch.daemon.render.tables import print_shifts, print_tables
from swaywatch.daemon.render.terminal import stop_on_signals
from swaywatch.daemon.results.messages import Message, SeedSet, Shift, message_from

logger = logging.getLogger(__name__)

Polled = list[tuple[Partition, Record]]


def main(settings: Settings) -> None:
    """Show what the topics hold, and then what comes, until a stop."""
    stop = stop_on_signals()
    topics = Topics(settings.prefix)
    names = [topics.of(SeedSet.kind), topics.of(Shift.kind)]
    is_early = not settings.bootstrap and not _is_ready(settings, names)
    if is_early and not _wait_for_daemon(settings, names, stop):
        return
    with closing(open_log(settings, stop)) as log:
        found = log.topics(names)
        if names[0] not in found:
            raise UsageError(
                f"The topic {names[0]} does not exist: start `swaywatch run` first, or check "
                "--prefix."
            )
        partitions = partitions_of(found)
        starts = log.first_offsets(partitions)
        # All that a daemon has published since we began to wait for it is news.
        ends = starts if is_early else log.end_offsets(partitions, committed=True)
        if settings.start == "beginning":
            for name in names:
                own = {each: start for each, start in starts.items() if each.topic == name}
                past = _polls(log, own, {each: ends[each] for each in own}, stop)
                history: Iterable[tuple[Partition, Record]] = chain.from_iterable(past)
                # Programs may want every earlier set. People want the latest.
                if name == names[0] and not settings.as_json:
                    history = {record.key: (each, record) for each, record in history}.values()
                _show(history, settings)
        if not settings.until_end:
            polls = _polls(log, ends, None, stop)
            first = next(polls, [])  # From here on, nothing is missed in silence.
            logger.info("Following %s. Ctrl-C stops.", " and ".join(found))
            for polled in chain([first], polls):
                _show(polled, settings)


def _is_ready(settings: Settings, names: list[str]) -> bool:
    """Say whether the embedded log has the topics. Looking makes nothing."""
    check_fit_for_embedded_log(settings)
    if not has_embedded_log(state_folder(settings)):
        return False
    with closing(open_log(settings)) as log:
        return len(log.topics(names)) == len(names)


def _wait_for_daemon(settings: Settings, names: list[str], stop: threading.Event) -> bool:
    """Return whether it came. With --until-end there is nothing to wait for."""
    place = f"{names[0]} in {state_folder(settings)}"
    if settings.until_end:
        logger.info("`swaywatch run` has not published to %s yet.", place)
        return False
    logger.info("Waiting for `swaywatch run` to publish to %s. Ctrl-C stops.", place)
    while not stop.wait(POLL_S):
        if _is_ready(settings, names):
            return True
    return False


def _polls(
    log: Log, starts: Offsets, ends: Offsets | None, stop: threading.Event
) -> Iterator[Polled]:
    """Like `read`, but a stop ends it, and it skips ahead if the log has left it behind."""
    reached = dict(starts)
    while True:
        try:
            for polled in read(log, reached, ends):
                if stop.is_set():
                    return
                reached = reached | {each: record.offset + 1 for each, record in polled}
                yield polled
            return
        except DroppedError:
            logger.warning("The log has dropped some messages before they could be shown.")
            firsts = log.first_offsets(reached)
            reached = {each: max(reached[each], first) for each, first in firsts.items()}


def _show(polled: Iterable[tuple[Partition, Record]], settings: Settings) -> None:
    filled = ((partition, record) for partition, record in polled if record.value)
    if settings.as_json:
        sys.stdout.buffer.writelines(record.value + b"\n" for _, record in filled)
    else:
        messages = list(_messages(filled))
        sets = [each for each in messages if isinstance(each, SeedSet)]
        print_tables(sets, settings.rows_shown())
        print_shifts([each for each in messages if isinstance(each, Shift)])
    sys.stdout.flush()


def _messages(polled: Iterable[tuple[Partition, Record]]) -> Iterator[Message]:
    for partition, record in polled:
        try:
            yield message_from(record.value)
        except ValidationError:
            place = record.offset, partition.topic
            logger.warning("Offset %d of %s is no seed set or shift.", *place)
