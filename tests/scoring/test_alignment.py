from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.errors import InputError, Location
from nested_structs.scoring.alignment import align
from nested_structs.scoring.report import score
from nested_structs.structures.brackets import parse_brackets
from nested_structs.structures.document import Discontinuous, Document, Span

TEXT = "IL-2  gene\u00a0on"
WORDS = [(0, 4), (6, 10), (11, 13)]


@st.composite
def annotated(draw):
    """The text cut at random, and the character offsets of its entities."""
    offsets = []
    for start, end in WORDS:
        offsets += pairwise(sorted({start, end} | draw(st.sets(st.integers(start, end)))))
    edges = st.lists(st.integers(0, len(offsets)), min_size=2, max_size=2, unique=True)
    entities = [Span(*sorted(pair), "A") for pair in draw(st.lists(edges, max_size=8))]
    characters = {(offsets[span.start][0], offsets[span.end - 1][1]) for span in entities}
    text = (TEXT, offsets) if draw(st.booleans()) else (None, None)
    return Document([TEXT[start:end] for start, end in offsets], *text, entities), characters


@given(annotated(), annotated())
def test_other_tokens_are_matched_by_characters(gold, predicted):
    found = score([gold[0]], [predicted[0]], samples=0)
    expected = (len(gold[1]), len(predicted[1]), len(gold[1] & predicted[1]))
    assert (found["gold"], found["predicted"], found["right"]) == expected


def test_length_counts_the_golds_own_tokens():
    gold = Document(["a-b-c", "d"], entities=[Span(0, 2, "A")])
    predicted = Document(list("a-b-cd"), entities=[Span(0, 6, "A")])
    assert score([gold], [predicted], samples=0)["by_length"]["1-4"]["right"] == 1


def test_discontinuous_gold_follows_the_new_tokens():
    gold = Document(["a-b", "c", "d"], entities=[])
    gold.discontinuous = [Discontinuous(((0, 1), (2, 3)), "A")]
    [pair] = align([gold], [Document(list("a-bcd"), entities=[])])
    assert pair.gold.discontinuous == [Discontinuous(((0, 3), (4, 5)), "A")]


def lines(name, *sentences):
    return [
        Document(text.split(), entities=[], location=Location(name, number))
        for number, text in enumerate(sentences, 1)
    ]


@pytest.mark.parametrize(
    ("predicted", "message"),
    [
        (["a b"], "gold, line 2: gold record 2 has no prediction"),
        (["a b", "c d", "e"], "out, line 3: predicted record 3 has no gold"),
        (["c d", "a b"], r"out, line 1: .*\(gold, line 1\): from token 0 it has 'c d'"),
        (["a b", "c"], "out, line 2: .* it has nothing more, where the gold has 'd'"),
        (["a b", "c D"], "out, line 2: .* from token 1 it has 'D'"),
    ],
)
def test_records_that_do_not_line_up(predicted, message):
    with pytest.raises(InputError, match=message):
        list(align(lines("gold", "a b", "c d"), lines("out", *predicted)))


def test_unlabelled_records_are_an_error():
    labelled, bare = Document(["a"], entities=[]), Document(["a"])
    with pytest.raises(InputError, match="gold record has no"):
        list(align([bare], [labelled]))
    with pytest.raises(InputError, match="output of `allennlp predict`"):
        list(align([labelled], [bare]))


@pytest.mark.parametrize("other", ["<नील-उत्पलम्>K1 च", "<nīla-utpalaṃ>K1 ca"])
def test_compounds_line_up_across_scripts(other):
    assert score([parse_brackets("<nIla-utpalam>K1 ca")], [parse_brackets(other)])["em"] == 1


@pytest.mark.parametrize("other", ["<रक्त-उत्पलम्>K1 च", "<nIla-utpalam>K1", "<nI-lautpalam>K1 ca"])
def test_other_components_do_not_line_up(other):
    with pytest.raises(InputError, match="does not line up"):
        list(align([parse_brackets("<nIla-utpalam>K1 ca")], [parse_brackets(other)]))
