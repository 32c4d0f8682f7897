"""What `select` and `backtest` print with --json."""

from swaywatch.daemon.results.messages import GraphSize, Omissible, Part, Seed


class Simulated(Part):
    model: str
    runs: int
    mean: float
    error: float


class Seconds(Part):
    load: float
    select: float


class StaticSeeds(Part):
    """What `select` prints for each selector."""

    selector: str
    graph: GraphSize
    spread: float
    guarantee: Omissible[float] = None
    simulated: Omissible[Simulated] = None
    seeds: list[Seed]
    seconds: Seconds


class WindowScore(Part):
    end: str
    reached: int
    leaderboard: int
    hindsight: int


class Verdict(Part):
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
