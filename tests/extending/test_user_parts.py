import json
import subprocess
import sys

import pytest

from tests import processes
from tests.processes import DATA, ROOT

INCLUDED = ["--include-package", "tests.extending.user_parts"]
WORDS = {"token_embedders": {"words": {"type": "embedding", "embedding_dim": 16}}}
ENCODER = {"type": "fast_lstm", "hidden_size": 16}


@pytest.fixture
def trained(tmp_path):
    """Trains a model on a fixture, and gives its metrics and predictions on the same file."""

    def train(reader, data, **model):
        config = {
            "dataset_reader": {"type": reader, "token_indexers": {"words": {"type": "single_id"}}},
            "train_data_path": str(data),
            "model": {"embedder": WORDS, **model},
            "data_loader": {"batch_size": 16},
            "trainer": {"num_epochs": 40, "optimizer": {"type": "adam", "lr": 0.05}},
        }
        config["trainer"]["checkpointer"] = None
        (tmp_path / "config.json").write_text(json.dumps(config))
        run = tmp_path / "run"
        result = processes.allennlp("train", tmp_path / "config.json", "-s", run, *INCLUDED)
        assert result.status == 0, result.stderr
        result = processes.allennlp("predict", run, data, *INCLUDED)
        assert result.status == 0, result.stderr
        records = [json.loads(line) for line in result.stdout.splitlines()]
        return processes.evaluate(run, data, *INCLUDED), records

    return train


def test_a_subclass_of_entity_model(trained):
    metrics, records = trained(
        "nested_entities", DATA["lhbn"], type="one_word_proteins", encoder=ENCODER
    )
    assert [(each["text"], each["type"]) for each in records[0]["entities"]] == [
        ("IL-2", "protein")
    ]
    assert metrics["f1-protein"] > 0.6
    assert (metrics["f1-DNA"], metrics["threshold"]) == (0, 0.5)


def test_a_subclass_of_lhbn(trained):
    metrics, records = trained(
        "nested_entities", DATA["lhbn"], type="lhbn_without_dna", encoder=ENCODER
    )
    types = {entity["type"] for record in records for entity in record["entities"]}
    assert metrics["f1-DNA"] > 0.5
    assert "protein" in types and "DNA" not in types


def test_a_compound_scorer_with_a_loss_and_decoder_that_extend_ours(trained):
    parts = {"encoder": ENCODER, "scorer": "heads", "loss": "doubled", "decoder": "sure"}
    metrics, records = trained("nested_compounds", DATA["depnecti"], type="depnecti", **parts)
    assert metrics["lss"] == 1
    assert {compound["score"] for record in records for compound in record["compounds"]} == {1}


def test_a_compound_loss_and_decoder_from_scratch(trained):
    parts = {
        "encoder": ENCODER,
        "scorer": {"type": "biaffine", "arc_dim": 8, "label_dim": 8},
        "loss": "links_alone",
        "decoder": "left_branching",
    }
    metrics, records = trained("nested_compounds", DATA["depnecti"], type="depnecti", **parts)
    assert metrics["loss"] < 0.05
    assert records[3]["parse"] == "<<mahA-vfkza>T6-CAyA>T6 SItalA"


def test_a_format():
    def convert(text, *options):
        command = [sys.executable, "-m", "nested_structs.cli.main", "convert", "-", *options]
        command += ["--include-package", "tests.extending.user_format"]
        return subprocess.check_output(command, input=text, text=True, cwd=ROOT)

    line = "IL-2 rose ||| 0 4 protein\n"
    record = convert(line)
    assert [each["text"] for each in json.loads(record)["entities"]] == ["IL-2"]
    assert convert(record, "--to", "bars") == line
