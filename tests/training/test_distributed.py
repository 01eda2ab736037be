import json

import pytest
import torch
from allennlp.common.util import find_open_port

from nested_structs.archives import load_archive
from tests.processes import Command, allennlp, evaluate, train, train_arguments

pytestmark = pytest.mark.slow


def record(text, *entities):
    spans = [{"start": start, "end": end, "type": type_} for start, end, type_ in entities]
    return json.dumps({"tokens": text.split(), "entities": spans})


# With two workers and batches of two, the second worker has one batch and nothing to find in it.
SENTENCES = {
    "lhbn": [
        record("The IL-2 gene is on .", (1, 3, "DNA"), (1, 2, "protein")),
        record("."),
        record("STAT3", (0, 1, "protein")),
        record("It rose ."),
        record("T cells grew .", (0, 2, "cell_type")),
    ],
    "depnecti": [
        "<<rAja-putra>T6-gfham>T6 vane asti",
        "saH paWati",
        "<sItA-rAmO>Di gacCataH",
        "sA gacCati",
        "<<mahA-vfkza>K1-CAyA>T6 SItalA",
    ],
}
# It ends the longer share of the validation data, and no model can get it right.
UNLEARNABLE = {"lhbn": record("HIV", (0, 1, "virus")), "depnecti": "<upa-kUlam>A1 asti"}
TWO_WORKERS = {"cuda_devices": [-1, -1]}


def uneven_settings(model, folder, distributed):
    train_path, dev_path = folder / "train.txt", folder / "dev.txt"
    train_path.write_text("\n".join(SENTENCES[model]) + "\n")
    dev_path.write_text("\n".join([*SENTENCES[model][:4], UNLEARNABLE[model]]) + "\n")
    return {
        "train_data_path": train_path,
        "validation_data_path": dev_path,
        "datasets_for_vocab_creation": ["train"],
        "data_loader": {"batch_size": 2},
        "trainer.num_epochs": 20,
        "trainer.learning_rate_scheduler": {"type": "linear_with_warmup", "warmup_steps": 2},
        "distributed": distributed,
    }


def assert_validated_as_one_process(run, data, score):
    validated = json.loads((run / "metrics.json").read_text())
    evaluated = evaluate(run, data)
    assert 0 < evaluated[score] < 1
    for name in evaluated.keys() - {"loss"}:
        assert validated[f"best_validation_{name}"] == pytest.approx(evaluated[name]), name


def test_two_workers_with_uneven_shares(tmp_path):
    result = train("depnecti", tmp_path / "run", uneven_settings("depnecti", tmp_path, TWO_WORKERS))
    assert result.status == 0, result.stderr
    assert_validated_as_one_process(tmp_path / "run", tmp_path / "dev.txt", "lss")


def test_two_nodes_end_with_the_same_model(tmp_path):
    nodes = {"cuda_devices": [-1], "num_nodes": 2, "primary_port": find_open_port()}
    settings = uneven_settings("lhbn", tmp_path, nodes)
    runs = [tmp_path / "node0", tmp_path / "node1"]
    commands = [
        Command(*train_arguments("lhbn", run, settings, "--node-rank", rank))
        for rank, run in enumerate(runs)
    ]
    results = [command.wait() for command in commands]
    assert [result.status for result in results] == [0, 0], results
    first, second = (load_archive(run).model.state_dict() for run in runs)
    assert all(torch.equal(first[name], second[name]) for name in first)
    assert_validated_as_one_process(runs[0], tmp_path / "dev.txt", "f1")
    assert len(list(runs[1].glob("model_state_*"))) <= 2


def test_workers_with_allennlps_own_metrics_recover_and_validate_everything(tmp_path):
    lines = ["a###X", "b###Y", "a###X", "b###Y", "a###Y"]
    (tmp_path / "data.tsv").write_text("\n".join(lines) + "\n")
    embedder = {"token_embedders": {"tokens": {"type": "embedding", "embedding_dim": 4}}}
    config = {
        "dataset_reader": {"type": "sequence_tagging"},
        "train_data_path": str(tmp_path / "data.tsv"),
        "validation_data_path": str(tmp_path / "data.tsv"),
        "model": {
            "type": "simple_tagger",
            "text_field_embedder": embedder,
            "encoder": {"type": "pass_through", "input_dim": 4},
        },
        "data_loader": {"batch_size": 2},
        "trainer": {
            "type": "robust",
            "num_epochs": 5,
            "optimizer": {"type": "adam", "lr": 0.1},
            "checkpointer": {"save_every_num_batches": 2},
        },
        "distributed": TWO_WORKERS,
    }
    (tmp_path / "tagger.json").write_text(json.dumps(config))
    command = ["train", tmp_path / "tagger.json", "-s", tmp_path / "run"]
    included = ["--include-package", "tests.training.mishaps"]
    assert "a worker stopped" in allennlp(*command, *included, MISHAP="kill:batch:5").stderr
    assert "after epoch 2." in allennlp(*command, "--recover").stderr
    assert_validated_as_one_process(tmp_path / "run", tmp_path / "data.tsv", "accuracy")


def test_sigterm_to_the_command_stops_its_workers(tmp_path):
    settings = {**uneven_settings("lhbn", tmp_path, TWO_WORKERS), "trainer.num_epochs": 500}
    included = ["--include-package", "tests.training.mishaps"]
    result = train("lhbn", tmp_path / "run", settings, *included, MISHAP="stop_parent:batch:5")
    assert result.status == 143, result.stderr
    assert "Traceback" not in result.stderr
    assert "Epoch 500" not in result.stderr
    assert (tmp_path / "run/model.tar.gz").exists()


def test_workers_agree_on_when_to_save_and_on_which_step_to_skip(tmp_path):
    """Only the second worker's clock runs, and only its first loss is not finite."""
    settings = uneven_settings("lhbn", tmp_path, TWO_WORKERS) | {
        "trainer.grad_norm": False,
        "trainer.checkpointer": {"save_every_num_seconds": 1e6, "keep_most_recent_by_count": 99},
    }
    result = train(
        "lhbn", tmp_path / "run", settings, "--include-package", "tests.training.odd_one"
    )
    assert result.status == 0, result.stderr
    assert "Step 1 of epoch 1 is skipped" in result.stderr
    saved = sorted(path.stem for path in tmp_path.glob("run/model_state_e0_*"))
    assert saved == ["model_state_e0_b1", "model_state_e0_b2"]
    assert_validated_as_one_process(tmp_path / "run", tmp_path / "dev.txt", "f1")
