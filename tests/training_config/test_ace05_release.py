"""A made-up ACE 2005 release, from `prepare` to a trained model."""

import json
from pathlib import Path

import pytest
from allennlp.common import Params

from nested_structs.cli.main import main
from tests.corpora import releases

CONFIG = Path(__file__).parents[2] / "training_config/lhbn_ace05.jsonnet"


@pytest.mark.slow
@pytest.mark.parametrize("with_pos", [True, False])
def test_a_release_trains_the_papers_config(
    with_pos, allennlp_command, tiny_overrides, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    release, lists = releases.ace05(tmp_path)
    config, pos = CONFIG, ["--pos-model", releases.pipeline(tmp_path)]
    if not with_pos:  # As `prepare` advises.
        config, pos = tmp_path / "no_pos.jsonnet", ["--no-pos"]
        config.write_text(f"(import {json.dumps(str(CONFIG))}) + {{ features+: {{ pos: null }} }}")
    assert main(["prepare", "ace05", *map(str, ["--from", release, "--splits", lists, *pos])]) == 0

    overrides = json.loads(tiny_overrides(config, "replaced below"))
    for key in ("train_data_path", "validation_data_path"):  # Training runs in another folder.
        overrides[key] = str(tmp_path / Params.from_file(config)[key])
    allennlp_command("train", config, "-s", tmp_path / "run", "-o", json.dumps(overrides))

    assert 0 < json.loads(Path("run/metrics.json").read_text())["training_loss"] < 1000
    vocabulary = {
        file.stem: file.read_text().split() for file in Path("run/vocabulary").glob("*.txt")
    }
    assert ("NNP" in vocabulary.get("pos", [])) == with_pos
    assert {"Ruritania", "&"} <= set(vocabulary["tokens"])
