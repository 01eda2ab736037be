"""Stream the elements of an XML file, with their places. No DTD or entity is ever loaded."""

from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from nested_structs.errors import InputError, Location
from nested_structs.files import check_record_size
from nested_structs.formats.source import Source

MAX_XML_DEPTH = 200


class Element(ElementTree.Element):
    """An element whose tag and attribute names are in lower case."""

    location: Location


def read_elements(source: Source, tag: str) -> Iterator[Element]:
    """Each outermost element named `tag`. What lies outside them is not kept."""
    collector = _Collector(source.name, tag)
    unfinished = 0
    for chunk in source.chunks():
        elements = collector.feed(chunk)
        unfinished = 0 if elements else unfinished + len(chunk)
        check_record_size(unfinished, collector.location)
        yield from elements
    yield from collector.feed("", last=True)


class _Collector:
    def __init__(self, name: str, tag: str) -> None:
        self._name, self._tag = name, tag
        self._builder = ElementTree.TreeBuilder()
        self._finished: list[Any] = []
        self._depth = self._depth_within = self._blank_lines = 0
        self._begun = False
        self._parser = expat.ParserCreate()
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = self._text
        self._parser.EntityDeclHandler = self._parser.SkippedEntityHandler = self._refuse_entity

    @property
    def location(self) -> Location:
        return Location(self._name, self._blank_lines + self._parser.CurrentLineNumber)

    def feed(self, chunk: str, last: bool = False) -> list[Element]:
        if not self._begun:  # Expat refuses a declaration that follows white space.
            self._blank_lines += chunk[: len(chunk) - len(chunk.lstrip())].count("\n")
            chunk = chunk.lstrip()
            self._begun = bool(chunk)
        try:
            self._parser.Parse(chunk, last)
        except expat.ExpatError as error:
            cause = "the file ends too soon" if last else expat.ErrorString(error.code)
            location = Location(self._name, self._blank_lines + error.lineno, error.offset + 1)
            raise InputError(f"this is not well-formed XML: {cause}", location) from None
        finished, self._finished = self._finished, []
        return finished

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_XML_DEPTH:
            message = f"elements nest deeper than the limit of {MAX_XML_DEPTH}"
            raise InputError(message, self.location)
        if not self._depth_within:
            if tag.lower() != self._tag:
                return
            self._builder = ElementTree.TreeBuilder(element_factory=Element)
        self._depth_within += 1
        element: Any = self._builder.start(
            tag.lower(), {k.lower(): attributes[k] for k in attributes}
        )
        element.location = self.location

    def _end(self, tag: str) -> None:
        self._depth -= 1
        if self._depth_within:
            element = self._builder.end(tag.lower())
            self._depth_within -= 1
            if not self._depth_within:
                self._finished.append(element)

    def _text(self, text: str) -> None:
        if self._depth_within:
            self._builder.data(text)

    def _refuse_entity(self, name: str, *_: object) -> None:
        message = f"the XML entity &{name}; is never fetched or expanded: write its text instead"
        raise InputError(message, self.location)
