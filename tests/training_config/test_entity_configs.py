import json
from pathlib import Path

import pytest
from allennlp.common import Params

FOLDER = Path(__file__).parents[2] / "training_config"
CONFIGS = [
    path
    for path in sorted(FOLDER.rglob("*.jsonnet"))
    if Params.from_file(path).get("dataset_reader", {}).get("type") == "nested_entities"
]


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_every_config_trains_and_predicts(
    config, allennlp_command, tiny_overrides, fixtures, tmp_path
):
    records = map(json.loads, (fixtures / "lhbn/sentences.jsonl").read_text().splitlines())
    data, run, output = tmp_path / "data.jsonl", tmp_path / "run", tmp_path / "output.jsonl"
    data.write_text("".join(json.dumps({**r, "pos": r["tokens"]}) + "\n" for r in records))
    allennlp_command("train", config, "-s", run, "-o", tiny_overrides(config, data))
    allennlp_command("predict", run / "model.tar.gz", data, "--output-file", output)
    assert 0 < json.loads((run / "metrics.json").read_text())["training_loss"] < 1000
    assert output.read_text().count('"entities"') == 12
    assert "test_data_path" not in Params.from_file(config)


@pytest.mark.parametrize(
    "ablation", sorted(FOLDER.glob("ablations/lhbn_*")), ids=lambda path: path.stem
)
def test_an_ablation_changes_one_setting(ablation):
    base = Params.from_file(FOLDER / "ablations/lhbn_base.jsonnet").as_flat_dict()
    changed = [k for k, v in Params.from_file(ablation).as_flat_dict().items() if base.get(k) != v]
    assert len(changed) == (ablation.stem != "lhbn_base")


@pytest.mark.parametrize("scorer", ["biaffine", "triaffine"])
def test_a_span_classifier_misses_only_what_is_beyond_its_width(
    scorer, allennlp_command, fixtures, tmp_path
):
    config = Params.from_file(fixtures / "lhbn/experiment.jsonnet").as_dict(quiet=True)
    model = {key: config["model"][key] for key in ("embedder", "encoder")}
    model |= {"type": "span_classifier", "scorer": {"type": scorer}, "max_width": 2}
    (tmp_path / "config.json").write_text(json.dumps({**config, "model": model}))
    allennlp_command("train", tmp_path / "config.json", "-s", tmp_path / "run")
    metrics = json.loads((tmp_path / "run/metrics.json").read_text())
    assert (metrics["best_validation_precision"], metrics["best_validation_recall"]) == (1, 22 / 25)
