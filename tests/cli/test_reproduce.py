import json
import shutil
from itertools import count
from pathlib import Path

import pytest

from nested_structs.cli.main import main
from nested_structs.formats import read_documents
from nested_structs.training.experiments import runs
from nested_structs.training.experiments.runs import Runs
from nested_structs.training.experiments.tables import format_cell
from tests import processes
from tests.processes import DATA, ROOT

CONFIG = ROOT / "fixtures/lhbn/experiment.jsonnet"


@pytest.fixture
def reproduce(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(ROOT)

    def run(*arguments, status=0):
        assert main(["reproduce", *map(str, arguments), "--runs", str(tmp_path)]) == status
        return capsys.readouterr()[bool(status)]

    return run


@pytest.fixture
def calls(monkeypatch):
    """Runs `allennlp` without its start-up, and lists the commands."""
    calls = []

    def allennlp(_, *arguments):
        calls.append(arguments)
        result = processes.allennlp(*arguments)
        assert result.status == 0, result.stderr

    monkeypatch.setattr(Runs, "allennlp", allennlp)
    return calls


@pytest.fixture
def scored(monkeypatch):
    """In place of training: dev likes a high `rate`, and all else a low one. Lists the scorings."""
    scored = []

    def allennlp(_, command, source, *options):
        if command == "train":
            (options[1] / "vocabulary").mkdir(parents=True)
            (options[1] / "model.tar.gz").write_text(options[-1])
            (options[1] / "metrics.json").touch()
            return
        overrides = json.loads((source / "model.tar.gz").read_text())
        scored.append((overrides, options[0]))
        score = overrides["rate"] if Path(options[0]).stem == "dev" else 1 - overrides["rate"]
        options[-1].write_text(json.dumps({"f1": score, "loss": score}))

    monkeypatch.setattr(Runs, "allennlp", allennlp)
    return scored


@pytest.fixture
def config(tmp_path):
    def write(metric="+f1", **settings):
        for name, numbers in (("train", range(15)), ("dev", range(15, 18))):
            entities = [{"start": 0, "end": 1, "type": "A"}]
            records = (
                {"doc_id": str(n), "tokens": [f"w{n}", word], "entities": entities}
                for n in numbers
                for word in "ab"
            )
            (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, records)))
        settings = {
            "train_data_path": str(tmp_path / "train.jsonl"),
            "validation_data_path": str(tmp_path / "dev.jsonl"),
            "trainer": {"validation_metric": metric},
            **settings,
        }
        (tmp_path / "mine.json").write_text(json.dumps(settings))
        return tmp_path / "mine.json"

    return write


@pytest.mark.slow
def test_finished_runs_are_skipped_and_broken_ones_recovered(reproduce, calls, tmp_path):
    table = {
        "rows": [["a_b & c", str(CONFIG)]],
        "splits": [["dev", "fixtures/lhbn/sentences.jsonl"]],
        "metrics": ["loss"],
        "overrides": {"trainer.num_epochs": 1},
    }
    (tmp_path / "tables.json").write_text(json.dumps({"tiny": table}))
    arguments = ["tiny", "--tables", tmp_path / "tables.json", "--seeds", 1, 2]
    reproduce(*arguments)
    losses = [json.loads(path.read_text())["loss"] for path in tmp_path.glob("*/*/scores-*")]
    assert len(set(losses)) == 2
    assert format_cell(losses) in (tmp_path / "tiny.md").read_text(encoding="utf-8")
    assert r"a\_b \& c & " in (tmp_path / "tiny.tex").read_text()

    calls.clear()
    next(tmp_path.glob("*/seed-2/metrics.json")).unlink()  # As after Ctrl-C, which archives.
    reproduce(*arguments)
    assert ["--recover" in call for call in calls] == [True]


@pytest.mark.slow
def test_a_table_has_speed_and_scores_by_length(reproduce, lhbn_run, monkeypatch, tmp_path):
    from nested_structs.cli.allennlp import timing

    def python(module, *arguments):
        if arguments[0] == "train":
            shutil.copytree(lhbn_run, arguments[3], dirs_exist_ok=True)
        elif module == "allennlp":
            return processes.allennlp(*arguments).status
        else:
            assert module == timing.__name__
            timing.main(*map(str, arguments))
        return 0

    monkeypatch.setattr(runs, "_run_module", python)
    monkeypatch.setattr(runs, "_count_child_seconds", count(0, 90).__next__)
    data = str(DATA["lhbn"])
    table = {
        "rows": [["quick", str(CONFIG)], ["too slow", "missing.jsonnet"]],
        "splits": [["dev", data]],
        "metrics": [["by_length", "1-4", "f1"], ["by_length", "15+", "f1"]],
        "speed": data,
    }
    wrong = table | {"metrics": [["by_length", "1-3"]]}
    (tmp_path / "tables.json").write_text(json.dumps({"tiny": table, "wrong": wrong}))
    arguments = ["--tables", tmp_path / "tables.json", "--seeds", 1, "--skip", "slow"]
    header, _, row = reproduce("tiny", *arguments).splitlines()
    [timed] = (json.loads(path.read_text()) for path in tmp_path.glob("*/seed-1/speed-*"))
    assert timed["words"] == sum(len(each.tokens) for each in read_documents(data))
    assert header.endswith("dev 1-4 f1 | dev 15+ f1 | training, CPU minutes | words a CPU second |")
    assert row == f"| quick | 100.00 | 0.00 | 1.5 | {timed['words'] / timed['seconds']:,.0f} |"

    next(tmp_path.glob("*/seed-1/model.tar.gz")).unlink()
    assert row.replace("| 1.5 |", "| - |") in reproduce("tiny", *arguments)
    assert "choose from 1-4, 5-9" in reproduce("wrong", *arguments, status=1)
    assert "they are: quick; too slow" in reproduce("tiny", *arguments, "--skip", "x", status=1)


def test_a_cell_is_the_mean_and_the_sample_deviation():
    assert format_cell([0.70, 0.72, 0.74]) == "72.00 ± 2.00"
    assert format_cell([0.7]) == "70.00"


@pytest.mark.parametrize(("metric", "rate", "shown"), [("+f1", 0.8, "20"), ("-loss", 0.1, "90")])
def test_only_what_dev_chose_meets_the_test_data(metric, rate, shown, reproduce, config, scored):
    grid = '{"rate": [0.5, 0.8, 0.1], "size": [4]}'
    printed = reproduce(config(metric), "--grid", grid, "--test", DATA["lhbn"], "--seeds", 1, 2)
    assert printed.endswith(f"| rate={rate}, size=4 | {shown}.00 ± 0.00 |\n")
    assert [run["rate"] for run, data in scored if data == str(DATA["lhbn"])] == [rate, rate]


def test_changed_data_never_gets_the_old_results(reproduce, config, scored, tmp_path):
    test = shutil.copy(DATA["lhbn"], tmp_path / "test.jsonl")
    arguments = [config(), "--grid", '{"rate": [0.5]}', "--seeds", 1, "--test", test]
    reproduce(*arguments)
    scored.clear()
    test.write_text(test.read_text() * 2)
    reproduce(*arguments)
    assert [data for _, data in scored] == [str(test)]
    shutil.copy(test, tmp_path / "train.jsonl")
    assert "data has changed" in reproduce(*arguments, status=1)


def test_each_document_is_held_out_once_and_chooses_nothing(reproduce, config, scored):
    settings = config(dataset_reader={"format": "jsonl"})
    printed = reproduce(settings, "--grid", '{"rate": [0.1, 0.8]}', "--folds", 3)
    assert printed.endswith("| 3 | rate=0.8 | 20.00 |\n| Mean |  | 20.00 ± 0.00 |\n")
    held_out = []
    for run, data in scored:
        if Path(data).stem == "test":
            files = (run["train_data_path"], run["validation_data_path"], data)
            train, dev, test = ({each.doc_id for each in read_documents(file)} for file in files)
            assert dev and len(train) + len(dev) + len(test) == len(train | dev | test) == 18
            held_out += test
    assert sorted(map(int, held_out)) == list(range(18))
    scored.clear()
    assert reproduce(settings, "--grid", '{"rate": [0.1, 0.8]}', "--folds", 3) == printed
    assert not scored


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({}, ["--grid", '{"rate": 1}'], "object of lists"),
        ({}, ["--grid", '{"random_seed": [1]}'], "cannot set `random_seed`"),
        ({}, ["--skip", "x"], "is no table"),
        ({}, ["--folds", 1], "at least 2"),
        ({}, ["--folds", 19], "there are 18"),
        ({}, ["--test", "missing.jsonl"], "no such file"),
        ({"validation_data_path": None}, [], "use --folds"),
    ],
)
def test_a_mistake_is_told_before_any_run(settings, options, message, reproduce, config, calls):
    assert message in reproduce(config(**settings), *options, status=1)
    assert not calls
