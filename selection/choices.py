"""What can be asked for, by name. Light enough to import before any command runs."""

from enum import StrEnum


class SelectorName(StrEnum):
    """The selectors, as `--selectors` spells them."""

    CELF = "celf"
    RBNEIM = "rbneim"
    LS_CLIQUE = "ls-clique"
    FORECAST = "forecast"
    RIS = "ris"
    LEADERBOARD = "leaderboard"
    PAGERANK = "pagerank"


class Cascade(StrEnum):
    """How influence spreads in simulations and in `ris`. `reach/cascades.py` defines both."""

    INDEPENDENT = "ic"
    LINEAR_THRESHOLD = "lt"


class Scenario(StrEnum):
    """Whose opinion counts: the influencer's and, after a hyphen, the listener's."""

    ANY = "any"
    POSITIVE = "positive"
    NEGATIVE = "negative"
    POSITIVE_POSITIVE = "positive-positive"
    POSITIVE_NEGATIVE = "positive-negative"


def key_of(campaign: str, selector: str, scenario: str) -> str:
    """Return the name of one series of seed sets, such as `kettle/celf/positive`."""
    return f"{campaign}/{selector}/{scenario}"
