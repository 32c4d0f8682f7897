"""Every option, defined once: as a flag, a SWAYWATCH_* variable and a key of the config file."""

import os
import re
import tomllib
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
)

from swaywatch.consumers.errors import UsageError
from swaywatch.consumers.times import parse_duration
from swaywatch.selection.choices import Scenario, SelectorName
from swaywatch.state.methods import Measure, OpinionModel

Item = TypeVar("Item")


def _split(value: object) -> object:
    return (
        [part.strip() for part in value.split(",") if part.strip()]
        if isinstance(value, str)
        else value
    )


def _fold(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _topic_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,200}", name):
        raise ValueError("should be 1 to 200 letters, digits, dots, dashes and underscores")
    return name


def _address(address: str) -> str:
    host, _, port = address.rpartition(":")
    if not (re.fullmatch(r"[\w.-]+|\[[\w:.%]+\]", host) and port.isdecimal() and int(port) < 2**16):
        raise ValueError("should be HOST:PORT, such as localhost:9092")
    return address


def _distinct(items: list[Any]) -> list[Any]:
    if not items:
        raise ValueError("should name at least one")
    return list(dict.fromkeys(items))


Duration = Annotated[int, BeforeValidator(lambda value: parse_duration(str(value)))]
Word = Annotated[Item, BeforeValidator(_fold)]
Several = Annotated[list[Item], BeforeValidator(_split), AfterValidator(_distinct)]
TopicName = Annotated[str, AfterValidator(_topic_name)]
Address = Annotated[str, AfterValidator(_address)]


def _option(default: object, placeholder: str | None, description: str, **limits: Any) -> Any:
    """Describe an option. One with no placeholder is a switch."""
    return Field(default, title=placeholder, description=description, **limits)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, validate_default=True)

    window: Duration | None = _option(
        None, "DURATION", "How far back a seed set looks. Default: 6h, or to fit the files."
    )
    hop: Duration | None = _option(
        None, "DURATION", "How often a window closes. Default: a 24th of the window."
    )
    grace: Duration = _option("30s", "DURATION", "How far out of order a partition may run.")
    idle: Duration = _option("60s", "DURATION", "How long a silent partition holds windows back.")
    post_memory: Duration | None = _option(
        None, "DURATION", "How long posts are known after the window. Default: three windows."
    )
    max_links: int = _option(20_000_000, "N", "Stop if a window has more links.", ge=1)

    k: int = _option(50, "N", "Seeds per set, at most.", ge=1)
    selectors: Several[Word[SelectorName]] = _option(
        "celf", "A,B", f"Any of {', '.join(SelectorName)}."
    )
    scenarios: Several[Word[Scenario]] = _option(
        "any,positive,negative", "A,B", f"Any of {', '.join(Scenario)}."
    )
    measure: Word[Measure] = _option("attention", "NAME", "Link influence: attention or paper.")
    opinion: Word[OpinionModel] = _option("belief", "NAME", "Opinion: belief or probability.")

    format: Word[Literal["events", "higgs", "snap"]] | None = _option(
        None, "NAME", "events, higgs or snap. Default: from each file's first lines."
    )
    kind: Word[Literal["repost", "reply", "quote", "mention", "like", "follow"]] = _option(
        "mention", "KIND", "The action that each row of a snap list stands for."
    )

    bootstrap: Several[Address] | None = _option(None, "HOST:PORT", "Kafka brokers. Required.")
    prefix: TopicName = _option("swaywatch", "NAME", "Starts the names of topics and groups.")
    topics: Several[TopicName] | None = _option(
        None, "A,B", "Input topics that exist already. Default: PREFIX.events."
    )
    start: Word[Literal["beginning", "now"]] = _option(
        "beginning", "WHERE", "Where a first start reads from: beginning or now."
    )
    until_end: bool = _option(False, None, "Stop at the end offsets seen at start.")
    state: Path | None = _option(None, "DIR", "State folder. Default: under the user's own.")
    listen: Address = _option("127.0.0.1:9464", "HOST:PORT", "Where to serve metrics and health.")
    partitions: int = _option(6, "N", "Partitions of the topic, if it is new.", ge=1, le=10_000)
    speed: float | None = _option(
        None,
        "FACTOR",
        "Event seconds per second. Default: full speed.",
        ge=0.001,
        allow_inf_nan=False,
    )

    as_json: bool = _option(False, None, "Print every message as JSON, one a line.", alias="json")
    serve: bool = _option(False, None, "Keep serving metrics and seeds afterwards.")

    def topic(self, suffix: str) -> str:
        return f"{self.prefix}.{suffix}"

    def brokers(self) -> str:
        if self.bootstrap is None:
            raise UsageError("Name a Kafka broker with --bootstrap HOST:PORT.")
        return ",".join(self.bootstrap)


OPTIONS = {field.alias or name: field for name, field in Settings.model_fields.items()}


def flag(name: str) -> str:
    return f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"


def load_settings(flags: Mapping[str, object], config: str | None) -> Settings:
    """Settle a command's options, which are the keys of `flags`; None is a flag not given.

    A flag overrides a variable, which overrides the config file. One file serves all commands.
    """
    config = config or os.environ.get("SWAYWATCH_CONFIG")
    in_file = _read_config(config) if config else {}
    values: dict[str, object] = {}
    sources: dict[str, str] = {}
    for name, given in flags.items():
        variable = f"SWAYWATCH_{name.upper()}"
        for value, source in (
            (in_file.get(name), f"In {config}, {name}"),
            (os.environ.get(variable) or None, variable),
            (given, flag(name)),
        ):
            if value is not None:
                values[name], sources[name] = value, source
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        complaint = re.sub(r"^(Value error,|Input) ", "", problem["msg"]).partition(", unable")[0]
        source = sources[str(problem["loc"][0])]
        raise UsageError(f"{source} {problem['input']!r} {complaint}.") from None


def _read_config(path: str) -> dict[str, object]:
    try:
        table = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not TOML in UTF-8: {error}.") from None
    values = {key.replace("-", "_"): value for key, value in table.items()}
    for key in values.keys() - OPTIONS.keys():
        nearest = _nearest(key, OPTIONS)
        raise UsageError(
            f"{path} has the unknown key {key!r}; the nearest known one is {nearest!r}."
        )
    return values


def _nearest(word: str, known: Collection[str]) -> str:
    return get_close_matches(word.lower(), known, n=1, cutoff=0)[0]
