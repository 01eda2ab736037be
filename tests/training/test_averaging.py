import json

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.training.moving_average import ExponentialMovingAverage

from nested_structs.archives import load_archive
from nested_structs.training.expansion.overrides import read_config
from nested_structs.training.optimization import FusedAverage
from tests.processes import DATA, ROOT


def test_the_average_is_that_of_allennlp():
    weights = [("w", torch.nn.Parameter(torch.zeros(3)))]
    ours, theirs = FusedAverage(weights, 0.6), ExponentialMovingAverage(weights, 0.6)
    for step in range(1, 30):
        weights[0][1].data += torch.tensor([1.0, -step, step % 3])
        ours.apply(step)
        theirs.apply(step)
        assert torch.allclose(ours.state_dict()["shadows"]["w"], theirs._shadows["w"])


def test_a_decay_of_one_would_keep_the_first_weights():
    with pytest.raises(ConfigurationError, match="between 0 and 1"):
        FusedAverage([], 1)


@pytest.mark.parametrize("name", ["lhbn_genia_lstm", "depnecti_chart", "sandhi"])
def test_one_field_turns_it_on_for_every_task(name):
    path = str(ROOT / f"training_config/{name}.jsonnet")
    assert "moving_average" not in read_config(path)["trainer"]
    trainer = read_config(path, '{"weight_averaging": 0.9}')["trainer"]
    assert trainer["moving_average"] == {"type": "fused_exponential", "decay": 0.9}


def test_the_archive_has_the_average_and_its_threshold_and_calibration(allennlp_command, tmp_path):
    run = tmp_path / "run"
    changes = {
        "trainer.num_epochs": 6,
        "trainer.validation_metric": "-loss",
        "trainer.moving_average": {"type": "fused_exponential", "decay": 0.9},
        "model.calibrate": True,
    }
    config = "fixtures/lhbn/experiment.jsonnet"
    allennlp_command("train", config, "-s", run, "-o", json.dumps(changes))
    trained = json.loads((run / "metrics.json").read_text())
    assert trained["best_epoch"] == 5

    model = load_archive(run).model
    averages = torch.load(run / "training_state_e6_b0.th")["moving_average"]["shadows"]
    last = torch.load(run / "model_state_e6_b0.th")
    assert all(torch.equal(weight, averages[name]) for name, weight in model.named_parameters())
    assert not any(torch.equal(weight, last[name]) for name, weight in model.named_parameters())

    line, threshold = model.calibration.line.tolist(), model.threshold
    assert line != [1, 0]
    members = {"model": {"type": "ensemble", "members": [str(run)]}}
    again = tmp_path / "again.json"
    again.write_text(json.dumps(members | {"validation_data_path": str(DATA["lhbn"])}))
    allennlp_command("train", again, "-s", tmp_path / "again")
    chosen_again = load_archive(tmp_path / "again").model
    assert chosen_again.calibration.line.tolist() == pytest.approx(line, abs=0.01)
    assert chosen_again.threshold == pytest.approx(threshold, abs=0.011)
