"""Finds the words of an edition that are not Sanskrit: its headings, notes and translations.

Each word has some evidence of being foreign, in nats. A passage is foreign where that evidence
outweighs the cost of changing language, which is lower at a bracket or a daṇḍa than at a space.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, pairwise

from nested_structs.text.sanskrit import indic
from nested_structs.text.sanskrit.detection import (
    IAST_DIACRITIC,
    measure_as_english,
    measure_as_sanskrit,
)
from nested_structs.text.sanskrit.scripts import ASCII_SCRIPTS
from nested_structs.text.tokens import Offsets

_MOST_EVIDENCE = 8.0
_DIACRITICS, _NAME = -4.0, -1.0  # Sanskrit names stand in any language.
_INDIC_WORD, _SANSKRIT_ENDING = -0.3, -4.0
_COST_OF_FOREIGN_LINE, _COST_AT_BREAK, _COST_AT_SPACE = 4.0, 4.0, 10.0

_BREAK = re.compile(r"[|/।॥()\[\]{}=:\t—“”\"]| - |\. ")
_COMMENT = re.compile(r"[ \t]*(?:%|\\[a-z]{3})")  # In TeX and ITRANS.
_BEYOND_ASCII = re.compile("[^\0-\x7fऽʼ]")
_ENGLISH_WORD = re.compile("[Tt]he|of|and|[Bb]y|for|from|with|was|[Tt]his")
# Common words of Hindi and Marathi that are none of Sanskrit.
_MODERN_WORD = re.compile(
    "है|हैं|हूँ|हूं|में|मैं|नहीं|और|की|था|थी|थीं|थे|हुए|हुआ|हुई|लिए|लिये|से|ने|यह|वह|कि|जो|कहा|गई"
    "|[इउ]स(?:का|की|के|को|में|से|ने|े)?|किया|करने|करके|करते|होती|होते|अपन[ाीे]|आहे|आहेत|आणि|नाही"
)


def find_foreign(text: str, offsets: Offsets, scheme: str) -> list[int]:
    """Returns the numbers of the words that are not Sanskrit, in order.

    # Parameters

    text : one record.
    offsets : the places of its words.
    scheme : the script in which its words in plain ASCII are Sanskrit, if they are.
    """
    scheme = scheme if scheme in ASCII_SCRIPTS else "iast"
    weighed = [_weigh(text[start:end], scheme) for start, end in offsets]
    if all(evidence <= 0 for evidence, _ in weighed) and "%" not in text and "\\" not in text:
        return []
    gaps = [text[end:start] for (_, end), (start, _) in pairwise([(0, 0), *offsets])]
    starts = [
        number
        for number, gap in enumerate(gaps)
        if number == 0 or "\n" in gap or weighed[number][1] != weighed[number - 1][1]
    ]
    foreign: list[int] = []
    for start, end in pairwise([*starts, len(offsets)]):
        if _COMMENT.match(text, text.rfind("\n", 0, offsets[start][0]) + 1):
            foreign += range(start, end)
            continue
        evidence = [evidence for evidence, _ in weighed[start:end]]
        foreign += compress(range(start, end), _decode_line(evidence, gaps[start:end]))
    return foreign


@lru_cache(maxsize=2**13)
def _weigh(word: str, scheme: str) -> tuple[float, str]:
    """Returns the evidence that a word is foreign, and the name of its alphabet."""
    if IAST_DIACRITIC.search(word):
        return (_NAME if word[0].isupper() else _DIACRITICS), "latin"
    for letter in _BEYOND_ASCII.findall(word):
        if script := indic.script_of_letter(letter):
            if _MODERN_WORD.fullmatch(word):
                return _MOST_EVIDENCE, script
            return (_SANSKRIT_ENDING if word.endswith(("ः", "्")) else _INDIC_WORD), script
        if letter.isalpha() and not unicodedata.name(letter, "").startswith(("LATIN", "VEDIC")):
            return _MOST_EVIDENCE, "other"
    if len(word) == 1:
        return 0.0, "latin"
    if _ENGLISH_WORD.fullmatch(word):
        return _MOST_EVIDENCE, "latin"
    bare = unicodedata.normalize("NFD", word).encode("ascii", "ignore").decode() or "x"
    evidence = measure_as_sanskrit(word, scheme) - measure_as_english(bare)
    least = _NAME if word.istitle() else -_MOST_EVIDENCE
    return max(least, min(evidence, _MOST_EVIDENCE)), "latin"


def _decode_line(evidence: Sequence[float], gaps: Sequence[str]) -> list[bool]:
    """Returns whether each word of a line is foreign, by Viterbi's algorithm."""
    lead = evidence[0] - _COST_OF_FOREIGN_LINE  # Of the best path that is foreign here.
    steps = []
    for weight, gap in zip(evidence[1:], gaps[1:], strict=True):
        cost = _COST_AT_BREAK if _BREAK.search(gap) else _COST_AT_SPACE
        steps.append((lead, cost))
        lead = max(-cost, min(lead, cost)) + weight
    path = [lead > 0]
    for lead, cost in reversed(steps):
        path.append(lead >= -cost if path[-1] else lead > cost)
    return path[::-1]
