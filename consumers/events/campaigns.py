"""Campaigns, and which of them a text is about."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Protocol

MAX_CAMPAIGNS = 64
"""Each has a bit of an event's `campaigns`."""

# Scripts that put no spaces between words: Thai to Myanmar, Khmer, kana and Chinese characters.
# Korean has spaces, but its particles cling to the word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_MARKS = "\u0300-\u036f\u0900-\u0963\u0966-\u0dff"  # Accents, and Indic vowel signs.
_LETTER = rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])"


class Campaign(Protocol):
    """What readers and windows need of a campaign's settings."""

    @property
    def name(self) -> str:
        """What the campaign is called in the settings and in its results."""

    @property
    def terms(self) -> Sequence[str]:
        """Words or phrases, any of which makes a text match. With none, every event counts."""

    @property
    def exclude_terms(self) -> Sequence[str]:
        """Words or phrases that keep a text from matching, even if it has a term."""

    @property
    def exclude_accounts(self) -> Sequence[str]:
        """Ids or handles that are never seeds, though influence still passes through them."""

    @property
    def watch_accounts(self) -> Sequence[str]:
        """Ids or handles that are marked as watched wherever they are seeds."""


class Matcher:
    """Tells which campaigns a text is about, by whole words in any letter case.

    A word that ends in `*` matches every word that starts with it. The matcher is false if no
    campaign has terms, so that callers can skip it.
    """

    def __init__(self, campaigns: Sequence[Campaign] = ()) -> None:
        self._rules = [
            (1 << index, pattern_of(each.terms), pattern_of(each.exclude_terms))
            for index, each in enumerate(campaigns)
            if each.terms
        ]

    def __bool__(self) -> bool:
        return bool(self._rules)

    def __call__(self, text: str) -> int:
        """Return a bit for each campaign with a term in the text, and no excluded one."""
        return self._campaigns_of(fold(text))

    def _campaigns_of(self, folded: str) -> int:
        return sum(
            bit
            for bit, wanted, banned in self._rules
            if wanted.search(folded) and not banned.search(folded)
        )


def fold(text: str) -> str:
    """Return the text as it is matched: in lower case, and with plain forms of its characters."""
    plain = unicodedata.normalize("NFKC", text.replace("™", " ")).casefold()
    return plain.replace("’", "'").replace("i\u0307", "i")


def pattern_of(terms: Sequence[str]) -> re.Pattern[str]:
    """Return the pattern that finds any of the terms in a folded text."""
    return re.compile("|".join(map(_whole_words, terms)) or "(?!)")


def words_of(term: str) -> list[str]:
    """Return a term's folded words, each without its `#`."""
    return [word.removeprefix("#") or word for word in fold(term).split()] or [term]


def stem_of(word: str) -> str:
    """Return a word without the `*` that makes it a prefix. Those of `f***` are its own."""
    is_prefix = len(word) > 1 and word.endswith("*") and not word.endswith("**")
    return word[:-1] if is_prefix else word


def _whole_words(term: str) -> str:
    words = words_of(term)
    start = rf"(?<!{_LETTER})" if re.match(_LETTER, words[0]) else ""
    end = rf"(?!{_LETTER})" if re.match(_LETTER, words[-1][-1]) else ""
    return start + r"\s+#?".join(map(_one_word, words)) + end


def _one_word(word: str) -> str:
    stem = stem_of(word)
    return re.escape(word) if stem == word else f"{re.escape(stem)}{_LETTER}*"
