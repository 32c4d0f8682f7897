"""Which column holds what. Headings propose, and the values decide."""

import logging
import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC
from typing import Literal, get_args

from swaywatch.consumers.base.errors import UsageError, quote
from swaywatch.consumers.base.times import DAY
from swaywatch.consumers.formats.dates import CLOCK_AFTER_DATE, Moment, Order, parse_date
from swaywatch.consumers.formats.rounded_ids import rounded_among, why_rounded
from swaywatch.consumers.formats.tables import cells, words
from swaywatch.consumers.formats.tables.headings import (
    ACCOUNT_FIELDS,
    HEADINGS,
    LAST_RESORTS,
    NEEDS_A_TARGET,
    OF_AN_ARCHIVE,
    OTHER_END,
    POST_OR_ACCOUNT,
)
from swaywatch.consumers.formats.tables.options import Ids
from swaywatch.consumers.formats.tables.sheets import Sheet

logger = logging.getLogger(__name__)

Form = Literal["id", "handle"]

_NUMBER = r"x?-?\d[\d.,Ee+]*"
_APP = r"(?is).*(<a |twitter (for|web)|web app|tweetdeck|iphone|android|ifttt|hootsuite).*"
_CLOCK_ALONE = r"\d\d?:\d\d(?!.* \d{4}\b)[^/]{0,20}"
_ZONE = r"[+-]\d\d:?\d\d|[A-Z]{3,4}"
_ROWS_FOR_A_TIME = 12
# A column in which more of the values are flawed is of no use at all.
_MOST_FLAWED = 0.2


@dataclass
class Layout:
    """The columns that are read, by their place."""

    time: Sequence[int]
    """One, or a date, a clock and perhaps a zone."""
    accounts: dict[str, dict[Form, int]] = field(default_factory=dict)
    others: dict[str, int] = field(default_factory=dict)
    rounded: dict[str, int] = field(default_factory=dict)
    """References whose ids are of no use. They still show what kind of event a row is."""

    def used(self) -> dict[str, list[int]]:
        """Return the columns of each field."""
        accounts = {name: sorted(set(forms.values())) for name, forms in self.accounts.items()}
        others = {name: [place] for name, place in (self.others | self.rounded).items()}
        return accounts | {"time": list(self.time)} | others


def layout_of(sheet: Sheet, ids: Ids | None) -> Layout:
    """Choose the columns. Raises `UsageError`, with the choices, where that would be a guess."""
    layout = Layout(_time_columns(sheet))
    for name in HEADINGS.keys() - {*ACCOUNT_FIELDS, "time", "date", "zone"}:
        place = _first_fitting(sheet, name)
        if place is not None:
            layout.others[name] = place
    layout.others = {name: layout.others[name] for name in HEADINGS if name in layout.others}
    for name in ("id", "ref", "reply_ref", "repost_ref", "quote_ref"):
        if name in layout.others and _is_rounded(sheet.sample(layout.others[name])):
            layout.rounded[name] = place = layout.others.pop(name)
            _warn(
                sheet, place, "holds post ids that a spreadsheet has rounded, so they are not used"
            )
    layout.accounts["actor"] = _actor_columns(sheet)
    for name in ACCOUNT_FIELDS[1:]:
        if forms := _account_columns(sheet, name, sheet.header.candidates(name), layout):
            layout.accounts[name] = forms
    for place in sheet.header.places_of(POST_OR_ACCOUNT):
        _add_post_or_account(sheet, place, layout)
    actors = layout.accounts["actor"]
    needs_handles = len(layout.accounts) == 1 and "handle" not in actors and "text" in layout.others
    if needs_handles and ids != "exact" and (ids or _holds_handles(sheet, actors["id"])):
        layout.accounts["actor"] = {"handle": actors["id"]}
    return layout


def fullest(sheet: Sheet, places: Collection[int]) -> list[int]:
    """Return those of the columns that have about as few gaps as any."""
    counts = {place: cells.filled(sheet.values(place)).sum() for place in places}
    return [place for place in places if counts[place] >= 0.9 * max(counts.values())]


def _first_fitting(sheet: Sheet, name: str) -> int | None:
    header, fitting = sheet.header, []
    for place in header.candidates(name):
        sample = sheet.sample(place)
        if name in header.given or header.words[place] == "kind":
            return place
        if name.startswith("is_"):
            fits = all(each.lower() in words.BOOLEANS for each in sample)
        elif name == "kind":
            fits = _share(sample, words.is_kind) > 0.5
        elif name == "sentiment":
            fits = _share(sample, words.is_off_scale) <= _MOST_FLAWED / 2
            if not fits:
                _warn(sheet, place, "is on another scale than -1 to 1, so the texts are scored")
        else:
            fits = True
        if sample and fits:
            fitting.append(place)
    if name == "id" and len(fitting) > 1 and not header.tool.lists_every_link:
        # Beside a comment's own id there may be that of its thread.
        distinct = {place: len(sheet.text(place).unique()) for place in fitting}
        fitting.sort(key=lambda place: distinct[place] < 0.9 * max(distinct.values()))
    if name == "id" or name.endswith("ref"):  # Some tools give each id as a number and as text.
        fitting.sort(key=lambda place: _is_rounded(sheet.sample(place)))
    return fitting[0] if fitting else None


def _time_columns(sheet: Sheet) -> list[int]:
    """Prefer a time that names its zone, since a sheet may also have the same one in local time."""
    header, choices = sheet.header, []
    for place in header.candidates("time"):
        if _share(sheet.sample(place), _CLOCK_ALONE) <= 0.5:
            choices.append([place])
        elif dates := header.candidates("date"):
            zones = [
                each
                for each in header.candidates("zone")
                if "zone" in header.given or _share(sheet.sample(each), _ZONE) == 1
            ]
            choices.append([dates[0], place, *zones])
    if len(choices) < 2:
        return choices[0] if choices else header.candidates("time")[:1]
    moments = [_first_moments(sheet, places) for places in choices]
    readable = [n for n, own in enumerate(moments) if 2 * sum(map(bool, own)) > len(own)] or [0]
    for number in readable:
        pairs = [
            (a, b) for a, b in zip(moments[readable[0]], moments[number], strict=True) if a and b
        ]
        is_the_same = all(
            any(abs(x.time - y.time) <= 2 * DAY for x in a for y in b) for a, b in pairs
        )
        if pairs and is_the_same and all(b[0].has_zone for _, b in pairs):
            return choices[number]
    return choices[readable[0]]


def _first_moments(sheet: Sheet, places: Sequence[int]) -> list[list[Moment]]:
    """Return every way to read the time of each of the first rows."""
    columns = [sheet.typed(place)[:_ROWS_FOR_A_TIME].to_pylist() for place in places]
    found: list[list[Moment]] = []
    for parts in zip(*columns, strict=True):
        found.append([])
        if len(parts) > 1:
            parts = re.sub(CLOCK_AFTER_DATE, "", str(parts[0])), *parts[1:]
        for order in get_args(Order):
            with suppress(ValueError):
                found[-1].append(parse_date(" ".join(map(str, parts)).strip(), order, UTC))
    return found


def _actor_columns(sheet: Sheet) -> dict[Form, int]:
    header = sheet.header
    places = header.candidates("actor")
    if "actor" not in header.given:
        doubtful = header.places_of([*LAST_RESORTS, *NEEDS_A_TARGET])
        sure = [place for place in places if place not in doubtful]
        places = _other_end(sheet, sure) or sure or header.places_of(LAST_RESORTS)
        if not places:
            raise _no_actor(sheet)
    return _account_columns(sheet, "actor", places, None) or {"id": places[0]}


def _other_end(sheet: Sheet, sure: list[int]) -> list[int]:
    """Return the column that goes with the targets' column, as `from` does with `to`."""
    header, targets = sheet.header, sheet.header.candidates("target")
    if not targets or "actor" in header.words:
        return []
    heading = OTHER_END.get(header.words[targets[0]])
    ends = header.places_of([heading] if heading else [])
    if ends and ends[0] in sure:
        return ends
    for place in ends if sure else header.places_of(NEEDS_A_TARGET):
        sample = sheet.sample(place)
        is_among_targets = cells.among(sheet.text(targets[0]), sample).any()
        if _share(sample, _APP) <= 0.5 and (is_among_targets or not sure):
            return [place]
    return []


def _holds_handles(sheet: Sheet, place: int) -> bool:
    """Some tables have handles under `user_id`. Real ids are numbers, or all about as long."""
    names = [each for each in sheet.sample(place) if not each.isdecimal()]
    lengths = set(map(len, names))
    return _share(names, r"@?\w*[A-Za-z]{3}\w*") > 0.9 and max(lengths) - min(lengths) > 2


def _is_no_account(sheet: Sheet, name: str, place: int, layout: Layout) -> bool:
    """Beside actors who have names, flags and small numbers are labels or counts."""
    have_names = all(
        _share(sheet.sample(each), _NUMBER) < 0.5 for each in layout.accounts["actor"].values()
    )
    is_label = _share(sheet.sample(place), r"(?i)\d\d?(\.0)?|true|false") == 1
    is_said_to_be = name in sheet.header.given or sheet.header.words[place].endswith("id")
    return have_names and is_label and not is_said_to_be


def _no_actor(sheet: Sheet) -> UsageError:
    header = sheet.header
    if header.places_of(OF_AN_ARCHIVE):
        return UsageError(
            f"{sheet.origin} is one account's archive, and names no author, so it cannot show who "
            "sways whom. Export a search or a conversation instead."
        )
    choices = [
        f"--columns actor={quote(name)}"
        for place, name in enumerate(header.names)
        if _share(sheet.sample(place), r"@?\w[\w. -]{0,40}") > 0.9
        and place not in header.candidates("time")
    ]
    return UsageError(
        f"{sheet.origin} has no column that surely holds the author. If one does, name it: "
        f"{' or '.join(choices[:6] or ['--columns actor=NAME'])}."
    )


def _account_columns(
    sheet: Sheet, name: str, places: Sequence[int], layout: Layout | None
) -> dict[Form, int]:
    """Return the best column of ids and the best of handles. Cells with objects can be both."""
    forms: dict[Form, int] = {}
    rounded = [place for place in places if _is_rounded(sheet.sample(place))]
    usable = [place for place in places if sheet.sample(place) and place not in rounded]
    if layout:
        usable = [place for place in usable if not _is_no_account(sheet, name, place, layout)]
    elif len(usable) > 1:
        # A column with gaps, or with display names, gives way to one without.
        usable.sort(key=lambda place: _share(sheet.sample(place), r"[^{]*\s.*") > 0.1)
        whole = fullest(sheet, usable)
        usable.sort(key=lambda place: place not in whole)
    for place in usable:
        for form in _forms_of(sheet, name, place, layout):
            forms.setdefault(form, place)
    if rounded and not forms and name in ("actor", "target"):
        example = rounded_among(sheet.sample(rounded[0]))[0]
        row = int(cells.among(sheet.text(rounded[0]), [example]).argmax())
        raise UsageError(f"{sheet.place(row)}: {why_rounded(example)}.")
    if rounded and not forms and layout:
        _warn(
            sheet,
            rounded[0],
            "holds account ids that a spreadsheet has rounded, so they are not used",
        )
        layout.rounded[name] = rounded[0]
    return forms


def _forms_of(sheet: Sheet, name: str, place: int, layout: Layout | None) -> list[Form]:
    sample, word = sheet.sample(place), sheet.header.words[place]
    if _share(sample, r"(?s)\[?\{.*") > 0.5:
        forms: list[Form] = ["id", "handle"]
        return [
            form for form in forms if any(words.accounts_in_objects(each, form) for each in sample)
        ]
    are_numbers = _share(sample, rf"[\[' \"]*{_NUMBER}([^@a-zA-Z]|x\d)*") > 0.9
    if layout is None:
        return ["id" if are_numbers or word.endswith(("id", "idstr")) else "handle"]
    actors = layout.accounts["actor"]
    ids_are_numbers = "id" in actors and _share(sheet.sample(actors["id"]), _NUMBER) > 0.9
    if len(actors) == 1 and name == "target" and not word.endswith(("id", "name")):
        return list(actors)  # The two ends of an edge table are of one kind.
    if are_numbers:
        return ["id"]
    if word.endswith(("name", "sn")) or ids_are_numbers:
        return ["handle"]
    if len(actors) == 1:
        return list(actors)
    is_like_ids = word.endswith("id") or cells.among(sheet.text(actors["id"]), sample).any()
    return ["id" if is_like_ids else "handle"]


def _add_post_or_account(sheet: Sheet, place: int, layout: Layout) -> None:
    sample, actors = sheet.sample(place), layout.accounts["actor"].values()
    if _share(sample, "(?i)true|false") == 1:
        layout.others.setdefault("is_reply", place)
        return
    if not sample or (layout.others.keys() >= {"reply_ref"} and "reply_to" in layout.accounts):
        return
    names_posts = bool(cells.among(sheet.text(layout.others.get("id")), sample).any())
    names_actors = any(cells.among(sheet.text(each), sample).any() for each in actors)
    if names_posts == names_actors:
        are_numbers = _share(sample, _NUMBER) > 0.9
        if names_posts or (are_numbers and "id" in layout.accounts["actor"]):
            name = quote(sheet.header.names[place])
            raise UsageError(
                f"In {sheet.origin}, the column {name} may hold posts or accounts: give "
                f"--columns reply_ref={name} or --columns reply_to={name}."
            )
        names_posts = are_numbers
    if names_posts:
        layout.others.setdefault("reply_ref", place)
    elif forms := _account_columns(sheet, "reply_to", [place], layout):
        layout.accounts["reply_to"] = forms | layout.accounts.get("reply_to", {})


def _is_rounded(sample: Sequence[str]) -> bool:
    return len(rounded_among(sample)) > max(_MOST_FLAWED * len(sample), len(sample) > 1)


def _share(sample: Sequence[str], test: str | Callable[[str], object]) -> float:
    """Return the share of the values that pass a test, or that a pattern matches whole."""
    if isinstance(test, str):
        test = re.compile(test).fullmatch
    return sum(bool(test(each)) for each in sample) / max(len(sample), 1)


def _warn(sheet: Sheet, place: int, complaint: str) -> None:
    logger.warning(
        "In %s, the column %s %s.", sheet.origin, quote(sheet.header.names[place]), complaint
    )
