"""What a text is about, in a form that outlives the text."""

import re
from functools import lru_cache
from zlib import crc32

TOPIC_BITS = 64
_HASHTAG = re.compile(r"#(?<![\w&/]#)(\d*[^\W\d]\w*)")
_CHARACTERS_READ = 2000


def topics_of(text: str) -> int:
    """Return a bit for each hashtag, whatever its letter case. Some share a bit."""
    topics = 0
    for tag in _HASHTAG.findall(text, 0, _CHARACTERS_READ):
        topics |= _bit(tag)
    return topics


@lru_cache(4096)
def _bit(tag: str) -> int:
    return 1 << (crc32(tag.casefold().encode()) % TOPIC_BITS)
