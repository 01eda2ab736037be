"""Abbreviations that a sentence defines, as in "long QT syndrome (LQTS)".

The letters are matched as Schwartz and Hearst (2003) match them.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

_MAX_TOKENS = 5
_MAX_CHARACTERS = 10
_OPENING = frozenset("([")
_CLOSING = frozenset(")];:,")


class Definition(NamedTuple):
    """Two token ranges."""

    long_form: tuple[int, int]
    short_form: tuple[int, int]


def find_definitions(words: Sequence[str]) -> Iterator[Definition]:
    """Each short form in brackets whose letters stand, in order, in the words before it."""
    if _OPENING.isdisjoint(words):
        return
    for bracket in (place for place, word in enumerate(words) if word in _OPENING):
        ends = range(bracket + 2, min(bracket + 2 + _MAX_TOKENS, len(words)))
        end = next((place for place in ends if words[place] in _CLOSING), bracket)
        short = "".join(words[bracket + 1 : end])
        if 2 <= len(short) <= _MAX_CHARACTERS and short != short.lower():
            letters = [character for character in short.lower() if character.isalnum()]
            if (start := _find_start(letters, words, bracket)) is not None:
                yield Definition((start, bracket), (bracket + 1, end))


def _find_start(letters: list[str], words: Sequence[str], end: int) -> int | None:
    """The last word from which the letters can be spelled; it begins with the first of them."""
    for place in reversed(range(max(0, end - 2 * len(letters) - 2), end)):
        word = words[place].lower()
        for index in reversed(range(len(word))):
            if word[index] == letters[-1] and (len(letters) > 1 or index == 0):
                letters = letters[:-1]
                if not letters:
                    return place
    return None
