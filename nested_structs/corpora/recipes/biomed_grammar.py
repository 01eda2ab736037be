"""Makes up text with its mentions, from the patterns of biomed_phrases.txt."""

import re
import string
from collections.abc import Mapping, Sequence
from importlib.resources import files
from random import Random
from typing import NamedTuple

from nested_structs.structures.mentions import Mention

_LOCALES = "de_DE en_IN en_NG en_US es_ES fr_FR id_ID it_IT nl_NL pl_PL pt_BR sv_SE tr_TR"
_ROMANIZED_LOCALES = "ja_JP zh_CN"
_NAMES_PER_LOCALE = 400
_PIECE = re.compile(r"\{(?P<slot>\w+)(?::(?P<style>\w+))?\}|[#@]|[^{#@]+")
_UNSPELT = {"of", "and", "the", "for", "in", "with", "to", "a"}


class Marked(NamedTuple):
    """A stretch of text, and its mentions as start, end and type."""

    text: str
    mentions: tuple[tuple[int, int, str], ...] = ()

    @classmethod
    def join(cls, parts: Sequence["Marked"]) -> "Marked":
        """Returns the parts, one after another."""
        text, mentions = "", []
        for part in parts:
            mentions += [(len(text) + a, len(text) + b, type_) for a, b, type_ in part.mentions]
            text += part.text
        return cls(text, tuple(mentions))

    def mark(self, type_: str) -> "Marked":
        """Returns it with one more mention, of the whole text."""
        return Marked(self.text, ((0, len(self.text), type_), *self.mentions))

    def to_mentions(self) -> list[Mention]:
        return [Mention([(start, end)], type_) for start, end, type_ in self.mentions]


def read_patterns() -> dict[str, list[str]]:
    """Returns the patterns of each slot."""
    slots: dict[str, list[str]] = {}
    text = files(__package__).joinpath("biomed_phrases.txt").read_text("utf-8")
    for line in text.splitlines():
        if heading := re.fullmatch(r"\[(\w+)\]", line):
            patterns = slots[heading[1]] = []
        elif line and not line.startswith("//"):
            patterns += line.split(" | ")
    return slots


def list_personal_names() -> dict[str, list[str]]:
    """Returns given names and surnames from many countries, the same ones each time."""
    from faker import Faker

    Faker.seed(0)
    makers = [(fake.first_name, fake.last_name) for fake in map(Faker, _LOCALES.split())]
    makers += [
        (f.first_romanized_name, f.last_romanized_name)
        for f in map(Faker, _ROMANIZED_LOCALES.split())
    ]
    people = [(first(), last()) for first, last in makers for _ in range(_NAMES_PER_LOCALE)]
    return {"given_name": [name for name, _ in people], "surname": [name for _, name in people]}


class Grammar:
    """Fills slots at random.

    # Parameters

    patterns : the patterns of each slot, which may have slots of their own.
    names : for each further slot, lists of names. A list is drawn first, and then a name.
    random : the source of every choice.
    """

    def __init__(
        self,
        patterns: Mapping[str, Sequence[str]],
        names: Mapping[str, Sequence[Sequence[str]]],
        random: Random,
    ) -> None:
        self._patterns = patterns
        self._names = names
        self._random = random

    def fill(self, slot: str) -> Marked:
        """Returns text for a slot. A slot with a capital is a mention of that type."""
        choose = self._random.choice
        if slot in self._patterns:
            pieces = _PIECE.finditer(choose(self._patterns[slot]))
            filled = Marked.join([self._expand(piece) for piece in pieces])
        else:
            filled = Marked(choose(choose(self._names[slot])))
        return filled.mark(slot.partition("_")[0]) if slot[0].isupper() else filled

    def _expand(self, piece: re.Match[str]) -> Marked:
        if not piece["slot"]:
            alphabet = {"#": string.digits, "@": string.ascii_uppercase}.get(piece[0])
            return Marked(self._random.choice(alphabet) if alphabet else piece[0])
        filled = self.fill(piece["slot"])
        if piece["style"] == "defined":
            return _define(filled)
        if piece["style"] == "upper":
            return filled._replace(text=filled.text.encode().upper().decode())
        return filled._replace(text=to_title_case(filled.text)) if piece["style"] else filled


def abbreviate(name: str) -> str:
    """Returns a name's initials, or the start of a name of one word."""
    words = [word for word in re.findall(r"[A-Za-z\d]+", name) if word not in _UNSPELT]
    return ("".join(word[0] for word in words) if len(words) > 1 else name[:3]).upper()


def to_title_case(text: str) -> str:
    """Gives a capital to each word in small letters, but for short ones and as in "E. coli"."""
    return re.sub(r"(?<!\b[A-Z]\. )\b[a-z]{4,}\b", lambda word: word[0].capitalize(), text)


def _define(term: Marked) -> Marked:
    """Adds an abbreviation in brackets to a term of several words. It has the term's type."""
    if " " not in term.text or "(" in term.text:
        return term
    short = Marked(abbreviate(term.text))
    for start, end, type_ in term.mentions:
        if (start, end) == (0, len(term.text)):
            short = short.mark(type_)
    return Marked.join([term, Marked(" ("), short, Marked(")")])
