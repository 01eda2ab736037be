"""Trains and scores a config at most once, so that a command that stopped can be given again."""

import hashlib
import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from _jsonnet import evaluate_file

from nested_structs.errors import InputError, Location
from nested_structs.files import atomic_write, input_files
from nested_structs.formats import read_documents

SEED_KEYS = ("random_seed", "numpy_seed", "pytorch_seed")
_TIMING = "nested_structs.cli.allennlp.timing"

Overrides = dict[str, Any]
Metric = str | list[str]


def read_jsonnet(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(evaluate_file(str(path), ext_vars=dict(os.environ)))
    except RuntimeError as error:
        raise InputError(str(error).strip(), Location(str(path))) from None
    if not isinstance(content, dict):
        raise InputError("is not a Jsonnet object", Location(str(path)))
    return content


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:8]


@dataclass(frozen=True)
class Runs:
    """The runs in `folder`, one for each seed of each config. `packages` go to `allennlp`."""

    folder: Path
    seeds: Sequence[int]
    packages: Sequence[str] = ()

    def train(self, config: Path, overrides: Overrides) -> list[Path]:
        """Returns a finished run for each seed. A changed config gets another folder."""
        settings = read_jsonnet(config)
        if settings.get("trainer", {}).get("type") == "robust":  # Named or not, it is the same run.
            del settings["trainer"]["type"]
        recipe = self.folder / f"{config.stem}-{digest([settings, overrides])}"
        _check_same_data(settings | overrides, recipe)
        runs = {seed: recipe / f"seed-{seed}" for seed in self.seeds}
        for seed, run in runs.items():
            # A run that was interrupted has an archive too, of its best epoch so far.
            if not ((run / "model.tar.gz").exists() and (run / "metrics.json").exists()):
                self._finish(config, overrides | dict.fromkeys(SEED_KEYS, seed), run)
        return list(runs.values())

    def _finish(self, config: Path, overrides: Overrides, run: Path) -> None:
        start = "--recover" if (run / "vocabulary").exists() else "--force"
        timing, before = run.with_suffix(".seconds"), _count_child_seconds()
        timing.unlink(missing_ok=True)
        self.allennlp("train", config, "-s", run, start, "--overrides", json.dumps(overrides))
        if start == "--force":  # What a broken run had spent is not known.
            with atomic_write(timing) as file:
                print(_count_child_seconds() - before, file=file)

    def score(self, run: Path, data: str, metric: Metric) -> float:
        """Returns a key of `allennlp evaluate`, or a path into `nested-structs score --json`."""
        if isinstance(metric, str):
            result, keys = _locate_result(run, "scores", data), [metric]
            if not result.exists():
                self.allennlp("evaluate", run, data, "--output-file", result)
        else:
            result, keys = self._write_report(run, data), metric
        found = json.loads(result.read_text(encoding="utf-8"))
        for key in keys:
            if not isinstance(found, dict) or key not in found:
                choice = f"; choose from {', '.join(found)}" if isinstance(found, dict) else ""
                raise InputError(f"has no metric {key!r}{choice}", Location(str(result)))
            found = found[key]
        if not isinstance(found, int | float):
            raise InputError(f"has no number at {metric}", Location(str(result)))
        return found

    def read_training_seconds(self, run: Path) -> float | None:
        """Returns the processor time of `allennlp train`, if it ran in one piece."""
        timing = run.with_suffix(".seconds")
        return float(timing.read_text(encoding="utf-8")) if timing.exists() else None

    def measure_speed(self, run: Path, data: str) -> float:
        """Returns the words that a run's model predicts in a second of processor time."""
        result = _locate_result(run, "speed", data)
        if not result.exists() and _run_module(_TIMING, run, data, result, *self.packages):
            raise InputError(f"timing {run} on {data} failed; fix it, and rerun")
        timing = json.loads(result.read_text(encoding="utf-8"))
        return timing["words"] / timing["seconds"]

    def allennlp(self, *arguments: object) -> None:
        included = [f"--include-package={package}" for package in self.packages]
        if _run_module("allennlp", *arguments, *included):
            raise InputError(f"`allennlp {arguments[0]} {arguments[1]}` failed; fix it, and rerun")

    def _write_report(self, run: Path, data: str) -> Path:
        from nested_structs.scoring.report import score  # It imports numpy, which is slow to load.

        result = _locate_result(run, "report", data)
        if not result.exists():
            predictions = _locate_result(run, "predictions", data).with_suffix(".jsonl")
            self.allennlp("predict", run, data, "--output-file", predictions)
            with atomic_write(result) as file:
                json.dump(score(read_documents(data), read_documents(predictions), samples=0), file)
        return result


def _check_same_data(config: dict[str, Any], recipe: Path) -> None:
    """Refuses to report runs that were trained on other contents of the config's data files."""
    present = _hash_files([config.get("train_data_path"), config.get("validation_data_path")])
    record = recipe / "data.sha256"
    if record.exists() and any(recipe.glob("*/vocabulary")):
        if record.read_text(encoding="utf-8") != present:
            raise InputError(
                "the training or dev data has changed since these runs. Delete them, or choose "
                "another folder with --runs",
                Location(str(recipe)),
            )
        return
    with atomic_write(record) as file:
        file.write(present)


def _hash_files(source: Any) -> str:
    """Returns a digest of the files' contents under a data path, or an object or list of them."""
    if isinstance(source, dict | list):
        parts = source.values() if isinstance(source, dict) else source
        return digest([_hash_files(part) for part in parts])
    sums = []
    for path in input_files(source) if isinstance(source, str) else ():
        with path.open("rb") as file:
            sums.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(sums)


def _locate_result(run: Path, kind: str, data: str) -> Path:
    """Returns where a result on `data` is kept. Changed data gets another file."""
    name = re.sub(r"[^A-Za-z0-9]+", "-", data)[-100:]
    return run / f"{kind}-{name}-{digest([data, _hash_files(data)])}.json"


def _run_module(module: str, *arguments: object) -> int:
    """Runs a module, and returns its exit status."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    environment = os.environ | {"PYTHONSAFEPATH": "1"}  # Or `-m` imports from this folder.
    return subprocess.run(command, stdout=subprocess.DEVNULL, env=environment).returncode


def _count_child_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system
