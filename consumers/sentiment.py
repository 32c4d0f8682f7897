"""The opinion in a text: VADER's lexicon and rules, applied a clause at a time."""

import math
import re
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

from vaderSentiment import vaderSentiment as vader  # noqa: N813

from swaywatch.consumers import lexicon
from swaywatch.consumers.cleaning import SCORED_CHARACTERS, clean
from swaywatch.consumers.language import FOREIGN_WORDS, is_marked_foreign, looks_foreign

# Reposts repeat their text.
_CACHED_TEXTS = 16_384

_TOKEN = re.compile(
    r"\w+(?:['-]\w+)*"  # a word
    r"|(?<!\w)(?:[:;=]-?[()DP]|<3)(?!\w)"  # an emoticon
    rf"|[.!?,;:()\n…{''.join(lexicon.EMOJI)}]"
)
_IDIOM = re.compile(rf"\b(?:{'|'.join(lexicon.IDIOMS)})\b", re.IGNORECASE | re.ASCII)
_IDIOM_OPENINGS = frozenset(tuple(phrase.split()[:2]) for phrase in lexicon.IDIOMS)
_SENTENCE_ENDS = frozenset(".!?\n…")
_CLAUSE_ENDS = _SENTENCE_ENDS | frozenset(",;:()") | {"but"} | lexicon.EMOJI.keys()
_MODIFIERS = frozenset(
    [*vader.NEGATE, *(booster.split()[0] for booster in vader.BOOSTER_DICT), "no", "least", "this"]
)
_IN_PHRASES = frozenset(" ".join(vader.SPECIAL_CASES).split())
# "I like it" is praise; "things like this" is not.
_LIKERS = frozenset("i we really also do don't didn't not they just still".split())
_ALWAYS_MEANT = 2.5
"""A word this strong is taken at its word even when it looks like part of a name."""
_HEDGED = 0.5

# Valences add up like noise in a longer text, so the sum that makes a stance grows as its root.
_DOUBT = 1.0
_DOUBT_PER_WORD = 1.5


class _Clause(NamedTuple):
    """What VADER's rules ask of a text."""

    words_and_emoticons: list[str]
    is_cap_diff: bool


class TextScorer:
    def __init__(self) -> None:
        self._score = lru_cache(_CACHED_TEXTS)(self._shares)

    def __call__(self, text: str, lang: str | None = None) -> tuple[float, float] | None:
        """Return the positive and negative share, which sum to less than 1.

        None means no evidence: the text is in another language, or has nothing to read.
        """
        return None if is_marked_foreign(lang) else self._score(text[:SCORED_CHARACTERS])

    @cached_property
    def _vader(self) -> Any:
        analyzer = vader.SentimentIntensityAnalyzer()
        valences = analyzer.lexicon | lexicon.EMOJI
        analyzer.lexicon = {
            word: valence * lexicon.SUBJECT_WEIGHT if word in lexicon.SUBJECTS else valence
            for word, valence in valences.items()
            if word not in lexicon.NO_STANCE
            and word not in vader.BOOSTER_DICT
            and not word.isdigit()
        }
        return analyzer

    def _shares(self, text: str) -> tuple[float, float] | None:
        text = clean(text)
        tokens, lowered = _tokens(text)
        if not _IDIOM_OPENINGS.isdisjoint(pairwise(lowered)):
            tokens, lowered = _tokens(
                _IDIOM.sub(lambda idiom: lexicon.IDIOMS[idiom[0].lower()], text)
            )
        words = [token for token in lowered if token not in _CLAUSE_ENDS]
        if looks_foreign(words):
            return None
        valences = self._valences(tokens, lowered, text)
        if not valences:
            return (0.0, 0.0) if words else None

        praise = sum(valence for valence in valences if valence > 0)
        blame = sum(-valence for valence in valences if valence < 0)
        emphasis = self._vader._amplify_ep(text)
        praise, blame = praise + emphasis * (praise > blame), blame + emphasis * (blame > praise)
        scale = math.sqrt((praise + blame) ** 2 + _DOUBT + _DOUBT_PER_WORD * len(words))
        return praise / scale, blame / scale

    def _valences(self, tokens: list[str], lowered: list[str], text: str) -> list[float]:
        known = self._vader.lexicon
        places = [place for place, token in enumerate(lowered) if token in known]
        if not lexicon.REGRETS.isdisjoint(lowered) and lexicon.WISTFUL.search(text.lower()):
            places = [place for place in places if lowered[place] not in lexicon.REGRETS]
        if not places:
            return []
        turn = lowered.index("but") if "but" in lowered else None
        valences = []
        for place in places:
            word = lowered[place]
            before = lowered[place - 1] if place else "."
            if word in lexicon.EMOJI:
                valence = 0.0 if before == word else known[word]
            elif (word == "like" and before not in _LIKERS) or (
                abs(known[word]) < _ALWAYS_MEANT and _is_in_a_name(tokens, place, text)
            ):
                continue
            else:
                valence = self._in_clause(tokens, lowered, place, text)
            # VADER's rule: what follows a "but" outweighs what came before it.
            valences.append(valence if turn is None else valence * (0.5 if place < turn else 1.5))
        return valences

    def _in_clause(self, tokens: list[str], lowered: list[str], place: int, text: str) -> float:
        """Weigh one word. VADER alone lets a "not" reach across commas and full stops."""
        start = place
        while start > max(place - 6, 0) and lowered[start - 1] not in _CLAUSE_ENDS:
            start -= 1
        word, before = lowered[place], lowered[start:place]
        if lowered[place : place + 2] == ["kind", "of"]:
            return 0.0
        valence: float = self._vader.lexicon[word]
        # VADER's rules are slow, and most words have nothing near them that a rule looks for.
        if word in _IN_PHRASES or tokens[place].isupper() or not _MODIFIERS.isdisjoint(before):
            clause = _Clause(tokens[start : place + 3], is_cap_diff=not text.isupper())
            [valence] = self._vader.sentiment_valence(0, clause, tokens[place], len(before), [])
        if valence > 0 and word in lexicon.ONLY_WHEN_DENIED:
            return 0.0
        if valence > 0 and not lexicon.UNREAL.isdisjoint(before):
            valence *= _HEDGED
        return valence * _HEDGED if "?" in text and _is_asked(lowered, place) else valence


def _is_asked(lowered: list[str], place: int) -> bool:
    endings = (token for token in lowered[place : place + 30] if token in _SENTENCE_ENDS)
    return next(endings, "") == "?"


def _is_in_a_name(tokens: list[str], place: int, text: str) -> bool:
    """Tell "flying United" and "pain au chocolat" from a plain "united" or "pain"."""
    if not FOREIGN_WORDS.isdisjoint(tokens[place + 1 : place + 2]):
        return True
    mid_clause = place > 0 and tokens[place - 1] not in _CLAUSE_ENDS
    return mid_clause and tokens[place].istitle() and not text.istitle()


def _tokens(text: str) -> tuple[list[str], list[str]]:
    tokens = _TOKEN.findall(text)
    return tokens, [token.lower() for token in tokens]
