"""Every option, defined once: as a flag, a SWAYWATCH_* variable and a key of the config file."""

import re
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar, get_args
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.base.times import parse_duration
from swaywatch.daemon.config.campaigns import Campaigns
from swaywatch.selection.choices import Scenario, SelectorName, key_of
from swaywatch.selection.options import (
    SelectionOptions,
    Word,
    option,
    split_commas,
    table_of,
)
from swaywatch.state.methods import OpinionModel

Item = TypeVar("Item")


def _topic_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,200}", name):
        raise ValueError("should be 1 to 200 letters, digits, dots, dashes and underscores")
    return name


def _address(address: str) -> str:
    host, _, port = address.rpartition(":")
    if not (re.fullmatch(r"[\w.-]+|\[[\w:.%]+\]", host) and port.isdecimal() and int(port) < 2**16):
        raise ValueError("should be HOST:PORT, such as localhost:9092")
    return address


def _picture(path: Path) -> Path:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError("should end in .png, .svg or .pdf")
    return path


def _distinct(items: list[Any]) -> list[Any]:
    if not items:
        raise ValueError("should name at least one")
    return list(dict.fromkeys(items))


Duration = Annotated[int, BeforeValidator(lambda value: parse_duration(str(value)))]
Several = Annotated[list[Item], BeforeValidator(split_commas), AfterValidator(_distinct)]
TopicName = Annotated[str, AfterValidator(_topic_name)]
JsonFormat = Literal["events", "bluesky", "twitter", "mastodon", "reddit"]
FormatName = Literal[JsonFormat, "higgs", "snap", "konect", "csv"]
ColumnName = Literal[
    "time",
    "date",
    "kind",
    "actor",
    "target",
    "id",
    "ref",
    "text",
    "mentions",
    "lang",
    "sentiment",
    "platform",
]
ActionName = Literal["repost", "reply", "quote", "mention", "like", "follow"]
ExportName = Literal["csv", "gexf", "graphml"]
SecurityProtocol = Literal["plaintext", "ssl", "sasl_plaintext", "sasl_ssl"]
Mechanism = Literal["plain", "scram-sha-256", "scram-sha-512"]
Address = Annotated[str, AfterValidator(_address)]


class Settings(SelectionOptions):
    window: Duration | None = option(
        None, "DURATION", "How far back a seed set looks. Default: 6h; on files, to fit them."
    )
    hop: Duration | None = option(
        None, "DURATION", "How often a window closes. Default: a 24th of the window."
    )
    grace: Duration = option("30s", "DURATION", "How far out of order a partition may run.")
    idle: Duration = option("60s", "DURATION", "How long a silent partition holds windows back.")
    post_memory: Duration | None = option(
        None, "DURATION", "How long posts are known after the window. Default: three windows."
    )
    max_links: int = option(20_000_000, "N", "Stop if a window has more links.", ge=1)

    selectors: Several[Word[SelectorName]] = option(
        "celf", "A,B", f"Any of {', '.join(SelectorName)}."
    )
    scenarios: Several[Word[Scenario]] = option(
        "any,positive,negative", "A,B", f"Any of {', '.join(Scenario)}."
    )
    dask: str | None = option(None, "ADDRESS", "Run slow selectors on this Dask scheduler.")
    opinion: Word[OpinionModel] = option("belief", "NAME", "Opinion: belief or probability.")

    campaign: Campaigns = option([{"name": "default"}], None, "Only in the config file.")
    only: Several[str] | None = option(None, "A,B", "Just these of the config's campaigns.")
    follows: Path | None = option(None, "FILE", "Standing follows, `follower followed` a line.")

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
    dates: Word[Literal["day-first", "month-first"]] | None = option(
        None, "ORDER", "day-first or month-first, where no date in a table tells."
    )
    timezone: ZoneInfo | None = option(
        None, "ZONE", "Of a table's times that name none, such as Europe/Berlin. Default: UTC."
    )
    kind: Annotated[list[Word[ActionName]], BeforeValidator(split_commas)] = option(
        "mention", "KIND", "The action of rows that name none, or one for each file."
    )

    undirected: bool = option(False, None, "Add the reverse of each link.")
    weighted: bool = option(False, None, "Read the third column as the link's probability.")

    bootstrap: Several[Address] | None = option(None, "HOST:PORT", "Kafka brokers. Required.")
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
    prefix: TopicName = option("swaywatch", "NAME", "Starts the names of topics and groups.")
    topics: Several[TopicName] | None = option(
        None, "A,B", "Input topics that exist already. Default: PREFIX.events."
    )
    start: Word[Literal["beginning", "now"]] = option(
        "beginning", "WHERE", "Where a first start reads from: beginning or now."
    )
    until_end: bool = option(False, None, "Stop at the end offsets seen at start.")
    state: Path | None = option(
        None, "DIR", "State folder. Default: ~/.local/state/swaywatch/PREFIX."
    )
    enriched: bool = option(False, None, "Read what `enrich` has parsed and scored.")
    rebuild: bool = option(False, None, "Read the input again, instead of the stored windows.")
    history: int = option(1000, "N", "Windows of results that the state keeps.", ge=1, le=10**6)
    listen: Address = option("127.0.0.1:9464", "HOST:PORT", "Where to serve the page and metrics.")
    partitions: int = option(6, "N", "Partitions of the topic, if it is new.", ge=1, le=10_000)
    speed: float | None = option(
        None,
        "FACTOR",
        "Event seconds per second. Default: full speed.",
        ge=0.001,
        allow_inf_nan=False,
    )

    as_json: bool = option(False, None, "Print every message as JSON, one a line.", alias="json")
    chart: Annotated[Path, AfterValidator(_picture)] | None = option(
        None, "FILE", "Also draw the result, as .png, .svg or .pdf."
    )
    events: bool = option(False, None, "Only print the generated events, as a sample file.")
    serve: bool = option(False, None, "Keep serving the page and metrics afterwards.")
    to: Word[ExportName] | None = option(
        None, "FORMAT", "csv, gexf or graphml. Default: by --output, or csv."
    )
    output: Path | None = option(None, "FILE", "Where to write. Default: standard output.")

    def for_selectors(self) -> SelectionOptions:
        """Return no more than a worker needs to know."""
        return SelectionOptions(**self.model_dump(include=set(SelectionOptions.model_fields)))

    def with_only(self) -> Self:
        """Return the settings without the campaigns that --only leaves out."""
        names = [each.name for each in self.campaign]
        for name in (name for name in self.only or () if name not in names):
            raise UsageError(f"--only {name} is no campaign: choose from {', '.join(names)}.")
        chosen = [each for each in self.campaign if each.name in (self.only or names)]
        return self.model_copy(update={"campaign": chosen})

    def leaves_window_open(self) -> bool:
        return self.window is None and self.hop is None

    def set_keys(self) -> list[str]:
        names = [each.name for each in self.campaign]
        return [key_of(*parts) for parts in product(names, self.selectors, self.scenarios)]

    def topic(self, suffix: str) -> str:
        return f"{self.prefix}.{suffix}"
