import json
from collections import Counter

import pytest

from nested_structs.cli.main import main
from nested_structs.corpora.inspection.report import find_likely_typos


def record(words, *spans, **keys):
    entities = [{"start": start, "end": end, "type": label} for start, end, label in spans]
    return json.dumps({"tokens": words.split(), "entities": entities, **keys}) + "\n"


@pytest.fixture
def inspect(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, **files):
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        assert main(["inspect", *map(str, arguments)]) == status
        output = capsys.readouterr().out
        return json.loads(output) if "--json" in arguments else output

    return run


def test_sizes_depths_and_shared_boundaries(inspect):
    spans = [(0, 5, "A"), (0, 2, "B"), (1, 2, "B"), (3, 4, "B"), (3, 4, "C"), (5, 6, "C")]
    report = inspect("a", "--json", a=record("a b c d e f", *spans) + record("") + '{"text": "x"}')
    sizes = ("records", "tokens", "empty_records", "unlabelled_records")
    assert [report[key] for key in sizes] == [3, 7, 1, 1]
    entities = report["entities"]
    assert entities["by_type"] == {"B": 3, "C": 2, "A": 1}
    assert entities["by_length"] == {"1": 4, "2": 1, "5": 1}
    assert entities["by_depth"] == {"1": 2, "2": 3, "3": 1}
    assert (entities["nested"], entities["nested_pairs"], entities["same_span_pairs"]) == (5, 5, 1)
    assert entities["shared_boundary"] == {"left": 0.2, "right": 0.2, "either": 0.4}
    assert report["problems"] == []


def test_every_problem_is_listed_with_its_place(inspect):
    lines = [
        record("a b", (0, 2, "X"), (0, 2, "X")),
        record("a b c", (0, 2, "X"), (1, 3, "Y")),
        record("a b c", discontinuous=[{"pieces": [[0, 1], [2, 3]], "type": "X"}]),
        '{"text": "mRNAs", "entities": [{"start_char": 0, "end_char": 4, "type": "X"}]}\n',
        record("a", (0, 2, "X")),
    ]
    report = inspect("a", "--json", status=1, a="".join(lines))
    kinds = ["repeated", "crossing", "discontinuous", "misaligned", "unreadable"]
    assert [(each["line"], each["kind"]) for each in report["problems"]] == [*enumerate(kinds, 1)]
    text = inspect("a", status=1)
    assert "Crossing: 1\n  a, line 2: X 'a b' [0, 2) crosses Y 'b c' [1, 3)" in text


def test_a_folders_splits_are_compared(inspect):
    train = record("a b", (0, 1, "X"), doc_id="1") + record("c", doc_id="2")
    test = record("a b", (0, 1, "X"), (1, 2, "X"), doc_id="2") + record("d", doc_id="3") * 3
    report = inspect(".", "--json", test=test, train=train)
    assert list(report["splits"]) == ["train", "test"]
    assert report["overlap"] == [
        {
            "split": "test",
            "also_in": "train",
            "records": {"count": 1, "share": 0.25},
            "documents": {"count": 1, "share": 0.5},
            "mentions": {"count": 1, "share": 0.5},
        }
    ]
    assert inspect("train", "test", "--json") == report
    assert "test in train 1 (25.0%) 1 (50.0%) 1 (50.0%)" in " ".join(inspect(".").split())


def test_compounds_by_size_and_depth(inspect):
    report = inspect("a", "--json", a="saH <<a-b>T6-c>U <d-e>T6\n<<a-b-c>Di>Bs6 f-g\n")["compounds"]
    assert report["by_size"] == {"2": 2, "3": 2}
    assert report["by_depth"] == {"1": 2, "2": 1}
    assert [report[key] for key in ("compounds", "distinct", "unparsed", "brackets")] == [
        4,
        3,
        1,
        5,
    ]
    assert "Compounds by components" in inspect("a")


def test_empty_and_mixed_splits_still_print(inspect):
    text = inspect("a", "b", "c", a="", b=record("x", (0, 1, "\x1b[2J")), c="<a-b>T6\n")
    assert "Mentions - 1 - 1" in " ".join(text.split())
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("labels", "typos"),
    [
        (
            {"protein": 50, "protien": 1, "Protein": 20},
            {"protien": "protein", "Protein": "protein"},
        ),
        ({"cell_line": 50, "cell line": 1, "cell_type": 1}, {"cell line": "cell_line"}),
        ({"PER": 50, "PRE": 2, "GPE": 1}, {"PRE": "PER"}),
        ({"DNA": 900, "RNA": 1, "T6": 900, "T7": 1}, {}),
        ({"Di": 9000, "d": 15, "D": 2, "K1": 900, "k1": 9}, {"D": "Di", "k1": "K1"}),
    ],
)
def test_rare_labels_that_look_like_typos(labels, typos):
    assert dict(find_likely_typos(Counter(labels))) == typos


def test_necti(inspect, shared):
    corpus = shared / "corpora/necti"
    report = inspect(corpus / "train.txt", corpus / "test.txt", "--json")
    assert report["splits"]["test.txt"]["compounds"]["compounds"] == 6014
    assert round(report["overlap"][0]["compounds"]["share"], 2) == 0.19
    assert {"k1", "BS6"} <= {each["label"] for each in report["likely_typos"]}
