"""The forms of the regular classes of stems, as vidyut derives them. All is SLP1."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import import_module
from itertools import product
from typing import NamedTuple

from nested_structs.text.sanskrit.sounds import VOWELS, pausal, plain_word

GENDERS = "mnf"

# A derivation is slow, so most stems borrow a model's endings. The second model's n becomes ṇ.
_MODELS = {
    "a": ("deva", "rAma"),
    "A": ("latA", "ramA"),
    "i": ("kavi", "hari"),
    "I": ("nadI", "nArI"),
    "u": ("BAnu", "guru"),
    "U": ("vaDU", "SvaSrU"),
    "in": ("yogin", "karin"),
    "as": ("tapas", "tapas"),
}
_RETROFLEXES = re.compile(f"[rfFz][{VOWELS}kKgGNpPbBmyvhM]*$")
_OWN_MODEL = re.compile(
    "sarva|viSva|uBa|uBaya|anya|anyatara|itara|katara|katama|eka|para|apara|pUrva|sva|"
    "tad|yad|etad|idam|adas|kim|asmad|yuzmad|dvi|tri|catur|zaz|pati|saKi|akzi|asTi|daDi|sakTi|"
    "ahan|paTin"
)
# Stems in -han, -yas and -vas change, and those of one syllable in -ī and -ū are apart.
_MASCULINE_OR_NEUTER = re.compile("([aiu]|in|(?<![yv])as)$")
_FEMININE = re.compile(f"([Aiu])$|[{VOWELS}][^{VOWELS}]*([IU])$")


class Cell(NamedTuple):
    """A gender (`m`, `n`, `f`), a case from 1 for the nominative, and a number (`s`, `d`, `p`)."""

    gender: str
    case: int
    number: str


class Endings:
    """What follows a stem's unchanging start in each cell. A cell's first is its usual one."""

    def __init__(self, endings: Iterable[tuple[Cell, str]]) -> None:
        self.usual: dict[Cell, str] = {}
        self.cells: dict[str, list[Cell]] = {}
        for cell, ending in endings:
            self.usual.setdefault(cell, ending)
            self.cells.setdefault(plain_word(ending), []).append(cell)


class Paradigm(NamedTuple):
    start: str
    endings: Endings

    def form(self, cell: Cell) -> str | None:
        ending = self.endings.usual.get(cell)
        return None if ending is None else self.start + ending

    def cells(self, word: str) -> list[Cell]:
        """Where the word stands in the paradigm, however its nasals and its end are spelled."""
        plain, start = plain_word(word), plain_word(self.start + "a")[:-1]
        return self.endings.cells.get(plain[len(start) :], []) if plain.startswith(start) else []


_EMPTY = Paradigm("", Endings(()))


@lru_cache(maxsize=2**13)
def paradigm(stem: str, gender: str) -> Paradigm:
    """Empty unless the stem is of a class that is regular in this gender."""
    is_in_an = gender != "f" and stem.endswith("an") and not stem.endswith("han")
    if is_in_an or _OWN_MODEL.fullmatch(stem):
        return Paradigm("", Endings(derive(stem, gender)))
    return like_its_class(stem, gender)


def like_its_class(stem: str, gender: str) -> Paradigm:
    """The paradigm without the exceptions that pronouns and words such as `pati` have."""
    match = (_FEMININE if gender == "f" else _MASCULINE_OR_NEUTER).search(stem)
    if match is None:
        return _EMPTY
    end = match[1] or match[2]
    start = stem.removesuffix(end)
    model = _MODELS[end][_RETROFLEXES.search(start) is not None]
    return Paradigm(start, _endings(model, len(model) - len(end), gender))


@cache
def _endings(model: str, start: int, gender: str) -> Endings:
    return Endings((cell, form[start:]) for cell, form in derive(model, gender))


def derive(stem: str, gender: str) -> list[tuple[Cell, str]]:
    """All that the grammar gives for a stem, as it ends before a pause."""
    prakriya = import_module("vidyut.prakriya")  # Its type stubs describe an older version.
    grammar = prakriya.Vyakarana(log_steps=False)
    base = (prakriya.Pratipadika.nyap if stem[-1] in "AI" else prakriya.Pratipadika.basic)(stem)
    linga = getattr(prakriya.Linga, {"m": "Pum", "n": "Napumsaka", "f": "Stri"}[gender])
    numbers = zip("sdp", prakriya.Vacana.choices(), strict=True)
    cases = prakriya.Vibhakti.choices()[:7]
    if gender == "n":  # Its accusative is its nominative, where vidyut 0.4 has vAriRi for vArIRi.
        cases[1] = cases[0]
    return [
        (Cell(gender, case, number), pausal(result.text))
        for (number, vacana), (case, vibhakti) in product(numbers, enumerate(cases, 1))
        for result in reversed(grammar.derive(prakriya.Pada.Subanta(base, linga, vibhakti, vacana)))
    ]
