"""What one hop's events change in a window."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from swaywatch.consumers.base.arrays import Bools, Bytes, Hashes, Int32s, Ints
from swaywatch.consumers.base.strings import Strings
from swaywatch.consumers.base.table import Table


@dataclass(frozen=True, eq=False)
class Acts(Table):
    """A listener acted on an influencer. Rows are in time order."""

    influencer: Strings
    listener: Strings
    kind: Bytes
    time: Ints
    event: Hashes
    campaigns: Hashes


@dataclass(frozen=True, eq=False)
class Statements(Table):
    """An author said something with an opinion in it, or someone passed it on."""

    author: Strings
    post: Hashes
    is_copy: Bools
    """The score is from a repost's copy of the text, which may be cut short."""
    positive: Int32s
    negative: Int32s
    time: Ints
    event: Hashes
    campaigns: Hashes


@dataclass(frozen=True, eq=False)
class Remarks(Table):
    """Someone posted, or used a hashtag. They go by hash, as they may be on no link yet."""

    author: Hashes
    is_post: Bools
    topics: Hashes
    time: Ints
    event: Hashes
    campaigns: Hashes

    @classmethod
    def empty(cls) -> Remarks:
        """Return a table with no rows."""
        none = np.empty(0, np.uint64)
        return cls(none, np.empty(0, np.bool_), none, np.empty(0, np.int64), none, none)


@dataclass(frozen=True, eq=False)
class Tally(Table):
    """One row per event that counts."""

    time: Ints
    campaigns: Hashes


@dataclass(frozen=True)
class Pane:
    """The settled rows of one hop, and the hashed ids of the events that it deletes."""

    number: int
    tally: Tally
    acts: Acts
    statements: Statements
    remarks: Remarks
    unfollows: Acts
    deleted: Hashes

    def for_campaign(self, index: int) -> Pane:
        """Keep only the rows of the campaign at this index. Unfollows and deletes all stay."""
        bit = np.uint64(1 << index)
        return replace(
            self,
            tally=self.tally.where(self.tally.campaigns & bit != 0),
            acts=self.acts.where(self.acts.campaigns & bit != 0),
            statements=self.statements.where(self.statements.campaigns & bit != 0),
            remarks=self.remarks.where(self.remarks.campaigns & bit != 0),
        )
