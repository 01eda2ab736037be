"""JATS, the full text of PubMed Central and of most publishers, without its references."""

import re
from collections.abc import Iterator
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.articles.records import find_year, make_article
from nested_structs.formats.articles.xml_text import local_name, text_at, text_of
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.xml_stream import location_of, read_elements_or_errors, root_tag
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
_LEFT_OUT = {"ref-list", "ack"}
# The title or the `sec-type` of a plain section that stands for one of those.
_LEFT_OUT_SECTION = re.compile(
    r"[\d.\s]*(?:(?:funding (?:and|&) )?acknowledge?ments?(?:\s*(?:and|&|/|,).*)?|ack"
    r"|references|ref-list|bibliography|literature cited)[.:]?",
    re.IGNORECASE,
)
# The dates of an embargo's end, a deposit or a later change, which are not that of publication.
_OTHER_DATE = re.compile("release|submitted|embargo|corrected|retracted|update|received|accepted")


def _detect(source: Source) -> bool:
    root = root_tag(source)
    has_front = root is not None and re.search(r"<(?:article|journal)-meta[\s>]", source.head)
    return root == "pmc-articleset" or bool(has_front)


def _read(source: Source) -> Iterator[Document | InputError]:
    element = None
    for number, element in enumerate(read_elements_or_errors(source, "{*}article"), 1):
        yield element if isinstance(element, InputError) else _read_article(element, source, number)
    if element is None:
        raise InputError("there is no <article> here", Location(source.name))


def _read_article(element: Any, source: Source, number: int) -> Document:
    def fact(*paths: str) -> str:
        return text_at(element, *(_allow_namespaces(f"front/{path}") for path in paths))

    def identifier(*kinds: str) -> str:
        return fact(*(f"article-meta/article-id[@pub-id-type='{kind}']" for kind in kinds))

    titles = [fact(f"article-meta/title-group/{tag}") for tag in ("article-title", "subtitle")]
    passages = [Passage(title, "title") for title in titles]
    for path, name in _PARTS.items():
        for part in element.iterfind(_allow_namespaces(path)):
            passages += _read_passages(part, name, ())
    pmid, doi = identifier("pmid"), identifier("doi")
    pmcid = re.sub(r"^(?=\d)", "PMC", identifier("pmcid", "pmc"))
    file_name = source.stem and source.folder + source.stem + (f"#{number}" if number > 1 else "")
    return make_article(
        pmid or pmcid or doi or file_name,
        *join_passages(passage for passage in passages if passage.text),
        location_of(element, source),
        year=_read_year(element),
        journal=fact(
            "journal-meta/journal-title-group/journal-title", "journal-meta/journal-title"
        ),
        doi=doi,
        pmcid=pmcid,
    )


def _read_year(article: Any) -> int | None:
    for date in article.iterfind(_allow_namespaces("front/article-meta/pub-date")):
        kind = date.get("pub-type", "") + date.get("date-type", "")
        year = find_year(text_at(date, "{*}year") or date.get("iso-8601-date", ""))
        if year and not _OTHER_DATE.search(kind):
            return year
    return None


def _allow_namespaces(path: str) -> str:
    return "/".join(f"{{*}}{step}" for step in path.split("/"))


def _read_passages(element: Any, name: str, headings: tuple[str, ...]) -> Iterator[Passage]:
    tag = local_name(element)
    if tag in _LEFT_OUT:
        return
    if tag in _SECTION_NAMES:
        name, headings = _SECTION_NAMES[tag], (text_at(element, "{*}label"),)
    elif tag in ("sec", "app"):
        headings = (*headings, text_at(element, "{*}title"))
        if any(map(_LEFT_OUT_SECTION.fullmatch, (headings[-1], element.get("sec-type", "")))):
            return
    children = element
    if tag in _PARAGRAPHS:
        yield Passage(text_of(element, _INSERTS), name, " > ".join(filter(None, headings)))
        children = _find_inserts(element)
    for child in children:
        yield from _read_passages(child, name, headings)


def _find_inserts(element: Any) -> Iterator[Any]:
    for child in element:
        yield from [child] if local_name(child) in _INSERTS else _find_inserts(child)


register_format(
    Format(
        name="jats",
        description="JATS XML: full text with its sections",
        detect=_detect,
        read=_read,
    )
)
