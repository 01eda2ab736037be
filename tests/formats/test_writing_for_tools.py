"""The files that doccano, Label Studio and Prodigy import, read as those tools read them."""

import json
import logging
from xml.etree import ElementTree

import pytest

from nested_structs.errors import InputError
from nested_structs.formats import read_documents, write_documents
from nested_structs.structures.brackets import parse_brackets, write_brackets
from nested_structs.structures.records import from_record, to_record

TOOLS = ["doccano", "label-studio", "prodigy"]
TEXT = " 🧪𠮷 saw  the IL-2\r\ngene. "
RECORD = {
    "doc_id": "d",
    "text": TEXT,
    "year": 1999,
    "entities": [
        {"start_char": 13, "end_char": 23, "type": "DNA", "score": 0.5},
        {"start_char": 13, "end_char": 17, "type": 'a<"b">&', "score": 0.75},
    ],
}
WORDS = ["IL-2\r\ngene", "IL-2"]


@pytest.fixture
def write(tmp_path):
    def write(tool, *records):
        documents = [from_record(each) if isinstance(each, dict) else each for each in records]
        losses = write_documents(documents, tmp_path / "out.json", tool)
        return (tmp_path / "out.json").read_text("utf-8"), losses

    return write


def test_doccano_counts_utf16_units(write):
    written, losses = write("doccano", RECORD)
    record, units = json.loads(written), TEXT.encode("utf-16-le")
    assert [units[2 * a : 2 * b].decode("utf-16-le") for a, b, _ in record["label"]] == WORDS
    assert (record["year"], losses) == (1999, {"scores": 2})


def test_doccano_comes_back_where_both_counts_would_fit(write, tmp_path):
    entities = [{"start_char": 2, "end_char": 3, "type": "X"}]
    write("doccano", {"text": "😀東京都です", "entities": entities})
    (back,) = read_documents(tmp_path / "out.json")
    assert (to_record(back)["entities"][0]["text"], back.extra) == ("京", {})


def test_label_studio_gets_scored_predictions_and_a_config_that_fits_them(write, tmp_path):
    written, losses = write("label-studio", RECORD, RECORD, {"text": "Not yet."})
    first, second, unlabelled = json.loads(written)
    results = first["predictions"][0]["result"]
    assert [TEXT[each["value"]["start"] : each["value"]["end"]] for each in results] == WORDS
    assert [each["score"] for each in [*first["predictions"], *results]] == [0.5, 0.5, 0.75]
    assert len({each["id"] for each in results + second["predictions"][0]["result"]}) == 4
    assert (unlabelled, losses) == ({"data": {"text": "Not yet."}}, {})

    labels, text = ElementTree.parse(tmp_path / "out.config.xml").getroot()
    assert [label.get("value") for label in labels] == ["DNA", 'a<"b">&']
    assert (labels.get("name"), text.get("name")) == (
        results[0]["from_name"],
        results[0]["to_name"],
    )
    assert first["data"][text.get("value").removeprefix("$")] == TEXT


def test_another_config_is_never_overwritten(write, tmp_path, caplog):
    (tmp_path / "out.config.xml").write_text("mine")
    with caplog.at_level(logging.WARNING):
        write("label-studio", RECORD)
    assert (tmp_path / "out.config.xml").read_text() == "mine"
    assert '<Label value="DNA" />' in caplog.text


def test_prodigys_tokens_spell_the_text_and_its_last_token_is_inclusive(write):
    written, losses = write("prodigy", RECORD)
    task = json.loads(written)
    spelled = [token["text"] + " " * token["ws"] for token in task["tokens"]]
    assert ("".join(spelled), losses) == (TEXT, {})
    assert [token["id"] for token in task["tokens"]] == list(range(len(spelled)))
    for span, words in zip(task["spans"], WORDS, strict=True):
        assert "".join(spelled[span["token_start"] : span["token_end"] + 1]) == words
        assert TEXT[span["start"] : span["end"]] == words


def test_the_reason_for_a_review_is_shown(write, tmp_path):
    record = RECORD | {"review_reason": "why"}
    assert json.loads(write("prodigy", record)[0])["meta"] == {"review": "why"}
    write("label-studio", record)
    assert '<Header value="$review_reason"' in (tmp_path / "out.config.xml").read_text()


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("key", ["label", "spans", "answer", "data", "annotations", "script", "id"])
def test_a_users_key_comes_back_or_is_reported(write, tmp_path, tool, key):
    _, losses = write(tool, RECORD | {key: [[1]]})
    (back,) = read_documents(tmp_path / "out.json")
    assert (back.text, back.doc_id, len(back.entities)) == (TEXT, "d", 2)
    assert (back.extra.get(key) == [[1]]) != any("keys" in loss for loss in losses)


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize(
    "parse", ["saH <<<a-b>T6-c>K1>Bs6 , d-e ||", "<<नील-उत्पल>K1-दलम्>T6 अस्ति।", "saH asti"]
)
def test_compounds_come_back_as_trees(write, tmp_path, tool, parse):
    document = parse_brackets(parse)
    assert write(tool, document)[1] == {}
    assert list(read_documents(tmp_path / "out.json")) == [document]


@pytest.mark.parametrize("tool", TOOLS)
def test_the_score_of_a_whole_tree_is_reported(write, tool):
    record = to_record(parse_brackets("<a-b>T6"))
    record["compounds"][0]["score"] = 0.5
    assert ["scores" in loss for loss in write(tool, record)[1]] == [True]


@pytest.mark.parametrize("tool", TOOLS)
def test_printed_sanskrit_is_annotated_as_it_is_segmented(write, tmp_path, tool):
    record = {"text": "nīlotpalam", "segmented": "nīla-utpalam", "parse": "<nīla-utpalam>K1"}
    write(tool, from_record(record | {"script": "iast"}, task="compounds"))
    (back,) = read_documents(tmp_path / "out.json")
    assert (back.text, back.segmented, write_brackets(back)) == tuple(record.values())
    assert back.script == "iast"


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([[0, 7, "T6"]], "whole components"),
        ([[0, 5, "T6"]], "outermost"),
        ([[0, 8, "T6"], [0, 5, "T6"], [3, 8, "T6"]], "crosses"),
    ],
)
def test_spans_that_make_no_tree_are_refused(write, tmp_path, spans, message):
    record = json.loads(write("doccano", parse_brackets("aa-bb-cc"))[0])
    (tmp_path / "out.json").write_text(json.dumps(record | {"label": spans}))
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        list(read_documents(tmp_path / "out.json"))


LINKED = {
    "text": "B and T cells",
    "entities": [
        {"start_char": 6, "end_char": 13, "type": "Cell", "source": "model"}
        | {"identifier": "CL:0000084", "concept": "T cell"}
    ],
    "discontinuous": [{"char_pieces": [[0, 1], [8, 13]], "type": "Cell"}],
}


def read_edited(tmp_path, record):
    (tmp_path / "edited.json").write_text(json.dumps(record))
    (back,) = read_documents(tmp_path / "edited.json")
    return back


def test_an_identifier_is_corrected_in_label_studio(write, tmp_path):
    (task,) = json.loads(write("label-studio", LINKED)[0])
    results = task.pop("predictions")[0]["result"]
    (answer,) = [result for result in results if result["type"] == "textarea"]
    answer["value"]["text"] = ["CL:0000624"]
    back = read_edited(tmp_path, task | {"annotations": [{"result": results}]})
    assert back.entities[0].attributes == {"identifier": "CL:0000624", "source": "model"}
    assert back.mention_text(back.discontinuous[0]) == "B cells"
    config = ElementTree.parse(tmp_path / "out.config.xml").getroot()
    assert config.find("TextArea").get("name") == answer["from_name"]
    assert [relation.get("value") for relation in config.find("Relations")] == ["same_mention"]


def test_a_span_that_is_changed_in_doccano_loses_its_identifier(write, tmp_path):
    record = json.loads(write("doccano", LINKED)[0])
    back = read_edited(tmp_path, record | {"label": [[6, 13, "Cell"], [6, 7, "Cell"]]})
    assert [span.identifier for span in back.entities] == ["CL:0000084", None]


def test_doccano_may_count_crlf_as_one_only_in_the_spans_that_it_adds(write, tmp_path):
    text = "One.\r\nTwo.\r\nAspirin eased gout."
    entities = [{"start_char": 12, "end_char": 19, "type": "Drug"}]
    record = json.loads(write("doccano", {"text": text, "entities": entities})[0])
    back = read_edited(tmp_path, record | {"label": [*record["label"], [24, 28, "Disease"]]})
    assert list(map(back.mention_text, back.entities)) == ["Aspirin", "gout"]


def test_doccano_gets_the_same_keys_and_no_null_in_every_record(write, tmp_path):
    extras = [{"doi": "10.1/a", "year": 2001}, {"year": None, "note": ""}, {}]
    records = [{"text": "Ras", "entities": [], **extra} for extra in extras]
    written, _ = write("doccano", *records, RECORD)
    rows = [json.loads(line) for line in written.splitlines()]
    assert len({tuple(row) for row in rows}) == 1
    assert not any(value is None for row in rows for value in row.values())
    back = list(read_documents(tmp_path / "out.json"))
    assert [record.extra for record in back] == [*extras, {"year": 1999}]
    assert [record.doc_id for record in back] == [None, None, None, "d"]


def test_doccano_refuses_more_keys_than_every_record_can_have(write):
    with pytest.raises(InputError, match="more than 1,000 keys"):
        write("doccano", *({"text": "a", f"key{n}": n} for n in range(1001)))


@pytest.mark.parametrize("tool", ["jsonl", "spert", "w2ner", *TOOLS])
def test_control_characters_stay_text(write, tmp_path, tool):
    odd = "\x1b[31m\x9b\u202e"
    entities = [{"start_char": 0, "end_char": 3, "type": f"<{odd}", odd: odd}]
    written, losses = write(tool, {"text": f"Ras {odd}", "entities": entities, odd: odd})
    assert written.replace("\n", "").isprintable()
    (back,) = read_documents(tmp_path / "out.json")
    assert back.extra[odd] == back.entities[0].extra[odd] == odd
    if tool == "label-studio":
        label = ElementTree.parse(tmp_path / "out.config.xml").find("Labels/Label")
        assert label.get("value") == back.entities[0].type
        assert losses == {"control characters in types (written as U+FFFD)": 1}
