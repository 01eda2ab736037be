"""JSON records whose text or identifier is under a key of the user's own."""

from collections.abc import Iterator
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.source import Source
from nested_structs.formats.tables.columns import Columns, choose_columns, find_column
from nested_structs.structures import Document, DocumentOrError
from nested_structs.structures.fields import expect, show
from nested_structs.structures.records import from_record

WORD_KEYS = frozenset(["text", "sentence", "tokens", "parse", "segmented"])


def has_own_keys(source: Source) -> bool:
    """Whether the user has named keys, or the first records have none that we know."""
    keys = {key for record in _take_sample(source) for key in record}
    is_foreign = not keys & {*WORD_KEYS, "error", "entities"}
    return bool(keys) and (bool(source.text_fields) or source.id_field is not None or is_foreign)


def read_json_rows(source: Source) -> Iterator[DocumentOrError]:
    """Reads JSON records as the rows of a table. Labels in our own form are kept."""
    sample, place = _take_sample(source), Location(source.name)
    if (
        source.id_field is None
        or source.text_fields
        or not any(map(WORD_KEYS.intersection, sample))
    ):
        columns = choose_columns(sample, source.text_fields, source.id_field, place)
    else:
        columns = Columns((), find_column(sample, source.id_field, place))

    def parse(record: Any, location: Location) -> Document:
        row = expect(record, dict, "a record")
        if not columns.text or _is_ours(row, columns):
            renamed = {"text" if key in columns.text else key: row[key] for key in row}
            return from_record(renamed | {"doc_id": columns.identifier(row)}, location, source.task)
        if not any(name in row or name.partition(".")[0] in row for name in columns.text):
            raise InputError(f"the record has no {columns.text[0]!r}, but {show(list(row))}")
        return columns.document(row, location)

    return source.parse_json(parse)


def _take_sample(source: Source) -> list[dict[str, Any]]:
    return [record for record in source.head_records if isinstance(record, dict)]


def _is_ours(row: dict[str, Any], columns: Columns) -> bool:
    """Whether a record has labels in our form, for its one text."""
    name, *others = columns.text
    if others or name not in row or (name != "text" and "text" in row):
        return False
    labels = row.get("entities", row.get("compounds"))
    return isinstance(labels, list) and all(
        isinstance(label, dict) and label.keys() & {"type", "spans"} and _is_placed(label, row)
        for label in labels
    )


def _is_placed(label: dict[str, Any], row: dict[str, Any]) -> bool:
    return "start_char" in label or ("start" in label and "tokens" in row)
