"""Bracket notation: `saH <<SAstra-arTa>T6-vicakzaRaH>T7`.

Hyphens join a compound's components, and each bracket ends with its label. A compound without
brackets is unparsed. Tokens are the components and the plain words, in any script; punctuation
and numbers stay in the document's text but are no tokens.
"""

import re
from dataclasses import replace
from itertools import pairwise

from nested_structs.errors import InputError, Location
from nested_structs.structures.compounds import LABEL, MAX_DEPTH, in_opening_order, members
from nested_structs.structures.document import Compound, Document, Span
from nested_structs.text.sanskrit.words import JOINT, find_words, outline
from nested_structs.text.tokens import Offsets, align, compute_joined_offsets

_PIECE = re.compile(rf"<|>({LABEL.pattern})?|[^<>]+")
_STRAY = re.compile(r" |(?<=-)-")
# A bracket with a label like NeCTIS's or a coarse one, or within a compound: no <some-tag>word.
_BRACKET = re.compile(
    r"<[^<>\s]+-[^<>\s]+>(?:(?:[A-Z]\w*|[a-z][a-z]?\d|d)\b|[->])|-<[^<>\s]+-[^<>\s]+>"
)


def has_typed_brackets(text: str) -> bool:
    """Returns whether a text has a bracket of a compound in it."""
    return _BRACKET.search(text) is not None


def parse_hyphenated(
    text: str, location: Location | None = None, script: str | None = None
) -> Document:
    """A text without brackets, as its tokens and its unparsed compounds."""
    return _document(text, outline(text, script), location)


def _document(text: str, classes: str, location: Location | None) -> Document:
    offsets, joined = find_words(classes)
    tokens = [text[first:last] for first, last in offsets]
    compounds = [Compound(start, end) for start, end in joined]
    return Document(tokens, text, offsets, compounds=compounds, location=location)


def parse_brackets(
    line: str, location: Location | None = None, partial: bool = False, script: str | None = None
) -> Document:
    """One line of bracket notation. Its document's text is the line without the brackets.

    If it may be `partial`, a bracket may lack its label, and a compound its outermost bracket.
    """

    def error(message: str, index: int) -> InputError:
        place = location or Location("the text")
        return InputError(message, replace(place, column=index + 1))

    text = ""
    opened: list[tuple[int, int]] = []  # Each open bracket's index in the line and in the text.
    brackets: list[tuple[int, int, int, str]] = []
    enclosed: list[tuple[int, int, int]] = []  # Each stretch in brackets, likewise; and its end.
    for piece in _PIECE.finditer(line):
        if piece[0] == "<":
            if len(opened) == MAX_DEPTH:
                raise error(f"brackets may nest {MAX_DEPTH} deep at most", piece.start())
            opened.append((piece.start(), len(text)))
        elif not piece[0].startswith(">"):
            if opened:
                enclosed.append((piece.start(), len(text), len(text) + len(piece[0])))
            text += piece[0]
        elif not opened:
            raise error("this > closes no bracket", piece.start())
        elif not (piece[1] or partial):
            raise error("a label must follow >, as in <a-b>T6", piece.start())
        else:
            brackets.append((*opened.pop(), len(text), piece[1] or ""))

    classes = outline(text, script)
    if "m" in classes or "'" in text:
        marks = list(classes)
        for _, first, last in enclosed:
            for place in range(first, last):
                if classes[place] == "m":  # Within brackets, a long dash joins as a hyphen does.
                    marks[place] = "-"
                elif text[place] == "'":
                    marks[place] = "'"
        classes = "".join(marks)
    for index, first, last in enclosed:
        if stray := _STRAY.search(classes[first:last]):
            index += stray.start()
            message = f"{line[index]!r} inside a bracket: close it, or join with one hyphen"
            raise error(message, index)
    if opened:
        raise error("this < is never closed", opened[-1][0])

    document = _document(text, classes, location)
    compounds = document.compounds or []
    starts = {first: token for token, (first, _) in enumerate(document.offsets or ())}
    ends = {last: token + 1 for token, (_, last) in enumerate(document.offsets or ())}
    owners = {token: each for each in compounds for token in range(each.start, each.end)}
    spans: dict[int, list[Span]] = {compound.start: [] for compound in compounds}
    for index, first, last, label in sorted(brackets):
        if first not in starts or last not in ends:
            raise error("this bracket must hold whole components, joined by hyphens", index)
        span = Span(starts[first], ends[last], label)
        compound = owners.get(span.start)
        if compound is None or not span.start + 2 <= span.end <= compound.end:
            raise error("this bracket needs two or more components, joined by hyphens", index)
        found = spans[compound.start]
        if not (found or partial) and (span.start, span.end) != (compound.start, compound.end):
            raise error("no bracket encloses the whole of this compound", index)
        found.append(span)
    document.compounds = [Compound(c.start, c.end, tuple(spans[c.start])) for c in compounds]
    return document


def write_brackets(document: Document) -> str:
    """The inverse of `parse_brackets`: the text as it stands, with the brackets put in."""
    words = list(document.tokens)
    between = gaps(document)
    for compound in document.compounds or ():
        for span in reversed(in_opening_order(compound.spans)):
            words[span.start] = "<" + words[span.start]
            words[span.end - 1] += ">" + span.type
        if compound.spans and LABEL.match(between[compound.end]):  # A number would join the label.
            between[compound.end] = " " + between[compound.end]
    return between[0] + "".join(word + gap for word, gap in zip(words, between[1:], strict=True))


def write_hyphenated_text(document: Document) -> tuple[str, Offsets]:
    """A text of the tokens, with hyphens inside compounds, and the tokens' offsets in it."""
    inner = members(document)
    text = "".join(token + " -"[n in inner] for n, token in enumerate(document.tokens))[:-1]
    return text, compute_joined_offsets(document.tokens)


def gaps(document: Document) -> list[str]:
    """What stands before each token, and after the last."""
    if document.segmented is not None:
        text, offsets = document.segmented, align(document.tokens, document.segmented)
    elif document.text is not None and document.offsets is not None:
        text, offsets = document.text, document.offsets
    else:
        text, offsets = write_hyphenated_text(document)
    edges = [(0, 0), *offsets, (len(text), 0)]
    gaps = [text[before[1] : after[0]] for before, after in pairwise(edges)]
    for compound in document.compounds or ():
        for token in range(compound.start + 1, compound.end):
            if gaps[token] not in ("-", "ऽ") and not JOINT.fullmatch(outline(gaps[token])):
                gaps[token] = "-"
    return gaps
