"""Classes of sounds, forms before a pause, and one spelling for each word. All is SLP1."""

import re
from functools import lru_cache

VOWELS = "aAiIuUfFxXeEoO"
VOICED = "gGNjJYqQRdDnbBmyrlvhL"
VOICELESS = "kKcCwWtTpPSzs"
CONSONANTS = VOICED + VOICELESS
LETTERS = VOWELS + CONSONANTS + "MH~"
SANSKRIT_WORD = re.compile(f"[{LETTERS}]+")

_PAUSAL = str.maketrans("srMdgqb", "HHmtkwp")


def pausal(form: str) -> str:
    """One spelling for a form's last letter: `tatas` is `tataH`, and `tad` is `tat`."""
    return form[:-1] + form[-1:].translate(_PAUSAL)


_CLASS_NASAL = re.compile("N(?=[kKgGN])|Y(?=[cCjJY])|R(?=[wWqQ])|n(?=[tTdDn])|m(?=[pPbBmv])|~")
_DOUBLED = re.compile(r"(?<=r)([kgcjRtdnpbmyv])(?=\1)|(?<=r)d(?=D)|c(?=C)|t(?=t[rv])")
_STEM_NASAL = re.compile("(?<=.[ai])n$|(?<=a)M(?=t$)")
_IN_PAUSE = str.maketrans("szrMgcjSqdDbB", "HHHmkkkkwttpp")
_MEMBERS = {
    "a": "na",
    "an": "na",
    "mahat": "mahA",
    "mat": "asmat",
    "tvat": "yuzmat",
    "saN": "sam",
    "saY": "sam",
    "catuS": "catuH",
    "niS": "niH",
    "duS": "duH",
    "zaR": "zaw",
    "zaz": "zaw",
}


def plain_spelling(word: str) -> str:
    """One spelling where editions differ: `paYca` is `paMca`, `karmma` `karma`, and `L` is `l`."""
    return _CLASS_NASAL.sub("M", _DOUBLED.sub("", word)).replace("L", "l")


@lru_cache(maxsize=2**13)
def plain_word(word: str) -> str:
    """The word as it ends before a pause, with an anusvara for each class nasal inside it."""
    word = plain_spelling(word)
    if len(word) > 2 and word.endswith(("o", "aS")):
        return word.removesuffix("o").removesuffix("aS") + "aH"
    return word[:-1] + word[-1:].translate(_IN_PAUSE)


@lru_cache(maxsize=2**13)
def plain_member(word: str) -> str:
    """The same for a member that is not its compound's last, given as a stem or as printed.

    `rAjan` and `rAja` are alike, and so are `mahat` and `mahA`, or `na`, `a` and `an`.
    """
    if word in _MEMBERS:
        return _MEMBERS[word]
    word = plain_word(word)
    word = _STEM_NASAL.sub("", word)
    return _MEMBERS.get(word, word)
