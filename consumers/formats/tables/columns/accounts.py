"""Which columns hold accounts, and whether as ids or as handles."""

from collections.abc import Sequence

from swaywatch.consumers.base.errors import UsageError, quote
from swaywatch.consumers.formats.rounded_ids import rounded_among, why_rounded
from swaywatch.consumers.formats.tables import cells, words
from swaywatch.consumers.formats.tables.columns.layout import Form, Layout
from swaywatch.consumers.formats.tables.columns.samples import fullest, is_rounded, share, warn_of
from swaywatch.consumers.formats.tables.headings import (
    ACCOUNT_FIELDS,
    LAST_RESORTS,
    NEEDS_A_TARGET,
    OF_AN_ARCHIVE,
    OTHER_END,
    POST_OR_ACCOUNT,
)
from swaywatch.consumers.formats.tables.options import Ids
from swaywatch.consumers.formats.tables.sheets import Sheet

_NUMBER = r"x?-?\d[\d.,Ee+]*"
_APP = r"(?is).*(<a |twitter (for|web)|web app|tweetdeck|iphone|android|ifttt|hootsuite).*"


def add_account_columns(sheet: Sheet, layout: Layout, ids: Ids | None) -> None:
    """Choose the columns of the actor, and of each kind of link."""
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
        if share(sample, _APP) <= 0.5 and (is_among_targets or not sure):
            return [place]
    return []


def _holds_handles(sheet: Sheet, place: int) -> bool:
    """Some tables have handles under `user_id`. Real ids are numbers, or all about as long."""
    names = [each for each in sheet.sample(place) if not each.isdecimal()]
    lengths = set(map(len, names))
    return share(names, r"@?\w*[A-Za-z]{3}\w*") > 0.9 and max(lengths) - min(lengths) > 2


def _is_no_account(sheet: Sheet, name: str, place: int, layout: Layout) -> bool:
    """Beside actors who have names, flags and small numbers are labels or counts."""
    have_names = all(
        share(sheet.sample(each), _NUMBER) < 0.5 for each in layout.accounts["actor"].values()
    )
    is_label = share(sheet.sample(place), r"(?i)\d\d?(\.0)?|true|false") == 1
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
        if share(sheet.sample(place), r"@?\w[\w. -]{0,40}") > 0.9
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
    rounded = [place for place in places if is_rounded(sheet.sample(place))]
    usable = [place for place in places if sheet.sample(place) and place not in rounded]
    if layout:
        usable = [place for place in usable if not _is_no_account(sheet, name, place, layout)]
    elif len(usable) > 1:
        # A column with gaps, or with display names, gives way to one without.
        usable.sort(key=lambda place: share(sheet.sample(place), r"[^{]*\s.*") > 0.1)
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
        warn_of(
            sheet,
            rounded[0],
            "holds account ids that a spreadsheet has rounded, so they are not used",
        )
        layout.rounded[name] = rounded[0]
    return forms


def _forms_of(sheet: Sheet, name: str, place: int, layout: Layout | None) -> list[Form]:
    sample, word = sheet.sample(place), sheet.header.words[place]
    if share(sample, r"(?s)\[?\{.*") > 0.5:
        forms: list[Form] = ["id", "handle"]
        return [
            form for form in forms if any(words.accounts_in_objects(each, form) for each in sample)
        ]
    are_numbers = share(sample, rf"[\[' \"]*{_NUMBER}([^@a-zA-Z]|x\d)*") > 0.9
    if layout is None:
        return ["id" if are_numbers or word.endswith(("id", "idstr")) else "handle"]
    actors = layout.accounts["actor"]
    ids_are_numbers = "id" in actors and share(sheet.sample(actors["id"]), _NUMBER) > 0.9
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
    if share(sample, "(?i)true|false") == 1:
        layout.others.setdefault("is_reply", place)
        return
    if not sample or (layout.others.keys() >= {"reply_ref"} and "reply_to" in layout.accounts):
        return
    names_posts = bool(cells.among(sheet.text(layout.others.get("id")), sample).any())
    names_actors = any(cells.among(sheet.text(each), sample).any() for each in actors)
    if names_posts == names_actors:
        are_numbers = share(sample, _NUMBER) > 0.9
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
