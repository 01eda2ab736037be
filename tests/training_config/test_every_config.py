"""Every shipped config trains, with tiny layers. test_ensembling.py builds the ensemble's."""

import json
import math

import pytest
from allennlp.commands.train import train_model
from allennlp.common import Params

from tests.gpu.experiments import NAMES, Experiment, shipped

QUICK = ("lhbn_genia_raw", "depnecti_chart", "sandhi")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in NAMES]
)
def test_it_trains_to_an_archive(name, tiny_transformer, tiny_bart, tmp_path, monkeypatch):
    monkeypatch.setattr("allennlp.common.file_utils.CACHE_DIRECTORY", tmp_path / "cache")
    config = Experiment(name, tmp_path, tiny_bart if "seq2seq" in name else tiny_transformer).config
    config["trainer"] |= {"num_epochs": 1, "cuda_device": -1}
    train_model(Params(config), tmp_path / "run")
    metrics = json.loads((tmp_path / "run/metrics.json").read_text())
    assert 0 < metrics["training_loss"] < math.inf
    assert "training_skipped_steps" not in metrics
    assert (tmp_path / "run/model.tar.gz").exists()


def test_each_names_our_trainer_and_no_test_data():
    for name in NAMES:
        config = shipped(name)
        assert config["trainer"]["type"] == "robust", name
        assert "test_data_path" not in config, name
