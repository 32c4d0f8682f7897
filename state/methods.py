"""The choices of method that shape a snapshot."""

from enum import StrEnum


class Measure(StrEnum):
    """Whose formulas give link weights, opinions and spread.

    `attention` weighs a link by its share of the listener's recent acts. `paper` follows the
    published method, which scales plain counts between their extremes.
    """

    ATTENTION = "attention"
    PAPER = "paper"


class OpinionModel(StrEnum):
    """How mean positive and negative shares become masses: by Dempster's rule, or as they are."""

    BELIEF = "belief"
    PROBABILITY = "probability"
