"""Settles the options from flags, variables and the config file."""

import os
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

from pydantic import ValidationError

from swaywatch.consumers.base.errors import UsageError
from swaywatch.daemon.config.settings import Settings
from swaywatch.selection.options import complaint_of, table_of, unknown_key

OPTIONS = {field.alias or name: field for name, field in Settings.model_fields.items()}
FILE_ONLY = {"campaign"}

Table = dict[str, object]


def flag(name: str) -> str:
    """Return an option's name as the command line spells it."""
    return f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"


def load_settings(
    flags: Mapping[str, object], config: str | None, defaults: Mapping[str, object] | None = None
) -> Settings:
    """Settle a command's options, which are the keys of `flags`; None is a flag not given.

    A flag overrides a variable, which overrides the config file. One file serves all commands.
    """
    config = config or os.environ.get("SWAYWATCH_CONFIG")
    in_file = _read_config(config) if config else {}
    values = dict(defaults or {})
    for name, given in flags.items():
        variable = f"SWAYWATCH_{name.upper()}"
        sources = (
            (in_file.get(name), f"In {config}, {name}"),
            (os.environ.get(variable) or None, variable),
            (given, flag(name)),
        )
        if layers := [(value, source) for value, source in sources if value is not None]:
            values[name] = _settled(name, layers)
    return Settings.model_validate(values).with_default_campaign()


def _settled(name: str, layers: Sequence[tuple[object, str]]) -> object:
    """The last value counts, except that tables merge key by key. Each comes with its source."""
    is_table = isinstance(OPTIONS[name].default, dict)
    tables = [table_of(value) for value, _ in layers] if is_table else []
    if tables and all(isinstance(each, dict) for each in tables):
        merged = {key: value for each in tables for key, value in cast(Table, each).items()}
        layers = [(merged, " with ".join(source for _, source in layers))]
    for value, source in layers:
        try:
            Settings.model_validate({name: value})
        except ValidationError as error:
            if name == "bootstrap" and "@" in str(value):  # Do not echo a password.
                raise UsageError(f"{source} takes no login: see --sasl-username.") from None
            raise UsageError(complaint_of(error, source)) from None
    return layers[-1][0]


def _read_config(path: str) -> Table:
    try:
        table = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not TOML in UTF-8: {error}.") from None
    values = cast(Table, table_of(table))
    for key in values.keys() - OPTIONS.keys():
        if key in ("sasl_password", "ssl_key_password"):
            raise UsageError(f"Keep secrets out of {path}: name a file with {key}_file.")
        raise UsageError(f"{path} {unknown_key(key, OPTIONS)}.")
    return values
