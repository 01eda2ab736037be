"""What the formats of articles share: a text in named sections, and mentions that quote it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from nested_structs.errors import Location
from nested_structs.structures import Document, Notice
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document
from nested_structs.structures.sections import Section, section_records

NO_TITLE = re.compile(r"(?:\[(?:Not Available|In Process Citation)\]\.?)?", re.IGNORECASE)
"""What PubMed has in the place of a title that nobody has translated."""

MAX_DRIFT = 40
"""How many characters from its offsets a mention's quotation is looked for."""


def make_article(
    doc_id: str | None, text: str, sections: Iterable[Section], location: Location, **facts: Any
) -> Document:
    """Builds a document whose sections, and the `facts` that are known, are keys of its record."""
    extra = {name: fact for name, fact in facts.items() if fact}
    extra["sections"] = section_records(sections)
    return text_document(text, location, doc_id=doc_id, extra=extra)


def find_year(date: str) -> int | None:
    """Returns the year of a date such as `1998 Dec-1999 Jan`."""
    return int(match[0]) if (match := re.search(r"\d{4}", date)) else None


def set_quoted_mentions(document: Document, quoted: Sequence[tuple[Mention, str]]) -> Document:
    """Give `document` mentions that come with a quotation, which decides where the two differ.

    Published corpora have such slips, so each gets a notice and reading goes on.
    """
    text = document.text or ""
    mentions = []
    for mention, quotation in quoted:
        surface = " ".join(text[start:end] for start, end in mention.pieces)
        fits = all(0 <= start < end <= len(text) for start, end in mention.pieces)
        # Pieces may be quoted with the words between them.
        is_pieced = len(mention.pieces) > 1 and all(word in quotation for word in surface.split())
        if fits and (not quotation or is_pieced or surface.split() == quotation.split()):
            mentions.append(mention)
            continue
        place = _nearest(text, quotation.strip(), mention.pieces)
        if place and [place] != mention.pieces:
            kind, outcome = "mended", f"it is moved to [{place[0]}, {place[1]})"
            mentions.append(replace(mention, pieces=[place]))
        elif fits and _letters(surface) and _letters(surface) == _letters(quotation):
            kind, outcome = "mended", "the offsets are kept"
            mentions.append(mention)
        else:
            kind, outcome = "ignored", "it is not found nearby, and is left out"
        message = (
            f"{mention.type} {quotation[:60]!r} has the offsets of {surface[:60]!r}: {outcome}"
        )
        document.notices.append(Notice(kind, message, mention.location or document.location))
    return set_character_mentions(document, mentions)


def _nearest(
    text: str, quotation: str, pieces: Sequence[tuple[int, int]]
) -> tuple[int, int] | None:
    """Where `quotation` stands, capitals aside: as whole words if it can, then closest."""
    if not quotation or len(pieces) != 1:
        return None
    start = pieces[0][0]
    pattern = re.compile(re.escape(quotation), re.IGNORECASE)
    found = pattern.finditer(text, start - MAX_DRIFT, start + len(quotation) + MAX_DRIFT)

    def badness(place: tuple[int, int]) -> tuple[bool, int]:
        neighbours = text[place[0] - 1 : place[0]] + text[place[1] : place[1] + 1]
        return any(map(str.isalnum, neighbours)), abs(place[0] - start)

    return min((match.span() for match in found), key=badness, default=None)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
