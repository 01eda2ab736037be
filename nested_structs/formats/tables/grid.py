"""Rows of cells, as a file of columns or a spreadsheet has them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, zip_longest
from statistics import median_high
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.source import Source
from nested_structs.formats.tables.columns import (
    MISSING_VALUES,
    SAMPLE_ROWS,
    choose_columns,
    has_text_column,
    holds_prose,
    is_usual_name,
)
from nested_structs.structures import DocumentOrError, Notice

Cells = Sequence[Any]
GridRow = tuple[Cells, Location]

_LONGEST_NAME_WORDS = 3
_NUMBER = re.compile(r"\d+")
_ROW_NUMBER = re.compile(r'^(?:"\d+"|\d+\t)', re.MULTILINE)  # Unlike the 1 of `1,2-diol`.
_SENTENCE = re.compile(r"\S+\s+\S+\s.*[.!।॥]\Z|(?:\S+\s+){8}", re.DOTALL)


def count_cells(cells: Cells) -> int:
    """Counts a row's cells, up to the last that holds something."""
    size = len(cells)
    while size and not _strip(cells[size - 1]):
        size -= 1
    return size


def find_header(rows: Sequence[Cells], text_fields: Sequence[str]) -> int | None:
    """Returns the index of the row that names the columns. A title or notes may stand above it."""
    usual = median_high([size for size in map(count_cells, rows) if size] or [1])
    for index, cells in enumerate(rows):
        filled = sum(bool(_strip(cell)) for cell in cells[1:]) + 1  # An index may have no name.
        is_full = count_cells(cells) >= usual and 2 * filled > usual
        if has_text_column(cells, text_fields) and (is_full or count_cells(cells) > 1):
            return index
        if is_full and not _strip(cells[0]).startswith(("# ", "```")):
            return index if _are_names(cells) else None
    return None


def _are_names(cells: Cells) -> bool:
    names = [name for name in map(_strip, cells) if name]
    words = [name for name in names if re.search(r"[^\W\d]", name) and not _SENTENCE.match(name)]
    return 2 * len(words) > len(names) and names[0] in words


@dataclass
class Table:
    """The rows below a header, each with its cells by name.

    Attributes:
        sample: A row of `None` for every column, and then the first rows.
    """

    sample: list[dict[str, Any]]
    rows: Iterator[tuple[dict[str, Any], Location] | InputError]
    _notices: list[Notice]

    def take_notices(self) -> list[Notice]:
        """Returns the notices about the table as a whole, the first time it is called."""
        notices, self._notices = self._notices, []
        return notices


def read_grid(
    rows: Iterable[GridRow | InputError], source: Source, ragged: bool = False
) -> Iterator[DocumentOrError]:
    """Yields a document for each row below the header."""
    table = name_cells(rows, source, ragged)
    place = Location(source.name)
    columns = choose_columns(table.sample, source.text_fields, source.id_field, place)
    # A sheet has no quotes that would tell a text from the placeholder of a missing one.
    prose = [name for name in columns.text if ragged and _is_prose(name, table.sample)]
    for row in table.rows:
        if isinstance(row, InputError):
            yield row
        else:
            cells, location = row
            cells |= {name: None for name in prose if cells.get(name) in MISSING_VALUES}
            document = columns.document(cells, location)
            document.notices += table.take_notices()
            yield document


def _is_prose(name: str, sample: list[dict[str, Any]]) -> bool:
    cells = [row.get(name) for row in sample]
    return holds_prose(name, [cell for cell in cells if cell not in MISSING_VALUES])


def name_cells(rows: Iterable[GridRow | InputError], source: Source, ragged: bool = False) -> Table:
    """Finds the header, and names the cells of each row below it.

    Unless rows may be `ragged`, a cell beyond the header shows that a text was split.
    """
    rows = iter(rows)
    first = list(islice(rows, SAMPLE_ROWS))
    grid = [() if isinstance(row, InputError) else row[0] for row in first]
    index = find_header(grid, source.text_fields)
    if index is None or _may_lack_header(grid[index:], source.text_fields):
        message = "no row names the columns; add one, or for a text a line give --format text"
        if index is not None:
            name = max(map(_strip, grid[index]), key=len)[:200]
            message += f". If {name!r} is the header, give it as --text-field"
        errors = (row for row in first if isinstance(row, InputError))
        raise next(errors, InputError(message, Location(source.name)))
    header = name_row_numbers(grid[index], list(filter(None, grid[index + 1 :])), source)
    names = _name_columns(header, grid[index:])
    sample = [dict.fromkeys(names.values())]
    sample += [_to_row(names, cells) for cells in grid[index + 1 :]]
    notices = []
    above = zip(first[:index], grid, strict=False)
    if count := sum(isinstance(row, InputError) or count_cells(cells) > 0 for row, cells in above):
        message = f"rows above the header are not read: {count}"
        notices.append(Notice("ignored", message, Location(source.name, 1)))
    body = chain(first[index + 1 :], rows)
    return Table(sample, _name_rows(body, header, names, ragged), notices)


def _name_rows(
    rows: Iterable[GridRow | InputError], header: Cells, names: dict[int, str], ragged: bool
) -> Iterator[tuple[dict[str, Any], Location] | InputError]:
    for row in rows:
        if isinstance(row, InputError):
            yield row
            continue
        cells, location = row
        size = count_cells(cells)
        if not ragged and size > len(header):
            message = f"the row has {size} cells for {len(header)} columns"
            yield InputError(f"{message}; is a text not in quotes?", location)
        # In a table of one column, a row of one empty cell is a record.
        elif (size or len(cells) == len(header) == 1) and cells != header:
            yield _to_row(names, cells), location


def name_row_numbers(header: Cells, body: Sequence[Cells], source: Source) -> Cells:
    """Returns the header, with an empty name first if R's `write.table` has numbered the rows."""
    is_numbered = all(
        len(cells) == len(header) + 1 and _strip(cells[0]).isdigit() for cells in body
    )
    # Otherwise the first name may be that of the numbers, and each text split in two.
    is_shifted = is_numbered and (
        has_text_column(header[:1]) or all(" " not in _strip(cells[1]) for cells in body)
    )
    return ["", *header] if body and is_shifted and _ROW_NUMBER.search(source.head) else header


def _may_lack_header(rows: Sequence[Cells], text_fields: Sequence[str]) -> bool:
    """Whether the first row may be a record: an item of a list, a text, or a code like the next."""
    header, *body = rows
    if text_fields or has_text_column(header):
        return False
    names = list(map(_strip, header))
    if len(names) == 1:
        items = [cells[0] for cells in body if cells]
        return len(names[0].split()) > 2 or not holds_prose(names[0], items)
    if any(map(is_usual_name, names)):
        return False
    codes = {_NUMBER.sub("0", _strip(cells[0])) for cells in body if cells}
    is_code = bool(_NUMBER.search(names[0])) and _NUMBER.sub("0", names[0]) in codes
    return is_code or any(len(name.split()) > _LONGEST_NAME_WORDS for name in names)


def _name_columns(header: Cells, rows: Sequence[Cells]) -> dict[int, str]:
    """Gives each column a name of its own. One with no name and no values is left out."""
    names: dict[int, str] = {}
    for index, name in enumerate(map(_strip, header)):
        if name or any(count_cells(cells[index : index + 1]) for cells in rows):
            is_free = name and name not in names.values()
            names[index] = name if is_free else f"{name or 'column'} {index + 1}"
    return names


def _to_row(names: dict[int, str], cells: Cells) -> dict[str, Any]:
    if len(cells) == len(names) and len(cells) - 1 == max(names):
        return dict(zip(names.values(), cells, strict=True))
    return {
        names.get(index) or f"column {index + 1}": cell
        for index, cell in zip_longest(range(max(len(cells), max(names) + 1)), cells)
        if index in names or _strip(cell)
    }


def _strip(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


Splitter = Callable[[str], list[str]]

# A spreadsheet writes the cell " as """", and never leaves it bare.
_QUOTED_QUOTE = re.compile(r'(?:^|[\t;,])""""(?:$|[\t;,])', re.MULTILINE)


def find_splitter(source: Source, fits: Callable[[Splitter], object]) -> Splitter | None:
    """Returns the first way to split lines that `fits`."""
    head = source.head
    marks = "\t" if "\t" in head else ";,"
    splitters: list[Splitter] = [partial(_split_csv, mark) for mark in marks if mark in head]
    is_quoted = '""""' in head and _QUOTED_QUOTE.search(head) and '\n"\t' not in head
    if marks == "\t" and not is_quoted:
        splitters.insert(0, split_plainly)
    else:
        splitters.append(split_plainly)
    return next(filter(fits, splitters), None)


def split_plainly(line: str) -> list[str]:
    """Splits at tabs, or in a line without them at spaces."""
    line = line.rstrip(" \t")
    if "\t" in line:
        cells = line.split("\t")
        return [cell.strip(" ") for cell in cells] if " " in line else cells
    return [cell for cell in line.split(" ") if cell] if line.strip() else []


def _split_csv(delimiter: str, line: str) -> list[str]:
    try:
        cells = [cell.strip(" ") for cell in next(csv.reader([line], delimiter=delimiter), [])]
    except csv.Error:
        return [line]
    while cells and not cells[-1]:
        cells.pop()
    return cells
