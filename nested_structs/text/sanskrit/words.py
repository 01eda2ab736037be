"""Finds the words of Sanskrit as it is typed, and the hyphens that join them, in any script.

The patterns work on a text's outline, which has one class for each of its characters:
`a` a letter, `9` a digit, `'` an avagraha, `-` a hyphen, `m` a long dash, `z` something that is
not read, such as a note's mark, and a space for the rest.
"""

import re
import unicodedata

from nested_structs.text.sanskrit.references import REFERENCE
from nested_structs.text.tokens import Offsets

WORD = re.compile(r"'?(?<!9)9*a[a9]*(?:['z]+[a9]+)*")
STOP = re.compile(r"[।॥|/.?!\n]")
"""What ends a sentence, between two words."""
JOINT = re.compile(r"z*-z*")

_NOTE = r"[(\[{<⟨‹](?:\*?(?:(?:p|f|fol)\.? ?)?\d[\d.,]{0,9}[a-z]?|[?!]|sic!?)[)\]}>⟩›]"
EDITORS_MARK = rf"{_NOTE}|[(\[{{<⟨‹)\]}}>⟩›*†]"
"""A note's mark such as `<1>`, or a bracket around letters that are supplied or doubtful."""

# Round brackets also hold glosses, and angle brackets compounds.
_BRACKETS = re.compile(
    r"\([^\s()]{1,80}\)|\[[^\[\]\n]{1,200}\]|\{[^{}\n]{1,200}\}|[<‹][^-<>‹›\s/]{1,80}[>›]|⟨[^⟨⟩\n]{1,200}⟩"
)
_INDIC_SOUND = (
    r"[\u0904-\u094c\u0962\u0985-\u09cc\u0a85-\u0acc\u0b05-\u0b4c\u0c05-\u0c4c\u0c85-\u0ccc]"
)
_VOWEL = "[aāiīuūṛeoAIU]"
# What a mark is where its neighbours decide, by the class that all of the match gets.
_IN_CONTEXT = {
    "a": [
        rf":(?<={_INDIC_SOUND}:)|:(?<={_VOWEL}:)(?=-?[^\W\d_])",  # A colon for the visarga.
        r"\^(?<=[RLN]\^)",  # ITRANS, like the next.
        r"\.(?:(?<=[eo]\.)(?=a)|(?<=[kTtnmpdgr]\.)(?=h\b)|(?<=[aAiIuUeo]\.)(?=[nmN][^aAiIuUeoyR]))",
        "[²³⁴₂₃₄](?<=[\u0b80-\u0bff].)",  # Tamil numbers its stops.
    ],
    # In a padapāṭha, an avagraha that follows no e, o or ā parts a compound's members.
    "-": [r"ऽ(?<=[\u0902-\u094d]ऽ)(?<![ेोाएओआऽॆॊ]ऽ)(?=[\u0905-\u0939])"],
    "z": [r"(?<=[-\u2010\u2011])[ \t]*\r?\n[ \t]*", _NOTE],  # A word continues on the next line.
}
_PATTERNS = [(re.compile("|".join(patterns)), name) for name, patterns in _IN_CONTEXT.items()]
_NEEDS_CONTEXT = re.compile(r"[:^.ऽ\n(\[{<⟨‹\u0b95-\u0baa]")
_OF_SCHEME = {
    "itrans": [
        (re.compile(r"(?<=[A-Za-z])(?:\.(?=[ahnmN])|_(?=[A-Za-z]))"), "a"),
        (re.compile(r"\\['`_\"-]|\{\}"), "z"),
    ],
    "velthuis": [(re.compile(r'\.(?=[rlRLmhtdnsao])|"(?=[sn])'), "a")],
}
_SIGN_OF_VELTHUIS = re.compile(
    r'[aiueo]\.h(?![a-z])|k\.s|\.s\.[tn]|[a-z]"[sn][a-z]|(?:aa|ii|uu)\.[a-z]'
)

_NAME_OF_ELIDING_VOWEL = re.compile(r" (?:EE?|OO?|AA)$")
_OFTEN_ELIDED = re.compile(
    r"'(?:p[iy]|ha[mṃṁM]|s[tm]?[iy]|tra|ya[mṃṁM]|sau|sya|tha|bhava[tdn]|bravī[td]|rjuna)\b"
)
_APOSTROPHES = "'’‘"


class _Classes(dict[int, str]):
    """The class that each character has by itself, as a table for `str.translate`."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character in _APOSTROPHES:
            name = "'"
        elif category[0] in "LM" or character in "~\u00ad\u200c\u200d":
            name = "a"
        elif character in "—―⸺⸻":
            name = "m"
        elif category == "Pd" or character == "\N{MINUS SIGN}":
            name = "-"
        elif category == "Cf" or character in "*†⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉":
            name = "z"
        else:
            name = "9" if category == "Nd" else " "
        return self.setdefault(code, name)


_CLASSES = _Classes()


def outline(text: str, script: str | None = None) -> str:
    """Returns the class of each character.

    # Parameters

    text : Sanskrit as it is typed.
    script : its script, if that is known. ITRANS and Velthuis spell letters with punctuation.
    """
    plain = text.translate(_CLASSES)
    if script is None and text.isascii() and _SIGN_OF_VELTHUIS.search(text):
        script = "velthuis"
    patterns = _PATTERNS if _NEEDS_CONTEXT.search(text) else []
    patterns = patterns + _OF_SCHEME.get(script or "", [])
    if "9" in plain:
        patterns = [*patterns, (REFERENCE, " ")]
    if not patterns and "'" not in plain:
        return plain
    classes = list(plain)
    for pattern, name in patterns:
        for match in pattern.finditer(text):
            classes[match.start() : match.end()] = name * len(match[0])
    if patterns:
        _join_brackets(text, classes)
    if "'" in plain:
        for place in _find_quotes(text, "".join(classes)):
            classes[place] = " "
    return "".join(classes)


def _join_brackets(text: str, classes: list[str]) -> None:
    """Makes both brackets of a pair part of their words, if one of them stands inside a word."""
    for pair in _BRACKETS.finditer(text):
        first, last = pair.start(), pair.end() - 1
        before, after = classes[first - 1 : first], classes[last + 1 : last + 2]
        touches = {*before, *after} & {"a", "-"}
        if touches and classes[first + 1] == classes[last - 1] == "a" and classes[first] != "z":
            classes[first] = classes[last] = "a"


def _find_quotes(text: str, classes: str) -> list[int]:
    """Returns the places of the apostrophes that are quotation marks, and so no avagrahas.

    Only a vowel can elide an `a`. After one, an apostrophe is a quotation mark if a closing one
    follows that nothing else accounts for.
    """
    quotes: list[int] = []
    doubtful: list[int] = []
    is_open = False
    for match in re.finditer("'", classes):
        place = match.start()
        before, after = classes[place - 1 : place], classes[place + 1 : place + 2]
        if after != "a" or (before == "a" and is_open and not _can_elide(text, classes, place)):
            quotes.append(place)
            if doubtful and not is_open:
                rare = [n for n in doubtful if not _is_often_elided(text, n)]
                quotes.append((rare or doubtful)[-1])
            doubtful, is_open = [], False
        elif before != "a":
            if _can_elide(text, classes, place) or _is_often_elided(text, place):
                doubtful.append(place)
            else:
                quotes.append(place)
                is_open = True
    return quotes


def _is_often_elided(text: str, place: int) -> bool:
    return _OFTEN_ELIDED.match("'" + text[place + 1 : place + 12]) is not None


def _can_elide(text: str, classes: str, place: int) -> bool:
    """Whether the letter before a place is e, o or ā, with only white space between them."""
    place -= 1
    while place >= 0 and (
        text[place].isspace() or classes[place] == "z" or text[place] in "\u0300\u0301\u0951\u0952"
    ):
        place -= 1
    if place < 0:
        return False
    letter = text[place]
    return (
        letter in "eoāAēōéóèò\u0304"
        or text.endswith("aa", 0, place + 1)
        or (letter > "\u0900" and bool(_NAME_OF_ELIDING_VOWEL.search(unicodedata.name(letter, ""))))
    )


def find_words(classes: str) -> tuple[Offsets, list[tuple[int, int]]]:
    """Returns the places of an outline's words, and the ranges of words that hyphens join."""
    offsets = [word.span() for word in WORD.finditer(classes)]
    if "-" not in classes:
        return offsets, []
    joined = []
    start = 0
    for end, (_, word_end) in enumerate(offsets, 1):
        if end == len(offsets) or not JOINT.fullmatch(classes, word_end, offsets[end][0]):
            if end - start > 1:
                joined.append((start, end))
            start = end
    return offsets, joined
