"""A record's text as its printed words, each with the tokens that it is made of."""

from typing import NamedTuple

from nested_structs.structures.brackets import gaps
from nested_structs.structures.document import Compound, Document
from nested_structs.structures.sanskrit_words import find_compounds


class PrintedWord(NamedTuple):
    """What is printed as one word, or is one compound: tokens `[start, end)`."""

    before: str
    """The spaces and punctuation before it."""
    text: str
    start: int
    end: int


def list_compounds(document: Document) -> list[Compound]:
    """Returns a record's compounds; without a parser, those of the segmenter's hyphens."""
    if document.compounds is None and document.segmented is not None:
        return find_compounds(document)
    return document.compounds or []


def find_printed_words(document: Document) -> list[PrintedWord]:
    """Returns words that together are the whole text. The last is empty, and has what follows.

    Where the places of the tokens are not known, the whole text is one word.
    """
    size = len(document.tokens)
    text, offsets, between = document.text, document.offsets, gaps(document)
    if text is None:
        text, offsets = "", []
        for gap, token in zip(between, document.tokens, strict=False):
            offsets.append((len(text + gap), len(text + gap + token)))
            text += gap + token
        text += between[-1]
    elif offsets is None:
        offsets = [(0, len(text))] * size
    inner = {n for each in list_compounds(document) for n in range(each.start + 1, each.end)}
    words, start, position, reach = [], 0, 0, 0
    for end in range(1, size + 1):
        reach = max(reach, offsets[end - 1][1])
        # The segmenter leaves what is between two words as it is, and drops a mark inside one.
        gap = text[reach : offsets[end][0]] if end < size else ""
        if end == size or (end not in inner and gap and gap == between[end]):
            first = offsets[start][0]
            words.append(PrintedWord(text[position:first], text[first:reach], start, end))
            start, position = end, reach
    return [*words, PrintedWord(text[position:], "", size, size)]
