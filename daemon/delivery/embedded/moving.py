"""Copies an embedded log into another log, and makes the store go on from there."""

from collections.abc import Iterator, Mapping

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.log.embedded.log import EmbeddedLog
from swaywatch.consumers.log.protocol import Entry, Log, Offsets
from swaywatch.consumers.log.reading import partitions_of, read
from swaywatch.daemon.delivery.fingerprint import HEADER
from swaywatch.daemon.delivery.recovery import offsets_from, rows_of
from swaywatch.daemon.delivery.topics import OUTPUT_KINDS, ensure_output, kind_of
from swaywatch.state.store.store import Store


def move(source: EmbeddedLog, target: Log, store: Store, partitions: int) -> list[str]:
    """Return the topics that were moved. Until all are copied, the folder stays as it is."""
    with store.transaction():
        stored = store.load("input")
    # A feed must wait meanwhile, or its events would go with the file.
    with source.database.writing():
        names = source.topic_names()
        _check_empty(target, names)
        new_ids = {}
        for name, topic in source.topics(names).items():
            if kind_of(name) in OUTPUT_KINDS:
                ensure_output(target, name)
            else:
                new_ids[topic.id] = target.ensure_topic(name, partitions).id

        # What the daemon has read goes first, so that its position can be told in the new log.
        everything = partitions_of(source.topics(names))
        is_current = stored is not None and set(stored["ids"].values()) <= new_ids.keys()
        read_until = offsets_from(stored["positions"]) if stored and is_current else {}
        began = offsets_from(stored["began"]) if stored and is_current else {}
        starts = source.first_offsets(everything)
        new_partitions = partitions_of(target.topics(each.topic for each in read_until))
        new_offsets = []
        for ends in (began, read_until):
            target.append(_entries(source, starts, ends, new_ids))
            starts |= {each: max(end, starts[each]) for each, end in ends.items()}
            new_offsets.append(target.end_offsets(new_partitions, committed=True) if ends else {})
        ends = source.end_offsets(everything, committed=True)
        target.append(_entries(source, starts, ends, new_ids))
        # After a crash at this point the store no longer fits, and `run` rebuilds from the copy.
        source.database.path.unlink()

    if stored:
        stored |= {"is_embedded": False, "to_scrub": {}}
        if is_current:
            stored["ids"] = {name: new_ids[old] for name, old in stored["ids"].items()}
            stored["began"], stored["positions"] = map(rows_of, new_offsets)
        with store.transaction(writing=True):
            store.save("input", stored)
    return names


def _check_empty(target: Log, names: list[str]) -> None:
    partitions = partitions_of(target.topics(names))
    ends = target.end_offsets(partitions, committed=False) if partitions else {}
    used = sorted({each.topic for each, end in ends.items() if end})
    if used:
        raise UsageError(
            f"There are records in {', '.join(used)} {target.place} already, so nothing was "
            "moved. Topics keep their names, so use a cluster on which those are free. Only if the "
            "records are from a move that was cut short, delete the topics and try again."
        )


def _entries(
    source: Log, starts: Offsets, ends: Offsets, new_ids: Mapping[str, str]
) -> Iterator[Entry]:
    """Yield the records again. Their fingerprints name the input by its id in the new log."""
    for polled in read(source, {each: starts[each] for each in ends}, ends):
        for partition, record in polled:
            headers = dict(record.headers)
            if HEADER in headers:
                for old, new in new_ids.items():
                    headers[HEADER] = headers[HEADER].replace(old.encode(), new.encode())
            yield Entry(partition.topic, record.value, record.key, list(headers.items()))
