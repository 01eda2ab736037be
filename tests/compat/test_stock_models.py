"""AllenNLP's own models go through the commands that we extend."""

import json

import pytest

from tests.processes import allennlp


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds a tagger of AllenNLP's that has learned `tagged.txt` by heart."""
    folder = tmp_path_factory.mktemp("tagger")
    (folder / "tagged.txt").write_text("cats###N purr###V\nbig###A dogs###N bark###V\n")
    config = {
        "dataset_reader": {"type": "sequence_tagging"},
        "train_data_path": "tagged.txt",
        "model": {
            "type": "simple_tagger",
            "text_field_embedder": {"token_embedders": {"tokens": {"embedding_dim": 8}}},
            "encoder": {"type": "pass_through", "input_dim": 8},
        },
        "data_loader": {"batch_size": 2},
        "trainer": {"num_epochs": 10, "optimizer": {"type": "adam", "lr": 0.1}},
    }
    (folder / "tagger.json").write_text(json.dumps(config))
    result = allennlp("train", "tagger.json", "-s", "run", cwd=folder)
    assert result.status == 0, result.stderr
    return folder


def test_predict_keeps_allennlps_input_and_output(folder):
    options = ["--use-dataset-reader", "--predictor", "text_classifier", "--output-file", "out"]
    result = allennlp("predict", "run/model.tar.gz", "tagged.txt", *options, cwd=folder)
    assert result.status == 0, result.stderr
    assert result.stdout.count("prediction: ") == 2
    outputs = map(json.loads, (folder / "out").read_text().splitlines())
    assert [output["tags"] for output in outputs] == [["N", "V"], ["A", "N", "V"]]


def test_evaluate_gives_the_models_own_metrics(folder):
    result = allennlp("evaluate", "run/model.tar.gz", "tagged.txt", cwd=folder)
    assert json.loads(result.stdout)["accuracy"] == 1
