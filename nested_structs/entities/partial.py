"""What LHBN may say of a sentence in which only some mentions are marked.

A chemical that a corpus of diseases leaves unmarked is unknown, not absent. So each step of a
hypergraph allows several tags, and the likelihood is the sum over all the sequences of them.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import torch
from torch import Tensor

from nested_structs.structures import Span
from nested_structs.structures.hypergraph import INSIDE, SKIP, Tag, to_hypergraphs

TAIL = 4
"""How many steps are followed past the last marked end. Each one costs a step of the builder."""


class PartialGold:
    """The marked `spans` of a sentence, as one direction reads it.

    # Parameters

    tags : the model's tags, in the order of their ids.
    unmarked : the types that are not marked anywhere in it.
    unmarked_inside : the types that are not marked inside a mention of each type.
    """

    def __init__(
        self,
        tags: tuple[Tag, ...],
        spans: Sequence[Span],
        length: int,
        unmarked: frozenset[str],
        unmarked_inside: Mapping[str, Sequence[str]],
    ) -> None:
        self._tags = tags
        self._length = length
        self._unmarked = unmarked
        self._marked = {
            start: [tag for tag in graph if tag is not None]
            for start, graph in to_hypergraphs(spans, length).items()
        }
        self._hiding = [(s, unmarked_inside[s.type]) for s in spans if s.type in unmarked_inside]

    def list_allowed_tags(self, start: int) -> list[tuple[bool, ...]]:
        """For each step of the hypergraph at `start`, whether each tag agrees with the marks."""
        graph = self._marked.get(start, [])
        farthest = start + len(graph)
        steps = []
        for end in range(start + 1, min(farthest + TAIL, self._length) + 1):
            marked = graph[end - start - 1] if end <= farthest else INSIDE
            unknown = self._find_unknown(start, end)
            if unknown and end >= farthest:  # A longer mention with no mark may skip the token.
                unknown |= {SKIP}
            steps.append(_allow_tags(self._tags, marked, unknown, end > farthest))
            if end > farthest and not unknown:
                break
        return steps

    def boundaries(self) -> tuple[Tensor, Tensor]:
        """Whether a span with each tag starts at each token, and whether that is known.

        Both have the shape (length, tags), and leave out O, I and the tags that skip.
        """
        typed = [tag for tag in self._tags if tag and SKIP not in tag]
        starts = torch.zeros(self._length, len(typed), dtype=torch.bool, device="cpu")
        known = torch.tensor([not tag & self._unmarked for tag in typed], device="cpu")
        known = known.repeat(self._length, 1)
        for span, hidden in self._hiding:
            for column, tag in enumerate(typed):
                if not tag.isdisjoint(hidden):
                    known[span.start : span.end, column] = False
        for start, graph in self._marked.items():
            for types in filter(None, (tag - {SKIP} for tag in graph)):
                starts[start, typed.index(types)] = True
        return starts, known | starts

    def _find_unknown(self, start: int, end: int) -> frozenset[str]:
        """The types that tokens `[start, end)` may have with no mark."""
        unknown = self._unmarked
        for span, hidden in self._hiding:
            if span.start <= start and end <= span.end and end - start < span.end - span.start:
                unknown = unknown.union(hidden)
        return unknown


@lru_cache(maxsize=10_000)
def _allow_tags(
    tags: tuple[Tag, ...], marked: frozenset[str], unknown: frozenset[str], may_stop: bool
) -> tuple[bool, ...]:
    may_continue = bool(unknown) or not may_stop
    return tuple(
        may_continue and marked <= tag <= marked | unknown if tag is not None else may_stop
        for tag in tags
    )
