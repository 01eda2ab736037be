"""The releases' archives and checkpoints."""

import json
import shutil
import tarfile

import pytest
from allennlp.models import load_archive
from allennlp.predictors import Predictor

import nested_structs
from tests import processes
from tests.processes import DATA, ROOT

STORED = ROOT / "fixtures/release"
ARCHIVES = [
    *(("601910f", path) for path in sorted(ROOT.glob("fixtures/archives/*.tar.gz"))),
    *((path.parts[-3], path) for path in sorted(STORED.glob("*/archives/*.tar.gz"))),
]


def dev_data(name):
    if name.startswith("sandhi"):
        return ROOT / "fixtures/sandhi/dev.jsonl"
    return DATA["depnecti" if name.startswith(("depnecti", "compound")) else "lhbn"]


def predicted(*arguments):
    result = processes.allennlp("predict", *arguments)
    assert result.status == 0, result.stderr
    return [json.loads(line, object_hook=any_gloss) for line in result.stdout.splitlines()]


def any_gloss(item):
    """The wording of a gloss is no promise."""
    return {**item, "gloss": True} if item.get("gloss") else item


@pytest.mark.parametrize(("release", "archive"), ARCHIVES, ids=lambda x: getattr(x, "name", x))
def test_an_archive_scores_and_predicts_as_it_did(release, archive, as_released):
    name = archive.name.removesuffix(".tar.gz")
    data = dev_data(name)
    found = {"evaluate": processes.evaluate(archive, data), "predict": predicted(archive, data)[:2]}
    as_released(f"archive_{name}", found, release)


def test_the_keys_of_predictions(as_released, tmp_path):
    records = [
        {"text": "The IL-2 gene is on.", "id": 7, "meta": {"by": "me"}},
        {"tokens": 7},
        {"text": ""},
    ]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    (tmp_path / "in.txt").write_text("राज-पुत्र-गृहम् वने अस्ति ।\n", encoding="utf-8")
    lhbn, depnecti = (ROOT / f"fixtures/archives/{name}.tar.gz" for name in processes.MODELS)
    entities = predicted(lhbn, tmp_path / "in.jsonl", "--keep-going")
    assert "line 2" in entities[1].pop("error")
    compounds = predicted(depnecti, tmp_path / "in.txt", "--predictor-args", '{"k_best": 2}')
    as_released("predictions", {"entities": entities, "compounds": compounds})


@pytest.mark.parametrize(
    ("name", "text", "arguments"),
    [
        ("lhbn", "The IL-2 gene is on.", {"overrides": {"model.threshold": 0.2}}),
        ("depnecti", "rAja-puwra-gqham vane aswi", {"script": "wx", "k_best": 2}),
    ],
)
def test_prediction_from_python(name, text, arguments, as_released):
    archive = ROOT / f"fixtures/archives/{name}.tar.gz"
    pipeline = nested_structs.load(archive, cuda_device=-1, trust=False, **arguments)
    result = pipeline(text)
    fields = ["text", "type", "score", "start", "end", "start_char", "end_char"]
    scheme = {"script": "slp1"} if "script" in arguments else {}  # 0.1.0 did not detect it.
    predictor = Predictor.from_archive(load_archive(archive), extra_args=scheme)
    plain = predictor.predict_json({"sentence": text})
    found = {
        "result": [result.text, result.tokens, result.parse],
        "spans": [{field: getattr(span, field) for field in fields} for span in result.spans],
        "parents": [span.parent and span.parent.text for span in result.spans],
        "roots": [[child.text for child in span.children] for span in result.roots],
        "pipe": [each.tokens for each in (*pipeline([text]), *pipeline.pipe(texts=[text]))],
        "to_json": json.loads(json.dumps(result.to_json()), object_hook=any_gloss),
        "predict_json": json.loads(json.dumps(plain), object_hook=any_gloss),
    }
    as_released(f"python_{name}", found)
    assert result.spans[0].type in result._repr_html_()


@pytest.mark.parametrize("model", processes.MODELS)
def test_a_killed_run_ends_as_it_would_have(model, as_released, tmp_path):
    """LHBN's config leaves the trainer and checkpointer unnamed; DepNeCTI's names both."""
    with tarfile.open(STORED / f"601910f/killed/{model}.tar.gz") as killed:
        killed.extractall(tmp_path, filter="data")
    run = tmp_path / "run"
    config = shutil.copy(run / "config.json", tmp_path)
    result = processes.allennlp("train", config, "-s", run, "--recover")
    assert result.status == 0, result.stderr
    assert "Going on after epoch 1." in result.stderr
    metrics = json.loads((run / "metrics.json").read_text())
    kept = {key: value for key, value in metrics.items() if key.endswith(("loss", "epoch"))}
    as_released(f"killed_{model}", {**kept, "evaluate": processes.evaluate(run, DATA[model])})


@pytest.mark.parametrize("model", [*processes.MODELS, "sandhi"])
def test_a_killed_run_recovers_from_the_config_that_started_it(model, as_released, tmp_path):
    """Two of these configs import a shipped one, which a later version may have changed."""
    with tarfile.open(STORED / f"576c9a9/killed/{model}.tar.gz") as killed:
        killed.extractall(tmp_path, filter="data")
    run = tmp_path / "run"
    overrides = {"trainer.num_epochs": 3, "trainer.checkpointer": {"keep_most_recent_by_count": 1}}
    if model == "sandhi":
        overrides["data_loader.batches_per_epoch"] = 5
    result = processes.train(model, run, overrides, "--recover")
    assert result.status == 0, result.stderr
    assert "after epoch 1." in result.stderr
    metrics = json.loads((run / "metrics.json").read_text())
    kept = {key: value for key, value in metrics.items() if key.endswith(("loss", "epoch"))}
    as_released(f"killed_{model}", kept, "576c9a9")
