import json
from pathlib import Path

import pytest
from allennlp.common import Params

FOLDER = Path(__file__).parents[2] / "training_config"
ABLATIONS = [path for path in sorted(FOLDER.glob("ablations/lhbn_*")) if path.stem != "lhbn_base"]
LEARNERS = ["lhbn_genia_lstm", "lhbn_ace05", "lhbn_genia_student"]


@pytest.mark.slow
@pytest.mark.parametrize("name", LEARNERS)
def test_a_config_learns_to_find_an_entity(name, allennlp_command, tiny_overrides, tmp_path):
    config = FOLDER / f"{name}.jsonnet"
    tokens, spans = ["The", "IL2", "gene", "is", "on"], [(1, 3, "DNA"), (1, 2, "protein")]
    entities = [{"start": start, "end": end, "type": label} for start, end, label in spans]
    line = json.dumps({"tokens": tokens, "pos": tokens, "entities": entities}) + "\n"
    data, run, output = tmp_path / "data.jsonl", tmp_path / "run", tmp_path / "output.jsonl"
    data.write_text(line * 80)
    allennlp_command("train", config, "-s", run, "-o", tiny_overrides(config, data))
    data.write_text(line)
    allennlp_command("predict", run / "model.tar.gz", data, "--output-file", output)
    found = [(e["start"], e["end"], e["type"]) for e in json.loads(output.read_text())["entities"]]
    assert spans[0] in found and len(found) <= 4


def changes(config, base):
    settings, before = (Params.from_file(path).as_flat_dict() for path in (config, base))
    return [key for key in settings | before if settings.get(key) != before.get(key)]


def test_the_base_of_the_ablations_is_the_lstm_recipe_with_separate_encoders():
    base = FOLDER / "ablations/lhbn_base.jsonnet"
    assert changes(base, FOLDER / "lhbn_genia_lstm.jsonnet") == ["model.shared_encoder"]
    assert Params.from_file(base)["model"]["shared_encoder"] == []


@pytest.mark.parametrize("ablation", ABLATIONS, ids=lambda path: path.stem)
def test_an_ablation_changes_one_setting(ablation):
    assert len(changes(ablation, FOLDER / "ablations/lhbn_base.jsonnet")) == 1


@pytest.mark.slow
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
