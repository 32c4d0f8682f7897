"""The options in groups. A part of the program takes the group that it needs, or plain values."""

from itertools import product
from pathlib import Path
from typing import Annotated, Literal, Self, get_args
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.base.times import END_OF_TIME, NO_TIME, format_time
from swaywatch.daemon.config.campaigns import (
    DEFAULT_CAMPAIGN,
    Campaigns,
    Entries,
    Entry,
    with_default_keys,
)
from swaywatch.daemon.config.period import ALL, Moment, Period, WindowLength
from swaywatch.daemon.config.values import (
    ActionName,
    Address,
    ColumnName,
    Duration,
    Encoding,
    FormatName,
    Mechanism,
    SecurityProtocol,
    Several,
    TopicName,
)
from swaywatch.selection.choices import Scenario, SelectorName, key_of
from swaywatch.selection.options import (
    Options,
    SelectionOptions,
    Word,
    option,
    split_commas,
    table_of,
)
from swaywatch.state.methods import OpinionModel


class WindowOptions(Options):
    """What `windowing_for` settles."""

    window: WindowLength | None = option(
        None, "DURATION", "How far back a seed set looks. Default: 6h."
    )
    hop: Duration | None = option(
        None, "DURATION", "How often a window closes. Default: a 24th of the window."
    )
    grace: Duration = option("30s", "DURATION", "How far out of order a partition may run.")
    idle: Duration = option("60s", "DURATION", "How long a silent partition holds windows back.")
    post_memory: Duration | None = option(
        None, "DURATION", "How long posts are known after the window. Default: three windows."
    )

    def leaves_window_open(self) -> bool:
        """Say whether commands on files may choose a window to fit the events."""
        return self.window is None and self.hop is None

    def wants_whole_period(self) -> bool:
        """Say whether commands on files answer for the whole period, and not its last window."""
        return self.window == ALL or self.leaves_window_open()


class EngineOptions(WindowOptions, SelectionOptions):
    """What decides the results, given the events."""

    max_links: int = option(20_000_000, "N", "Stop if a window has more links.", ge=1)

    selectors: Several[Word[SelectorName]] = option(
        "celf", "A,B", f"Any of {', '.join(SelectorName)}."
    )
    scenarios: Several[Word[Scenario]] = option(
        "any,positive,negative", "A,B", f"Any of {', '.join(Scenario)}."
    )
    dask: str | None = option(None, "ADDRESS", "Run slow selectors on this Dask scheduler.")
    opinion: Word[OpinionModel] = option("belief", "NAME", "Opinion: belief or probability.")

    campaign: Campaigns = option([{"name": DEFAULT_CAMPAIGN}], None, "Only in the config file.")
    terms: Several[Entry] | None = option(
        None, "A,B", "Words or phrases that a post must have one of. delay* matches by prefix."
    )
    exclude_accounts: Entries | None = option(
        None, "A,B", "Accounts that are never seeds, such as your own."
    )
    watch_accounts: Entries | None = option(
        None, "A,B", "Accounts to mark, and to report whenever they enter or leave a set."
    )
    only: Several[str] | None = option(None, "A,B", "Just these of the config's campaigns.")
    follows: Path | None = option(None, "FILE", "Standing follows, `follower followed` a line.")

    def for_selectors(self) -> SelectionOptions:
        """Return no more than a worker needs to know."""
        return SelectionOptions(**self.model_dump(include=set(SelectionOptions.model_fields)))

    def campaign_names(self) -> list[str]:
        """Return the campaigns' names, in the config's order."""
        return [each.name for each in self.campaign]

    def with_default_campaign(self) -> Self:
        """Return the options with --terms and the lists of accounts in the campaign `default`."""
        names = {"terms", "exclude_accounts", "watch_accounts"}
        keys = self.model_dump(include=names, exclude_none=True)
        return self.model_copy(update={"campaign": with_default_keys(self.campaign, keys)})

    def with_only(self) -> Self:
        """Return the options without the campaigns that --only leaves out."""
        names = self.campaign_names()
        wanted = self.only or names
        for name in wanted:
            if name not in names:
                raise UsageError(f"--only {name} is no campaign: choose from {', '.join(names)}.")
        chosen = [each for each in self.campaign if each.name in wanted]
        return self.model_copy(update={"campaign": chosen})

    def set_keys(self) -> list[str]:
        """Return the key of each seed set that a window gives."""
        combinations = product(self.campaign_names(), self.selectors, self.scenarios)
        return [key_of(*parts) for parts in combinations]


class FileOptions(Options):
    """How files of events are read."""

    format: Word[FormatName] | None = option(
        None, "NAME", f"One of {', '.join(get_args(FormatName))}. Default: from the records."
    )
    columns: Annotated[
        dict[ColumnName, Annotated[str, BeforeValidator(str)]], BeforeValidator(table_of)
    ] = option(
        {},
        "FIELD=NAME,...",
        "A table's columns, such as actor=from,time=3. Default: by its header.",
    )
    ids: Word[Literal["handles", "exact"]] | None = option(
        None, "KIND", "handles or exact: a table's accounts. Default: by its header."
    )
    dates: Word[Literal["day-first", "month-first", "year-first"]] | None = option(
        None, "ORDER", "day-first, month-first or year-first, where no date tells."
    )
    encoding: Encoding | None = option(
        None, "NAME", "Such as utf-8, cp1252 or utf-16. Default: by the file's content."
    )
    timezone: ZoneInfo | None = option(
        None, "ZONE", "Of a table's times that name none, such as Europe/Berlin. Default: UTC."
    )
    kind: Annotated[list[Word[ActionName]], BeforeValidator(split_commas)] = option(
        "mention", "KIND", "The action of rows that name none, or one for each file."
    )
    since: Moment | None = option(
        None,
        "TIME",
        "Read only events from then on, such as 2026-07-10.",
        alias="from",
    )
    until: Moment | None = option(
        None,
        "TIME",
        "Read only events before then. A time with no zone is UTC.",
    )

    def period(self) -> Period:
        """Return the period that --from and --until name, and refuse an empty one."""
        start = NO_TIME if self.since is None else self.since
        end = END_OF_TIME if self.until is None else self.until
        if start >= end:
            raise UsageError(
                f"--until ({format_time(end)}) must be after --from ({format_time(start)}). "
                "It is not included: for one day, give the next as --until."
            )
        return Period(start, end)


class ReplayOptions(EngineOptions, FileOptions):
    """The engine on files."""


class Place(Options):
    """Where a daemon's topics and state are."""

    prefix: TopicName = option("swaywatch", "NAME", "Starts the names of topics and groups.")
    state: Path | None = option(
        None, "DIR", "State folder. Default: ~/.local/state/swaywatch/PREFIX."
    )


class LogOptions(Place):
    """Which log is meant, and the way into it."""

    bootstrap: Several[Address] | None = option(
        None, "HOST:PORT", "Kafka brokers. Default: the log in the state folder."
    )
    security_protocol: Word[SecurityProtocol] | None = option(
        None,
        "NAME",
        f"One of {', '.join(get_args(SecurityProtocol))}. Default: by the next options.",
    )
    ssl_ca: Path | None = option(None, "FILE", "Authorities to trust. Default: the system's.")
    ssl_cert: Path | None = option(None, "FILE", "A client certificate, as PEM.")
    ssl_key: Path | None = option(None, "FILE", "Its key, unless that file holds it too.")
    ssl_key_password_file: Path | None = option(
        None, "FILE", "The key's password. Or set SWAYWATCH_SSL_KEY_PASSWORD."
    )
    sasl_mechanism: Word[Mechanism] | None = option(
        None, "NAME", f"One of {', '.join(get_args(Mechanism))}. Default: plain."
    )
    sasl_username: str | None = option(None, "NAME", "Who logs in to Kafka.")
    sasl_password_file: Path | None = option(
        None, "FILE", "Their password. Or set SWAYWATCH_SASL_PASSWORD."
    )


class RunOptions(EngineOptions, Place):
    """The engine between the topics of a log."""

    topics: Several[TopicName] | None = option(
        None, "A,B", "Input topics that exist already. Default: PREFIX.events."
    )
    start: Word[Literal["beginning", "now"]] = option(
        "beginning", "WHERE", "Where a first start reads from: beginning or now."
    )
    until_end: bool = option(False, None, "Stop at the end offsets seen at start.")
    enriched: bool = option(False, None, "Read what `enrich` has parsed and scored.")
    rebuild: bool = option(False, None, "Read the input again, instead of the stored windows.")
    history: int = option(1000, "N", "Windows of results that the state keeps.", ge=1, le=10**6)
