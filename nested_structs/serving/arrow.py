"""An Arrow table goes in, and comes out with a model's predictions in columns of fixed types."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.tables.columns import Columns, find_column
from nested_structs.formats.tables.libraries import table_library
from nested_structs.formats.tables.mention_table import mention_rows
from nested_structs.formats.tables.parquet import mention_schema
from nested_structs.pipeline import Pipeline
from nested_structs.structures import DocumentOrError
from nested_structs.structures.records import to_record

ERROR = "error"
_TABLE = Location("the table")


def with_predictions(
    table: Any,
    pipeline: Pipeline,
    text_field: str | Sequence[str] = "text",
    *,
    with_json: bool = False,
) -> Any:
    """Returns a table with `mentions`, `segmented`, `parse` and `error` after its own columns.

    A bad row has only its `error`, and so has a row that comes with one. Any other column with one
    of these names gets `_` after it.

    # Parameters

    table : a pyarrow `Table`.
    pipeline : what `load` returns.
    text_field : the column of text, or several, which are joined.
    with_json : whether to add `json`, the record that `allennlp predict` writes.
    """
    arrow = table_library("pyarrow")
    texts = find_text_columns({field.name: field.type for field in table.schema}, text_field)
    errors = [None] * len(table)
    if ERROR in table.column_names and _holds_strings(table[ERROR].type):
        errors, table = table[ERROR].to_pylist(), table.drop_columns(ERROR)
    outcomes = pipeline.stream(
        _read_rows(table.select(texts).to_pylist(), errors, Columns(texts, None))
    )
    rows = [_make_cells(outcome, with_json) for outcome in outcomes]
    added = arrow.Table.from_pylist(rows, _make_schema(with_json))

    names, columns = [], []
    for name, column in zip(table.column_names, table.columns, strict=True):
        # Arrow gives no type to a block of texts that are all missing.
        is_untyped = name in texts and arrow.types.is_null(column.type)
        columns.append(column.cast("string") if is_untyped else column)
        if name in added.column_names:
            while name in (*added.column_names, *table.column_names):
                name += "_"
        names.append(name)
    return arrow.table([*columns, *added.columns], [*names, *added.column_names])


def find_text_columns(types: Mapping[str, Any], text_field: str | Sequence[str]) -> list[str]:
    """Returns the columns that `text_field` names, given the type of each column of a table."""
    arrow = table_library("pyarrow")
    wanted = [text_field] if isinstance(text_field, str) else list(dict.fromkeys(text_field))
    if not wanted:
        raise InputError("text_field names no column", _TABLE)
    names = [find_column([dict.fromkeys(types)], name, _TABLE) for name in wanted]
    for name in names:
        kind = types[name]
        is_number = isinstance(kind, arrow.DataType) and arrow.types.is_primitive(kind)
        if is_number and not arrow.types.is_null(kind):
            raise InputError(f"{name!r} holds {kind}, not text; name another text_field", _TABLE)
    return names


def _holds_strings(kind: Any) -> bool:
    return kind in ("string", "large_string", "string_view", "null")


def _read_rows(
    rows: list[dict], errors: Sequence[str | None], columns: Columns
) -> Iterator[DocumentOrError]:
    for row, earlier in zip(rows, errors, strict=True):
        try:
            yield InputError(earlier) if earlier else columns.document(row, _TABLE)
        except InputError as error:
            yield error


def _make_schema(with_json: bool) -> Any:
    arrow = table_library("pyarrow")
    mention = arrow.struct(field for field in mention_schema() if field.name != "doc_id")
    strings = ["segmented", "parse", *(["json"] if with_json else []), ERROR]
    # Parquet calls a list's items "element", so this type is the same when it is read back.
    mentions = arrow.list_(arrow.field("element", mention))
    return arrow.schema([("mentions", mentions), *((name, "string") for name in strings)])


def _make_cells(outcome: DocumentOrError, with_json: bool) -> dict[str, Any]:
    if isinstance(outcome, InputError):
        return InputError(outcome.message).to_record()  # Its row says where it is.
    return {
        "mentions": [row._asdict() for row in mention_rows([outcome])],
        "segmented": outcome.segmented,
        "parse": outcome.details.get("parse"),
        "json": json.dumps(to_record(outcome), ensure_ascii=False) if with_json else None,
    }
