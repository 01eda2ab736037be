"""Writes any table, in the format that the name of its file says."""

import os
from pathlib import Path

from nested_structs.errors import InputError, Location
from nested_structs.files import STANDARD_STREAM, PathName, atomic_write, check_is_no_folder
from nested_structs.formats.tables.columns import OutputTable
from nested_structs.formats.tables.delimited import write_delimited
from nested_structs.formats.tables.excel import write_workbook
from nested_structs.formats.tables.libraries import table_library
from nested_structs.formats.tables.parquet import write_parquet
from nested_structs.formats.target import Target
from nested_structs.structures.fields import to_json

_LIBRARIES = {".xlsx": "openpyxl", ".parquet": "pyarrow"}
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", "")


def check_table_path(path: PathName) -> None:
    """Raises `InputError` unless `write_table` can write a file of this name."""
    check_is_no_folder(path)
    if (library := _LIBRARIES.get(Path(path).suffix.lower())) is not None:
        table_library(library)
    elif _get_suffix(path) not in _TEXT_SUFFIXES:
        message = "a table's name must end in .csv, .tsv, .xlsx, .parquet or .jsonl"
        raise InputError(message, Location(os.fspath(path)))


def write_table(table: OutputTable, path: PathName, title: str) -> int:
    """Writes a table atomically, and returns how many cells were marked as being no formula.

    # Parameters

    table : its columns and rows.
    path : a file whose suffix names its format. Without one, and for `-`, tabs part the cells.
    title : the name of a workbook's sheet.
    """
    check_table_path(path)
    target, suffix = Target(None if path == STANDARD_STREAM else Path(path)), _get_suffix(path)
    if suffix in _LIBRARIES:
        with atomic_write(path, binary=True) as file:
            if suffix == ".xlsx":
                write_workbook(table, file, title, keeps_numbers=True)
            else:
                write_parquet(table, file)
        return 0
    with target.open() as stream:
        if suffix == ".jsonl":
            names = list(table.columns)
            for row in table.rows():
                stream.write(to_json(dict(zip(names, row, strict=True))) + "\n")
        else:
            write_delimited(table, stream, target, "," if suffix == ".csv" else "\t")
    return target.losses.total()


def _get_suffix(path: PathName) -> str:
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix
