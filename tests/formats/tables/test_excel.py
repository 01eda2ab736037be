import gzip
import sys
from datetime import datetime

import pytest

from nested_structs.errors import InputError
from nested_structs.formats import read_documents, write_documents
from nested_structs.formats.tables import excel
from nested_structs.structures import Document, Span
from nested_structs.structures.records import to_record

openpyxl = pytest.importorskip("openpyxl")


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the search"])
    sheet = book.create_sheet("Data")
    sheet.append(["Results"])
    sheet.append([])
    sheet.append([None, "PMID", "Abstract", "Date"])
    sheet.append([None, 12.0, "It rose.", datetime(2020, 1, 2)])
    sheet.append([])
    sheet.append([None, 13, None, None, "a remark"])
    book.save(tmp_path / "in.xlsx")
    return tmp_path / "in.xlsx"


def test_the_sheet_with_the_text_is_read(workbook, caplog):
    documents = list(read_documents(workbook))
    assert list(map(to_record, documents)) == [
        {"doc_id": "12", "text": "It rose.", "PMID": 12, "Date": "2020-01-02"},
        {"doc_id": "13", "text": "", "PMID": 13, "Date": None, "column 5": "a remark"},
    ]
    assert [document.location.line for document in documents] == [4, 6]
    assert "reading 'Data', and not 'Sheet'" in caplog.text


def test_it_is_known_by_its_content(workbook, tmp_path):
    (tmp_path / "packed").write_bytes(gzip.compress(workbook.read_bytes()))
    assert list(read_documents(tmp_path / "packed")) == list(read_documents(workbook))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"PK\3\4 cut", "cannot be read as an Excel"), (b"\xd0\xcf\x11\xe0\0", "save it as .xlsx")],
)
def test_what_cannot_be_read(workbook, content, cause):
    workbook.write_bytes(content)
    with pytest.raises(InputError, match=cause):
        list(read_documents(workbook))


def test_a_missing_library_is_named(workbook, monkeypatch):
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(InputError, match=r"nested_structs\[tables\]"):
        list(read_documents(workbook))


def test_every_sheet_with_the_text_is_read(workbook):
    book = openpyxl.load_workbook(workbook)
    sheet = book.create_sheet("More")
    sheet.append(["Abstract"])
    sheet.append(["It fell."])
    book.save(workbook)
    found = [(document.extra["sheet"], document.text) for document in read_documents(workbook)]
    assert found == [("Data", "It rose."), ("Data", ""), ("More", "It fell.")]


def test_in_a_folder_only_a_workbook_with_text_is_read(workbook, tmp_path):
    openpyxl.Workbook().save(tmp_path / "notes.xlsx")
    assert [document.text for document in read_documents(tmp_path)] == ["It rose.", ""]


def mention(text):
    return Document([text], entities=[Span(0, 1, "X", 0.5)], doc_id="007")


def test_every_cell_is_written_as_text(tmp_path):
    texts = ["-857C/T", "=1+1", "#N/A", "SEPT2", "1E10", " a\r\nb", "+", "@a", "अ😀"]
    assert not write_documents(map(mention, texts), tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    header, *rows = sheet.values
    assert [row[header.index("text")] for row in rows] == texts
    assert rows[0][:8] == ("007", "0", "7", "X", "-857C/T", "0.5", "0", None)
    cells = [cell for row in sheet for cell in row if cell.value is not None]
    assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}


def test_characters_that_xml_lacks_come_back(tmp_path):
    texts = ["a\x1b[31m", "\0b\uffff", "_x001B_", "_x0041_x0042_"]
    write_documents(map(mention, texts), tmp_path / "out.xlsx")
    assert [document.text for document in read_documents(tmp_path / "out.xlsx")] == texts


@pytest.mark.parametrize(
    ("texts", "limit"),
    [(["a"] * 3, "2 rows"), (["a" * 32_768], "32,767"), (["😀" * 16_384], "32,767")],
    ids=["rows", "letters", "emoji"],
)
def test_nothing_is_written_past_excels_limits(tmp_path, monkeypatch, texts, limit):
    monkeypatch.setattr(excel, "MAX_ROWS", 3)
    with pytest.raises(InputError, match=f"{limit}.*CSV or Parquet"):
        write_documents(map(mention, texts), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())
    write_documents(map(mention, ["a", "a" * 32_767]), tmp_path / "out.xlsx")
    assert [len(row.text) for row in read_documents(tmp_path / "out.xlsx")] == [1, 32_767]


def test_a_placeholder_in_a_column_of_prose_is_no_text(tmp_path):
    book = openpyxl.Workbook()
    for row in [("gene", "title", "abstract"), ("NA", "On flu", "NA"), ("HA", "#N/A", "It rose.")]:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    found = [(each.extra["gene"], each.text) for each in read_documents(tmp_path / "in.xlsx")]
    assert found == [("NA", "On flu"), ("HA", "It rose.")]
