"""What other people's experiments and programs notice of us, and what ours get unasked."""

import json
import logging
import subprocess
import sys

import pytest
import torch
from allennlp.commands.train import TrainModel, train_model
from allennlp.common import Params, Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import prepare_environment
from allennlp.models import Model
from allennlp.training import Checkpointer, GradientDescentTrainer

from nested_structs.archives import load_archive
from nested_structs.training.checkpointer import AtomicCheckpointer
from nested_structs.training.trainer import RobustTrainer
from tests.processes import ROOT, allennlp

HOST_PROGRAM = """
import gc, logging, random, sys, numpy, torch
from concurrent.futures import ThreadPoolExecutor

def state():
    root = logging.getLogger()
    return (
        torch.get_rng_state().tolist(), random.getstate(), numpy.random.get_state()[1].tolist(),
        logging.getLoggerClass(), list(root.handlers), root.level, gc.get_threshold(),
        gc.get_freeze_count(), list(sys.path), sys.excepthook,
    )

before = state()
import nested_structs

def predict(_):
    return nested_structs.load(sys.argv[1])("The IL-2 gene is on .").spans

with ThreadPoolExecutor(4) as threads:
    first, *others = threads.map(predict, range(4))
assert all(repr(each) == repr(first) for each in others)
print([index for index, (old, new) in enumerate(zip(before, state())) if old != new])
"""


@pytest.fixture
def stock(tmp_path):
    (tmp_path / "data.tsv").write_text("a###X b###Y\nb###Y\na###X\n")
    embedder = {"token_embedders": {"tokens": {"type": "embedding", "embedding_dim": 4}}}
    return {
        "dataset_reader": {"type": "sequence_tagging"},
        "train_data_path": str(tmp_path / "data.tsv"),
        "model": {
            "type": "simple_tagger",
            "text_field_embedder": embedder,
            "encoder": {"type": "lstm", "input_size": 4, "hidden_size": 4},
        },
        "data_loader": {"batch_size": 2, "shuffle": True},
        "trainer": {"num_epochs": 2, "optimizer": "adam"},
    }


@pytest.fixture
def ours(monkeypatch):
    monkeypatch.chdir(ROOT)
    overrides = {"trainer.num_epochs": 1}
    return Params.from_file("fixtures/lhbn/experiment.jsonnet", overrides).as_dict(quiet=True)


def trainer_of(config, folder):
    prepare_environment(Params({}))
    params = Params(config).duplicate()
    return TrainModel.from_params(params, serialization_dir=str(folder), local_rank=0).trainer


def test_a_stock_experiment_is_allennlps_own(stock, tmp_path):
    trainer = trainer_of(stock, tmp_path)
    assert (type(trainer), type(trainer._checkpointer)) == (GradientDescentTrainer, Checkpointer)
    trainer.train()
    (tmp_path / "stock.json").write_text(json.dumps(stock))
    result = allennlp("train", "stock.json", cwd=tmp_path)
    assert "INFO - allennlp.training" in result.stdout
    trained = load_archive(tmp_path / "runs/stock").model
    torch.testing.assert_close(trained.state_dict(), trainer.model.state_dict(), rtol=0, atol=0)

    (tmp_path / "data.tsv").write_text("a###X c###Y\n")
    stock["model"] = {"type": "from_archive", "archive_file": "runs/stock/model.tar.gz"}
    stock["vocabulary"] = {"type": "extend", "directory": "runs/stock/vocabulary"}
    (tmp_path / "tune.json").write_text(json.dumps(stock))
    assert allennlp("train", "tune.json", "--dry-run", cwd=tmp_path).status == 0
    assert json.loads((tmp_path / "runs/tune/config.json").read_text()) == stock


def test_a_stock_checkpoint_may_hold_more_than_tensors(stock, tmp_path):
    trainer = trainer_of(stock, tmp_path)
    trainer._callbacks[0].state_dict = lambda: {"folder": tmp_path}
    trainer.train()
    assert trainer._checkpointer.load_checkpoint().trainer_state["callbacks"][0]["folder"]


def test_a_stock_run_folder_is_no_glob(stock, tmp_path):
    run = tmp_path / "exp [v2]"
    run.mkdir()
    stock["trainer"] |= {"num_epochs": 3, "checkpointer": {"keep_most_recent_by_count": 1}}
    trainer = trainer_of(stock, run)
    trainer.train()
    assert trainer._checkpointer.load_checkpoint().trainer_state["epochs_completed"] == 3
    assert len(list(run.glob("model_state_*.th"))) == 1


@pytest.mark.parametrize("settings", [{}, {"type": "gradient_descent", "checkpointer": "default"}])
def test_our_models_get_our_trainer_unnamed(settings, ours, tmp_path):
    ours["trainer"].update(settings)
    trainer = trainer_of(ours, tmp_path)
    assert (type(trainer), type(trainer._checkpointer)) == (RobustTrainer, AtomicCheckpointer)


def test_train_model_gives_the_hosts_logging_back(ours, tmp_path, capsys):
    root = logging.getLogger()
    before = list(root.handlers), root.level, sys.excepthook
    train_model(Params(ours), tmp_path)
    assert "Epoch 1/1" in capsys.readouterr().err
    assert (root.handlers, root.level, sys.excepthook) == before


def test_someone_elses_class_may_have_one_of_our_names(monkeypatch):
    Model.list_available()
    monkeypatch.setitem(Registrable._registry, Model, dict(Registrable._registry[Model]))
    ours, theirs = Model.by_name("span_classifier"), type("Theirs", (Model,), {})
    for part in (theirs, ours):
        Model.register("span_classifier")(part)
        assert Model.by_name("span_classifier") is theirs
    with pytest.raises(ConfigurationError, match="already in use"):
        Model.register("span_classifier")(theirs)


def test_loading_in_threads_leaves_the_host_program_as_it_was(tiny_run):
    command = [sys.executable, "-c", HOST_PROGRAM, tiny_run("lhbn")]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("[]\n", "")
