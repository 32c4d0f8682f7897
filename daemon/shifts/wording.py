"""Findings as messages."""

from swaywatch.daemon.results.messages import SeedSet, Shift, ShiftType
from swaywatch.daemon.shifts.deviations import Account
from swaywatch.daemon.shifts.recent_results import TOP
from swaywatch.daemon.shifts.rules import Finding
from swaywatch.selection.choices import Scenario

_NOUNS: dict[str, str] = {Scenario.ANY: "influencer", Scenario.NEGATIVE: "detractor"}
STANCES = {1: "positive", -1: "negative"}


def shift_of(
    finding: Finding,
    seed_set: SeedSet,
    *,
    name: str | None = None,
    rank: int | None = None,
    previous_rank: int | None = None,
    account: Account | None = None,
    watched: bool = False,
) -> Shift:
    """Make the message for a finding in a seed set, with its id and a one-line summary."""
    noun = _NOUNS.get(seed_set.scenario, "advocate")
    who = name or finding.user
    match finding.type:
        case ShiftType.ENTERED:
            summary = f"{who} is now {noun} #{rank}"
        case ShiftType.LEFT:
            group = f"top {TOP} {noun}s" if rank else f"{noun}s"
            summary = f"{who} is no longer among the {group}"
        case ShiftType.LEADER_CHANGED:
            summary = f"{who} is now the leading {noun}"
        case ShiftType.OPINION_FLIPPED:
            summary = f"{who} has turned from {STANCES[-finding.side]} to {STANCES[finding.side]}"
        case ShiftType.RESHUFFLE:
            summary = f"The top {TOP} {noun}s have been reshuffled"
    if finding.type is ShiftType.LEFT and account and account.audience >= account.usual_audience:
        summary += f": was #{previous_rank}"  # The window still holds the audience that has gone.
    elif account:
        people = "1 person" if account.audience == 1 else f"{account.audience:,} people"
        summary += f": {people} reached, usually {account.usual_audience:,}"
    parts = seed_set.key, seed_set.window.end, finding.type, finding.user
    return Shift(
        id="/".join(filter(None, parts)),
        campaign=seed_set.campaign,
        selector=seed_set.selector,
        scenario=seed_set.scenario,
        window=seed_set.window,
        type=finding.type,
        user=finding.user,
        name=name,
        rank=rank,
        previous_rank=previous_rank,
        audience=account.audience if account else None,
        usual_audience=account.usual_audience if account else None,
        stance=STANCES.get(finding.side),
        watched=watched or None,
        summary=summary,
    )
