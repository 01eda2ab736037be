import hashlib
import shutil
from pathlib import Path

import pytest

from nested_structs.cli import prepare as command
from nested_structs.corpora.recipes import ace
from nested_structs.formats import read_documents
from tests.corpora import releases


def sentences(path):
    return [
        (
            each.text,
            sorted((span.type, each.surface(span.start, span.end)) for span in each.entities),
        )
        for each in read_documents(path)
    ]


@pytest.mark.parametrize("corpus", ["ace04", "ace05"])
def test_an_ace_release_becomes_sentences(prepare, tmp_path, corpus):
    release, lists = getattr(releases, corpus)(tmp_path)
    result = prepare(corpus, "--from", release, "--splits", lists, "--no-pos")
    assert result.status == 0
    expected = [(text, sorted(mentions)) for text, mentions in releases.NEWS_SENTENCES]
    assert sentences(f"data/{corpus}/train.jsonl") == expected
    assert sentences(f"data/{corpus}/dev.jsonl") == [
        ("Ann Moss", [("PER", "Ann Moss")]),
        (
            "I saw the Strelsau docks",
            [("FAC", "the Strelsau docks"), ("GPE", "Strelsau"), ("PER", "I")],
        ),
    ]
    assert [text for text, _ in sentences(f"data/{corpus}/test.jsonl")] == [
        "HOST",
        "we are in Zenda",
    ]
    assert "1 misaligned, 3 repeated" in result.err
    assert ("Left out 1 document(s)" in result.err) == (corpus == "ace04")


def test_the_usual_lists_are_fetched(prepare, serve, tmp_path, monkeypatch):
    release, lists = releases.ace05(tmp_path)
    checksums = {
        file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in lists.iterdir()
    }
    monkeypatch.setitem(ace.LISTS, "ace2005", serve(lists))
    monkeypatch.setitem(ace.CHECKSUMS, "ace2005", checksums)
    assert prepare("ace05", "--from", release, "--no-pos").status == 0
    assert next(read_documents("data/ace05/test.jsonl")).doc_id == "TALK_20030102.1600.00-3"


@pytest.mark.parametrize(
    ("test_list", "message"),
    [
        ("absent", "lacks 1 of the 3 listed documents, such as absent"),
        ("NEWS_ENG_20030101.0001", "test.txt, line 1: NEWS_ENG_20030101.0001 is already listed"),
        ("", "test.txt: lists no document"),
    ],
)
def test_wrong_lists_write_nothing(prepare, tmp_path, test_list, message):
    release, lists = releases.ace05(tmp_path)
    (lists / "test.txt").write_text(test_list)
    assert message in prepare("ace05", "--from", release, "--splits", lists).err
    assert not Path("data").exists()


def test_two_versions_of_a_release_are_not_mixed(prepare, tmp_path):
    release, lists = releases.ace04(tmp_path)
    arguments = ("ace04", "--from", release, "--splits", lists, "--no-pos")
    shutil.copytree(release / "data", release / "copy")
    assert prepare(*arguments).status == 0
    releases.write_ace(release / "copy/English/nwire", "NYT20001109.1946.0315", releases.TALK)
    assert "is another version of" in prepare(*arguments).err


def test_kbp_releases_become_sentences(prepare, tmp_path):
    release, lists = releases.kbp17(tmp_path)
    result = prepare("kbp17", "--from", release, "--splits", lists, "--no-pos")
    assert sentences("data/kbp17/train.jsonl") == [
        ("Boats for Ruritania", [("GPE", "Ruritania")]),
        ("ann_moss", [("PER", "ann_moss")]),
        (
            "Hale & Finch met the Strelsau mayor.",
            [("GPE", "Strelsau"), ("ORG", "Hale & Finch"), ("PER", "mayor")],
        ),
        ("The Bank of Zenda paid.", [("GPE", "Zenda"), ("ORG", "The Bank of Zenda")]),
    ]
    news = [("Rudolf left Zenda.", [("GPE", "Zenda"), ("PER", "Rudolf")])]
    assert sentences("data/kbp17/dev.jsonl") == sentences("data/kbp17/test.jsonl") == news
    assert "Left out 1 document(s)" in result.err


def test_pos_comes_from_the_default_pipeline(prepare, tmp_path, monkeypatch):
    monkeypatch.setattr(command, "DEFAULT_PIPELINE", str(releases.pipeline(tmp_path)))
    release, lists = releases.ace05(tmp_path)
    assert prepare("ace05", "--from", release, "--splits", lists).status == 0
    assert list(read_documents("data/ace05/test.jsonl"))[1].pos == ["NN", "NN", "NN", "NNP"]


def test_without_a_pipeline_prepare_says_what_to_do(prepare, tmp_path, monkeypatch):
    monkeypatch.setattr(command, "DEFAULT_PIPELINE", "xx_absent_sm")
    release, lists = releases.ace05(tmp_path)
    arguments = ("ace05", "--from", release, "--splits", lists)
    assert prepare(*arguments, "--pos-model", "xx_absent_sm").status == 1
    result = prepare(*arguments)
    assert result.status == 0
    assert "python -m spacy download xx_absent_sm" in result.err
    assert "pos: null" in result.err
    assert next(read_documents("data/ace05/test.jsonl")).pos is None
