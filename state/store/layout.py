"""The store's format, written out. Every save is checked against it.

To change anything here, raise `FORMAT`, add a step to `migrations.py`, and add a store of the new
format to `tests/daemon/stores/`. Times are microseconds since 1970, and a pane is a hop's number.
"""

from swaywatch.consumers.base.strings import Strings
from swaywatch.state.store.shapes import Array, ByName, Maybe, Shape, SomeOf

FORMAT = 2

TABLES = """
    CREATE TABLE chunks (part TEXT, digest TEXT, data BLOB NOT NULL, PRIMARY KEY (part, digest));
    CREATE TABLE parts (name TEXT PRIMARY KEY, root TEXT NOT NULL);
    CREATE TABLE history (
        kind TEXT, key TEXT, end INTEGER, tag TEXT, message TEXT NOT NULL, digest TEXT NOT NULL,
        PRIMARY KEY (kind, key, end, tag)
    );
"""
"""Each part is a tree, which `codec.py` cuts into chunks. The history holds messages as JSON."""

_BOOLS = Array("bool")
_BYTES = Array("uint8")
_INT32S = Array("int32")
_INTS = Array("int64")
_HASHES = Array("uint64")
_FLOAT32S = Array("float32")
_FLOATS = Array("float64")


def _ledger(**columns: Shape) -> Shape:
    """Sorted runs of rows, each run with its newest pane."""
    return {"runs": [({"key": _HASHES, "pane": _INTS, **columns}, int)], "oldest_pane": int}


def _prefixed(part: str, **arrays: Shape) -> dict[str, Shape]:
    return {f"{part}.{name}": shape for name, shape in arrays.items()}


_EVENTS = {
    "time": _INTS,
    "kind": _BYTES,
    "actor": Strings,
    "target": Strings,
    "id": _HASHES,
    "ref": _HASHES,
    "mentions": Strings,
    "names": Strings,
    "positive": _INT32S,
    "negative": _INT32S,
    "topics": _HASHES,
    "campaigns": _HASHES,
    "deadline": _INTS,
    "record": Strings,
}

_WINDOW = {
    "actions": {"link": _INTS, "kind": _BYTES, "time": _INTS, "event": _HASHES},
    "messages": {
        "key": _HASHES,
        "author": _INTS,
        "score": _INTS,
        "time": _INTS,
        "post": _HASHES,
        "event": _HASHES,
    },
    "remarks": {
        "author": _HASHES,
        "is_post": _BOOLS,
        "topics": _HASHES,
        "time": _INTS,
        "event": _HASHES,
        "campaigns": _HASHES,
    },
    "neighbours": {"pair": _INTS, "acts": _INT32S, "common": _INT32S},
    "events_by_pane": [(int, int)],
    "pane": int,
    "ids": Strings,
}

_STREAM = {
    "intake": {
        "waiting": [(int, _EVENTS)],  # By the pane that they wait for.
        "undated": _EVENTS,
        "arrived": _ledger(),
        "first_open_pane": int,
    },
    # Topic, partition, its confirmed and last two times, and until when it was idle.
    "watermarks": {"partitions": [(str, Maybe(int), [int], int)]},
    "coverage": {
        "first_times": [int],
        "truncated": [(str, int)],
        "emptied": bool,
        "lost_until": int,
    },
    "resolver": {
        "seen": _ledger(),
        "tombstones": _ledger(),
        "posts": _ledger(author=Strings, positive=_INT32S, negative=_INT32S, campaigns=_HASHES),
        "names": _ledger(name=Strings),
        "membership": ByName(_ledger()),  # By the campaign's bit.
    },
    "windows": [_WINDOW],  # In the order of the campaigns.
    "unfollowed": Maybe(_HASHES),
}

_BASELINE = {
    "habits": {
        "key": _HASHES,
        "level": _FLOATS,
        "audience": _FLOATS,
        "unrest": _FLOATS,
        "pending_unrest": _FLOATS,
        "fresh": _FLOATS,
        "moved_hops": _FLOATS,
        "said": _FLOATS,
        "run": _FLOATS,
        "run_hops": _FLOATS,
    },
    "totals": {"hops": float, "jumps": float, "unheld": float, "seen": int, "upstarts": [float]},
    "end": int,
}

_RBNEIM = {"key": _HASHES, "vector": _FLOAT32S, "context": _FLOAT32S, "outset": _HASHES}
_LS_CLIQUE = {
    **_prefixed("training", weights=_FLOAT32S, mean=_FLOAT32S, mean_square=_FLOAT32S, steps=_INTS),
    **_prefixed(
        "record",
        caught=_FLOATS,
        linked=_FLOATS,
        unlinked=_FLOATS,
        unforeseen=_FLOATS,
        newcomers=_FLOATS,
    ),
    **_prefixed("examples", inputs=_FLOAT32S, linked=_FLOAT32S, shift=_FLOAT32S),
    **_prefixed(
        "history", key=_HASHES, link=_INTS, kind=_BYTES, age=_FLOATS, poster=_INTS, post_age=_FLOATS
    ),
    **_prefixed("circles", community=_INTS, interests=_FLOAT32S),
    **_prefixed("closing", end=_INTS),
}
_FORECAST = {
    **_prefixed(
        "last",
        end=_INTS,
        key=_HASHES,
        habits=_FLOATS,
        users=_INTS,
        user_signs=_FLOAT32S,
        links=_INTS,
        pair_signs=_FLOAT32S,
        seeds=_INTS,
    ),
    **_prefixed("audience", prior=_FLOATS, weights=_FLOATS, precision=_FLOATS, level=_FLOATS),
    **_prefixed("pair", prior=_FLOATS, weights=_FLOATS, precision=_FLOATS, level=_FLOATS),
}

_OFFSETS = [(str, int, int)]  # Topic, partition and offset.

PARTS: dict[str, Shape] = {
    "stream": _STREAM,
    "forgotten": {
        "done": {"key": str, "digests": _HASHES, "sieve": _BYTES},
        "waiting": {"users": Strings, "panes": _INTS},
    },
    # Campaign, selector, the selector's options, and as much of a model as it has learned.
    "models": {"lanes": [(str, str, Maybe(dict), SomeOf(_RBNEIM | _LS_CLIQUE | _FORECAST))]},
    "baselines": {"campaigns": [_BASELINE]},
    "settings": {
        "options": {
            "window": str,
            "hop": str,
            "grace": str,
            "post_memory": str,
            "measure": str,
            "opinion": str,
            "selectors": [str],
            "scenarios": [str],
            "follows": Maybe(str),
            "campaign": [{"name": str, "terms": [str]}],
        },
        "excluded": ByName(_HASHES),  # By campaign.
    },
    "input": {
        "is_embedded": bool,
        "options": {"--window": str, "--hop": str, "--prefix": str, "--topics": str},
        "ids": ByName(str),  # By topic.
        "campaigns": [(str, str)],  # Name, and the signature of its terms.
        "began": _OFFSETS,
        "positions": _OFFSETS,
        "hints": ByName(int),  # By an enriched topic's id and partition: the first unseen offset.
        "to_scrub": ByName(_INTS),  # By topic: offsets of records that name a forgotten account.
    },
}
