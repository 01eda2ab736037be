import hashlib
import json
import shutil
import zlib
from itertools import count
from pathlib import Path

import pytest

from nested_structs.corpora.recipes import dcs
from nested_structs.corpora.recipes.dcs_conllu import Segment
from nested_structs.corpora.recipes.dcs_repairs import repair
from nested_structs.formats import read_documents
from nested_structs.text.sanskrit.junctions import read_printed_words

VOCATIVE = "Case=Voc|Number=Sing"


def line(id, text, *words):
    """A word is its printed form, and then `form lemma features` for each of its segments."""
    rows, number = [f"# text = {text}", f"# sent_id = {id}"], count(1)
    for printed, *segments in words:
        numbers = [next(number) for _ in segments]
        if len(segments) > 1:
            rows.append(f"{numbers[0]}-{numbers[-1]}\t{printed}" + "\t_" * 8)
        for n, (form, lemma, features) in zip(numbers, map(str.split, segments), strict=True):
            rows.append(f"{n}\t{printed}\t{lemma}\tNOUN\t_\t{features}\t_\t_\t_\tUnsandhied={form}")
    return "\n".join(rows) + "\n\n"


TEMPLE = line(1, "devālayaśca", ["devālayaśca", "deva deva Case=Cpd", "ālayaḥ ālaya _", "ca ca _"])
LINES = {
    "train": [
        TEMPLE,
        line(2, "rājan me", ["rājan", f"rājñ rājan {VOCATIVE}"], ["me", "mama mad _"]),
        line("3_1", "saḥ api", ["saḥ", "saḥ tad _"], ["api", "api api _"]),
        line(4, "ca tu", ["ca", "ca ca _"]),
    ],
    "dev": [
        TEMPLE,
        line(5, "me", ["me", "mama mad _"]),
        line(6, "tato 'pi", ["tato", "tatas tatas _"], ["'pi", "api api _"]),
    ],
}


@pytest.fixture
def corpus(tmp_path):
    folder = tmp_path / "files"
    folder.mkdir()
    for remainder, (split, lines) in zip((2, 0), LINES.items(), strict=True):
        name = next(f"K {n}" for n in count() if zlib.crc32(b"K %d" % n) % 100 == remainder)
        content = f"## text: Kathā\n## chapter: {name}\n" + "".join(lines)
        (folder / f"{split}.conllu").write_text(content, encoding="utf-8")
    return folder


def prepared(split):
    lines = Path(f"data/dcs/{split}.jsonl").read_text(encoding="utf-8").splitlines()
    return [(r["doc_id"], r["text"], r["segmented"]) for r in map(json.loads, lines)]


@pytest.mark.parametrize("packing", [None, "zip", "xztar"])
def test_training_lines_are_repaired_and_scored_lines_are_not(prepare, corpus, packing):
    source = shutil.make_archive("dcs", packing, corpus) if packing else corpus
    result = prepare("dcs", "--from", source)
    assert prepared("train") == [
        ("1", "devālayaśca", "deva-ālayaḥ+ca"),
        ("2", "rājan me", "rājan me"),
        ("3_1", "so 'pi", "saḥ api"),
    ]
    assert prepared("dev") == [("6", "tato 'pi", "tataḥ api")]
    for reason in ("not wholly analysed", "already in training", "would have to be repaired"):
        assert f"1 left out: {reason}" in result.err


def test_a_download_is_written_only_if_its_chapters_are_the_right_ones(
    prepare, serve, corpus, tmp_path, monkeypatch
):
    shutil.make_archive(dcs.ARCHIVE.removesuffix(".tar.gz"), "gztar", corpus)
    monkeypatch.setattr(dcs, "HOST", serve(tmp_path))
    assert "is not the DCS we expect" in prepare("dcs").err
    assert not list(tmp_path.glob("data/**/*.jsonl"))
    sums = sorted(hashlib.sha256(path.read_bytes()).hexdigest() for path in corpus.iterdir())
    monkeypatch.setattr(dcs, "CHECKSUM", hashlib.sha256("".join(sums).encode()).hexdigest())
    assert prepare("dcs").status == 0
    assert len(prepared("train")) == 3


def test_a_bad_source_is_named(prepare, corpus, tmp_path):
    archive = Path(shutil.make_archive("dcs", "xztar", corpus))
    archive.write_bytes(archive.read_bytes()[:200])
    assert "nor a complete tar or zip archive" in prepare("dcs", "--from", archive).err
    (corpus / "train.conllu").write_text("## text: a\n## chapter: b\n# text = ca\n1\tca\n")
    assert "train.conllu, line 4: is not a CoNLL-U row" in prepare("dcs", "--from", corpus).err
    (tmp_path / "empty").mkdir()
    assert "holds no .conllu file" in prepare("dcs", "--from", tmp_path / "empty").err


@pytest.mark.parametrize(
    ("printed", "segments", "forms"),
    [
        ("BArata iti", [f"BAratEH BArata {VOCATIVE}"], ["BArata"]),
        ("suteti", [f"sutEH suta {VOCATIVE}", "iti iti _"], ["suta", "iti"]),
        ("ma iti", ["mama mad _"], ["me"]),
        ("vANmayam", ["vAc vAc _", "mayam maya _"], ["vAk", "mayam"]),
        ("yatnato hi", ["yatnAt yatna Case=Abl"], ["yatnataH"]),
        ("BagavAMSca", ["Bagavant Bagavant _", "ca ca _"], ["BagavAn", "ca"]),
        ("gacCati", ["rAjapuruzaH rAjapuruza _"], None),
    ],
)
def test_repairs(printed, segments, forms):
    given = [Segment(form, lemma, "", marks) for form, lemma, marks in map(str.split, segments)]
    assert repair(next(read_printed_words(printed.split())), given) == forms


def test_necti_as_raw_text_is_joined_and_keeps_its_trees(prepare, tmp_path):
    (tmp_path / "test.txt").write_text("saH api <<mahat-fzi>K1-ASramaH>T6\n")
    assert prepare("necti", "--from", tmp_path, "--raw-text").status == 0
    [sentence] = read_documents("data/necti_raw/test.jsonl")
    assert sentence.text == "so 'pi maharzyASramaH"
    assert sentence.segmented == "saH api mahat-fzi-ASramaH"
    spans = [(sentence.surface(s.start, s.end), s.type) for s in sentence.compounds[0].spans]
    assert spans == [("maharzyASramaH", "T6"), ("maharzy", "K1")]
