"""Small streams written as dicts, and ways to push them through the real parts."""

import json
import random

import numpy as np

from swaywatch.consumers.base.times import SECOND, now
from swaywatch.consumers.events.batch import Origin
from swaywatch.consumers.events.campaigns import Matcher
from swaywatch.consumers.events.tabulation import Tabulator
from swaywatch.consumers.formats.readers.json_records import JsonReader
from swaywatch.consumers.text.sentiment import TextScorer
from swaywatch.daemon.config.settings import Settings
from swaywatch.state.stream import Stream
from swaywatch.state.time.windowing import Windowing
from tests.support import reference

T0 = 1_700_006_400  # 2023-11-15T00:00:00Z
SCORER = TextScorer()
EVERYTHING = Settings().campaign
USERS = ["a", "b", "ab", "é", "10", "9", "did:plc:same-start-1", "did:plc:same-start-2"]
HOSTILE = [
    "<img src=x onerror=alert(1)>",
    '"><script>alert(1)</script>]]>&amp;',
    "=HYPERLINK(A1)",
    "\x1b[2J[bold red]:smile:",
    ' @a,b"\r\nc',
    "__proto__",
    "\u202e#?&=/{0}%s",
    "W" * 500,
]
KINDS = [*reference.ACTIONS * 4, *["post", "follow", "unfollow", "delete"] * 3, "forget"]


def score(text, lang=None):
    return SCORER.score_all([text], [lang])[0]


def event(seconds, kind, actor=None, target=None, **fields):
    return {"time": T0 + seconds, "kind": kind, "actor": actor, "target": target, **fields}


def random_events(seed, distinct_times=True):
    """Few users and ids, so that repeats, references and triangles are common."""
    rng = random.Random(seed)
    users = USERS[: rng.randint(2, len(USERS))]
    ids = [f"p{number}" for number in range(rng.choice((4, 15, 60)))]
    events, time = [], 0
    for _ in range(rng.randint(1, 120)):
        time += (
            90 if rng.random() < 0.02 else rng.choice((1, 1, 2) if distinct_times else (0, 0, 1))
        )
        kind = rng.choice(KINDS)
        events.append(
            event(
                time,
                kind,
                rng.choice(users),
                rng.choice([*users, None, None]),
                id=rng.choice(ids) if rng.random() < 0.6 else None,
                ref=rng.choice(ids) if rng.random() < 0.6 or kind == "delete" else None,
                mentions=rng.choices(users, k=rng.choice((0, 0, 1, 3))),
                sentiment=rng.choice((None, None, -1, -0.4, 0, 0.3, 0.9)),
                names={rng.choice(users): rng.choice(("Name", "Other"))},
            )
        )
    return events


def lines(events):
    return "".join(json.dumps(each) + "\n" for each in events).encode()


def read(records, campaigns=(), scorer=SCORER):
    raw = [each if isinstance(each, bytes) else json.dumps(each).encode() for each in records]
    numbers = range(1, len(raw) + 1)
    reader = JsonReader(Tabulator(scorer, Matcher(campaigns)))
    return reader.read(raw, Origin("test"), numbers, np.full(len(raw), now()))


def columns(events, campaigns=()):
    batch = read(events, campaigns)
    assert not batch.rejections
    return batch.events


def passing(events):
    """Return columns that keep their JSON, as `feed` reads them."""
    batch = read(events, scorer=None)
    assert not batch.rejections
    return batch.events


def windowing(window=30, hop=10, grace=0, idle=60, post_memory=0):
    return Windowing(*(seconds * SECOND for seconds in (window, hop, grace, idle, post_memory)))


def snapshots(events, shape=None, campaigns=EVERYTHING, **methods):
    """Return every snapshot of a finite stream that is in time order."""
    stream = Stream(shape or windowing(), campaigns, **methods)
    stream.accept(Origin("test"), columns(events, campaigns), 0.0)
    return finish(stream)


def finish(stream):
    return [*stream.close_whole(), *stream.close_partial()]


def end_s(snapshot):
    return snapshot.end // SECOND - T0


def weights(snapshot):
    graph, ids = snapshot.graph, snapshot.ids.decode()
    sources = np.repeat(np.arange(graph.users), graph.audiences())
    rows = zip(sources, graph.listeners, graph.weights.tolist(), strict=True)
    return {(ids[source], ids[listener]): weight for source, listener, weight in rows}


def opinions(snapshot):
    held = snapshot.opinions
    rows = zip(snapshot.ids.decode(), held.positive, held.negative, held.messages, strict=True)
    return {user: (positive, negative) for user, positive, negative, count in rows if count}
