"""CSV and TSV, with commas, tabs, semicolons or bars between the cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO

from nested_structs.formats.json_stream import looks_like_json
from nested_structs.formats.not_prose import detect_foreign_markup, is_binary
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.tables.columns import OutputTable, has_text_column, is_usual_name
from nested_structs.formats.tables.dialect import Sample, detect_dialect, split_rows, take_sample
from nested_structs.formats.tables.grid import read_grid
from nested_structs.formats.tables.mention_table import HOLDS, open_mention_table
from nested_structs.formats.target import Target
from nested_structs.structures import Document, DocumentOrError

_FORMULA = re.compile(r"[\t\r]|\s*[=+@-]")
_LABEL = re.compile(r"[\w.#/-]*(?: [\w.#/-]+)?")
_DIGIT = re.compile(r"\d")
_REGULAR = 0.9


def _detect(source: Source) -> bool:
    """Detects a table by its name; or else by its header, since prose has commas too."""
    if not source.head.strip() or is_binary(source):
        return False
    if looks_like_json(source.head) or detect_foreign_markup(source):
        return False
    has_suffix = source.suffix in (".csv", ".tsv")
    if has_suffix and not source.among_others:
        return True
    if (sample := take_sample(source)) is None:
        return False
    has_text = has_text_column(sample.header, source.text_fields)
    if has_text and (source.text_fields or has_suffix):
        return True
    if sum(bool(name.strip()) for name in sample.header) < 2 and not _has_index(sample):
        return False
    is_regular = sample.regularity >= _REGULAR
    if sample.dialect.is_spaced:
        return has_text and is_regular and not any(" " in name for name in sample.header)
    are_labels = all(map(_LABEL.fullmatch, sample.header))
    if has_text:
        full_rows = sum(len(cells) >= len(sample.header) for cells in sample.body)
        return is_regular or (are_labels and 2 * full_rows >= len(sample.body))
    is_table = is_regular and are_labels and len(sample.body) > 1 and not source.among_others
    return is_table and _has_evident_header(sample)


def _has_index(sample: Sample) -> bool:
    """Whether the first column is the unnamed one in which pandas and R number the rows."""
    return not sample.header[0] and all(cells[0].isdigit() for cells in sample.body)


def _has_evident_header(sample: Sample) -> bool:
    """Whether the first row has a usual name, or a word above a column of numbers or codes."""
    if any(map(is_usual_name, sample.header)):
        return True
    if sample.dialect.delimiter == "|":  # A bar ends a half-verse, which a number may follow.
        return False
    columns = zip(sample.header, *sample.body, strict=False)
    return not any(map(_DIGIT.search, sample.header)) and any(
        all(map(_DIGIT.search, cells)) and not any(" " in cell for cell in cells)
        for _, *cells in columns
    )


def _read(source: Source) -> Iterator[DocumentOrError]:
    return read_grid(split_rows(source.lines(), detect_dialect(source)), source)


def _read_tabs(source: Source) -> Iterator[DocumentOrError]:
    return read_grid(split_rows(source.lines(), detect_dialect(source, "\t")), source)


def _read_strictly(source: Source) -> Iterator[DocumentOrError]:
    dialect = replace(detect_dialect(source), has_quoting=True, trusts_quotes=True)
    return read_grid(split_rows(source.lines(), dialect), source)


def _write(documents: Iterable[Document], target: Target, delimiter: str = ",") -> None:
    if target.path and target.path.name.lower().removesuffix(".gz").endswith(".tsv"):
        delimiter = "\t"
    with target.open() as stream, open_mention_table(documents) as table:
        write_delimited(table, stream, target, delimiter)
        target.losses.update(table.losses)


def write_delimited(table: OutputTable, stream: IO[str], target: Target, delimiter: str) -> None:
    """Writes a table so that a spreadsheet takes none of its cells for a formula."""

    def keep_as_text(cell: str) -> str:
        target.lose("cells that look like a formula (now after a '; --to excel changes none)")
        return f"'{cell}"

    line_end = "\n" if delimiter == "\t" else "\r\n"  # For `cut` and `sort`; and by RFC 4180.
    writer = csv.writer(stream, delimiter=delimiter, lineterminator=line_end)
    writer.writerow(keep_as_text(n) if _FORMULA.match(n) else n for n in table.columns)
    texts = [index for index, kind in enumerate(table.columns.values()) if kind is str]
    for row in table.rows():
        for index in texts:
            if (cell := row[index]) and isinstance(cell, str) and _FORMULA.match(cell):
                row[index] = keep_as_text(cell)
        writer.writerow(row)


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
register_format(
    Format(
        name="tsv",
        description="as csv, with tabs between the cells",
        read=_read_tabs,
        write=partial(_write, delimiter="\t"),
        holds=HOLDS,
        takes_fields=True,
    )
)
register_format(
    Format(
        name="csv-strict",
        description="as csv, where a quoted cell may hold what looks like further rows",
        read=_read_strictly,
        takes_fields=True,
    )
)
