import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from nested_structs.formats import read_documents, read_records, write_documents
from nested_structs.structures import Document, Span

TEXT = "Ras binds B and T cells"
ANNOTATIONS = """\
T7\tGene 0 3\tRas
T2\tBinding 4 9\tbinds
T9\tCell 10 11;18 23\tB cells
T1\tCell 16 23\tT cells
E1\tBinding:T2 Theme:T7 Theme2:T1
R1\tNear Arg1:T9 Arg2:T1
*\tEquiv T9 T1
A1\tNegated E1
A2\tStage T9 T7
N1\tReference T7 UniProt:P01112\tRas
#1\tAnnotatorNotes T1\tUnlike T7, ask Ana.
"""


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes().decode() for path in files}


@pytest.fixture
def corpus(tmp_path):
    for name in ("a", "one/a", "one/two/my notes #2.v1"):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / f"{name}.txt").write_text(TEXT)
        (tmp_path / "in" / f"{name}.ann").write_text(ANNOTATIONS)
    return tmp_path / "in"


@pytest.mark.parametrize("pattern", ["", "**/*.ann"])
@pytest.mark.parametrize("through", ["brat", "jsonl"])
def test_names_folders_relations_and_notes_are_kept(corpus, tmp_path, pattern, through):
    assert write_documents(read_documents(corpus / pattern), tmp_path / "between", through) == {}
    assert write_documents(read_documents(tmp_path / "between"), tmp_path / "out", "brat") == {}
    written = contents(tmp_path / "out")
    assert written.pop("annotation.conf") == (
        "[entities]\nCell\nGene\n\n"
        "[relations]\n<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>\n"
        "Equiv\tArg1:<ANY>, Arg2:<ANY>, <REL-TYPE>:symmetric-transitive\n"
        "Near\tArg1:<ANY>, Arg2:<ANY>\n\n"
        "[events]\nBinding\tTheme*:<ANY>\n\n"
        "[attributes]\nNegated\tArg:<ENTITY>|<EVENT>\nStage\tArg:<ENTITY>|<EVENT>, Value:T7\n"
    )
    assert written == contents(corpus)


def test_what_depends_on_a_mention_that_is_gone_goes_too(corpus, tmp_path):
    (record,) = read_documents(corpus / "a.ann")
    record.entities[0] = replace(record.entities[0], type="Protein")
    losses = write_documents([record], tmp_path / "out", "brat")
    names = [line.split()[0] for line in (tmp_path / "out/a.ann").read_text().splitlines()]
    assert names == ["T2", "T9", "T1", "T3", "N3", "R1", "*", "A2", "#1"]
    assert losses == {"relations, events or notes whose mention is gone": 3}


@pytest.mark.parametrize("value", [3, {"lines": ["#1\tx\nT1"], "mentions": {}}, {"lines": []}])
def test_a_users_own_key_of_that_name_is_only_reported(tmp_path, value):
    record = Document(["x"], entities=[], doc_id="a", extra={"brat": value})
    assert write_documents([record], tmp_path / "out", "brat") == {"records' other keys": 1}
    assert (tmp_path / "out/a.ann").read_text() == ""


def test_a_folder_of_texts_keeps_its_names(corpus, tmp_path):
    for path in list(corpus.rglob("*.ann")):
        path.unlink()
    write_documents(read_records(corpus, plain_text=True), tmp_path / "out", "brat")
    assert contents(corpus).items() <= contents(tmp_path / "out").items()


PIECES = ["/", "/", "..", ".", "a", "A", "\\", ".txt", "annotation.conf", "\0", "é" * 200, "\ud83d"]


@given(
    st.lists(st.lists(st.sampled_from(PIECES)).map("".join), min_size=1, max_size=4, unique=True)
)
@example(["a", "a.txt/a", "a.txt", "a/../../../a", "/a", "a/" * 3000])
def test_every_doc_id_gets_its_own_files_inside_the_folder(ids):
    records = [Document([f"w{n}"], entities=[Span(0, 1, "X")], doc_id=x) for n, x in enumerate(ids)]
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "deep/down/out")
        write_documents(records, out, "brat")
        assert all(name.startswith("deep/down/out/") for name in contents(Path(scratch)))
        assert sorted(each.text for each in read_documents(out)) == [r.tokens[0] for r in records]


def test_brats_own_tutorials_come_back(shared, tmp_path):
    def lines(folder):
        return {k: sorted(map(str.split, v.splitlines())) for k, v in contents(folder).items()}

    assert write_documents(read_documents(shared / "samples/brat"), tmp_path / "out", "brat") == {}
    (tmp_path / "out/annotation.conf").unlink()
    assert lines(tmp_path / "out") == lines(shared / "samples/brat")


def test_normalizations_and_attributes_are_their_spans_keys(corpus):
    (record,) = read_documents(corpus / "a.ann")
    ras, *_ = record.entities
    assert (ras.identifier, ras.concept) == ("UniProt:P01112", "Ras")
    assert record.discontinuous[0].extra == {"Stage": "T7"}


def test_a_corrected_identifier_replaces_the_old_line(corpus, tmp_path):
    (record,) = read_documents(corpus / "a.ann")
    record.entities[0] = replace(record.entities[0], identifier="NCBIGene:3265", concept="HRAS")
    assert write_documents([record], tmp_path / "out", "brat") == {}
    lines = (tmp_path / "out/a.ann").read_text().splitlines()
    assert [line for line in lines if line[0] == "N"] == ["N3\tReference T7 NCBIGene:3265\tHRAS"]
