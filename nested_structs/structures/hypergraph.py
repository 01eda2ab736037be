"""Spans as local hypergraphs, and back.

A local hypergraph holds the entities that start at one token. It is written as a tag for each
token from there on: the set of the types that end at the token, which is empty inside an entity
(the paper's I), and one `OUTSIDE` (O) after the farthest end, unless the sentence ends there.
Entities [0, 1) PER and [0, 4) ORG give `{PER} {} {} {ORG} OUTSIDE` from token 0.

For discontinuous entities a tag may also hold `SKIP`: the longer entities leave its token out.
The two processes of "cell growth and division" give `{} {GO, SKIP} {SKIP} {GO}`.

Backward hypergraphs are the forward hypergraphs of the mirrored spans.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Final

from nested_structs.structures.document import Discontinuous, Edges, Span

Tag = frozenset[str] | None
INSIDE: Final[Tag] = frozenset()
OUTSIDE: Final[Tag] = None
SKIP: Final = ""
"""It stands among a tag's types, none of which can have this name."""

Entities = dict[tuple[Edges, str], float]
"""The score of each place and type. A `Span` is made only once the directions are merged."""


def to_hypergraphs(spans: Iterable[Span], length: int) -> dict[int, list[Tag]]:
    """The tags of the hypergraph at each start, in a sentence of `length` tokens.

    The entities of one start must agree on the tokens that they skip. Where they do not, the
    continuous ones are encoded, and then the shortest of the others.
    """
    places: dict[int, dict[Edges, set[str]]] = defaultdict(lambda: defaultdict(set))
    for span in sorted(spans, key=lambda span: (len(span.pieces) > 1, span.end, span.edges)):
        places[span.start][span.edges].add(span.type)

    hypergraphs = {}
    for start in sorted(places):
        tags = _encode_start(start, places[start])
        hypergraphs[start] = [*tags, OUTSIDE] if start + len(tags) < length else tags
    return hypergraphs


def _encode_start(start: int, places: Mapping[Edges, set[str]]) -> list[Tag]:
    """The tags of those of the `places` that agree with the earlier ones."""
    ending: dict[int, set[str]] = {}
    skips: dict[int, bool] = {}
    for edges, types in places.items():
        last = edges[-1] - 1
        own = dict.fromkeys(range(start, last), False)
        for gap in zip(edges[1::2], edges[2::2], strict=False):
            own |= dict.fromkeys(range(*gap), True)
        if all(skips.get(token, is_skipped) == is_skipped for token, is_skipped in own.items()):
            ending[last] = types
            skips |= own
    return [
        frozenset([*ending.get(token, ()), *([SKIP] if skips.get(token) else ())])
        for token in range(start, max(ending) + 1)
    ]


def to_entities(
    hypergraphs: Mapping[int, Sequence[Tag]], scores: Mapping[int, Sequence[float]] | None = None
) -> Entities:
    """The entities of hypergraphs that skip nothing, each with the score of its last tag, or 1."""
    entities: Entities = {}
    for start, tags in hypergraphs.items():
        for step, tag in enumerate(tags):
            if tag is OUTSIDE:
                break
            for type_ in sorted(tag) if tag else ():
                entities[(start, start + step + 1), type_] = scores[start][step] if scores else 1.0
    return entities


def list_outcomes(tag: Tag, types: Sequence[str]) -> list[bool]:
    """Whether longer entities keep a tag's token, whether they skip it, and which `types` end."""
    if tag is None:
        return [False] * (2 + len(types))
    return [SKIP not in tag, SKIP in tag, *(type_ in tag for type_ in types)]


def find_likely(
    hypergraphs: Mapping[int, Sequence[Sequence[float]]], types: Sequence[str], least: float
) -> Entities:
    """Every entity, with gaps or without, that has a probability of `least` or more.

    That probability is the sum over all the tag sequences that encode the entity. The paths to
    one token exclude each other, so at most `1 / least` of them are followed.

    # Parameters

    hypergraphs : for each start and each token from there, the probabilities of `list_outcomes`.
    types : the types that those are for.
    least : a probability above 0.
    """
    entities: Entities = {}
    for start, steps in hypergraphs.items():
        # A path has an odd number of edges while it is inside a piece.
        paths: dict[Edges, float] = {(): 1.0}
        for token, (keeps, skips, *ends) in enumerate(steps, start):
            if token == start:  # No entity skips its own start.
                keeps, skips = keeps + skips, 0.0
            longer = {}
            for edges, chance in paths.items():
                turned = (*edges, token)
                kept, skipped = (edges, turned) if len(edges) % 2 else (turned, edges)
                for type_, end in zip(types, ends, strict=True):
                    if chance * end >= least:
                        entities[(*kept, token + 1), type_] = min(chance * end, 1.0)
                if chance * keeps >= least:
                    longer[kept] = chance * keeps
                if chance * skips >= least:
                    longer[skipped] = chance * skips
            paths = longer
    return entities


def mirror(spans: Iterable[Span], length: int) -> list[Span]:
    """The same spans in the reversed sentence."""
    return [_make_span(_mirror_edges(span.edges, length), span.type, span.score) for span in spans]


def merge(found: Mapping[str, Entities], length: int) -> list[Span]:
    """Each entity's mean score over the directions, where one that missed it counts 0 (Eq. 14).

    # Parameters

    found : the entities of `forward`, and those of `backward` in the reversed sentence.
    length : the sentence's length.
    """
    scores: dict[tuple[Edges, str], dict[str, float]] = defaultdict(dict)
    for direction, entities in found.items():
        for (edges, type_), score in entities.items():
            place = _mirror_edges(edges, length) if direction == "backward" else edges
            scores[place, type_][direction] = score
    return [
        _make_span(*entity, sum(by.values()) / len(found), {"directions": by})
        for entity, by in scores.items()
    ]


def _mirror_edges(edges: Edges, length: int) -> Edges:
    return tuple([length - edge for edge in edges[::-1]])


def _make_span(edges: Edges, type_: str, score: float | None, details: dict | None = None) -> Span:
    if len(edges) == 2:
        return Span(edges[0], edges[1], type_, score, {}, details)
    pieces = tuple(zip(edges[::2], edges[1::2], strict=True))
    return Discontinuous(pieces, type_, score, {}, details)
