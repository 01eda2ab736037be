"""Rows of cells, as a file of columns or a spreadsheet has them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, zip_longest
from statistics import median_high
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.source import Source
from nested_structs.formats.tables.columns import SAMPLE_ROWS, choose_columns, names_a_text
from nested_structs.structures import DocumentOrError, Notice

Cells = Sequence[Any]
GridRow = tuple[Cells, Location]

_SENTENCE = re.compile(r"\S+\s+\S+\s.*[.!।॥]\Z|(?:\S+\s+){8}", re.DOTALL)


def width(cells: Cells) -> int:
    """How many cells there are, up to the last that holds something."""
    return next((n for n in range(len(cells), 0, -1) if _name(cells[n - 1])), 0)


def find_header(rows: Sequence[Cells], text_fields: Sequence[str]) -> int | None:
    """Which of a table's first rows names its columns. A title or notes may stand above it."""
    usual = median_high([size for size in map(width, rows) if size] or [1])
    for index, cells in enumerate(rows):
        filled = sum(bool(_name(cell)) for cell in cells[1:]) + 1  # An index may have no name.
        is_full = width(cells) >= usual and 2 * filled > usual
        if names_a_text(cells, text_fields) and (is_full or width(cells) > 1):
            return index
        if is_full and not _name(cells[0]).startswith(("# ", "```")):
            return index if _are_names(cells) else None
    return None


def _are_names(cells: Cells) -> bool:
    names = [name for name in map(_name, cells) if name]
    words = [name for name in names if re.search(r"[^\W\d]", name) and not _SENTENCE.match(name)]
    return 2 * len(words) > len(names) and names[0] in words


def read_grid(
    rows: Iterable[GridRow | InputError], source: Source, ragged: bool = False
) -> Iterator[DocumentOrError]:
    """Unless rows may be `ragged`, a cell beyond the header shows that a text was cut."""
    rows = iter(rows)
    first = list(islice(rows, SAMPLE_ROWS))
    grid = [() if isinstance(row, InputError) else row[0] for row in first]
    index = find_header(grid, source.text_fields)
    if index is None:
        message = "no row names the columns; add one, or for a text a line give --format text"
        errors = (row for row in first if isinstance(row, InputError))
        raise next(errors, InputError(message, Location(source.name)))
    header = grid[index]
    names = _column_names(header, grid[index:])
    sample = [dict.fromkeys(names.values()), *(_row(names, cells) for cells in grid[index + 1 :])]
    columns = choose_columns(sample, source.text_fields, source.id_field, Location(source.name))
    above = sum(width(cells) > 0 for cells in grid[:index])
    message = f"{above} rows above the header are not read"
    notices = [Notice("ignored", message, Location(source.name, 1))] if above else []
    for row in chain(first[index + 1 :], rows):
        if isinstance(row, InputError):
            yield row
            continue
        cells, location = row
        if not ragged and width(cells) > len(header):
            message = f"the row has {width(cells)} cells for {len(header)} columns"
            yield InputError(f"{message}; is a text not in quotes?", location)
        # In a table of one column, a row of one empty cell is a record.
        elif (width(cells) or len(cells) == len(header) == 1) and cells != header:
            document = columns.document(_row(names, cells), location)
            document.notices += notices
            notices = []
            yield document


def _column_names(header: Cells, rows: Sequence[Cells]) -> dict[int, str]:
    """A name of its own for each column. One with no name and no values is left out."""
    names: dict[int, str] = {}
    for index, name in enumerate(map(_name, header)):
        if name or any(width(cells[index : index + 1]) for cells in rows):
            is_free = name and name not in names.values()
            names[index] = name if is_free else f"{name or 'column'} {index + 1}"
    return names


def _row(names: dict[int, str], cells: Cells) -> dict[str, Any]:
    return {
        names.get(index) or f"column {index + 1}": cell
        for index, cell in zip_longest(range(max(len(cells), max(names) + 1)), cells)
        if index in names or _name(cell)
    }


def _name(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


Splitter = Callable[[str], list[str]]

# A spreadsheet writes the cell " as """", and never leaves it bare.
_QUOTED_QUOTE = re.compile(r'(?:^|[\t;,])""""(?:$|[\t;,])', re.MULTILINE)


def find_splitter(source: Source, fits: Callable[[Splitter], object]) -> Splitter | None:
    """The first way to split lines that `fits`."""
    head = source.head
    marks = "\t" if "\t" in head else ";,"
    splitters: list[Splitter] = [partial(_split_csv, mark) for mark in marks if mark in head]
    is_quoted = '""""' in head and _QUOTED_QUOTE.search(head) and '\n"\t' not in head
    splitters.insert(0 if marks == "\t" and not is_quoted else len(splitters), split_plainly)
    return next(filter(fits, splitters), None)


def split_plainly(line: str) -> list[str]:
    """At tabs, or in a line without them at spaces."""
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
