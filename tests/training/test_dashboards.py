import importlib.util
import json
import struct
import sys
from fnmatch import fnmatch

import pytest
from allennlp.common import Params
from tensorboardX.proto.event_pb2 import Event

from nested_structs.errors import InputError
from nested_structs.training.run import train_in_folder
from tests import processes

HAS_WANDB = bool(importlib.util.find_spec("wandb"))


def scalars(folder, tag):
    """An event file is records of a length, a checksum, an event and a checksum."""
    values = []
    for file in sorted(folder.glob("events.out.tfevents.*")):
        rest = file.read_bytes()
        while rest:
            end = 12 + struct.unpack_from("<Q", rest)[0]
            summary, rest = Event.FromString(rest[12:end]).summary, rest[end + 4 :]
            values += [each.simple_value for each in summary.value if fnmatch(each.tag, tag)]
    return values


@pytest.mark.slow
def test_tensorboard_gets_each_epochs_scores_and_force_clears_them(tmp_path):
    callback = {"type": "tensorboard", "should_log_learning_rate": True, "summary_interval": 4}
    overrides = {"trainer.num_epochs": 2, "trainer.callbacks": ["choose_threshold", callback]}
    for options in ([], ["--force"]):
        result = processes.train("lhbn", tmp_path, overrides, *options)
        assert result.status == 0, result.stderr
    epochs = [json.loads((tmp_path / f"metrics_epoch_{n}.json").read_text()) for n in range(2)]
    for folder, tag, key in [
        ("train", "train/loss", "training_loss"),
        ("validation", "validation/f1", "validation_f1"),
    ]:
        expected = [metrics[key] for metrics in epochs]
        assert scalars(tmp_path / "log" / folder, tag) == pytest.approx(expected)
    assert scalars(tmp_path / "log/train", "learning_rate/*")[0] == pytest.approx(0.02)


@pytest.mark.parametrize("callback", ["wandb", {"type": "wandb", "project": "genes"}])
def test_a_missing_wandb_is_named_before_the_run_starts(callback, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "wandb", None)
    monkeypatch.chdir(processes.ROOT)
    params = Params.from_file("fixtures/lhbn/experiment.jsonnet", {"trainer.callbacks": [callback]})
    with pytest.raises(InputError, match="pip install wandb"):
        train_in_folder(params, tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.slow
@pytest.mark.skipif(not HAS_WANDB, reason="wandb is not installed")
def test_wandb_logs_offline(tmp_path):
    run, overrides = tmp_path / "run", {"trainer.num_epochs": 2, "trainer.callbacks": ["wandb"]}
    offline = {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false", "HOME": str(tmp_path)}
    result = processes.train("lhbn", run, overrides, **offline)
    assert result.status == 0, result.stderr
    [log] = run.glob("wandb/offline-run-*/*.wandb")
    assert b"validation/f1" in log.read_bytes()
    assert (run / "model.tar.gz").exists()
