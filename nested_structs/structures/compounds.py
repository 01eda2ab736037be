"""Compound trees: what makes one valid, their labels, and their binary form.

A tree is a `Compound` whose spans are its brackets. A bracket may have more than two children,
or only one (a unary chain), so charts and arcs work on `Split`s, which are always binary:

    <a-b-c>Di          (a | b c) +Di, (b | c) Di     "+" joins the right child's bracket
    <<a-b>T6>Bs6       (a | b) T6>Bs6                ">" adds a bracket around the same span

Each tree has exactly one list of splits.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from nested_structs.errors import InputError, Location
from nested_structs.structures.document import Compound, Document, Span

MAX_DEPTH = 100
LABEL = re.compile(r"[A-Za-z0-9_]+")
COARSE_CLASSES = {
    "A": "Avyayibhava",
    "B": "Bahuvrihi",
    "D": "Dvandva",
    "T": "Tatpurusha",
    "K": "Tatpurusha",
    "U": "Tatpurusha",
}


class Link(NamedTuple):
    """What a split does: it opens a bracket or joins its right child's, then adds any others."""

    type: str
    joins: bool = False
    around: tuple[str, ...] = ()
    """The types of further brackets around the same span, innermost first."""

    def __str__(self) -> str:
        return "+" * self.joins + ">".join((self.type, *self.around))

    def can_absorb(self, right_child: "Link") -> bool:
        """Whether a split that joins can have this right child."""
        return right_child.type == self.type and not right_child.around


class Split(NamedTuple):
    """A binary node, with the children `[start, middle)` and `[middle, end)`."""

    start: int
    middle: int
    end: int
    link: Link


@lru_cache(maxsize=4096)
def parse_link(text: str) -> Link:
    """The inverse of `str(link)`."""
    innermost, *around = text.removeprefix("+").split(">")
    return Link(innermost, text.startswith("+"), tuple(around))


def in_opening_order(spans: Iterable[Span]) -> tuple[Span, ...]:
    """Brackets as they open, left to right. Those of a unary chain keep their order."""
    return tuple(sorted(spans, key=lambda span: (span.start, -span.end)))


def check_compound(compound: Compound, location: Location | None = None) -> None:
    """Raises `InputError` unless the compound is unparsed or its spans are one tree over it."""
    name = f"the compound [{compound.start}, {compound.end})"
    if compound.end - compound.start < 2:
        raise InputError(f"{name} needs at least two components", location)
    if not compound.spans:
        return
    spans = in_opening_order(compound.spans)
    if (spans[0].start, spans[0].end) != (compound.start, compound.end):
        raise InputError(f"{name} needs an outermost span with its own start and end", location)
    open_ends = [compound.end]
    for span in spans:
        place = f"the span [{span.start}, {span.end}) of {name}"
        if span.end - span.start < 2:
            raise InputError(f"{place} needs at least two components", location)
        if span.end > compound.end:
            raise InputError(f"{place} lies outside it", location)
        if not LABEL.fullmatch(span.type):
            problem = f"has the type {span.type!r}: use only ASCII letters, digits and _"
            raise InputError(f"{place} {problem}", location)
        while open_ends[-1] <= span.start:
            open_ends.pop()
        if span.end > open_ends[-1]:
            raise InputError(f"{place} crosses another span", location)
        open_ends.append(span.end)


def to_splits(compound: Compound) -> list[Split]:
    """The binary form of a valid tree, parents before their children."""
    chains: dict[tuple[int, int], list[str]] = {}
    for span in in_opening_order(compound.spans):
        chains.setdefault((span.start, span.end), []).insert(0, span.type)
    splits = []
    for (start, end), (innermost, *around) in chains.items():
        left = start
        while True:
            inner_ends = (e for s, e in chains if s == left and e <= end and (s, e) != (start, end))
            middle = max(inner_ends, default=left + 1)
            joins = end - middle > 1 and (middle, end) not in chains
            link = Link(innermost, joins, tuple(around) if left == start else ())
            splits.append(Split(left, middle, end, link))
            if not joins:
                break
            left = middle
    return sorted(splits, key=lambda split: (split.start, -split.end))


def from_splits(splits: Iterable[Split]) -> Compound:
    """The inverse of `to_splits`."""
    splits = list(splits)
    absorbed = {(split.middle, split.end) for split in splits if split.link.joins}
    spans = in_opening_order(
        Span(start, end, label)
        for start, _, end, link in splits
        if (start, end) not in absorbed
        for label in (*reversed(link.around), link.type)
    )
    return Compound(spans[0].start, spans[0].end, spans)


def shifted(compound: Compound, by: int) -> Compound:
    """The same tree, `by` tokens further on."""
    spans = (span.shifted(by) for span in compound.spans)
    return replace(compound, start=compound.start + by, end=compound.end + by, spans=tuple(spans))


def coarse_label(label: str) -> str:
    """The broad class of a fine label, by its first letter. Other labels stay as they are."""
    return COARSE_CLASSES.get(label[:1].upper(), label)


def with_coarse_labels(document: Document) -> Document:
    """The document with each bracket's label replaced by its broad class."""
    if document.compounds is None:
        return document
    compounds = [
        replace(each, spans=tuple(replace(s, type=coarse_label(s.type)) for s in each.spans))
        for each in document.compounds
    ]
    return replace(document, compounds=compounds)


def without_context(document: Document, reach: int = 0) -> Document:
    """The document's compounds side by side, with no text, and only the words within `reach`."""
    kept = find_near_compounds(document, reach)
    compounds = [shifted(c, bisect_left(kept, c.start) - c.start) for c in document.compounds or ()]
    tokens = [document.tokens[token] for token in kept]
    bare = Document(tokens, compounds=compounds, script=document.script, location=document.location)
    bare.analyses = document.analyses and [document.analyses[token] for token in kept]
    return bare


def find_near_compounds(document: Document, reach: int) -> list[int]:
    """The tokens that are in a compound, or at most `reach` tokens from one, in order."""
    size = len(document.tokens)
    ranges = ((max(c.start - reach, 0), min(c.end + reach, size)) for c in document.compounds or ())
    return sorted({token for start, end in ranges for token in range(start, end)})


def members(document: Document) -> set[int]:
    """The tokens that another component of their compound follows."""
    return {n for each in document.compounds or () for n in range(each.start, each.end - 1)}


def join_with_hyphens(words: Sequence[str], document: Document) -> str:
    """A word for each token, with hyphens within the document's compounds and spaces elsewhere."""
    inner = members(document)
    return "".join(word + " -"[n in inner] for n, word in enumerate(words) if word)[:-1]
