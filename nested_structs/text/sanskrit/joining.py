"""Joins words, and the members of compounds, by the rules of sandhi. All is SLP1."""

import re
from typing import NamedTuple

from nested_structs.text.sanskrit.sounds import CONSONANTS, VOICED, VOWELS, pausal

_SEGMENT = re.compile(r"([-+ ]?)([^-+ ]+)")
_MEMBER = re.compile(r"(?<![^-+ ])([^-+ ]+)(?=-(.))")

_FUSED = {
    left + right: fused
    for lefts, rights, fused in [
        ("aA", "aA", "A"),
        ("aA", "iI", "e"),
        ("aA", "uU", "o"),
        ("aA", "eE", "E"),
        ("aA", "oO", "O"),
        ("iI", "iI", "I"),
        ("uU", "uU", "U"),
        ("fF", "fF", "F"),
    ]
    for left in lefts
    for right in rights
}
_BEFORE_VOWEL = dict(zip("iIuUfFxeEoO", [*"yyvvrrlaA", "av", "Av"], strict=True))
_SIBILANT_BEFORE = dict(zip("cCwWtT", "SSzzss", strict=True))
_T_BEFORE = dict(zip("cCjJwWqQl", "ccjjwwqql", strict=True))
_N_BEFORE = {"j": "Y", "J": "Y", "q": "R", "Q": "R", "l": "Ml"}
_VOICED_STOP = dict(zip("kwtp", "gqdb", strict=True))
_NASAL = dict(zip("kwtp", "NRnm", strict=True))
# Their visarga stands for an r.
_R_STEMS = ("punaH", "antaH", "prAtaH", "svaH", "ahaH", "dvAH")
# As members, they keep a sibilant before k and p.
_KEEP_SIBILANT = {
    **dict.fromkeys(("niH", "duH", "bahiH", "AviH", "catuH", "prAduH"), "z"),
    **dict.fromkeys(("namaH", "puraH", "tiraH"), "s"),
}
_MEMBERS = {"mahat": "mahA", "ahan": "ahaH", "paTin": "paTi", "zaz": "zaw", "rAj": "rAw"}
_STEM_END = str.maketrans("cjShzDB", "kkkkHtp")


class Joined(NamedTuple):
    text: str
    offsets: list[tuple[int, int]]
    """The place of each segment in the text. Two segments share a vowel that fuses them."""


def join(segmented: str) -> Joined:
    """Prints segments as a Roman edition does: `rAmaH ca sItA-ISaH` gives `rAmaS ca sIteSaH`.

    A space stays unless two vowels fuse across it, and `-` and `+` leave no trace. A member is
    taken as it is printed; see `print_members`. Exceptions that depend on grammar, as that of
    the dual, are not known.
    """
    text, previous = "", ""
    offsets: list[tuple[int, int]] = []
    for separator, segment in _SEGMENT.findall(segmented):
        printed = form = pausal(segment)
        start = 0
        if previous and (fused := _FUSED.get(text[-1] + form[0])):
            text, printed = text[:-1], fused + form[1:]
            start = len(text)
        elif previous:
            dropped, end, first = _join_letters(previous, text[-2:], form[0], separator == " ")
            text, printed = text[: len(text) - dropped] + end, first + form[1:]
            offsets[-1] = offsets[-1][0], len(text)
            if separator == " " and (first, form[0]) != ("r", "f"):
                text += " "
            start = len(text)
        text += printed
        offsets.append((start, len(text)))
        previous = form
    return Joined(text, offsets)


def print_members(segmented: str) -> str:
    """The text with each member respelled by `member_of_stem`."""
    return _MEMBER.sub(lambda found: member_of_stem(*found.groups()), segmented)


def member_of_stem(stem: str, following: str) -> str:
    """A member as it is printed, from NeCTIS's spelling: `rAjan` is `rAja`, and `na` is `a`."""
    if stem in ("na", "a", "an"):
        return "an" if following[0] in VOWELS else "a"
    if stem in _MEMBERS:
        return _MEMBERS[stem]
    if len(stem) > 3 and stem.endswith(("an", "in")):
        return stem[:-1]
    return pausal(stem[:-1] + stem[-1].translate(_STEM_END))


def _join_letters(left: str, printed: str, first: str, is_word: bool) -> tuple[int, str, str]:
    """How many of the printed letters go, what replaces them, and what the next letter becomes."""
    before, last = printed[-2:-1], printed[-1]
    if last in VOWELS:
        return _join_after_vowel(last, first)
    if last == "H":
        return _join_after_visarga(left, before, first, is_word)
    if last == "m" and first in CONSONANTS:
        return 1, "M", first
    if last in "nN" and before and before in "aiuf" and first in VOWELS:
        return 0, last if is_word else "", first
    if last == "n":
        if first in _SIBILANT_BEFORE:
            return 1, "M" + _SIBILANT_BEFORE[first], first
        return (1, "Y", "C") if first == "S" else (1, _N_BEFORE.get(first, "n"), first)
    return _join_after_stop(last, first) if last in _VOICED_STOP else (0, "", first)


def _join_after_vowel(last: str, first: str) -> tuple[int, str, str]:
    if first not in VOWELS:
        return 0, "c" if first == "C" and last in "aiuf" else "", first
    if last in "aA":
        return 1, "a", "r" if first == "f" else first
    if last in "eo" and first == "a":
        return 0, "", "'"
    return 1, _BEFORE_VOWEL.get(last, last), first


def _join_after_visarga(left: str, vowel: str, first: str, is_word: bool) -> tuple[int, str, str]:
    if left in ("saH", "ezaH") and first != "a":
        return 1, "", first
    if first not in VOWELS + VOICED:
        if not is_word and first in "kKpP":
            return 1, _KEEP_SIBILANT.get(left, "H"), first
        return 1, _SIBILANT_BEFORE.get(first, "H"), first
    if vowel not in "aA" or left in _R_STEMS:
        if first == "r" and vowel:
            return 2, vowel.upper() if vowel in "aiu" else vowel, first
        return 1, "r", first
    if vowel == "a" and (first == "a" or first in VOICED):
        return 2, "o", "'" if first == "a" else first
    return 1, "", first


def _join_after_stop(last: str, first: str) -> tuple[int, str, str]:
    if last == "t" and first in _T_BEFORE:
        return 1, _T_BEFORE[first], first
    if last == "t" and first == "S":
        return 1, "c", "C"
    if first in "nm":
        return 1, _NASAL[last], first
    if first in VOWELS + VOICED:
        voiced = _VOICED_STOP[last]
        return 1, voiced, voiced.upper() if first == "h" else first
    return 0, "", first
