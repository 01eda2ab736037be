"""Finds the words of Sanskrit as it is typed, and the hyphens that join them, in any script.

The patterns work on a text's outline, which has one class for each of its characters:
`a` a letter, `9` a digit, `'` an avagraha, `-` a hyphen, `m` a long dash, `z` something invisible,
and a space for the rest.
"""

import re
import unicodedata
from functools import cache

from nested_structs.text.tokens import Offsets

WORD = re.compile(r"'?(?<!9)9*a[a9]*(?:['z]+[a9]+)*")
JOINT = re.compile(r"z*-z*")

_INDIC_SOUND = (
    r"[\u0904-\u094c\u0962\u0985-\u09cc\u0a85-\u0acc\u0b05-\u0b4c\u0c05-\u0c4c\u0c85-\u0ccc]"
)
_VOWEL = "[aāiīuūṛeoAIU]"
# What a mark is where its neighbours decide, by the class that all of the match gets.
_IN_CONTEXT = {
    " ": [
        r"(?<!\w)[^\W\d_]{1,20}_\d[\w.,*:]*",  # A reference: BhG_1.1
        r"(?://|\|\||॥) ?[^\W\d_]{1,8}\.? ?\d[\d.,]*[a-f]{0,2} ?(?=//|\|\||॥)",  # || MBh 1.1 ||
    ],
    "a": [
        rf":(?<={_INDIC_SOUND}:)|:(?<={_VOWEL}:)(?=-?[^\W\d_])",  # A colon for the visarga.
        r"\^(?<=[RLN]\^)",  # ITRANS, like the next.
        r"\.(?:(?<=[eo]\.)(?=a)|(?<=[kTtnmpdgr]\.)(?=h\b)|(?<=[aAiIuUeo]\.)(?=[nmN][^aAiIuUeoyR]))",
    ],
    # In a padapāṭha, an avagraha that follows no e, o or ā parts a compound's members.
    "-": [r"ऽ(?<=[\u0902-\u094d]ऽ)(?<![ेोाएओआऽ]ऽ)(?=[\u0905-\u0939])"],
    "z": [r"(?<=[-\u2010\u2011])[ \t]*\r?\n[ \t]*"],  # A compound continues on the next line.
}
_PATTERNS = [(re.compile("|".join(patterns)), name) for name, patterns in _IN_CONTEXT.items()]
_NEEDS_CONTEXT = re.compile(r"[\d:^.ऽ\n]")


@cache
def _classify_character(character: str) -> str:
    category = unicodedata.category(character)
    if character in "'’":
        return "'"
    if category[0] in "LM" or character in "~\u00ad\u200c\u200d²³⁴₂₃₄":  # Tamil has the numbers.
        return "a"
    if character in "—―⸺⸻":
        return "m"
    if category == "Pd" or character == "\N{MINUS SIGN}":
        return "-"
    return {"Nd": "9", "Cf": "z"}.get(category, " ")


def outline(text: str) -> str:
    classes = list(map(_classify_character, text))
    for pattern, name in _PATTERNS if _NEEDS_CONTEXT.search(text) else ():
        for match in pattern.finditer(text):
            classes[match.start() : match.end()] = name * len(match[0])
    return "".join(classes)


def find_words(classes: str) -> tuple[Offsets, list[tuple[int, int]]]:
    """From an outline: the places of the words, and the ranges of words that hyphens join."""
    offsets = [word.span() for word in WORD.finditer(classes)]
    joined = []
    start = 0
    for end, (_, word_end) in enumerate(offsets, 1):
        if end == len(offsets) or not JOINT.fullmatch(classes, word_end, offsets[end][0]):
            if end - start > 1:
                joined.append((start, end))
            start = end
    return offsets, joined
