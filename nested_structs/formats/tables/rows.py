"""The rows of a table that holds no texts, such as a list of names, in any format of tables."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache
from pathlib import Path

from nested_structs.errors import InputError, Location
from nested_structs.files import PathName, open_text
from nested_structs.formats.json_stream import looks_like_json
from nested_structs.formats.not_prose import is_binary
from nested_structs.formats.source import Source
from nested_structs.formats.tables.columns import Row, has_text_column, identifier, normalise_name
from nested_structs.formats.tables.dialect import detect_dialect, split_rows, take_sample
from nested_structs.formats.tables.excel import is_workbook, read_sheets
from nested_structs.formats.tables.grid import name_cells
from nested_structs.formats.tables.parquet import is_parquet, read_parquet_rows

_FORMULA_GUARD = re.compile(r"\A'(?=[=+@-])")


def read_rows(
    path: PathName, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[tuple[list[str], Location]]:
    """Yields the cells of some columns, as stripped text, for each row that has any.

    # Parameters

    path : a CSV, TSV, Excel, Parquet or JSON file, which may be compressed.
    required : the columns that the table must have. Capitals and spacing in a name do not matter.
    optional : further columns. Their cells follow, and are empty where the table lacks them.
    """
    wanted = [*required, *optional]

    @lru_cache(maxsize=64)
    def find_names(names: tuple[str, ...]) -> list[str | None]:
        spellings = {normalise_name(name): name for name in reversed(names)}
        return [spellings.get(normalise_name(name)) for name in wanted]

    with open_text(path) as file:
        source = Source(file, Path(path), text_fields=required[:1])
        for item in _read_named_rows(source, required):
            if isinstance(item, InputError):
                raise item
            row, location = item
            names = find_names(tuple(row))
            if None in names[: len(required)]:
                found = ", ".join(repr(name[:60]) for name in list(row)[:20])
                raise InputError(f"{_ask_for(required)}; it has {found}", location)
            cells = [_read_cell(row, name, location) if name else "" for name in names]
            if any(cells):
                yield cells, location


def _read_named_rows(
    source: Source, required: Sequence[str]
) -> Iterator[tuple[Row, Location] | InputError]:
    if is_parquet(source):
        for number, row in enumerate(read_parquet_rows(source), 1):
            yield row, Location(source.name, number)
    elif is_workbook(source):
        for _, rows in read_sheets(source):
            yield from name_cells(rows, source, ragged=True).rows
    elif looks_like_json(source.head):
        for item in source.json_records():
            if isinstance(item, InputError) or isinstance(item[0], dict):
                yield item
            else:
                yield InputError(f"{_ask_for(required)}, as the keys of objects", item[1])
    elif is_binary(source):
        yield InputError("this is no table; save it as CSV or as .xlsx", Location(source.name))
    elif (sample := take_sample(source)) and has_text_column(sample.header, source.text_fields):
        yield from name_cells(split_rows(source.lines(), detect_dialect(source)), source).rows
    else:
        yield InputError(f"{_ask_for(required)}, named in its first row", Location(source.name, 1))


def _ask_for(required: Sequence[str]) -> str:
    return f"the table needs the columns {' and '.join(map(repr, required))}"


def _read_cell(row: Row, name: str, location: Location) -> str:
    cell = row[name]
    if isinstance(cell, str):
        return _FORMULA_GUARD.sub("", cell.strip())
    if isinstance(cell, date):
        raise InputError(
            f"{name!r} holds the date {cell:%d %B}, as a spreadsheet makes of a name such as "
            "SEPT2; format the column as text, and type the name again",
            location,
        )
    if isinstance(cell, list | dict):
        raise InputError(f"{name!r} must hold one value; give each a row of its own", location)
    return identifier(cell) or ""
