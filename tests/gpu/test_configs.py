"""Every shipped config and model on a GPU. `scripts/test-gpu` runs these."""

import gc
import json
import math
import shutil
import time
from types import SimpleNamespace

import pytest
import torch

import nested_structs
from nested_structs.training.trainer import RobustTrainer
from tests.gpu import simulated
from tests.gpu.experiments import FIXTURES, NAMES, ROOM
from tests.processes import DATA, MODELS

pytestmark = pytest.mark.gpu

GIB = 2**30
TEXTS = {
    "genia": "The IL-2 gene promoter is bound by NF-kappa B in Jurkat T cells.",
    "biomed": "Aspirin eases gout in mice with G6PD deficiency.",
    "necti": "sumitrā-ānanda-vardhanaḥ lakṣmaṇaḥ",
    "sandhi": "rājaputraśca devālayaṃ gacchati",
    "sanskrit": "sumitrānandavardhano lakṣmaṇo vanaṃ gacchati",
}


class Crash(Exception):
    pass


@pytest.fixture
def watched(monkeypatch):
    """Crashes the first run after one epoch, and notes what happens in the second."""
    train_epoch, seen = RobustTrainer._train_epoch, SimpleNamespace(crashed=False, types=set())

    def watch(trainer, epoch):
        if epoch == 0:
            return train_epoch(trainer, epoch)
        if not seen.crashed:
            seen.crashed = True
            raise Crash
        seen.recovered_after = trainer._start_after_epochs_completed
        for layer in trainer.model.modules():
            if isinstance(layer, torch.nn.Linear):
                layer.register_forward_hook(lambda _, __, output: seen.types.add(output.dtype))
        before, start = _sums(trainer.model), time.perf_counter()
        metrics = train_epoch(trainer, epoch)
        seen.seconds, seen.peak = time.perf_counter() - start, torch.cuda.max_memory_allocated()
        seen.has_learnt = _sums(trainer.model) != before
        seen.training_types, seen.types = seen.types, set()
        return metrics

    monkeypatch.setattr(RobustTrainer, "_train_epoch", watch)
    return seen


def _sums(model):
    return [weight.detach().double().sum().item() for weight in model.parameters()]


@pytest.fixture
def limited(name):
    """Holds a config that is made for a size of card to that size."""
    if simulated.is_running():
        yield
        return
    total = torch.cuda.get_device_properties(0).total_memory / GIB
    is_the_papers = name.startswith(("lhbn_ace", "lhbn_kbp")) or name == "lhbn_genia"
    if total < ROOM.get(name, 31 * is_the_papers):
        pytest.skip(f"{total:.0f} GiB are too little for it")
    torch.cuda.set_per_process_memory_fraction(ROOM.get(name, total) / total)
    yield
    torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.fixture(autouse=True)
def exact_float32(monkeypatch):
    """By default cuDNN rounds float32 to TF32, and would hide a small fault. One test allows it."""
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


@pytest.fixture
def evaluate(allennlp_command, tmp_path):
    def scores_and_predictions(model, data, device):
        scores, predictions = tmp_path / "scores.json", tmp_path / "predictions.jsonl"
        options = ["--output-file", scores, "--predictions-output-file", predictions]
        allennlp_command("evaluate", model, data, "--cuda-device", device, *options)
        return json.loads(scores.read_text()), predictions.read_text(encoding="utf-8").splitlines()

    return scores_and_predictions


def _apart(line):
    """A record without its fractions, and these."""
    numbers = []
    return json.loads(line, parse_float=lambda text: numbers.append(float(text))), numbers


def _is_alike(first, second, tolerance=2e-3):
    (record, numbers), (other, other_numbers) = _apart(first), _apart(second)
    return record == other and numbers == pytest.approx(other_numbers, abs=tolerance)


@pytest.mark.parametrize("name", NAMES)
def test_a_config_trains_recovers_and_predicts_as_on_the_cpu(
    name, experiment, limited, watched, allennlp_command, evaluate, tmp_path, capsys
):
    made, run = experiment(name), tmp_path / "run"
    with pytest.raises(Crash):
        allennlp_command("train", made.path, "-s", run)
    gc.collect()  # A trainer and its callbacks refer to each other, and hold the GPU's memory.
    allennlp_command("train", made.path, "-s", run, "--recover")
    gc.collect()

    metrics = json.loads((run / "metrics.json").read_text())
    assert watched.recovered_after == 1 and watched.has_learnt
    assert math.isfinite(metrics["training_loss"]) and "training_skipped_steps" not in metrics
    is_native = torch.__version__ >= "2.3" and torch.cuda.is_bf16_supported(False)
    assert (torch.bfloat16 if is_native else torch.float16) in watched.training_types
    assert watched.types <= {torch.float32}

    (scores, found), (expected_scores, expected) = (evaluate(run, made.dev, n) for n in (0, -1))
    assert scores.get("loss") == pytest.approx(expected_scores.get("loss"), rel=1e-3, abs=1e-4)
    # A model of a few steps has near ties, which the last bit may break.
    alike = [_is_alike(*pair) for pair in zip(found, expected, strict=True)]
    assert sum(alike) >= 0.9 * len(alike) > 0
    shutil.rmtree(run)  # The paper's configs leave 16 GiB.
    with capsys.disabled():
        speed, peak = made.words / watched.seconds, watched.peak / GIB
        print(f"\n{name:45}{speed:10,.0f} words a second{peak:8.1f} GiB at the peak ", end="")


@pytest.mark.parametrize(
    ("tf32", "tolerance"), [(False, 2e-3), (True, 2e-2)], ids=["exact", "tf32"]
)
@pytest.mark.parametrize("model", TEXTS)
def test_a_built_in_model_predicts_as_on_the_cpu(model, tf32, tolerance, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", tf32)
    options = {"int8": False, "k_best": 3} if model == "necti" else {"int8": False}
    found, expected = (
        nested_structs.load(f"builtin:{model}", cuda_device=device, **options)(TEXTS[model])
        for device in (0, -1)
    )
    assert expected.spans or expected.segmented
    assert _is_alike(json.dumps(found.to_json()), json.dumps(expected.to_json()), tolerance)


@pytest.mark.parametrize("model", MODELS)
def test_an_archive_and_its_ensemble_score_as_on_the_cpu(
    model, allennlp_command, evaluate, tmp_path
):
    archive, data = str(FIXTURES / f"archives/{model}.tar.gz"), str(DATA[model])
    config = {"model": {"type": "ensemble", "members": [archive] * 2}, "validation_data_path": data}
    (tmp_path / "ensemble.json").write_text(json.dumps(config))
    allennlp_command("train", tmp_path / "ensemble.json", "-s", tmp_path / "ensemble")
    for each in (archive, tmp_path / "ensemble"):
        found, expected = (evaluate(each, data, device)[0] for device in (0, -1))
        assert found == pytest.approx(expected, abs=1e-3)
