"""BioC XML."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

from nested_structs.errors import InputError
from nested_structs.formats.articles.bioc import COLLECTION, HOLDS, Node, from_bioc, to_bioc
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.target import Target
from nested_structs.formats.xml_stream import location_of, read_elements, root_tag
from nested_structs.structures import Document

_LISTS = ("passage", "sentence", "annotation", "location", "relation")
_NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def _detect(source: Source) -> bool:
    return root_tag(source) == "collection" and bool(re.search(r"<(?:passage|key)\b", source.head))


def _read(source: Source) -> Iterator[Document | InputError]:
    for element in read_elements(source, "document"):
        location = location_of(element, source)
        try:
            yield from_bioc(_record(element), location)
        except InputError as error:
            yield InputError(error.message, location)


def _record(element: Any) -> Node:
    """An element as BioC's JSON has it."""
    record: Node = {**element.attrib, "infons": {}}
    for child in element:
        if child.tag in _LISTS:
            record.setdefault(f"{child.tag}s", []).append(_record(child))
        elif child.tag == "infon":
            record["infons"][child.get("key", "")] = child.text or ""
        elif child.tag in ("id", "offset", "text"):
            record[child.tag] = "".join(child.itertext())
    for key in ("offset", "length"):
        if re.fullmatch(r"\s*-?\d{1,15}\s*", record.get(key, "")):
            record[key] = int(record[key])
    return record


def _write(documents: Iterable[Document], target: Target) -> None:
    with target.open() as stream:
        stream.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        stream.write('<!DOCTYPE collection SYSTEM "BioC.dtd">\n<collection>\n')
        stream.writelines(f"<{key}>{value}</{key}>\n" for key, value in COLLECTION.items())
        for record in to_bioc(documents, target):
            written, count = _NOT_IN_XML.subn(" ", "\n".join(_lines("document", record)))
            target.lose("records' control characters (now spaces)", bool(count))
            stream.write(f"{written}\n")
        stream.write("</collection>\n")


def _lines(tag: str, record: Node) -> Iterator[str]:
    """An element with its children in the order of BioC's DTD."""
    yield f'<{tag} id="{record["id"]}">' if tag == "annotation" else f"<{tag}>"
    if tag == "document":
        yield f"<id>{escape(record['id'])}</id>"
    for key, value in record["infons"].items():
        yield f'<infon key="{escape(key)}">{escape(value)}</infon>'
    if "offset" in record:
        yield f"<offset>{record['offset']}</offset>"
    for place in record.get("locations", ()):
        yield f'<location offset="{place["offset"]}" length="{place["length"]}"/>'
    if "text" in record:
        yield "<text>" + escape(record["text"], quote=False).replace("\r", "&#13;") + "</text>"
    for child in ("passage", "annotation"):
        for item in record.get(f"{child}s", ()):
            yield from _lines(child, item)
    yield f"</{tag}>"


register_format(
    Format(
        name="bioc",
        description="BioC XML",
        detect=_detect,
        read=_read,
        write=_write,
        holds=HOLDS,
    )
)
