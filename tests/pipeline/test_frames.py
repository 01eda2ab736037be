import subprocess
import sys
from dataclasses import replace

import pytest

from nested_structs import InputError, Pipeline, to_dataframe
from nested_structs.structures import Span

pandas = pytest.importorskip("pandas")


class FirstWord:
    task = "entities"

    def prepare(self, document):
        return document

    def belong_together(self, first, second):
        return False

    def annotate(self, documents):
        return [replace(d, entities=[Span(0, 1, "X", 0.5)] * bool(d.tokens)) for d in documents]


tag = Pipeline(FirstWord())


def test_a_dataframe_in_and_a_dataframe_out():
    frame = pandas.DataFrame(
        {
            "n": [7, None, 9],
            "words": [" p53 rose.", None, "Fine"],
            "day": pandas.to_datetime(["2020-01-02", None, None]),
            "count": pandas.array([1, None, 3], "Int64"),
        }
    )
    results = list(tag(frame, text_field="words", id_field="n"))
    assert [(result.doc_id, len(result.spans)) for result in results] == [
        ("7", 1),
        (None, 0),
        ("9", 1),
    ]
    assert results[0].extra == {"n": 7, "day": "2020-01-02T00:00:00", "count": 1}
    assert results[1].extra == {"n": None, "day": None, "count": None}
    table = to_dataframe(results)
    assert (table["n"].tolist(), table["identifier"].tolist()) == ([7, 9], [None, None])
    assert table.loc[:, :"sentence"].drop(columns="parent").to_numpy().tolist() == [
        ["7", 1, 4, "X", "p53", 0.5, 0, "p53 rose."],
        ["9", 0, 4, "X", "Fine", 0.5, 0, "Fine"],
    ]


@pytest.mark.parametrize("missing", [None, float("nan"), pandas.NA, ""])
def test_a_series_goes_by_its_index(missing):
    results = tag(pandas.Series(["A", missing], ["x", "y"], object))
    assert [(result.doc_id, result.text) for result in results] == [("x", "A"), ("y", "")]


def test_columns_that_are_obvious_numbered_or_the_index():
    frame = pandas.DataFrame({"pmid": [5], "title": ["T"], "abstract": ["A"]})
    assert [(each.doc_id, each.text) for each in tag(frame)] == [("5", "T\n\nA")]
    assert next(tag(frame.set_index("title"), id_field="title")).doc_id == "T"
    assert next(tag(pandas.DataFrame([["a", "b"]]), text_field=1, id_field=0)).doc_id == "a"


def test_column_names_are_listed_and_never_tagged():
    with pytest.raises(InputError, match=r"text_field.*There are: 'a', 'b'"):
        tag(pandas.DataFrame({"a": ["x"], "b": ["y"]}))


def test_no_mentions_give_the_same_columns():
    none = to_dataframe(tag(pandas.Series([], dtype=object)))
    assert (len(none), list(none)) == (0, list(to_dataframe(tag("A"))))


def test_the_extra_is_not_imported_at_start_up():
    program = "import sys, nested_structs.cli.main, nested_structs.formats; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"pandas", "pyarrow", "openpyxl"} & set(modules)
