"""pandas: a DataFrame or a Series goes in, and a DataFrame of mentions comes out."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.tables.columns import SAMPLE_ROWS, choose_columns, identifier
from nested_structs.formats.tables.libraries import table_library
from nested_structs.formats.tables.mention_table import MentionRow, mention_rows
from nested_structs.pipeline.result import Result
from nested_structs.structures import Document, DocumentOrError

_BATCH_ROWS = 1_000
_NUMBERS = {"start_char": "Int64", "end_char": "Int64", "score": "float64", "depth": "int64"}


def is_frame(value: Any) -> bool:
    """Whoever has a DataFrame or a Series has imported pandas."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame | pandas.Series)


def read_frame(
    frame: Any, text_field: str | Sequence[str] | None, id_field: str | None
) -> Iterator[DocumentOrError]:
    """A document a row. Where no column gives the `doc_id`, the index does."""
    if frame.ndim == 1:
        frame, text_field = frame.to_frame("text"), "text"
    names = [text_field] if isinstance(text_field, str | int) else list(text_field or ())
    if frame.columns.has_duplicates:
        raise InputError("the DataFrame has two columns of one name; rename one of them")
    if id_field is not None and id_field in frame.index.names and id_field not in frame.columns:
        frame = frame.reset_index(id_field)
    sample = [dict.fromkeys(map(str, frame.columns)), *_rows(frame.iloc[:SAMPLE_ROWS])]
    id_name = None if id_field is None else str(id_field)
    columns = choose_columns(sample, list(map(str, names)), id_name, Location("DataFrame"))

    def document(label: Any, row: dict[str, Any]) -> DocumentOrError:
        try:
            read = columns.document(row, Location(f"row {label}"))
        except InputError as error:
            return error
        if columns.id is None:
            read.doc_id = identifier(label)
        return read

    return map(document, frame.index, _rows(frame))


def _rows(frame: Any) -> Iterator[dict[str, Any]]:
    """With `None` for each of pandas' missing values."""
    names = list(map(str, frame.columns))
    for start in range(0, len(frame), _BATCH_ROWS):
        batch = frame.iloc[start : start + _BATCH_ROWS].astype(object)
        for cells in batch.where(batch.notna(), None).itertuples(index=False, name=None):
            yield dict(zip(names, cells, strict=True))


def to_dataframe(results: Result | Iterable[Result | Document]) -> Any:
    """A pandas DataFrame with a row a mention, as `nested-structs convert --to csv` writes."""
    pandas = table_library("pandas")
    rows = mention_rows(map(_document, [results] if isinstance(results, Result) else results))
    return pandas.DataFrame(list(rows), columns=MentionRow._fields).astype(_NUMBERS)


def _document(result: Result | Document) -> Document:
    if isinstance(result, InputError):
        raise result
    if not isinstance(result, Result | Document):
        raise TypeError(f"expected the results of a model, not a {type(result).__name__}")
    return result._document if isinstance(result, Result) else result
