import json
import shutil

import pytest

from nested_structs.cli.main import main
from tests.processes import DATA, ROOT, allennlp, assert_explained, train


def test_a_run_is_named_after_its_config_and_the_console_is_brief(tmp_path):
    shutil.copytree(ROOT / "fixtures/lhbn", tmp_path / "fixtures/lhbn")
    command = ["train", "fixtures/lhbn/experiment.jsonnet", "-o", '{"trainer.num_epochs": 2}']
    result = allennlp(*command, cwd=tmp_path)
    assert [line.split()[0] for line in result.stderr.splitlines()] == [
        "Training",
        "Epoch",
        "Epoch",
        "warning:",  # Two epochs find nothing.
        "The",
    ]
    assert (tmp_path / "runs/experiment/model.tar.gz").exists()
    assert "trainer.num_epochs = 2" in (tmp_path / "runs/experiment/out.log").read_text()
    assert_explained(allennlp(*command, cwd=tmp_path), "--recover", "--force")


def test_a_copied_config_names_the_corpus_that_it_needs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["configs"]) == 0
    result = allennlp("train", "training_config/lhbn_ace05.jsonnet", cwd=tmp_path)
    assert_explained(result, "data/ace05/train.jsonl", "LDC2006T06", "nested-structs prepare ace05")
    assert not (tmp_path / "runs").exists()


def test_copying_configs_keeps_a_users_changes(tmp_path):
    (tmp_path / "lhbn.libsonnet").write_text("{}")
    assert main(["configs", str(tmp_path)]) == 1
    assert (tmp_path / "lhbn.libsonnet").read_text() == "{}"


def test_all_missing_inputs_are_told_at_once(tmp_path):
    overrides = {
        "validation_data_path": "missing.jsonl",
        "dataset_reader.use_pos": True,
        "model.embedder.token_embedders.words.pretrained_file": "(glove.zip)#glove.txt",
    }
    result = train("lhbn", tmp_path, overrides)
    assert_explained(result, "missing.jsonl", "glove.zip", 'line 1 has no "pos"', "pos_model")


@pytest.mark.parametrize(
    ("overrides", "phrase"),
    [
        ({"model.dropuot": 0.1}, "dropuot"),
        ({"trainer.num_epochs": [2]}, "num_epochs"),
        ({"model.encoder.type": "fast_lsmt"}, "fast_lsmt"),
        ({"modle.dropout": 0.1}, "modle.dropout"),
        ({"trainer.cuda_device": 99}, "GPU"),
    ],
)
def test_a_wrong_setting_is_explained(overrides, phrase, tmp_path):
    assert_explained(train("lhbn", tmp_path, overrides), phrase)


def test_a_broken_config_or_record_is_explained_with_its_line(tmp_path):
    (tmp_path / "broken.jsonnet").write_text("{\n  model: ,\n}")
    assert_explained(allennlp("train", "broken.jsonnet", cwd=tmp_path), "broken.jsonnet:2")
    assert_explained(allennlp("train", "missing.jsonnet"), "missing.jsonnet: there is no such")
    bad = {"tokens": ["a"], "entities": [{"start": 0, "end": 2, "type": "X"}]}
    first = DATA["lhbn"].read_text().splitlines()[0]
    (tmp_path / "bad.jsonl").write_text(f"{first}\n{json.dumps(bad)}\n")
    result = train("lhbn", tmp_path / "run", {"train_data_path": tmp_path / "bad.jsonl"})
    assert_explained(result, "bad.jsonl, line 2")
