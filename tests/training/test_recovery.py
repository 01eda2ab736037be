import functools
import json
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
import torch

from nested_structs.archives import load_archive
from tests.processes import (
    DATA,
    MODELS,
    ROOT,
    allennlp,
    assert_explained,
    evaluate,
    train,
    train_arguments,
)

SETTINGS = {
    "trainer.num_epochs": 3,
    "trainer.validation_metric": "-loss",
    "trainer.moving_average": {"type": "fused_exponential", "decay": 0.5},
    "trainer.learning_rate_scheduler": {"type": "linear_with_warmup", "warmup_steps": 4},
    "trainer.checkpointer": {"keep_most_recent_by_count": 1},
    "data_loader": {"batch_sampler": {"type": "bucket", "batch_size": 4}},
    "model.dropout": 0.2,
}


def train_with(mishap, model, run, *options, settings=SETTINGS):
    included = ["--include-package", "tests.training.mishaps"]
    return train(model, run, settings, *included, *options, MISHAP=mishap)


def kill(mishap, model, run, settings=SETTINGS):
    assert train_with(mishap, model, run, settings=settings).status == -signal.SIGKILL


def trained_epochs(result):
    return list(map(int, re.findall(r"Epoch (\d+)/", result.stderr)))


def weights(run):
    return load_archive(run).model.state_dict()


def metrics(run):
    return json.loads((run / "metrics.json").read_text())


def same(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    @functools.cache
    def weights_of(model):
        run = tmp_path_factory.mktemp("unbroken")
        assert train(model, run, SETTINGS).status == 0
        return weights(run)

    return weights_of


@pytest.mark.parametrize(
    ("model", "mishap", "epochs_kept"),
    [
        ("lhbn", "kill:batch:6", 1),
        pytest.param("lhbn", "kill:training_state:2", 1, marks=pytest.mark.slow),
        pytest.param("lhbn", "kill:model_state:3", 2, marks=pytest.mark.slow),
        pytest.param("lhbn", "kill:best.th:2", 2, marks=pytest.mark.slow),
        pytest.param("depnecti", "kill:batch:6", 1, marks=pytest.mark.slow),
    ],
)
def test_a_killed_run_ends_as_an_unbroken_one(model, mishap, epochs_kept, unbroken, tmp_path):
    run = tmp_path / "exp [v2]/run*"  # No path is taken for a glob.
    kill(mishap, model, run)
    recovered = train(model, run, SETTINGS, "--recover")
    assert f"after epoch {epochs_kept}." in recovered.stderr
    assert trained_epochs(recovered) == list(range(epochs_kept + 1, 4))
    assert same(weights(run), unbroken(model))
    assert not list(run.glob(".*"))
    assert [path.name for path in run.glob("model_state_*")] == ["model_state_e3_b0.th"]


@pytest.mark.slow
def test_a_run_resumes_from_the_last_complete_checkpoint_within_an_epoch(tmp_path):
    """Of 9 batches, 1 is kept: the resumed process trains an eighth batch, but no ninth."""
    settings = {**SETTINGS, "trainer.checkpointer": {"save_every_num_batches": 1}}
    kill("kill:batch:3", "lhbn", tmp_path, settings)
    assert (tmp_path / "model_state_e0_b2.th").exists()
    (tmp_path / "model_state_e0_b2.th").write_bytes(b"PK\x03\x04 and no more")
    again = shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name}_again"))
    assert train_with("kill:batch:9", "lhbn", tmp_path, "-r", settings=settings).status == 0
    assert metrics(tmp_path)["epoch"] == 2
    assert train_with("kill:batch:8", "lhbn", again, "-r", settings=settings).status < 0


def test_a_run_that_crashed_before_its_first_checkpoint_says_so(tmp_path):
    kill("kill:batch:1", "lhbn", tmp_path)
    result = allennlp("predict", tmp_path, DATA["lhbn"])
    assert_explained(result, str(tmp_path), "has not finished an epoch", "--recover")
    assert "damaged" not in result.stderr


@pytest.mark.slow
def test_an_epoch_taken_up_halfway_has_the_loss_of_the_batches_that_remained(tmp_path):
    copies = tmp_path / "copies.jsonl"
    copies.write_text(DATA["lhbn"].read_text().splitlines(keepends=True)[0] * 6)
    settings = {
        "train_data_path": copies,
        "validation_data_path": copies,
        "trainer.num_epochs": 1,
        "trainer.optimizer.lr": 0,
        "trainer.checkpointer": {"save_every_num_batches": 1},
        "data_loader": {"batch_size": 1},
    }
    train("lhbn", tmp_path / "whole", settings)
    kill("kill:batch:4", "lhbn", tmp_path / "broken", settings)
    train("lhbn", tmp_path / "broken", settings, "--recover")
    whole, rest = (metrics(tmp_path / run)["training_loss"] for run in ("whole", "broken"))
    assert rest == pytest.approx(whole, rel=0.1)


def validating(**when):
    """The loss falls, so the first epoch that is validated stays the best."""
    callbacks = [{"type": "should_validate_callback", **when}]
    return {**SETTINGS, "trainer.validation_metric": "+loss", "trainer.callbacks": callbacks}


@pytest.mark.slow
def test_the_best_weights_are_those_that_were_validated(tmp_path):
    report = train("lhbn", tmp_path, validating(validation_interval=2)).stderr
    assert evaluate(tmp_path, DATA["lhbn"])["loss"] == pytest.approx(
        metrics(tmp_path)["best_validation_loss"], rel=1e-3
    )
    epochs = [line for line in report.splitlines() if "Epoch" in line]
    assert ["validation" in line for line in epochs] == [True, False, True]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mishap", "remaining"),
    [("kill:batch:6", [2, 3]), ("kill:best.th:1", [3]), ("kill:model_state:3", [3])],
)
def test_a_resumed_run_validates_the_epochs_that_an_unbroken_one_does(mishap, remaining, tmp_path):
    settings = validating(validation_start=1)
    kill(mishap, "lhbn", tmp_path, settings)
    resumed = train("lhbn", tmp_path, settings, "--recover")
    assert trained_epochs(resumed) == remaining
    assert resumed.stderr.count("validation loss") == len(remaining)
    assert metrics(tmp_path)["best_epoch"] == 1


def test_the_last_epoch_is_validated_however_late_validation_starts(tmp_path):
    assert train("lhbn", tmp_path, validating(validation_start=9)).status == 0
    assert metrics(tmp_path)["best_epoch"] == 2


@pytest.mark.slow
def test_a_run_that_ran_out_of_patience_trains_no_further(tmp_path):
    settings = {**SETTINGS, "trainer.patience": 1, "trainer.validation_metric": "+loss"}
    kill("kill:model.tar.gz:1", "lhbn", tmp_path, settings)
    recovered = train("lhbn", tmp_path, settings, "--recover")
    assert recovered.status == 0
    assert "Epoch" not in recovered.stderr


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
def test_the_same_seed_gives_the_same_weights(model, unbroken, tmp_path):
    command = [sys.executable, "-m", "allennlp", *train_arguments(model, tmp_path, SETTINGS)]
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert same(weights(tmp_path), unbroken(model))
    assert "warn" not in (result.stdout + result.stderr).lower()


@pytest.mark.slow
def test_another_seed_gives_other_weights(unbroken, tmp_path):
    train("lhbn", tmp_path, {**SETTINGS, "random_seed": 1})
    assert not same(weights(tmp_path), unbroken("lhbn"))


@pytest.mark.slow
def test_a_full_disk_leaves_the_last_checkpoint_and_the_last_archive(unbroken, tmp_path):
    assert_explained(train_with("fill:model_state:2", "lhbn", tmp_path), "File too large")
    assert "after epoch 1." in train("lhbn", tmp_path, SETTINGS, "--recover").stderr
    assert same(weights(tmp_path), unbroken("lhbn"))
    before = (tmp_path / "model.tar.gz").read_bytes()
    assert_explained(train_with("fill:model.tar.gz:1", "lhbn", tmp_path, "-r"), "File too large")
    assert (tmp_path / "model.tar.gz").read_bytes() == before


def test_a_terminated_run_archives_its_best_weights(tmp_path):
    stopped = train_with("stop:batch:6", "lhbn", tmp_path)
    assert (stopped.status, "Traceback" in stopped.stderr) == (143, False)
    assert same(weights(tmp_path), torch.load(tmp_path / "best.th"))
    assert (tmp_path / "model.tar.gz").exists()
