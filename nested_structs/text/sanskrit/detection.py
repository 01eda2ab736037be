"""Which script a text is in. Plain ASCII is in the scheme that makes it most like Sanskrit."""

import re
from collections.abc import Sequence
from functools import lru_cache

from nested_structs.errors import InputError, Location
from nested_structs.text.sanskrit.letter_models import load_model
from nested_structs.text.sanskrit.scripts import (
    ASCII_SCRIPTS,
    SCRIPTS,
    read_word,
    script_name,
    script_of_letters,
)
from nested_structs.text.sanskrit.words import WORD, outline

IAST_DIACRITIC = re.compile("[āīūṛṝḷṅñṭḍṇśṣṃṁḥēōĀĪŪṚṬḌṆŚṢṂḤ\u0304\u0307\u0323\u0325]")

# All costs are in nats. A scheme's own is its handicap where the letters do not decide.
_SCHEME_COSTS = {"slp1": 0.0, "iast": 1.0, "hk": 1.5, "itrans": 2.0, "velthuis": 3.0, "wx": 4.0}
_FIRST_CAPITAL_COST, _OTHER_CAPITAL_COST, _STRAY_MARK_COST = 3.0, 8.0, 8.0
# Spellings that a scheme allows, but that its users seldom choose.
_RARE_SPELLINGS = {
    "itrans": re.compile(
        r"[wxEO]|S(?!h)|(?<!c)c(?!h|ch|Ch)|(?<=[aiueo])\.(?=h)|\.(?=[hmn][aiueo]?$)"
    ),
    "velthuis": re.compile("[A-Z]"),
}
_RARE_SPELLING_COST = 5.0
_MOST_COST_OF_A_LINE = 40.0
"""No line counts for more than this against a scheme."""
_DIACRITICS_COST = 4.0
"""What a line with IAST's diacritics counts against the other schemes."""
_USUAL_LETTER_COST = 2.6
_DISSENT_COST = 25.0
"""So much better must another scheme fit a record, to overrule that of the whole input."""
_ENOUGH_LETTERS = 5_000
_LONGEST_LINE = 1_000

_LATIN_WORD = re.compile("[A-Za-z]{2}")
_OTHER_LETTER = re.compile(r"[^\W\d_a-zA-Z¹²³⁴-⁹ʼ]|[\u0300-\u036f]")
_LABEL = re.compile(r"(?<=\w)(?:>\w+)+|<")
_STRAY_MARK = re.compile(r"(?<=[A-Za-z])[.\"](?=[A-Za-z])|(?<![^\s-])\.(?=[a-z])")


def find_script(
    words: Sequence[str], declared: str | None = None, location: Location | None = None
) -> str:
    """Returns the script of some words. Plain ASCII is in the declared script, or else in SLP1."""
    declared = None if declared is None else script_name(declared, location)
    letters = "".join(words)
    found = script_of_letters(letters, location)
    if found is None:
        if letters and declared not in (None, *_SCHEME_COSTS):
            choice = SCRIPTS[detect_scheme(" ".join(words))]
            message = f"the script is given as {declared}, but the text is ASCII"
            raise InputError(f"{message}: choose {choice}, or leave the script open", location)
        return declared or "slp1"
    if declared in (None, found) or {declared, found} == {"assamese", "bengali"}:
        return declared or found
    if declared in ASCII_SCRIPTS and is_partly_ascii(words):
        return declared
    message = f"the script is given as {declared}, but the text is {found}"
    raise InputError(f"{message}: choose {SCRIPTS[found]}, or leave the script open", location)


def is_partly_ascii(words: Sequence[str]) -> bool:
    """Returns whether a text has words in an ASCII scheme, and not merely IAST without marks."""
    latin = [word for word in words if _LATIN_WORD.search(word) or IAST_DIACRITIC.search(word)]
    return 5 * sum(bool(_OTHER_LETTER.search(word)) for word in latin) < len(latin)


class SchemeVotes:
    """Adds up, line by line, how badly each Roman scheme fits a text."""

    def __init__(self) -> None:
        self.costs = dict.fromkeys(_SCHEME_COSTS, 0.0)
        self.ascii_letters = 0
        """How many letters of Sanskrit in plain ASCII it has seen."""
        self._marked_letters = 0

    @property
    def best(self) -> str:
        """The likeliest scheme so far."""
        return min(self.costs, key=lambda scheme: self.costs[scheme] + _SCHEME_COSTS[scheme])

    @property
    def is_settled(self) -> bool:
        """Whether it has seen enough."""
        return self.ascii_letters + self._marked_letters >= _ENOUGH_LETTERS

    def add(self, text: str) -> None:
        """Counts the lines of a text that are Sanskrit in Latin letters, until it is settled."""
        for line in text.splitlines() if _LATIN_WORD.search(text) else ():
            if self.is_settled:
                return
            self._add_line(_LABEL.sub("", line[:_LONGEST_LINE]))

    def _add_line(self, line: str) -> None:
        if _OTHER_LETTER.search(line):
            if IAST_DIACRITIC.search(line):
                self._marked_letters += len(line)
                for scheme in ASCII_SCRIPTS:
                    self.costs[scheme] += _DIACRITICS_COST
            return
        costs = {scheme: _measure_line(line, scheme) for scheme in _SCHEME_COSTS}
        words, least = _split_words(line, "slp1"), min(costs.values())
        if least < sum(map(measure_as_english, words)):
            self.ascii_letters += sum(map(len, words))
            for scheme, cost in costs.items():
                self.costs[scheme] += min(cost - least, _MOST_COST_OF_A_LINE)


def detect_scheme(text: str, usual: str | None = None) -> str:
    """Returns the scheme of the words of a text that are plain ASCII.

    # Parameters

    text : one record.
    usual : the scheme of the whole input. It stands unless the text is plainly in another.
    """
    if "\n" not in text and IAST_DIACRITIC.search(text):
        return "iast"
    if usual and not _LATIN_WORD.search(text):
        return usual
    is_short_ascii = text.isascii() and len(text) <= _LONGEST_LINE
    if usual and is_short_ascii and _measure_line(text, usual) < _USUAL_LETTER_COST * len(text):
        return usual
    votes = SchemeVotes()
    votes.add(text)
    if usual and votes.costs[usual] - votes.costs[votes.best] < _DISSENT_COST:
        return usual
    return votes.best


@lru_cache(maxsize=2**13)
def measure_as_sanskrit(word: str, scheme: str) -> float:
    """Returns the cost of a word in Latin letters, if it is Sanskrit in this scheme."""
    letters = read_word(word, scheme).replace("'", "a")
    cost = load_model("sanskrit").measure(letters)
    if scheme == "iast":
        return cost + _measure_capitals(word)
    if scheme in _RARE_SPELLINGS:
        cost += _RARE_SPELLING_COST * len(_RARE_SPELLINGS[scheme].findall(word))
    is_name = word[0].isupper() and read_word(word[0].lower() + word[1:], scheme) == letters
    return cost + _FIRST_CAPITAL_COST * is_name


@lru_cache(maxsize=2**13)
def measure_as_english(word: str) -> float:
    """Returns the cost of a word, if it is English."""
    letters = "".join(filter(str.isalpha, word.lower()))
    return load_model("english").measure(letters) + _measure_capitals(word)


def _measure_capitals(word: str) -> float:
    """Returns the cost of a word's capitals, where these are no letters of their own."""
    cost = _FIRST_CAPITAL_COST * word[0].isupper()
    if word.isupper():
        return cost
    return cost + _OTHER_CAPITAL_COST * sum(map(str.isupper, word[1:]))


def _measure_line(line: str, scheme: str) -> float:
    words = _split_words(line, scheme)
    strays = len(_STRAY_MARK.findall(line)) - sum(w.count(".") + w.count('"') for w in words)
    return sum(measure_as_sanskrit(w, scheme) for w in words) + _STRAY_MARK_COST * max(strays, 0)


def _split_words(line: str, scheme: str) -> list[str]:
    return [line[word.start() : word.end()] for word in WORD.finditer(outline(line, scheme))]
