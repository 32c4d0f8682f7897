"""The @handles in texts, and where they stand."""

import numpy as np
import pyarrow.compute as pc

from swaywatch.consumers.base.arrays import Bools, Bytes, Ints
from swaywatch.consumers.base.kernels import kernel
from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.formats.tables import cells
from swaywatch.consumers.formats.tables.accounts import Listed
from swaywatch.consumers.formats.tables.cells import Cells

_REPOST = r"^RT @(?P<handle>[\w=+/]+(?:[.@-]\w+)*):?\s*"
_IS_WORD = np.array([bytes([byte]).isalnum() or byte == ord("_") for byte in range(256)])
_IS_JOINT = np.isin(np.arange(256), list(b".@-"))
_AT, _SPACE = b"@ "


def split_reposts(texts: Cells) -> tuple[Cells, Cells]:
    """Return the handle of each text that opens with `RT @handle:`, and the texts without that."""
    is_repost = pc.starts_with(texts, "RT @")
    if not is_repost.true_count:
        return cells.blank(len(texts)), texts
    reposts = texts.filter(is_repost)
    handles = pc.struct_field(pc.extract_regex(reposts, _REPOST), "handle").fill_null("")
    rests = pc.replace_substring_regex(reposts, _REPOST, "", max_replacements=1)
    return (
        pc.replace_with_mask(cells.blank(len(texts)), is_repost, handles.cast(cells.TEXT)),
        pc.replace_with_mask(texts, is_repost, rests),
    )


def handles_in(texts: Cells, have_domains: bool) -> tuple[Listed, Bools]:
    """Return the handles in each text, and mark those of the run that opens it."""
    strings = cells.strings_of(texts)
    starts = np.flatnonzero(strings.data == _AT)
    rows = np.searchsorted(strings.offsets, starts, side="right") - 1
    joints = _IS_JOINT if have_domains else np.zeros_like(_IS_JOINT)
    ends, opens = _measure(strings.data, strings.offsets, rows, starts, _IS_WORD, joints)
    found = ends > starts + 1
    handles = Strings.cut(strings.data, starts[found] + 1, ends[found])
    return Listed(rows[found], cells.cells_of(handles)), opens[found]


@kernel
def _measure(
    data: Bytes, offsets: Ints, rows: Ints, starts: Ints, is_word: Bools, is_joint: Bools
) -> tuple[Ints, Bools]:
    """Return where the handle at each @ ends, and whether only handles and space come before it."""
    ends, opens = starts.copy(), np.zeros(len(starts), np.bool_)
    run_end = 0
    for index in range(len(starts)):
        first, limit, at = offsets[rows[index]], offsets[rows[index] + 1], starts[index]
        if at > first and is_word[data[at - 1]]:  # It is inside an address.
            continue
        end = at + 1
        while end < limit and (
            is_word[data[end]]
            or (is_joint[data[end]] and at + 1 < end < limit - 1 and is_word[data[end + 1]])
        ):
            end += 1
        ends[index] = end
        if at in (first, run_end) and (end == limit or data[end] <= _SPACE):
            opens[index], run_end = True, end
            while run_end < limit and data[run_end] <= _SPACE:
                run_end += 1
    return ends, opens
