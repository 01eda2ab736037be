"""Stream the elements of an XML file. No DTD or entity is ever loaded."""

import re
from collections.abc import Iterator
from html.entities import html5
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.source import Source

_PROLOGUE = re.compile(r"\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>", re.DOTALL)
_OPENING_TAG = re.compile(r"<([\w:.-]+)[\s/>]")
_AFTER_THE_CAUSE = re.compile(r",? (use XML_PARSE_HUGE.*|line \d+, column \d+$)", re.DOTALL)
_NO_ENTITIES = "XML entities are never fetched or expanded: write the text of &{}; instead"


def root_tag(source: Source) -> str | None:
    """The name of the file's first element, if it begins as XML does."""
    position = 0
    while match := _PROLOGUE.match(source.head, position):
        position = match.end()
    return match[1] if (match := _OPENING_TAG.match(source.head, position)) else None


def read_elements(source: Source, *tags: str) -> Iterator[Any]:
    """Each outermost lxml element with one of `tags`. What came before it is let go.

    Comments are left out, and the named characters of HTML, such as `&ndash;`, are put in.
    """
    from lxml import etree

    stream = source.bytes()
    stream.read(len(_leading_space(source)))  # A declaration may not follow white space.
    safely = {"resolve_entities": False, "load_dtd": False, "no_network": True}
    events = etree.iterparse(stream, tag=tags, remove_comments=True, remove_pis=True, **safely)
    try:
        for _, element in events:
            if next(element.iterancestors(*tags), None) is not None:
                continue
            for entity in element.iter(etree.Entity):
                if f"{entity.name};" not in html5:
                    place = location_of(entity.getparent(), source)
                    raise InputError(_NO_ENTITIES.format(entity.name), place)
                entity.tail = html5[f"{entity.name};"] + (entity.tail or "")
            etree.strip_elements(element, etree.Entity, with_tail=False)
            yield element
            while element.getprevious() is not None:
                del element.getparent()[0]
    except etree.XMLSyntaxError as error:
        line, column = error.position
        cause = _AFTER_THE_CAUSE.sub("", error.msg)
        place = Location(source.name, max(line, 1) + _blank_lines(source), column or None)
        raise InputError(f"this is not well-formed XML: {cause.strip()}", place) from None


def location_of(element: Any, source: Source) -> Location:
    return Location(source.name, (element.sourceline or 1) + _blank_lines(source))


def _leading_space(source: Source) -> bytes:
    head = source.head_bytes
    return head[: len(head) - len(head.lstrip())]


def _blank_lines(source: Source) -> int:
    return _leading_space(source).count(b"\n")
