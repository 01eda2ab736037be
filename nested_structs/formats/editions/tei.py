"""TEI, as GRETIL and SARIT publish it: a record a verse or a paragraph."""

import logging
from collections.abc import Iterable, Iterator
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.editions.tei_text import TextReader
from nested_structs.formats.editions.tei_words import read_annotated
from nested_structs.formats.editions.tei_writing import APPLICATION, HOLDS, write_tei
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.target import Target
from nested_structs.formats.xml_stream import location_of, read_elements_or_errors, root_tag
from nested_structs.structures import Document, DocumentOrError
from nested_structs.structures.mentions import text_document
from nested_structs.structures.verses import UNIT, VERSE, WORK
from nested_structs.text.sanskrit.references import find_references

logger = logging.getLogger(__name__)


def _detect(source: Source) -> bool:
    return (root_tag(source) or "").rpartition(":")[2] in ("TEI", "TEI.2", "teiCorpus")


def _read(source: Source) -> Iterator[DocumentOrError]:
    element = None
    for element in read_elements_or_errors(source, "{*}TEI", "TEI.2"):
        if isinstance(element, InputError):
            yield element
        elif (text := element.find("{*}text")) is None:
            yield InputError("this TEI document has no <text>", location_of(element, source))
        elif element.find(f"{{*}}teiHeader//{{*}}application[@ident='{APPLICATION}']") is None:
            yield from _read_edition(text, _read_title(element), source)
        else:
            yield from read_annotated(text, _read_title(element), source)
    if element is None:
        raise InputError("there is no <TEI> here", Location(source.name))


def _read_title(element: Any) -> str:
    title = element.find("{*}teiHeader/{*}fileDesc/{*}titleStmt/{*}title")
    return "" if title is None else " ".join("".join(title.itertext()).split())


def _read_edition(text: Any, title: str, source: Source) -> Iterator[Document]:
    reader = TextReader(text)
    for passage in reader:
        extra = {WORK: title} if title else {}
        extra[UNIT] = passage.kind
        if find_references(passage.text):  # A printed number says less than the identifier.
            extra[VERSE] = passage.name
        location = location_of(passage.element, source)
        yield text_document(passage.text, location, doc_id=passage.name, extra=extra)
    if left_out := +reader.left_out:
        counts = ", ".join(f"{count:,} <{name}>" for name, count in left_out.most_common())
        logger.info("%s: the text is read without its %s.", source.name, counts)


def _write(documents: Iterable[Document], target: Target) -> None:
    with target.open() as stream:
        target.losses.update(write_tei(documents, stream))


register_format(
    Format(
        name="tei",
        description="TEI: a record a verse or a paragraph; written with words and compounds",
        detect=_detect,
        read=_read,
        write=_write,
        holds=HOLDS,
    )
)
