"""The GENIA term corpus's XML, with the five types of the nested benchmark."""

import logging
import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from nested_structs.errors import Location
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.xml_stream import location_of, read_elements
from nested_structs.structures import Document, Notice
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document

logger = logging.getLogger(__name__)

TYPES = ("DNA", "RNA", "protein", "cell_line", "cell_type")
_TYPE_BY_PREFIX = {f"g#{name.lower()}": name for name in TYPES}
_PREFIX = re.compile("|".join(_TYPE_BY_PREFIX))
_WORD = re.compile(r"\S+")
_TERM = re.compile(
    r"""<cons\s[^<>]*sem=["']\(?[^"'<>]*G#|<!DOCTYPE set\b[^<>]*gpml""", re.IGNORECASE
)

# The characters of a `<cons>`, and its `sem`.
Term = tuple[int, int, str]


def _read(source: Source, raw_text: bool = False) -> Iterator[Document]:
    left_out = 0
    for article in read_elements(source, "article", "sentence"):
        doc_id = article.findtext(".//bibliomisc", "").strip() or None
        for sentence in article.iter("sentence"):
            terms: list[Term] = []
            text = _flatten(sentence, "", terms)
            mentions = [
                Mention([(start, end)], _TYPE_BY_PREFIX[prefix[0]])
                for start, end, sem in terms
                if (prefix := _PREFIX.match(sem.lower()))
            ]
            left_out += sum(bool(sem) for *_, sem in terms) - len(mentions)
            location = location_of(sentence, source)
            if raw_text:
                document = text_document(text, location, doc_id=doc_id)
            else:
                offsets = _cut_at_terms(text, terms)
                document = text_document(text, location, offsets, doc_id=doc_id)
                mentions, document.notices = _one_type_a_span(mentions, text, location)
            yield set_character_mentions(document, sorted(mentions, key=lambda m: m.pieces[0]))
    if left_out:
        kept = ", ".join(TYPES)
        logger.info(f"Left out {left_out:,} terms: coordinations, and types other than {kept}")


def _flatten(element: Any, text: str, terms: list[Term]) -> str:
    """Adds an element's text to `text`, and its terms to `terms`, inner ones first."""
    start = len(text)
    text += element.text or ""
    for child in element:
        text = _flatten(child, text, terms) + (child.tail or "")
    if element.tag.lower() == "cons":
        terms.append((start, len(text), element.get("sem") or element.get("SEM", "")))
    return text


def _cut_at_terms(text: str, terms: list[Term]) -> list[tuple[int, int]]:
    edges = sorted({0, len(text), *(edge for term in terms for edge in term[:2])})
    return [word.span() for piece in pairwise(edges) for word in _WORD.finditer(text, *piece)]


def _one_type_a_span(
    mentions: list[Mention], text: str, location: Location
) -> tuple[list[Mention], list[Notice]]:
    """The benchmark's rule for a span with two types: protein wins, or else the inner element."""
    winners: dict[tuple[int, int], str] = {}
    for mention in mentions:
        if mention.type == "protein" or mention.pieces[0] not in winners:
            winners[mention.pieces[0]] = mention.type
    kept, notices = [], []
    for mention in mentions:
        start, end = mention.pieces[0]
        if mention.type == winners[start, end]:
            kept.append(mention)
        else:
            message = f"{text[start:end]!r} is kept as {winners[start, end]}, not as {mention.type}"
            notices.append(Notice("two types", message, location))
    return kept, notices


register_format(
    Format(
        name="genia",
        description="GENIA XML, with the benchmark's tokens",
        detect=lambda source: source.head.lstrip()[:1] == "<" and bool(_TERM.search(source.head)),
        read=_read,
    )
)
register_format(
    Format(
        name="genia-raw",
        description="GENIA XML, with our tokenizer",
        read=partial(_read, raw_text=True),
    )
)
