import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from nested_structs.formats import read_documents, write_documents
from nested_structs.structures import Discontinuous, Document, Span
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document
from nested_structs.structures.records import to_record
from nested_structs.text.tokens import align

VISIBLE = st.text(st.characters(categories=["L", "M", "N", "P", "S"]), min_size=1, max_size=4)
TOKENS = st.sampled_from(["#", "O", "B-X", "1", ",", ".", "|", '{"a":', "<a-b>T6", "0,1"]) | VISIBLE
GAPS = st.sampled_from([" ", " ", "", "  ", "\n", "\r\n", "\t", "\u00a0"])
TYPES = st.sampled_from(["DNA", "dna", "cell_line", "B-X", "O", "基因"])
TOOLS = ["doccano", "label-studio", "prodigy"]
WRITERS = ["jsonl", "spert", "w2ner", "conll", "brat", "docbin", *TOOLS]


@st.composite
def document(draw):
    tokens = draw(st.lists(TOKENS, min_size=1, max_size=8))
    text = draw(GAPS) + "".join(token + draw(GAPS) for token in tokens)
    places = st.integers(0, len(tokens) - 1)
    triples = draw(st.lists(st.tuples(places, places, TYPES), max_size=6))
    spans = sorted({Span(min(a, b), max(a, b) + 1, label) for a, b, label in triples})
    pos = draw(st.none() | st.just(["NN"] * len(tokens)))
    return Document(tokens, text, align(tokens, text), spans, pos=pos)


CORPORA = st.lists(document(), min_size=1, max_size=3).map(
    lambda documents: [replace(item, doc_id=f"d{n}") for n, item in enumerate(documents)]
)


def round_trip(documents, name):
    with tempfile.TemporaryDirectory() as folder:
        losses = write_documents(documents, Path(folder, "out"), name)
        back = list(read_documents(Path(folder, "out")))
    return [
        replace(item, entities=item.entities and sorted(item.entities)) for item in back
    ], losses


def in_characters(item):
    return (
        item.text,
        item.doc_id,
        {(*item.characters(e.start, e.end), e.type) for e in item.entities},
    )


@pytest.mark.parametrize("name", ["jsonl", "docbin"])
@given(CORPORA)
def test_all_comes_back(name, documents):
    assert round_trip(documents, name) == (documents, {})


@given(CORPORA)
def test_spert_loses_only_the_spacing(documents):
    back, losses = round_trip(documents, "spert")
    assert back == [replace(item, text=None, offsets=None) for item in documents]
    respaced = sum(item.text != " ".join(item.tokens) for item in documents)
    assert losses.get("records' original spacing", 0) == respaced


@given(CORPORA)
def test_conll_keeps_tokens_and_even_crossing_mentions(documents):
    back, _ = round_trip(documents, "conll")
    assert back == [Document(item.tokens, entities=item.entities) for item in documents]


@pytest.mark.parametrize("name", ["brat", *TOOLS])
@given(CORPORA)
def test_a_tool_keeps_characters_and_says_when_tokens_change(name, documents):
    back, losses = round_trip(documents, name)
    assert list(map(in_characters, back)) == list(map(in_characters, documents))
    back, _ = round_trip([replace(item, entities=[]) for item in documents], name)  # They cut too.
    changed = sum(old.tokens != new.tokens for old, new in zip(documents, back, strict=True))
    assert sum(count for loss, count in losses.items() if "token boundaries" in loss) == changed


@pytest.mark.parametrize("name", WRITERS)
def test_what_does_not_come_back_is_reported(name):
    item = text_document("B and T cells", extra={"id": 1}, entities=[Span(2, 4, "X", score=0.5)])
    item.discontinuous = [Discontinuous(((0, 1), (3, 4)), "X")]
    (back,), losses = round_trip([item], name)
    assert back.entities == item.entities
    assert (back.discontinuous == item.discontinuous) != ("discontinuous mentions" in losses)
    assert (back.entities[0].score == 0.5) != ("scores" in losses)
    assert ("id" in to_record(back)) != ("records' other keys" in losses)


@pytest.mark.parametrize("name", ["conll", "brat", "docbin", *TOOLS])
def test_blank_tokens_keep_their_place_and_are_reported(name):
    item = Document(["a", "", "\t", "b"], entities=[Span(1, 4, "X")])
    (back,), losses = round_trip([item], name)
    assert (back.tokens, back.entities) == (["a", "_", "_", "b"], item.entities)
    assert list(losses.values()) == [2]


PIECES = ["A", "a", "per", "O", "B-", "I-", "|", " ", "\t", "\n", "\r", "#", ";", '"', "0 1", "😀"]
HOSTILE = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)


@pytest.mark.parametrize("name", WRITERS)
@given(st.lists(HOSTILE, min_size=1, max_size=3))
@example(["A|B-x", "A|O", "a|b"])
def test_any_type_comes_back_or_its_change_is_reported(name, labels):
    spans = sorted({Span(index, 3, label) for index, label in enumerate(labels)})
    (back,), losses = round_trip([Document(["a", "b", "c"], entities=spans)], name)
    assert [(each.start, each.end) for each in back.entities] == [(s.start, 3) for s in spans]
    assert (back.entities != spans) == any("types" in loss for loss in losses)


@given(st.lists(HOSTILE | st.sampled_from(['""""', "-DOCSTART-", "Raw_Tagged"]), min_size=1))
def test_any_token_comes_back_from_conll_or_its_change_is_reported(tokens):
    (back,), losses = round_trip([Document(tokens, entities=[Span(0, 1, "X")])], "conll")
    assert (len(back.tokens), back.entities) == (len(tokens), [Span(0, 1, "X")])
    assert (back.tokens != tokens) == bool(losses)


def test_conll_is_never_written_deeper_than_it_is_read():
    spans = [Span(0, 2, f"T{n:03}") for n in range(130)]
    (back,), losses = round_trip([Document(["a", "b"], entities=spans)], "conll")
    assert (back.entities, losses) == (spans[:100], {"entity mentions beyond 100 layers": 30})


@pytest.mark.parametrize("name", WRITERS)
def test_an_unlabelled_record_stays_so_or_is_reported(name):
    (back,), losses = round_trip([Document(["a", "b", "c"])], name)
    assert (back.entities is not None) == any("unlabelled" in loss for loss in losses)


@pytest.mark.parametrize("start", [0, 4])
@pytest.mark.parametrize("name", WRITERS)
def test_a_raw_record_stays_raw_or_tokens_cut_by_a_mention_are_reported(name, start):
    item = set_character_mentions(text_document("antiCD3 , too ."), [Mention([(start, 7)], "X")])
    (back,), losses = round_trip([item], name)
    assert back.given_tokens == (name not in ("jsonl", "brat", *TOOLS))
    assert any("mention's edge" in loss for loss in losses) == (back.given_tokens and start > 0)


@pytest.mark.parametrize("name", WRITERS)
def test_half_an_emoji_comes_back_or_is_reported(name):
    (back,), losses = round_trip([text_document("a \ud83d b", entities=[Span(2, 3, "X")])], name)
    assert back.tokens == ["a", chr(0xFFFD if losses else 0xD83D), "b"]
    assert back.entities == [Span(2, 3, "X")]


@pytest.mark.parametrize("extra", [{"sentence": 2}, {"sentence": "other"}, {"compounds": "x"}])
def test_spert_reports_a_key_that_it_would_misread(extra):
    (back,), losses = round_trip([Document(["a"], entities=[], extra=extra)], "spert")
    assert (back, list(losses.values())) == (Document(["a"], entities=[]), [1])
