import hashlib
import json
from pathlib import Path

import pytest

from nested_structs.corpora.recipes import biomed, biomed_vocabularies

TEXT = "HFE disease needs iron."
MARKS = {"Gene": (0, 3), "Disease": (0, 11), "Chemical": (18, 22)}
ARTICLES = {
    "BioRED_TrainDev": {"1": ["Disease"], "2": ["Disease"], "9": ["Disease"]},
    "BC5CDR_TrainDev": {"3": ["Chemical"], "1": ["Chemical"], "4": ["Disease"]},
    "BioRED_Test": {"8": ["Disease"]},
    "BC5CDR_Test": {"9": ["Chemical"], "8": ["Chemical"], "3": []},
    "NLMgene_Train": {"4": ["Gene", "Chemical"], "8": ["Gene"], "2": ["Gene"], "7": ["Gene"]},
    "SPECIES_Train": {"7": []},
}


def records(split):
    return list(map(json.loads, Path(f"data/biomed/{split}.jsonl").read_text().splitlines()))


@pytest.fixture
def release(tmp_path, monkeypatch):
    monkeypatch.setattr(biomed_vocabularies, "PACKAGES", {"no-such-package": "1"})
    for part in biomed.PARTS:
        with (tmp_path / f"{part.name}.PubTator").open("w") as file:
            for name, types in ARTICLES.get(part.name, {"1": []}).items():
                print(f"{name}|t|{TEXT}", file=file)
                for each, (start, end) in ((each, MARKS[each]) for each in types):
                    print(name, start, end, TEXT[start:end], each, sep="\t", file=file)
    return tmp_path


def test_abstracts_are_merged_and_held_out_ones_never_train(prepare, release):
    result = prepare("biomed", "--from", release)
    assert biomed_vocabularies.INSTALL in result.err
    ids = {split: [r["doc_id"] for r in records(split)] for split in ("train", "dev", "test")}
    assert ids == {"train": ["2", "4", "2"], "dev": ["1"], "test": ["8", "9", "3"]}
    assert [record["doc_id"] for record in records("species_dev")] == ["7"]
    whole, merged, shouted = records("train")
    assert [each["type"] for each in whole["entities"]] == ["Disease"]
    assert [each["text"] for each in merged["entities"]] == ["HFE", "HFE disease"]
    assert merged["complete_for"] == ["Chemical", "Disease", "Gene"]
    assert shouted["text"] == TEXT.upper()


def test_a_missing_file_is_named(prepare, release):
    (release / "tmVar3_Train.PubTator").unlink()
    result = prepare("biomed", "--from", release)
    assert result.status and "lacks tmVar3_Train.PubTator" in result.err


def test_a_download_is_checked(prepare, release, serve, monkeypatch):
    monkeypatch.setattr(biomed, "HOST", serve(release))
    assert "checksum" in prepare("biomed").err


def test_the_checksum_is_that_of_the_real_files(shared):
    files = (shared / f"corpora/biomed/{part.name}.PubTator" for part in biomed.PARTS)
    assert hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest() == biomed.CHECKSUM
