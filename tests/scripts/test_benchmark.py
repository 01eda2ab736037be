import importlib
import sys
from pathlib import Path

import pytest

from nested_structs.formats import read_documents, write_documents
from nested_structs.structures.records import from_record

SCRIPTS = Path(__file__).parents[2] / "scripts"


@pytest.fixture
def part(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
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


def test_ours_is_scored_from_raw_text(part, tmp_path):
    mentions = [(4, 13, "DNA"), (4, 8, "protein"), (17, 19, "RNA")]  # No model finds the last.
    entities = [{"start_char": a, "end_char": b, "type": label} for a, b, label in mentions]
    gold = from_record({"text": "The IL-2 gene is on.", "entities": entities})
    write_documents([gold], tmp_path / "gold.jsonl", "jsonl")
    figures = part("workers").ours("builtin:genia", tmp_path / "gold.jsonl")
    assert figures["f1"] == pytest.approx(0.8)


def test_the_model_alone_gets_every_word(part, fixtures):
    workers = part("workers")
    documents = list(read_documents(fixtures / "lhbn/sentences.jsonl"))
    batches = workers._ready_batches(workers.load("builtin:genia").steps[0], documents)
    words = sum(int(batch["length"].sum()) for batch in batches)
    assert words == sum(len(document.tokens) for document in documents)
