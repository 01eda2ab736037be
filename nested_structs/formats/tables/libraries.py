"""Call the libraries of the `tables` extra, which are slow to import and may be absent."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import IO

from nested_structs.errors import InputError, Location
from nested_structs.formats.source import Source


def table_library(name: str) -> ModuleType:
    """Imports a module, or says which extra to install."""
    try:
        return import_module(name)
    except ImportError as error:
        raise InputError(f"{error}; run: pip install 'nested_structs[tables]'") from None


def open_seekable(source: Source) -> IO[bytes]:
    """Opens the file itself; or a copy in memory of what comes from a pipe or out of gzip."""
    if source.path and source.path.is_file():
        file = source.path.open("rb")
        if file.read(2) == source.head_bytes[:2]:
            return file
        file.close()
    return io.BytesIO(source.bytes().read())


@contextmanager
def explain_damage(source: Source, kind: str) -> Iterator[None]:
    """Turns the errors of every class that these libraries raise for damage into `InputError`."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"cannot be read as {kind}: {error}", Location(source.name)) from None
