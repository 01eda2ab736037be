"""Tokenises a text, and finds given tokens in their text."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import itemgetter

import regex

from nested_structs.errors import InputError, Location

Offsets = list[tuple[int, int]]

# The scripts that put no space between words.
_UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\uff70\uff9e\uff9f"
    r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Tai_Tham}\p{Javanese}\p{Balinese}]"
)
_TOKEN = regex.compile(
    rf"""
    [A-Za-z0-9]++ (?![^\0-\x7f])  # the next alternative, but faster
    | [\p{{L}}\p{{N}}--{_UNSPACED}] [\p{{L}}\p{{N}}\p{{M}}--{_UNSPACED}]*+
        (?: [\u00ad\u200c\u200d\u2060]++ [\p{{L}}\p{{N}}\p{{M}}--{_UNSPACED}]++ )*+  # joiners
    | [^\s\p{{Cc}}\p{{Cf}}] [\p{{M}}\u0e33\u0eb3\uff9e\uff9f]*+
    """,
    regex.VERBOSE | regex.VERSION1,
)
_ASCII_TOKEN = re.compile("[A-Za-z0-9]+|[!-~]")  # The same for ASCII text, and faster.
_GET_START, _GET_END = itemgetter(0), itemgetter(1)


def tokenize(text: str) -> Offsets:
    """The character offsets of the tokens of `text`.

    A token is a run of letters and digits, or any other visible character alone, with its combining
    marks. Hyphens and slashes split too, so `IL-2` can be found in `IL-2-mediated`. In scripts
    without spaces, such as Chinese, Japanese and Thai, each letter with its marks is a token.
    """
    pattern = _ASCII_TOKEN if text.isascii() else _TOKEN
    return [match.span() for match in pattern.finditer(text)]


def align(tokens: Sequence[str], text: str, location: Location | None = None) -> Offsets:
    """The character offsets of `tokens`, which stand in `text` in this order."""
    offsets: Offsets = []
    end = 0
    for token in tokens:
        start = text.find(token, end)
        if start < 0:
            raise InputError(
                f"token {len(offsets)}, {token[:40]!r}, is not in the text after character {end}; "
                "tokens must be pieces of the text, in order",
                location,
            )
        end = start + len(token)
        offsets.append((start, end))
    return offsets


def compute_joined_offsets(tokens: Iterable[str]) -> Offsets:
    """The character offsets of `tokens` in `" ".join(tokens)`."""
    offsets = []
    start = 0
    for token in tokens:
        offsets.append((start, start + len(token)))
        start += len(token) + 1
    return offsets


def tokens_within(offsets: Offsets, start: int, end: int) -> tuple[int, int]:
    """The range of tokens that lie wholly in characters `[start, end)`; it may be empty."""
    first = bisect_left(offsets, start, key=_GET_START)
    return first, bisect_right(offsets, end, first, key=_GET_END)
