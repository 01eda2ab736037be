"""Splits the lines of a CSV or TSV file into rows of cells, so that no quote swallows a row."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from nested_structs.errors import InputError, Location
from nested_structs.files import MAX_RECORD_CHARACTERS, Line
from nested_structs.formats.source import Source
from nested_structs.formats.tables.columns import (
    MISSING_VALUES,
    SAMPLE_ROWS,
    has_text_column,
    holds_prose,
)
from nested_structs.formats.tables.grid import (
    Cells,
    GridRow,
    count_cells,
    find_header,
    name_row_numbers,
)

logger = logging.getLogger(__name__)

ONE_COLUMN = "\x1f"
"""The delimiter of a table that has none."""

_DELIMITERS = "\t,;|"
_CODE = re.compile(r"[^\s\d]*\d\S*")
_CODE_FENCE = ["```"]
_IF_QUOTES_ARE_RIGHT = "if it really is one cell, give --format csv-strict"


@dataclass(frozen=True)
class Dialect:
    """How a table is written.

    Attributes:
        width: The number of columns, or 0 while that is not known.
        is_spaced: Whether a space follows each delimiter.
        has_quoting: False where quotes are characters like any other.
        trusts_quotes: Whether a quoted cell may hold what looks like further rows.
        missing: The columns in which an unquoted `NA`, or the like, is a missing value.
    """

    delimiter: str
    width: int = 0
    is_spaced: bool = False
    has_quoting: bool = True
    trusts_quotes: bool = False
    missing: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Sample:
    """A table's header and first rows, as one dialect splits them."""

    dialect: Dialect
    header: Cells
    body: Sequence[Cells]
    header_line: str

    @property
    def regularity(self) -> float:
        """The share of rows that have as many cells as the header."""
        return sum(len(cells) == len(self.header) for cells in self.body) / max(len(self.body), 1)


def take_sample(source: Source, delimiters: str = _DELIMITERS) -> Sample | None:
    """Returns the first rows, split at the delimiter that fits best; `None` without a header."""

    def rank(sample: Sample) -> tuple[bool, bool, float, int]:
        has_text = has_text_column(sample.header, source.text_fields)
        return has_text, len(sample.header) > 1, sample.regularity, len(sample.header)

    present = [delimiter for delimiter in delimiters if delimiter in source.head]
    samples = (_split_head(source, Dialect(delimiter)) for delimiter in [*present, ONE_COLUMN])
    return max(filter(None, samples), key=rank, default=None)


def detect_dialect(source: Source, delimiters: str = _DELIMITERS) -> Dialect:
    """Returns the dialect of a file that is known to be a table."""
    sample = take_sample(source, delimiters)
    if sample is None:
        return Dialect("\t" if "\t" in source.head else ",")
    dialect = replace(sample.dialect, width=len(sample.header), missing=_find_missing(sample))
    if dialect.delimiter == "\t" and _has_bare_quotes(source, sample):
        return replace(dialect, has_quoting=False)
    return dialect


def split_rows(lines: Iterable[Line], dialect: Dialect) -> Iterator[GridRow | InputError]:
    """Yields each row with the place where it starts, or an error in the place of a bad one."""
    csv.field_size_limit(MAX_RECORD_CHARACTERS)
    lines = iter(lines)
    has_warned = False
    again: Line | None = None
    while first := again or next(lines, None):
        again = None
        line, location = first
        if '"' not in line or not dialect.has_quoting:
            if (plain := _split_unquoted(line, dialect)) != _CODE_FENCE:
                yield plain, location
            continue
        cells, taken = _parse_row(first, lines, dialect)
        if cells is not None and not _hides_rows(cells, taken, dialect):
            yield _blank_missing(cells, taken, dialect), location
            continue
        if cells is None and len(taken) > 1 and _starts_row(taken[-1][0], dialect):
            again = taken.pop()  # Its quote may well open a sound cell.
        if not _may_lack_quoting(taken, dialect, is_valid=cells is not None):
            yield from _refuse_row(taken, dialect, is_valid=cells is not None)
            continue
        if cells is not None and not has_warned:
            message = "%s: a quote here is read as text, since it would join several cells; %s"
            logger.warning(message, location, _IF_QUOTES_ARE_RIGHT)
            has_warned = True
        yield from ((_split_unquoted(text, dialect), place) for text, place in taken)


def _split_head(source: Source, dialect: Dialect) -> Sample | None:
    numbered = enumerate(source.head_lines[:SAMPLE_ROWS], 1)
    lines = [(line, Location(source.name, number)) for number, line in numbered]
    rows = [row for row in split_rows(lines, dialect) if not isinstance(row, InputError)]
    index = find_header([cells for cells, _ in rows], source.text_fields)
    if index is None:
        return None
    header, location = rows[index]
    if not dialect.is_spaced and any(cell.startswith(" ") for cell in header[1:]):
        return _split_head(source, replace(dialect, is_spaced=True))
    is_verse = dialect.delimiter == "|" and count_cells(header) == 1
    if is_verse or (len(header) == 1 and dialect.delimiter != ONE_COLUMN):
        return None
    body = [cells for cells, _ in rows[index + 1 :] if count_cells(cells)]
    header = name_row_numbers(header, body, source)
    return Sample(dialect, header, body, source.head_lines[(location.line or 1) - 1])


def _has_bare_quotes(source: Source, sample: Sample) -> bool:
    """Whether a TSV file quotes no cells: a program that does would have quoted `a 2" needle`."""
    rows = [line.split("\t") for line in source.head_lines if '"' in line]
    if '"' in sample.header_line or any(len(cells) != len(sample.header) for cells in rows):
        return False
    cells = [cell for cells in rows for cell in cells]
    is_bare = any('"' in cell.replace('""', "")[1:-1] for cell in cells)
    return is_bare and not any(cell.startswith('"') and '""' in cell for cell in cells)


def _find_missing(sample: Sample) -> frozenset[int]:
    """Where every string is quoted, any column; else only prose, since NA is also a protein."""
    columns = range(len(sample.header))
    if all(f'"{name}"' in sample.header_line for name in sample.header if name):
        return frozenset(columns)

    def is_prose(index: int) -> bool:
        cells = (cell for cells in sample.body for cell in cells[index : index + 1])
        return holds_prose(
            sample.header[index], [cell for cell in cells if cell not in MISSING_VALUES]
        )

    return frozenset(filter(is_prose, columns))


def _split_unquoted(line: str, dialect: Dialect) -> Cells:
    cells = line.split(dialect.delimiter) if line else []
    if dialect.is_spaced:
        cells = [cell.lstrip(" ") for cell in cells]
    if MISSING_VALUES.isdisjoint(cells):
        return cells
    return [
        None if cell in MISSING_VALUES and index in dialect.missing else cell
        for index, cell in enumerate(cells)
    ]


def _parse_row(
    first: Line, rest: Iterable[Line], dialect: Dialect
) -> tuple[list[str] | None, list[Line]]:
    """Returns one row's cells, or `None` if its quotes are wrong; and the lines that it took."""
    taken = []

    def take() -> Iterator[str]:
        for line in chain([first], rest):
            taken.append(line)
            yield f"{line[0]}\n"

    reader = csv.reader(
        take(), delimiter=dialect.delimiter, skipinitialspace=dialect.is_spaced, strict=True
    )
    try:
        return next(reader), taken
    except csv.Error:
        return None, taken


def _blank_missing(cells: list[str], taken: list[Line], dialect: Dialect) -> Cells:
    """Replaces each unquoted missing value with `None`. `csv` does not say what was quoted."""
    if MISSING_VALUES.isdisjoint(cells):
        return cells
    written, position = "\n".join(line for line, _ in taken), 0
    row: list[str | None] = []
    for index, cell in enumerate(cells):
        while dialect.is_spaced and written.startswith(" ", position):
            position += 1
        is_quoted = written.startswith('"', position)
        position += len(cell) + 1 + (cell.count('"') + 2 if is_quoted else 0)
        is_missing = cell in MISSING_VALUES and not is_quoted and index in dialect.missing
        row.append(None if is_missing else cell)
    return row


def _hides_rows(cells: list[str], taken: list[Line], dialect: Dialect) -> bool:
    """Whether two stray quotes seem to have joined cells or rows."""
    if dialect.trusts_quotes:
        return False
    if len(taken) == 1:
        is_short = dialect.delimiter == "\t" and len(cells) < dialect.width
        return is_short and taken[0][0].count("\t") + 1 == dialect.width
    lines = [line for line, _ in taken if line.strip()]
    rows = [_starts_row(line, dialect) for line in lines]
    if len(cells) == dialect.width:
        if any('""' in line for line in lines):  # Only a program that quotes cells doubles quotes.
            return False
        # Rows resemble each other in a column that the quote has not taken in.
        outer = -1 if "\n" in cells[0] else 0
        if _is_code(cells[outer]):
            rows = [
                is_row and _is_code(line.split(dialect.delimiter)[outer])
                for is_row, line in zip(rows, lines, strict=True)
            ]
    return rows[0] and 2 * sum(rows[1:]) >= len(rows)


def _is_code(cell: str) -> bool:
    """Whether a cell is a number or an identifier, such as `PMC12`, and so no piece of prose."""
    return _CODE.fullmatch(cell.strip(' "')) is not None


def _starts_row(line: str, dialect: Dialect) -> bool:
    """Whether a line has a row's delimiters, and not only those of `so, 2,4-D` or `1,000 mg`."""
    if dialect.width < 2 or line.count(dialect.delimiter) < dialect.width - 1:
        return False
    if dialect.delimiter == "\t":
        return True
    mark = re.escape(dialect.delimiter)
    if dialect.is_spaced:
        return re.match(rf"\S*\d{mark} ", line) is not None
    # In prose a space follows a comma, unless it is within a number or a chemical's name.
    plain = re.sub(rf"\d{mark}(?:\d\d?['′]?-|\d{{3}} )", "", line)
    return len(re.findall(rf"{mark}(?! )", plain)) >= dialect.width - 1


def _may_lack_quoting(taken: list[Line], dialect: Dialect, is_valid: bool) -> bool:
    """Whether lines can be split with their quotes as text, as most programs write TSV."""
    if dialect.delimiter == ONE_COLUMN:
        return True
    if dialect.delimiter != "\t":
        return False
    lines = (line for line, _ in taken if line.strip())
    return not is_valid or all(line.count("\t") + 1 == dialect.width for line in lines)


def _refuse_row(
    taken: list[Line], dialect: Dialect, is_valid: bool
) -> Iterator[GridRow | InputError]:
    """Yields an error for a row with a stray quote, and then the rows that the quote took in."""
    (_, first), (_, last) = taken[0], taken[-1]
    if is_valid:
        cause = f"a quote here closes on line {last.line}, which would make one row of several"
        fix = f'put a cell that holds " in quotes, and double its own; {_IF_QUOTES_ARE_RIGHT}'
        yield InputError(f"{cause}; {fix}", first)
    else:
        place = "the row" if first == last else f"the row from here to line {last.line}"
        yield InputError(f"{place} is not CSV; check its quotes", first)
    for line in taken[1:]:
        if _starts_row(line[0], dialect):
            yield from split_rows([line], dialect)
