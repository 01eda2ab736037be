import pytest

from nested_structs.errors import InputError
from nested_structs.formats import read_documents, read_records
from nested_structs.structures.brackets import write_brackets
from nested_structs.structures.compounds import without_context

CSV = ',Clean,Raw_Tagged,Spans\r\n0,"a b\nc","<a-b>T6  c\n","0,2 T6"\r\n1,d e,<d-e>K1,"0,2 K1"\r\n'
FILES = {"dev": "dev", "test": "test", "ood": "outofDomain"}


def parses(path):
    return [write_brackets(document) for document in read_documents(path)]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CSV, "utf-8"),
        (CSV.rstrip(), "utf-8-sig"),
        (CSV.replace(",", "\t"), "utf-16"),
        (CSV.replace(",", ";"), "utf-8"),
        ("sep=;\r\n" + CSV.replace(",", ";"), "utf-8"),
        (f"NeCTIS dev,,,\r\n\r\n{CSV}", "utf-8"),
        (CSV.replace("\r\n", "\r\n,,,\r\n\r\n"), "utf-8"),
        (CSV.replace("Raw_Tagged", '"RAW TAGGED"'), "utf-8"),
    ],
)
def test_the_file_as_people_save_it(tmp_path, text, encoding):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert parses(tmp_path / "a.csv") == ["<a-b>T6 c", "<d-e>K1"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<d-e>K1", "<d-e", "line 5: in Raw_Tagged, at character 1: this < is never closed"),
        ("<d-e>K1", "", "line 5: the row has nothing under Raw_Tagged"),
        ("Raw_Tagged", "Span_Tagged", "line 1: the header has no column Raw_Tagged"),
        ("d e", "d,e", "line 5: the row has 5 cells for 4 columns"),
        ('2 K1"', "2 K1", "line 5: this row is not CSV"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, old, new, message):
    (tmp_path / "a.csv").write_bytes(CSV.replace(old, new).encode())
    with pytest.raises(InputError, match=message):
        parses(tmp_path / "a.csv")


def test_reading_goes_on_after_a_bad_row(tmp_path):
    (tmp_path / "a.csv").write_bytes(CSV.replace("<a-b>", "a-b>").encode())
    bad, good = read_records(tmp_path / "a.csv")
    assert (bad.location.line, good.tokens) == (2, ["d", "e"])


@pytest.mark.parametrize("split", FILES)
def test_the_authors_files_give_the_corpus(shared, split):
    corpus, name = shared / "corpora/necti", f"{FILES[split]}.csv"
    lines = (corpus / f"{split}.txt").read_text().splitlines()
    documents = list(read_documents(corpus / "authors/csv_with_context" / name))
    assert [write_brackets(document) for document in documents] == lines
    compounds = [write_brackets(without_context(document)) for document in documents]
    assert parses(corpus / "authors/csv_no_context" / name) == compounds
