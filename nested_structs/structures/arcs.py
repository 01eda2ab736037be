"""Compound trees as dependency arcs.

A bracket is headed by its last component, and the last component of each other child points at
that head. A compound's head and every plain word point at the Global token, whose index is the
number of tokens. Indices count from 0.

The paper's label is just the bracket's type, so `<a-b-c>X` and `<a-<b-c>X>X` share their arcs
and unary brackets vanish. A lossless label is a whole `Link`, which tells them apart.
"""

from collections.abc import Sequence
from typing import NamedTuple

from nested_structs.errors import InputError, Location
from nested_structs.structures.compounds import Link, Split, from_splits, parse_link, to_splits
from nested_structs.structures.document import Compound, Document

COMPOUND_ROOT = "Comp_root"
NO_RELATION = "No_rel"
GLOBAL_ROOT = "root"
"""The label of the Global token's own row in the authors' files."""


class Arc(NamedTuple):
    """A token's head and label. A sentence has one arc a token."""

    head: int
    label: str


def to_arcs(document: Document, lossless: bool = True) -> list[Arc]:
    """One arc for each token of a document whose compounds are parsed."""
    global_token = len(document.tokens)
    arcs = [Arc(global_token, NO_RELATION)] * global_token
    for compound in document.compounds or ():
        if not compound.spans:
            name = document.surface(compound.start, compound.end)
            raise InputError(f"the compound {name!r} has no brackets", document.location)
        arcs[compound.end - 1] = Arc(global_token, COMPOUND_ROOT)
        for _, middle, end, link in to_splits(compound):
            arcs[middle - 1] = Arc(end - 1, str(link) if lossless else link.type)
    return arcs


def from_arcs(arcs: Sequence[Arc], location: Location | None = None) -> list[Compound]:
    """The inverse of `to_arcs`. The paper's arcs give binary trees.

    Raises `InputError` where the arcs are no tree; `repair_tree` mends those.
    """
    compounds = []
    start = 0
    for index, arc in enumerate(arcs):
        if index < arc.head < len(arcs):
            continue
        if arc.head != len(arcs):
            raise InputError(f"token {index + 1} needs a head further on in its compound", location)
        if index > start:
            splits = _splits(arcs, start, index + 1)
            if any(arcs[s.middle - 1] != (s.end - 1, str(s.link)) for s in splits):
                raise InputError(f"tokens {start + 1} to {index + 1} form no tree", location)
            compounds.append(from_splits(splits))
        start = index + 1
    return compounds


def repair_tree(arcs: Sequence[Arc], start: int, end: int) -> Compound:
    """The tree that a sentence's arcs give the compound `[start, end)`, whatever they are.

    Heads are mended by `repair_heads`, and a join that cannot be made opens a bracket instead.
    Valid arcs are left alone.
    """
    return from_splits(_splits(arcs, start, end))


def repair_heads(heads: Sequence[int], start: int, end: int) -> dict[int, int]:
    """Heads that form a tree, for all components of the compound `[start, end)` but its last.

    An arc that points backwards goes to the next component instead. One that leaves the compound,
    or crosses an arc that starts further left, is cut short.
    """
    repaired = {}
    covering_heads = [end - 1]
    for index in range(start, end - 1):
        while covering_heads[-1] <= index:
            covering_heads.pop()
        repaired[index] = min(max(heads[index], index + 1), covering_heads[-1])
        covering_heads.append(repaired[index])
    return repaired


def _splits(arcs: Sequence[Arc], start: int, end: int) -> list[Split]:
    heads = repair_heads([arc.head for arc in arcs[:end]], start, end)
    splits = []
    subtrees: list[tuple[int, int]] = []  # The start and the head of each unattached subtree.
    for head in range(start, end):
        middle = head
        right_child: Link | None = None
        while subtrees and heads[subtrees[-1][1]] == head:
            left, dependent = subtrees.pop()
            link = parse_link(arcs[dependent].label)
            if link.joins and not (right_child and link.can_absorb(right_child)):
                link = link._replace(joins=False)
            splits.append(Split(left, middle, head + 1, link))
            middle, right_child = left, link
        subtrees.append((middle, head))
    return splits
