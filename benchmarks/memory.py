"""The daemon's memory on a stream in which every user and post is new. Reads Linux's /proc."""

import re
from pathlib import Path

from benchmarks import generated
from tests.support.command import serving
from tests.support.kafka import wait_until

_WINDOWS = 48
_HOPS_PER_WINDOW = 6
_POSTS_PER_HOP = 5000


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def main(cluster):
    cluster.create("endless.events", 1)
    options = ("--bootstrap", cluster.bootstrap, "--prefix", "endless", "--hop", "1h")
    with serving("run", *options) as daemon:
        peaks = []
        for window in range(_WINDOWS):
            hops = range(window * _HOPS_PER_WINDOW, (window + 1) * _HOPS_PER_WINDOW)
            cluster.send("endless.events", (record for hop in hops for record in _newcomers(hop)))
            sent = 2 * _POSTS_PER_HOP * hops.stop
            wait_until(lambda n=sent: daemon.metric("swaywatch_events_total") >= n, "all is read")
            peaks.append(peak_megabytes(daemon.process.pid))
        workers = ", ".join(f"{peak_megabytes(pid):.0f} MB" for pid in daemon.workers())
    marks = ", ".join(f"{peaks[at - 1]:.0f} MB after {at}" for at in (12, 24, _WINDOWS))
    print(f"Peak memory over {sent:,} new users: {marks} windows; workers {workers}")


def _newcomers(hop):
    for row in range(_POSTS_PER_HOP):
        time = generated.START_S + hop * generated.HOP_S + row * generated.HOP_S // _POSTS_PER_HOP
        post, author = f"p{hop}-{row}", f"a{hop}-{row}"
        said = {"sentiment": 0.8, "names": {author: f"@{author}"}}
        yield {"id": post, "time": time, "kind": "post", "actor": author, **said}
        yield {"id": f"r{post}", "time": time, "kind": "repost", "actor": f"b{post}", "ref": post}
