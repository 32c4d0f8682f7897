"""What `select` and `backtest` print with --json."""

from swaywatch.daemon.results.messages import GraphSize, Omissible, Part, Seed


class Simulated(Part):
    """The mean size of simulated cascades, seeds included, and its standard error."""

    model: str
    runs: int
    mean: float
    error: float


class Seconds(Part):
    """How long it took to load the graph, and to choose the seeds."""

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
    """The people reached in the hop after one window: by its seeds, and by two yardsticks."""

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
