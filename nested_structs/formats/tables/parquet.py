"""Parquet, read and written in batches."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from nested_structs.errors import InputError, Location
from nested_structs.files import atomic_write
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.tables.columns import SAMPLE_ROWS, OutputTable, Row, choose_columns
from nested_structs.formats.tables.libraries import explain_damage, open_seekable, table_library
from nested_structs.formats.tables.mention_table import (
    HOLDS,
    NUMBER_COLUMNS,
    MentionRow,
    open_mention_table,
)
from nested_structs.formats.target import Target
from nested_structs.structures import Document, DocumentOrError

_ROWS_READ = 1_000
_ROWS_WRITTEN = 50_000
_ARROW_TYPES = {str: "string", int: "int64", float: "float64", bool: "bool"}


def is_parquet(source: Source) -> bool:
    """Detects the magic number and a control character, since prose may begin with PAR1 too."""
    return source.head_bytes.startswith((b"PAR1\x15", b"PAR1\0"))


def _read(source: Source) -> Iterator[DocumentOrError]:
    rows = read_parquet_rows(source)
    sample = list(islice(rows, SAMPLE_ROWS))
    if sample:
        columns = choose_columns(sample, source.text_fields, source.id_field, Location(source.name))
    for number, row in enumerate(chain(sample, rows), 1):
        try:
            yield columns.document(row, Location(source.name, number))
        except InputError as error:
            yield error


def read_parquet_rows(source: Source) -> Iterator[Row]:
    """Yields each row, with its cells by name."""
    parquet = table_library("pyarrow.parquet")
    with open_seekable(source) as file, explain_damage(source, "Parquet"):
        for batch in parquet.ParquetFile(file).iter_batches(_ROWS_READ):
            yield from batch.to_pylist()


def mention_schema() -> Any:
    """Returns the Arrow schema of a `MentionRow`."""
    return _make_schema({name: NUMBER_COLUMNS.get(name, str) for name in MentionRow._fields})


def _make_schema(columns: dict[str, type]) -> Any:
    types = [(name, _ARROW_TYPES[kind]) for name, kind in columns.items()]
    return table_library("pyarrow").schema(types)


def _write(documents: Iterable[Document], target: Target) -> None:
    path = target.require_path("a file")
    table_library("pyarrow")
    with atomic_write(path, binary=True) as file, open_mention_table(documents) as table:
        write_parquet(table, file)
        target.losses.update(table.losses)


def write_parquet(table: OutputTable, file: IO[bytes]) -> None:
    """Writes a table, with a type for each column."""
    arrow, parquet = table_library("pyarrow"), table_library("pyarrow.parquet")
    schema, rows = _make_schema(table.columns), table.rows()
    with parquet.ParquetWriter(file, schema) as writer:
        while batch := list(islice(rows, _ROWS_WRITTEN)):
            writer.write_table(arrow.table(list(zip(*batch, strict=True)), schema=schema))


register_format(
    Format(
        name="parquet",
        description="Parquet: read as a record a row, written as a row a mention",
        detect=is_parquet,
        read=_read,
        write=_write,
        holds=HOLDS,
        takes_fields=True,
    )
)
