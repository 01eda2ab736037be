"""PubMed XML, from a search or from the yearly baseline and daily update files."""

import logging
from collections.abc import Iterator
from typing import Any

from nested_structs.errors import Location
from nested_structs.formats.articles.sections import article, year_of
from nested_structs.formats.articles.xml_text import text_at, text_of
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.xml_stream import location_of, read_elements, root_tag
from nested_structs.structures import Document
from nested_structs.structures.sections import Passage, join_passages

logger = logging.getLogger(__name__)

_RECORDS = ("PubmedArticle", "PubmedBookArticle", "MedlineCitation", "BookDocument")
_DELETIONS = ("DeleteCitation", "DeleteDocument")
_ROOTS = {*_RECORDS, *(f"{record}Set" for record in _RECORDS)}
_IDS = "*/ArticleIdList/ArticleId"


def _read(source: Source) -> Iterator[Document]:
    found = 0
    for element in read_elements(source, *_RECORDS, *_DELETIONS):
        location = location_of(element, source)
        if element.tag in _DELETIONS:
            message = "%s: %d PMIDs are withdrawn here; earlier files may still hold their articles"
            logger.warning(message, location, len(element))
        else:
            found += 1
            yield _article(element, location)
    if not found:
        logger.warning("%s holds no article", source.name)


def _article(record: Any, location: Location) -> Document:
    citation = next(record.iter("MedlineCitation", "BookDocument"), record)
    title = text_at(citation, "Article/ArticleTitle", "ArticleTitle", "Book/BookTitle")
    if title in ("", "[Not Available]."):
        title = text_at(citation, "Article/VernacularTitle", "VernacularTitle") or title
    passages = [Passage(title, "title"), *_abstract(citation)]
    date = "Article/Journal/JournalIssue/PubDate"
    return article(
        text_at(citation, "PMID") or None,
        *join_passages(passage for passage in passages if passage.text),
        location,
        year=year_of(text_at(citation, f"{date}/Year", f"{date}/MedlineDate", "Book/PubDate/Year")),
        journal=text_at(citation, "Article/Journal/Title"),
        doi=text_at(record, f"{_IDS}[@IdType='doi']", "*/Article/ELocationID[@EIdType='doi']"),
        pmcid=text_at(record, f"{_IDS}[@IdType='pmc']"),
    )


def _abstract(citation: Any) -> Iterator[Passage]:
    """A paragraph a part, after its label as PubMed prints it: `METHODS: We ...`"""
    parts = citation.xpath("Article/Abstract/AbstractText | Abstract/AbstractText")
    other = "OtherAbstract[not(@Language) or @Language='eng'][1]/AbstractText"
    for part in parts or citation.xpath(other):
        label = part.get("Label", "").strip().rstrip(":").replace("UNLABELLED", "")
        text = text_of(part)
        yield Passage(f"{label}: {text}".strip() if label else text, "abstract", label)


register_format(
    Format(
        name="pubmed",
        description="PubMed XML: titles and abstracts",
        detect=lambda source: root_tag(source) in _ROOTS,
        read=_read,
    )
)
