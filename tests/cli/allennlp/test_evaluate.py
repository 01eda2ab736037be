import json
import shutil

import pytest

from tests.processes import DATA, MODELS, allennlp, assert_explained, evaluate


def scores(metrics):
    return {name: value for name, value in metrics.items() if not name.endswith("loss")}


def test_metrics_go_to_standard_output_and_to_a_file_for_each_input(tiny_run, tmp_path):
    run, data = tiny_run("lhbn"), DATA["lhbn"]
    (tmp_path / "first.jsonl").write_text(data.read_text().splitlines()[0])
    outputs = [tmp_path / "new/all.json", tmp_path / "first.json"]
    inputs = f"{data},{tmp_path / 'first.jsonl'}"
    printed = evaluate(run, inputs, "--output-file", ",".join(map(str, outputs)))
    whole, first = (json.loads(path.read_text()) for path in outputs)
    assert (printed["sentences_f1"], printed["first_f1"]) == (whole["f1"], first["f1"])
    assert whole["f1"] == json.loads((run / "metrics.json").read_text())["best_validation_f1"]


def test_no_setting_of_training_leaves_sentences_out(tiny_run):
    run, data = tiny_run("depnecti"), DATA["depnecti"]
    loader = {"batch_sampler": {"type": "bucket", "batch_size": 3, "drop_last": True}}
    overrides = json.dumps({"data_loader": {**loader, "batches_per_epoch": 1}})
    expected = scores(evaluate(run, data, "--batch-size", 1))
    assert scores(evaluate(run, data, "--overrides", overrides)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "data", "phrase"),
    [
        ("missing.tar.gz", DATA["lhbn"], "missing.tar.gz: there is no such file"),
        ("builtin:missing", DATA["lhbn"], "builtin:missing: there is no such model"),
        ("fixtures", DATA["lhbn"], "fixtures: it has no config.json"),
        (DATA["lhbn"], DATA["lhbn"], "not a .tar.gz file"),
        (None, "missing.jsonl", "missing.jsonl"),
    ],
)
def test_a_wrong_argument_is_explained(model, data, phrase, tiny_run):
    assert_explained(allennlp("evaluate", model or tiny_run("lhbn"), data), phrase)


@pytest.mark.parametrize("model", MODELS)
def test_the_predictions_are_those_of_predict(model, tiny_run, tmp_path):
    evaluate(tiny_run(model), DATA[model], "--predictions-output-file", tmp_path / "found.jsonl")
    predicted = allennlp("predict", tiny_run(model), DATA[model]).stdout
    assert (tmp_path / "found.jsonl").read_text() == predicted != ""


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        (["--output-file", "data.preds"], "is also an input"),
        (["--predictions-output-file", "link"], "is also an input"),
        (["--auto-names", "PREDS"], "is also an input"),
        (["--output-file", "model.tar.gz"], "is also an input"),
        (["--output-file", "a", "--predictions-output-file", "./a"], "overwrite each other"),
    ],
)
def test_no_output_overwrites_an_input_or_another(options, phrase, tiny_run, tmp_path):
    shutil.copy(tiny_run("lhbn") / "model.tar.gz", tmp_path)
    shutil.copy(DATA["lhbn"], tmp_path / "data.preds")
    (tmp_path / "link").symlink_to("data.preds")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = allennlp("evaluate", "model.tar.gz", "data.preds", *options, cwd=tmp_path)
    assert_explained(result, phrase)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
