"""Finds the terms that no text matches, and what comes near to them."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from difflib import get_close_matches

from swaywatch.consumers.base.errors import quote
from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.events.batch import Events
from swaywatch.consumers.events.campaigns import (
    Campaign,
    Matcher,
    fold,
    pattern_of,
    stem_of,
    words_of,
)
from swaywatch.consumers.events.event import Kind

logger = logging.getLogger(__name__)

# Near misses are looked for in so many texts, and in so many characters of each.
_TEXTS_KEPT = 10_000
_CHARACTERS_KEPT = 2000
_MISSES_SHOWN = 3
_LEAST_LIKENESS = 0.8
_WORD = re.compile(r"[@#]?\w+")
_NOT_LETTERS = re.compile(r"[\W_]+")


@dataclass
class _Term:
    """A term that has not matched so far."""

    campaign: str
    written: str
    pattern: re.Pattern[str]
    clue: str
    """Its longest word. Only a text with these characters can match."""
    texts_with_clue: list[str] = field(default_factory=list)


class TermTracker(Matcher):
    """A matcher that notes which terms have matched. Each costs nothing once it has."""

    def __init__(self, campaigns: Sequence[Campaign]) -> None:
        super().__init__(campaigns)
        self._unmatched = [
            _Term(each.name, term, pattern_of([term]), max(map(stem_of, words_of(term)), key=len))
            for each in campaigns
            for term in dict.fromkeys(each.terms)
        ]
        self._first_texts: list[str] = []

    def __call__(self, text: str) -> int:
        """Return a bit for each campaign with a term in the text, and no excluded one."""
        folded = fold(text)
        if self._unmatched:
            self._note(folded)
        return self._campaigns_of(folded)

    def complaints(self, events: Events) -> list[str]:
        """Return a sentence for each term that matched no text of these events."""
        if not self._unmatched:
            return []
        if not self._first_texts:
            return ["No event has a text, so no term can match."]
        forgotten = _forgotten_handles(events)
        accounts = {each: _letters(each) for each in _handles(events) - forgotten}
        first_words = _words_in(self._first_texts, forgotten)
        complaints = []
        for term in self._unmatched:
            words = _words_in(term.texts_with_clue, forgotten) | first_words
            complaints.append(_complaint(term, words, accounts))
        return complaints

    def _note(self, folded: str) -> None:
        if len(self._first_texts) < _TEXTS_KEPT:
            self._first_texts.append(folded[:_CHARACTERS_KEPT])
        for term in self._unmatched:
            if term.clue not in folded:
                continue
            if term.pattern.search(folded):
                self._unmatched = [each for each in self._unmatched if each is not term]
            elif len(term.texts_with_clue) < _TEXTS_KEPT:
                term.texts_with_clue.append(folded[:_CHARACTERS_KEPT])


def warn_of_unmatched(matcher: Matcher, events: Events) -> None:
    """Log each term that matched nothing while the matcher read these events."""
    if isinstance(matcher, TermTracker):
        for complaint in matcher.complaints(events):
            logger.warning("%s", complaint)


def _words_in(texts: Sequence[str], forgotten: Set[str]) -> dict[str, str]:
    """Return each word with its `_letters`, the most used first."""
    counts = Counter(word for text in texts for word in _WORD.findall(text))
    words = [word for word, _ in counts.most_common() if word.lstrip("@#") not in forgotten]
    return {word: _letters(word) for word in words}


def _complaint(term: _Term, words: Mapping[str, str], accounts: Mapping[str, str]) -> str:
    """Word the warning. Each of the `words` and `accounts` comes with its `_letters`."""
    complaint = f"The term {quote(term.written)} of the campaign {term.campaign} matches no text."
    letters = _letters(fold(term.written))
    if not letters:
        return complaint
    longer = [word for word, own in words.items() if letters in own][:_MISSES_SHOWN]
    if near := longer or _spelled_alike(letters, words):
        complaint += f" Near misses: {', '.join(map(quote, near))}."
    prefix = f"{term.written}*"
    if stem_of(prefix) != prefix and any(map(pattern_of([prefix]).search, longer)):
        complaint += f" To match every word that starts with it, give {quote(prefix)}."
    named = {word.lstrip("@#") for word in longer}
    handles = [each for each, own in accounts.items() if letters in own and each not in named]
    if handles:
        shortest = sorted(handles, key=lambda each: (len(each), each))[:_MISSES_SHOWN]
        complaint += f" Terms match only text, not accounts like {', '.join(map(quote, shortest))}."
    return complaint


def _spelled_alike(letters: str, words: Mapping[str, str]) -> list[str]:
    by_letters = {own: word for word, own in reversed(list(words.items()))}
    alike = get_close_matches(letters, by_letters, _MISSES_SHOWN, _LEAST_LIKENESS)
    return [by_letters[each] for each in alike]


def _letters(text: str) -> str:
    """Drop all but letters and digits, so that `acme kettle` is found in `@acme_kettle`."""
    return _NOT_LETTERS.sub("", text)


def _handles(events: Events) -> set[str]:
    """Return the accounts' ids and names, folded."""
    columns = events.actor, events.target, events.mentions.unpack()[1], events.names.unpack()[1]
    return {_handle(each) for each in set(Strings.concat(columns).decode())}


def _forgotten_handles(events: Events) -> set[str]:
    """Return the ids of the forgotten accounts, and every name that they went by, folded."""
    users = set(events.where(events.kind == Kind.FORGET).actor.decode())
    if not users:
        return set()
    parts = events.names.unpack()[1].decode()
    names = {name for user, name in zip(parts[::2], parts[1::2], strict=True) if user in users}
    handles = set(map(_handle, users | names))
    # A text's words hold only the first part of `ann.example.org` or `ann@example.org`.
    return handles | {word[0] for each in handles if (word := _WORD.search(each))}


def _handle(account: str) -> str:
    return fold(account).removeprefix("@")
