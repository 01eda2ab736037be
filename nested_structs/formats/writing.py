"""Write documents in a format, and say what it could not hold."""

import os
from collections.abc import Iterable
from pathlib import Path

from nested_structs.errors import InputError
from nested_structs.files import STANDARD_STREAM
from nested_structs.formats.registry import get_format, known_formats
from nested_structs.formats.target import Target
from nested_structs.structures import Document


def writable_formats() -> list[str]:
    return [name for name, format in known_formats().items() if format.write]


def write_documents(
    documents: Iterable[Document], path: str | os.PathLike[str], format: str = "jsonl"
) -> dict[str, int]:
    """Write to `path`, or for `-` to standard output. Returns what was left out, with counts."""
    chosen = get_format(format)
    if chosen.write is None:
        raise InputError(f"{format} is only read; write one of: {', '.join(writable_formats())}")
    target = Target(None if os.fspath(path) == STANDARD_STREAM else Path(path))
    chosen.write(target.watch(documents, chosen.holds), target)
    return dict(target.losses)
