"""A table of printed Sanskrit beside the same lines with their sandhi undone."""

from collections.abc import Iterator
from typing import Any

from nested_structs.errors import InputError
from nested_structs.formats.json_stream import looks_like_json
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.tables.columns import find_id_column, identifier
from nested_structs.formats.tables.dialect import detect_dialect, split_rows, take_sample
from nested_structs.formats.tables.grid import name_cells
from nested_structs.structures import DocumentOrError, fields
from nested_structs.structures.records import from_record


def _detect(source: Source) -> bool:
    if source.task == "entities" or source.text_fields or source.id_field is not None:
        return False
    if "segmented" not in source.head or looks_like_json(source.head):
        return False
    sample = take_sample(source)
    names = {name.strip() for name in sample.header} if sample else set()
    return "segmented" in names and not names.isdisjoint(("text", "printed"))


def _read(source: Source) -> Iterator[DocumentOrError]:
    table = name_cells(split_rows(source.lines(), detect_dialect(source)), source)
    text_column = "text" if "text" in table.sample[0] else "printed"
    id_column = find_id_column(list(table.sample[0]))
    for item in table.rows:
        if isinstance(item, InputError):
            yield item
            continue
        row, location = item
        text, segmented = row.pop(text_column, None), row.pop("segmented", None)
        if text is None or segmented is None:
            yield InputError(f'the row needs "{text_column}" and "segmented"', location)
            continue
        record: dict[str, Any] = {"text": text, "segmented": segmented}
        if row.get("script"):
            record["script"] = row["script"]
        try:
            document = from_record(record, location, "sandhi")
        except InputError as error:
            yield error
            continue
        document.doc_id = identifier(row.get(id_column)) if id_column else None
        document.extra = fields.others(row)
        document.notices += table.take_notices()
        yield document


register_format(
    Format(
        name="segmented",
        description="a table of Sanskrit with the columns segmented, and text or printed",
        detect=_detect,
        read=_read,
    )
)
