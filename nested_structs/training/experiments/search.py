"""A grid of settings, of which dev chooses one. Only that one is ever scored on held-out data."""

import itertools
import json
import logging
import math
import statistics
from pathlib import Path
from typing import Any, NamedTuple

from nested_structs.corpora.planning.holding_out import detect_task, hold_out, make_folds
from nested_structs.corpora.planning.splits import keep_labelled
from nested_structs.errors import InputError, Location
from nested_structs.formats import read_documents, write_documents
from nested_structs.structures.records import to_record
from nested_structs.training.experiments.runs import (
    SEED_KEYS,
    Overrides,
    Runs,
    digest,
    read_jsonnet,
)
from nested_structs.training.experiments.tables import Table, format_cell

logger = logging.getLogger(__name__)

_TRAIN, _DEV = "train_data_path", "validation_data_path"
_READERS = ("dataset_reader", "validation_dataset_reader")
_DEV_SHARE = 0.1
_MOST_RUNS = 10_000


class _Trial(NamedTuple):
    """A setting's runs, and their scores on dev."""

    title: str
    runs: list[Path]
    dev: list[float]


class Search:
    """Tries a config with trial combination of the `grid`'s values, by its `validation_metric`."""

    def __init__(self, path: Path, grid: dict[str, list[Any]], runs: Runs) -> None:
        self._path, self._config, self._grid, self._runs = path, read_jsonnet(path), grid, runs
        metric = self._config.get("trainer", {}).get("validation_metric", "-loss")
        if not isinstance(metric, str):
            raise self._make_error("to choose by, `trainer.validation_metric` must be one metric")
        self._sign, self._metric = (-1 if metric[0] == "-" else 1), metric[1:]
        self._refuse_in_grid(*SEED_KEYS, _DEV, "trainer.validation_metric")

    def choose_on_dev(self, test: str | None) -> list[Table]:
        """Chooses a setting on the config's own dev data, and scores only that one on `test`."""
        if not isinstance(dev := self._config.get(_DEV), str):
            raise self._make_error(f"has no `{_DEV}` to choose on; set one, or use --folds")
        self._announce(1)
        trials = self._try_all({}, dev)
        best = self._choose_best(trials)
        table = [["Setting", f"dev {self._metric}", "Chosen"]]
        table += (
            [trial.title, format_cell(trial.dev), "yes" if trial is best else ""]
            for trial in trials
        )
        logger.info("The chosen runs are in %s", best.runs[0].parent)
        if not test:
            return [table]
        scores = format_cell(self._score_runs(best.runs, test))
        return [table, [["Chosen on dev", f"test {self._metric}"], [best.title, scores]]]

    def cross_validate(self, folds: int, seed: int) -> list[Table]:
        """Scores each fold with the setting that a dev set from the other folds chose."""
        self._refuse_in_grid(_TRAIN)
        self._announce(folds)
        readers = [name for name in _READERS if self._get_format(name)]
        table, means, tried = [["Fold", "Chosen on dev", f"held-out {self._metric}"]], [], []
        for number, files in enumerate(self._write_folds(folds, seed), 1):
            data = {_TRAIN: files["train"], _DEV: files["dev"]}
            data |= {f"{reader}.format": "jsonl" for reader in readers}
            tried.append(self._try_all(data, files["dev"]))
            best = self._choose_best(tried[-1])
            scores = self._score_runs(best.runs, files["test"])
            means.append(statistics.mean(scores))
            table.append([str(number), best.title, format_cell(scores)])
        dev_table = [["Setting", f"dev {self._metric}"]]
        for trials in zip(*tried, strict=True):
            dev_table.append(
                [trials[0].title, format_cell([statistics.mean(trial.dev) for trial in trials])]
            )
        return [dev_table, [*table, ["Mean", "", format_cell(means)]]]

    def _try_all(self, data: Overrides, dev: str) -> list[_Trial]:
        trials = []
        for values in itertools.product(*self._grid.values()):
            setting = dict(zip(self._grid, values, strict=True))
            pairs = (f"{k}={json.dumps(value, ensure_ascii=False)}" for k, value in setting.items())
            runs = self._runs.train(self._path, setting | data)
            trials.append(
                _Trial(", ".join(pairs) or self._path.stem, runs, self._score_runs(runs, dev))
            )
        return trials

    def _score_runs(self, runs: list[Path], data: str) -> list[float]:
        return [self._runs.score(run, data, self._metric) for run in runs]

    def _choose_best(self, trials: list[_Trial]) -> _Trial:
        return max(trials, key=lambda trial: self._sign * statistics.mean(trial.dev))

    def _write_folds(self, folds: int, seed: int) -> list[dict[str, str]]:
        """Pools the config's training and dev data, and writes each fold's three files."""
        sources = {self._config.get(key): None for key in (_TRAIN, _DEV) if self._is_path(key)}
        if not self._is_path(_TRAIN):
            raise self._make_error(f"for --folds, `{_TRAIN}` must be one file, folder or glob")
        formats = (
            self._get_format(_READERS[0]),
            self._get_format(_READERS[1]) or self._get_format(_READERS[0]),
        )
        documents = [
            document
            for source, format in zip(sources, formats, strict=False)
            for document in read_documents(str(source), format)
        ]
        pool = keep_labelled({"train": documents}, detect_task(documents), self._config[_TRAIN])[
            "train"
        ]
        folder = self._runs.folder / f"folds-{digest([folds, seed, *map(to_record, pool)])}"
        written = []
        for number, (rest, test) in enumerate(make_folds(pool, folds, seed), 1):
            train, dev = hold_out(rest, _DEV_SHARE, seed)
            parts = {"train": train, "dev": dev, "test": test}
            written.append({name: str(folder / f"{number}/{name}.jsonl") for name in parts})
            for name, part in parts.items():
                write_documents(part, written[-1][name])
        return written

    def _is_path(self, key: str) -> bool:
        return isinstance(self._config.get(key), str)

    def _get_format(self, reader: str) -> str | None:
        settings = self._config.get(reader)
        return settings.get("format") if isinstance(settings, dict) else None

    def _announce(self, folds: int) -> None:
        count = folds * len(self._runs.seeds) * math.prod(map(len, self._grid.values()))
        if count > _MOST_RUNS:
            raise InputError(f"that is {count:,} runs, and the limit is {_MOST_RUNS:,}")
        logger.info("%d run(s) in all, in %s", count, self._runs.folder)

    def _refuse_in_grid(self, *keys: str) -> None:
        if fixed := [key for key in keys if key in self._grid]:
            raise InputError(
                f"--grid cannot set `{fixed[0]}`, which must be alike for all settings"
            )

    def _make_error(self, message: str) -> InputError:
        return InputError(message, Location(str(self._path)))
