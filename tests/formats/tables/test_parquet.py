import json
from datetime import date
from decimal import Decimal

import pytest

from nested_structs.errors import InputError
from nested_structs.formats import read_documents, write_documents
from nested_structs.structures import Span
from nested_structs.structures.mentions import text_document
from nested_structs.structures.records import to_record

arrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")


def test_every_cell_becomes_valid_json(tmp_path):
    columns = {
        "n": [12.0, None],
        "words": ["It rose.", None],
        "day": [date(2020, 1, 2), None],
        "dose": [Decimal("0.10"), None],
        "nested": [{"x": [float("nan"), 1.5]}, None],
    }
    parquet.write_table(arrow.table(columns), tmp_path / "in")
    documents = read_documents(tmp_path / "in", text_fields=["words"], id_field="n")
    first, second = json.loads(json.dumps(list(map(to_record, documents)), allow_nan=False))
    assert first == {
        **{"doc_id": "12", "text": "It rose.", "n": 12, "day": "2020-01-02", "dose": "0.10"},
        "nested": {"x": [None, 1.5]},
    }
    assert second == {"text": "", "n": None, "day": None, "dose": None, "nested": None}


def test_a_row_a_mention_and_the_same_columns_for_none(tmp_path):
    document = text_document("=A1", doc_id="7", entities=[Span(0, 2, "X", 0.5)])
    write_documents([document], tmp_path / "one", "parquet")
    write_documents([], tmp_path / "none", "parquet")
    one, none = (parquet.read_table(tmp_path / name) for name in ("one", "none"))
    assert list(one.to_pylist()[0].values())[:9] == ["7", 0, 3, "X", "=A1", 0.5, 0, None, "=A1"]
    assert (none.num_rows, none.schema) == (0, one.schema)


def test_half_an_emoji_is_replaced_and_reported(tmp_path):
    document = text_document("p53 \ud83d", entities=[Span(0, 1, "X")])
    losses = write_documents([document], tmp_path / "out", "parquet")
    assert parquet.read_table(tmp_path / "out")["sentence"].to_pylist() == ["p53 \ufffd"]
    assert losses["records' halves of characters (written as U+FFFD)"] == 1


def test_a_file_that_is_cut_short(tmp_path):
    parquet.write_table(arrow.table({"text": ["A"]}), tmp_path / "in")
    (tmp_path / "in").write_bytes((tmp_path / "in").read_bytes()[:-9])
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        list(read_documents(tmp_path / "in"))
