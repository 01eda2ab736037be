import json
import shutil

import pytest
import torch

from nested_structs.archives import load_archive
from tests.processes import MODELS, allennlp, assert_explained, evaluate

NEW_CORPUS = {
    "lhbn": json.dumps(
        {
            "tokens": ["Zika", "infects", "T", "cells"],
            "entities": [
                {"start": 0, "end": 1, "type": "virus"},
                {"start": 2, "end": 4, "type": "cell_type"},
            ],
        }
    ),
    "depnecti": "<<upa-kUlam>Zz9-gfham>T6 asti",
}
SCORE = {"lhbn": "f1", "depnecti": "lss"}


def fine_tune(archive, model, folder, epochs, learning_rate, **changes):
    data = folder / "new.txt"
    data.write_text(NEW_CORPUS[model] + "\n")
    config = {
        "model": {"type": "from_archive", "archive_file": str(archive), **changes},
        "train_data_path": str(data),
        "data_loader": {"batch_size": 1},
        "trainer": {
            "num_epochs": epochs,
            "optimizer": {"type": "adam", "lr": learning_rate},
            "checkpointer": None,
        },
    }
    (folder / "tune.json").write_text(json.dumps(config))
    return allennlp("train", "tune.json", cwd=folder)


@pytest.mark.parametrize("model", MODELS)
def test_new_types_are_learnt_and_the_old_archive_is_not_needed(model, tiny_run, tmp_path):
    old = shutil.copy(tiny_run(model) / "model.tar.gz", tmp_path / "old.tar.gz")
    result = fine_tune(old, model, tmp_path, epochs=40, learning_rate=0.02)
    assert result.status == 0, result.stderr
    old.unlink()
    assert evaluate(tmp_path / "runs/tune", tmp_path / "new.txt")[SCORE[model]] == 1


@pytest.mark.parametrize(("model", "builtin"), [("lhbn", "genia"), ("depnecti", "necti")])
@pytest.mark.parametrize("is_builtin", [False, True])
def test_training_starts_from_the_archives_weights(model, builtin, is_builtin, tiny_run, tmp_path):
    source = f"builtin:{builtin}" if is_builtin else tiny_run(model)
    result = fine_tune(source, model, tmp_path, epochs=1, learning_rate=0)
    assert result.status == 0, result.stderr
    old = load_archive(source).model.state_dict()
    new = load_archive(tmp_path / "runs/tune").model.state_dict()
    assert any(old[name].shape != new[name].shape for name in old)
    for name, tensor in old.items():
        assert torch.equal(new[name][tuple(slice(size) for size in tensor.shape)], tensor), name


def test_a_model_of_another_size_is_refused(tiny_run, tmp_path):
    result = fine_tune(tiny_run("lhbn"), "lhbn", tmp_path, 1, 0, proposer={"hidden_dim": 99})
    assert_explained(result, "weights do not fit")
