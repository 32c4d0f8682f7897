"""A generated campaign with known answers: a day of talk about a new kettle."""

import json
import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from swaywatch.consumers.base.times import HOUR, SECOND, now, parse_time
from swaywatch.consumers.events.batch import Events, Origin
from swaywatch.consumers.events.tabulation import Tabulator
from swaywatch.consumers.formats.readers.json_records import JsonReader
from swaywatch.consumers.text.sentiment import TextScorer

WINDOW = 6 * HOUR
HOP = HOUR

_START_S = parse_time("2025-03-03T00:00:00Z") // SECOND
_HOURS = 24
_CROWD = 3000

_PRAISE = (
    "I love this kettle, it is wonderful",
    "Best kettle I have owned. Brilliant design 👍",
    "So happy with the new kettle, great job!",
    "The kettle is excellent and I recommend it",
)
_COMPLAINTS = (
    "This kettle is terrible, the lid broke in a week",
    "Awful kettle and useless support 😡",
    "I hate how it leaks. Worst purchase this year",
    "Really disappointed with the kettle, a horrible waste of money",
)
_FACTS = (
    "The kettle holds 1.7 litres",
    "The new kettle goes on sale on Monday",
    "It comes in steel and in white",
    "Has anyone tried the kettle yet?",
)


class Voice(NamedTuple):
    """An account that posts: the texts it picks from, the reactions it gets, and from when."""

    user: str
    texts: tuple[str, ...]
    reactions_per_post: int
    first_hour: int = 0


ADVOCATES = [Voice(f"advocate_{n}", _PRAISE, 44 - 6 * n) for n in range(1, 6)]
DETRACTORS = [Voice(f"detractor_{n}", _COMPLAINTS, 34 - 6 * n) for n in range(1, 4)]
REPORTERS = [Voice(f"news_desk_{n}", _FACTS, 70 - 20 * n) for n in range(1, 3)]
LATECOMER = Voice("sudden_critic", _COMPLAINTS, 220, first_hour=_HOURS - 1)


def records(posts_per_hour: int = 60) -> list[bytes]:
    """Return the day's events as JSON, in time order."""
    ordered = sorted(_happenings(posts_per_hour), key=lambda record: int(record["time"]))
    return [json.dumps(record).encode() for record in ordered]


def events_of(lines: list[bytes]) -> Events:
    """Decode and score lines of JSON, such as those of `records`, into one batch."""
    reader = JsonReader(Tabulator(TextScorer()))
    written = np.full(len(lines), now())
    return reader.read(lines, Origin("demo"), range(len(lines)), written).events


def _happenings(posts_per_hour: int) -> Iterator[dict[str, str | int]]:
    rng = random.Random(0)

    def somebody() -> str:
        return f"user_{rng.randrange(_CROWD):04}"

    cast = [*ADVOCATES, *DETRACTORS, *REPORTERS, LATECOMER]
    for hour in range(_HOURS):
        planted = [voice for voice in cast if voice.first_hour <= hour]
        moods = rng.choices((_PRAISE, _COMPLAINTS, _FACTS), (3, 1, 4), k=posts_per_hour)
        crowd = [Voice(somebody(), texts, rng.randrange(3)) for texts in moods]
        for number, voice in enumerate([*planted, *crowd][:posts_per_hour]):
            post = f"post_{hour}_{number}"
            time = _START_S + 3600 * hour + rng.randrange(1800)
            text = rng.choice(voice.texts)
            yield {"id": post, "time": time, "kind": "post", "actor": voice.user, "text": text}
            for _ in range(voice.reactions_per_post):
                kind = rng.choices(("like", "repost", "reply"), (5, 3, 2))[0]
                reaction: dict[str, str | int] = {
                    "time": time + rng.randrange(1, 1800),
                    "kind": kind,
                    "actor": somebody(),
                    "ref": post,
                }
                if kind == "reply":
                    reaction["text"] = rng.choice((*voice.texts, *_FACTS, *_COMPLAINTS[:1]))
                yield reaction
