"""A text as it is typed: its words as the segmenter reads them, and its answers put back."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from nested_structs.sandhi.lines import Segment
from nested_structs.sandhi.spelling import Edit, find_edits
from nested_structs.structures import Document
from nested_structs.structures.compounds import members
from nested_structs.structures.sanskrit_words import foreign_tokens
from nested_structs.text.sanskrit.joining import join, print_members
from nested_structs.text.sanskrit.scripts import (
    Places,
    from_slp1,
    is_plainly_spelt,
    read_typed_letters,
    read_word,
    script_of_word,
)
from nested_structs.text.sanskrit.sounds import SANSKRIT_WORD, VOWELS
from nested_structs.text.sanskrit.words import EDITORS_MARK

# A line is ended at the first space after so many letters.
_LINE_LETTERS = 1000
_LINES_AT_ONCE = 256
_NO_PAUSE = re.compile(rf"(?:[^\S\n]|{EDITORS_MARK}|[¹²³⁰⁴-⁹])*")
_ELIDED_A = re.compile("^'(?!A)|(?<=[eo])'")


@dataclass(slots=True)
class TypedWord:
    """What stands between two spaces or hyphens."""

    text: str
    start: int
    end: int
    script: str
    letters: str
    """In SLP1. There are none if the word is not Sanskrit."""
    is_member: bool
    """Whether a hyphen joins it to the next word."""
    is_respelt: bool = False
    """Whether `letters` has more, or less, than `text` shows."""
    _places: Places | None = None

    @property
    def places(self) -> Places:
        """The characters of `text` that spell each letter. A word that stays whole needs none."""
        if self._places is None:
            self._places = read_typed_letters(self.text, self.script)[1]
        return self._places

    @places.setter
    def places(self, places: Places) -> None:
        self._places = places

    def place(self, segment: Segment) -> tuple[int, int]:
        """Returns the characters of the whole text that stand for a segment."""
        first = self.start + self.places[segment.start][0] if segment.start else self.start
        if segment.end == len(self.letters):
            return first, self.end
        return first, self.start + self.places[segment.end - 1][1]

    def spell(self, form: str) -> str:
        """Returns a form in the word's script. A word that stays as it is keeps its characters."""
        is_same = form == self.letters or (form, self.letters) == ("om", "oM")
        if is_same and not self.is_respelt and is_plainly_spelt(self.text):
            return self.text
        return from_slp1(form, self.script)

    def respell(self, start: int, end: int, letters: str) -> None:
        """Replaces its letters `[start, end)`. One that was not typed takes up no characters."""
        place = self.places[start] if end > start else (self.places[start][0],) * 2
        self.letters = self.letters[:start] + letters + self.letters[end:]
        self.places = (*self.places[:start], *[place] * len(letters), *self.places[end:])
        self.is_respelt = True


TypedLine = list[TypedWord]
"""The Sanskrit words from one pause to the next."""


def read_typed_words(document: Document) -> list[TypedWord]:
    """Returns the words of a document that `read_words` has read."""
    inner, foreign, script = members(document), foreign_tokens(document), document.script or "slp1"
    words: list[TypedWord] = []
    for n, (text, place) in enumerate(zip(document.tokens, document.offsets or (), strict=True)):
        letters = "" if n in foreign else read_word(text, script)
        word = TypedWord(text, *place, script_of_word(text, script), letters, n in inner)
        if "'" in letters:
            _restore_avagrahas(word)
        if not SANSKRIT_WORD.fullmatch(word.letters):
            word.letters = ""
        words.append(word)
    return _join_broken_words(words, document.text or "") if inner else words


def _restore_avagrahas(word: TypedWord) -> None:
    """An avagraha is an elided a, except where it marks an ā that has two vowels in it."""
    letters = _ELIDED_A.sub("a", re.sub("^''", "'A", word.letters))
    word.places = tuple(p for p, letter in zip(word.places, letters, strict=True) if letter != "'")
    word.letters, word.is_respelt = letters.replace("'", ""), True


def _join_broken_words(words: list[TypedWord], text: str) -> list[TypedWord]:
    """A printer's hyphen at the end of a line is no cut: the word may break at any syllable."""
    joined = words[:1]
    for word in words[1:]:
        last = joined[-1]
        is_broken = last.is_member and "\n" in text[last.end : word.start]
        if is_broken and _can_join(last, word):
            shift = word.start - last.start
            last.places += tuple((start + shift, end + shift) for start, end in word.places)
            last.letters += word.letters
            last.text, last.end = text[last.start : word.end], word.end
            last.is_member, last.is_respelt = word.is_member, True
        else:
            joined.append(word)
    return joined


def _can_join(first: TypedWord, second: TypedWord) -> bool:
    """Two vowels would have fused in print, so the hyphen between them is a typed one."""
    if not (0 < len(first.letters) < _LINE_LETTERS and second.letters):
        return False
    return first.letters[-1] not in VOWELS or second.letters[0] not in VOWELS


def split_lines(text: str, words: list[TypedWord]) -> Iterator[TypedLine]:
    """Yields the Sanskrit words in order. Sandhi reaches over no punctuation or line break."""
    line: TypedLine = []
    size = 0
    for word in words:
        if not word.letters:
            continue
        if line:
            between = text[line[-1].end : word.start]
            is_pause = size > _LINE_LETTERS or (between != " " and not _NO_PAUSE.fullmatch(between))
            if (is_pause and not line[-1].is_member) or size > 2 * _LINE_LETTERS:
                yield line
                line, size = [], 0
        line.append(word)
        size += len(word.letters) + 1
    if line:
        yield line


def write_line(line: TypedLine) -> str:
    """Returns a line's letters, with a space or a hyphen between its words."""
    return "".join([word.letters + " -"[word.is_member] for word in line])[:-1]


def write_as_printed(line: TypedLine) -> str:
    """Returns a line's letters with its hyphenated compounds joined by sandhi."""
    printed = []
    for word in write_line(line).split():
        if "-" in word:
            joined = join(print_members(word)).text.replace("'", "a")
            # `join` ends at a pause, but the next word may have changed a final consonant.
            word = joined if word[-1] in VOWELS else joined[:-1] + word[-1]
        printed.append(word)
    return " ".join(printed)


def standardise_words(lines: Sequence[TypedLine]) -> None:
    """Gives the words the letters of the standard spelling."""
    for start in range(0, len(lines), _LINES_AT_ONCE):
        some = lines[start : start + _LINES_AT_ONCE]
        for number, edits in find_edits(list(map(write_line, some))).items():
            _apply_edits(some[number], edits)


def _apply_edits(line: TypedLine, edits: list[Edit]) -> None:
    words = reversed(line)
    origin = sum(len(word.letters) + 1 for word in line)
    for start, end, letters in edits:
        while start < origin:
            word = next(words)
            origin -= len(word.letters) + 1
        word.respell(start - origin, end - origin, letters)
