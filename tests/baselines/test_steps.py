"""The transitions, the linearisation and the spans' arithmetic of the systems without a chart."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.baselines.parsers.bottom_up import Configuration, list_post_order
from nested_structs.baselines.parsers.locate_and_label import (
    LocateAndLabel,
    SpanVectors,
    suppress_softly,
)
from nested_structs.baselines.parsers.parser import Labelled, drop_crossing
from nested_structs.baselines.parsers.seq2seq import linearize

CPU = torch.device("cpu")


@st.composite
def sequences(draw):
    length = draw(st.integers(1, 9))
    places = [(start, end) for end in range(length + 1) for start in range(end)]
    spans = draw(st.lists(st.sampled_from(places), unique=True))
    return length, [Labelled(*span, draw(st.integers(1, 3))) for span in spans]


@given(sequences())
def test_the_oracles_pointers_are_accessible_and_make_the_gold(sequence):
    length, spans = sequence[0], drop_crossing(sequence[1])
    state, made = Configuration([length], CPU), []
    for start, end, label, _ in list_post_order(spans, length):
        boundary = start if end == state.end else end
        assert state.accessible()[0, boundary] and not state.is_final()
        state.point(torch.tensor([[boundary]]))
        made.append(Labelled(int(state.start), int(state.end), label))
    assert state.is_final()
    assert sorted(span for span in made if span.label) == sorted(spans)


def test_each_gap_is_one_unlabelled_span():
    order = list_post_order([Labelled(2, 6, 1), Labelled(3, 4, 2)], 8)
    expected = [(0, 2, 0), (2, 3, 0), (3, 4, 2), (4, 6, 0), (2, 6, 1), (6, 8, 0), (0, 8, 0)]
    assert [span[:3] for span in order] == expected


@given(st.integers(1, 9), st.data())
def test_any_accessible_pointers_make_a_tree_in_time(length, data):
    state, made = Configuration([length], CPU), []
    while not state.is_final():
        boundary = data.draw(st.sampled_from(state.accessible()[0].nonzero().tolist()))
        state.point(torch.tensor([boundary]))
        made.append(Labelled(int(state.start), int(state.end), 1))
        assert len(made) < 2 * length
    assert drop_crossing(made) == made and len(set(made)) == len(made)


@given(st.lists(sequences(), min_size=1, max_size=3))
def test_a_linearisation_reads_back_as_its_spans(batch):
    gold = [spans for _, spans in batch]
    for spans, steps in zip(gold, linearize(gold, CPU).tolist(), strict=True):
        triples = (steps[at : at + 3] for at in range(0, steps.index(0), 3))
        assert [Labelled(first - 1, last, label) for first, last, label in triples] == spans


@pytest.mark.parametrize("length", [1, 2, 7, 8, 9])
def test_a_spans_vector_is_its_maximum_and_its_edges(length):
    states = torch.randn(2, length, 3) - 5
    spans = [(1, start, end) for end in range(length + 1) for start in range(end)]
    inner, outer = (SpanVectors(states)(*torch.tensor(spans).T, side) for side in (False, True))
    words = [*states[1], torch.zeros(3)]
    for number, (_, start, end) in enumerate(spans):
        pooled = states[1, start:end].amax(0)
        assert inner[number].equal(torch.cat([pooled, words[start], words[end - 1]]))
        assert outer[number].equal(torch.cat([pooled, words[start - 1], words[end]]))


def test_suppression_decays_only_what_overlaps_a_better_span_enough():
    spans = [(0, 4, 1, 0.6), (0, 5, 1, 0.9), (0, 2, 1, 0.8), (1, 5, 2, 0.7)]
    kept = suppress_softly((Labelled(*span) for span in spans), least=0.6, decay=0.5)
    assert kept == [(0, 5, 1, 0.9), (0, 2, 1, 0.8), (1, 5, 2, 0.35), (0, 4, 1, 0.15)]


def test_the_regressor_reaches_a_span_that_is_no_seed():
    torch.manual_seed(0)
    parser, gold = LocateAndLabel(8, 2, hidden_dim=32, widths=[1, 4]), [[Labelled(1, 6, 1)]]
    vectors = SpanVectors(torch.randn(1, 8, 8))
    optimizer = torch.optim.Adam(parser.parameters(), lr=0.02)
    for _ in range(60):
        optimizer.zero_grad()
        parser.loss(vectors, [8], gold).backward()
        optimizer.step()
    [[span]] = parser.eval().decode(vectors, [8], rooted=False)
    assert span[:3] == (1, 6, 1)
