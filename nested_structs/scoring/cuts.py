"""Where two readings of one Sanskrit text are cut alike, and where they are not.

Their letters are aligned, so neither needs offsets into the printed text, or that text at all.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from nested_structs.text.sanskrit.sounds import plain_member

_ENDING = 2
"""How many of a member's last letters may differ: its place in the text is still the same."""


class Cuts(NamedTuple):
    """The text in pieces, cut wherever either side cuts it.

    Each side has the piece at which each of its tokens starts, and then the number of pieces.
    """

    gold: Sequence[int]
    predicted: Sequence[int]
    counterparts: Sequence[int | None]
    """For each gold token, the predicted token that is the same member, if there is one."""

    @classmethod
    def same(cls, tokens: int) -> "Cuts":
        return cls(range(tokens + 1), range(tokens + 1), range(tokens))


def likeness(gold: Sequence[str], predicted: Sequence[str]) -> float:
    """The share of their letters that two lists of SLP1 segments have in common, in order."""
    from rapidfuzz.distance import Indel

    return Indel.normalized_similarity(*("".join(map(plain_member, s)) for s in (gold, predicted)))


def compare_cuts(gold: Sequence[str], predicted: Sequence[str]) -> Cuts:
    """From two lists of SLP1 segments, neither of them empty."""
    sides = [list(map(plain_member, side)) for side in (gold, predicted)]
    starts = [[0, *accumulate(len(word) + 1 for word in side)] for side in sides]
    edges: tuple[list[int], list[int]] = ([0], [0])
    counterparts: list[int | None] = [None] * len(gold)
    for first, last in pairwise(_find_shared_cuts(sides, starts)):
        # The cuts that one side alone makes, by how far they are from the last shared cut.
        own = sorted(
            (starts[side][token] - starts[side][first[side]], side)
            for side in (0, 1)
            for token in range(first[side] + 1, last[side])
        )
        piece = edges[0][-1]
        for number, (_, side) in enumerate(own, piece + 1):
            edges[side].append(number)
        for side_edges in edges:
            side_edges.append(piece + len(own) + 1)
        if not own and _same_member(sides[0][first[0]], sides[1][first[1]]):
            counterparts[first[0]] = first[1]
    return Cuts(*edges, counterparts)


def _find_shared_cuts(sides: list[list[str]], starts: list[list[int]]) -> list[tuple[int, int]]:
    """Each cut that both sides make, as the number of tokens that each has before it."""
    from rapidfuzz.distance import Levenshtein

    gold, predicted = sides
    gold_cuts, cuts = ({at - 1: token for token, at in enumerate(each[:-1])} for each in starts)
    shared = [(0, 0)]
    for block in Levenshtein.opcodes(" ".join(gold), " ".join(predicted)).as_matching_blocks():
        for step in range(block.size):
            i, j = gold_cuts.get(block.a + step), cuts.get(block.b + step)
            # Where a letter has changed sides, the spaces may be aligned but the cuts differ.
            if (
                i
                and j
                and (gold[i - 1][-1:] == predicted[j - 1][-1:] or gold[i][:1] == predicted[j][:1])
            ):
                shared.append((i, j))
    return [*shared, (len(gold), len(predicted))]


def _same_member(one: str, other: str) -> bool:
    stem = max(1, len(one) - _ENDING, len(other) - _ENDING)
    return one[:stem] == other[:stem]
