"""BioC JSON: a collection, a list of them, a document a line, or PubTator 3's export."""

import json
from collections.abc import Iterable
from typing import Any

from nested_structs.errors import Location
from nested_structs.formats.articles.bioc import COLLECTION, HOLDS, from_bioc, to_bioc
from nested_structs.formats.json_stream import first_item, has_keys
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.target import Target
from nested_structs.structures import Document
from nested_structs.structures.fields import field

_COLLECTIONS = ("documents", "PubTator3")


def _detect(source: Source) -> bool:
    return any(map(_is_bioc, source.head_records))


def _is_bioc(record: Any) -> bool:
    if has_keys(record, "documents", "source", "key"):
        return True
    documents = [record, *(first_item(record, key) for key in _COLLECTIONS)]
    return any(has_keys(first_item(document, "passages"), "offset") for document in documents)


def _documents(record: Any, location: Location) -> list[Document]:
    keys = [key for key in _COLLECTIONS if has_keys(record, key)]
    documents = field(record, keys[0], list) if keys else [record]
    for document in documents:
        field(document, "passages", list)
    return [from_bioc(document, location) for document in documents]


def _write(documents: Iterable[Document], target: Target) -> None:
    opening = json.dumps({**COLLECTION, "infons": {}, "documents": []}).removesuffix("]}")
    with target.open() as stream:
        stream.write(opening)
        for index, record in enumerate(to_bioc(documents, target)):
            stream.write((",\n " if index else "\n ") + json.dumps(record, ensure_ascii=False))
        stream.write("\n]}\n")


register_format(
    Format(
        name="bioc-json",
        description="BioC JSON",
        detect=_detect,
        read=lambda source: source.parse_json(_documents),
        write=_write,
        holds=HOLDS,
    )
)
