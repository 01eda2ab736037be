import importlib
import sys
from pathlib import Path

import pytest

from nested_structs.formats import read_documents

SCRIPTS = Path(__file__).parents[2] / "scripts"


@pytest.fixture
def part(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    monkeypatch.syspath_prepend(SCRIPTS / "benchmarks")  # As it is for workers.py, a script.
    return lambda name: importlib.import_module(f"benchmarks.{name}")


def printing(log, name, speeds):
    """A command that notes its turn, and prints the next of its speeds."""
    program = f"""
import json, pathlib
log = pathlib.Path({str(log)!r})
print(json.dumps({{"words_per_second": {speeds}[log.read_text().count({name!r})]}}))
log.write_text(log.read_text() + {name!r})
"""
    return [sys.executable, "-c", program]


def test_contenders_take_turns_and_their_medians_are_compared(part, tmp_path):
    log = tmp_path / "turns"
    log.touch()
    commands = {"ours": printing(log, "a", [60, 900, 50]), "peer": printing(log, "b", [30, 1, 20])}
    report = part("experiments")._compare(commands, 3)
    assert log.read_text() == "ababab"
    assert report["peer"]["ours_is_times_as_fast"] == 3


def test_a_contender_that_fails_ends_the_benchmark(part):
    with pytest.raises(SystemExit, match="this failed"):
        part("timing").measure([sys.executable, "-c", "raise SystemExit(1)"])


def test_words_are_counted_at_white_space_after_a_warming_pass(part, tmp_path, monkeypatch):
    workers, calls = part("workers"), []
    (tmp_path / "texts.txt").write_text("IL-2 is on.\n" * 5)
    monkeypatch.setattr("time.process_time", lambda: 2.0 * len(calls))
    assert workers._measure_speed(calls.append, tmp_path / "texts.txt") == {"words_per_second": 7.5}
    assert list(map(len, calls)) == [3, 5]


def test_the_model_alone_gets_every_word(part, fixtures):
    workers = part("workers")
    documents = list(read_documents(fixtures / "lhbn/sentences.jsonl"))
    predictor = workers.load(fixtures / "archives/lhbn.tar.gz").steps[0]
    batches = workers._collect_batches(predictor, documents)
    words = sum(int(batch["length"].sum()) for batch in batches)
    assert words == sum(len(document.tokens) for document in documents)
