"""Whether a text is English, the one language that VADER reads."""

import re
import unicodedata
from collections.abc import Sequence, Set

_NOT_A_LETTER = re.compile("[^a-z]")
_UNMARKED = frozenset({"", "und", "zxx", "art", "qam", "qct", "qht", "qme", "qst"})
_ENGLISH_TAGS = frozenset({"en", "eng", "english"})

_ENGLISH = frozenset(
    """the and to of you for it my this that with on at be have are not we they from your
    our just what how i is was about will can it's i'm don't""".split()
)
# Short, frequent words of German, French, Spanish, Portuguese, Italian, Dutch and Indonesian
# that English does not share.
FOREIGN_WORDS = frozenset(
    """der das und ist nicht ich wir ein eine einen mit auf für auch sind sie zu von sehr haben
    le les des et est une pour dans sur avec pas nous vous je qui du au ce très il
    el los las que por para una del muy pero es está este esta como más y en de la un
    não uma com os é muito mas em da di che non sono della molto è questo
    het een van niet ik zijn voor dat yang dan tidak ini itu dengan untuk saya""".split()
)
_LAST_LATIN_LETTER = "\u024f"
_NOT_LATIN = re.compile(f"[^\0-{_LAST_LATIN_LETTER}]")


def is_marked_foreign(lang: str | None) -> bool:
    """Say whether a language tag names a language other than English. `und` names none."""
    if lang is None:
        return False
    primary = _NOT_A_LETTER.split(unicodedata.normalize("NFKC", lang[:20]).strip().lower())[0]
    return primary not in _ENGLISH_TAGS and primary not in _UNMARKED


def has_foreign_words(words: Set[str]) -> bool:
    """Say whether two or more of these lower-case words are foreign, and fewer are English.

    Only short, frequent words count. Tags are often missing or wrong, and "die" is no threat in
    German.
    """
    foreign = len(FOREIGN_WORDS.intersection(words))
    return foreign >= 2 and foreign > len(_ENGLISH & words)


def is_in_another_script(words: Sequence[str]) -> bool:
    """Say whether more than half of the words' letters are not Latin."""
    if max(words, default="") <= _LAST_LATIN_LETTER:
        return False
    letters = "".join(filter(str.isalpha, words))
    return 2 * len(_NOT_LATIN.findall(letters)) > len(letters)
