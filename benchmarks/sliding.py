"""Sliding a window by a 96th, against building its counts and common neighbours anew."""

import time
from statistics import median

import numpy as np

from benchmarks import generated
from benchmarks.report import compare
from swaywatch.consumers.events.batch import Events
from swaywatch.state.resolve.forgotten import Forgotten
from swaywatch.state.resolve.membership import Membership
from swaywatch.state.resolve.resolver import Resolver
from swaywatch.state.window.window import Window
from tests.support.events import EVERYTHING, columns, windowing

_PANES = 96
_TIMED = 5


def main():
    shape = windowing(_PANES * generated.HOP_S, generated.HOP_S)
    first = generated.START_S // generated.HOP_S
    for links in (100_000, 1_000_000):
        pairs = np.concatenate(generated.hops_of_links(links, generated.HOPS + 2, seed=links))
        size = links // _PANES
        hops = [
            columns(list(generated.records(hop, pairs[hop * size : (hop + 1) * size])))
            for hop in range(_PANES + _TIMED)
        ]
        resolver, window, slides, builds = _resolver(shape), Window(shape), [], []
        for number, events in enumerate(hops):
            slides.append(_time(window, resolver.settle(first + number, events)))
            if number >= _PANES:
                whole = Events.concat(hops[number + 1 - _PANES : number + 1])
                anew = Window(shape)
                builds.append(_time(anew, _resolver(shape).settle(first + number, whole)))
                assert anew.ids.cells() == window.ids.cells()
        slide_s = median(slides[-_TIMED:])
        compare(f"Sliding {links:,} links", slide_s, "building anew", median(builds), goal=5)


def _resolver(shape):
    return Resolver(shape, Membership(EVERYTHING), Forgotten())


def _time(window, pane):
    began = time.perf_counter()
    window.slide(pane)
    return time.perf_counter() - began
