"""The accounts in a table's columns, all as ids or all as handles, so that none is two."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swaywatch.consumers.base.arrays import Bools, Ints, starts_run
from swaywatch.consumers.base.errors import quote
from swaywatch.consumers.events.validation import ID_TOO_LONG, MAX_ID_BYTES
from swaywatch.consumers.formats.rounded_ids import ROUNDED, why_rounded
from swaywatch.consumers.formats.tables import cells, words
from swaywatch.consumers.formats.tables.cells import TEXT, Cells
from swaywatch.consumers.formats.tables.columns.layout import Form, Layout
from swaywatch.consumers.formats.tables.columns.samples import fullest
from swaywatch.consumers.formats.tables.headings import ACCOUNT_FIELDS
from swaywatch.consumers.formats.tables.options import Ids
from swaywatch.consumers.formats.tables.sheets import Sheet

_SEPARATORS = ",;|"
_ERROR = r"^#[A-Z/0]+[!?]$"  # Such as #NAME?, which Excel makes of some handles.


class Listed(NamedTuple):
    """Any number of accounts for each row. The rows ascend."""

    rows: Ints
    accounts: Cells

    @classmethod
    def of(cls, column: Cells) -> "Listed":
        """Return the cells that are filled."""
        rows = np.flatnonzero(cells.filled(column))
        return cls(rows, column if len(rows) == len(column) else column.take(rows))

    @classmethod
    def merged(cls, *lists: "Listed") -> "Listed":
        """Return for each row the accounts of one list after those of the other."""
        rows = np.concatenate([each.rows for each in lists])
        order = np.argsort(rows, kind="stable")
        return cls(rows[order], pa.concat_arrays([each.accounts for each in lists]).take(order))

    def where(self, kept: Bools) -> "Listed":
        """Return the marked entries."""
        return self if kept.all() else Listed(self.rows[kept], self.accounts.filter(pa.array(kept)))

    def firsts(self, count: int) -> Cells:
        """Return a cell for each of `count` rows, with its first account."""
        first = self.where(starts_run(self.rows))
        if len(first.rows) == count:
            return first.accounts
        places = np.full(count, -1)
        places[first.rows] = np.arange(len(first.rows))
        return first.accounts.take(pa.array(places, mask=places < 0)).fill_null("")


class Accounts:
    """Reads the columns that name accounts, and translates between ids and handles."""

    def __init__(self, sheet: Sheet, layout: Layout, given: Ids | None) -> None:
        self._sheet = sheet
        self._columns = layout.accounts
        self._read: dict[tuple[str, Form], Listed] = {}
        self.form = _form_for(sheet, layout, given)
        """How events name accounts."""
        self.knows_handles = any("handle" in forms for forms in layout.accounts.values())
        self._folds = given == "handles" or (given is None and _have_no_case(sheet, layout))
        if self.form == "handle":
            self.knows_handles = self._folds
        self._folds_ids = given == "handles" and self.form == "id"
        self._ids = self._handles = cells.blank(0)
        for name, forms in layout.accounts.items():
            if len(forms) == 2:
                self._learn_from(name)

    def first(self, name: str) -> Cells:
        """Return each row's first account in a field."""
        count = len(self._sheet)
        forms = sorted(self._columns.get(name, ()), key=lambda form: form != self.form)
        found = cells.blank(count)
        for form in forms:
            written = cells.only(self.written(name, form).firsts(count), ~cells.filled(found))
            found = cells.first_filled(self._translated(written, form), found)
        return found

    def every(self, name: str) -> Listed:
        """Return all the accounts that a field lists."""
        forms = self._columns.get(name, {})
        form = self.form if self.form in forms or not forms else next(iter(forms))
        rows, written = self.written(name, form)
        accounts = self._translated(written, form)
        return Listed(rows, accounts).where(cells.filled(accounts))

    def written(self, name: str, form: Form) -> Listed:
        """Return a field's ids, or its handles, as the table has them."""
        place = self._columns.get(name, {}).get(form)
        if place is None:
            return Listed.of(cells.blank(0))
        if (name, form) not in self._read:
            self._read[name, form] = self._checked(self._listed(name, place, form), name, form)
        return self._read[name, form]

    def learn(self, ids: Cells, handles: Cells) -> None:
        """Note that each id goes with the handle beside it. An earlier pair counts more."""
        known = pa.array(cells.filled(ids) & cells.filled(handles))
        self._ids = pa.concat_arrays([self._ids, ids.filter(known)])
        self._handles = pa.concat_arrays([self._handles, handles.filter(known)])

    def of_handles(self, handles: Cells) -> Cells:
        """Return the accounts that have these handles. One with no known id stands as `@handle`."""
        if not self.knows_handles:
            return cells.blank(len(handles))
        return self._translated(handles, "handle")

    def handles_of(self, accounts: Cells) -> Cells:
        """Return the handle of each id, where it is known."""
        return cells.looked_up(accounts, self._ids, self._handles)

    def _translated(self, written: Cells, form: Form) -> Cells:
        if form == "id" and self.form == "id":
            return _folded(written) if self._folds_ids else written
        if self.form == "handle":
            handles = self.handles_of(written) if form == "id" else written
            if form == "id" and "id" in self._columns["actor"]:
                # No row pairs it with a handle, so it has not posted and can stand as its id.
                handles = cells.first_filled(handles, written)
            return _folded(handles) if self._folds else handles
        handles = _folded(written)
        strangers = pc.utf8_replace_slice(handles, 0, 0, "@")
        ids = cells.looked_up(handles, _folded(self._handles), self._ids)
        return cells.first_filled(ids, cells.only(strangers, cells.filled(handles)))

    def _learn_from(self, name: str) -> None:
        """Two lists go together only in the rows in which they are equally long."""
        lists = self.written(name, "id"), self.written(name, "handle")
        counts = [np.bincount(each.rows, minlength=len(self._sheet)) for each in lists]
        ids, handles = (each.where((counts[0] == counts[1])[each.rows]) for each in lists)
        self.learn(ids.accounts, pc.utf8_ltrim(handles.accounts, "@"))

    def _listed(self, name: str, place: int, form: Form) -> Listed:
        sheet = self._sheet
        column = sheet.text(place) if name == "actor" else sheet.values(place)
        if name not in ("actor", "target"):
            column = without_zeros(column)
        listed, separators = Listed.of(column), self._separators(name)
        has_addresses = cells.holds_any(listed.accounts, "@") and cells.holds_any(
            listed.accounts, " ", "<"
        )
        if not (has_addresses or cells.holds_any(listed.accounts, "[", "{", "/", "(", *separators)):
            return listed
        lists, numbers = cells.each_distinct(
            listed.accounts, lambda cell: words.accounts_in(cell, form, separators)
        )
        taken = pa.array(lists, pa.large_list(TEXT)).take(numbers)
        return Listed(listed.rows[taken.value_parent_indices().to_numpy()], taken.flatten())

    def _separators(self, name: str) -> str:
        """A mark that the actors' own names hold, as in `Lee, Ann`, parts no accounts."""
        if name == "actor":
            return ""
        marks = f"{_SEPARATORS} " if name == "mentions" else _SEPARATORS
        actors = "".join(self._sheet.sample(min(self._columns["actor"].values())))
        return "".join(mark for mark in marks if mark not in actors or "{" in actors)

    def _checked(self, listed: Listed, name: str, form: Form) -> Listed:
        """Drop what cannot be an account. That costs its row, unless another column names it."""
        accounts = without_decimals(listed.accounts)
        if form == "id" and len(accounts) and accounts[0].as_py().startswith("x"):
            accounts = pc.replace_substring_regex(
                accounts, r"^x(\d+)$", r"\1"
            )  # As rtweet has them.
        is_odd = cells.lengths(accounts) > MAX_ID_BYTES
        if cells.holds_any(accounts, ".", ",", "+", "#", "\n", "\ufffd"):
            is_odd |= cells.matching(accounts, f"{ROUNDED}|{_ERROR}|\n|\ufffd")
        if is_odd.any() and name != "mentions" and len(self._columns[name]) == 1:
            rows, odd = Listed(listed.rows, accounts).where(is_odd)
            causes = dict(zip(rows.tolist(), map(_why_odd, odd.to_pylist()), strict=True))
            self._sheet.reject(np.isin(np.arange(len(self._sheet)), rows), causes.__getitem__)
        return Listed(listed.rows, accounts).where(~is_odd)


def without_decimals(ids: Cells) -> Cells:
    """Return `12.0` as `12`: pandas writes a column of integers with gaps as floats."""
    if not cells.holds_any(ids, ".0"):
        return ids
    return pc.replace_substring_regex(ids, r"^(\d{1,15})\.0$", r"\1")


def without_zeros(references: Cells) -> Cells:
    """Empty the cells in which 0, -1 or False says that nothing is referred to."""
    if cells.is_blank(references):
        return references
    return cells.only(
        references, ~cells.among(references, ["0", "0.0", "-1", "False", "FALSE", "false"])
    )


def _why_odd(account: str) -> str:
    if len(account.encode()) > MAX_ID_BYTES:
        return f"an id {ID_TOO_LONG}"
    if "\n" in account:
        return f"the id {quote(account)} holds a line break"
    if "\ufffd" in account:
        return f"the id {quote(account)} is damaged or cut off; if all are, name the --encoding"
    if re.match(_ERROR, account):
        return f"the id {quote(account)} is a spreadsheet's error, and no account"
    return why_rounded(account)


def _form_for(sheet: Sheet, layout: Layout, given: Ids | None) -> Form:
    """Take ids if every link has one, and else handles if a column or the text gives those."""
    actors = layout.accounts["actor"]
    whole = fullest(sheet, actors.values()) if len(actors) > 1 else actors.values()
    usable = [form for form, place in actors.items() if place in whole]
    if len(usable) == 1:
        return usable[0]
    if given or sheet.header.tool.has_ids:
        return "handle" if given == "handles" else "id"
    # Columns that happen to be empty count too, or two days' files could differ.
    header, links = sheet.header, []
    for name in ACCOUNT_FIELDS[1:]:
        headings = [header.words[place] for place in header.candidates(name)]
        only_names = headings and all(each.endswith(("name", "sn", "url")) for each in headings)
        if name in layout.accounts or only_names:
            links.append(layout.accounts.get(name, {"handle": 0}))
    are_display_names = (
        sum(" " in each for each in sheet.sample(actors["handle"]) if "{" not in each) > 1
    )
    has_text = "text" in layout.others and not are_display_names
    needs_the_text = has_text and not header.candidates("mentions")
    if not needs_the_text and all("id" in forms for forms in links):
        return "id"
    return "handle" if has_text or all("handle" in forms for forms in links) else "id"


def _have_no_case(sheet: Sheet, layout: Layout) -> bool:
    """Under `actor`, as in a canonical event, names are opaque unless an @ shows otherwise."""
    place = layout.accounts["actor"].get("handle")
    if place is None:
        return True
    if sheet.header.words[place] != "actor":
        return any(
            re.fullmatch(r"(?s)@?[\w.@-]+|[\[{h].*[/:].*", each) for each in sheet.sample(place)
        )
    places = [each for forms in layout.accounts.values() for each in forms.values()]
    columns = [sheet.text(each) for each in (*places, layout.others.get("text"))]
    return any(
        cells.holds_any(each, "@") and cells.matching(each, r"(^|\W)@\w").any() for each in columns
    )


def _folded(handles: Cells) -> Cells:
    lowered = pc.utf8_lower(handles) if cells.is_beyond_ascii(handles) else pc.ascii_lower(handles)
    return pc.utf8_ltrim(lowered, "@") if cells.holds_any(lowered, "@") else lowered
