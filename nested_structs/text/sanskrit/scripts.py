"""Sanskrit as people type it, turned into the plain SLP1 that models read."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import regex

from nested_structs.errors import InputError, Location
from nested_structs.text.sanskrit import indic, plain_iast

_ASCII_SCRIPTS = {"slp1": "SLP1", "wx": "WX", "hk": "Harvard-Kyoto", "itrans": "ITRANS"}
SCRIPTS = {"iast": "IAST", **_ASCII_SCRIPTS, **{name: name.title() for name in indic.SCHEMES}}
_ALIASES = {"harvardkyoto": "hk", "deva": "devanagari", "slp": "slp1", "odia": "oriya"}

_DIACRITIC = re.compile("[\u00c0-\u024f\u0300-\u036f\u1e00-\u1eff]")
_INVISIBLE = regex.compile(r"\p{Cf}")
_FOREIGN_LETTER = regex.compile(r"[^\0-\x7f\p{Cf}\p{N}’ऽ]")
_INDIC_LETTER = regex.compile(r"(?=\p{L})[^\0-\u08ff\u1e00-\u1eff’ऽ]")
_NOT_IN_GURMUKHI = str.maketrans({"f": "ri", "F": "rI", "x": "li", "z": "S"})
_LONGEST_SPELLING = 4
_NUMBERS_AND_ACCENTS = re.compile(r"\d|[\u0300\u0951-\u0954\u1cd0-\u1cff]|(?<![sS])\u0301")
# Decomposed spellings that are common in IAST texts, though the standard has another.
_IAST_VARIANTS = {
    "m\u0307": "m\u0323",
    "m\u0310": "~",
    "\u0325": "\u0323",
    "e\u0304": "e",
    "o\u0304": "o",
}


def script_name(name: object, location: Location | None = None) -> str:
    """A script's name as in `SCRIPTS`, from any usual spelling of it."""
    key = re.sub(r"[\W_]", "", str(name).lower())
    key = _ALIASES.get(key, key)
    if key not in SCRIPTS:
        raise InputError(f"unknown script {name!r}: use one of {', '.join(SCRIPTS)}", location)
    return key


def script_of_letters(letters: str, location: Location | None = None) -> str | None:
    """An Indic script or IAST; or `None` for plain ASCII, which could be any Roman scheme."""
    foreign = None if letters.isascii() else _FOREIGN_LETTER.search(letters)
    if foreign is None:
        return None
    letter = (_INDIC_LETTER.search(letters) or foreign)[0]
    script = indic.script_of_letter(letter)
    if script == "bengali" and ("ৰ" in letters or "ৱ" in letters):
        return "assamese"
    if script is None and not _DIACRITIC.search(letters):
        raise InputError(f"{letter!r} is in none of the scripts {', '.join(SCRIPTS)}", location)
    return script or "iast"


def to_slp1(words: Sequence[str], script: str) -> list[str]:
    """Clean SLP1: no capitals of IAST, accents or numbers, and an `a` for each avagraha."""
    clean = [_word_to_slp1(word, script) for word in words]
    for index, word in enumerate(clean):
        if "'" in word:
            before = clean[index - 1][-1:] if index else ""
            # Only e and o elide an a. Any other apostrophe is a quotation mark or marks a length.
            restored = re.sub("(?<=[eo])'", "a", before + word)
            clean[index] = restored[len(before) :].replace("'", "")
    return clean


@lru_cache(maxsize=2**16)
def from_slp1(word: str, script: str) -> str:
    """A word of SLP1 in another script."""
    if script == "gurmukhi":
        word = word.translate(_NOT_IN_GURMUKHI)
    return word if script == "slp1" else _transliterate(word, "slp1", script)


@lru_cache(maxsize=2**16)
def typed_letters(word: str, script: str) -> tuple[str, tuple[tuple[int, int], ...]]:
    """A word in SLP1, with `'` for an avagraha; and the characters that spell each letter.

    A consonant of an Indic script shares its place with its vowel.
    """
    if script == "iast" and (plain := plain_iast.iast_to_slp1(word)):
        return plain, plain_iast.places(word)
    letters = _word_to_slp1(word, script)
    if letters == word:
        return letters, tuple((place, place + 1) for place in range(len(word)))
    places: list[tuple[int, int]] = []
    start = 0
    while start < len(word):
        end = _find_spelling_end(word, start, script)
        places += [(start, end)] * len(_word_to_slp1(word[start:end], script))
        start = end
    # A spelling that only its neighbours explain, such as that of om, may have left one over.
    missing = [(len(word) - 1, len(word))] * (len(letters) - len(places))
    return letters, tuple(places[: len(letters)] + missing)


def _find_spelling_end(word: str, start: int, script: str) -> int:
    """The first place after `start` at which the word splits with no change of reading."""
    for end in range(start + 1, min(start + _LONGEST_SPELLING, len(word))):
        if not _is_mark(word[end]) and (
            script in indic.SCHEMES or _reads_apart(word[start:end], word[end : end + 2], script)
        ):
            return end
    return min(start + _LONGEST_SPELLING, len(word))


def _is_mark(character: str) -> bool:
    return unicodedata.category(character) in ("Mn", "Mc", "Cf", "No", "Lm")


def _reads_apart(first: str, second: str, script: str) -> bool:
    apart = _word_to_slp1(first, script) + _word_to_slp1(second, script)
    return apart == _word_to_slp1(first + second, script)


@lru_cache(maxsize=2**16)
def _word_to_slp1(word: str, script: str) -> str:
    if not word.isascii():
        word = _INVISIBLE.sub("", unicodedata.normalize("NFD", word)).replace("’", "'")
    word = _NUMBERS_AND_ACCENTS.sub("", word)
    if script not in _ASCII_SCRIPTS:  # A record may mix scripts.
        letter = _INDIC_LETTER.search(word)
        own = (letter and indic.script_of_letter(letter[0])) or (
            "iast" if "ऽ" not in word else "devanagari"
        )
        script = script if (script, own) == ("assamese", "bengali") else own
    if script == "iast":
        word = word.lower()
        for variant, standard in _IAST_VARIANTS.items():
            word = word.replace(variant, standard)
    if script in indic.SCHEMES:
        word = _transliterate(indic.to_devanagari(word, script), "devanagari", "slp1")
        word = indic.restore_b(word, script)
    elif script != "slp1":
        word = _transliterate(unicodedata.normalize("NFC", word), script, "slp1").replace(".h", "")
    return word.replace("AUM", "oM").replace(":", "H").replace("ï", "i").replace("ü", "u")


def _transliterate(word: str, source: str, target: str) -> str:
    from indic_transliteration import sanscript

    return sanscript.transliterate(word, source, indic.SCHEMES.get(target, target))
