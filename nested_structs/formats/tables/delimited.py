"""CSV and TSV, with commas, tabs, semicolons or bars between the cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from nested_structs.errors import InputError, Location
from nested_structs.files import MAX_RECORD_CHARACTERS
from nested_structs.formats.json_stream import looks_like_json
from nested_structs.formats.not_prose import foreign_markup
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.tables.columns import SAMPLE_ROWS, names_a_text
from nested_structs.formats.tables.grid import Cells, GridRow, find_header, read_grid, width
from nested_structs.formats.tables.mention_table import HOLDS, MentionRow, mention_rows
from nested_structs.formats.target import Target
from nested_structs.structures import Document, DocumentOrError

_DELIMITERS = "\t,;|"
_ONE_COLUMN = "\x1f"
_FORMULA = re.compile(r"[\t\r]|\s*[=+@-]")
_LABEL = re.compile(r"[\w.#/-]*(?: [\w.#/-]+)?")
_CODE_FENCE = ["```"]
_MOST = 0.9


class _Layout(NamedTuple):
    """A way to cut the first lines."""

    names_a_text: bool
    regularity: float
    """The share of rows with as many cells as the header."""
    rows: int
    header: Cells
    delimiter: str
    is_spaced: bool
    """Whether a space follows each delimiter."""


def _detect(source: Source) -> bool:
    """By its name; or else by a header, since prose has commas too."""
    head = source.head
    if not head.strip() or looks_like_json(head) or foreign_markup(source):
        return False
    if "\0" in head[:20] or head.startswith("%PDF"):
        return False
    is_named_so = source.name.lower().removesuffix(".gz").endswith((".csv", ".tsv"))
    if is_named_so and not source.among_others:
        return True
    if (layout := _layout(source)) is None:
        return False
    if layout.names_a_text and (source.text_fields or is_named_so):
        return True
    is_table = len(layout.header) > 1 and layout.rows > 0 and layout.regularity >= _MOST
    if layout.is_spaced:
        return is_table and layout.names_a_text and all(" " not in cell for cell in layout.header)
    are_labels = len(layout.header) > 1 and all(map(_LABEL.fullmatch, layout.header))
    if layout.names_a_text:
        return is_table or are_labels
    return is_table and are_labels and layout.rows > 1 and not source.among_others


def _layout(source: Source) -> _Layout | None:
    """The best layout with several columns, or else that with one."""
    delimiters = [*(mark for mark in _DELIMITERS if mark in source.head), _ONE_COLUMN]
    layouts = filter(None, (_tried(source, delimiter) for delimiter in delimiters))
    return max(layouts, key=lambda each: (*each[:2], len(each.header)), default=None)


def _tried(source: Source, delimiter: str, is_spaced: bool = False) -> _Layout | None:
    lines = [(line, Location(source.name)) for line in source.head_lines[:SAMPLE_ROWS]]
    grid = [row[0] for row in _rows(lines, delimiter, is_spaced) if not isinstance(row, InputError)]
    index = find_header(grid, source.text_fields)
    if index is None or (len(grid[index]) == 1 and delimiter != _ONE_COLUMN):
        return None
    header, body = grid[index], [cells for cells in grid[index + 1 :] if width(cells)]
    if not is_spaced and any(cell.startswith(" ") for cell in header[1:]):
        return _tried(source, delimiter, is_spaced=True)
    regular = sum(len(cells) == len(header) for cells in body) / max(len(body), 1)
    is_known = names_a_text(header, source.text_fields)
    fit = regular if len(header) > 1 else -1
    return _Layout(is_known, fit, len(body), header, delimiter, is_spaced)


def _rows(
    lines: Iterable[tuple[str, Location]], delimiter: str, is_spaced: bool
) -> Iterator[GridRow | InputError]:
    """Each row, and the line on which it starts."""
    csv.field_size_limit(MAX_RECORD_CHARACTERS)
    taken: list[tuple[str, Location]] = []

    def take() -> Iterator[str]:
        for line, location in lines:
            taken.append((line, location))
            yield f"{line}\n"

    reader = csv.reader(take(), delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    while True:
        try:
            cells = next(reader, None)
        except csv.Error as error:
            if delimiter in ("\t", _ONE_COLUMN):  # Most programs write these without quoting.
                yield from ((line.split(delimiter), location) for line, location in taken)
            else:
                message = f"the row from here to line {taken[-1][1].line} is not CSV ({error})"
                yield InputError(f"{message}; check its quotes", taken[0][1])
        else:
            if cells is None:
                return
            if cells != _CODE_FENCE:
                yield cells, taken[0][1]
        taken.clear()


def _read(source: Source) -> Iterator[DocumentOrError]:
    layout = _layout(source)
    delimiter = layout.delimiter if layout else "\t" if "\t" in source.head else ","
    return read_grid(_rows(source.lines(), delimiter, bool(layout and layout.is_spaced)), source)


def _write(documents: Iterable[Document], target: Target) -> None:
    def as_text(cell: Any) -> Any:
        if not isinstance(cell, str) or not _FORMULA.match(cell):
            return cell
        target.lose("cells that a spreadsheet would take for a formula (now after a ')")
        return f"'{cell}"

    with target.open() as stream:
        writer = csv.writer(stream)
        writer.writerow(MentionRow._fields)
        writer.writerows(map(as_text, row) for row in mention_rows(documents))


register_format(
    Format(
        name="csv",
        description="CSV and TSV: read as a record a row, written as a row a mention",
        detect=_detect,
        read=_read,
        write=_write,
        holds=HOLDS,
        fallback=True,
        takes_fields=True,
    )
)
