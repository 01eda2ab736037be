"""A text as it is typed: its words as the segmenter reads them, and its answers put back."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nested_structs.sandhi.lines import Line, Segment
from nested_structs.structures import Document
from nested_structs.structures.compounds import members
from nested_structs.text.sanskrit.scripts import from_slp1, typed_letters
from nested_structs.text.sanskrit.sounds import LETTERS

# A line is ended at the first space after so many letters.
_LINE_LETTERS = 1000
_SANSKRIT = re.compile(f"[{LETTERS}]+")


class TypedWord(NamedTuple):
    """What stands between two spaces or hyphens."""

    text: str
    start: int
    letters: str
    """In SLP1. There are none if the word is not Sanskrit."""
    places: tuple[tuple[int, int], ...]
    """The characters of `text` that spell each letter."""
    is_member: bool
    """Whether a hyphen joins it to the next word."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def place(self, segment: Segment) -> tuple[int, int]:
        """The characters of the whole text that stand for a segment."""
        first = self.places[segment.start][0] if segment.start else 0
        is_last = segment.end == len(self.letters)
        last = len(self.text) if is_last else self.places[segment.end - 1][1]
        return self.start + first, self.start + last

    def spell(self, form: str, script: str) -> str:
        """A form in the text's script. A word that stays as it is keeps its very characters."""
        is_same = form == self.letters and form == typed_letters(self.text, script)[0]
        return self.text if is_same else from_slp1(form, script)


def typed_words(document: Document) -> list[TypedWord]:
    """The tokens of a document that has its script, and the compounds that its hyphens make."""
    inner = members(document)
    words, before = [], ""
    for n, (text, (start, _)) in enumerate(
        zip(document.tokens, document.offsets or (), strict=True)
    ):
        letters, places = typed_letters(text, document.script or "slp1")
        if "'" in letters:
            # Only e and o elide an a. Any other apostrophe is a quotation mark or marks a length.
            letters = re.sub("(?<=[eo])'", "a", before + letters)[len(before) :]
            places = tuple(p for p, letter in zip(places, letters, strict=True) if letter != "'")
            letters = letters.replace("'", "")
        before = letters[-1:]
        letters = letters if _SANSKRIT.fullmatch(letters) else ""
        words.append(TypedWord(text, start, letters, places, n in inner))
    return words


def lines_of(text: str, words: list[TypedWord], cut: str) -> Iterator[Line]:
    """The Sanskrit words in order. Sandhi does not reach over punctuation or a line break."""
    line, end = "", 0
    for word in filter(lambda word: word.letters, words):
        between = text[end : word.start]
        is_pause = between.strip() or "\n" in between or len(line) > _LINE_LETTERS
        if (line.endswith(" ") and is_pause) or len(line) > 2 * _LINE_LETTERS:
            yield Line(line[:-1], cut)
            line = ""
        line += word.letters + ("-" if word.is_member else " ")
        end = word.end
    if line:
        yield Line(line[:-1], cut)
