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
from nested_structs.files import atomic_write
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

    def trained(self, config: Path, overrides: Overrides) -> list[Path]:
        """Finished runs. Their folder's name holds a digest, so a changed config runs anew."""
        recipe = self.folder / f"{config.stem}-{digest([read_jsonnet(config), overrides])}"
        runs = {seed: recipe / f"seed-{seed}" for seed in self.seeds}
        for seed, run in runs.items():
            if not (run / "model.tar.gz").exists():
                changes = json.dumps(overrides | dict.fromkeys(SEED_KEYS, seed))
                start = "--recover" if (run / "vocabulary").exists() else "--force"
                timing, before = run.with_suffix(".seconds"), _seconds_of_children()
                timing.unlink(missing_ok=True)
                self.allennlp("train", config, "-s", run, start, "--overrides", changes)
                if start == "--force":  # What a broken run had spent is not known.
                    with atomic_write(timing) as file:
                        print(_seconds_of_children() - before, file=file)
        return list(runs.values())

    def score(self, run: Path, data: str, metric: Metric) -> float:
        """A key of `allennlp evaluate`, or a path of keys into `nested-structs score --json`."""
        if isinstance(metric, str):
            result, keys = _result(run, "scores", data), [metric]
            if not result.exists():
                self.allennlp("evaluate", run, data, "--output-file", result)
        else:
            result, keys = self._report(run, data), metric
        found = json.loads(result.read_text(encoding="utf-8"))
        for key in keys:
            if not isinstance(found, dict) or key not in found:
                choice = f"; choose from {', '.join(found)}" if isinstance(found, dict) else ""
                raise InputError(f"has no metric {key!r}{choice}", Location(str(result)))
            found = found[key]
        if not isinstance(found, int | float):
            raise InputError(f"has no number at {metric}", Location(str(result)))
        return found

    def training_seconds(self, run: Path) -> float | None:
        """The processor time of `allennlp train`, if it ran in one piece."""
        timing = run.with_suffix(".seconds")
        return float(timing.read_text(encoding="utf-8")) if timing.exists() else None

    def words_a_second(self, run: Path, data: str) -> float:
        """Prediction speed, in processor time."""
        result = _result(run, "speed", data)
        if not result.exists() and _python(_TIMING, run, data, result, *self.packages):
            raise InputError(f"timing {run} on {data} failed; mend it, and rerun")
        timing = json.loads(result.read_text(encoding="utf-8"))
        return timing["words"] / timing["seconds"]

    def allennlp(self, *arguments: object) -> None:
        included = [f"--include-package={package}" for package in self.packages]
        if _python("allennlp", *arguments, *included):
            raise InputError(f"`allennlp {arguments[0]} {arguments[1]}` failed; mend it, and rerun")

    def _report(self, run: Path, data: str) -> Path:
        from nested_structs.scoring.report import score  # It imports numpy, which is slow to load.

        result = _result(run, "report", data)
        if not result.exists():
            predictions = _result(run, "predictions", data).with_suffix(".jsonl")
            self.allennlp("predict", run, data, "--output-file", predictions)
            with atomic_write(result) as file:
                json.dump(score(read_documents(data), read_documents(predictions), samples=0), file)
        return result


def _result(run: Path, kind: str, data: str) -> Path:
    return run / f"{kind}-{re.sub(r'[^A-Za-z0-9]+', '-', data)[-100:]}-{digest(data)}.json"


def _python(module: str, *arguments: object) -> int:
    """Runs a module, and gives its exit status."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    environment = os.environ | {"PYTHONSAFEPATH": "1"}  # Or `-m` imports from this folder.
    return subprocess.run(command, stdout=subprocess.DEVNULL, env=environment).returncode


def _seconds_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system
