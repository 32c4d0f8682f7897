"""The daemon on a prefix of its own, and traffic to give it."""

import json
import random
import sqlite3
from contextlib import closing

from tests.support.command import serving, swaywatch
from tests.support.events import event, lines
from tests.support.kafka import wait_until

SMALL = ("--window", "30s", "--hop", "10s")
BRISK = (*SMALL, "--grace", "1s", "--idle", "1s")


class Site:
    """One prefix with a state folder, on the embedded log. It reads that with plain SQL."""

    def __init__(self, prefix, folder):
        self.prefix = prefix
        self.events, self.seeds = f"{prefix}.events", f"{prefix}.seeds"
        self.shifts = f"{prefix}.shifts"
        self.folder = folder / "state"
        self.state = ("--state", self.folder)
        self.log = (*self.state, "--prefix", prefix)
        self.selectors = ("--selectors", "celf")

    def feed(self, *arguments, **options):
        return swaywatch("feed", *arguments, *self.log, **options)

    def send(self, events):
        """Add events in the order given."""
        self.feed("-", "--partitions", 1, stdin=lines(events))

    def run_to_end(self, *options, **details):
        return swaywatch(*self.command("--until-end", *options), **details)

    def command(self, *options):
        fixed = "--listen", "127.0.0.1:0", *self.log, *self.state, *self.selectors
        return "run", *fixed, *options

    def tail(self, *options):
        return swaywatch("tail", "--until-end", *self.log, *options).stdout

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in sorted(self.folder.iterdir()))

    def daemon(self, *options):
        return serving("run", *self.log, *self.state, *self.selectors, *options)

    def published(self, at_least=0):
        wait_until(lambda: len(self.values(self.seeds)) >= at_least, "the sets are out")
        return self.values(self.seeds)

    def values(self, topic):
        return [value for value, _ in self.records(topic)]

    def rejected(self):
        return self.records(f"{self.prefix}.rejected")

    def records(self, topic):
        """Return each value with its headers."""
        with closing(sqlite3.connect(self.folder / "log.db", 60)) as database:
            rows = database.execute(f'SELECT value, headers FROM "topic:{topic}"').fetchall()
        return [(value, json.loads(headers or "{}")) for value, headers in rows]


class KafkaSite(Site):
    """The same on a broker, which an independent client reads."""

    def __init__(self, cluster, prefix, folder):
        super().__init__(prefix, folder)
        self.cluster = cluster
        self.log = ("--bootstrap", cluster.bootstrap, "--prefix", prefix)

    def records(self, topic):
        return [
            (each.value(), {name: value.decode() for name, value in each.headers() or ()})
            for each in self.cluster.read(topic)
        ]


def chatter(seconds, per_second=20):
    rng = random.Random(0)
    return [
        event(
            tick / per_second,
            rng.choice(["like", "reply", "repost"]),
            f"u{rng.randrange(300)}",
            f"u{int(rng.paretovariate(1))}",
            id=f"e{tick}",
            sentiment=rng.choice([None, -0.9, 0.2, 0.9]),
        )
        for tick in range(seconds * per_second)
    ]


def replayed(events, *options):
    return sets_among(swaywatch("replay", "-", "--json", *options, stdin=lines(events)).stdout)


def sets_among(output):
    return [each for each in output.splitlines() if each.startswith(b'{"schema":"swaywatch.seeds')]


def whole(sets):
    return [each for each in sets if not json.loads(each)["partial"]]


def completed(sets):
    """Return the sets as they are once the last window has closed."""
    return [
        each.replace(b'/partial"', b'"').replace(b'"partial":true', b'"partial":false')
        for each in sets
    ]


def shifts_among(output):
    return [each for each in output.splitlines() if each.startswith(b'{"schema":"swaywatch.shift')]


def eventful(seconds):
    """Chatter in which someone new takes the lead now and then, so that there are shifts."""
    events = chatter(seconds, per_second=2)
    for start in range(300, len(events) - 30, 150):
        for number in range(start, start + 30):
            events[number] = {**events[number], "target": f"star{start}"}
    return events
