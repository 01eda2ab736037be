"""The releases' JSON Lines, and what their commands made of them."""

import json

import pytest

from nested_structs.formats import read_documents, write_documents
from nested_structs.scoring.report import compare, score
from tests.processes import DATA, ROOT

RECORDS = ROOT / "fixtures/release/601910f/records"
GOLD = {"entities": DATA["lhbn"], "compounds": DATA["depnecti"]}


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def without_added_keys(written, stored):
    """Discontinuous mentions have gained the keys of an entity. Nothing else may differ."""
    for record, earlier in zip(written, stored, strict=True):
        for mention, keys in zip(
            record.get("discontinuous", ()), earlier.get("discontinuous", ()), strict=True
        ):
            for added in mention.keys() - keys:
                del mention[added]
    return written


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("fixtures/release/*/records/*")), ids=lambda path: path.stem
)
def test_json_lines_come_through_whole(path, nested_structs_command, tmp_path):
    expected = records(path.read_text(encoding="utf-8"))
    assert (
        without_added_keys(records(nested_structs_command("convert", path)), expected) == expected
    )
    assert write_documents(read_documents(path), tmp_path / "copy.jsonl") == {}
    copied = records((tmp_path / "copy.jsonl").read_text(encoding="utf-8"))
    assert without_added_keys(copied, expected) == expected


@pytest.mark.parametrize("task", GOLD)
def test_reports(task, nested_structs_command, as_released):
    gold, predicted = GOLD[task], RECORDS / f"predicted_{task}.jsonl"
    commands = [
        ["score", gold, predicted, "--train", gold, "--samples", 50],
        ["compare", gold, predicted, gold, "--samples", 50],
        ["inspect", predicted],
    ]
    reports = {each[0]: json.loads(nested_structs_command(*each, "--json")) for each in commands}
    reports["inspect"]["splits"] = list(reports["inspect"]["splits"].values())
    as_released(f"reports_{task}", reports)
    gold, predicted = list(read_documents(gold)), list(read_documents(predicted))
    assert score(gold, predicted, train=gold, samples=50, seed=0) == reports["score"]
    assert compare(gold, predicted, gold, samples=50)["p_value"] == reports["compare"]["p_value"]


def test_other_formats_are_written_as_they_were(nested_structs_command, as_released, tmp_path):
    entities, compounds = RECORDS / "every_key.jsonl", RECORDS / "predicted_compounds.jsonl"
    written = {
        "conll": nested_structs_command("convert", entities, "--to", "conll"),
        "spert": json.loads(nested_structs_command("convert", entities, "--to", "spert")),
        "brackets": nested_structs_command("convert", compounds, "--to", "brackets"),
        "conllu": nested_structs_command("convert", compounds, "--to", "conllu"),
    }
    nested_structs_command("convert", entities, "--to", "brat", "-o", tmp_path / "brat")
    written |= {path.name: path.read_text("utf-8") for path in sorted(tmp_path.glob("brat/*"))}
    as_released("written", written)
