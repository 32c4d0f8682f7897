"""A campaign as the config file describes it."""

import json
from collections.abc import Sequence
from hashlib import blake2b
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from swaywatch.consumers.events.campaigns import MAX_CAMPAIGNS
from swaywatch.selection.options import Options, split_commas


def _name(name: str) -> str:
    name = name.strip()
    if not name or len(name) > 100 or "/" in name or not name.isprintable():
        raise ValueError("should be 1 to 100 printable characters, with no /")
    return name


_Entry = Annotated[
    str,
    BeforeValidator(lambda value: str(value).strip() if type(value) in (str, int) else value),
    Field(min_length=1, max_length=512),
]
_Entries = Annotated[list[_Entry], BeforeValidator(split_commas)]


class Campaign(Options):
    """One `[[campaign]]` table."""

    name: Annotated[str, AfterValidator(_name)]
    terms: _Entries = Field(default=[])
    exclude_terms: _Entries = Field(default=[])
    exclude_accounts: _Entries = Field(default=[])
    watch_accounts: _Entries = Field(default=[])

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
