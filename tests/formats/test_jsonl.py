import json

import pytest

from nested_structs.errors import InputError, Location
from nested_structs.formats import read_documents
from nested_structs.structures import Compound, Discontinuous, Span
from nested_structs.structures.records import from_record, to_record

GAPPED = {"pieces": [[0, 1], [2, 3]], "char_pieces": [[0, 3], [10, 14]], "type": "DNA"}
GAPPED |= {"start": 0, "end": 3, "start_char": 0, "end_char": 14, "text": "The gene", "score": 0.5}
GAPPED |= {"identifier": "NCBIGene:3558", "concept": "IL2", "source": "rules.tsv", "kb": [1]}
ENTITIES = {
    "id": 7,
    "doc_id": 12,
    "text": "The IL-2  gene is on.",
    "tokens": ["The", "IL-2", "gene", "is", "on", "."],
    "pos": ["DT", "NN", "NN", "VBZ", "RP", "."],
    "entities": [
        {"start": 1, "end": 3, "type": "DNA", "score": 0.98, "kb": "x"}
        | {"text": "IL-2  gene", "start_char": 4, "end_char": 14}
    ],
    "discontinuous": [GAPPED],
}
BRACKETS = [
    {"start": 0, "end": 3, "type": "U", "score": 0.71},
    {"start": 0, "end": 2, "type": "T6", "score": 0.88},
]
COMPOUNDS = {
    "text": "sumitrA-Ananda-varDanaH lakzmaRaH",
    "script": "slp1",
    "tokens": ["sumitrA", "Ananda", "varDanaH", "lakzmaRaH"],
    "parse": "<<sumitrA-Ananda>T6-varDanaH>U lakzmaRaH",
    "compounds": [{"start": 0, "end": 3, "score": 0.62, "spans": BRACKETS}],
}


@pytest.mark.parametrize("record", [ENTITIES, COMPOUNDS, {"text": ""}, {"tokens": []}])
def test_records_come_back_as_they_were(record):
    assert json.loads(json.dumps(to_record(from_record(record)))) == record


def test_discontinuous_mentions_are_apart_and_noted_unless_predicted():
    document = from_record(ENTITIES)
    assert document.discontinuous == [Discontinuous(((0, 1), (2, 3)), "DNA")]
    assert document.notices == []
    record = ENTITIES | {"discontinuous": [{"pieces": [[0, 1], [2, 3]], "type": "DNA"}]}
    assert [notice.kind for notice in from_record(record).notices] == ["discontinuous"]


def test_a_sentence_is_a_text_that_a_model_may_still_tokenize():
    document = from_record({"sentence": "T  cells\u00a0 bind"})
    assert (document.offsets, document.entities) == ([(0, 1), (3, 8), (10, 14)], None)
    assert not from_record(to_record(document)).given_tokens


@pytest.mark.parametrize("keys", [["parse"], ["text", "parse"], ["text", "compounds"]])
def test_compounds_need_no_tokens(keys):
    document = from_record({key: COMPOUNDS[key] for key in keys})
    assert (document.text, document.tokens) == (COMPOUNDS["text"], COMPOUNDS["tokens"])
    assert document.compounds == [Compound(0, 3, (Span(0, 3, "U"), Span(0, 2, "T6")))]


def test_characters_inside_a_token_split_it():
    entities = [{"start_char": 0, "end_char": 4, "type": "protein"}]
    record = {"text": "IL-2-mediated", "tokens": ["IL-2-mediated"], "pos": ["JJ"]}
    document = from_record(record | {"entities": entities})
    assert (document.tokens, document.pos) == (["IL-2", "-mediated"], ["JJ", "JJ"])
    assert document.entities == [Span(0, 1, "protein")]
    assert [notice.kind for notice in document.notices] == ["misaligned"]


def test_white_space_at_the_edge_of_a_mention_is_noted():
    entities = [{"start_char": 1, "end_char": 4, "type": "X"}]
    document = from_record({"text": "a b c", "entities": entities})
    assert document.entities == [Span(1, 2, "X")]
    assert "trimmed" in document.notices[0].message


def test_a_repeated_mention_counts_once():
    entities = [{"start": 0, "end": 2, "type": label} for label in ("PER", "PER", "ORG")]
    document = from_record({"tokens": ["a", "b"], "entities": entities})
    assert document.entities == [Span(0, 2, "PER"), Span(0, 2, "ORG")]
    assert [notice.kind for notice in document.notices] == ["repeated"]


@pytest.mark.parametrize(
    ("keys", "task"),
    [
        ({"parse": "done"}, None),
        ({"parse": "(S (NP a-b))", "sentences": ["a-b"], "script": 7}, "compounds"),
        ({"entities": ["Rama"]}, "compounds"),
        ({"entities": [{"start_char": 0, "end_char": 1, "type": "X"}]}, "compounds"),
        ({"compounds": ["aspirin"], "parse": "<a-b>T6", "segmented": "a b"}, "entities"),
    ],
)
def test_the_users_keys_pass_through_under_our_names(keys, task):
    document = from_record({"text": "a-b"} | keys, task=task)
    assert (document.extra, document.entities, document.compounds) == (keys, None, None)
    assert to_record(document) == {"text": "a-b"} | keys


def test_our_key_gives_way_to_the_users_and_is_read_back():
    document = from_record(COMPOUNDS)
    document.sentences, document.extra = [(0, 4)], {"parse": "done", "sentences": 1}
    record = to_record(document)
    assert (record["parse"], record["nested_structs_parse"]) == ("done", COMPOUNDS["parse"])
    assert from_record(record) == document


def test_a_segmented_record_places_its_brackets_in_the_printed_text():
    printed = {"text": "sumitrAnandavarDano lakzmaRaH", "segmented": COMPOUNDS["text"]}
    offsets = [[0, 7], [6, 12], [12, 19], [20, 29]]
    record = to_record(from_record(COMPOUNDS | printed | {"offsets": offsets}))
    assert [span["end_char"] for span in record["compounds"][0]["spans"]] == [19, 12]
    assert to_record(from_record(record)) == record


def test_corrected_segments_take_the_place_of_the_tokens():
    record = {"text": "neti", "segmented": "na iti", "tokens": ["neti"], "offsets": [[0, 4]]}
    document = from_record(record)
    assert (document.tokens, document.offsets, document.extra) == (["na", "iti"], None, {})


def entity(**keys):
    return {"text": "a", "tokens": ["a"], "entities": [{"start": 0, "end": 1, "type": "X"} | keys]}


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": None}, '"text" must be a string, not null'),
        ({"body": "a"}, 'needs "text" or "tokens"'),
        ({"tokens": ["a", 1]}, "must be a string, not 1"),
        ({"tokens": ["a"], "pos": []}, "0 tags for 1 tokens"),
        ({"text": "a b", "parse": "<a-c>T6"}, "different words"),
        (entity(end=2), "outside the record's 1 tokens"),
        (entity(end=0), "must be above its start"),
        (entity(start=True), "whole number"),
        (entity(end_char=2), r"are characters \[0, 1\)"),
        (entity() | {"tokens": None}, "start_char"),
        ({"tokens": ["a"], "compounds": [{"start": 0, "end": 1, "spans": BRACKETS}]}, "not within"),
    ],
)
def test_faults_are_named_with_their_place(record, message):
    with pytest.raises(InputError, match=f"^in.jsonl, line 3: .*{message}"):
        from_record(record, Location("in.jsonl", 3))


@pytest.mark.parametrize("keys", [{"sentence": 3}, {"segmented": True, "offsets": [[0, 1]]}])
def test_keys_that_only_share_a_name_with_ours_leave_the_entities(keys):
    entities = [{"start": 0, "end": 1, "type": "X"}]
    document = from_record({"tokens": ["a"], "entities": entities, **keys})
    assert (document.entities, document.extra) == ([Span(0, 1, "X")], keys)


@pytest.mark.parametrize(
    ("record", "is_pointed_out"),
    [
        ({"tokens": ["IL-2", "rose"], "ner_tags": [1, 0]}, True),
        ({"text": "IL-2 rose", "annotations": [{"begin": 0, "end": 4, "tag": "Gene"}]}, True),
        ({"text": "IL-2 rose", "tags": ["immunology"], "authors": [{"name": "A"}]}, False),
        ({"tokens": ["IL-2"], "ner_tags": [1], "entities": []}, False),
    ],
)
def test_annotations_in_no_known_format_are_pointed_out(tmp_path, caplog, record, is_pointed_out):
    (tmp_path / "in.jsonl").write_text(json.dumps(record))
    list(read_documents(tmp_path / "in.jsonl"))
    assert ("looks like annotations" in caplog.text) == is_pointed_out
