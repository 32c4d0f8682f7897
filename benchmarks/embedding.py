"""RbneIM's windows at 36,000 users, against gensim alone with the paper's settings."""

import os
import time
from statistics import median

import numpy as np
from gensim.models import Word2Vec

from benchmarks import generated
from benchmarks.report import compare
from swaywatch.daemon.engine.lanes import timed_selection
from swaywatch.selection.choices import Scenario, SelectorName
from swaywatch.selection.inputs.rehearsal import rehearse
from swaywatch.selection.inputs.selector_input import SelectorInput
from swaywatch.selection.inputs.ties import Ties
from swaywatch.selection.options import RbneimOptions, SelectionOptions
from swaywatch.selection.rbneim import walks
from swaywatch.selection.rbneim.roles import divide
from swaywatch.selection.rbneim.structure import structure_of

_LINKS = 180_000
_LATER_WINDOWS = 5
_SCENARIOS = [Scenario.ANY, Scenario.POSITIVE, Scenario.NEGATIVE]


def main():
    hops = generated.hops_of_links(_LINKS, generated.HOPS + _LATER_WINDOWS, seed=_LINKS)
    windows = generated.whole_windows(hops)

    options, model, timings = SelectionOptions(), {}, []
    rehearse(SelectorName.RBNEIM, options)
    for window in windows:
        selector_input = SelectorInput.of(window, _SCENARIOS)
        (_, model), seconds = timed_selection(SelectorName.RBNEIM, selector_input, options, model)
        timings.append(seconds)
    first = f"RbneIM's first window, {windows[0].linked_users:,} users"
    compare(first, timings[0], "gensim with the paper's settings", _time_paper(windows[0]), goal=30)
    compare("RbneIM's later windows", median(timings[1:]), "the first", timings[0], goal=5)


def _time_paper(window):
    """One epoch on every core: 10 walks of each kind, 80 steps, 256 dimensions, window 5."""
    ties, rng = Ties.of(window.graph), np.random.default_rng(0)
    keys = window.ids.hashes()[ties.users]
    roles = divide(structure_of(ties, keys), RbneimOptions(), 0).of_user
    users, words = np.arange(len(keys)), np.array(window.ids.take(ties.users).decode(), object)
    corpus = []
    for steps in walks.first_steps(ties, keys, 10).T:
        corpus += words[walks.along_ties(ties, users, steps, 80, rng)].tolist()
        corpus += words[walks.within_roles(roles, users, 80, rng)].tolist()
    model = Word2Vec(vector_size=256, window=5, sg=1, min_count=1, workers=os.cpu_count())
    model.build_vocab(corpus)
    began = time.perf_counter()
    model.train(corpus, total_examples=len(corpus), epochs=1)
    return time.perf_counter() - began
