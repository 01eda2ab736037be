"""Writes documents in a format, and says what it could not hold."""

import os
from collections.abc import Iterable
from pathlib import Path

from nested_structs.errors import InputError
from nested_structs.files import STANDARD_STREAM, PathName
from nested_structs.formats.registry import get_format, known_formats
from nested_structs.formats.target import Target
from nested_structs.structures import Document

_SUFFIXES = {
    ".conll": "conll",
    ".conllu": "conllu",
    ".csv": "csv",
    ".parquet": "parquet",
    ".spacy": "docbin",
    ".tei": "tei",
    ".tsv": "tsv",
    ".xlsx": "excel",
}


def writable_formats() -> list[str]:
    """Returns the names of the formats that can be written."""
    return [name for name, format in known_formats().items() if format.write]


def choose_output_format(path: PathName) -> str:
    """Returns the name of the format that an output's suffix stands for, or else `jsonl`."""
    suffix = Path(os.fspath(path).lower().removesuffix(".gz")).suffix
    return _SUFFIXES.get(suffix, "jsonl")


def write_documents(
    documents: Iterable[Document], path: PathName, format: str | None = None
) -> dict[str, int]:
    """Writes documents atomically, and returns what the format left out, with counts.

    # Parameters

    documents : they are read once, as they are written.
    path : a file, for brat a folder, or `-` for standard output.
    format : the name of the format. Without it, the suffix of `path` chooses, or else `jsonl`.
    """
    chosen = get_format(format or choose_output_format(path))
    if chosen.write is None:
        raise InputError(f"{format} is only read; write one of: {', '.join(writable_formats())}")
    target = Target(None if os.fspath(path) == STANDARD_STREAM else Path(path))
    chosen.write(target.watch(documents, chosen.holds), target)
    return dict(target.losses)
