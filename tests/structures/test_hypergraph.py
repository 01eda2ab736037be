import math
from collections import Counter
from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.structures import Discontinuous, Span
from nested_structs.structures.hypergraph import (
    INSIDE,
    OUTSIDE,
    SKIP,
    find_likely,
    list_outcomes,
    merge,
    mirror,
    to_entities,
    to_hypergraphs,
)
from nested_structs.structures.mentions import merge_pieces

KEPT = [frozenset(types) for types in ("", "A", "B", "AB")]
TAGS = [OUTSIDE, *KEPT, *(tag | {SKIP} for tag in KEPT)]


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
    assert found == {((2, 4), "A"): 0.8}


def test_merging_counts_a_miss_as_zero():
    forward = {((0, 1), "A"): 0.75, ((0, 2), "A"): 0.5}
    backward = {((2, 3), "A"): 0.25, ((1, 3), "B"): 1.0}
    merged = merge({"forward": forward, "backward": backward}, 3)
    assert {(s.end, s.type): s.score for s in merged} == {
        (1, "A"): 0.5,
        (2, "A"): 0.25,
        (2, "B"): 0.5,
    }
    assert merged[1].details == {"directions": {"forward": 0.5}}
    assert merge({"forward": forward}, 3)[0].score == 0.75


def make_span(tokens, type_):
    return Span(0, 0, type_).with_pieces(merge_pieces([(token, token + 1) for token in tokens]))


def read_tags(tags, start=0):
    """The definition: an entity has its start, its last token, and those between not skipped."""
    spans, kept = set(), []
    for token, tag in enumerate(tags, start):
        if tag is OUTSIDE:
            break
        spans |= {make_span([*kept, token], type_) for type_ in tag - {SKIP}}
        kept += [token] if token == start or SKIP not in tag else []
    return spans


def decode(graphs):
    certain = {start: [list_outcomes(tag, "AB") for tag in tags] for start, tags in graphs.items()}
    return find_likely(certain, "AB", 0.5)


def test_a_tag_says_whether_longer_entities_skip_its_token():
    spans = [Span(0, 2, "A"), Discontinuous(((0, 1), (3, 4)), "A")]
    assert to_hypergraphs(spans, 5) == {0: [INSIDE, {"A", SKIP}, {SKIP}, {"A"}, OUTSIDE]}
    assert to_hypergraphs(mirror(spans, 5), 5) == {
        1: [INSIDE, {SKIP}, {SKIP}, {"A"}],
        3: [INSIDE, {"A"}],
    }


def test_entities_of_one_start_are_encoded_whenever_any_tags_can_hold_them():
    tags = [INSIDE, frozenset("A"), frozenset([SKIP]), frozenset(["A", SKIP])]
    possible = {frozenset(read_tags(sequence)) for sequence in product(tags, repeat=5)}
    later = (chosen for size in range(5) for chosen in combinations(range(1, 5), size))
    every = [make_span([0, *tokens], "A") for tokens in later]
    for spans in (set(chosen) for size in (1, 2, 3) for chosen in combinations(every, size)):
        kept = read_tags(to_hypergraphs(spans, 5)[0])
        assert {span for span in spans if len(span.pieces) == 1} <= kept <= spans
        assert not any(kept | {lost} in possible for lost in spans - kept)


gapped = st.builds(make_span, st.sets(st.integers(0, 6), min_size=1), st.sampled_from("AB"))


@given(st.sets(gapped, max_size=8))
def test_spans_with_gaps_are_decoded_as_they_are_defined(spans):
    for direction, orient in (("forward", list), ("backward", lambda each: mirror(each, 7))):
        graphs = to_hypergraphs(orient(spans), 7)
        held = set(orient({s for start, tags in graphs.items() for s in read_tags(tags, start)}))
        assert set(merge({direction: decode(graphs)}, 7)) == held <= spans


chances = st.lists(st.sampled_from([0, 1, 2, 20]), min_size=9, max_size=9).filter(any)


@given(st.lists(chances, min_size=1, max_size=3), st.sampled_from([0.0013, 0.11]))
def test_an_entity_is_as_likely_as_all_the_tag_sequences_that_hold_it(weights, least):
    steps = [dict(zip(TAGS, (w / sum(row) for w in row), strict=True)) for row in weights]
    expected = Counter()
    for tags in product(TAGS, repeat=len(steps)):
        for span in read_tags(tags, 2):
            expected[span.edges, span.type] += math.prod(map(dict.get, steps, tags))
    outcomes = [
        [
            sum(p * list_outcomes(tag, "AB")[column] for tag, p in step.items())
            for column in range(4)
        ]
        for step in steps
    ]
    likely = {entity: chance for entity, chance in expected.items() if chance >= least}
    assert find_likely({2: outcomes}, "AB", least) == pytest.approx(likely)
