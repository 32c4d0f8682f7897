"""Who a table's rows name: the actor, the target and the mentions, as ids or as handles."""

import re
from typing import Any, Literal

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.events.validation import ID_TOO_LONG, MAX_ID_BYTES
from swaywatch.consumers.formats.platforms.common import OPENING_HANDLES, REPLY
from swaywatch.consumers.formats.tables.header import names_ids
from swaywatch.consumers.formats.tables.ids import NO_VALUE, id_column
from swaywatch.consumers.formats.tables.sheets import Sheet

Ids = Literal["handles", "exact"]

_HANDLE = re.compile(r"@?(?!\d+$)[\w.@-]+")
_MENTION = re.compile(rb"@(?<!\w@)(\w+)")
_MENTION_WITH_DOMAIN = re.compile(rb"@(?<!\w@)(\w+(?:[.@-]\w+)*)")
_LISTED = re.compile(r"""[^\s,;|\[\]"']+""")
_HANDLE_IN_OBJECT = re.compile(r"""["'](?:screen_name|username|acct)["']\s*:\s*["']([^"']+)""")
_ID_IN_OBJECT = re.compile(r"""["']id["']\s*:\s*["']?([^"',}\s]+)""")


class Accounts:
    """Reads the accounts in a table, either all as handles or all as exact ids.

    Handles lose their capitals and their @. Unless `given` says which, the table's content does.
    """

    def __init__(self, first: Sheet, given: Ids | None) -> None:
        self._places = places = first.header.places
        heading = first.header.names[places["actor"]]
        actors = first.column(places["actor"])
        could_be_handles = not names_ids(heading) and any(map(_HANDLE.fullmatch, actors))
        # Under `actor`, as in a canonical event, ids are opaque until an @ shows otherwise.
        self._undecided = given is None and could_be_handles and heading.lower() == "actor"
        if given:
            self._are_handles = given == "handles"
        else:
            self._are_handles = could_be_handles and not self._undecided
        self._had_capitals = False
        have_domains = sum("." in actor for actor in actors) > len(actors) / 2
        self._mention = _MENTION_WITH_DOMAIN if have_domains else _MENTION

    def ends(self, sheet: Sheet) -> dict[str, Any]:
        """Return the `actor` column and, if the table has one, the `target` column."""
        if self._undecided:
            self._look_for_handles(sheet)
        return {
            name: id_column(sheet, self._places[name], self._are_handles, optional=name == "target")
            for name in ("actor", "target")
            if name in self._places
        }

    def mentions(self, sheet: Sheet, fields: dict[str, Any]) -> list[list[bytes]] | None:
        """Return whom each row mentions, by its own column or else by the handles in its text.

        None means that the table cannot tell. Repeats, and the mentions of a repost, are dropped
        later like those of any event.
        """
        if "mentions" in self._places:
            return sheet.converted(self._places["mentions"], "mentions", self._listed)
        if not (self._are_handles and "text" in fields):
            return None
        texts, kinds = fields["text"], fields["kind"]
        lowered = list(map(bytes.lower, map(str.encode, texts)))
        # With no target, the handles that open a reply are all that says whom it answers.
        if REPLY in kinds:
            for row, target in enumerate(fields.get("target", ())):
                if target and kinds[row] == REPLY:
                    opening = OPENING_HANDLES.match(texts[row])
                    if opening:
                        lowered[row] = lowered[row][len(opening[0].encode()) :]
        return list(map(self._mention.findall, lowered))

    def _look_for_handles(self, sheet: Sheet) -> None:
        def cells(field: str) -> list[str]:
            return sheet.column(self._places.get(field))

        ends = " ".join(cells("actor") + cells("target"))
        said = " ".join(cells("mentions") + cells("text"))
        if not _MENTION.search(f"{ends} {said}".encode()):
            self._had_capitals |= ends != ends.lower()
        elif self._had_capitals:
            raise UsageError(
                f"{sheet.origin} has @handles only from about {sheet.place(0)} on, after its ids "
                "were read as written: give --ids handles or --ids exact."
            )
        else:
            self._undecided = False
            self._are_handles = True

    def _listed(self, cell: str) -> list[bytes]:
        if cell in NO_VALUE:
            return []
        in_object = _HANDLE_IN_OBJECT if self._are_handles else _ID_IN_OBJECT
        pattern = in_object if "{" in cell else _LISTED
        users = pattern.findall(cell)
        if "{" in cell and not users:
            raise ValueError(f"lists objects without {'handles' if self._are_handles else 'ids'}")
        if max(map(len, users), default=0) > MAX_ID_BYTES:
            raise ValueError(f"holds an id that {ID_TOO_LONG}")
        if self._are_handles:
            return [user.lower().lstrip("@").encode() for user in users]
        return [user.encode() for user in users]
