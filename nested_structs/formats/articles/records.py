"""What the formats of articles share: a text in named sections, and mentions that quote it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from nested_structs.errors import Location
from nested_structs.formats.offsets import Quoted
from nested_structs.structures import Document, Notice
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document
from nested_structs.structures.sections import Section, section_records

NO_TITLE = re.compile(r"(?:\[(?:Not Available|In Process Citation)\]\.?)?", re.IGNORECASE)
"""What PubMed has in the place of a title that nobody has translated."""

NO_IDENTIFIER = "-"
"""What PubTator and BioC give a mention that is linked to nothing."""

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


class QuotationChecker:
    """Settles the mentions of one file whose quotation is not the text at their offsets.

    Either may be at fault. Corpora have offsets that slipped, while taggers quote their own
    spelling of the text: `TNF-a` for `TNF-α`, or an abbreviation's long form.
    """

    def __init__(self) -> None:
        self._sound_lead = 0  # The file's sound offsets so far, less those that slipped.

    def set_mentions(self, document: Document, quoted: Sequence[Quoted]) -> Document:
        """Gives `document` its mentions, with a notice for each one that is misquoted."""
        text = document.text or ""
        are_right = [_is_quoted(text, mention, quotation) for mention, quotation in quoted]
        slips = sum(
            not is_right and not _is_on_words(text, mention)
            for (mention, _), is_right in zip(quoted, are_right, strict=True)
        )
        lead = sum(are_right) - slips
        self._sound_lead += lead
        is_sound = lead > 0 or (slips == 0 and self._sound_lead > 0)
        mentions = []
        for (mention, quotation), is_right in zip(quoted, are_right, strict=True):
            if is_right:
                mentions.append(mention)
                continue
            fixed = _fix_mention(text, mention, (quotation or "").strip(), is_sound)
            document.notices.append(_describe_fix(document, mention, quotation or "", fixed))
            if fixed:
                mentions.append(fixed)
        return set_character_mentions(document, mentions)


def _is_within(text: str, mention: Mention) -> bool:
    return all(0 <= start < end <= len(text) for start, end in mention.pieces)


def _get_surface(text: str, mention: Mention) -> str:
    return " ".join([text[start:end] for start, end in mention.pieces])


def _is_quoted(text: str, mention: Mention, quotation: str | None) -> bool:
    if not _is_within(text, mention):
        return False
    surface = _get_surface(text, mention)
    if not quotation or surface == quotation or surface.split() == quotation.split():
        return True
    # Pieces may be quoted with the words between them.
    return len(mention.pieces) > 1 and all(word in quotation for word in surface.split())


def _is_on_words(text: str, mention: Mention) -> bool:
    """Tells whether each piece starts and ends where a word or a mark does."""
    return _is_within(text, mention) and not any(
        text[start].isspace()
        or text[end - 1].isspace()
        or (start > 0 and text[start - 1 : start + 1].isalnum())
        or (end < len(text) and text[end - 1 : end + 1].isalnum())
        for start, end in mention.pieces
    )


def _fix_mention(text: str, mention: Mention, quotation: str, is_sound: bool) -> Mention | None:
    """Returns a misquoted mention as it is, or moved to its quotation, or `None`."""
    place = _find_nearest(text, quotation, mention)
    moved = replace(mention, pieces=[place]) if place else None
    start, end = mention.pieces[0]
    if not _is_within(text, mention) or (place and place[0] < end and start < place[1]):
        return moved
    surface, is_on_words = _get_surface(text, mention), _is_on_words(text, mention)
    has_its_length = len(surface) == len(quotation)
    if (is_on_words or has_its_length) and _is_respelled(surface, quotation):
        return mention
    if moved and has_its_length:
        return moved
    return mention if is_sound and is_on_words else moved


def _find_nearest(text: str, quotation: str, mention: Mention) -> tuple[int, int] | None:
    """Finds `quotation` in any letter case: as whole words if it can, and then the closest."""
    if not quotation or len(mention.pieces) != 1:
        return None
    start = mention.pieces[0][0]
    pattern = re.compile(re.escape(quotation), re.IGNORECASE)
    found = pattern.finditer(text, start - MAX_DRIFT, start + len(quotation) + MAX_DRIFT)

    def rank(place: tuple[int, int]) -> tuple[bool, int]:
        neighbours = text[place[0] - 1 : place[0]] + text[place[1] : place[1] + 1]
        return any(map(str.isalnum, neighbours)), abs(place[0] - start)

    return min((match.span() for match in found), key=rank, default=None)


def _is_respelled(surface: str, quotation: str) -> bool:
    """Tells whether `quotation` could be `surface` in ASCII or as a long form, or the reverse."""
    if surface.isascii() and not quotation.isascii() and _spells(quotation, surface):
        return any(letter.isascii() and letter.isalnum() for letter in quotation)
    return _spells(surface, quotation)


def _spells(short: str, long: str) -> bool:
    """Tells whether `long` has the letters of `short` in order; if it is ASCII, the ASCII ones."""
    letters = [letter.lower() for letter in short if letter.isalnum()]
    wanted = filter(str.isascii, letters) if long.isascii() else letters
    rest = iter(long.lower())
    return bool(letters) and all(letter in rest for letter in wanted)


def _describe_fix(
    document: Document, mention: Mention, quotation: str, fixed: Mention | None
) -> Notice:
    if fixed is None:
        kind, outcome = "ignored", "it is not found nearby, and is left out"
    elif fixed == mention:
        kind, outcome = "mended", "the offsets are kept"
    else:
        kind, outcome = "mended", "it is moved to [{}, {})".format(*fixed.pieces[0])
    surface = _get_surface(document.text or "", mention)
    message = f"{mention.type} {quotation[:60]!r} has the offsets of {surface[:60]!r}: {outcome}"
    return Notice(kind, message, mention.location or document.location)
