"""Seed sets, as subscribers and scripts receive them."""

from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from swaywatch.consumers.times import parse_time

Value = TypeVar("Value")
Omissible = Annotated[Value | None, Field(exclude_if=lambda value: value is None)]
"""A field that is left out where it does not apply."""


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, serialize_by_alias=True)


class Span(_Part):
    start: str
    end: str


class GraphSize(_Part):
    users: int
    links: int
    events: int


class Opinion(_Part):
    positive: float
    negative: float
    unknown: float


class Seed(_Part):
    rank: int
    user: str
    name: str | None
    gain: float
    audience: int
    opinion: Opinion | None
    role: Omissible[str] = None
    community: Omissible[int] = None
    watched: Omissible[bool] = None


class Change(_Part):
    entered: list[str]
    exited: list[str]
    overlap: float


class SeedSet(_Part):
    version: Literal["swaywatch.seeds/1"] = Field(default="swaywatch.seeds/1", alias="schema")
    id: str
    campaign: str
    selector: str
    scenario: str
    measure: str
    window: Span
    warming_up: bool
    partial: bool
    graph: GraphSize
    spread: float
    guarantee: Omissible[float] = None
    seeds: list[Seed]
    shift: Change | None

    @property
    def key(self) -> str:
        return key_of(self.campaign, self.selector, self.scenario)

    @property
    def end(self) -> int:
        return parse_time(self.window.end)


class Simulated(_Part):
    model: str
    runs: int
    mean: float
    error: float


class Seconds(_Part):
    load: float
    select: float


class StaticSeeds(_Part):
    """What `select` prints for each selector."""

    selector: str
    graph: GraphSize
    spread: float
    guarantee: Omissible[float] = None
    simulated: Omissible[Simulated] = None
    seeds: list[Seed]
    seconds: Seconds


class WindowScore(_Part):
    end: str
    reached: int
    leaderboard: int
    hindsight: int


class Verdict(_Part):
    """What `backtest` prints for each selector."""

    campaign: str
    scenario: str
    selector: str
    windows: int
    reached: int
    leaderboard: int
    hindsight: int
    ratio: float | None
    interval: tuple[float, float] | None
    of_hindsight: float | None
    turnover: float | None
    by_window: list[WindowScore]


def key_of(campaign: str, selector: str, scenario: str) -> str:
    return f"{campaign}/{selector}/{scenario}"
