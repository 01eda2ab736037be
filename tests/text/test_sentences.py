import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.structures import Span
from nested_structs.structures.mentions import text_document
from nested_structs.text.sentences import split_sentences
from nested_structs.text.tokens import compute_joined_offsets


def sentences(text, **options):
    document = text_document(text)
    return [document.surface(*each) for each in split_sentences(text, document.offsets, **options)]


@pytest.mark.parametrize(
    "marked",
    [
        "It rose. |It fell! |Why? |None knows.",
        "It was 0.5 mM in E. coli and S. aureus. |They grew.",
        "See Fig. 2 and Smith et al. (1999), e.g. IL-2 vs. IL-4. |It holds.",
        "As by Smith et al. |The rest is new.",
        "Work by J. R. Smith and Dr. Jones in the U.S. Army. |Good.",
        "It binds protein kinase C. |Cells then die.",
        "It was low. |p53 rose. |mRNA fell. |c-myc did not.",
        'He said "stop." |(It did.) |Then more.',
        "A hard\nWrapped line.\n|A title\r\n \r\n|and a paragraph",
        "1. It rose on day 2. |2. It fell.",
        "रामः गच्छति। |सीता च॥ १॥ |इति",
    ],
)
def test_sentence_ends(marked):
    assert sentences(marked.replace("|", "")) == [part.strip() for part in marked.split("|")]


def test_a_long_sentence_is_cut_at_a_clause_or_else_at_a_space():
    assert sentences("a b c; d e f", max_words=5) == ["a b c;", "d e f"]
    assert sentences("a b c IL-2 d", max_words=5) == ["a b c", "IL-2 d"]


@given(st.lists(st.sampled_from(["The", "cell", ".", "?", ","]), max_size=30), st.data())
def test_sentences_cover_the_document_and_keep_mentions_whole(tokens, data):
    edges = st.tuples(st.integers(0, len(tokens)), st.integers(0, len(tokens)))
    spans = [Span(a, b, "X") for a, b in data.draw(st.lists(edges, max_size=3)) if a < b]
    max_words = data.draw(st.integers(1, 10))
    ranges = split_sentences(
        " ".join(tokens),
        compute_joined_offsets(tokens),
        max_words,
        [(span.start, span.end) for span in spans],
    )
    assert [token for a, b in ranges for token in range(a, b)] == list(range(len(tokens)))
    inside = {place for span in spans for place in range(span.start + 1, span.end)}
    for start, end in ranges:
        assert start < end and end not in inside
        assert end - start <= max_words or set(range(start + 1, end)) <= inside


@pytest.mark.parametrize("unit", [".", " ", "\n ", "A. ", ".)", "a\u200d", "a"])
def test_long_runs_take_no_quadratic_time(unit):
    started = time.process_time()
    sentences(unit * 50_000)
    assert time.process_time() - started < 5


@pytest.mark.parametrize(
    "marked",
    [
        "Oryza sativa cv. Nipponbare met X. oryzae pv. PXO99 and B. subtilis str. JH642. |It grew.",
        "We gave Vitamin E. |Rats recovered, says John F. Smith.",
        "WE GREW E. COLI WITH VITAMIN D. |LEVELS FELL.",
    ],
)
def test_the_rules_for_printed_text_are_a_choice(marked):
    text, expected = marked.replace("|", ""), [part.strip() for part in marked.split("|")]
    assert sentences(text, printed=True) == expected != sentences(text)
