from hypothesis import given
from hypothesis import strategies as st

from nested_structs.structures import Span
from nested_structs.structures.hypergraph import (
    INSIDE,
    OUTSIDE,
    merge,
    mirror,
    to_entities,
    to_hypergraphs,
)


@st.composite
def sentences(draw):
    length = draw(st.integers(1, 12))
    edges = st.lists(st.integers(0, length), min_size=2, max_size=2, unique=True).map(sorted)
    spans = st.builds(lambda edge, type_: Span(*edge, type_), edges, st.sampled_from("IOX"))
    return draw(st.sets(spans, max_size=15)), length


def test_entities_that_share_a_start_share_a_hypergraph():
    spans = [Span(0, 1, "PER"), Span(0, 4, "ORG")]
    assert to_hypergraphs(spans, 6) == {0: [{"PER"}, INSIDE, INSIDE, {"ORG"}, OUTSIDE]}
    assert to_hypergraphs(spans, 4) == {0: [{"PER"}, INSIDE, INSIDE, {"ORG"}]}


@given(sentences())
def test_any_spans_survive_both_directions(sentence):
    spans, length = sentence
    for direction, seen in (("forward", spans), ("backward", mirror(spans, length))):
        entities = to_entities(to_hypergraphs(seen, length))
        assert sorted(merge({direction: entities}, length)) == sorted(spans)


def test_a_hypergraph_stops_at_its_first_outside():
    found = to_entities({2: [INSIDE, {"A"}, OUTSIDE, {"B"}]}, {2: [0.9, 0.8, 0.7, 0.6]})
    assert found == {(2, 4, "A"): 0.8}


def test_merging_counts_a_miss_as_zero():
    forward = {(0, 1, "A"): 0.75, (0, 2, "A"): 0.5}
    backward = {(2, 3, "A"): 0.25, (1, 3, "B"): 1.0}
    merged = merge({"forward": forward, "backward": backward}, 3)
    assert {(s.end, s.type): s.score for s in merged} == {
        (1, "A"): 0.5,
        (2, "A"): 0.25,
        (2, "B"): 0.5,
    }
    assert merged[1].details == {"directions": {"forward": 0.5}}
    assert merge({"forward": forward}, 3)[0].score == 0.75
