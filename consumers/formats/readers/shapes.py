"""Which keys make a JSON record one platform's, and what reads it then."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Annotated, Any, NamedTuple, NoReturn, Required, get_origin, get_type_hints

from pydantic import PlainValidator
from typing_extensions import TypedDict, is_typeddict

from swaywatch.consumers.events.event import parse_unqualified
from swaywatch.consumers.events.validation import parser_for
from swaywatch.consumers.formats.platforms import (
    bluesky,
    bluesky_views,
    discord,
    mastodon,
    reddit,
    slack,
    snscrape,
    telegram,
    twitter_v1,
    twitter_v2,
    zeeschuimer,
)
from swaywatch.consumers.formats.platforms.common import Finding

_Read = Callable[[bytes], Sequence[Finding]]
_OBJECT = dict[str, Any]


class _Layout(NamedTuple):
    format: str
    keys: str
    """A record with all of these has this layout. The rarest in other records comes first."""
    schema: Any
    read: Callable[[Any], Sequence[Finding]]


_CANONICAL_KEYS = ("actor kind", "ref kind")  # A delete needs no actor.
_COMPLIANCE = _Layout("twitter", "action id", twitter_v2.Result, twitter_v2.read_compliance)
_ACCOUNT_COMPLIANCE = _COMPLIANCE._replace(
    schema=twitter_v2.AccountResult, read=twitter_v2.read_account_compliance
)
# After the canonical event, the first that fits counts. Of each format, the first also words
# the errors of a record that fits none.
_LAYOUTS = (
    _Layout("bluesky", "time_us did", bluesky.Message, bluesky.read_jetstream),
    _Layout("bluesky", "payload $type", bluesky.Envelope, bluesky.read_envelope),
    _Layout("reddit", "created_utc", reddit.Thing, reddit.read_reddit),
    _Layout("mastodon", "account created_at", mastodon.Status, mastodon.read_status),
    _Layout("mastodon", "payload event", mastodon.Message, mastodon.read_stream),
    _Layout("zeeschuimer", "source_platform data", zeeschuimer.Item, zeeschuimer.read_item),
    _Layout("twitter", "data", twitter_v2.Page, twitter_v2.read_page),
    _Layout("snscrape", "conversationId date user", snscrape.Tweet, snscrape.read_tweet),
    _Layout("twitter", "id_str", twitter_v1.Tweet, twitter_v1.read_tweet),
    _Layout("telegram", "date type id text", telegram.Message, telegram.read_message),
    _Layout("telegram", "date_unixtime type id", telegram.Message, telegram.read_message),
    _COMPLIANCE,
    _Layout("twitter", "author_id", twitter_v2.Tweet, twitter_v2.read_flat),
    _Layout("zeeschuimer", "legacy", zeeschuimer.Tweet, zeeschuimer.read_tweet),
    _Layout("discord", "timestamp author type", discord.Message, discord.read_message),
    _Layout("slack", "ts type", slack.Message, slack.read_message),
    _Layout("bluesky", "record uri author", bluesky_views.Post, bluesky_views.read_post),
    _Layout("bluesky", "post", bluesky_views.Item, bluesky_views.read_item),
    _Layout("bluesky", "thread", bluesky_views.Thread, bluesky_views.read_thread),
    _Layout("snscrape", "_type", _OBJECT, snscrape.read_other),
    _Layout("twitter", "tweet", _OBJECT, twitter_v1.read_wrapped),
    *(_Layout("twitter", key, _OBJECT, twitter_v2.read_empty_page) for key in ("errors", "meta")),
    *(_Layout("twitter", key, _OBJECT, twitter_v1.read_notice) for key in twitter_v1.NOTICES),
)


class Shape(NamedTuple):
    """One kind of JSON record, and how to read it. Both readers raise `ValueError`."""

    format: str
    keys: Sequence[frozenset[str]]
    """A record fits if it has all the keys of one of these sets."""
    read: _Read
    shortcut: _Read
    """Like `read`, but it fails unless this is the first shape that the record fits.

    So it can be tried on any record, without a look at the keys.
    """
    has_shortcut: bool = True
    """False if the shortcut always fails."""
    yields_to_documents: bool = False
    """Its keys, such as `meta`, also stand beside the lists of records in documents."""

    def fits(self, record: Mapping[str, object]) -> bool:
        """Say whether a record has this shape's keys."""
        return any(keys <= record.keys() for keys in self.keys)


def _read_canonical(record: bytes) -> Sequence[Finding]:
    return (parse_unqualified(record),)


# It comes first and a valid event has its keys, so it is its own shortcut.
CANONICAL = Shape(
    "events",
    [frozenset(keys.split()) for keys in _CANONICAL_KEYS],
    _read_canonical,
    _read_canonical,
)


@cache
def shapes_of(format_: str | None) -> tuple[Shape, ...]:
    """Return a format's shapes, or with None those of all, in the order in which they count."""
    layouts = list(_LAYOUTS)
    if format_ == "twitter-accounts":
        layouts[layouts.index(_COMPLIANCE)] = _ACCOUNT_COMPLIANCE
        format_ = "twitter"
    shapes = [CANONICAL] if format_ in (None, CANONICAL.format) else []
    earlier = list(_CANONICAL_KEYS) if shapes else []
    for layout in layouts:
        if format_ in (None, layout.format):
            shapes.append(_shape_of(layout, earlier))
            earlier.append(layout.keys)
    return tuple(shapes)


def _shape_of(layout: _Layout, earlier: Sequence[str]) -> Shape:
    keys = [frozenset(layout.keys.split())]
    read = _reader(layout.schema, layout.read)
    if not is_typeddict(layout.schema):
        return Shape(layout.format, keys, read, _fail, False, yields_to_documents=True)
    return Shape(layout.format, keys, read, _reader(_exclusive(layout, earlier), layout.read))


def _exclusive(layout: _Layout, earlier: Sequence[str]) -> Any:
    """Return a schema that demands the layout's keys, and forbids one key of each earlier one."""
    fields = get_type_hints(layout.schema, include_extras=True)
    for key in (*layout.keys.split(), *layout.schema.__required_keys__):
        if get_origin(fields.get(key)) is not Required:
            fields[key] = Required[fields.get(key, Any)]
    telltales = [next(key for key in keys.split() if key not in fields) for keys in earlier]
    fields |= dict.fromkeys(telltales, Annotated[Any, PlainValidator(_fail)])
    return TypedDict("Exclusive", fields, total=False)  # type: ignore[operator]


def _reader(schema: Any, read: Callable[[Any], Sequence[Finding]]) -> _Read:
    parse = parser_for(schema)
    return lambda record: read(parse(record))


def _fail(_: object) -> NoReturn:
    raise ValueError("may belong to another format")
