import gc
import io
import json

import pytest

from nested_structs.structures.records import from_record

SENTENCE = "The IL-2 gene is on."
FOUND = [("IL-2 gene", "DNA"), ("IL-2", "protein")]


@pytest.fixture
def predict(allennlp_command, lhbn_run, tmp_path, capsys):
    def predict(content, *options, name="input.jsonl"):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        if content is not None:
            (tmp_path / name).write_text(content, encoding="utf-8")
        capsys.readouterr()
        allennlp_command("predict", lhbn_run, "-" if name == "-" else tmp_path / name, *options)
        return [json.loads(line) for line in capsys.readouterr().out.split("\n")[:-1]]

    return predict


def found(record):
    return [(entity["text"], entity["type"]) for entity in record["entities"]]


def test_a_record_keeps_its_keys_and_gains_scored_entities(predict):
    (record,) = predict([{"sentence": SENTENCE, "id": 7}])
    assert (record["id"], record["tokens"][1], found(record)) == (7, "IL-2", FOUND)
    outer = record["entities"][0]
    assert [outer[key] for key in ("start", "end", "start_char", "end_char")] == [1, 3, 4, 13]
    assert outer["score"] == pytest.approx(sum(outer["directions"].values()) / 2)
    assert predict([record]) == [record]


def test_offsets_slice_odd_white_space(predict):
    text = " The  IL-2\u00a0 gene\tis on."
    (record,) = predict([{"text": text}])
    slices = [text[entity["start_char"] : entity["end_char"]] for entity in record["entities"]]
    assert (record["text"], slices) == (text, ["IL-2\u00a0 gene", "IL-2"])


def test_nothing_gives_an_empty_result_in_its_place(predict):
    records = predict([{"tokens": []}, {"text": SENTENCE}, {"text": ""}, {"tokens": ["STAT3"]}])
    assert list(map(found, records)) == [[], FOUND, [], [("STAT3", "protein")]]
    assert found(predict([{"tokens": ["."]}])[0]) == []


def test_the_last_entity_of_a_long_text_is_found(predict):
    (record,) = predict([{"text": "It rose. " * 400 + SENTENCE}])
    assert (found(record), record["entities"][0]["start_char"]) == (FOUND, 3604)


def test_batch_neighbours_change_nothing(predict, monkeypatch):
    records = [{"text": "We grew Jurkat T cells and " * 20}, {"text": "No"}, {"text": SENTENCE}] * 2
    together = predict(records)
    monkeypatch.setattr("nested_structs.pipeline.steps._CHUNK_TOKENS", 5)
    for one, other in zip(predict(records, "--batch-size", 1), together, strict=True):
        assert found(one) == found(other)
        for a, b in zip(one["entities"], other["entities"], strict=True):
            assert a["score"] == pytest.approx(b["score"], abs=1e-4)


def test_plain_text_is_a_record_a_line_or_a_file(predict, tmp_path, monkeypatch):
    text = f"{SENTENCE}\n\nIt rose.\n"
    assert list(map(found, predict(text, name="lines.txt"))) == [FOUND, [], []]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(text.encode()))))
    assert list(map(found, predict(None, name="-"))) == [FOUND, [], []]
    (tmp_path / "abstracts").mkdir()
    (tmp_path / "abstracts/a.txt").write_text(text)
    (record,) = predict(None, name="abstracts")
    assert (record["doc_id"], record["text"], found(record)) == ("a.txt", text, FOUND)


def test_a_training_file_gets_predictions_in_place_of_its_labels(predict):
    rows = "The\tB-virus\nIL-2\tO\ngene\tO\nis\tO\non\tO\n.\tO\n"
    assert list(map(found, predict(rows, name="dev.conll"))) == [FOUND]


def test_gold_offsets_do_not_shape_the_tokens(predict):
    gold = [{"start_char": 10, "end_char": 11, "type": "X"}]
    assert predict([{"text": SENTENCE, "entities": gold}]) == predict([{"text": SENTENCE}])


def test_a_bad_record_stops_the_run_or_leaves_an_error(predict, tmp_path, capsys):
    records, output = [{"text": SENTENCE}, {"text": None}, {"text": "α"}], tmp_path / "out.jsonl"
    with pytest.raises(SystemExit):
        predict(records, "--output-file", output)
    assert "input.jsonl, line 2" in capsys.readouterr().err
    assert not output.exists()

    assert predict(records, "--keep-going", "--output-file", output) == []
    first, error, last = output.read_text(encoding="utf-8").splitlines()
    assert (found(json.loads(first)), json.loads(error)["line"]) == (FOUND, 2)
    assert '"text": "α"' in last


def test_a_record_that_the_model_refuses_fails_alone(predict):
    records = [{"tokens": ["a"], "pos": ["DT"]}] * 2
    options = ("--keep-going", "-o", '{"dataset_reader.use_pos": true}')
    results = predict([*records, {"text": "a"}, *records], *options)
    assert [result.get("line") for result in results] == [None, None, 3, None, None]
    assert "parts of speech" in results[2]["error"]


def test_the_input_is_never_the_output(predict, tmp_path, capsys):
    with pytest.raises(SystemExit):
        predict([{"text": SENTENCE}], "--output-file", tmp_path / "input.jsonl")
    assert "is also an input" in capsys.readouterr().err
    assert json.loads((tmp_path / "input.jsonl").read_text()) == {"text": SENTENCE}


def test_then_keeps_the_mentions_of_both_models(predict, lhbn_run):
    (record,) = predict([{"text": SENTENCE}], "--then", "builtin:genia")
    for source in (str(lhbn_run), "builtin:genia"):
        own = [entity for entity in record["entities"] if entity["source"] == source]
        assert found({"entities": own}) == FOUND
    assert len(from_record(record).entities) == 4
    assert predict([record]) == predict([{"text": SENTENCE}])


def test_a_later_model_is_never_the_output(predict, tmp_path, capsys):
    (later := tmp_path / "later.tar.gz").write_text("a model")
    with pytest.raises(SystemExit):
        predict([{"text": SENTENCE}], "--then", later, "--output-file", later)
    assert "is also an input" in capsys.readouterr().err


def test_the_garbage_collector_is_left_as_it_was(predict):
    before = gc.get_threshold(), gc.get_freeze_count()
    predict([{"text": SENTENCE}])
    assert (gc.get_threshold(), gc.get_freeze_count()) == before
