"""Reduces a post to the words in which its author speaks."""

import html
import re

SCORED_CHARACTERS = 2000

_STRAIGHTEN = {"’": "'", "‘": "'", "ʼ": "'", "´": "'", "“": '"', "”": '"'}
_CURLY = re.compile(f"[{''.join(_STRAIGHTEN)}]")
# `@love` is no praise, and a link's words are not the author's.
_HANDLE = re.compile(r"@\w+(?:[.-]\w+)*")
_LINK_OR_HANDLE = re.compile(rf"https?://\S+|www\.\S+|{_HANDLE.pattern}")
# Titles, other people's words and scare quotes.
_QUOTED = re.compile(r'"[^"\n]*"')
_WORD = re.compile(r"[^\W\d_]")


def clean(text: str) -> str:
    """Return a text's first 2,000 characters without links, handles and quoted passages."""
    text = html.unescape(text[:SCORED_CHARACTERS])
    if not text.isascii():
        text = _CURLY.sub(lambda mark: _STRAIGHTEN[mark[0]], text)
    # A pattern with one fixed start is found several times faster.
    unwanted = _LINK_OR_HANDLE if "http" in text or "www." in text else _HANDLE
    text = unwanted.sub(" ", text)
    if '"' in text:
        unquoted = _QUOTED.sub(" ; ", text)
        # A text that is all in quotes was only wrapped in them.
        if _WORD.search(unquoted):
            return unquoted
    return text
