"""BioC XML."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.articles.bioc import COLLECTION, HOLDS, Node, read_bioc, to_bioc
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.target import Target
from nested_structs.formats.xml_stream import (
    NOT_IN_XML,
    location_of,
    read_elements_or_errors,
    root_tag,
)
from nested_structs.structures import Document

_LISTS = ("passage", "sentence", "annotation", "location", "relation")
_INTEGER = re.compile(r"\s*-?\d{1,15}\s*")
# A parser would change a carriage return, and the others could steer a terminal.
_BY_NUMBER = re.compile("[\r\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def _detect(source: Source) -> bool:
    return root_tag(source) == "collection" and bool(re.search(r"<(?:passage|key)\b", source.head))


def _read_records(source: Source) -> Iterator[tuple[Node, Location] | InputError]:
    for element in read_elements_or_errors(source, "document"):
        if isinstance(element, InputError):
            yield element
        else:
            yield {"passages": []} | _convert_element(element), location_of(element, source)


def _convert_element(element: Any) -> Node:
    """Returns an element as BioC's JSON has it."""
    record: Node = {**element.attrib, "infons": {}}
    for child in element:
        tag = child.tag
        if tag == "infon":
            record["infons"][child.get("key", "")] = child.text or ""
        elif tag in _LISTS:
            record.setdefault(f"{tag}s", []).append(_convert_element(child))
        elif tag in ("id", "offset", "text"):
            record[tag] = "".join(child.itertext()) if len(child) else child.text or ""
    for key in ("offset", "length"):
        if key in record and _INTEGER.fullmatch(record[key]):
            record[key] = int(record[key])
    return record


def _write(documents: Iterable[Document], target: Target) -> None:
    with target.open() as stream:
        stream.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        stream.write('<!DOCTYPE collection SYSTEM "BioC.dtd">\n<collection>\n')
        stream.writelines(f"<{key}>{value}</{key}>\n" for key, value in COLLECTION.items())
        for record in to_bioc(documents, target):
            written, count = NOT_IN_XML.subn(" ", "\n".join(_format_element("document", record)))
            target.lose("records' control characters (now spaces)", bool(count))
            stream.write(_BY_NUMBER.sub(lambda match: f"&#{ord(match[0])};", written) + "\n")
        stream.write("</collection>\n")


def _format_element(tag: str, record: Node) -> Iterator[str]:
    """Yields the lines of an element, with its children in the order of BioC's DTD."""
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
        yield "<text>" + escape(record["text"], quote=False) + "</text>"
    for child in ("passage", "annotation"):
        for item in record.get(f"{child}s", ()):
            yield from _format_element(child, item)
    yield f"</{tag}>"


register_format(
    Format(
        name="bioc",
        description="BioC XML",
        detect=_detect,
        read=lambda source: read_bioc(_read_records(source)),
        write=_write,
        holds=HOLDS,
    )
)
