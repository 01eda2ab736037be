import csv

import pytest

from nested_structs import to_dataframe
from nested_structs.formats import write_documents
from nested_structs.formats.tables import mention_table
from nested_structs.formats.tables.mention_table import mention_rows, open_mention_table
from nested_structs.structures import Discontinuous, Document, Span
from nested_structs.structures.mentions import text_document
from nested_structs.structures.records import from_record

SECTIONS = [
    {"name": "title", "start_char": 0, "end_char": 4},
    {"name": "body", "start_char": 6, "end_char": 19, "heading": "Results"},
]


def article():
    link = {"identifier": "CL:1", "concept": "B cell", "source": "rules"}
    return text_document(
        "Gout\n\nB and T cells",
        entities=[Span(0, 1, "Disease", extra={"note": "sure"})],
        discontinuous=[Discontinuous(((1, 2), (4, 5)), "Cell", 0.5, **link)],
        extra={"year": 2020, "type": "review", "mesh": ["Gout"], "sections": SECTIONS},
    )


def read_table(path):
    if path.suffix == ".parquet":
        return pytest.importorskip("pyarrow.parquet").read_table(path).to_pylist()
    if path.suffix == ".xlsx":
        header, *rows = pytest.importorskip("openpyxl").load_workbook(path).active.values
        return [dict(zip(header, row, strict=True)) for row in rows]
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet"])
def test_a_row_has_all_of_a_span_and_its_records_keys(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    assert not write_documents([article()], path)
    gout, cells = (
        {key: str(value) for key, value in row.items() if value not in (None, "")}
        for row in read_table(path)
    )
    shared = {"doc_id": "1", "depth": "0", "year": "2020", "record_type": "review"}
    shared["mesh"] = '["Gout"]'
    assert gout == shared | {
        **{"start_char": "0", "end_char": "4", "type": "Disease", "text": "Gout"},
        **{"sentence": "Gout", "section": "title", "note": "sure"},
    }
    assert cells == shared | {
        **{"start_char": "6", "end_char": "19", "type": "Cell", "text": "B cells", "score": "0.5"},
        **{"sentence": "B and T cells", "section": "body", "heading": "Results"},
        **{"identifier": "CL:1", "concept": "B cell", "source": "rules"},
        "char_pieces": "[[6, 7], [14, 19]]",
    }


def test_a_fixed_row_has_the_further_keys_as_json():
    assert [row.attributes for row in mention_rows([article()])] == ['{"note": "sure"}', None]


def with_keys(**keys):
    return Document(["a"], entities=[Span(0, 1, "X")], extra=keys)


def test_a_column_has_one_type_although_its_key_comes_late(tmp_path, monkeypatch):
    monkeypatch.setattr(mention_table, "_BATCH_ROWS", 2)
    documents = [with_keys(n=1, mixed=True)] * 4 + [with_keys(n=0.5, mixed="a", late=2**70)]
    write_documents(documents, tmp_path / "out.parquet")
    rows = [list(row.values())[-3:] for row in read_table(tmp_path / "out.parquet")]
    assert rows == [[1.0, "true", None]] * 4 + [[0.5, "a", str(2**70)]]


def test_what_is_too_much_to_repeat_is_counted(tmp_path, monkeypatch):
    monkeypatch.setattr(mention_table, "MAX_KEYS", 1)
    losses = write_documents([with_keys(long="a" * 10_001, a=1, b=2)], tmp_path / "out.csv")
    assert list(losses.values()) == [1, 1]
    assert list(read_table(tmp_path / "out.csv")[0])[-2:] == ["heading", "a"]


def test_a_users_key_is_no_formula_either(tmp_path):
    write_documents([with_keys(**{"=A1": "=B2", "n": -1})], tmp_path / "out.csv")
    assert list(read_table(tmp_path / "out.csv")[0].items())[-2:] == [("'=A1", "'=B2"), ("n", "-1")]


def test_a_bracket_has_its_members_beside_the_printed_slice():
    bracket = {"start": 0, "end": 2, "type": "T6", "vigraha": "devasya ālayaḥ"}
    record = {"text": "devālayaḥ", "segmented": "deva-ālayaḥ", "tokens": ["deva", "ālayaḥ"]}
    record |= {
        "offsets": [[0, 4], [3, 9]],
        "compounds": [{"start": 0, "end": 2, "spans": [bracket]}],
    }
    with open_mention_table([from_record(record)]) as table:
        (row,) = (dict(zip(table.columns, cells, strict=True)) for cells in table.rows())
    assert (row["text"], row["members"]) == ("devālayaḥ", "deva-ālayaḥ")
    assert row["vigraha"] == "devasya ālayaḥ"


@pytest.mark.parametrize(
    ("mesh", "cell"),
    [
        (
            [
                {"name": "Gout", "qualifiers": ["drug therapy"], "major": True},
                {"name": "Humans", "qualifiers": [], "major": False},
            ],
            "Gout/drug therapy*; Humans",
        ),
        ("Gout", "Gout"),
        (["Gout"], '["Gout"]'),
    ],
)
def test_mesh_headings_are_one_readable_cell(mesh, cell):
    document = Document(["gout"], entities=[Span(0, 1, "Disease")], extra={"mesh": mesh})
    assert to_dataframe([document])["mesh"].tolist() == [cell]
