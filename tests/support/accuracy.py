"""How well opinion is read on public data. Tests set a floor, and `make bench` prints it."""

import csv
import json
from collections import defaultdict
from statistics import mean

import numpy as np
from scipy.stats import mannwhitneyu

from swaywatch.selection.choices import Scenario
from tests.support.command import swaywatch
from tests.support.events import score
from tests.support.site import sets_among


def airline_tweets(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def aucs(tweets, net_opinion):
    """Return how well a score ranks the positive tweets above the rest, and the negative below."""
    scores = np.array([net_opinion(tweet["text"]) for tweet in tweets])
    labels = np.array([tweet["airline_sentiment"] for tweet in tweets])
    return tuple(
        mannwhitneyu(sign * scores[wanted], sign * scores[~wanted]).statistic
        / (wanted.sum() * (~wanted).sum())
        for sign, wanted in ((1, labels == "positive"), (-1, labels == "negative"))
    )


def net_opinion(text):
    positive, negative = score(text) or (0, 0)
    return positive - negative


def conference_lists(path):
    """Return the detractors per window, and each scenario's share of the top ten advocates."""
    options = ("--window", "1d", "--hop", "6h", "--scenarios", ",".join(Scenario), "--json")
    lists = defaultdict(list)
    for message in map(json.loads, sets_among(swaywatch("replay", path, *options).stdout)):
        lists[message["scenario"]].append([seed["user"] for seed in message["seeds"]])
    shared = {
        other: mean(
            len(set(advocates[:10]) & set(seeds[:10])) / 10
            for advocates, seeds in zip(lists["positive"], lists[other], strict=True)
            if len(advocates) >= 10
        )
        for other in ("any", "positive-positive", "positive-negative")
    }
    return mean(map(len, lists["negative"])), shared
