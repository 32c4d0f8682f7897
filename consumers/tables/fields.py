"""A table's cells as the fields of events."""

import re
from collections.abc import Callable
from typing import Any

from swaywatch.consumers.errors import UsageError
from swaywatch.consumers.event import ID_TOO_LONG, MAX_ID_BYTES, Kind, parse_kind, quote
from swaywatch.consumers.platforms.common import OPENING_HANDLES, POST, REPLY, language
from swaywatch.consumers.tables.sheets import Sheet

_MENTION = re.compile(rb"@(?<!\w@)(\w+)")
_LISTED = re.compile(r"""[^\s,;|\[\]"']+""")
_HANDLE = re.compile(r"@?(?!\d+$)[\w.@-]+")
_ROUNDED = re.compile(r"(?m)^\d(?:[.,]\d+)?[Ee]\+\d\d$")
_NO_VALUE = frozenset(["NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N", "-"])
_STANCES = {"positive": 1.0, "neutral": 0.0, "negative": -1.0}
_SAMPLE_ROWS = 1000


class PlainColumns:
    """Any table whose header, or `--columns`, names an actor and a time."""

    def __init__(self, first: Sheet, default_kind: Kind) -> None:
        self._default_kind = default_kind
        self._places = places = first.header.places
        heading = first.header.names[places["actor"]].lower()
        actors = [each for each in first.column(places["actor"])[:_SAMPLE_ROWS] if each]
        are_handles = not heading.endswith("id") and (
            sum(bool(_HANDLE.fullmatch(each)) for each in actors) > len(actors) / 2
        )
        self._mentions_in_text = are_handles and "text" in places and "mentions" not in places
        # Under `actor`, ids are opaque unless something shows that they are handles.
        marked = any(
            each.startswith("@") for each in (*actors, *first.column(places.get("target")))
        )
        self._folds = are_handles and (heading != "actor" or self._mentions_in_text or marked)

    def fields(self, sheet: Sheet) -> dict[str, Any]:
        places = self._places
        fields: dict[str, Any] = {
            name: id_column(
                sheet, places[name], self._folds and name in ("actor", "target"), name != "actor"
            )
            for name in ("actor", "target", "id", "ref")
            if name in places
        }
        fields["kind"] = self._kinds(sheet, fields)
        if "text" in places:
            fields["text"] = sheet.column(places["text"])
        if "lang" in places:
            fields["lang"] = converted(
                sheet,
                places["lang"],
                "lang",
                lambda cell: None if cell in _NO_VALUE else language(cell),
            )
        if "sentiment" in places:
            fields["sentiment"] = converted(sheet, places["sentiment"], "sentiment", _sentiment)
        if self._mentions_in_text:
            fields["mentions"] = _named_in_texts(fields)
        elif "mentions" in places:
            fields["mentions"] = converted(sheet, places["mentions"], "mentions", self._listed)
        if "platform" in places:
            _qualify(
                fields,
                [f"{cell}:".encode() if cell else b"" for cell in sheet.column(places["platform"])],
            )
        return fields

    def _kinds(self, sheet: Sheet, fields: dict[str, Any]) -> list[int]:
        if "kind" in self._places:
            given = converted(sheet, self._places["kind"], "kind", _kind)
            if None not in given:
                return given
        else:
            given = [None] * len(sheet)
        nothing = [b""] * len(given)
        default = int(self._default_kind)
        rows = zip(given, fields.get("target", nothing), fields.get("ref", nothing), strict=True)
        return [
            kind if kind is not None else REPLY if ref else default if target else POST
            for kind, target, ref in rows
        ]

    def _listed(self, cell: str) -> list[bytes] | None:
        users = [] if cell in _NO_VALUE else _LISTED.findall(cell)
        if max(map(len, users), default=0) > MAX_ID_BYTES:
            raise ValueError(f"holds an id that {ID_TOO_LONG}")
        return [
            (user.lower().lstrip("@") if self._folds else user).encode() for user in users
        ] or None


def id_column(
    sheet: Sheet, place: int | None, fold: bool = False, optional: bool = True
) -> list[bytes]:
    cells = sheet.column(place)
    if optional and not _NO_VALUE.isdisjoint(cells):
        cells = ["" if cell in _NO_VALUE else cell for cell in cells]
    joined = "\n".join(cells)
    _refuse_rounding(sheet, cells, joined)
    if joined.count("\n") >= len(cells):
        ids = [(cell.lower().removeprefix("@") if fold else cell).encode() for cell in cells]
    else:
        ids = (
            (f"\n{joined.lower()}".replace("\n@", "\n")[1:] if fold else joined)
            .encode()
            .split(b"\n")
        )
    if max(map(len, ids), default=0) > MAX_ID_BYTES:
        for row in (row for row, each in enumerate(ids) if len(each) > MAX_ID_BYTES):
            sheet.reject(row, f"an id {ID_TOO_LONG}")
    return ids


def converted(sheet: Sheet, place: int, field: str, convert: Callable[[str], Any]) -> list[Any]:
    """Convert each distinct cell once, and reject the rows whose cell cannot be."""
    cells, values, causes = sheet.column(place), {}, {}
    for cell in set(cells):
        try:
            values[cell] = convert(cell)
        except ValueError as error:
            causes[cell] = f"{field} {quote(cell)} {error}"
    for row, cell in enumerate(cells if causes else ()):
        if cell in causes:
            sheet.reject(row, causes[cell])
    return list(map(values.get, cells))


def _refuse_rounding(sheet: Sheet, cells: list[str], joined: str) -> None:
    """A spreadsheet keeps 15 digits, and writes the rest as an exponent or as zeros."""
    rounded = [match[0] for match in _ROUNDED.finditer(joined)] if "+" in joined else []
    long = {cell for cell in cells[:_SAMPLE_ROWS] if len(cell) > 17 and cell.isdecimal()}
    if len(long) >= 3 and not any(cell[15:].strip("0") for cell in long):
        rounded += long
    for row, cell in enumerate(cells if rounded else ()):
        if cell in rounded[:1] or cell in long & {*rounded}:
            raise UsageError(
                f"{sheet.place(row)}: a spreadsheet has rounded the id {quote(cell)}, so accounts "
                "would be mixed up; export the file again with its ids as text."
            )


def _kind(cell: str) -> int | None:
    """Gephi's `Type` is no kind."""
    return None if cell.lower() in ("", "directed", "undirected") else parse_kind(cell)


def _sentiment(cell: str) -> float | None:
    if not cell or cell in _NO_VALUE:
        return None
    try:
        value = _STANCES.get(cell.lower())
        value = float(cell.replace(",", ".").replace("−", "-")) if value is None else value
    except ValueError:
        value = float("nan")
    if not -1 <= value <= 1:
        raise ValueError("is neither from -1 to 1, nor positive, neutral or negative")
    return value


def _named_in_texts(fields: dict[str, Any]) -> list[list[bytes]]:
    """A repost's mentions are ignored later, like those of any event."""
    texts = list(map(bytes.lower, map(str.encode, fields["text"])))
    # With no target, the handles that open a reply are all that says whom it answers.
    for row, target in enumerate(fields.get("target", ()) if REPLY in fields["kind"] else ()):
        if (
            target
            and fields["kind"][row] == REPLY
            and (opening := OPENING_HANDLES.match(fields["text"][row]))
        ):
            texts[row] = texts[row][len(opening[0].encode()) :]
    return list(map(_MENTION.findall, texts))


def _qualify(fields: dict[str, Any], prefixes: list[bytes]) -> None:
    for name in fields.keys() & {"actor", "target", "id", "ref"}:
        fields[name] = [
            each and prefix + each for prefix, each in zip(prefixes, fields[name], strict=True)
        ]
    if "mentions" in fields:
        rows = zip(prefixes, fields["mentions"], strict=True)
        fields["mentions"] = [users and [prefix + each for each in users] for prefix, users in rows]
