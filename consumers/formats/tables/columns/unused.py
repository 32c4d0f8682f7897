"""Names the columns that were not read, though they look like links or sentiment."""

import re

from swaywatch.consumers.base.errors import quote
from swaywatch.consumers.formats.tables import cells, words
from swaywatch.consumers.formats.tables.columns.layout import Layout
from swaywatch.consumers.formats.tables.sheets import Sheet

_LINK = re.compile(
    r"repl(y|ied)|respons|retweet|repost|quote|mention|parent|target|recipient|receiver"
)
_NO_LINK = re.compile(r"count|total|num|text|date|time|created|lang|source|location|description")
_SENTIMENT = re.compile(r"sentiment|polarity|tone|stance")
_FIELD_BY_WORD = {
    "repl": "reply_to",
    "respons": "reply_to",
    "retweet": "repost_of",
    "repost": "repost_of",
    "quote": "quote_of",
    "mention": "mentions",
}


def unused_columns(sheet: Sheet, layout: Layout) -> list[str]:
    """Return a sentence for each, with the option that would read it."""
    used = layout.used()
    taken = {place for places in used.values() for place in places}
    taken |= set(sheet.header.candidates("actor"))
    hints = []
    for place, word in enumerate(sheet.header.words):
        if place in taken:
            continue
        field = _field_for(sheet, place, word, layout)
        if field and field not in used and field not in sheet.header.given:
            name = quote(sheet.header.names[place])
            meaning = "sentiment" if field == "sentiment" else "links"
            hints.append(
                f"The column {name} looks like {meaning}: --columns {field}={name} reads it."
            )
    return hints


def _field_for(sheet: Sheet, place: int, word: str, layout: Layout) -> str | None:
    first = [str(each) for each in sheet.typed(place)[:20].to_pylist() if each]
    has_labels = bool(first) and all(each.lower() in words.STANCES for each in first)
    if has_labels or (_SENTIMENT.search(word) and "confidence" not in word):
        sample = sheet.sample(place)
        is_readable = any(words.sentiment_of(each) is not None for each in sample)
        return "sentiment" if is_readable and not any(map(words.is_off_scale, sample)) else None
    if _NO_LINK.search(word):
        return None
    if not _LINK.search(word):
        # Whatever its heading, a column that is full of the actors' names links to them.
        names = [each for each in first if not each.isdecimal()]
        actors = [sheet.text(each) for each in layout.accounts["actor"].values()]
        is_linked = len(layout.accounts) > 1 or len(set(names)) < 2
        if is_linked or any(each[:20].to_pylist() == first for each in actors):
            return None
        known = {
            name
            for each in actors
            for name in each.filter(cells.among(each, names)).unique().to_pylist()
        }
        return "target" if 2 * len(known) > len(set(names)) else None
    sample = sheet.sample(place)
    if all(
        each.lower() in words.BOOLEANS or re.fullmatch(r"\d{1,6}(\.0)?", each) for each in sample
    ):
        return None  # Those are flags or counts.
    field = next((field for part, field in _FIELD_BY_WORD.items() if part in word), "target")
    if cells.among(sheet.text(layout.others.get("id")), sample).any():
        return {"reply_to": "reply_ref", "repost_of": "repost_ref", "quote_of": "quote_ref"}.get(
            field, "ref"
        )
    return field
