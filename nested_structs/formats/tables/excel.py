"""Excel workbooks. Of a formula its last value is read, and every cell is written as text."""

import logging
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, time
from itertools import chain, islice
from typing import IO, Any

from nested_structs.errors import InputError, Location
from nested_structs.files import atomic_write
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.tables.columns import SAMPLE_ROWS, OutputTable, has_text_column
from nested_structs.formats.tables.grid import Cells, GridRow, count_cells, find_header, read_grid
from nested_structs.formats.tables.libraries import explain_damage, open_seekable, table_library
from nested_structs.formats.tables.mention_table import (
    HOLDS,
    Cell,
    open_mention_table,
)
from nested_structs.formats.target import Target
from nested_structs.structures import Document, DocumentOrError

logger = logging.getLogger(__name__)

MAX_UNPACKED_BYTES = 2_000_000_000
MAX_ROWS = 1_048_576
MAX_CELL_CHARACTERS = 32_767

_OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"
_TEXT_FORMAT = "@"
# A workbook writes `_x001B_` for a character that XML lacks, and escapes the `_` of a look-alike.
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def is_workbook(source: Source) -> bool:
    """Detects any workbook; but in a folder only one that has a column of text."""
    has_suffix = source.suffix in (".xlsx", ".xlsm", ".xls")
    if source.head_bytes.startswith(b"PK\3\4"):
        is_excel = has_suffix or b"xl/work" in source.head_bytes
    else:
        is_excel = has_suffix and source.head_bytes.startswith(_OLD_OR_LOCKED)
    if not is_excel or not source.among_others or source.text_fields:
        return is_excel
    if source.name.endswith(".gz"):  # Looking into it would use it up.
        return False
    try:
        with _open_sheets(source) as sheets:
            return any(_has_text(sheet, source) for sheet in sheets)
    except InputError:
        return False


def _read(source: Source) -> Iterator[DocumentOrError]:
    for title, rows in read_sheets(source):
        for record in read_grid(rows, source, ragged=True):
            if title is not None and isinstance(record, Document):
                record.extra.setdefault("sheet", title)
            yield record


def read_sheets(source: Source) -> Iterator[tuple[str | None, Iterator[GridRow]]]:
    """Yields each sheet that has the column of text; or else the first that has two rows.

    A sheet is its rows, and its title if there are several.
    """
    with _open_sheets(source) as sheets:
        chosen = [sheet for sheet in sheets if _has_text(sheet, source)]
        chosen = chosen or [max(sheets, key=lambda sheet: len(_take_sample(sheet, source)) > 1)]
        if others := [sheet for sheet in sheets if sheet not in chosen]:
            message = "%s: reading %s, and not %s, where no column of text was found"
            logger.warning(message, source.name, _list_titles(chosen), _list_titles(others))
        for sheet in chosen:
            yield sheet.title if len(chosen) > 1 else None, _read_rows(sheet, source)


@contextmanager
def _open_sheets(source: Source) -> Iterator[list[Any]]:
    place = Location(source.name)
    if source.head_bytes.startswith(_OLD_OR_LOCKED):
        message = "is an old or a locked workbook; save it as .xlsx without a password, or as CSV"
        raise InputError(message, place)
    openpyxl = table_library("openpyxl")
    # Its warnings are about styles and other parts that are not read.
    warnings.filterwarnings("ignore", module="openpyxl")
    with open_seekable(source) as file:
        with explain_damage(source, "an Excel workbook"):
            size = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
            if size > MAX_UNPACKED_BYTES:
                message = f"unpacks to more than {MAX_UNPACKED_BYTES:,} bytes; save it as CSV"
                raise InputError(message, place)
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        if not sheets:
            raise InputError("the workbook has no sheet of cells", place)
        yield sheets


def _take_sample(sheet: Any, source: Source) -> list[Cells]:
    return [cells for cells, _ in islice(_read_rows(sheet, source), SAMPLE_ROWS) if cells]


def _has_text(sheet: Any, source: Source) -> bool:
    """Whether a sheet's header names the column of text, and rows follow it."""
    rows = _take_sample(sheet, source)
    index = find_header(rows, source.text_fields)
    if index is None or index == len(rows) - 1:
        return False
    return has_text_column(rows[index], source.text_fields)


def _list_titles(sheets: list[Any]) -> str:
    return ", ".join(repr(sheet.title) for sheet in sheets)


def _read_rows(sheet: Any, source: Source) -> Iterator[GridRow]:
    sheet.reset_dimensions()  # Many programs write wrong ones.
    with explain_damage(source, "an Excel workbook"):
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            values = list(map(_read_cell, cells[: count_cells(cells)]))
            yield values, Location(source.name, number)


def _read_cell(cell: Any) -> Any:
    if isinstance(cell, str):
        return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), cell)
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date()
    return cell


def _write(documents: Iterable[Document], target: Target) -> None:
    path = target.require_path("a file")
    table_library("openpyxl")
    with atomic_write(path, binary=True) as file, open_mention_table() as table:
        for document in documents:
            table.add(document)
            _check_size(table.size)
        write_workbook(table, file, "mentions")
        target.losses.update(table.losses)


def write_workbook(
    table: OutputTable, file: IO[bytes], title: str, keeps_numbers: bool = False
) -> None:
    """Writes a table as one sheet. Every cell is text, unless the sheet `keeps_numbers`."""
    openpyxl = table_library("openpyxl")
    _check_limits(table)
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    # A write-only sheet writes a row at once, so one cell for each column serves all rows.
    cells = [openpyxl.cell.WriteOnlyCell(sheet) for _ in table.columns]
    for cell in cells:
        cell.number_format = _TEXT_FORMAT
    sheet.append(list(map(_fill_cell, cells, table.columns)))
    kinds = enumerate(table.columns.values())
    texts = [index for index, kind in kinds if kind is str or not keeps_numbers]
    for row in table.rows():
        for index in texts:
            row[index] = _fill_cell(cells[index], row[index])
        sheet.append(row)
    book.save(file)


def _check_size(rows: int) -> None:
    if rows >= MAX_ROWS:
        raise _make_limit_error(f"a sheet holds {MAX_ROWS - 1:,} rows at most")


def _check_limits(table: OutputTable) -> None:
    """Refuses too many rows, and a cell that is too long, which openpyxl would truncate."""
    names = list(table.columns)
    for number, row in enumerate(chain([names], table.rows())):
        _check_size(number)
        for name, value in zip(names, row, strict=True):
            if isinstance(value, str) and _measure(value) > MAX_CELL_CHARACTERS:
                raise _make_limit_error(
                    f"a cell holds {MAX_CELL_CHARACTERS:,} characters at most, but a "
                    f"{name[:60]!r} in the row of {row[0]!r:.60} is longer"
                )


def _measure(text: str) -> int:
    """Returns the length of a cell as it is stored, in UTF-16 units."""
    return len(_escape(text).encode("utf-16-le")) // 2


def _escape(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda character: f"_x{ord(character[0]):04X}_", text)


def _fill_cell(cell: Any, value: Cell) -> Any:
    """Returns `cell` holding `value` as text."""
    cell.value = None if value is None else _escape(str(value))
    cell.data_type = "s"  # Or else `=A1` would be a formula, and `#N/A` an error.
    return cell


def _make_limit_error(limit: str) -> InputError:
    return InputError(f"in Excel, {limit}; write CSV or Parquet")


register_format(
    Format(
        name="excel",
        description="Excel (.xlsx): read as a record a row, written as a row a mention",
        detect=is_workbook,
        read=_read,
        write=_write,
        holds=HOLDS,
        takes_fields=True,
    )
)
