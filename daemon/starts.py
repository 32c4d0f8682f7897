"""Remembers where the first start began to read, so that a restart rebuilds the same windows."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from platformdirs import user_state_path
from pydantic import BaseModel, ValidationError

from swaywatch.consumers.broker import Offsets, Topic
from swaywatch.consumers.errors import SwaywatchError
from swaywatch.daemon.settings import Settings


class _Starts(BaseModel):
    format: Literal[1] = 1
    offsets: dict[str, dict[int, int]] = {}
    """By topic id and partition."""


def starting_offsets(
    settings: Settings, topics: Mapping[str, Topic], firsts: Offsets, wanted: Offsets
) -> Offsets:
    """Return `wanted` for a topic that is new to the state folder, and else what was stored."""
    folder = settings.state or user_state_path("swaywatch") / settings.prefix
    path = folder.expanduser() / "starts.json"
    try:
        starts = _Starts.model_validate_json(path.read_bytes()) if path.exists() else _Starts()
        new = {
            topic.id: {each.partition: wanted[each] for each in topic.partitions}
            for topic in topics.values()
            if topic.id not in starts.offsets
        }
        if new:
            starts.offsets |= new
            _replace(path, starts.model_dump_json())
    except OSError as error:
        message = f"Cannot keep state in {folder} ({error.strerror}): choose another with --state."
        raise SwaywatchError(message) from None
    except ValidationError:
        message = f"{path} is damaged or from a newer version: move it away to start afresh."
        raise SwaywatchError(message) from None
    return {
        each: max(starts.offsets[topic.id].get(each.partition, 0), firsts[each])
        for topic in topics.values()
        for each in topic.partitions
    }


def _replace(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".new")
    with draft.open("w") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
