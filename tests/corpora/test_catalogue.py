import pytest

from nested_structs.corpora import how_to_prepare


@pytest.mark.parametrize(
    ("path", "parts"),
    [
        ("data/ace04/dev.jsonl", ["LDC2005T09", "nested-structs prepare ace04 --from"]),
        ("data/ace05/train.jsonl", ["LDC2006T06", "nested-structs prepare ace05 --from"]),
        ("data/kbp17/train.jsonl", ["LDC2019T19", "prepare kbp17 --from", "--splits"]),
        ("data/genia_raw/train.jsonl", ["nested-structs prepare genia --raw-text"]),
        ("data/necti/ood.jsonl", ["nested-structs prepare necti"]),
        ("my data/litbank/train.jsonl", ["prepare litbank --out 'my data/litbank'"]),
    ],
)
def test_a_missing_file_names_its_corpus_and_command(path, parts):
    assert [part for part in parts if part not in how_to_prepare(path)] == []


@pytest.mark.parametrize("path", ["data/mine/train.jsonl", "data/genia/vectors.txt", "x.jsonl"])
def test_other_files_get_no_advice(path):
    assert how_to_prepare(path) is None
