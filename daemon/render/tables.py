"""Results as tables for people."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Protocol

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from swaywatch.consumers.base.errors import counted
from swaywatch.daemon.render.terminal import printable
from swaywatch.daemon.results.messages import Opinion, Seed, SeedSet, Shift
from swaywatch.daemon.results.reports import StaticSeeds, Verdict
from swaywatch.selection.choices import Scenario, SelectorName

_SHIFTS_SHOWN = 20
_LEGEND = """\
Spread: the people that a set should reach in two steps. Gain: what an account adds to that.
Audience: who acted on the account. Positive, negative: its opinion."""
_LEGEND_OF_WINDOWS = f"{_LEGEND} New: not in the set before."
_SHIFTS_BESIDE_WHOLE = "Shifts: what changed along the way. Their ranks are those of that time."
_TITLES: dict[str, str] = {
    Scenario.ANY: "Widest reach",
    Scenario.POSITIVE: "Advocates",
    Scenario.NEGATIVE: "Detractors",
    Scenario.POSITIVE_POSITIVE: "Advocates heard by the friendly",
    Scenario.POSITIVE_NEGATIVE: "Advocates heard by sceptics",
}


class Named(Protocol):
    """An account in a result."""

    @property
    def user(self) -> str:
        """Its id."""

    @property
    def name(self) -> str | None:
        """Its handle, if one is known."""


def print_tables(sets: Iterable[SeedSet], rows: int) -> None:
    """Print the top `rows` seeds of each set, under a heading for each window."""
    console = new_console()
    for heading, group in groupby(sets, _heading):
        console.print(heading, style="bold")
        for seed_set in group:
            title = _TITLES.get(seed_set.scenario, seed_set.scenario)
            print_title(console, title, printable(seed_set.key), *_figures(seed_set))
            entered = set(seed_set.shift.entered if seed_set.shift else ())
            _print_seeds(console, seed_set.seeds, rows, entered)
        console.print()


def print_campaigns(
    campaigns: Iterable[str], sets: Sequence[SeedSet], shifts: Sequence[Shift], rows: int
) -> None:
    """Print each campaign's sets and shifts, and then what the columns mean."""
    for campaign in campaigns:
        print_tables([each for each in sets if each.campaign == campaign], rows)
        print_shifts([each for each in shifts if each.campaign == campaign])
    if not any(each.whole for each in sets):
        legend = _LEGEND_OF_WINDOWS
    elif shifts:
        legend = f"{_LEGEND}\n{_SHIFTS_BESIDE_WHOLE}"
    else:
        legend = _LEGEND
    new_console().print(legend, style="dim")


def print_shifts(shifts: Sequence[Shift]) -> None:
    """Print the last twenty of the shifts, if there are any."""
    if not shifts:
        return
    console, most = new_console(), _SHIFTS_SHOWN
    table = new_table("window end", "set", Column("shift", overflow="fold"))
    for each in shifts[-most:]:
        table.add_row(each.window.end, Text(printable(each.key)), Text(printable(each.summary)))
    details = []
    if len(shifts) > most:
        details.append(f"the last {most} of {len(shifts):,}; --json gives all")
    print_title(console, "Shifts", *details)
    console.print(table)
    console.print()


def print_static(result: StaticSeeds, rows: int) -> None:
    """Print the top `rows` seeds of a static graph."""
    console, figures = new_console(), _figures(result)
    if simulated := result.simulated:
        figures.append(
            f"simulated {simulated.model.upper()} spread {simulated.mean:,.1f} "
            f"± {simulated.error:,.1f}"
        )
    print_title(console, result.selector, *figures, f"{result.seconds.select:.3f} s")
    _print_seeds(console, result.seeds, rows, entered=None)


def print_verdicts(verdicts: Iterable[Verdict]) -> None:
    """Print a backtest, as one table for each campaign and scenario."""
    console = new_console()
    for (campaign, scenario), group in groupby(
        verdicts, lambda each: (each.campaign, each.scenario)
    ):
        rows = list(group)
        print_title(
            console,
            _TITLES[scenario],
            printable(f"{campaign}/{scenario}"),
            counted(rows[0].windows, "window"),
            f"{rows[0].hindsight:,} within reach by hindsight",
        )
        headings = "reached", "× leaderboard", "95% interval", "of hindsight", "turnover"
        columns = [Column(heading, justify="right") for heading in headings]
        table = new_table("selector", *columns)
        for each in rows:
            is_rival = each.interval and each.selector != SelectorName.LEADERBOARD
            table.add_row(
                each.selector,
                f"{each.reached:,}",
                _shown(each.ratio, ".3f"),
                " to ".join(f"{end:.3f}" for end in each.interval or ()) if is_rival else "-",
                _shown(each.of_hindsight, ".0%"),
                _shown(each.turnover, ".0%"),
            )
        console.print(table)
    console.print("\nReached: distinct people who acted on the seeds in the next hop.", style="dim")


def _shown(number: float | None, layout: str) -> str:
    return "-" if number is None else format(number, layout)


def new_console() -> Console:
    """Return a console that takes no text for markup."""
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 2000  # A file or pipe gets each id whole, on one line.
    return console


def new_table(*columns: Column | str) -> Table:
    """Return a table in the style of all the others."""
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)


def _figures(result: SeedSet | StaticSeeds) -> list[str]:
    figures = [f"spread {result.spread:,.1f}"]
    if result.guarantee is not None:
        figures.append(f"at least {result.guarantee:.2%} of the best")
    return figures


def print_title(console: Console, title: str, *details: str) -> None:
    """Print a bold title, and dim details after it."""
    console.print(Text.assemble((f"\n{title}", "bold cyan"), (f"  {', '.join(details)}", "dim")))


def _print_seeds(
    console: Console, seeds: Sequence[Seed], rows: int, entered: set[str] | None
) -> None:
    console.print(_table(seeds[:rows], entered) if seeds else "  nobody")
    if (more := len(seeds) - rows) > 0:
        console.print(f"  and {more} more", style="dim")


def _heading(seed_set: SeedSet) -> str:
    title = "Whole period" if seed_set.whole else "Window"
    notes = ""
    if seed_set.partial and not seed_set.whole:
        notes += " (partial)"
    if seed_set.warming_up:
        notes += " (warming up)"
    window, graph = seed_set.window, seed_set.graph
    sizes = map(counted, (graph.events, graph.users, graph.links), ("event", "user", "link"))
    return printable(f"{title} {window.start} to {window.end}{notes}") + f"\n{', '.join(sizes)}"


def _table(seeds: Sequence[Seed], entered: set[str] | None) -> Table:
    """`entered` is None for a static graph, which has no opinions and no past."""
    columns: list[tuple[Column, Callable[[Seed], str | Text]]] = [
        (Column("#", justify="right"), lambda seed: str(seed.rank)),
        (Column("account", overflow="fold"), account_text),
        (Column("gain", justify="right"), lambda seed: f"{seed.gain:,.2f}"),
        (Column("audience", justify="right"), lambda seed: f"{seed.audience:,}"),
    ]
    if seeds[0].role:
        columns.append((Column("role"), lambda seed: Text(printable(seed.role or ""))))
    if seeds[0].community:
        columns.append((Column("community", justify="right"), lambda seed: str(seed.community)))
    if entered is not None:
        columns += [
            (Column("positive", justify="right", style="green"), lambda s: _shares(s.opinion)[0]),
            (Column("negative", justify="right", style="red"), lambda s: _shares(s.opinion)[1]),
            (Column("", style="yellow"), lambda seed: _remarks(seed, entered)),
        ]
    table = new_table(*(column for column, _ in columns))
    for seed in seeds:
        table.add_row(*(cell(seed) for _, cell in columns))
    return table


def _remarks(seed: Seed, entered: set[str]) -> str:
    remarks = []
    if seed.user in entered:
        remarks.append("new")
    if seed.watched:
        remarks.append("watched")
    return ", ".join(remarks)


def account_text(account: Named) -> Text:
    """Return `handle (id)`, or just the id, safe for a terminal."""
    return Text(printable(f"{account.name} ({account.user})" if account.name else account.user))


def _shares(opinion: Opinion | None) -> tuple[str, str]:
    return (f"{opinion.positive:.0%}", f"{opinion.negative:.0%}") if opinion else ("-", "-")
