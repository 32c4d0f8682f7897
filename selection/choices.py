"""What can be asked for, by name. Light enough to import before any command runs."""

from enum import StrEnum


class SelectorName(StrEnum):
    CELF = "celf"
    RBNEIM = "rbneim"
    LS_CLIQUE = "ls-clique"
    FORECAST = "forecast"
    RIS = "ris"
    LEADERBOARD = "leaderboard"
    PAGERANK = "pagerank"


class Cascade(StrEnum):
    INDEPENDENT = "ic"
    LINEAR_THRESHOLD = "lt"


class Scenario(StrEnum):
    ANY = "any"
    POSITIVE = "positive"
    NEGATIVE = "negative"
    POSITIVE_POSITIVE = "positive-positive"
    POSITIVE_NEGATIVE = "positive-negative"


def key_of(campaign: str, selector: str, scenario: str) -> str:
    return f"{campaign}/{selector}/{scenario}"
