import json
import runpy
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/reproduce"


@pytest.fixture
def script():
    return runpy.run_path(str(SCRIPT))


def test_finished_runs_are_skipped_and_broken_ones_recovered(
    script, allennlp_command, fixtures, tmp_path, monkeypatch, capsys
):
    calls = []

    def allennlp(*arguments):
        calls.append(arguments)
        allennlp_command(*arguments)

    table = {
        "rows": [["a_b & c", str(fixtures / "lhbn/experiment.jsonnet")]],
        "splits": [["dev", "fixtures/lhbn/sentences.jsonl"]],
        "metrics": ["loss"],
        "overrides": {"trainer.num_epochs": 1},
    }
    (tmp_path / "tables.json").write_text(json.dumps({"tiny": table}))
    options = ["--tables", tmp_path / "tables.json", "--runs", tmp_path, "--seeds", 1, 2]
    monkeypatch.setitem(script["main"].__globals__, "allennlp", allennlp)
    monkeypatch.setattr("sys.argv", ["reproduce", "tiny", *map(str, options)])
    script["main"]()
    losses = [json.loads(path.read_text())["loss"] for path in tmp_path.glob("*/*/scores-*")]
    assert len(set(losses)) == 2
    assert script["cell"](losses) in (tmp_path / "tiny.md").read_text(encoding="utf-8")
    assert r"a\_b \& c & " in (tmp_path / "tiny.tex").read_text()

    calls.clear()
    next(tmp_path.glob("*/seed-2/model.tar.gz")).unlink()
    script["main"]()
    assert ["--recover" in call for call in calls] == [True]


def test_a_cell_is_the_mean_and_the_sample_deviation(script):
    assert script["cell"]([0.70, 0.72, 0.74]) == "72.00 ± 2.00"
    assert script["cell"]([0.7]) == "70.00"
