"""Offsets from a browser, which counts an emoji or a rare Chinese character as two."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from nested_structs.errors import InputError, Location
from nested_structs.formats.source import Source
from nested_structs.structures import Document, Notice
from nested_structs.structures.mentions import Mention, check_surface
from nested_structs.text.tokens import tokenize

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")
_ESCAPED = re.compile(r"\\ud[89ab]", re.IGNORECASE)

Quoted = tuple[Mention, str | None]
"""A mention, and the words that its file says it has."""


class Units:
    """Tells whether a file counts characters or UTF-16 units.

    A record's quotations decide, then the edges of its tokens, and then the file's other records.
    """

    def __init__(self) -> None:
        self._lead_of_utf16 = 0

    def in_characters(
        self, text: str, quoted: Sequence[Quoted], notices: list[Notice], location: Location | None
    ) -> list[Mention]:
        """The mentions counted in characters, and checked against their quotations."""
        moved = recounted(text, quoted)
        if moved != list(quoted):
            plain, utf16 = _fit(text, quoted), _fit(text, moved)
            self._lead_of_utf16 += (utf16 > plain) - (plain > utf16)
            if (*utf16[:2], self._lead_of_utf16) > (*plain[:2], 0):
                notices.append(Notice("mended", "offsets are read as UTF-16 units", location))
                quoted = moved
        for mention, quotation in quoted:
            check_surface(text, mention, quotation)
        return [mention for mention, _ in quoted]


def parse_json(
    source: Source, parse: Callable[..., Document | list[Document]]
) -> Iterator[Document | InputError]:
    """As `Source.parse_json`, where `parse` also takes the file's `units`."""
    parse = partial(parse, units=Units())
    if _TWO_UNITS.search(source.head) or _ESCAPED.search(source.head):
        for record in source.head_records:  # Later records may show what the first cannot.
            with suppress(InputError):
                parse(record, None)
    return source.parse_json(parse)


def counter(text: str) -> Callable[[int], int]:
    """Turns an offset in the text's characters into one in UTF-16 units."""
    wide = [match.start() for match in _TWO_UNITS.finditer(text)]
    return lambda offset: offset + bisect_left(wide, offset)


def recounted(text: str, quoted: Sequence[Quoted]) -> list[Quoted]:
    """Mentions that count UTF-16 units, in characters."""
    wide = [] if text.isascii() else _TWO_UNITS.finditer(text)
    halves = [match.end() + earlier for earlier, match in enumerate(wide)]
    if not halves:
        return list(quoted)

    def moved(mention: Mention) -> Mention:
        pieces = [
            (start - bisect_left(halves, start), end - bisect_left(halves, end))
            for start, end in mention.pieces
        ]
        return replace(mention, pieces=pieces)

    return [(moved(mention), quotation) for mention, quotation in quoted]


def _fit(text: str, quoted: Sequence[Quoted]) -> tuple[int, bool, int]:
    """How many quotations are right; whether all edges are those of tokens, and how many are."""
    right = 0
    for mention, quotation in quoted:
        with suppress(InputError):
            check_surface(text, mention, quotation)
            right += 1
    tokens = tokenize(text)
    starts, ends = {start for start, _ in tokens}, {end for _, end in tokens}
    edges = [hit for m, _ in quoted for a, b in m.pieces for hit in (a in starts, b in ends)]
    return right, all(edges), sum(edges)
