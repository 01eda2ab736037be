"""Restores the standard spelling of printed lines, which is the one that the segmenter knows.

Editions differ in a few choices: whether they print the avagraha, a class nasal or the anusvara,
a doubled consonant, and `ḷ` for `l`. Each choice has a plain form and a marked one. A text is first
made plain throughout, so that it looks alike in every edition. A logistic regression over the
letters around each place then says which form the standard has there. All is SLP1.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nested_structs.sandhi.hashing import Stretches, mix_hashes, take_top_bits
from nested_structs.sandhi.paths import Flags, Ints
from nested_structs.text.sanskrit.sounds import CONSONANTS, VOWELS

WEIGHTS = Path(__file__).with_name("spelling.npz")
BITS = 21
STEP = 1 / 16
"""The weights are stored as whole multiples of this."""

# How many letters a feature takes before a place, and after it.
_WINDOWS = (
    *((0, after) for after in range(1, 10)),
    *((before, 0) for before in (1, 2, 3, 4, 5, 6, 8)),
    *((1, 2), (1, 4), (2, 1), (2, 2), (2, 3), (2, 4), (2, 6), (3, 2), (3, 3), (4, 4), (6, 2)),
)
_PAUSE = "." * 9
_NEVER = np.inf


class Choice(NamedTuple):
    """A way in which editions differ."""

    pattern: re.Pattern[str]
    """Matches the plain form or the marked one."""
    plain: str
    marked: dict[str, str]
    """The marked form before each letter."""
    to_marked: float
    """How high the log odds of the marked form must be, for a plain one to be changed."""
    to_plain: float
    """How high those of the plain form must be."""
    caution: float = 0.0
    """Is added to `to_marked` in a line that has a marked form, and so seems to be standard."""


def _make_table(*rows: tuple[str, str]) -> dict[str, str]:
    return {following: form for form, letters in rows for following in letters}


_NASALS = _make_table(("N", "kKgG"), ("Y", "cCjJ"), ("R", "wWqQR"), ("n", "tTdDn"), ("m", "pPbBm"))
_DOUBLES = {letter: letter for letter in "Rnmyvls"} | _make_table(
    *((stop, stop + stop.upper()) for stop in "kgcjwqtdpb")
)


def _match_before(table: dict[str, str]) -> str:
    """Returns a pattern of each form of a table before its letters."""
    letters = {form: "".join(k for k in table if table[k] == form) for form in table.values()}
    return "|".join(f"{form}(?=[{following}])" for form, following in letters.items())


CHOICES = {
    "avagraha": Choice(
        re.compile(f"(?:(?<=[eo])|(?<=[eo] ))a?(?=[{CONSONANTS}M])"),
        "",
        dict.fromkeys(CONSONANTS + "M", "a"),
        to_marked=0.0,
        to_plain=_NEVER,
        caution=2.0,
    ),
    "nasal": Choice(
        re.compile(f"(?<=[{VOWELS}])(?:M(?=[{''.join(_NASALS)}])|{_match_before(_NASALS)})"),
        "M",
        _NASALS,
        to_marked=1.0,
        to_plain=_NEVER,
        caution=2.0,
    ),
    "double after r": Choice(
        re.compile(f"(?<=r)(?:{_match_before(_DOUBLES)}|(?=[{''.join(_DOUBLES)}]))"),
        "",
        _DOUBLES,
        to_marked=_NEVER,
        to_plain=2.0,
    ),
    "other double": Choice(
        re.compile(f"(?<=[{VOWELS}])(?:t?(?=t[rvy])|d?(?=D[rvy])|c?(?=C))"),
        "",
        _DOUBLES,
        to_marked=4.0,
        to_plain=6.0,
    ),
    "retroflex": Choice(
        re.compile(f"[lL]|x(?:(?<=[{VOWELS}]x)|(?=[{VOWELS}]))"),
        "l",
        {},
        to_marked=_NEVER,
        to_plain=1.0,
    ),
}


class Edit(NamedTuple):
    """Letters `[start, end)` of a line become `letters`."""

    start: int
    end: int
    letters: str


class Places(NamedTuple):
    """The places of one choice in a text."""

    start: Ints
    end: Ints
    is_marked: Flags


class PlainText:
    """Some lines with the plain form of every choice, and the places of those choices."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.typed = _PAUSE + _PAUSE.join(lines) + _PAUSE
        self.line_starts = np.cumsum([len(_PAUSE), *(len(line) + len(_PAUSE) for line in lines)])
        codes = np.frombuffer(self.typed.replace("-", " ").encode("ascii"), np.uint8).copy()
        is_kept = np.ones(len(codes), bool)
        self.places: dict[str, Places] = {}
        for name, choice in CHOICES.items():
            spans = list(map(re.Match.span, choice.pattern.finditer(self.typed)))
            start, end = np.array(spans, np.int64).reshape(-1, 2).T
            if choice.plain:
                is_marked = codes[start] != ord(choice.plain)
                codes[start] = ord(choice.plain)
            else:
                is_marked = end > start
                is_kept[start[is_marked]] = False
            self.places[name] = Places(start, end, is_marked)
        self._plain_place = np.cumsum(is_kept) - is_kept
        self._stretches = Stretches(codes[is_kept])

    def hash_features(self, name: str, starts: Ints) -> Ints:
        """Shape: (starts, windows). The rows of the weights, for some places of a choice."""
        place = self._plain_place[starts][:, None]
        before, after = np.array(_WINDOWS).T
        kinds = mix_hashes(list(CHOICES).index(name), before, after)
        windows = self._stretches.between(place - before, place + after)
        return take_top_bits(mix_hashes(kinds + windows), BITS)


def find_edits(lines: Sequence[str]) -> dict[int, list[Edit]]:
    """Returns what makes each line standard, by its number; a line's edits go from right to left.

    # Parameters

    lines : letters from one pause to the next, with single spaces or hyphens.
    """
    text = PlainText(lines)
    edits: dict[int, list[Edit]] = {}
    found = [edit for name in CHOICES for edit in _choose(text, name)]
    for start, end, letters in sorted(found, reverse=True):
        line = int(np.searchsorted(text.line_starts, start, "right")) - 1
        origin = int(text.line_starts[line])
        edits.setdefault(line, []).append(Edit(start - origin, end - origin, letters))
    return edits


def standardise(lines: Sequence[str]) -> list[str]:
    """Returns the lines in the standard spelling."""
    result = list(lines)
    for number, edits in find_edits(lines).items():
        for start, end, letters in edits:
            result[number] = result[number][:start] + letters + result[number][end:]
    return result


def _choose(text: PlainText, name: str) -> Iterator[Edit]:
    choice, places = CHOICES[name], text.places[name]
    line = np.searchsorted(text.line_starts, places.start, "right")
    caution = choice.caution * np.isin(line, line[places.is_marked])
    least = np.where(places.is_marked, choice.to_plain, choice.to_marked + caution)
    open_ = np.flatnonzero(least < _NEVER)
    start, end, is_marked = places.start[open_], places.end[open_], places.is_marked[open_]
    odds = _load_weights()[text.hash_features(name, start)].sum(1) * STEP
    for n in np.flatnonzero(np.where(is_marked, -odds, odds) > least[open_]):
        letters = choice.plain if is_marked[n] else choice.marked[text.typed[end[n]]]
        yield Edit(int(start[n]), int(end[n]), letters)


@cache
def _load_weights() -> NDArray[np.int8]:
    with np.load(WEIGHTS) as file:
        return file["weights"]
