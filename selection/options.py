"""What tunes the selectors: the same names and limits on the command line and in Python."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from swaywatch.selection.choices import Cascade
from swaywatch.state.methods import Measure

Item = TypeVar("Item")


def _fold(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def split_commas(value: object) -> object:
    """Turn `"a, b"` into `["a", "b"]`. Anything but a string passes unchanged."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def table_of(value: object) -> object:
    """Turn `key=value,key=value` into a dict, and spell a dict's keys in snake case."""
    if isinstance(value, str):
        pairs = [part.partition("=") for part in value.split(",") if part.strip()]
        value = {key: text.strip() for key, _, text in pairs}
    if isinstance(value, dict):
        return {str(key).strip().lower().replace("-", "_"): value[key] for key in value}
    return value


Word = Annotated[Item, BeforeValidator(_fold)]
Share = Annotated[float, Field(ge=0, le=1)]


def option(default: object, placeholder: str | None, description: str, **limits: Any) -> Any:
    """Describe an option. One with no placeholder is a switch."""
    return Field(default, title=placeholder, description=description, **limits)


class Options(BaseModel):
    """A frozen group of options, given as a dict or `key=value,...`. Unknown keys are errors."""

    model_config = ConfigDict(frozen=True, validate_default=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: object) -> object:
        table = table_of(given)
        if not isinstance(table, dict):
            return table
        known = [field.alias or name for name, field in cls.model_fields.items()]
        unknown = table.keys() - known
        if unknown:
            raise ValueError(unknown_key(next(iter(unknown)), known))
        return table


class RbneimOptions(Options):
    """The keys of `--rbneim`. The paper's symbols are in the comments."""

    roles: Word[Literal["fine", "coarse"]] = "fine"
    leaders: Share = 0.2  # γ₁
    bridges: Share = 0.1  # γ₂
    groups: int = Field(default=3, ge=1, le=100)  # K
    degree_share: Share = 0.8  # α₁
    local_share: Share = 0.5  # β₁
    walks: int = Field(default=4, ge=1, le=100)  # number
    length: int = Field(default=10, ge=2, le=1000)  # len
    dimensions: int = Field(default=32, ge=2, le=1024)  # d
    context: int = Field(default=3, ge=1, le=100)  # win
    # With more, short training leaves all vectors pointing the same way.
    negatives: int = Field(default=1, ge=1, le=100)
    learning_rate: float = Field(default=0.15, gt=0, le=0.5)
    threshold: float = Field(default=0.1, ge=0, lt=1)  # θ
    blend: Share = 0.5
    rule: Word[Literal["coverage", "percolation"]] = "coverage"
    propagation: Share = 0.5  # P
    rounds: int = Field(default=20, ge=1, le=1000)  # R

    @model_validator(mode="after")
    def _roles_fit(self) -> Self:
        if self.leaders + self.bridges > 1:
            raise ValueError("should have leaders and bridges that add up to 1 at most")
        return self


class LsCliqueOptions(Options):
    """The keys of `--ls-clique`. The paper's symbols are in the comments."""

    communities: int = Field(default=32, ge=1, le=500)  # T, before merging
    snapshots: int = Field(default=3, ge=1, le=12)
    hidden: int = Field(default=16, ge=1, le=256)
    activation: Word[Literal["parametric", "tanh"]] = "parametric"
    slope: float = Field(default=0.25, gt=0, le=1)  # β
    learning_rate: float = Field(default=0.003, gt=0, le=0.5)


class SelectionOptions(Options):
    """All the options that selectors read, with their defaults, limits and help texts."""

    k: int = option(50, "N", "Seeds per set, at most.", ge=1)
    measure: Word[Measure] = option("attention", "NAME", "Link influence: attention or paper.")
    model: Word[Cascade] = option("ic", "NAME", "The cascade model: ic or lt.")
    epsilon: float = option(
        0.015, "SHARE", "The sampling error that ris accepts.", ge=0.001, le=0.5
    )
    rbneim: RbneimOptions = option({}, "KEY=VALUE,...", "RbneIM's settings, such as walks=10.")
    ls_clique: LsCliqueOptions = option({}, "KEY=VALUE,...", "LS-Clique's, such as hidden=32.")
    random_seed: int = option(0, "N", "Starts the random numbers. Default: 0.", ge=0, lt=2**32)
    evaluate: bool = option(False, None, "Simulate cascades from the seeds.")
    runs: int = option(1000, "N", "Cascades that --evaluate simulates.", ge=2, le=10**7)


def unknown_key(key: str, known: Collection[str]) -> str:
    """Word the complaint about a misspelt key, with the known key that is most like it."""
    [nearest] = get_close_matches(key.lower(), known, n=1, cutoff=0)
    return f"has the unknown key {key!r}; the nearest known one is {nearest!r}"


def complaint_of(error: ValidationError, source: str) -> str:
    """Word the first problem with an option as a sentence that starts with its source."""
    problem = error.errors()[0]
    if problem["type"] == "missing":
        complaint = "is missing"
    else:
        complaint = re.sub(r"^(Value error,|Input) ", "", problem["msg"]).partition(", unable")[0]
    keys = [key for key in problem["loc"][1:] if isinstance(key, str)]
    shown = [] if isinstance(problem["input"], dict | list) else [repr(problem["input"])]
    return f"{' '.join([source, *keys, *shown, complaint])}."
