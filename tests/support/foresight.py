"""Public streams for the selectors that look ahead, and how well links are predicted on them."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from threadpoolctl import threadpool_limits

from swaywatch.consumers.events.batch import Origin
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.config.windows import windowing_for
from swaywatch.daemon.offline.inputs import load, reader_for
from swaywatch.selection.inputs.history import History, next_hop_of
from swaywatch.selection.inputs.selector_input import SelectorInput
from swaywatch.selection.ls_clique.features import NAMES
from swaywatch.selection.ls_clique.predictor import PRESENT, Outlook, Predictor
from swaywatch.selection.ls_clique.selector import circles_of
from swaywatch.selection.options import LsCliqueOptions
from swaywatch.state.stream import Stream
from swaywatch.state.window import pairs
from tests.support.data import COLLEGE_MSG, HIGGS, MATH_OVERFLOW, why_absent
from tests.support.events import SCORER, finish

HEURISTICS = ("recency", "common neighbours", "Adamic-Adar", "preferential attachment")


class PublicStream(NamedTuple):
    files: list
    options: dict

    def why_absent(self):
        return next(filter(None, map(why_absent, self.files)), None)

    def arguments(self):
        flags = [
            ("-k" if name == "k" else f"--{name}", value) for name, value in self.options.items()
        ]
        return [*self.files, *(part for flag in flags for part in flag)]

    def windows(self):
        settings, paths = Settings(**self.options), list(map(str, self.files))
        stream = Stream(windowing_for(settings), settings.campaign)
        stream.accept(Origin("files"), load(paths, reader_for(settings, paths, SCORER), id), 0.0)
        return finish(stream)


STREAMS = {
    "Higgs": PublicStream([HIGGS], {"window": "6h", "hop": "1h", "k": 50}),
    "MathOverflow": PublicStream(
        MATH_OVERFLOW, {"window": "90d", "hop": "30d", "k": 50, "kind": "reply,quote,mention"}
    ),
    "CollegeMsg": PublicStream([COLLEGE_MSG], {"window": "14d", "hop": "2d", "k": 20}),
}


@threadpool_limits.wrap(1)
def average_precisions(windows, rivals=False):
    """Rank each window's candidates before learning from it, in the later half of the stream.

    Windows count by the links that followed them.
    """
    rng, settings = np.random.default_rng(0), {"PPT-LSTM": LsCliqueOptions()}
    if rivals:
        settings["tanh LSTM"] = LsCliqueOptions(activation="tanh")
    predictors = {name: Predictor.untaught(each, rng) for name, each in settings.items()}
    sums, totals = defaultdict(Counter), Counter()
    for number, (window, later) in enumerate(pairwise(windows)):
        keys = window.ids.hashes()
        next_hop = next_hop_of(keys, window.end, later.ids.hashes(), later.activity)
        if not (next_hop and window.graph.links):
            continue
        circles = circles_of(SelectorInput.of(window, []), keys, settings["PPT-LSTM"], rng)
        outlook = Outlook(History.of(keys, window.activity), circles, 3, rng)
        if number >= len(windows) / 2:
            scores = {name: predictors[name].chances(outlook, settings[name]) for name in settings}
            scores |= _simpler_scores(outlook, predictors["PPT-LSTM"] if rivals else None)
            linked, present = outlook.linked_in(next_hop), outlook.group == PRESENT
            totals["all new"] += (
                len(later.activity.links_in_hop(window.end)) - linked[present].sum()
            )
            for links, rows in (("repeated", present), ("new", ~present)):
                totals[links] += (count := linked[rows].sum())
                for name, score in scores.items() if count else ():
                    sums[links][name] += count * average_precision_score(linked[rows], score[rows])
        for name, each in settings.items():
            predictors[name] = predictors[name].taught(outlook, next_hop, each, rng)
    means = {links: {name: s / totals[links] for name, s in sums[links].items()} for links in sums}
    means["new"]["share that were candidates"] = totals["new"] / totals["all new"]
    return means


def _simpler_scores(outlook, predictor):
    features, scores = np.hstack([part[-1] for part in outlook.inputs(outlook.links)]), {}
    if predictor:  # The same examples, with the features of the last snapshot.
        examples = predictor.examples
        regression = LogisticRegression(max_iter=1000)
        regression.fit(np.column_stack([examples.inputs[:, -1], examples.shift]), examples.linked)
        usual = predictor.usual_log_odds(outlook)
        scores["logistic"] = regression.decision_function(np.column_stack([features.T, usual]))
    column = dict(zip(NAMES, features, strict=True))
    # The pair's last act; for a new pair the last act back, or else the last acts of its two users.
    tallies, latest = outlook.tallies, np.full((2, outlook.users), 1e6)
    for ages, end in zip(latest, (pairs.firsts, pairs.seconds), strict=True):
        np.minimum.at(ages, end(tallies.link), tallies.newest)
    apart = latest[0, pairs.firsts(outlook.links)] + latest[1, pairs.seconds(outlook.links)]
    touch = np.where(outlook.group == PRESENT, column["recency"], column["recency back"])
    scores["recency"] = np.where(touch > 0, touch, -apart)
    return scores | {name: column[name] for name in HEURISTICS[1:]}
