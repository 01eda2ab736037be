"""What ACE and KBP share: a text with tags, and mentions that quote it from another file."""

import html
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from nested_structs.errors import InputError, Location
from nested_structs.files import read_text
from nested_structs.structures import Document, Notice
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document

MAX_SHIFT = 50
TAG = re.compile(r"<[A-Za-z/!?][^<>]*>")

_TAG_NAME = re.compile(r"<(/?)([\w.-]*)")
_DECLARATION = re.compile(r"\A<\?xml[^<>]*>\s*")
_REFERENCE = re.compile(r"&#?\w+;")
_CHARACTER = re.compile(rf"{_REFERENCE.pattern}|.", re.DOTALL)

Extent = tuple[int, int]


class Quotation(NamedTuple):
    """A mention in one piece, and the string that its file says is there."""

    mention: Mention
    string: str


class Markup(NamedTuple):
    """How a corpus counts characters, and the elements that its annotators skipped."""

    counts_tags: bool
    unannotated: tuple[str, ...]


def read_marked_up(
    path: Path, markup: Markup, quotations: Sequence[Quotation], location: Location, doc_id: str
) -> Document:
    """The annotated passages of a file, and any other that holds a mention, as one document.

    A blank line stands for the tags between passages, and references such as `&amp;` are decoded.
    """
    raw = min(_spellings(read_text(path)), key=lambda raw: _mismatches(raw, markup, quotations))
    counted = _strip_uncounted(raw, markup)
    notices: list[Notice] = []
    extents = [_check_extent(counted, quotation, path, notices) for quotation in quotations]
    text, origins = _plain_text(counted, _passages(raw, markup, extents))
    mentions = [
        replace(quotation.mention, pieces=[_move_extent(extent, text, origins)])
        for quotation, extent in zip(quotations, extents, strict=True)
    ]
    document = text_document(text, location, doc_id=doc_id, notices=notices)
    return set_character_mentions(document, mentions)


def _spellings(raw: str) -> list[str]:
    """A text as it is, then as it may have been when its offsets were counted."""
    unix = raw.replace("\r\n", "\n")
    return list(dict.fromkeys([raw, unix, _DECLARATION.sub("", unix)]))


def _strip_uncounted(raw: str, markup: Markup) -> str:
    return raw if markup.counts_tags else TAG.sub("", raw)


def _mismatches(raw: str, markup: Markup, quotations: Sequence[Quotation]) -> int:
    counted = _strip_uncounted(raw, markup)
    return sum(not _says(counted, each.mention.pieces[0], each.string) for each in quotations)


def _says(counted: str, extent: Extent, string: str) -> bool:
    start, end = extent
    return 0 <= start < end <= len(counted) and _gist(counted[start:end]) == _gist(string) != ""


def _gist(string: str) -> str:
    """A string without white space, and with its references decoded."""
    string = _REFERENCE.sub(lambda reference: html.unescape(reference[0]), string)
    return "".join(string.split())


def _check_extent(counted: str, quotation: Quotation, path: Path, notices: list[Notice]) -> Extent:
    """The mention's own characters, or else, with a notice, the nearest that say its string."""
    mention, string = quotation
    start, end = mention.pieces[0]
    if _says(counted, (start, end), string):
        return start, end
    for shift in sorted(range(-MAX_SHIFT, MAX_SHIFT + 1), key=abs):
        first, last = start + shift, end + shift
        if (
            _says(counted, (first, last), string)
            and counted[first:last] == counted[first:last].strip()
        ):
            message = f"{mention.type} {string!r} is moved by {shift:+} to where the text has it"
            notices.append(Notice("misaligned", message, mention.location))
            return first, last
    raise InputError(
        f"the mention is {string[:60]!r}, but characters {start} to {end - 1} of {path.name} are "
        f"{counted[start:end][:60]!r}; use the text as it was released, or mend the offsets",
        mention.location,
    )


def _passages(raw: str, markup: Markup, extents: Sequence[Extent]) -> Iterator[Extent]:
    """The counted characters of each passage to keep, in order."""
    open_tags: Counter[str] = Counter()
    position = 0
    for between, tag in zip_longest(TAG.split(raw), TAG.findall(raw), fillvalue=""):
        start, position = position, position + len(between)
        skipped = any(open_tags[name] > 0 for name in markup.unannotated)
        if not skipped or any(a < position and start < b for a, b in extents):
            yield start, position
        if markup.counts_tags:  # A mention in a tag, such as a post's author, is a passage.
            start, position = position, position + len(tag)
            if inside := [(a, b) for a, b in extents if start <= a and b <= position]:
                yield min(a for a, _ in inside), max(b for _, b in inside)
        if (name := _TAG_NAME.match(tag)) and not tag.endswith("/>"):
            open_tags[name[2].lower()] += -1 if name[1] else 1


def _plain_text(counted: str, passages: Iterator[Extent]) -> tuple[str, list[int]]:
    """The passages as one text, and the counted character that each of its own comes from."""
    pieces: list[str] = []
    origins: list[int] = []
    for start, end in passages:
        passage = counted[start:end]
        start, end = end - len(passage.lstrip()), start + len(passage.rstrip())
        if start < end and pieces:
            pieces.append("\n\n")
            origins += origins[-1:] * 2
        for character in _CHARACTER.finditer(counted, start, end):
            pieces.append(html.unescape(character[0]))
            origins += [character.start()] * len(pieces[-1])
    return "".join(pieces), origins


def _move_extent(extent: Extent, text: str, origins: list[int]) -> Extent:
    """Counted characters as characters of the plain text, without white space at their ends."""
    start, end = bisect_left(origins, extent[0]), bisect_left(origins, extent[1])
    surface = text[start:end]
    return end - len(surface.lstrip()), start + len(surface.rstrip())
