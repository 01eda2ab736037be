"""How a record's spans nest, and how predicted ones pair with gold."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from nested_structs.structures.document import Document, Span


def entity_mentions(document: Document) -> list[Span]:
    """Returns the document's distinct mentions, the discontinuous ones too.

    Of those with one place and type, as from two sources, the one with the highest score counts.
    """
    best_first = sorted(document.mentions, key=lambda span: span.score or 0, reverse=True)
    return sorted(dict.fromkeys(best_first))


def bracket_mentions(document: Document) -> list[Span]:
    """Returns the distinct brackets of the document's compounds."""
    return sorted({span for compound in document.compounds or () for span in compound.spans})


def list_tokens(span: Span) -> list[int]:
    return [token for start, end in span.pieces for token in range(start, end)]


def count_shared(one: Span, other: Span) -> int:
    """Returns how many tokens both spans have."""
    return sum(
        max(0, min(end, last) - max(start, first))
        for start, end in one.pieces
        for first, last in other.pieces
    )


def find_overlaps(mentions: Iterable[Span]) -> Iterator[tuple[Span, Span]]:
    """Yields each two mentions that share a token, once; a mention before any that it contains."""
    unfinished: list[Span] = []
    for mention in sorted(mentions, key=lambda span: (span.start, -span.end, -span.size)):
        unfinished = [earlier for earlier in unfinished if earlier.end > mention.start]
        yield from ((earlier, mention) for earlier in unfinished if count_shared(earlier, mention))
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


def standings(mentions: list[Span]) -> dict[Span, Standing]:
    """Returns each mention's standing. Its depth is the longest chain of mentions around it."""
    found = {mention: Standing() for mention in mentions}
    for outer, inner in find_overlaps(mentions):
        if outer.strictly_contains(inner):
            found[outer].contains_another = True
            found[inner].depth = max(found[inner].depth, found[outer].depth + 1)
    return found


ERROR_KINDS = ("boundary", "label", "missed", "spurious")


class Match(NamedTuple):
    """`kind` is `right` or one of `ERROR_KINDS`. Missed and spurious mentions have no partner."""

    kind: str
    gold: Span | None
    predicted: Span | None


def match(gold: list[Span], predicted: list[Span]) -> list[Match]:
    """Puts every mention of both sides in exactly one match."""
    missed, spurious = set(gold) - set(predicted), set(predicted) - set(gold)
    matches = [Match("right", span, span) for span in predicted if span not in spurious]
    for _, kind, expected, found in sorted(_near_misses(missed, spurious)):
        if expected in missed and found in spurious:
            missed.remove(expected)
            spurious.remove(found)
            matches.append(Match(kind, expected, found))
    matches += [Match("missed", span, None) for span in sorted(missed)]
    matches += [Match("spurious", None, span) for span in sorted(spurious)]
    return matches


def snap_to_gold(gold: list[Span], predicted: list[Span]) -> list[Span]:
    """Moves each prediction onto a gold mention of its type that it overlaps, if any is free.

    Exact matches stay. Of the rest, those that end first are paired first, which pairs the most.
    """
    missed, spurious = set(gold) - set(predicted), set(predicted) - set(gold)
    pairs = [(g, p) for _, kind, g, p in _near_misses(missed, spurious) if kind == "boundary"]
    moved = {}
    for expected, found in sorted(pairs, key=lambda pair: (sorted(m.end for m in pair), pair)):
        if expected in missed and found not in moved:
            missed.remove(expected)
            moved[found] = found.with_pieces(expected.pieces)
    return [moved.get(span, span) for span in predicted]


def _near_misses(missed: set[Span], spurious: set[Span]) -> Iterator[tuple[float, str, Span, Span]]:
    """Yields the pairs that could be one mistake, after the share of tokens that differ."""
    for first, second in find_overlaps(missed | spurious):
        expected, found = (first, second) if first in missed else (second, first)
        if expected not in missed or found not in spurious:
            continue
        shared = count_shared(expected, found)
        distance = 1 - shared / (expected.size + found.size - shared)
        if expected.type == found.type:
            yield distance, "boundary", expected, found
        elif expected.pieces == found.pieces:
            yield distance, "label", expected, found
