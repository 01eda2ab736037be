"""Python 3.10 with AllenNLP's own pins. `scripts/check-stacks` installs it and runs these tests."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests import processes
from tests.processes import DATA, MODELS, ROOT

PYTHON = os.environ.get("NESTED_STRUCTS_PINNED_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="scripts/check-stacks runs these")


@pytest.fixture
def pinned(tmp_path):
    """Runs an installed command outside the checkout."""
    shutil.copytree(ROOT / "fixtures", tmp_path / "fixtures")

    def run(program, *arguments):
        command = [Path(PYTHON).parent / program, *map(str, arguments)]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        assert "Warning" not in result.stderr
        return result.stdout

    run("nested-structs", "configs")
    return run


@pytest.mark.parametrize("model", MODELS)
def test_a_fixture_experiment_trains_evaluates_and_predicts(model, pinned, tmp_path):
    run = tmp_path / "run"
    pinned("allennlp", *processes.train_arguments(model, run, {}))
    metrics = json.loads(pinned("allennlp", "evaluate", run, DATA[model]))
    assert metrics["f1" if model == "lhbn" else "lss"] > 0.5
    assert processes.evaluate(run, DATA[model]) == pytest.approx(metrics, abs=1e-3)
    predictions = pinned("allennlp", "predict", run, DATA[model]).splitlines()
    assert len(predictions) == len(DATA[model].read_text().splitlines())
    assert json.loads(predictions[0])["entities" if model == "lhbn" else "compounds"]


@pytest.mark.parametrize("model", MODELS)
def test_an_archive_of_the_current_stack_loads(model, pinned, tiny_run):
    metrics = json.loads(pinned("allennlp", "evaluate", tiny_run(model), DATA[model]))
    assert processes.evaluate(tiny_run(model), DATA[model]) == pytest.approx(metrics, abs=1e-3)


def test_archives_with_a_transformer_travel_both_ways(pinned, tiny_transformer, tmp_path):
    encoder = shutil.copytree(tiny_transformer, tmp_path / "encoder")
    part = {"type": "pretrained_transformer_mismatched", "model_name": encoder}
    overrides = {
        "dataset_reader.transformer_indexer": part,
        # The old transformers cannot read the weights that the new one saves.
        "model.transformer": {**part, "load_weights": False},
        "trainer.num_epochs": 2,
    }
    old, new = tmp_path / "old", tmp_path / "new"
    pinned("allennlp", *processes.train_arguments("lhbn", old, overrides))
    assert processes.train("lhbn", new, overrides).status == 0
    shutil.rmtree(encoder)
    for run in (old, new):
        metrics = json.loads(pinned("allennlp", "evaluate", run, DATA["lhbn"]))
        assert processes.evaluate(run, DATA["lhbn"]) == pytest.approx(metrics, abs=1e-3)
