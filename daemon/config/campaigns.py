"""Campaigns as the config file and the options describe them."""

import json
from collections.abc import Mapping, Sequence
from hashlib import blake2b
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from swaywatch.consumers.base.errors import UsageError
from swaywatch.consumers.events.campaigns import MAX_CAMPAIGNS
from swaywatch.selection.options import Options, split_commas

DEFAULT_CAMPAIGN = "default"


def _name(name: str) -> str:
    name = name.strip()
    if not name or len(name) > 100 or "/" in name or not name.isprintable():
        raise ValueError("should be 1 to 100 printable characters, with no /")
    return name


Entry = Annotated[
    str,
    BeforeValidator(lambda value: str(value).strip() if type(value) in (str, int) else value),
    Field(min_length=1, max_length=512),
]
Entries = Annotated[list[Entry], BeforeValidator(split_commas)]


class Campaign(Options):
    """One `[[campaign]]` table."""

    name: Annotated[str, AfterValidator(_name)]
    terms: Entries = Field(default=[])
    exclude_terms: Entries = Field(default=[])
    exclude_accounts: Entries = Field(default=[])
    watch_accounts: Entries = Field(default=[])

    def signature(self) -> str:
        """Return a hash that is equal for campaigns that match the same texts."""
        terms = json.dumps([sorted(self.terms), sorted(self.exclude_terms)])
        return blake2b(terms.encode(), digest_size=8).hexdigest()

    @model_validator(mode="after")
    def _excludes_from_something(self) -> Self:
        if self.exclude_terms and not self.terms:
            raise ValueError(f"{self.name!r} has exclude_terms, and so needs terms")
        return self


def _fit_together(campaigns: Sequence[Campaign]) -> Sequence[Campaign]:
    if not 0 < len(campaigns) <= MAX_CAMPAIGNS:
        raise ValueError(f"should be 1 to {MAX_CAMPAIGNS} tables")
    names = [each.name for each in campaigns]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"has two tables named {name!r}")
    return campaigns


Campaigns = Annotated[
    list[Campaign],
    BeforeValidator(lambda tables: [tables] if isinstance(tables, dict) else tables),
    AfterValidator(_fit_together),
]


def with_default_keys(campaigns: list[Campaign], keys: Mapping[str, list[str]]) -> list[Campaign]:
    """Set these keys of the campaign `default`. If there is none, terms add it after the others."""
    if not keys:
        return campaigns
    if any(each.name == DEFAULT_CAMPAIGN for each in campaigns):
        return [
            each.model_copy(update=keys) if each.name == DEFAULT_CAMPAIGN else each
            for each in campaigns
        ]
    if "terms" not in keys:
        # They were surely meant for the tables, not for a new campaign that takes every event.
        key = next(iter(keys))
        raise UsageError(
            f"--{key.replace('_', '-')} is for the campaign default, and the config file has only "
            f"other campaigns: put {key} in their [[campaign]] tables, or add default with --terms."
        )
    if len(campaigns) == MAX_CAMPAIGNS:
        raise UsageError(f"--terms would add a campaign to {MAX_CAMPAIGNS}, which is the most.")
    return [*campaigns, Campaign(name=DEFAULT_CAMPAIGN, **keys)]
