"""Each HTTP route at ten thousand links and at a million."""

import time
from statistics import median

from benchmarks import generated
from tests.support.command import serving
from tests.support.kafka import wait_until

_ROUTES = ("/metrics", "/", "/api/view", "/api/seeds", "/api/shifts", "/readyz", "/api/explain")


def main(cluster):
    small, large = (_time_routes(cluster, links) for links in (10_000, 1_000_000))
    for route in _ROUTES:
        print(
            f"{route}: {1000 * small[route]:.1f} ms at 10,000 links, {1000 * large[route]:.1f} ms "
            f"at 1,000,000; {large[route] / small[route]:.2f} times"
        )


def _time_routes(cluster, links):
    prefix, records = f"routes{links}", generated.stream(links, generated.HOPS + 1)
    cluster.create(f"{prefix}.events", 6)
    cluster.spread(f"{prefix}.events", records)
    options = ("--bootstrap", cluster.bootstrap, "--prefix", prefix, "--selectors", "celf")
    with serving("run", *options, *generated.WINDOW_OPTIONS) as daemon:
        wait_until(lambda: daemon.metric("swaywatch_graph_links") >= links, "the window is whole")
        time.sleep(3)
        [leader] = daemon.samples("swaywatch_seed_gain", scenario="any", rank="1")
        query = f"?user={leader.labels['user']}"
        return {route: median(_time(daemon, route + query) for _ in range(31)) for route in _ROUTES}


def _time(daemon, path):
    began = time.perf_counter()
    assert daemon.get(path)[0] == 200
    return time.perf_counter() - began
