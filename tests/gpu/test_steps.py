"""A training step on a GPU."""

import json
import math
from functools import partial

import pytest
import torch

from nested_structs.training.trainer import RobustTrainer
from tests import processes
from tests.gpu import simulated

pytestmark = pytest.mark.gpu


@pytest.fixture
def norms(allennlp_command, monkeypatch, tmp_path):
    """Trains the fixture's LHBN for an epoch, and returns the norm of each step's gradient."""
    rescale, found = RobustTrainer.rescale_gradients, []

    def noted(trainer):
        found.append(rescale(trainer))
        return found[-1]

    def train(**settings):
        found.clear()
        overrides = {
            "dataset_reader.max_instances": 5,
            "data_loader": {"batch_size": 1},
            "validation_data_path": None,
            "model.dropout": 0,
            "trainer": {"num_epochs": 1, "grad_norm": 1e6, "optimizer": "fused_adamw", **settings},
        }
        allennlp_command(*processes.train_arguments("lhbn", tmp_path / "run", overrides, "-f"))
        return list(found)

    monkeypatch.setattr(RobustTrainer, "rescale_gradients", noted)
    monkeypatch.setattr(torch.amp, "GradScaler", partial(torch.amp.GradScaler, init_scale=8))
    return train


def test_accumulation_takes_the_mean_gradient_of_a_whole_group_and_of_the_rest(norms):
    mixed = norms(use_amp=True, num_gradient_accumulation_steps=3)
    expected = norms(cuda_device=-1, num_gradient_accumulation_steps=3)
    assert len(expected) == 2 and mixed == pytest.approx(expected, rel=0.05)


@pytest.mark.filterwarnings("error:.*reset_max_memory_allocated")
def test_a_loss_that_is_not_finite_costs_one_step(norms, monkeypatch, tmp_path):
    from nested_structs.entities.lhbn import Lhbn

    loss, factors = Lhbn.compute_loss, iter([1, math.nan, 1, 1, 1])
    monkeypatch.setattr(Lhbn, "compute_loss", lambda *given: loss(*given) * next(factors))
    assert list(map(math.isfinite, norms(use_amp=True))) == [True, False, True, True, True]
    assert json.loads((tmp_path / "run/metrics.json").read_text())["training_skipped_steps"] == 1
    assert all(each.isfinite().all() for each in torch.load(tmp_path / "run/best.th").values())


@pytest.mark.skipif(not simulated.is_running(), reason="the simulated GPU counts them")
@pytest.mark.parametrize(("name", "reads"), [("lhbn_ace05", 8 + 14), ("depnecti_xlmr", 5)])
def test_a_step_seldom_reads_from_the_device(
    name, reads, experiment, allennlp_command, monkeypatch
):
    """The simulator adds a read of its own for each LSTM, of which the first config has 14."""
    made, outputs, counts = experiment(name), RobustTrainer.batch_outputs, []

    def counted(trainer, batch, for_training):
        counts.append(simulated.reads())
        if len(counts) == 2:
            raise KeyboardInterrupt
        return outputs(trainer, batch, for_training)

    monkeypatch.setattr(RobustTrainer, "batch_outputs", counted)
    with pytest.raises(SystemExit):
        allennlp_command("train", made.path, "-s", made.path.with_name("run"))
    assert counts[1] - counts[0] == reads
