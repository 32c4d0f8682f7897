"""`swaywatch inspect`: what files hold, without selecting anything."""

import logging
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from swaywatch.consumers.base.arrays import Bools, positions_in
from swaywatch.consumers.base.errors import counted
from swaywatch.consumers.base.strings import SEPARATOR
from swaywatch.consumers.base.times import NO_TIME, format_time
from swaywatch.consumers.events.batch import Events
from swaywatch.consumers.events.canonical_json import amended, records_of
from swaywatch.consumers.events.event import ACTION_KINDS, Kind
from swaywatch.consumers.events.tabulation import NoScores
from swaywatch.consumers.formats.lines import name_of
from swaywatch.daemon.config.settings import Settings
from swaywatch.daemon.config.windows import fitted_to, flags_of, windowing_for
from swaywatch.daemon.engine.outcomes import Outcomes
from swaywatch.daemon.offline.cutting import within
from swaywatch.daemon.offline.inputs import nothing_usable, reader_for, total_size
from swaywatch.daemon.offline.unmatched_terms import warn_of_unmatched
from swaywatch.daemon.render.terminal import printable, progress
from swaywatch.state.resolve.duplicates import first_copies
from swaywatch.state.resolve.resolver import are_posts, mentions_in

logger = logging.getLogger(__name__)

_FEW_LINKS_PER_EVENT = 0.2
_ROWS_AT_A_TIME = 20_000


def main(settings: Settings, files: Sequence[str]) -> None:
    """Print facts about the files or, with --json, their events."""
    outcomes = Outcomes()
    parts = []
    hints: list[str] = []
    formats = dict.fromkeys(files, frozenset[str]())
    # Only --json needs the records, and they are kept only where there is no scorer.
    reader = reader_for(settings, files, None if settings.as_json else NoScores())
    tabulator = replace(reader.tabulator, passing_limit=sys.maxsize, verbatim=False)
    with progress("Reading", total_size(files)) as advance:
        for path in files:
            for batch in replace(reader, tabulator=tabulator, on_progress=advance).batches(path):
                outcomes.count_unusable(batch)
                parts.append(batch.events)
                formats[path] |= batch.formats
                hints += batch.hints
    read = Events.concat(parts)
    warn_of_unmatched(tabulator.campaigns, read)
    if period := settings.period():
        read = within(period, read, outcomes.count_unusable)
    given = first_copies(read)
    events = _with_targets(given)
    outcomes.count({"accepted": len(events), "duplicate": len(read) - len(events)})

    if settings.as_json:
        sys.stdout.buffer.writelines(_canonical(events, given.target.lengths() == 0))
        logger.info(outcomes.summary())
    else:
        named = (
            (name_of(path), ", ".join(sorted(found)) or "empty") for path, found in formats.items()
        )
        facts = [
            *(("file", f"{name} ({found})") for name, found in named),
            *_facts(events, outcomes, settings),
            *(("warning", hint) for hint in dict.fromkeys(hints)),
        ]
        for label, fact in facts:
            print(f"{label:<10}{printable(fact)}")
    if not len(events):
        raise nothing_usable(files)


def _with_targets(events: Events) -> Events:
    """Take each missing target from the post that is referred to, however far apart they are."""
    posts = events.where(are_posts(events))
    places, found = positions_in(posts.id, events.ref)
    rows = np.flatnonzero(found & (events.target.lengths() == 0) & (events.kind < ACTION_KINDS))
    return replace(events, target=events.target.replace(rows, posts.actor.take(places[rows])))


def _canonical(events: Events, had_no_target: Bools) -> Iterator[bytes]:
    """Yield lines, in which targets are filled in and only the mentions that count are left."""
    for start in range(0, len(events), _ROWS_AT_A_TIME):
        rows = np.arange(start, min(start + _ROWS_AT_A_TIME, len(events)))
        records = records_of(part := events.take(rows))
        mentioning, mentioned = mentions_in(part)
        counting = set(zip(mentioning.tolist(), mentioned.cells(), strict=True))
        listed, kept = (
            np.bincount(each, minlength=len(rows))
            for each in (part.mentions.unpack()[0], mentioning)
        )
        changed = (listed > kept) | (had_no_target[rows] & (part.target.lengths() > 0))
        for row in np.flatnonzero(changed).tolist():
            users = dict.fromkeys(part.mentions.cell(row).split(SEPARATOR))
            named = [user for user in users if (row, user) in counting]
            records[row] = amended(records[row], target=part.target.cell(row), mentions=named)
        yield b"\n".join([*records, b""])


def _facts(events: Events, outcomes: Outcomes, settings: Settings) -> Iterator[tuple[str, str]]:
    yield "records", f"{sum(outcomes.counts.values()):,}"
    kinds = Counter(Kind(kind).name.lower() for kind in events.kind.tolist())
    yield "events", _breakdown(kinds)
    left_out = outcomes.skipped + Counter({"duplicate id": outcomes.counts["duplicate"]})
    if left_out:
        yield "skipped", _breakdown(left_out)
    if outcomes.causes:
        yield "rejected", _breakdown(outcomes.causes)
    if len(times := events.time[events.time != NO_TIME]):
        yield "span", f"{format_time(int(times.min()))} to {format_time(int(times.max()))}"
        yield "replay", flags_of(windowing_for(fitted_to(settings, times)))

    actions = events.where(events.kind < Kind.UNFOLLOW)
    actors, targets = actions.actor.hashes(), actions.target.hashes()
    on_others = np.count_nonzero((targets != 0) & (targets != actors))
    on_self, mentions = np.count_nonzero(targets == actors), len(mentions_in(events)[0])
    unknown = np.count_nonzero((targets == 0) & (actions.kind < ACTION_KINDS))
    yield "targets", f"{on_others:,} another account, {on_self:,} oneself, {unknown:,} unknown"
    yield "mentions", f"{mentions:,}"
    if not on_others + mentions:
        yield "warning", "No event links two accounts, so there can be no seeds."
    elif on_others + mentions < _FEW_LINKS_PER_EVENT * len(events):
        links = counted(int(on_others) + mentions, "link")
        yield (
            "warning",
            f"Only {links} in {len(events):,} events: replies or reposts may be missed.",
        )
    for index, campaign in enumerate(settings.campaign):
        if campaign.terms:
            matches = np.count_nonzero(events.campaigns & np.uint64(1 << index))
            yield "campaign", f"{campaign.name}: {matches:,} texts match"


def _breakdown(counts: Counter[str]) -> str:
    parts = ", ".join(f"{count:,} {name}" for name, count in counts.most_common())
    return f"{counts.total():,}: {parts}" if counts else "0"
