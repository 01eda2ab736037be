"""Sanskrit as people type it, turned into the plain SLP1 that models read."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import regex

from nested_structs.errors import InputError, Location
from nested_structs.text.sanskrit import indic, plain_iast, roman
from nested_structs.text.sanskrit.words import EDITORS_MARK

Places = tuple[tuple[int, int], ...]

ASCII_SCRIPTS = {
    "slp1": "SLP1",
    "hk": "Harvard-Kyoto",
    "itrans": "ITRANS",
    "velthuis": "Velthuis",
    "wx": "WX",
}
SCRIPTS = {"iast": "IAST", **ASCII_SCRIPTS, **{name: name.title() for name in indic.SCHEMES}}
_ALIASES = {
    "harvardkyoto": "hk",
    "deva": "devanagari",
    "slp": "slp1",
    "odia": "oriya",
    "iso": "iast",
    "iso15919": "iast",
}

_DIACRITIC = re.compile("[\u00c0-\u024f\u0300-\u036f\u1e00-\u1eff]")
_BEYOND_LATIN = re.compile("[^\0-\u036f\u1e00-\u1eff]")
_INVISIBLE = regex.compile(r"\p{Cf}")
_OTHER_LETTER = regex.compile(r"(?![ʼऽ])[\p{L}\p{M}--\0-\x7f]", regex.VERSION1)
_INDIC_LETTER = regex.compile(r"(?=\p{L})[^\0-\u08ff\u1e00-\u1eff\u1cd0-\u1cffऽ]")
_NOT_IN_GURMUKHI = str.maketrans({"f": "ri", "F": "rI", "x": "li", "z": "S"})
_LONGEST_SPELLING = 4
_NUMBERS_AND_ACCENTS = re.compile(
    r"\d|[\u0300\u030d\u030e\u032d\u093c\u0951-\u0954\u1cd0-\u1cff\ua8e0-\ua8f1]|(?<![sS])\u0301"
)
_RAISED_NUMBERS = re.compile("[¹²³⁰⁴-⁹₀-₉]")
_ITRANS_MARKS = re.compile(r"\\['`_\"-]|\{\}")
_MARK = re.compile(f"{EDITORS_MARK}|{_ITRANS_MARKS.pattern}")
# The Vedic signs are the visarga before k and p, and nasals.
_SIGNS = str.maketrans(
    dict.fromkeys("’‘", "'")
    | dict.fromkeys("\u1cf2\u1cf3\u1cf5\u1cf6", "ः")
    | dict.fromkeys("\u1ce9\u1cea\u1ceb\u1cec\ua8f2\ua8f3\ua8f4", "ं")
    | dict.fromkeys("\u0cf1\u0cf2", "ಃ")
)
_SLP1_SIGNS = str.maketrans(":ZV", "HHH")
_RARE_LETTER = re.compile(
    "[ēōĕŏâîûçṁḫẖĒŌÇ\u0325\u0302\u0306\u032e\u0331ऎऒॆॊ\u1ce9-\u1cf6\ua8f2-\ua8f4\u0cf1\u0cf2]"
    "|[eo]\u0304|m\u0307"
)


def script_name(name: object, location: Location | None = None) -> str:
    """Returns a script's name as in `SCRIPTS`, from any usual spelling of it."""
    key = re.sub(r"[\W_]", "", str(name).lower())
    key = _ALIASES.get(key, key)
    if key not in SCRIPTS:
        raise InputError(f"unknown script {name!r}: use one of {', '.join(SCRIPTS)}", location)
    return key


def script_of_letters(letters: str, location: Location | None = None) -> str | None:
    """Returns an Indic script or IAST; or `None` for ASCII, which could be any Roman scheme."""
    other = None if letters.isascii() else _OTHER_LETTER.search(letters)
    if other is None:
        return None
    letter = (_INDIC_LETTER.search(letters) or other)[0]
    script = indic.script_of_letter(letter)
    if script == "bengali" and ("ৰ" in letters or "ৱ" in letters):
        return "assamese"
    if script is None and not _DIACRITIC.search(letters):
        raise InputError(f"{letter!r} is in none of the scripts {', '.join(SCRIPTS)}", location)
    return script or "iast"


def script_of_word(word: str, script: str) -> str:
    """Returns the script of one word of a record in `script`, since a record may mix scripts."""
    if script == "iast" and (word.isascii() or not _BEYOND_LATIN.search(word)):
        return script
    if word.isascii() or not _OTHER_LETTER.search(word):
        if script in ASCII_SCRIPTS or (script in indic.SCHEMES and "ऽ" in word):
            return script
        return "iast"
    letter = _INDIC_LETTER.search(word)
    own = (letter and indic.script_of_letter(letter[0])) or "iast"
    return script if (script, own) == ("assamese", "bengali") else own


def to_slp1(words: Sequence[str], script: str) -> list[str]:
    """Returns clean SLP1: no capitals of IAST, accents or marks, and an `a` for each avagraha."""
    clean = [read_word(word, script) for word in words]
    for index, word in enumerate(clean):
        if "'" in word:
            before = clean[index - 1][-1:] if index else ""
            # Only e and o elide an a. Any other apostrophe is a quotation mark or marks a length.
            restored = re.sub("(?<=[eo])'", "a", before + word)
            clean[index] = restored[len(before) :].replace("'", "")
    return clean


@lru_cache(maxsize=2**13)
def from_slp1(word: str, script: str) -> str:
    """Returns a word of SLP1 in another script."""
    if script == "slp1":
        return word
    if script in roman.SCHEMES:
        return roman.SCHEMES[script].write(word)
    if script == "gurmukhi":
        word = word.translate(_NOT_IN_GURMUKHI)
    return indic.from_slp1(word, script)


def is_plainly_spelt(word: str) -> bool:
    """Returns whether a word has no editor's mark, and no letter that stands for a usual one."""
    return (word.isalpha() and word.isascii()) or not (
        _RARE_LETTER.search(word) or _MARK.search(word)
    )


@lru_cache(maxsize=2**13)
def read_typed_letters(word: str, script: str) -> tuple[str, Places]:
    """Returns a word in SLP1, with `'` for an avagraha; and the characters that spell each letter.

    A consonant of an Indic script shares its place with its vowel.
    """
    script = script_of_word(word, script)
    if script == "iast" and (plain := plain_iast.iast_to_slp1(word)):
        return plain, plain_iast.places(word)
    if _MARK.search(word):
        marked = {place for mark in _MARK.finditer(word) for place in range(*mark.span())}
        kept = [place for place in range(len(word)) if place not in marked]
        letters, places = read_typed_letters("".join(word[place] for place in kept), script)
        return letters, tuple((kept[start], kept[end - 1] + 1) for start, end in places)
    letters = read_word(word, script)
    if letters == word:
        return letters, tuple((place, place + 1) for place in range(len(word)))
    if script in roman.SCHEMES and roman.SCHEMES[script].read(word) == letters:
        return letters, tuple(roman.SCHEMES[script].find_places(word))
    return letters, _find_places(word, script, len(letters))


def _find_places(word: str, script: str, size: int) -> Places:
    places: list[tuple[int, int]] = []
    start = 0
    while start < len(word):
        end = _find_spelling_end(word, start, script)
        places += [(start, end)] * len(read_word(word[start:end], script))
        start = end
    # A spelling that only its neighbours explain, such as that of om, may have left one over.
    missing = [(len(word) - 1, len(word))] * (size - len(places))
    return tuple(places[:size] + missing)


def _find_spelling_end(word: str, start: int, script: str) -> int:
    """Returns the first place after `start` at which the word splits with no change of reading."""
    for end in range(start + 1, min(start + _LONGEST_SPELLING, len(word))):
        if not _is_mark(word[end]) and (
            script in indic.SCHEMES or _reads_apart(word[start:end], word[end : end + 2], script)
        ):
            return end
    return min(start + _LONGEST_SPELLING, len(word))


def _is_mark(character: str) -> bool:
    return unicodedata.category(character) in ("Mn", "Mc", "Cf", "No", "Lm")


def _reads_apart(first: str, second: str, script: str) -> bool:
    return read_word(first, script) + read_word(second, script) == read_word(first + second, script)


@lru_cache(maxsize=2**13)
def read_word(word: str, script: str) -> str:
    """Returns a word in SLP1, with `'` for an avagraha and `?` for a letter that Sanskrit lacks."""
    if script == "iast" and (plain := plain_iast.iast_to_slp1(word)):
        return plain
    script = script_of_word(word, script)
    word = _MARK.sub("", word)
    if not word.isascii():
        word = _INVISIBLE.sub("", unicodedata.normalize("NFD", word)).translate(_SIGNS)
    word = _NUMBERS_AND_ACCENTS.sub("", word)
    if script in indic.SCHEMES:
        return _RAISED_NUMBERS.sub("", indic.to_slp1(word, script)).replace(":", "H")
    word = _RAISED_NUMBERS.sub("", word).replace("ऽ", "'").replace("ʼ", "'").replace("ः", ":")
    if script == "slp1":
        return word.translate(_SLP1_SIGNS).replace("AUM", "oM")
    scheme = roman.SCHEMES[script]
    if script == "iast":  # ISO 15919 has a ring where IAST has a dot.
        return scheme.read(unicodedata.normalize("NFC", word.lower().replace("\u0325", "\u0323")))
    letters = scheme.read(word)
    if letters.startswith(roman.UNKNOWN):  # A capital that means nothing may begin a name.
        return scheme.read(word[0].lower() + word[1:])
    return letters
