"""The kinds of value that options take, and their checks."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator

from swaywatch.consumers.base.times import parse_duration
from swaywatch.selection.options import (
    split_commas,
)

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


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError("is no encoding; some are utf-8, cp1252 and utf-16") from None
    return name


def _distinct(items: list[Any]) -> list[Any]:
    if not items:
        raise ValueError("should name at least one")
    return list(dict.fromkeys(items))


Duration = Annotated[int, BeforeValidator(lambda value: parse_duration(str(value)))]
Several = Annotated[list[Item], BeforeValidator(split_commas), AfterValidator(_distinct)]
TopicName = Annotated[str, AfterValidator(_topic_name)]
JsonFormat = Literal[
    "events",
    "bluesky",
    "twitter",
    "twitter-accounts",
    "snscrape",
    "zeeschuimer",
    "mastodon",
    "reddit",
    "telegram",
    "discord",
    "slack",
]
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
    "zone",
    "reply_to",
    "reply_ref",
    "is_reply",
    "repost_of",
    "repost_ref",
    "is_repost",
    "quote_of",
    "quote_ref",
    "is_quote",
]
ActionName = Literal["repost", "reply", "quote", "mention", "like", "follow"]
ExportName = Literal["csv", "gexf", "graphml"]
SecurityProtocol = Literal["plaintext", "ssl", "sasl_plaintext", "sasl_ssl"]
Mechanism = Literal["plain", "scram-sha-256", "scram-sha-512"]
Address = Annotated[str, AfterValidator(_address)]
Encoding = Annotated[str, AfterValidator(_encoding)]
Picture = Annotated[Path, AfterValidator(_picture)]
