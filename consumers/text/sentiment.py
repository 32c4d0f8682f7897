"""The opinion in a text: VADER's lexicon and rules, applied a clause at a time."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import islice, pairwise
from typing import Any, NamedTuple

from vaderSentiment import vaderSentiment as vader  # noqa: N813

from swaywatch.consumers.text import lexicon
from swaywatch.consumers.text.cleaning import SCORED_CHARACTERS, clean
from swaywatch.consumers.text.language import (
    FOREIGN_WORDS,
    has_foreign_words,
    is_in_another_script,
    is_marked_foreign,
)

# Reposts repeat their text.
_CACHED_TEXTS = 16_384

_TOKEN = re.compile(
    r"\w++(?:['-]\w++)*+"  # a word
    r"|(?<!\w)(?:[:;=]-?[()DP]|<3)(?!\w)"  # an emoticon
    rf"|[.!?,;:()\n…{''.join(lexicon.EMOJI)}]"
)
_ASCII_TOKEN = re.compile(_TOKEN.pattern, re.ASCII)
_IDIOM = re.compile(rf"\b(?:{'|'.join(lexicon.IDIOMS)})\b", re.IGNORECASE | re.ASCII)
_IDIOM_OPENINGS = frozenset(tuple(phrase.split()[:2]) for phrase in lexicon.IDIOMS)
_IDIOM_STARTS = frozenset(first for first, _ in _IDIOM_OPENINGS)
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


Shares = tuple[float, float] | None
"""The positive and the negative share, which sum to less than 1.

None means no evidence: the text is in another language, or has nothing to read.
"""


class TextScorer:
    """The built-in scorer of English text. It remembers recent texts, since reposts repeat them."""

    def __init__(self) -> None:
        self._cache: dict[str | None, Shares] = {None: None}

    def score_all(self, texts: Sequence[str], langs: Sequence[str | None]) -> list[Shares]:
        """Return each text's `Shares`, which are None if its tag names another language."""
        foreign = {lang for lang in set(langs) if is_marked_foreign(lang)}
        wanted = [
            None if lang in foreign else text[:SCORED_CHARACTERS]
            for text, lang in zip(texts, langs, strict=True)
        ]
        if len(self._cache) > 2 * _CACHED_TEXTS:
            self._cache = dict(islice(self._cache.items(), len(self._cache) - _CACHED_TEXTS, None))
            self._cache[None] = None
        fresh = [t for t in dict.fromkeys(wanted) if t is not None and t not in self._cache]
        self._cache.update(zip(fresh, self._afresh(fresh), strict=True))
        return list(map(self._cache.__getitem__, wanted))

    def _afresh(self, texts: list[str]) -> list[Shares]:
        return score_afresh(texts)


def score_afresh(texts: list[str]) -> list[Shares]:
    """Return each text's `Shares`, with no cache and no regard to language tags."""
    return list(map(_RULES.shares, texts))


class _Rules:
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

    def shares(self, text: str) -> Shares:
        text = clean(text)
        tokens, lowered = _tokens(text)
        present = set(lowered)
        if not (_IDIOM_STARTS.isdisjoint(present) or _IDIOM_OPENINGS.isdisjoint(pairwise(lowered))):
            tokens, lowered = _tokens(
                _IDIOM.sub(lambda idiom: lexicon.IDIOMS[idiom[0].lower()], text)
            )
            present = set(lowered)
        if has_foreign_words(present) or (
            not text.isascii()
            and is_in_another_script([t for t in lowered if t not in _CLAUSE_ENDS])
        ):
            return None
        valences = self._valences(tokens, lowered, present, text)
        if not valences:
            return None if present <= _CLAUSE_ENDS else (0.0, 0.0)

        words = len(lowered) - sum(map(lowered.count, present & _CLAUSE_ENDS))
        praise = blame = 0.0
        for valence in valences:
            if valence > 0:
                praise += valence
            else:
                blame -= valence
        emphasis = self._vader._amplify_ep(text) if "!" in present else 0
        if praise > blame:
            praise += emphasis
        elif blame > praise:
            blame += emphasis
        scale = math.sqrt((praise + blame) ** 2 + _DOUBT + _DOUBT_PER_WORD * words)
        return praise / scale, blame / scale

    def _valences(
        self, tokens: list[str], lowered: list[str], present: set[str], text: str
    ) -> list[float]:
        known = self._vader.lexicon
        meant = known.keys() & present
        if not meant:
            return []
        places = [place for place, token in enumerate(lowered) if token in meant]
        if not lexicon.REGRETS.isdisjoint(meant) and lexicon.WISTFUL.search(text.lower()):
            places = [place for place in places if lowered[place] not in lexicon.REGRETS]
        turn = lowered.index("but") if "but" in present else None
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
            if turn is not None:
                valence *= 0.5 if place < turn else 1.5
            valences.append(valence)
        return valences

    def _in_clause(self, tokens: list[str], lowered: list[str], place: int, text: str) -> float:
        """Weigh one word. VADER alone lets a "not" reach across commas and full stops."""
        start = place
        earliest = max(place - 6, 0)
        while start > earliest and lowered[start - 1] not in _CLAUSE_ENDS:
            start -= 1
        word = lowered[place]
        before = lowered[start:place]
        if word == "kind" and lowered[place + 1 : place + 2] == ["of"]:
            return 0.0
        valence: float = self._vader.lexicon[word]
        # VADER's rules are slow, and most words have nothing near them that a rule looks for.
        if word in _IN_PHRASES or tokens[place].isupper() or not _MODIFIERS.isdisjoint(before[-3:]):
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
    tokens = (_ASCII_TOKEN if text.isascii() else _TOKEN).findall(text)
    lowered = " ".join(tokens).lower().split(" ") if tokens else []
    return tokens, lowered


_RULES = _Rules()
