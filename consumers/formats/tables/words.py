"""What one cell means: a kind, a language, a sentiment, or some accounts."""

import math
import re
from contextlib import suppress

from swaywatch.consumers.events.event import parse_kind
from swaywatch.consumers.formats.platforms.common import language
from swaywatch.consumers.formats.tables.headings import KIND_WORDS

NO_KIND = -1
TRUE = frozenset(["true", "t", "yes", "y", "1", "1.0"])
BOOLEANS = TRUE | {"false", "f", "no", "n", "0", "0.0"}

STANCES = {"positive": 1.0, "neutral": 0.0, "negative": -1.0}
_LANGUAGES = {"english": "en", "unknown": None, "undefined": None, "language undefined": None}
_IN_OBJECT = {
    "handle": re.compile(r"""["'](?:screen_name|username|acct|handle)["']\s*:\s*["']([^"']+)"""),
    "id": re.compile(r"""["'](?:id|id_str|user_id)["']\s*:\s*["']?(?!None|null)([^"',}\s]+)"""),
}
_AUTHOR = re.compile(r"""["']user["']\s*:\s*\{""")
_ADDRESS = re.compile(r"(?<![\w.+@/-])\w[\w.+'-]*@[\w-]+(?:\.[\w-]+)+")
_PROFILE = re.compile(r"https?://(?:\w+\.)?(?:twitter|x)\.com/(?!i/)@?(\w+)(?:[/?].*)?")


def kind_of(cell: str) -> int:
    """Return an event's kind, or `NO_KIND`. Gephi's `Type` is none. Raises `ValueError`."""
    word = re.sub(r"^(twitter|x)\b|[\W_]", "", cell.lower())
    if word in ("", "directed", "undirected"):
        return NO_KIND
    return parse_kind(KIND_WORDS.get(word, word))


def is_kind(cell: str) -> bool:
    """Say whether a cell names a kind."""
    with suppress(ValueError):
        return kind_of(cell) != NO_KIND
    return False


def language_of(cell: str) -> str | None:
    """Return a language's code. Only English needs to be known by its name too."""
    return _LANGUAGES.get(cell.lower(), language(cell))


def sentiment_of(cell: str) -> float | None:
    """Return a sentiment from -1 to 1, or None if the cell has none."""
    value = _number(cell)
    return value if -1 <= value <= 1 else None


def is_off_scale(cell: str) -> bool:
    """Say whether a cell has a number that no sentiment from -1 to 1 could be."""
    return abs(_number(cell)) > 1


def accounts_in_objects(cell: str, form: str) -> list[str]:
    """Return the ids or handles in JSON's or Python's spelling of accounts, or of a post."""
    if author := _AUTHOR.search(cell):
        return _IN_OBJECT[form].findall(cell, author.end())[:1]
    found = _IN_OBJECT[form].findall(cell)
    return found if cell.startswith("[") else found[:1]


def accounts_in(cell: str, form: str, separators: str) -> list[str]:
    """Return the accounts that a cell lists, or links to. `separators` may part them."""
    if cell.startswith(("{", "[{")):
        return accounts_in_objects(cell, form)
    if link := _PROFILE.fullmatch(cell):
        return [link[1]]
    addresses = _ADDRESS.findall(cell)
    if len(addresses) == cell.count("@") > 0:
        return addresses
    if cell.startswith("[") and (quoted := re.findall(r"""'([^']+)'|"([^"]+)\"""", cell)):
        return [single or double for single, double in quoted]
    if cell.startswith(("[", 'c("')) and cell.endswith(("]", ")")) and cell != "[deleted]":
        return re.findall(r"""[^\s,;\[\]"'()]+""", cell.removeprefix("c"))
    if all(word.startswith("@") for word in cell.split()):
        separators += " "
    parts = re.split(f"[{re.escape(separators)}]", cell) if separators else [cell]
    return [part.strip() for part in parts if part.strip()]


def _number(cell: str) -> float:
    with suppress(ValueError):
        return STANCES.get(cell.lower()) or float(cell.replace(",", ".").replace("−", "-"))
    return STANCES.get(cell.lower(), math.nan)
