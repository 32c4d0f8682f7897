"""Choose a table's columns. Headings propose, and the values decide."""

from swaywatch.consumers.formats.tables import words
from swaywatch.consumers.formats.tables.columns.accounts import add_account_columns
from swaywatch.consumers.formats.tables.columns.layout import Layout
from swaywatch.consumers.formats.tables.columns.samples import (
    MOST_FLAWED,
    is_rounded,
    share,
    warn_of,
)
from swaywatch.consumers.formats.tables.columns.times import time_columns
from swaywatch.consumers.formats.tables.headings import (
    ACCOUNT_FIELDS,
    HEADINGS,
)
from swaywatch.consumers.formats.tables.options import Ids
from swaywatch.consumers.formats.tables.sheets import Sheet


def layout_of(sheet: Sheet, ids: Ids | None) -> Layout:
    """Choose the columns. Raises `UsageError`, with the choices, where that would be a guess."""
    layout = Layout(time_columns(sheet))
    for name in HEADINGS:
        if name in (*ACCOUNT_FIELDS, "time", "date", "zone"):
            continue
        place = _first_fitting(sheet, name)
        if place is not None:
            layout.others[name] = place
    for name in ("id", "ref", "reply_ref", "repost_ref", "quote_ref"):
        if name in layout.others and is_rounded(sheet.sample(layout.others[name])):
            layout.rounded[name] = place = layout.others.pop(name)
            warn_of(
                sheet, place, "holds post ids that a spreadsheet has rounded, so they are not used"
            )
    add_account_columns(sheet, layout, ids)
    return layout


def _first_fitting(sheet: Sheet, name: str) -> int | None:
    header, fitting = sheet.header, []
    for place in header.candidates(name):
        sample = sheet.sample(place)
        if name in header.given or header.words[place] == "kind":
            return place
        if name.startswith("is_"):
            fits = all(each.lower() in words.BOOLEANS for each in sample)
        elif name == "kind":
            fits = share(sample, words.is_kind) > 0.5
        elif name == "sentiment":
            fits = share(sample, words.is_off_scale) <= MOST_FLAWED / 2
            if not fits:
                warn_of(sheet, place, "is on another scale than -1 to 1, so the texts are scored")
        else:
            fits = True
        if sample and fits:
            fitting.append(place)
    if name == "id" and len(fitting) > 1 and not header.tool.lists_every_link:
        # Beside a comment's own id there may be that of its thread.
        distinct = {place: len(sheet.text(place).unique()) for place in fitting}
        fitting.sort(key=lambda place: distinct[place] < 0.9 * max(distinct.values()))
    if name == "id" or name.endswith("ref"):  # Some tools give each id as a number and as text.
        fitting.sort(key=lambda place: is_rounded(sheet.sample(place)))
    return fitting[0] if fitting else None
