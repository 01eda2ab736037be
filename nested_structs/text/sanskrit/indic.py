"""The Indic scripts, read by way of Devanagari."""

import re
import unicodedata
from functools import cache

# Our name for each script, and indic_transliteration's. Its other schemes lose Sanskrit's sounds.
SCHEMES = {
    "devanagari": "devanagari",
    "assamese": "assamese",
    "balinese": "balinese",
    "bengali": "bengali",
    "bhaiksuki": "bhaiksuki",
    "brahmi": "brahmi",
    "grantha": "grantha",
    "gujarati": "gujarati",
    "gurmukhi": "gurmukhi",
    "javanese": "javanese",
    "kannada": "kannada",
    "malayalam": "malayalam",
    "nandinagari": "nandinagari",
    "newa": "newa",
    "oriya": "oriya",
    "saurashtra": "saurashtra",
    "sharada": "sharada",
    "siddham": "siddham",
    "sinhala": "sinhala",
    "tamil": "tamil_superscripted",
    "telugu": "telugu",
    "tirhuta": "tirhuta_maithili",
}

# Where a script spells two of these alike, the first is read.
_SOUNDS = "अआइईउऊऋॠऌॡएऐओऔािीुूृॄॢॣेैोौंःँ्ऽकखगघङचछजझञटठडढणतथदधनपफवबभमयरलशषसहळॐ"
# Devanagari is by far the commonest, and these tables are many times quicker than the library.
_CONSONANTS = dict(
    zip("kKgGNcCjJYwWqQRtTdDnpPbBmyrlvSzshL", "कखगघङचछजझञटठडढणतथदधनपफबभमयरलवशषसहळ", strict=True)
)
_OTHER_LETTERS = dict(zip("aAiIuUfFxXeEoOMH~'", "अआइईउऊऋॠऌॡएऐओऔंःँऽ", strict=True))
_VOWEL_SIGNS = dict(zip("AiIuUfFxXeEoO", "ािीुूृॄॢॣेैोौ", strict=True)) | {"a": "", "": "्"}
_SYLLABLE = re.compile(f"([{''.join(_CONSONANTS)}])([{''.join(_VOWEL_SIGNS)}]?)")
_TO_DEVANAGARI = str.maketrans(_CONSONANTS | _OTHER_LETTERS)
_NO_A = "\0"  # A vowel sign takes the place of its consonant's a.
_FROM_DEVANAGARI = str.maketrans(
    {letter: f"{sound}a" for sound, letter in _CONSONANTS.items()}
    | {letter: sound for sound, letter in _OTHER_LETTERS.items()}
    | {sign: _NO_A + sound for sound, sign in _VOWEL_SIGNS.items() if sign}
    | {"ॐ": "oM", "ऎ": "e", "ऒ": "o", "ॆ": f"{_NO_A}e", "ॊ": f"{_NO_A}o"}  # The South's short ones.
)
_LOCAL_SPELLINGS = {
    "assamese": {"ৎ": "त्", "র": "र"},
    "bengali": {"ৎ": "त्"},
    "gurmukhi": {"ੰ": "ं", "ੱ": ""},
    "kannada": {"ಎ": "ए", "ಒ": "ओ", "ೆ": "े", "ೊ": "ो"},
    "malayalam": {"ൺ": "ण्", "ൻ": "न्", "ർ": "र्", "ൽ": "ल्", "ൾ": "ल्", "ൿ": "क्", "ൗ": "ौ"}
    | {"എ": "ए", "ഒ": "ओ", "െ": "े", "ൊ": "ो"},
    "oriya": {"ୟ": "य", "ୱ": "व", "ବ": "व"},
    "sinhala": {"ඥ": "ज्ञ"},
    "tamil": {"ன": "न", "꞉": "ः", "எ": "ए", "ஒ": "ओ", "ெ": "े", "ொ": "ो"},
    "telugu": {"ఎ": "ए", "ఒ": "ओ", "ె": "े", "ొ": "ो"},
}
_NUKTA = re.compile("[\u093c\u09bc\u0abc\u0b3c\u0c3c\u0cbc]")
_TAMIL_NUMBER = re.compile("([\u0bbe-\u0bcd]*)([²³⁴₂₃₄])")
_SUPERSCRIPTS = str.maketrans("₂₃₄", "²³⁴")
# Bengali has one letter for v and b, and Oriya is often printed so. These words have b.
_B_IN_SLP1 = re.compile(
    r"v(?=[dDj]|r(?:[aA]hm|av|[uU])|[uoO][dD]|[aA](?:nD|dD|hu|hi[rH])|al[aAieo]|Al[aAe]|A[DR]"
    r"|I[jB]|fh|indu|imv)|(?<=(?<!a)m)v|(?<=[aA]m)v(?=[ua])"
)


def script_of_letter(letter: str) -> str | None:
    """The Indic script of a letter, by its name in Unicode."""
    name = unicodedata.name(letter, "").partition(" ")[0].lower()
    return name if name in SCHEMES else None


def to_slp1(word: str, script: str) -> str:
    """Returns a decomposed word in SLP1. A nukta, which no sound of Sanskrit has, is left out."""
    word = _NUKTA.sub("", word)
    if script == "tamil":
        word = _TAMIL_NUMBER.sub(r"\2\1", word).translate(_SUPERSCRIPTS)
    if script != "devanagari":
        pattern, table = _make_reading_table(script)
        word = pattern.sub(lambda match: table[match[0]], word)
    slp1 = word.translate(_FROM_DEVANAGARI).replace(f"a{_NO_A}", "").replace(_NO_A, "")
    return _B_IN_SLP1.sub("b", slp1) if script in ("bengali", "oriya") else slp1


def from_slp1(word: str, script: str) -> str:
    """Returns a word of SLP1 in an Indic script."""
    if script == "devanagari":
        return _SYLLABLE.sub(_write_syllable, word).translate(_TO_DEVANAGARI)
    from indic_transliteration import sanscript

    return sanscript.transliterate(word, "slp1", SCHEMES[script])


def _write_syllable(syllable: re.Match[str]) -> str:
    return syllable[1] + _VOWEL_SIGNS[syllable[2]]


@cache
def _make_reading_table(script: str) -> tuple[re.Pattern[str], dict[str, str]]:
    """The library's own way back may give a letter of Hindi or Tamil that is spelt the same."""
    from indic_transliteration import sanscript

    groups = [
        group for group in sanscript.SCHEMES[SCHEMES[script]].values() if isinstance(group, dict)
    ]
    spellings = {
        sound: spelt for group in groups for sound, spelt in group.items() if isinstance(spelt, str)
    }
    table = {spellings[sound]: sound for sound in reversed(_SOUNDS) if spellings.get(sound)}
    # A script without the rare vowel ḷ writes the far commoner li or lu in its place.
    table = {spelt: sound for spelt, sound in table.items() if len(spelt) == 1 or sound not in "ऌॡॢॣ"}
    table |= _LOCAL_SPELLINGS.get(script, {})
    table = {unicodedata.normalize("NFD", spelt): sound for spelt, sound in table.items()}
    return re.compile("|".join(map(re.escape, sorted(table, key=len, reverse=True)))), table
