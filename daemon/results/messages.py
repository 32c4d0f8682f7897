"""Seed sets and shifts, as subscribers and scripts receive them."""

from collections.abc import Set
from enum import StrEnum
from functools import lru_cache
from typing import Annotated, ClassVar, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from swaywatch.consumers.base.times import parse_time
from swaywatch.selection.choices import key_of

_time_of = lru_cache(4096)(parse_time)

Value = TypeVar("Value")
Omissible = Annotated[Value | None, Field(exclude_if=lambda value: value is None)]
"""A field that is left out where it does not apply."""


class Part(BaseModel):
    """A piece of a message. It never changes once it is made."""

    model_config = ConfigDict(frozen=True, serialize_by_alias=True)


class Span(Part):
    """A window: from `start` up to, but not including, `end`."""

    start: str
    end: str


class GraphSize(Part):
    """The users on a window's links, its distinct links, and the events that count in it."""

    users: int
    links: int
    events: int


class Opinion(Part):
    """An account's opinion, as three masses that add up to 1."""

    positive: float
    negative: float
    unknown: float


class Seed(Part):
    """One account of a seed set."""

    rank: int
    user: str
    name: str | None
    gain: float
    audience: int
    opinion: Opinion | None
    role: Omissible[str] = None
    community: Omissible[int] = None
    watched: Omissible[bool] = None


class Change(Part):
    """How a set differs from the previous one of its key."""

    entered: list[str]
    exited: list[str]
    overlap: float


class _Message(Part):
    kind: ClassVar[str]
    """Ends the name of its topic."""

    version: str = Field(alias="schema")
    id: str
    campaign: str
    selector: str
    scenario: str

    @property
    def key(self) -> str:
        return key_of(self.campaign, self.selector, self.scenario)


class SeedSet(_Message):
    """The accounts that one selector chose for one scenario of one window, best first."""

    kind = "seeds"

    version: Literal["swaywatch.seeds/1"] = Field(default="swaywatch.seeds/1", alias="schema")
    measure: str
    window: Span
    warming_up: bool
    partial: bool
    whole: Omissible[bool] = None
    graph: GraphSize
    spread: float
    guarantee: Omissible[float] = None
    seeds: list[Seed]
    shift: Change | None

    @property
    def end(self) -> int:
        """The window's end, in microseconds."""
        return _time_of(self.window.end)

    @property
    def tag(self) -> str:
        """Tells the message from others of its key and window."""
        return ""

    def users(self) -> list[str]:
        """Return the ids of the accounts that it names."""
        exited = self.shift.exited if self.shift else []
        return [seed.user for seed in self.seeds] + exited

    def without(self, users: Set[str]) -> Self:
        """Leave these accounts out. The others keep their ranks."""
        if users.isdisjoint(self.users()):
            return self
        change = self.shift and Change(
            entered=[user for user in self.shift.entered if user not in users],
            exited=[user for user in self.shift.exited if user not in users],
            overlap=self.shift.overlap,
        )
        seeds = [seed for seed in self.seeds if seed.user not in users]
        return self.model_copy(update={"seeds": seeds, "shift": change})


class ShiftType(StrEnum):
    """What has changed."""

    ENTERED = "entered"
    LEFT = "left"
    LEADER_CHANGED = "leader_changed"
    OPINION_FLIPPED = "opinion_flipped"
    RESHUFFLE = "reshuffle"


class Shift(_Message):
    """A change among the leading accounts that chance does not explain."""

    kind = "shifts"

    version: Literal["swaywatch.shift/1"] = Field(default="swaywatch.shift/1", alias="schema")
    window: Span
    type: ShiftType
    user: str | None
    name: str | None
    rank: int | None
    previous_rank: int | None
    audience: int | None
    usual_audience: int | None
    stance: Omissible[str] = None
    watched: Omissible[bool] = None
    summary: str

    @property
    def end(self) -> int:
        """The window's end, in microseconds."""
        return _time_of(self.window.end)

    @property
    def tag(self) -> str:
        """Tells the message from others of its key and window."""
        return self.type if self.user is None else f"{self.type}/{self.user}"

    def users(self) -> list[str]:
        """Return the ids of the accounts that it names."""
        return [] if self.user is None else [self.user]

    def without(self, users: Set[str]) -> Self | None:
        """Return the shift, unless it is about one of these accounts."""
        return None if self.user in users else self


Message = SeedSet | Shift
_ANY_MESSAGE: TypeAdapter[Message] = TypeAdapter(
    Annotated[Message, Field(discriminator="version")], config={"defer_build": True}
)


def message_from(text: str | bytes) -> Message:
    """Read a seed set or a shift from its JSON."""
    return _ANY_MESSAGE.validate_json(text)


def text_without(text: str | bytes, users: Set[str]) -> str | None:
    """Return a message's JSON without these accounts, or None if it is about one of them."""
    message = message_from(text).without(users)
    return message.model_dump_json() if message else None
