"""Brackets and tags that a compound's tree must have, while the rest of it is left open."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from nested_structs.errors import InputError
from nested_structs.structures import fields
from nested_structs.structures.compounds import LABEL, MAX_DEPTH, coarse_label, in_opening_order
from nested_structs.structures.document import Compound, Span

CONSTRAINTS = "constraints"
"""The key of a record, and of `Compound.details`, where they are relative to the compound."""


class Constraint(NamedTuple):
    """A bracket over the members `[start, end)`, counted from the start of their compound."""

    start: int
    end: int
    types: tuple[str, ...] = ()
    """The tag of each bracket around these members, outermost first; none if the tag is free.

    A tag may be a class such as `Bahuvrihi`, or several with `|` between them.
    """
    flat: bool = False
    """Whether only those brackets stand directly inside it that are constraints too."""

    @property
    def is_exact(self) -> bool:
        """Whether it names its very tags, and no classes or alternatives."""
        return bool(self.types) and not any(map(_is_choice, self.types))

    def allows(self, tags: Sequence[str]) -> bool:
        """Returns whether its members may have brackets with these tags, outermost first."""
        if len(tags) < len(self.types) or (self.is_exact and len(tags) > len(self.types)):
            return False
        options = (wanted.split("|") for wanted in self.types)
        return all(t in o or coarse_label(t) in o for t, o in zip(tags, options, strict=False))


def _is_choice(tag: str) -> bool:
    return "|" in tag or (len(tag) > 1 and tag == coarse_label(tag[0]))


def are_constraints(value: Any) -> bool:
    """Returns whether the value of the key `constraints` is ours, and not the user's own."""
    return fields.is_list_of(value, dict) and all("start" in each for each in value)


def read_constraints(records: Iterable[dict[str, Any]]) -> list[Span]:
    """Returns the brackets of a record's `constraints`. A free tag is an empty one."""
    spans = []
    for record in records:
        start, end = fields.field(record, "start", int), fields.field(record, "end", int)
        tag = fields.optional(record, "type", str) or ""
        if tag and not all(map(LABEL.fullmatch, tag.split("|"))):
            raise InputError(f"a constraint has the type {tag!r}: use ASCII letters, digits and _")
        spans.append(Span(start, end, tag, details={"flat": record.get("flat") is True}))
    return spans


def place_constraints(
    spans: Iterable[Span], compounds: Sequence[Compound]
) -> list[tuple[Constraint, ...]]:
    """Returns each compound's constraints, and refuses brackets that no tree can have."""
    owners = {n: number for number, c in enumerate(compounds) for n in range(c.start, c.end)}
    placed: list[dict[tuple[int, int], Constraint]] = [{} for _ in compounds]
    open_ends: list[int] = []
    for span in in_opening_order(spans):
        name, number = f"the constraint [{span.start}, {span.end})", owners.get(span.start)
        if number is None or not span.start + 2 <= span.end <= compounds[number].end:
            raise InputError(f"{name} needs two or more components of one compound")
        open_ends = [end for end in open_ends if end > span.start]
        if open_ends and span.end > open_ends[-1]:
            raise InputError(f"{name} crosses another")
        if len(open_ends) == MAX_DEPTH:
            raise InputError(f"constraints may nest {MAX_DEPTH} deep at most")
        open_ends.append(span.end)
        edges = span.start - compounds[number].start, span.end - compounds[number].start
        *_, types, flat = placed[number].get(edges, Constraint(*edges))
        types += (span.type,) if span.type else ()
        placed[number][edges] = Constraint(*edges, types, flat or bool(span.details.get("flat")))
    return [tuple(found.values()) for found in placed]


def meets_constraints(tree: Compound, constraints: Iterable[Constraint]) -> bool:
    """Returns whether a tree has the brackets and the tags."""
    chains = _list_chains(tree)
    return all(
        (each.start, each.end) in chains
        and each.allows([span.type for span in chains[each.start, each.end]])
        for each in constraints
    )


def impose_constraints(tree: Compound, constraints: Iterable[Constraint]) -> Compound:
    """Gives a tree that has all the brackets what a chart cannot: new tags, and flat brackets."""
    by_edges = {(each.start, each.end): each for each in constraints}
    spans: list[Span] = []
    parents: list[Constraint] = []
    for edges, chain in _list_chains(tree).items():
        parents = [parent for parent in parents if parent.end > edges[0]]
        own = by_edges.get(edges)
        if own is None and parents and parents[-1].flat:
            continue
        if own is not None and not own.allows([span.type for span in chain]):
            tags = (wanted.partition("|")[0] for wanted in own.types)
            chain = [Span(chain[0].start, chain[0].end, tag, 1.0) for tag in tags]
        parents.append(own or Constraint(*edges))
        spans += chain
    return replace(tree, spans=tuple(spans))


def _list_chains(tree: Compound) -> dict[tuple[int, int], list[Span]]:
    """Returns the brackets around each range of members, both in opening order."""
    chains: dict[tuple[int, int], list[Span]] = {}
    for span in in_opening_order(tree.spans):
        chains.setdefault((span.start - tree.start, span.end - tree.start), []).append(span)
    return chains
