"""Adds, changes and removes mentions, in one place or wherever the same words stand."""

import re
from dataclasses import dataclass, replace

from nested_structs.errors import InputError
from nested_structs.rules.table import IGNORE
from nested_structs.structures import Document, Span
from nested_structs.structures.checking import PERSON
from nested_structs.structures.document import Pieces
from nested_structs.structures.mentions import Mention, set_character_mentions

LONGEST_SYMBOL = 6
"""In words of so few characters, capitals tell a symbol (`WAS`, `APRIL`) from an ordinary word."""


@dataclass(frozen=True)
class Label:
    """A mention, whose `pieces` count characters from the start of an edit's `words`."""

    pieces: Pieces
    type: str
    identifier: str | None = None
    concept: str | None = None


@dataclass(frozen=True)
class MentionEdit:
    """Puts `new` in the place of `old`, either of which may be missing. Both lie within `words`."""

    words: str
    old: Label | None = None
    new: Label | None = None
    everywhere: bool = False


def correct_mentions(document: Document, edit: MentionEdit, at: int | None) -> tuple[Document, int]:
    """Returns a corrected copy of a document, and the number of places that have changed.

    # Parameters

    document : it needs a text.
    edit : the correction.
    at : the character at which its words start, in the record in which it was made; else `None`.
    """
    text = document.text or ""
    if not edit.words.strip() or (at is not None and not text.startswith(edit.words, at)):
        raise InputError("these words are not in the record")
    if edit.new and edit.new.type.strip().upper() in ("", IGNORE):
        raise InputError(f"a mention needs a type, and {IGNORE} is none")
    if edit.new and not edit.new.pieces:
        raise InputError("a mention needs words")
    starts = set(find_occurrences(edit.words, text)) if edit.everywhere else set()
    if at is not None:
        starts.add(at)
    places: dict[Pieces, list[Span]] = {}
    for span in document.mentions:
        places.setdefault(document.character_pieces(span), []).append(span)
    changed = sum(_apply(places, edit, start) for start in sorted(starts))
    if not changed:
        return document, 0
    mentions = [Mention.from_span(span, place) for place, spans in places.items() for span in spans]
    mentions.sort(key=lambda mention: (mention.pieces[0][0], -mention.pieces[-1][1]))
    return set_character_mentions(replace(document, notices=[]), mentions), changed


def _apply(places: dict[Pieces, list[Span]], edit: MentionEdit, start: int) -> bool:
    """Edits the words at `start`, and returns whether that changed anything.

    Like a rule, an edit that is made everywhere replaces a mention of any type.
    """

    def take(label: Label | None) -> list[Span]:
        if label is None:
            return []
        place = shift_pieces(label.pieces, start)
        spans = places.get(place, [])
        places[place] = [span for span in spans if not edit.everywhere and span.type != label.type]
        return [span for span in spans if span not in places[place]]

    old, new = take(edit.old), edit.new
    replaced = take(new)
    if new is None:
        return bool(old)
    extra = next((span.extra for span in old + replaced), {})
    span = Span(0, 0, new.type.strip(), None, extra, None, new.identifier, new.concept, PERSON)
    places[shift_pieces(new.pieces, start)].append(span)
    return True


def shift_pieces(pieces: Pieces, by: int) -> Pieces:
    """Returns the same pieces, `by` characters further on."""
    return tuple((start + by, end + by) for start, end in pieces)


def list_spellings(words: str) -> list[str]:
    """Returns the spellings that count as the same short words; none if any capitals will do."""
    if len(words) > LONGEST_SYMBOL:
        return []
    if words[1:] != words[1:].lower() or not words[1:]:
        return [words]
    return sorted({words, words.lower(), words.capitalize()})  # A sentence may begin with it.


def find_occurrences(words: str, text: str) -> list[int]:
    """Returns where the same words start in a text, though not within a longer word."""
    spellings = list_spellings(words)
    patterns = [r"\s".join(map(re.escape, re.split(r"\s", each))) for each in spellings or [words]]
    found = re.finditer(f"(?=(?:{'|'.join(patterns)}))", text, 0 if spellings else re.IGNORECASE)
    starts = (match.start() for match in found)
    return [at for at in starts if is_whole_words(text, at, at + len(words))]


def is_whole_words(text: str, start: int, end: int) -> bool:
    """Returns whether neither edge of these characters lies within a word of an alphabet."""

    def is_within_word(edge: int) -> bool:
        around = text[edge - 1 : edge + 1] if 0 < edge < len(text) else " "
        return all(c.isdigit() or c.islower() or c.isupper() for c in around)

    return not is_within_word(start) and not is_within_word(end)
