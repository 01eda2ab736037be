"""Spans as local hypergraphs, and back.

A local hypergraph holds the entities that start at one token. It is written as a tag for each
token from there on: the set of the types that end at the token, which is empty inside an entity
(the paper's I), and one `OUTSIDE` (O) after the farthest end, unless the sentence ends there.
Entities [0, 1) PER and [0, 4) ORG give `{PER} {} {} {ORG} OUTSIDE` from token 0.

Backward hypergraphs are the forward hypergraphs of the mirrored spans.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Final

from nested_structs.structures.document import Span

Tag = frozenset[str] | None
INSIDE: Final[Tag] = frozenset()
OUTSIDE: Final[Tag] = None

Entities = dict[tuple[int, int, str], float]
"""The score of each start, end and type. A `Span` is made only once the directions are merged."""


def to_hypergraphs(spans: Iterable[Span], length: int) -> dict[int, list[Tag]]:
    """The tags of the hypergraph at each start, in a sentence of `length` tokens."""
    types: dict[int, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    for span in spans:
        types[span.start][span.end].add(span.type)

    hypergraphs = {}
    for start, types_by_end in sorted(types.items()):
        farthest = max(types_by_end)
        tags: list[Tag] = [frozenset(types_by_end[end]) for end in range(start + 1, farthest + 1)]
        hypergraphs[start] = [*tags, OUTSIDE] if farthest < length else tags
    return hypergraphs


def to_entities(
    hypergraphs: Mapping[int, Sequence[Tag]], scores: Mapping[int, Sequence[float]] | None = None
) -> Entities:
    """The entities of the hypergraphs. Each takes the score of the tag at which it ends, or 1."""
    entities = {}
    for start, tags in hypergraphs.items():
        for step, tag in enumerate(tags):
            if tag is OUTSIDE:
                break
            for type_ in sorted(tag) if tag else ():
                entities[start, start + step + 1, type_] = scores[start][step] if scores else 1.0
    return entities


def mirror(spans: Iterable[Span], length: int) -> list[Span]:
    """The same spans in the reversed sentence."""
    return [Span(length - span.end, length - span.start, span.type, span.score) for span in spans]


def merge(found: Mapping[str, Entities], length: int) -> list[Span]:
    """Each entity's mean score over the directions, where one that missed it counts 0 (Eq. 14).

    # Parameters

    found : the entities of `forward`, and those of `backward` in the reversed sentence.
    length : the sentence's length.
    """
    scores: dict[tuple[int, int, str], dict[str, float]] = defaultdict(dict)
    for direction, entities in found.items():
        for (start, end, type_), score in entities.items():
            if direction == "backward":
                scores[length - end, length - start, type_][direction] = score
            else:
                scores[start, end, type_][direction] = score
    return [
        Span(*entity, sum(by.values()) / len(found), {}, {"directions": by})
        for entity, by in scores.items()
    ]
