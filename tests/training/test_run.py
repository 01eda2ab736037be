"""AllenNLP's `train_model` does what `allennlp train` does."""

import json

import pytest
import torch
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError

from nested_structs.archives import load_archive
from nested_structs.archives.ownership import uses_our_parts
from nested_structs.errors import InputError
from nested_structs.training.expansion.distillation import LABELLED
from tests.processes import DATA, ROOT

ARCHIVE = str(ROOT / "fixtures/archives/lhbn.tar.gz")
STOCK_READER = {"type": "sequence_tagging"}


@pytest.fixture
def experiment(monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr("allennlp.common.file_utils.CACHE_DIRECTORY", tmp_path / "cache")
    params = Params.from_file("fixtures/lhbn/experiment.jsonnet", {"trainer.num_epochs": 1})
    return params.as_dict(quiet=True)


def test_it_builds_an_ensemble(tmp_path):
    model = {"type": "ensemble", "members": [ARCHIVE, ARCHIVE]}
    config = {"model": model, "validation_data_path": str(DATA["lhbn"])}
    assert len(train_model(Params(config), tmp_path).members) == 2
    assert len(load_archive(tmp_path).model.members) == 2


def test_it_fine_tunes_and_distils_with_the_archives_reader(experiment, tmp_path):
    (tmp_path / "text.txt").write_text("Zika infects T cells.\n")
    config = {key: experiment[key] for key in ("train_data_path", "data_loader")} | {
        "model": {"type": "from_archive", "archive_file": ARCHIVE},
        "trainer": {"num_epochs": 1, "optimizer": {"type": "sgd", "lr": 0}},
        "distillation": {"teacher": ARCHIVE, "unlabelled": str(tmp_path / "text.txt")},
    }
    tuned = train_model(Params(config), tmp_path / "run")
    assert json.loads((tmp_path / "run" / LABELLED).read_text())["entities"]
    assert "zika" in tuned.vocab.get_token_to_index_vocabulary("tokens")
    weights = dict(load_archive(tmp_path / "run").model.named_parameters())
    for name, old in load_archive(ARCHIVE).model.named_parameters():
        assert torch.equal(weights[name][tuple(map(slice, old.shape))], old), name


def test_it_checks_its_inputs_before_it_makes_a_folder(experiment, tmp_path):
    with pytest.raises(InputError, match=r"There is no absent\.jsonl"):
        train_model(Params(experiment | {"train_data_path": "absent.jsonl"}), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_run_resumes_once_its_config_names_our_trainer_but_after_no_other_change(
    experiment, tmp_path, capsys
):
    run, trainer = tmp_path / "run", experiment["trainer"]
    assert "type" not in trainer
    train_model(Params(experiment).duplicate(), run)
    trainer["type"] = "robust"
    train_model(Params(experiment).duplicate(), run, recover=True)
    assert "after epoch 1." in capsys.readouterr().err
    trainer["num_epochs"] = 2
    with pytest.raises(ConfigurationError, match="does not match"):
        train_model(Params(experiment), run, recover=True)


@pytest.mark.parametrize(
    ("model", "rest", "is_ours"),
    [
        ("simple_tagger", {"dataset_reader": STOCK_READER}, False),
        ("simple_tagger", {"trainer": {"type": "robust"}}, True),
        ("simple_tagger", {"distillation": {}}, True),
        ({"type": "ensemble"}, {}, True),
        ({"type": "from_archive", "archive_file": "absent"}, {}, True),
        (
            {"type": "from_archive", "archive_file": "absent"},
            {"dataset_reader": STOCK_READER},
            False,
        ),
        ({"type": "from_archive", "archive_file": ARCHIVE}, {"dataset_reader": STOCK_READER}, True),
    ],
)
def test_whose_experiment_it_is(model, rest, is_ours):
    assert uses_our_parts({"model": model, **rest}) == is_ours
