"""Parquet, read and written in batches."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.files import atomic_write
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.tables.columns import SAMPLE_ROWS, Row, choose_columns
from nested_structs.formats.tables.libraries import explain_damage, seekable, table_library
from nested_structs.formats.tables.mention_table import HOLDS, MentionRow, mention_rows
from nested_structs.formats.target import Target
from nested_structs.structures import Document, DocumentOrError

_ROWS_READ = 1_000
_ROWS_WRITTEN = 50_000
_NUMBERS = {"start_char": "int64", "end_char": "int64", "score": "float64", "depth": "int64"}


def _detect(source: Source) -> bool:
    """A line of prose may begin with the gene PAR1, but no control character follows it."""
    return source.head_bytes.startswith((b"PAR1\x15", b"PAR1\0"))


def _read(source: Source) -> Iterator[DocumentOrError]:
    rows = _rows(source)
    sample = list(islice(rows, SAMPLE_ROWS))
    if sample:
        columns = choose_columns(sample, source.text_fields, source.id_field, Location(source.name))
    for number, row in enumerate(chain(sample, rows), 1):
        try:
            yield columns.document(row, Location(source.name, number))
        except InputError as error:
            yield error


def _rows(source: Source) -> Iterator[Row]:
    parquet = table_library("pyarrow.parquet")
    with seekable(source) as file, explain_damage(source, "Parquet"):
        for batch in parquet.ParquetFile(file).iter_batches(_ROWS_READ):
            yield from batch.to_pylist()


def mention_schema() -> Any:
    """The Arrow schema of the table of mentions."""
    types = [(name, _NUMBERS.get(name, "string")) for name in MentionRow._fields]
    return table_library("pyarrow").schema(types)


def _write(documents: Iterable[Document], target: Target) -> None:
    path = target.require_path("a file")
    arrow, parquet = table_library("pyarrow"), table_library("pyarrow.parquet")
    schema = mention_schema()
    rows = mention_rows(documents)
    with atomic_write(path, binary=True) as file, parquet.ParquetWriter(file, schema) as writer:
        while batch := [row._asdict() for row in islice(rows, _ROWS_WRITTEN)]:
            writer.write_table(arrow.Table.from_pylist(batch, schema))


register_format(
    Format(
        name="parquet",
        description="Parquet: read as a record a row, written as a row a mention",
        detect=_detect,
        read=_read,
        write=_write,
        holds=HOLDS,
        takes_fields=True,
    )
)
