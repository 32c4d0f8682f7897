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

    It is false if no campaign has terms, so that callers can skip it.
    """

    def __init__(self, campaigns: Sequence[Campaign] = ()) -> None:
        self._rules = [
            (1 << index, _pattern(each.terms), _pattern(each.exclude_terms))
            for index, each in enumerate(campaigns)
            if each.terms
        ]

    def __bool__(self) -> bool:
        return bool(self._rules)

    def __call__(self, text: str) -> int:
        """Return a bit for each campaign with a term in the text, and no excluded one."""
        folded = _fold(text)
        return sum(
            bit
            for bit, wanted, banned in self._rules
            if wanted.search(folded) and not banned.search(folded)
        )


def _fold(text: str) -> str:
    plain = unicodedata.normalize("NFKC", text.replace("™", " ")).casefold()
    return plain.replace("’", "'").replace("i\u0307", "i")


def _pattern(terms: Sequence[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(_whole_words, terms)) or "(?!)")


def _whole_words(term: str) -> str:
    words = [word.removeprefix("#") or word for word in _fold(term).split()] or [term]
    start = rf"(?<!{_LETTER})" if re.match(_LETTER, words[0]) else ""
    end = rf"(?!{_LETTER})" if re.match(_LETTER, words[-1][-1]) else ""
    return start + r"\s+#?".join(map(re.escape, words)) + end
