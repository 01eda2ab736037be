import json
import pickle

import pytest

import nested_structs
from nested_structs import InputError
from nested_structs.serving.arrow import with_predictions

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

GENES = "The IL-2 gene is on in T cells."
VERSE = "rājapuruṣo gacchati"
TOO_LONG = "a" * 10_001


@pytest.fixture(scope="module")
def genia():
    return nested_structs.load("builtin:genia")


@pytest.fixture(scope="module")
def sanskrit():
    return nested_structs.load("builtin:sanskrit", k_best=2)


def tagged(pipeline, texts, **options):
    return with_predictions(pa.table({"text": texts}), pipeline, **options)


def test_mentions_are_the_rows_of_the_table_of_mentions(genia):
    [row] = tagged(genia, [GENES]).to_pylist()
    expected = nested_structs.to_dataframe(genia(GENES)).loc[:, "start_char":"heading"]
    found = pa.Table.from_pylist(row["mentions"]).drop_columns("attributes")
    assert found.to_pylist() == pa.Table.from_pandas(expected).to_pylist()
    assert row["mentions"][1]["parent"] == "IL-2 gene"


def test_sanskrit_has_its_columns_and_a_bad_row_harms_no_other(sanskrit):
    bad, good = tagged(sanskrit, [TOO_LONG, VERSE], with_json=True).to_pylist()
    assert bad["error"].startswith("a word has 10,001 characters")
    assert bad["mentions"] is bad["segmented"] is bad["parse"] is bad["json"] is None
    result = sanskrit(VERSE)
    assert (good["segmented"], good["parse"]) == (result.segmented, result.parse)
    assert [m["type"] for m in good["mentions"]] == [span.type for span in result.spans] != []
    assert json.loads(good["json"]) == result.to_json()


def test_the_schema_is_the_same_for_any_model_and_block(genia, sanskrit, tmp_path):
    sandhi = nested_structs.Pipeline(sanskrit.steps[0])
    blocks = [[], [None], [""], ["."], [VERSE]]
    tables = [tagged(model, texts) for model in (genia, sanskrit, sandhi) for texts in blocks]
    tables += [tagged(genia, [GENES]), tagged(sandhi, [TOO_LONG])]
    for number, table in enumerate(tables):
        assert table.schema == tables[0].schema
        pq.write_table(table, tmp_path / f"{number:02}.parquet")
    assert pq.read_table(tmp_path) == pa.concat_tables(tables)


def test_the_users_columns_pass_through(genia):
    columns = {
        "id": pa.array([2**63 + 1], "uint64"),
        "text": pa.array([GENES], "large_string"),
        "mentions": [[1]],
        "mentions_": ["mine"],
        "error": [0.5],
    }
    output = with_predictions(pa.table(columns), genia)
    assert output.column_names[:5] == ["id", "text", "mentions__", "mentions_", "error_"]
    assert output.columns[:5] == pa.table(columns).columns
    assert output["mentions"][0].as_py()


def test_a_row_keeps_an_earlier_error(genia):
    table = pa.table({"error": ["lost", "", None], "text": [GENES] * 3})
    output = with_predictions(table, genia)
    assert output.schema == tagged(genia, [GENES]).schema
    assert output["error"].to_pylist() == ["lost", None, None]
    assert output["mentions"].is_null().to_pylist() == [True, False, False]


def test_several_columns_are_joined(genia):
    table = pa.table({"Title": ["On genes"], "abstract": [GENES]})
    output = with_predictions(table, genia, ["title", "abstract"])
    [mentions] = output["mentions"].to_pylist()
    [joined] = tagged(genia, [f"On genes\n\n{GENES}"])["mentions"].to_pylist()
    assert mentions == [mention | {"section": "abstract"} for mention in joined]


def test_a_cell_that_is_no_text_is_an_error_row(genia):
    [row] = tagged(genia, [{"a": 1}]).to_pylist()
    assert row["error"].startswith("'text' must hold text")


@pytest.mark.parametrize(
    ("text_field", "message"),
    [("body", "There are: 'id', 'text'"), ("id", "holds int64"), ([], "names no column")],
)
def test_a_wrong_column_is_refused(genia, text_field, message):
    with pytest.raises(InputError, match=message):
        with_predictions(pa.table({"id": [1], "text": [GENES]}), genia, text_field)


def test_a_pipeline_can_be_sent_to_another_process(genia):
    """As `datasets.map` does with `num_proc`."""
    expected = tagged(genia, [GENES])
    assert tagged(pickle.loads(pickle.dumps(genia)), [GENES]) == expected
