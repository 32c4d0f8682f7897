"""Seed sets as tables for people."""

from collections.abc import Iterable
from itertools import groupby

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from swaywatch.daemon.messages import Opinion, Seed, SeedSet
from swaywatch.daemon.settings import Settings
from swaywatch.daemon.terminal import printable
from swaywatch.selection.choices import Scenario

_DEFAULT_ROWS = 10
_TITLES: dict[str, str] = {
    Scenario.ANY: "Widest reach",
    Scenario.POSITIVE: "Advocates",
    Scenario.NEGATIVE: "Detractors",
    Scenario.POSITIVE_POSITIVE: "Advocates heard by the friendly",
    Scenario.POSITIVE_NEGATIVE: "Advocates heard by sceptics",
}


def print_tables(sets: Iterable[SeedSet], settings: Settings) -> None:
    """Show the top of each set, or as many rows as -k asks for."""
    rows = settings.k if "k" in settings.model_fields_set else _DEFAULT_ROWS
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 2000  # A file or pipe gets each id whole, on one line.
    for heading, group in groupby(sets, _heading):
        console.print(heading, style="bold")
        for seed_set in group:
            title = Text(f"\n{_TITLES.get(seed_set.scenario, seed_set.scenario)}", "bold cyan")
            detail = f"  {printable(seed_set.key)}, spread {seed_set.spread:,.1f}"
            console.print(Text.assemble(title, (detail, "dim")))
            console.print(_table(seed_set, rows) if seed_set.seeds else "  nobody")
            if (more := len(seed_set.seeds) - rows) > 0:
                console.print(f"  and {more} more", style="dim")
        console.print()


def _heading(seed_set: SeedSet) -> str:
    notes = " (partial)" * seed_set.partial + " (warming up)" * seed_set.warming_up
    window, graph = seed_set.window, seed_set.graph
    return printable(f"Window {window.start} to {window.end}{notes}") + (
        f"\n{graph.events:,} events, {graph.users:,} users, {graph.links:,} links"
    )


def _table(seed_set: SeedSet, rows: int) -> Table:
    table = Table(
        Column("#", justify="right"),
        Column("account", overflow="fold"),
        Column("gain", justify="right"),
        Column("audience", justify="right"),
        Column("positive", justify="right", style="green"),
        Column("negative", justify="right", style="red"),
        Column("", style="yellow"),
        box=box.SIMPLE_HEAD,
        show_edge=False,
    )
    entered = set(seed_set.shift.entered) if seed_set.shift else set()
    for seed in seed_set.seeds[:rows]:
        figures = f"{seed.gain:,.2f}", f"{seed.audience:,}", *_shares(seed.opinion)
        table.add_row(str(seed.rank), _account(seed), *figures, "new" * (seed.user in entered))
    return table


def _account(seed: Seed) -> Text:
    return Text(printable(f"{seed.name} ({seed.user})" if seed.name else seed.user))


def _shares(opinion: Opinion | None) -> tuple[str, str]:
    return (f"{opinion.positive:.0%}", f"{opinion.negative:.0%}") if opinion else ("-", "-")
