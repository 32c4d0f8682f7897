"""The settings that windows were made with. The topics and the store both record them."""

import json
from collections.abc import Mapping

from swaywatch.consumers.base.times import format_duration
from swaywatch.daemon.config.options import EngineOptions, RunOptions
from swaywatch.daemon.config.windows import windowing_for
from swaywatch.state.resolve.accounts import keys_of
from swaywatch.state.store.codec import Tree

HEADER = "fingerprint"


class Fingerprint:
    """What a daemon must have in common with an earlier one to go on from its work."""

    def __init__(self, options: RunOptions, topic_ids: Mapping[str, str]) -> None:
        durations = _durations(options)
        windows = {"--window": durations["window"], "--hop": durations["hop"]}
        inputs = [f"{name} (id {topic_id})" for name, topic_id in sorted(topic_ids.items())]
        self.of_messages = windows | {"input": ", ".join(inputs)}
        self.of_store: Tree = {
            "options": {
                **windows,
                "--prefix": options.prefix,
                "--topics": ",".join(sorted(topic_ids)),
            },
            "ids": dict(topic_ids),
            "campaigns": [[each.name, each.signature()] for each in options.campaign],
        }
        self.headers = [(HEADER, json.dumps(self.of_messages).encode())]


def difference(ours: Mapping[str, str], found: Mapping[str, str]) -> str | None:
    """Return the first setting that differs, in words such as `--hop 10s, not 5s`."""
    for name, value in ours.items():
        if found.get(name) != value:
            return f"{name} {found.get(name)}, not {value}"
    return None


def saved_settings(options: EngineOptions) -> Tree:
    """Return what `explain` and `export` need in order to read the windows as the daemon does.

    Terms and listed accounts may name someone who is to be forgotten, so they go by their hashes.
    """
    saved = {
        **_durations(options),
        **options.model_dump(include={"measure", "opinion", "selectors", "scenarios"}),
        "follows": str(options.follows.resolve()) if options.follows else None,
        "campaign": [
            {"name": each.name, "terms": [each.signature()] if each.terms else []}
            for each in options.campaign
        ],
    }
    excluded = {each.name: keys_of(each.exclude_accounts) for each in options.campaign}
    return {"options": saved, "excluded": excluded}


def _durations(options: EngineOptions) -> dict[str, str]:
    windowing = windowing_for(options)
    names = "window", "hop", "grace", "post_memory"
    return {name: format_duration(getattr(windowing, name)) for name in names}
