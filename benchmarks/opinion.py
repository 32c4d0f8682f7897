"""Opinion against public labels and beside plain VADER, and the lists at two conferences."""

from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from tests.support.accuracy import airline_tweets, aucs, conference_lists, net_opinion
from tests.support.data import AIRLINE, USER_2018, USER_2019, why_absent


def main():
    for path in (AIRLINE, USER_2018, USER_2019):
        if reason := why_absent(path):
            print(f"Skipped opinion: {reason}")
            return
    tweets, vader = airline_tweets(AIRLINE), SentimentIntensityAnalyzer()
    for name, score in (
        ("swaywatch", net_opinion),
        ("plain VADER", lambda text: vader.polarity_scores(text)["compound"]),
    ):
        print("AUC of {}: {:.3f} positive, {:.3f} negative".format(name, *aucs(tweets, score)))
    for path in (USER_2018, USER_2019):
        detractors, shared = conference_lists(path)
        shares = ", ".join(f"{scenario} {share:.0%}" for scenario, share in shared.items())
        print(f"{path.name}: {detractors:.2f} detractors a window; shares advocates with {shares}")
