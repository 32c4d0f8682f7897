"""`swaywatch explain`: why an account is, or is not, a seed."""

from collections.abc import Mapping, Sequence

from rich.table import Column
from rich.text import Text

from swaywatch.consumers.base.errors import UsageError, quote
from swaywatch.consumers.base.times import format_time
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.delivery.access import state_folder
from swaywatch.daemon.render.tables import account_text, new_console, new_table, print_title
from swaywatch.daemon.render.terminal import print_json, printable
from swaywatch.daemon.results.explanation import Explanation, SetReason, explain
from swaywatch.daemon.results.findings import (
    check_fit_for_store,
    findings_in_files,
    findings_in_store,
)


def main(settings: Settings, account: str, files: Sequence[str]) -> None:
    """Print the account's standing in each campaign that knows it."""
    if files:
        findings = findings_in_files(files, settings)
    else:
        check_fit_for_store(settings)
        findings = findings_in_store(state_folder(settings), settings.only)
    found = [
        explanation
        for snapshot in findings.snapshots
        if (explanation := explain(account, snapshot, findings.latest, settings.rows_shown()))
    ]
    if not found:
        ends = " or ".join(sorted({format_time(each.end) for each in findings.snapshots}))
        where = f"window ending {ends}" if ends else "last window"
        if files and settings.wants_whole_period():
            where = "whole period"
        raise UsageError(
            f"{quote(account)} is not a seed: no account with that id or handle has a link or an "
            f"opinion in the {where}."
        )
    for each in found:
        if settings.as_json:
            print_json([each])
        else:
            _print(each)


def _print(found: Explanation) -> None:
    console, window, opinion = new_console(), found.window, found.opinion
    span = f"{window.start} to {window.end}"
    place = printable(found.campaign), f"whole period {span}" if found.whole else span
    print_title(console, account_text(found).plain, *place)
    console.print(f"Audience: {found.audience:,} ({_counted(found.actions) or 'no actions'})")
    if opinion:
        console.print(
            f"Opinion: {opinion.positive:.0%} positive, {opinion.negative:.0%} negative, "
            f"{opinion.unknown:.0%} unknown (scored messages: {found.messages:,})"
        )
    else:
        console.print("Opinion: no scored text")

    print_title(console, "Seed sets")
    table = new_table(
        "set", "reason", Column("listeners shared with higher seeds", overflow="fold")
    )
    for each in found.sets:
        table.add_row(f"{each.selector}/{each.scenario}", each.reason, _cover(each))
    console.print(table)
    if not found.listeners:
        return

    print_title(console, "Listeners", "the most swayed first")
    numbers = [Column(name, justify="right") for name in ("m(I)", "m(P)", "unknown", "reliability")]
    table = new_table(
        Column("account", overflow="fold"), "weight", "actions", "indicator", *numbers
    )
    for listener in found.listeners:
        shares = [(i.influence, i.passivity, i.unknown, i.reliability) for i in listener.indicators]
        table.add_row(
            account_text(listener),
            f"{listener.weight:.3f}",
            _counted(listener.actions),
            "\n".join(indicator.name for indicator in listener.indicators),
            *("\n".join(f"{s:.3f}" for s in column) for column in zip(*shares, strict=True)),
        )
    console.print(table)


def _counted(actions: Mapping[str, int]) -> str:
    return ", ".join(f"{kind} × {count:,}" for kind, count in actions.items())


def _cover(reason: SetReason) -> Text:
    seeds = (f"{c.shared:,} with #{c.rank} {account_text(c).plain}" for c in reason.covered_by)
    return Text(f"{reason.covered:,} ({', '.join(seeds)})" if reason.covered else "none")
