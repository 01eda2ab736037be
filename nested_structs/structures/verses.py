"""Which verse a record, or a word of it, belongs to."""

from bisect import bisect_right
from functools import lru_cache

from nested_structs.structures.document import Document
from nested_structs.text.sanskrit.references import find_references

VERSE = "verse"
"""The key of a record's reference, such as `KMgD_1`."""
WORK = "work"
"""The key of the title of the work that a record is from."""
UNIT = "unit"
"""The key that says what an edition's record is: one of the next three."""
STANZA, PROSE, HEADING = "verse", "prose", "heading"

_LONGEST_NAME = 80  # A longer value is the verse itself.

_find_references = lru_cache(maxsize=8)(find_references)


def find_verse(document: Document, token: int = 0) -> str | None:
    """Returns the reference of the verse that a token stands in.

    That is the one printed beside it, if the record has several. Otherwise it is the record's
    `verse`, its one printed reference, or its `doc_id`, whichever it has first.
    """
    references = _find_references(document.text or "")
    if len(references) > 1 and document.offsets and token < len(document.offsets):
        place = document.offsets[token][0]
        after = bisect_right(references, place, key=lambda reference: reference.start)
        if after and references[after - 1].is_leading:
            return references[after - 1].name
        if after < len(references) and not references[after].is_leading:
            return references[after].name
        return document.doc_id
    given = document.extra.get(VERSE)
    if isinstance(given, str | int) and 0 < len(str(given)) <= _LONGEST_NAME:
        return str(given)
    return references[0].name if references else document.doc_id


def note_verse(document: Document) -> None:
    """Gives a record that prints one reference the key `verse`, unless it has that."""
    if len(references := find_references(document.text or "")) == 1:
        document.extra = {VERSE: references[0].name} | document.extra
