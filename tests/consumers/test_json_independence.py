"""How JSON is read depends neither on other records, nor on the chunks, nor on its size."""

import json
import random
import tracemalloc
from collections import defaultdict
from typing import get_args

import numpy as np
import pytest

from swaywatch.consumers.base.times import SECOND
from swaywatch.consumers.events.batch import Origin
from swaywatch.consumers.events.canonical_json import records_of
from swaywatch.consumers.events.tabulation import Tabulator
from swaywatch.consumers.formats.json_text import one_value_a_line, spans_lines
from swaywatch.consumers.formats.readers import documents
from swaywatch.consumers.formats.readers.json_records import JsonReader
from swaywatch.daemon.config.values import JsonFormat
from tests.consumers import test_json_exports, test_platforms
from tests.consumers.test_json_exports import chat, telegram
from tests.support.events import T0, event, lines, read

SOUND = [
    event(0, "like", "a", "b"),
    {"kind": "delete", "ref": "p"},
    *test_platforms.RECORDS,
    *test_json_exports.RECORDS,
]
JUNK = [None, 5, "", "x", "\ud800", [], [None], {}]


def odd_record(rng):
    """A sound record, or one that also has another's keys, lacks a key, or is damaged."""
    record, other = dict(rng.choice(SOUND)), rng.choice(SOUND)
    match rng.randrange(7):
        case 0 | 1:
            record = other | record
        case 2:
            record |= dict.fromkeys(other.keys() - record.keys(), rng.choice(JUNK))
        case 3:
            del record[rng.choice(list(record))]
        case 4:
            record = test_platforms.damaged(record, rng, rng.choice(JUNK))
    text = json.dumps(record).encode()
    return rng.choices([text, text[:-1], text.replace(b'"a"', b'"\xe9"'), b""], [20, 1, 1, 1])[0]


def outcomes(records, batches, format_):
    """Return what each record gives, when one reader takes these batches of their numbers."""
    reader, found = JsonReader(Tabulator(), format_), defaultdict(list)
    for numbers in batches:
        written = np.full(len(numbers), (T0 + 3600) * SECOND)
        batch = reader.read([records[n] for n in numbers], Origin("test"), numbers, written)
        events = zip(batch.numbers.tolist(), records_of(batch.events), strict=True)
        faults = [(each.number, each.cause) for each in batch.rejections]
        for number, outcome in [*events, *faults, *batch.skips]:
            found[number].append(outcome)
    return found


@pytest.mark.parametrize("format_", [None, *get_args(JsonFormat)])
def test_any_order_and_batching_gives_each_record_the_outcome_that_it_has_alone(format_):
    rng = random.Random(1)
    records = [odd_record(rng) for _ in range(300 if format_ else 1500)]
    numbers = list(range(len(records)))
    alone = {number: outcomes(records, [[number]], format_)[number] for number in numbers}
    for _ in range(10):
        rng.shuffle(numbers)
        size = rng.choice([7, 100, len(numbers)])
        batches = [numbers[start : start + size] for start in range(0, len(numbers), size)]
        assert outcomes(records, batches, format_) == alone


def test_a_canonical_event_with_a_data_field_is_read_after_a_page():
    canonical = event(0, "like", "c", "d", data={"x": 1})
    batch = read([canonical, {"data": [test_platforms.tweet()]}, canonical])
    assert batch.events.actor.decode() == ["c", "a", "c"]


def rewritten(content, size):
    chunks = [content[start : start + size] for start in range(0, len(content), size)]
    return b"".join(one_value_a_line(chunks) if spans_lines(chunks[0]) else chunks)


TRICKY = {"id": 7, "name": '"]}\\', "messages": [telegram(text='}], \\"'), 5, {}, telegram(2)]}
ACCOUNT = {
    "contacts": {"list": [{"first_name": "Bo"}]},
    "chats": {"about": "[", "list": [chat(5, 1, 2), {"id": 8, "messages": []}, TRICKY]},
    "left_chats": {"list": [chat(6, 3, 4)]},
}


@pytest.mark.parametrize(
    "content",
    [
        b"\n" + lines(SOUND[:3]) + b'{"cut": [\n' + lines(SOUND[:1]),
        b"\xef\xbb\xbf \n" + json.dumps(SOUND[:3], indent=2).encode(),
        json.dumps(ACCOUNT, indent=1).encode(),
        lines(SOUND[:2]).replace(b', "actor', b',\n "actor'),
        b"[who],when\na,5\n",
        b"window,when\na,5\n",
    ],
    ids=["lines", "array", "document", "wrapped", "table", "table like an archive"],
)
def test_the_lines_do_not_depend_on_the_chunks(content):
    assert {rewritten(content, size) for size in range(1, 40)} == {rewritten(content, 10**6)}


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("size", [1, 13, 100])
def test_a_document_gives_the_same_in_pieces_as_whole(monkeypatch, indent, size):
    content = json.dumps(ACCOUNT, indent=indent).encode()
    whole = read([json.dumps(ACCOUNT).encode()], scorer=None)
    monkeypatch.setattr(documents, "LARGEST_WHOLE", 600)
    records = rewritten(content, size).splitlines()
    pieces = read(records, scorer=None)
    assert (len(records), len(whole.events)) == (8, 6)
    assert records_of(pieces.events) == records_of(whole.events)
    assert [each.cause for each in pieces.rejections] == [each.cause for each in whole.rejections]


@pytest.mark.parametrize("indent", [None, 1])
def test_the_size_limit_applies_to_a_message_and_not_to_its_document(load, indent):
    messages = [telegram(1), telegram(2, text="x" * 2**23), telegram(3)]
    document = json.dumps({"id": 5, "messages": messages}, indent=indent)
    loaded = load(f"{document}\n{json.dumps(chat(6, 1, 2))}\n", scorer=None)
    assert [each["id"] for each in loaded.records] == ["5/1", "5/3", "6/1", "6/2"]
    assert loaded.rejected == {2: "the record is larger than 8 MiB"}


def test_a_large_document_is_never_held_whole():
    messages = (json.dumps(telegram(text="x" * 10_000)).encode() + b",") * 100
    chunks = [b'{"messages": [', *[messages] * 200, b"{}]}"]
    list(one_value_a_line([b'{"a": 1}']))  # Compiling takes memory too.
    tracemalloc.start()
    count = sum(block.count(b"\n") for block in one_value_a_line(chunks))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (count, peak < 64 * 2**20) == (20_001, True)


@pytest.mark.parametrize("indent", [None, 1])
def test_a_document_that_is_cut_off_gives_its_whole_messages_and_says_so(load, indent):
    loaded = load(json.dumps(chat(5, 1, 2), indent=indent)[:-30], scorer=None)
    assert [each["id"] for each in loaded.records] == ["5/1"]
    assert "the document is never closed" in loaded.rejected[2]


def test_a_bad_message_is_rejected_without_the_rest_of_its_document():
    batch = read([{"messages": [telegram(1), {"odd": 1}, telegram(2)]}])
    assert (len(batch.events), [each.head for each in batch.rejections]) == (2, [b'{"odd":1}'])


def test_a_record_with_a_list_of_its_own_is_no_document(load):
    record = {"items": [{"x": 1}], **event(0, "like", "a", "b")}
    loaded = load(json.dumps(record, indent=1))
    assert (len(loaded.rows), loaded.rejected) == (1, {})
