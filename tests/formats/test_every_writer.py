"""What any writer writes reads back; and what does not come back has been reported as lost."""

import tempfile
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import conllu
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nested_structs.formats import read_documents, write_documents
from nested_structs.formats.writing import writable_formats
from nested_structs.structures import Document
from nested_structs.structures.arcs import to_arcs
from nested_structs.structures.brackets import parse_brackets
from nested_structs.structures.compounds import parse_link
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document
from nested_structs.structures.nesting import nest_spans
from nested_structs.structures.records import from_record, to_record
from nested_structs.text.tokens import align, tokenize

TABLES = {"csv", "tsv", "excel", "parquet"}
"""These have a row a mention, and read back as texts."""

WORDS = st.sampled_from(["IL-2", "gene", "T", "cells", "and", "TNF-α", "😀", "東京", "(", "<", "|"])
GAPS = st.sampled_from([" ", " ", " ", "  ", "\n", "\r\n"])
KEYS = st.fixed_dictionaries(
    {},
    optional={
        "identifier": st.sampled_from(["MESH:D003924", "D001241", "MESH:D1,MESH:D2", 7]),
        "concept": st.sampled_from(["Gout", "Diabetes Mellitus, Type 2"]),
        "source": st.sampled_from(["builtin:biomed", "my rules.tsv"]),
        "Negated": st.sampled_from([True, "no", [1]]),
    },
)
MEMBERS = st.sampled_from([["rAja", "puruzaH", "nIla"], ["नील", "उत्पल", "दलम्"], ["mahā", "vṛkṣa"]])


@st.composite
def entity_record(draw):
    """Nested, crossing, discontinuous and linked mentions, over a raw text or given tokens."""
    words = ["The", *draw(st.lists(WORDS, min_size=2, max_size=6))]
    text = "".join(word + draw(GAPS) for word in words) + "."
    is_raw = draw(st.booleans())
    offsets = tokenize(text) if is_raw else align([*words, "."], text)
    mentions = []
    for _ in range(draw(st.integers(1, 4))):
        tokens = st.lists(st.integers(0, len(offsets) - 1), min_size=1, max_size=3, unique=True)
        pieces = [offsets[token] for token in sorted(draw(tokens))]
        if draw(st.booleans()):
            pieces = [(pieces[0][0], pieces[-1][1])]
        label, score = draw(st.sampled_from(["Gene", "cell_type"])), draw(st.none() | st.just(0.5))
        mentions.append(Mention(pieces, label, score, draw(KEYS)))
        if draw(st.integers(0, 5)) == 5:
            mentions.append(Mention(pieces, label, score, {"source": "second"}))
    document = text_document(text, offsets=None if is_raw else offsets)
    return set_character_mentions(document, mentions)


@st.composite
def sanskrit_record(draw):
    """Trees with unary and flat brackets, among plain words, marks and unparsed compounds."""
    members, labels = st.sampled_from(draw(MEMBERS)), st.sampled_from(["T6", "K1", "Di", "Bs6"])

    def bracket(children):
        inner = st.lists(children, min_size=2, max_size=3).map("-".join)
        return st.builds("<{}>{}".format, inner, labels)

    tree = bracket(st.recursive(members, bracket, max_leaves=3))
    unary, unparsed = st.builds("<{}>Bv".format, tree), st.builds("{0}-{0}".format, members)
    others = members | tree | unary | unparsed | st.sampled_from(["।", "12", "‹1›"])
    document = parse_brackets(" ".join([draw(tree), *draw(st.lists(others, max_size=3))]))
    document.text = document.text.replace("‹1›", "<1>")
    if draw(st.booleans()):
        printed = {"text": document.text.replace("-", ""), "segmented": document.text}
        document = from_record(to_record(document) | printed)
    return document


def corpora(record):
    return st.lists(record, min_size=1, max_size=2).map(
        lambda records: [replace(record, doc_id=f"d{n}") for n, record in enumerate(records)]
    )


def describe(document):
    """Its labels, by the name under which their loss is reported, and whatever its tokens are."""
    letters = [0, *accumulate(len("".join(token.split())) for token in document.tokens)]

    def place(span):
        return tuple((letters[start], letters[end]) for start, end in span.pieces), span.type

    def list_keys(span):
        keys = {key: str(value) for key, value in span.attributes.items()}
        return place(span), frozenset(keys.items())

    return {
        "entity mentions": {place(span) for span in document.entities or ()},
        "discontinuous mentions": {place(span) for span in document.discontinuous},
        "compounds": document.compounds or [],
        "scores": {(place(s), s.score) for s in document.mentions if s.score is not None},
        "spans' other keys": {list_keys(span) for span in document.mentions if span.attributes},
    }


@pytest.mark.parametrize("name", writable_formats())
@settings(max_examples=25)
@given(corpora(entity_record()) | corpora(sanskrit_record()))
def test_labels_come_back_or_are_reported(name, documents):
    with tempfile.TemporaryDirectory() as folder:
        losses = write_documents(documents, Path(folder, "out"), name)
        text_fields = ["text"] if name in TABLES else ()
        back = list(read_documents(Path(folder, "out"), name, text_fields=text_fields))
    if name in TABLES:
        spans = [(old, span) for old in documents for span in nest_spans(old)[0]]
        assert [(new.doc_id, new.text.lstrip("'").split(), new.extra["type"]) for new in back] == [
            (old.doc_id, old.mention_text(span).split(), span.type) for old, span in spans
        ]
        return
    assert len(back) == len(documents)
    for old, new in zip(documents, back, strict=True):
        if "entity mentions" in losses:
            continue
        if "discontinuous mentions" in losses:
            old = replace(old, discontinuous=[])
        expected, found = describe(old), describe(new)
        for part in expected:
            assert found[part] == expected[part] or any(part in loss for loss in losses), part


@pytest.mark.parametrize("name", ["jsonl", "spert", "w2ner", "docbin", "label-studio", "prodigy"])
@settings(max_examples=15)
@given(entity_record())
def test_these_hold_every_mention_with_all_that_it_carries(name, document):
    with tempfile.TemporaryDirectory() as folder:
        losses = write_documents([document], Path(folder, "out"), name)
        (back,) = read_documents(Path(folder, "out"))
    assert describe(back) == describe(document)
    assert len(back.mentions) == len(document.mentions)
    assert not losses.keys() & describe(document).keys()


@settings(max_examples=25)
@given(corpora(sanskrit_record()))
def test_the_conllu_library_reads_our_conllu(documents):
    with tempfile.TemporaryDirectory() as folder:
        write_documents(documents, Path(folder, "out"), "conllu")
        sentences = conllu.parse(Path(folder, "out").read_text("utf-8"))
    for document, sentence in zip(documents, sentences, strict=True):
        assert sentence.metadata == {"doc_id": document.doc_id, "text": document.text}
        assert [token["form"] for token in sentence] == [*document.tokens, "DUMMY"]
        trees = [compound for compound in document.compounds if compound.spans]
        arcs = to_arcs(Document(document.tokens, compounds=trees))
        for index in (index for tree in trees for index in range(tree.start, tree.end)):
            token, (head, link) = sentence[index], arcs[index]
            assert (token["head"], token["deprel"]) == (head + 1, parse_link(link).type)
            assert (token["misc"] or {}).get("Link", token["deprel"]) == link
