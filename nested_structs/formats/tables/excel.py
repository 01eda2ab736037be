"""Excel workbooks. One sheet is read, and of a formula its last value."""

import logging
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.tables.columns import SAMPLE_ROWS, names_a_text
from nested_structs.formats.tables.grid import GridRow, read_grid, width
from nested_structs.formats.tables.libraries import explain_damage, seekable, table_library
from nested_structs.structures import DocumentOrError

logger = logging.getLogger(__name__)

MAX_UNPACKED_BYTES = 2_000_000_000
_OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"


def _detect(source: Source) -> bool:
    if source.among_others and not source.text_fields:
        return False
    is_named_so = source.name.lower().endswith((".xlsx", ".xlsm", ".xls"))
    if source.head_bytes.startswith(b"PK\3\4"):
        return is_named_so or b"xl/work" in source.head_bytes
    return is_named_so and source.head_bytes.startswith(_OLD_OR_LOCKED)


def _read(source: Source) -> Iterator[DocumentOrError]:
    if source.head_bytes.startswith(_OLD_OR_LOCKED):
        message = "is an old or a locked workbook; save it as .xlsx without a password, or as CSV"
        raise InputError(message, Location(source.name))
    openpyxl = table_library("openpyxl")
    # Its warnings are about styles and other parts that are not read.
    warnings.filterwarnings("ignore", module="openpyxl")
    with seekable(source) as file:
        with explain_damage(source, "an Excel workbook"):
            if (
                sum(part.file_size for part in zipfile.ZipFile(file).infolist())
                > MAX_UNPACKED_BYTES
            ):
                message = f"unpacks to more than {MAX_UNPACKED_BYTES:,} bytes; save it as CSV"
                raise InputError(message, Location(source.name))
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            sheet = max(sheets, key=lambda sheet: _promise(sheet, source))
        if others := [repr(other.title) for other in sheets if other is not sheet]:
            message = "%s: the sheet %r is read, and not %s"
            logger.warning(message, source.name, sheet.title, ", ".join(others))
        yield from read_grid(_rows(sheet, source), source, ragged=True)


def _promise(sheet: Any, source: Source) -> tuple[bool, bool]:
    """Whether a sheet has the column of text, and whether it has two rows."""
    rows = [cells for cells, _ in islice(_rows(sheet, source), SAMPLE_ROWS) if width(cells)]
    return any(names_a_text(cells, source.text_fields) for cells in rows), len(rows) > 1


def _rows(sheet: Any, source: Source) -> Iterator[GridRow]:
    sheet.reset_dimensions()  # Many programs write wrong ones.
    with explain_damage(source, "an Excel workbook"):
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            yield list(map(_value, cells[: width(cells)])), Location(source.name, number)


def _value(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell.replace("_x000D_", "\r")
    return cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell


register_format(
    Format(
        name="excel",
        description="Excel (.xlsx): a record a row",
        detect=_detect,
        read=_read,
        takes_fields=True,
    )
)
