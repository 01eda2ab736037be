"""PubMed XML, from a search or from the yearly baseline and daily update files."""

import logging
import re
from collections.abc import Iterator
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.articles.records import NO_TITLE, find_year, make_article
from nested_structs.formats.articles.xml_text import text_at, text_of
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.xml_stream import location_of, read_elements_or_errors, root_tag
from nested_structs.structures import Document
from nested_structs.structures.sections import Passage, join_passages

logger = logging.getLogger(__name__)

_ARTICLES = ("PubmedArticle", "PubmedBookArticle")
_CITATIONS = ("MedlineCitation", "BookDocument")
_DELETIONS = ("DeleteCitation", "DeleteDocument")
_ROOTS = {name + ending for name in (*_ARTICLES, *_CITATIONS) for ending in ("", "Set")}
_IDS = "*/ArticleIdList/ArticleId"
_DATE = "Article/Journal/JournalIssue/PubDate"


def _read(source: Source) -> Iterator[Document | InputError]:
    first = re.search(rf"<({'|'.join((*_ARTICLES, *_CITATIONS))})[\s>]", source.head)
    tags = _CITATIONS if first and first[1] in _CITATIONS else _ARTICLES
    is_empty = True
    for element in read_elements_or_errors(source, *tags, *_DELETIONS):
        if isinstance(element, InputError):
            yield element
        elif element.tag in _DELETIONS:
            message = "%s: %d PMIDs are withdrawn here; earlier files may still hold their articles"
            logger.warning(message, location_of(element, source), len(element))
            continue
        else:
            yield _read_article(element, location_of(element, source))
        is_empty = False
    if is_empty:
        logger.warning("%s holds no article", source.name)


def _read_article(record: Any, location: Location) -> Document:
    citation = next(record.iter(*_CITATIONS), record)
    passages = [Passage(_read_title(citation), "title"), *_read_abstract(citation)]
    date = text_at(citation, f"{_DATE}/Year", f"{_DATE}/MedlineDate", "Book/PubDate/Year")
    return make_article(
        text_at(citation, "PMID") or None,
        *join_passages(passage for passage in passages if passage.text),
        location,
        year=find_year(date),
        journal=text_at(citation, "Article/Journal/Title"),
        doi=text_at(record, f"{_IDS}[@IdType='doi']", "*/Article/ELocationID[@EIdType='doi']"),
        pmcid=text_at(record, f"{_IDS}[@IdType='pmc']"),
        mesh=_read_headings(citation),
    )


def _read_title(citation: Any) -> str:
    title = text_at(citation, "Article/ArticleTitle", "ArticleTitle", escaped=True)
    if not NO_TITLE.fullmatch(title):
        return title
    others = ("Article/VernacularTitle", "VernacularTitle", "Book/BookTitle")
    return text_at(citation, *others, escaped=True) or title


def _read_abstract(citation: Any) -> Iterator[Passage]:
    """Yields a paragraph a part, after its label as PubMed prints it: `METHODS: We ...`"""
    parts = citation.findall("Article/Abstract/AbstractText")
    parts = parts or citation.findall("Abstract/AbstractText")
    other = "OtherAbstract[not(@Language) or @Language='eng'][1]/AbstractText"
    for part in parts or citation.xpath(other):
        label = part.get("Label", "").strip().rstrip(":").replace("UNLABELLED", "")
        text = text_of(part, escaped=True)
        yield Passage(f"{label}: {text}".strip() if label else text, "abstract", label)


def _read_headings(citation: Any) -> list[dict[str, Any]]:
    """Returns the MeSH headings. One is major if its descriptor or any qualifier is."""
    headings: list[dict[str, Any]] = []
    for term in citation.iter("DescriptorName", "QualifierName"):
        name = (term.text or "").strip()
        if term.tag == "DescriptorName":
            identifier = {"identifier": f"MESH:{code}"} if (code := term.get("UI")) else {}
            headings.append({**identifier, "name": name, "qualifiers": [], "major": False})
        elif headings:
            headings[-1]["qualifiers"].append(name)
        if headings and term.get("MajorTopicYN") == "Y":
            headings[-1]["major"] = True
    return headings


register_format(
    Format(
        name="pubmed",
        description="PubMed XML: titles and abstracts",
        detect=lambda source: root_tag(source) in _ROOTS,
        read=_read,
    )
)
