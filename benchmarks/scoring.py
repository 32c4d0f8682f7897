"""Scoring real tweets against plain VADER, on one core and on all."""

import time
from statistics import median

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from benchmarks.report import compare
from swaywatch.consumers.text.sentiment import TextScorer
from swaywatch.daemon.engine.shared_scorer import SharedScorer
from tests.support.accuracy import airline_tweets
from tests.support.data import AIRLINE, why_absent

_BATCH = 5000
_RUNS = 5


def unique_tweets(copies, first=0):
    tweets = dict.fromkeys(tweet["text"] for tweet in airline_tweets(AIRLINE))
    return [f"{tweet} #{copy}x" for copy in range(first, first + copies) for tweet in tweets]


def time_vader(texts):
    analyzer = SentimentIntensityAnalyzer()
    began = time.perf_counter()
    for text in texts:
        analyzer.polarity_scores(text)
    return time.perf_counter() - began


def main():
    if reason := why_absent(AIRLINE):
        print(f"Skipped scoring: {reason}")
        return
    alone, shared, runs = TextScorer(), SharedScorer(), []
    for run in range(_RUNS):
        texts = unique_tweets(4, first=4 * run)
        (alone_s, scores), (shared_s, same) = _time(alone, texts), _time(shared, texts)
        assert scores == same
        runs.append((alone_s, shared_s, time_vader(texts)))
    alone_s, shared_s, vader_s = map(median, zip(*runs, strict=True))
    compare(f"Scoring {len(texts):,} unique tweets on one core", alone_s, "VADER", vader_s, goal=2)
    compare("The same on all cores", shared_s, "on one", alone_s, goal=1.7)


def _time(scorer, texts):
    began, scores = time.perf_counter(), []
    for start in range(0, len(texts), _BATCH):
        batch = texts[start : start + _BATCH]
        scores += scorer.score_all(batch, [None] * len(batch))
    return time.perf_counter() - began, scores
