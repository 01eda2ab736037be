"""What a recipe is asked for and gives back, and the split lists that several recipes use."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from nested_structs.errors import InputError, Location
from nested_structs.files import open_text
from nested_structs.formats import Format, Source, known_formats
from nested_structs.structures import Document

logger = logging.getLogger(__name__)

T = TypeVar("T")
Splits = Mapping[str, Iterable[Document]]
"""The records of each file to write, by the file's name without `.jsonl`.

Each is read once, in this order, while `Request.scratch` still exists; so it may be a stream.
"""

SPLITS = ("train", "dev", "test")
_DOCUMENT_SUFFIXES = (".apf.xml", ".xml", ".sgm", ".tsv", ".ann", ".txt")


@dataclass(frozen=True)
class Request:
    """`scratch` is a folder for downloads. `source` and `lists` are `--from` and `--splits`."""

    scratch: Path
    source: Path | None = None
    lists: Path | None = None
    raw_text: bool = False
    coordinations: bool = False


@dataclass(frozen=True)
class Corpus:
    """A recipe, and what `nested-structs prepare` must know to offer it."""

    prepare: Callable[[Request], Splits]
    title: str
    """Completes "This needs ..."."""
    help: str
    ldc: str | None = None
    """The LDC's catalogue numbers, for a corpus that cannot be downloaded."""
    lists: Literal["none", "optional", "required"] = "none"
    """Whether it takes `--splits`."""
    pos: Literal["none", "optional", "advised", "default"] = "none"
    """Whether it takes `--pos-model`, and how much its configs depend on the tags."""
    has_raw_text: bool = False
    has_coordinations: bool = False
    from_file: bool = False
    """Whether `--from` may be a file, as well as a folder."""


def read_file(path: Path, format: str | Format, name: str | None = None) -> Iterator[Document]:
    """Yields a file's documents, without summing up their notices. Messages call it `name`."""
    chosen = known_formats()[format] if isinstance(format, str) else format
    with open_text(path) as file:
        file.name = name or file.name
        for record in chosen.read(Source(file, path)):
            if isinstance(record, InputError):
                raise record
            yield record


def to_document_name(path: str) -> str:
    """Returns the document that a line of a split list, or a file, stands for."""
    name = path.replace("\\", "/").rpartition("/")[2]
    return next((name.removesuffix(s) for s in _DOCUMENT_SUFFIXES if name.endswith(s)), name)


def find_list_file(folder: Path, split: str) -> Path | None:
    """Returns a folder's list of one split's documents."""
    files = (folder / f"{split}{suffix}" for suffix in (".txt", ".ids", ""))
    return next((file for file in files if file.is_file()), None)


def read_lists(folder: Path) -> dict[str, dict[str, Location]]:
    """Reads each split's document names in order, with the lines that list them."""
    lists: dict[str, dict[str, Location]] = {}
    seen: dict[str, Location] = {}
    for split in SPLITS:
        path = find_list_file(folder, split)
        if path is None:
            message = f"needs {split}.txt, with the name of a document on each line"
            raise InputError(message, Location(str(folder)))
        lists[split] = {}
        with open_text(path) as file:
            for line, location in file.lines():
                if name := to_document_name(line.strip()):
                    if name in seen:
                        raise InputError(f"{name} is already listed at {seen[name]}", location)
                    seen[name] = lists[split][name] = location
        if not lists[split]:
            raise InputError("lists no document", Location(str(path)))
    return lists


def choose_listed(lists_folder: Path, found: Mapping[str, T], source: Path) -> dict[str, list[T]]:
    """Returns what `found` has for each split's documents. A listed document must be there."""
    lists = read_lists(lists_folder)
    listed = {name: location for names in lists.values() for name, location in names.items()}
    if missing := [name for name in listed if name not in found]:
        raise InputError(
            f"lacks {len(missing):,} of the {len(listed):,} listed documents, such as "
            f"{missing[0]} ({listed[missing[0]]}); give the whole release, or other lists with "
            "--splits",
            Location(str(source)),
        )
    if unlisted := len(found) - len(listed):
        logger.info(f"Left out {unlisted:,} document(s) that no split lists")
    return {split: [found[name] for name in names] for split, names in lists.items()}
