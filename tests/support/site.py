"""The daemon on a prefix of its own, and traffic to give it."""

import json
import random

from tests.support.command import serving, swaywatch
from tests.support.events import event, lines
from tests.support.kafka import wait_until

SMALL = ("--window", "30s", "--hop", "10s")
BRISK = (*SMALL, "--grace", "1s", "--idle", "1s")


class Site:
    """One prefix on the broker, with a state folder."""

    def __init__(self, cluster, prefix, folder):
        self.cluster = cluster
        self.prefix = prefix
        self.events, self.seeds = f"{prefix}.events", f"{prefix}.seeds"
        self.shifts = f"{prefix}.shifts"
        self.kafka = ("--bootstrap", cluster.bootstrap, "--prefix", prefix)
        self.folder = folder / "state"
        self.state = ("--state", self.folder)
        self.selectors = ("--selectors", "celf")

    def feed(self, *arguments, **options):
        return swaywatch("feed", *arguments, *self.kafka, **options)

    def run_to_end(self, *options, **details):
        return swaywatch(*self.command("--until-end", *options), **details)

    def command(self, *options):
        fixed = "--listen", "127.0.0.1:0", *self.kafka, *self.state, *self.selectors
        return "run", *fixed, *options

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.folder.iterdir())

    def daemon(self, *options):
        return serving("run", *self.kafka, *self.state, *self.selectors, *options)

    def published(self, at_least=0):
        wait_until(lambda: len(self.cluster.values(self.seeds)) >= at_least, "the sets are out")
        return self.cluster.values(self.seeds)

    def rejected(self):
        messages = self.cluster.read(f"{self.prefix}.rejected")
        return [(each.value(), {k: v.decode() for k, v in each.headers()}) for each in messages]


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
