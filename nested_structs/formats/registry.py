"""What a format declares, and the table of formats."""

import difflib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points

from nested_structs.errors import InputError
from nested_structs.formats.source import Source
from nested_structs.formats.target import Target
from nested_structs.structures import Document

ENTRY_POINT_GROUP = "nested_structs.formats"


@dataclass(frozen=True, kw_only=True)
class Format:
    """A file format.

    Attributes:
        name: What `--format` and `--to` call it.
        description: A few words for `--help`.
        detect: Whether the file is in this format, judged by `source.head`, `source.head_lines`
            or `source.head_records`. It must be false of prose.
        read: The file's documents. It yields an `InputError` in the place of a bad record, and
            raises one where the rest of the file cannot be read.
        write: Writes documents to `target.open()`, and tells `target.lose` what it leaves out.
        holds: The parts of a document that `write` keeps, out of `target.PARTS`. The others are
            reported for it.
        pair: For a format of two files, the suffixes of the annotations, of the text and of any
            others that belong to them. Only the first is passed to `detect` and `read`.
        fallback: Whether it gives way to any other format that detects the file.
        takes_fields: Whether it heeds `source.text_fields` and `source.id_field`.
    """

    name: str
    description: str = ""
    detect: Callable[[Source], bool] = lambda source: False
    read: Callable[[Source], Iterable[Document | InputError]]
    write: Callable[[Iterable[Document], Target], None] | None = None
    holds: tuple[str, ...] = ("entities",)
    pair: tuple[str, ...] | None = None
    fallback: bool = False
    takes_fields: bool = False


_FORMATS: dict[str, Format] = {}


def register_format(format: Format) -> None:
    """Makes a format known to every command and dataset reader.

    # Parameters

    format : its name must be new.
    """
    if _FORMATS.setdefault(format.name, format) is not format:
        raise ValueError(f"a format named {format.name!r} is already registered")


def known_formats() -> dict[str, Format]:
    """Returns every format by name, with those of installed plugins."""
    _import_plugins()
    return dict(sorted(_FORMATS.items()))


def get_format(name: str) -> Format:
    """Returns the format of this name, or refuses the name with a list of the formats."""
    formats = known_formats()
    for spelling in (name, name.lower().replace("_", "-")):
        if spelling in formats:
            return formats[spelling]
    close = difflib.get_close_matches(name.lower(), formats, n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    raise InputError(f"there is no format {name!r}.{hint} The formats are: {', '.join(formats)}")


@cache
def _import_plugins() -> None:
    for entry_point in entry_points(group=ENTRY_POINT_GROUP):
        entry_point.load()
