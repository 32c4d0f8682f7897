"""What each row of a table is: its kind, the post it refers to, its target and its mentions."""

import re

import numpy as np
import pyarrow.compute as pc

from swaywatch.consumers.base.arrays import Bools, Hashes, Ints, starts_run
from swaywatch.consumers.base.errors import quote
from swaywatch.consumers.events.event import KIND_NAMES, Kind
from swaywatch.consumers.formats.rounded_ids import ROUNDED
from swaywatch.consumers.formats.tables import cells, words
from swaywatch.consumers.formats.tables.accounts import (
    Accounts,
    Listed,
    without_decimals,
    without_zeros,
)
from swaywatch.consumers.formats.tables.cells import Cells
from swaywatch.consumers.formats.tables.columns.layout import Layout
from swaywatch.consumers.formats.tables.handles import handles_in, split_reposts
from swaywatch.consumers.formats.tables.headings import OF_REDDIT
from swaywatch.consumers.formats.tables.sheets import Sheet

# For each kind, its fields: the account, the post and the flag. A row is the first that fits.
_FIELDS = {
    Kind.REPOST: ("repost_of", "repost_ref", "is_repost"),
    Kind.REPLY: ("reply_to", "reply_ref", "is_reply"),
    Kind.QUOTE: ("quote_of", "quote_ref", "is_quote"),
}
_UNKNOWN = -2


class Links:
    """Each attribute has an entry for each row of the sheet."""

    def __init__(
        self, sheet: Sheet, layout: Layout, accounts: Accounts, default_kind: Kind
    ) -> None:
        """`default_kind` is for rows that have a target, where nothing tells their kind."""
        self._sheet = sheet
        self._layout = layout
        self._accounts = accounts
        self._reposted, self.text = split_reposts(sheet.text(layout.others.get("text")))
        have_domains = _have_domains(sheet, layout)
        searched = self.text if accounts.knows_handles else cells.blank(len(sheet))
        self._handles, self._opens = handles_in(searched, have_domains)
        self._opening = self._handles.where(self._opens).firsts(len(sheet))
        self.id = self._post_ids("id")
        self._has_post_zero = bool(cells.among(self.id, ["0"]).any())
        self._refs = {kind: self._post_ids(fields[1]) for kind, fields in _FIELDS.items()}
        self._learn_handles()
        self.actor = accounts.first("actor")
        self.is_by_nobody = self._are_nobody(self.actor)
        self._given_targets = accounts.first("target")
        self.kind = self._kinds(default_kind)
        self.ref = self._by_kind(self._refs, self._post_ids("ref"))
        targets = self._targets()
        self.target = cells.only(targets, ~self._are_nobody(targets))

    def mentions(self) -> Listed:
        """Return whom each row mentions. The handles that open a reply are the platform's doing."""
        accounts, kind = self._accounts, self.kind
        in_text = Listed(self._handles.rows, accounts.of_handles(self._handles.accounts))
        is_automatic = (
            self._opens & ((kind == Kind.REPLY) & cells.filled(self.target))[in_text.rows]
        )
        forms = self._layout.accounts.get("mentions")
        if forms and (accounts.form in forms or "handle" in forms or cells.is_blank(self.text)):
            named = accounts.every("mentions")
            automatic, meant = (
                _keys(in_text.where(is_automatic)),
                _keys(in_text.where(~is_automatic)),
            )
            named = named.where(~np.isin(_keys(named), np.setdiff1d(automatic, meant)))
        else:
            named = in_text.where(~is_automatic)
        if self._sheet.header.tool.lists_every_link:
            return Listed.of(cells.blank(0))
        if "quote_of" in self._layout.accounts:
            quoted = cells.only(accounts.first("quote_of"), kind == Kind.REPLY)
            named = Listed.merged(named, Listed.of(quoted))
        return named.where((kind != Kind.REPOST)[named.rows])

    def further_targets(self) -> Listed:
        """Return the targets after the first, in the cells that list several."""
        listed = self._accounts.every("target")
        return listed.where(~starts_run(listed.rows))

    def _are_nobody(self, accounts: Cells) -> Bools:
        """Mark Reddit's deleted authors, who are not one account. PRAW writes them as `None`."""
        names = ["[deleted]"]
        if not set(OF_REDDIT).isdisjoint(self._sheet.header.words):
            names.append("none")
        if not cells.holds_any(accounts, *names):
            return np.zeros(len(accounts), np.bool_)
        return cells.among(accounts, names)

    def _post_ids(self, name: str) -> Cells:
        """A rounded id is dropped. Reddit's `parent_id` has a prefix that its `id` may lack."""
        others = self._layout.others
        ids = without_decimals(self._sheet.values(others.get(name)))
        if name != "id" and not self._has_post_zero:
            ids = without_zeros(ids)
        if cells.holds_any(ids, ".", ",", "+"):
            ids = cells.only(ids, ~cells.matching(ids, ROUNDED))
        if "ref" in others and cells.holds_any(ids, "t1_", "t3_"):
            ids = pc.replace_substring_regex(ids, "^t[13]_", "")
        return ids

    def _learn_handles(self) -> None:
        """A text names by handle the account that a column names by id."""
        accounts, count = self._accounts, len(self._sheet)
        if "id" in self._layout.accounts.get("repost_of", ()):
            accounts.learn(accounts.written("repost_of", "id").firsts(count), self._reposted)
        if "id" in self._layout.accounts.get("reply_to", ()):
            answered = accounts.written("reply_to", "id").firsts(count)
            is_own = cells.marks_of(
                pc.equal(answered, accounts.written("actor", "id").firsts(count))
            )
            accounts.learn(cells.only(answered, ~is_own), self._opening)

    def _kinds(self, default_kind: Kind) -> Ints:
        sheet, targets = self._sheet, self._given_targets
        given = self._given_kinds()
        has_target, says_repost = cells.filled(targets), cells.filled(self._reposted)
        kinds = np.where(has_target, default_kind, Kind.POST)
        kinds[self._is_filled("ref")] = Kind.REPLY
        kinds = np.where(given == words.NO_KIND, kinds, given)
        is_open = (given == words.NO_KIND) | (given == Kind.POST)
        is_open |= (given == Kind.MENTION) & ~has_target  # Chats call every row a `message`.
        for kind, (account, ref, flag) in reversed(_FIELDS.items()):
            kinds[
                is_open & (self._is_filled(account) | self._is_filled(ref) | self._is_true(flag))
            ] = kind
        if says_repost.any():
            reposted = self._accounts.of_handles(self._reposted)
            is_on_other = (
                has_target
                & cells.filled(reposted)
                & cells.marks_of(pc.not_equal(targets, reposted))
            )
            could_be = is_open | (given == Kind.MENTION)
            kinds[says_repost & could_be & ~is_on_other] = Kind.REPOST
            if sheet.header.tool.lists_every_link:
                sheet.skip(
                    says_repost & is_on_other & (given == Kind.MENTION), "mention in a repost"
                )
        return kinds

    def _given_kinds(self) -> Ints:
        def kind_of(cell: str) -> int:
            try:
                return words.kind_of(cell)
            except ValueError:
                return _UNKNOWN

        if "kind" not in self._layout.others:
            return np.full(len(self._sheet), words.NO_KIND)
        column = self._sheet.text(self._layout.others["kind"])
        kinds, numbers = cells.each_distinct(
            column, lambda cell: words.NO_KIND if cell in cells.NO_VALUE else kind_of(cell)
        )
        given: Ints = np.array(kinds, np.int64)[numbers]
        self._sheet.reject(
            given == _UNKNOWN,
            lambda row: (
                f"kind {quote(column[row].as_py())} is not one of {', '.join(KIND_NAMES)}; "
                "`--columns kind=` ignores the column"
            ),
        )
        return given

    def _targets(self) -> Cells:
        """A column comes first, then the text's `RT`, the post's author, and a reply's opening."""
        accounts = self._accounts
        named = {kind: accounts.first(fields[0]) for kind, fields in _FIELDS.items()}
        authors = cells.looked_up(cells.only(self.ref, self.kind < Kind.POST), self.id, self.actor)
        reposted = cells.only(self._reposted, self.kind == Kind.REPOST)
        opening = cells.only(self._opening, self.kind == Kind.REPLY)
        return cells.first_filled(
            self._by_kind(named, self._given_targets),
            accounts.of_handles(reposted)
            if accounts.form == "handle"
            else cells.blank(len(authors)),
            authors,
            accounts.of_handles(reposted),
            accounts.of_handles(opening),
        )

    def _by_kind(self, own: dict[Kind, Cells], general: Cells) -> Cells:
        """Take each row's cell from its kind's column, or else from the one for all kinds."""
        columns = [cells.only(column, self.kind == kind) for kind, column in own.items()]
        # A table may have only `in_reply_to` columns, and use them for its likes and reposts too.
        is_other = (self.kind != Kind.POST) & (self.kind != Kind.MENTION)
        has_only_replies = not any(
            cells.filled(own[kind]).any() for kind in (Kind.REPOST, Kind.QUOTE)
        )
        is_stated = "kind" in self._layout.others
        last = cells.only(
            own[Kind.REPLY], is_other & ~cells.filled(self._reposted) & has_only_replies & is_stated
        )
        return cells.first_filled(general, *columns, last)

    def _is_filled(self, name: str) -> Bools:
        marks = np.zeros(len(self._sheet), np.bool_)
        for place in self._layout.used().get(name, ()):
            column = self._sheet.values(place)
            marks |= cells.filled(
                column if self._has_post_zero and name.endswith("ref") else without_zeros(column)
            )
        return marks

    def _is_true(self, flag: str) -> Bools:
        if flag not in self._layout.others:
            return np.zeros(len(self._sheet), np.bool_)
        return cells.among(
            pc.ascii_lower(self._sheet.text(self._layout.others[flag])), list(words.TRUE)
        )


def _have_domains(sheet: Sheet, layout: Layout) -> bool:
    """Say whether handles are like Bluesky's or Instagram's, which a dot or a dash does not end."""
    place = layout.accounts["actor"].get("handle")
    actors = [] if place is None else sheet.sample(place)
    joined = [actor for actor in actors if re.fullmatch(r"@?\w+([.@-]\w+)+", actor)]
    return len(joined) > len(actors) / 20


def _keys(listed: Listed) -> Hashes:
    keys: Hashes = cells.strings_of(listed.accounts).hashes() + listed.rows.astype(np.uint64)
    return keys
