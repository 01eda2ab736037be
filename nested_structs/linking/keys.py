"""What the spellings of one name have in common: its key, and the stems of its words."""

import re
from collections.abc import Iterator
from functools import lru_cache

from nested_structs.text.english import PlainText

HUMAN_PREFIX = re.compile("^h(?=[A-Z]{2})")
"""As in `hACE2`."""
AROUND_GENES = (
    rf"(?i:^(?:human|mouse|murine|rat) | (?:genes?|proteins?|mRNA|cDNA)$)|{HUMAN_PREFIX.pattern}"
)
"""What a text may add to the name of a gene."""

_GREEK = "alpha|beta|gamma|delta|epsilon|zeta|theta|kappa|lambda|sigma|omega"
_WORD = re.compile(r"[^\s\d!-/:-@\[-`{-~®™·•]+|\d+|\+")
_POSSESSIVE = re.compile(r"(?<=[a-zA-Z])'[sS]\b")
_BRACKETS = re.compile(r" \([^()]*\)|\([+-]\)")
_GREEK_NAME = re.compile(_GREEK)
_ROMAN = {
    numeral: str(number)
    for number, numeral in enumerate(["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"], 1)
}
_BRITISH = re.compile(r"[ao](?=e[a-z]{3}|ea$)|(?<=[a-z]{3}o)u(?=rs?$|ral$)")
_CASED_LETTERS = 2  # `Co` is not `CO`.

_STOP_WORDS = frozenset(["of", "the", "in", "to", "on", "by", "for", "with", "and", "or", "type"])
_PLURAL = re.compile(r"(?<=..[^isu])s$")
_SUFFIX = re.compile(
    r"(?<=....)(?:ation|atory|ated|ating|it(?:y|ie)|ical|ic|i[ae]|ous|al|ar|ive|ion|ed|ing|ism|is|um|us"
    r"|en(?:t|c[ey]|cie)|[aeiy])$"
)
_MARK = re.compile(
    rf"\d+|[a-z]|{_GREEK}|non|not|no|without|anti|pre|positive|negative"
    "|receptor|ligand|inhibitor|agonist|antagonist"
)


def split_words(name: str) -> list[str]:
    """Returns a name's runs of letters and of digits, and its plus signs, in plain spelling."""
    if not name.isascii() or "<" in name or "&" in name:
        name = PlainText(name).text
    return _WORD.findall(_POSSESSIVE.sub("", name) if "'" in name else name)


def make_key(words: list[str]) -> str:
    """Joins words without case or punctuation: `IL-2` gives what `Il2` and `IL II` give."""
    if len(words) == 1 and len(words[0]) <= _CASED_LETTERS:
        return words[0]
    key = ""
    for word in map(_normalise, words):
        key += f".{word}" if key[-1:].isdigit() and word.isdigit() else word
    return key


@lru_cache(maxsize=50_000)
def _normalise(word: str) -> str:
    word = word.casefold()
    return _ROMAN.get(word) or _BRITISH.sub("", word).replace("sulph", "sulf")


def list_keys(name: str, optional: re.Pattern[str] | None = None) -> Iterator[str]:
    """Yields the keys under which a vocabulary may have a name, the likeliest first.

    # Parameters

    name : as a text has it.
    optional : matches what may be left out, such as `gene` in `BRCA1 gene`.
    """
    for spelling in dict.fromkeys([name, _BRACKETS.sub("", name)]):
        while words := split_words(spelling):
            yield from _vary_key(words)
            if not (optional and optional.search(spelling)):
                break
            spelling = optional.sub("", spelling, count=1)


def _vary_key(words: list[str]) -> Iterator[str]:
    yield (key := make_key(words))
    last = words[-1]
    if len(key) > 3 and last.endswith("s"):
        yield key[:-1]
        if last.endswith(("ies", "ses", "xes", "hes")):
            yield key[:-3] + "y" if last.endswith("ies") else key[:-2]
    elif len(last) > 3 and last[1:].islower() and len(key) > 5:
        yield key + "s"
    if len(words) > 1 or not last.islower():  # `betaine` has no Greek letter.
        short = _GREEK_NAME.sub(lambda letter: letter[0][0], key)
        if short != key and len(short) > 3:
            yield short


def list_stems(words: list[str]) -> list[str]:
    """Returns the distinct stems of the words that carry meaning, in order."""
    return list(dict.fromkeys(filter(None, map(_stem, words))))


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    word = "positive" if word == "+" else _normalise(word)
    if word in _STOP_WORDS:
        return ""
    if is_mark(word):
        return word
    return _SUFFIX.sub("", _PLURAL.sub("", word.replace("otic", "osis").replace("isa", "iza")))


def is_mark(stem: str) -> bool:
    """Whether a stem is a number, a letter, a negation or the like, which tells names apart."""
    return _MARK.fullmatch(stem) is not None
