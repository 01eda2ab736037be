"""BioC JSON: a collection, a list of them, a document a line, or PubTator 3's export."""

from collections.abc import Iterable, Iterator
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.articles.bioc import COLLECTION, HOLDS, read_bioc, to_bioc
from nested_structs.formats.json_stream import first_item, has_keys
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.target import Target
from nested_structs.structures import Document
from nested_structs.structures.fields import to_json

_COLLECTIONS = ("documents", "PubTator3")


def _detect(source: Source) -> bool:
    return any(map(_is_bioc, source.head_records))


def _is_bioc(record: Any) -> bool:
    if has_keys(record, "documents", "source", "key"):
        return True
    documents = [record, *(first_item(record, key) for key in _COLLECTIONS)]
    return any(has_keys(first_item(document, "passages"), "offset") for document in documents)


def _split_collections(source: Source) -> Iterator[tuple[Any, Location] | InputError]:
    """Yields each document of the file, whether or not it stands in a collection."""
    for item in source.json_records():
        if isinstance(item, InputError):
            yield item
            continue
        record, location = item
        keys = [key for key in _COLLECTIONS if has_keys(record, key)]
        documents = record[keys[0]] if keys else [record]
        if isinstance(documents, list):
            yield from ((document, location) for document in documents)
        else:
            yield InputError(f'"{keys[0]}" must be a list of documents', location)


def _write(documents: Iterable[Document], target: Target) -> None:
    opening = to_json({**COLLECTION, "infons": {}, "documents": []}).removesuffix("]}")
    with target.open() as stream:
        stream.write(opening)
        for index, record in enumerate(to_bioc(documents, target)):
            stream.write((",\n " if index else "\n ") + to_json(record))
        stream.write("\n]}\n")


register_format(
    Format(
        name="bioc-json",
        description="BioC JSON",
        detect=_detect,
        read=lambda source: read_bioc(_split_collections(source)),
        write=_write,
        holds=HOLDS,
    )
)
