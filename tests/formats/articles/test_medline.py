import pytest

from nested_structs.formats import read_documents, read_records

FIRST = """PMID- 11
DP  - 1998 Dec-1999 Jan
TI  - A title that goes\x20
      on
LID - 10.1/x [doi]
AB  - An abstract with
      AB  - inside it.
AU  - Someone A
"""
BOOK = "PMID- 12\nBTI - A book\n"


@pytest.mark.parametrize("between", ["\n", "", "\n \n\n"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_records(tmp_path, between, newline):
    (tmp_path / "in.nbib").write_text(f"\n{FIRST}{between}{BOOK}", newline=newline)
    first, book = read_documents(tmp_path / "in.nbib")
    assert first.text == "A title that goes on\n\nAn abstract with AB  - inside it."
    assert (first.doc_id, first.extra["year"], first.extra["doi"]) == ("11", 1998, "10.1/x")
    assert (book.doc_id, book.text) == ("12", "A book")


def test_records_of_pubmed_central_open_with_their_own_identifier(tmp_path):
    (tmp_path / "in").write_text(f"PMC - PMC1\n{FIRST}\nPMC - PMC2\nTI  - Alone\n")
    assert [each.doc_id for each in read_documents(tmp_path / "in")] == ["11", "PMC2"]


def test_a_stray_line_spoils_only_its_record(tmp_path):
    (tmp_path / "in").write_text(f"{FIRST}stray words\n\n{BOOK}")
    bad, book = read_records(tmp_path / "in")
    assert (bad.location.line, book.doc_id) == (9, "12")


def test_a_record_reads_as_from_the_xml(tmp_path):
    lines = "TI  - [Not Available].\nTT  - La goutte.\nAB  - In 10<sup>4</sup> rats &amp; mice."
    (tmp_path / "in").write_text(f"PMID- 1\n{lines}\nMH  - Gout/*diet therapy/genetics\n")
    (document,) = read_documents(tmp_path / "in")
    assert document.text == "La goutte.\n\nIn 10^4 rats & mice."
    assert document.extra["mesh"] == [
        {"name": "Gout", "qualifiers": ["diet therapy", "genetics"], "major": True}
    ]


def test_a_real_file(shared):
    documents = list(read_documents(shared / "articles/medline/pubmed_result2.txt"))
    assert (len(documents), documents[0].doc_id) == (4, "16403221")
    assert "The ASTRAL compendium provides" in documents[0].text
