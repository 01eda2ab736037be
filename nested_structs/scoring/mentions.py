"""Labelled spans, whole or in pieces: how they nest, and how predicted ones pair with gold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from nested_structs.structures.document import Document, Span


@dataclass(frozen=True, order=True)
class Mention:
    """A type and the `[start, end)` pieces that have it. Mentions compare by those alone."""

    pieces: tuple[tuple[int, int], ...]
    type: str
    score: float | None = field(default=None, compare=False)
    details: dict[str, Any] = field(default_factory=dict, compare=False)

    @classmethod
    def from_span(cls, span: Span) -> "Mention":
        return cls(((span.start, span.end),), span.type, span.score, span.details)

    def over(self, edges: Sequence[int]) -> "Mention":
        """The same mention in other units, given the one at which each token starts."""
        if isinstance(edges, range):
            return self
        return replace(self, pieces=tuple((edges[start], edges[end]) for start, end in self.pieces))

    @property
    def directions(self) -> dict[str, float]:
        found_by = self.details.get("directions")
        return found_by if isinstance(found_by, dict) else {}

    @property
    def start(self) -> int:
        return self.pieces[0][0]

    @property
    def end(self) -> int:
        return self.pieces[-1][1]

    @cached_property
    def tokens(self) -> frozenset[int]:
        return frozenset(token for start, end in self.pieces for token in range(start, end))

    @cached_property
    def size(self) -> int:
        return self.end - self.start if len(self.pieces) == 1 else len(self.tokens)

    def shared(self, other: "Mention") -> int:
        """How many tokens both mentions have."""
        if len(self.pieces) == len(other.pieces) == 1:
            return max(0, min(self.end, other.end) - max(self.start, other.start))
        return len(self.tokens & other.tokens)

    def strictly_contains(self, other: "Mention") -> bool:
        return self.size > other.size == self.shared(other)


def entity_mentions(document: Document) -> list[Mention]:
    """The document's distinct entities, the discontinuous ones too."""
    whole = [Mention.from_span(span) for span in document.entities or ()]
    broken = [Mention(tuple(sorted(each.pieces)), each.type) for each in document.discontinuous]
    return sorted(set(whole + broken))


def bracket_mentions(document: Document) -> list[Mention]:
    """The distinct brackets of the document's compounds."""
    compounds = document.compounds or ()
    return sorted({Mention.from_span(span) for each in compounds for span in each.spans})


def overlapping(mentions: Iterable[Mention]) -> Iterator[tuple[Mention, Mention]]:
    """Each two mentions that share a token, once; a mention comes before any that it contains."""
    unfinished: list[Mention] = []
    for mention in sorted(mentions, key=lambda each: (each.start, -each.end, -each.size)):
        unfinished = [earlier for earlier in unfinished if earlier.end > mention.start]
        yield from ((earlier, mention) for earlier in unfinished if earlier.shared(mention))
        unfinished.append(mention)


@dataclass
class Standing:
    """Where a mention stands among the others. An outermost one has depth 1."""

    depth: int = 1
    contains_another: bool = False

    @property
    def nesting(self) -> str:
        if self.depth > 1:
            return "inner"
        return "outer" if self.contains_another else "flat"


def standings(mentions: list[Mention]) -> dict[Mention, Standing]:
    """Depth is the longest chain of mentions, each strictly within the last, that ends here."""
    found = {mention: Standing() for mention in mentions}
    for outer, inner in overlapping(mentions):
        if outer.strictly_contains(inner):
            found[outer].contains_another = True
            found[inner].depth = max(found[inner].depth, found[outer].depth + 1)
    return found


ERROR_KINDS = ("boundary", "label", "missed", "spurious")


class Match(NamedTuple):
    """`kind` is `right` or one of `ERROR_KINDS`. Missed and spurious mentions have no partner."""

    kind: str
    gold: Mention | None
    predicted: Mention | None


def match(gold: list[Mention], predicted: list[Mention]) -> list[Match]:
    """Puts every mention of both sides in exactly one match."""
    missed, spurious = set(gold) - set(predicted), set(predicted) - set(gold)
    matches = [Match("right", each, each) for each in predicted if each not in spurious]
    for _, kind, expected, found in sorted(_near_misses(missed, spurious)):
        if expected in missed and found in spurious:
            missed.remove(expected)
            spurious.remove(found)
            matches.append(Match(kind, expected, found))
    matches += [Match("missed", each, None) for each in sorted(missed)]
    matches += [Match("spurious", None, each) for each in sorted(spurious)]
    return matches


def snapped(gold: list[Mention], predicted: list[Mention]) -> list[Mention]:
    """The predictions, each moved onto a gold mention of its type that it overlaps, if any is free.

    Exact matches stay. Of the rest, those that end first are paired first, which pairs the most.
    """
    missed, spurious = set(gold) - set(predicted), set(predicted) - set(gold)
    pairs = [(g, p) for _, kind, g, p in _near_misses(missed, spurious) if kind == "boundary"]
    moved = {}
    for expected, found in sorted(pairs, key=lambda pair: (sorted(m.end for m in pair), pair)):
        if expected in missed and found not in moved:
            missed.remove(expected)
            moved[found] = replace(found, pieces=expected.pieces)
    return [moved.get(each, each) for each in predicted]


def _near_misses(
    missed: set[Mention], spurious: set[Mention]
) -> Iterator[tuple[float, str, Mention, Mention]]:
    """The pairs that could be one mistake, each after the share of tokens in which they differ."""
    for first, second in overlapping(missed | spurious):
        expected, found = (first, second) if first in missed else (second, first)
        if expected not in missed or found not in spurious:
            continue
        shared = expected.shared(found)
        distance = 1 - shared / (expected.size + found.size - shared)
        if expected.type == found.type:
            yield distance, "boundary", expected, found
        elif expected.pieces == found.pieces:
            yield distance, "label", expected, found
