"""The choices of method that shape a snapshot."""

from enum import StrEnum


class Measure(StrEnum):
    ATTENTION = "attention"
    PAPER = "paper"


class OpinionModel(StrEnum):
    BELIEF = "belief"
    PROBABILITY = "probability"
