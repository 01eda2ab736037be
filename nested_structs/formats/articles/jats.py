"""JATS, the full text of PubMed Central and of most publishers, without its references."""

import re
from collections.abc import Iterator
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.articles.sections import article, year_of
from nested_structs.formats.articles.xml_text import local_name, text_at, text_of
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.xml_stream import location_of, read_elements, root_tag
from nested_structs.structures import Document
from nested_structs.structures.sections import Passage, join_passages

_PARAGRAPHS = {"p", "title", "td", "th", "term", "preformat", "verse-line"}
# What may stand in the middle of a paragraph, and is read after it.
_INSERTS = {
    *("fig", "fig-group", "table-wrap", "table-wrap-group", "supplementary-material", "media"),
    *("list", "def-list", "boxed-text", "disp-quote", "statement", "fn", "array"),
}
_SECTION_NAMES = {"fig": "figure", "table-wrap": "table", "supplementary-material": "supplement"}
_PARTS = {
    "front/article-meta/abstract": "abstract",
    "body": "body",
    "back/sec": "back",
    "back/app-group": "back",
    "floats-group": "body",
    "floats-wrap": "body",
}


def _detect(source: Source) -> bool:
    root = root_tag(source)
    has_front = root is not None and re.search(r"<(?:article|journal)-meta[\s>]", source.head)
    return root == "pmc-articleset" or bool(has_front)


def _read(source: Source) -> Iterator[Document]:
    element = None
    for element in read_elements(source, "{*}article"):
        yield _article(element, source)
    if element is None:
        raise InputError("there is no <article> here", Location(source.name))


def _article(element: Any, source: Source) -> Document:
    def fact(*paths: str) -> str:
        return text_at(element, *(_in_any_namespace(f"front/{path}") for path in paths))

    def identifier(*kinds: str) -> str:
        return fact(*(f"article-meta/article-id[@pub-id-type='{kind}']" for kind in kinds))

    titles = [fact(f"article-meta/title-group/{tag}") for tag in ("article-title", "subtitle")]
    passages = [Passage(title, "title") for title in titles]
    for path, name in _PARTS.items():
        for part in element.iterfind(_in_any_namespace(path)):
            passages += _passages(part, name, ())
    pmid, doi = identifier("pmid"), identifier("doi")
    pmcid = re.sub(r"^(?=\d)", "PMC", identifier("pmcid", "pmc"))
    return article(
        pmid or pmcid or doi or source.stem,
        *join_passages(passage for passage in passages if passage.text),
        location_of(element, source),
        year=year_of(fact("article-meta/pub-date/year")),
        journal=fact(
            "journal-meta/journal-title-group/journal-title", "journal-meta/journal-title"
        ),
        doi=doi,
        pmcid=pmcid,
    )


def _in_any_namespace(path: str) -> str:
    return "/".join(f"{{*}}{step}" for step in path.split("/"))


def _passages(element: Any, name: str, headings: tuple[str, ...]) -> Iterator[Passage]:
    tag = local_name(element)
    if tag in _SECTION_NAMES:
        name, headings = _SECTION_NAMES[tag], (text_at(element, "{*}label"),)
    elif tag in ("sec", "app"):
        headings = (*headings, text_at(element, "{*}title"))
    children = element if tag != "ref-list" else ()
    if tag in _PARAGRAPHS:
        yield Passage(text_of(element, _INSERTS), name, " > ".join(filter(None, headings)))
        children = _inserts(element)
    for child in children:
        yield from _passages(child, name, headings)


def _inserts(element: Any) -> Iterator[Any]:
    for child in element:
        yield from [child] if local_name(child) in _INSERTS else _inserts(child)


register_format(
    Format(
        name="jats",
        description="JATS XML: full text with its sections",
        detect=_detect,
        read=_read,
    )
)
