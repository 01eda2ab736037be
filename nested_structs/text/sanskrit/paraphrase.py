"""The paraphrase (vigraha-vākya) of each bracket of a compound."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from nested_structs.text.sanskrit.declension import Cell, like_its_class, paradigm
from nested_structs.text.sanskrit.labels import LABELS
from nested_structs.text.sanskrit.nominals import Kind, Nominal, read_member, read_word
from nested_structs.text.sanskrit.plain_iast import iast_to_slp1
from nested_structs.text.sanskrit.scripts import from_slp1

# In these, an adjective agrees with the other part.
_AGREEING = re.compile(r"K[123]|Bs\d|Tds")
# At the end of a compound, these are declined as the rest of their class.
_BOUND_STEMS = {"pati": "pati", "rAjan": "rAja", "saKi": "saKa"}
# For the end of an upapada compound, its verb and the case that the verb takes.
_VERBS = {
    stem: (verb, case)
    for stems, verb, case in [
        ("kAra kara kft kArin", "karoti", 2),
        ("da dAyin", "dadAti", 2),
        ("jYa", "jAnAti", 2),
        ("vid", "vetti", 2),
        ("Gna han GAtin", "hanti", 2),
        ("hara hArin hft", "harati", 2),
        ("Dara DArin Dft", "Darati", 2),
        ("Bft", "biBarti", 2),
        ("BAj", "Bajate", 2),
        ("Buj Bojin", "BuNkte", 2),
        ("jit", "jayati", 2),
        ("ga gAmin", "gacCati", 2),
        ("vAdin", "vadati", 2),
        ("darSin", "paSyati", 2),
        ("vaha vAhin", "vahati", 2),
        ("prada", "pradadAti", 2),
        ("varDana", "varDayati", 2),
        ("nASana", "nASayati", 2),
        ("pAla", "pAlayati", 2),
        ("sTa sTAyin", "tizWati", 7),
        ("cara cArin", "carati", 7),
        ("vAsin", "vasati", 7),
        ("ja", "jAyate", 5),
    ]
    for stem in stems.split()
}


class Paraphrase(NamedTuple):
    """Unless it is `declined`, a word of `text` is a stem with its case, as in `rāja{6}`."""

    text: str
    declined: bool


class _Part(NamedTuple):
    """A member or a bracket. `head` is the outermost exocentric bracket that ends with it."""

    start: int
    end: int
    head: str = ""
    head_size: int = 0


class _Word(NamedTuple):
    """A part as a word of its own. An adjective that nothing decides has no `gender`."""

    members: Sequence[str]
    nominal: Nominal | None = None
    gender: str = ""
    number: str = "s"


def paraphrases(
    members: tuple[str, ...], brackets: Sequence[tuple[int, int, str]], script: str
) -> list[Paraphrase | None]:
    """For each bracket of a tree over `members`, which are SLP1; `None` if its tag has no pattern.

    `brackets` are in opening order, each with its start and end among the members, and its tag.
    """
    found = []
    has_ending = True
    for (_, end, label), parts in zip(brackets, _find_children(brackets), strict=True):
        is_last = end == len(members)
        found.append(_paraphrase(_Bracket(members, label, parts, is_last and has_ending), script))
        has_ending &= not (is_last and _is_exocentric(label))
    return found


@cache
def _is_exocentric(label: str) -> bool:
    """Whether such a compound's gender and number need not be its last member's."""
    return label.startswith(("A", "B", "D", "Tds"))


def _find_children(brackets: Sequence[tuple[int, int, str]]) -> list[tuple[_Part, ...]]:
    """The children of each bracket."""
    outermost: dict[int, _Part] = {}
    children = []
    for start, end, label in reversed(brackets):
        parts, place = [], start
        while place < end:
            parts.append(outermost.get(place) or _Part(place, place + 1))
            place = parts[-1].end
        children.append(tuple(parts))
        head = (label, len(parts)) if _is_exocentric(label) else parts[-1][2:]
        outermost[start] = _Part(start, end, *head)
    return children[::-1]


def _paraphrase(bracket: "_Bracket", script: str) -> Paraphrase | None:
    label = LABELS.get(bracket.label)
    if label is None or label.pattern is None:
        return None
    texts, declined = [], True
    for members, mark in bracket.words(label.pattern):
        texts.append("-".join([from_slp1(member, script) for member in members]) + mark)
        declined &= not mark
    return Paraphrase(" ".join(texts), declined)


class _Bracket(NamedTuple):
    members: tuple[str, ...]
    """Those of the whole compound."""
    label: str
    parts: tuple[_Part, ...]
    has_ending: bool
    """Whether the compound's ending is its own: no exocentric bracket around it ends with it."""

    def words(self, pattern: str) -> Iterator[tuple[Sequence[str], str]]:
        """The members of each word, and the mark of what is left undone."""
        xs, y = self._x_and_y(is_list=pattern.startswith("x ca"))
        verb, object_case = _VERBS.get(y.nominal.stem if y.nominal else "", ("", 2))
        slots = _parse_pattern(pattern)
        for number, (name, case) in enumerate(slots):
            if name == "x":
                for before, x in enumerate(xs):
                    if before:
                        yield ["ca"], ""
                    yield _decline(x, object_case if self.label == "U" else case)
            elif number == 1 and not xs and slots[0][0] == "x" and name != "y":
                continue  # A bracket around one part has no x for this word to follow.
            elif name == "y" and self.label == "U":
                yield ([verb], "") if verb and len(y.members) == 1 else (y.members, "{verb}")
            elif name == "y":
                yield _decline(y, case)
            elif case:
                cell = self._agreement(name, case, y)
                yield [paradigm(name, cell.gender).endings.usual[cell]], ""
            else:
                yield [name], ""

    def _agreement(self, pronoun: str, case: int, y: _Word) -> Cell:
        if pronoun == "etad":
            return Cell("m", case, "d" if len(self.parts) == 2 else "p")
        if pronoun != "yad":
            return Cell(y.gender or "m", case, y.number)
        reading = read_word(self.members[-1], True) if self.has_ending else None
        return (
            reading.cell._replace(case=case) if reading and reading.cell else Cell("m", case, "s")
        )

    def _x_and_y(self, is_list: bool) -> tuple[list[_Word], _Word]:
        *firsts, last = self.parts
        if len(firsts) > 1 and not is_list:
            firsts = [firsts[-1]._replace(start=firsts[0].start)]
        agrees = _AGREEING.fullmatch(self.label) is not None
        x_kind: Kind = "adjective" if agrees and self.label != "K2" else "noun"
        xs, y = [self._word(part, x_kind) for part in firsts], self._word(last, "noun")
        if not (agrees and xs):
            return xs, y
        if not y.gender:
            y = y._replace(gender=xs[-1].gender)
        if xs[-1].nominal and xs[-1].nominal.is_adjective and xs[-1].nominal.number:  # A numeral.
            y = y._replace(number=xs[-1].number)
        elif self.label == "Tds":
            y = y._replace(number="p")
        return [x if x.gender else x._replace(gender=y.gender, number=y.number) for x in xs], y

    def _word(self, part: _Part, kind: Kind) -> _Word:
        members = self.members[part.start : part.end]
        if part.end < len(self.members):
            nominal = read_member(members[-1], "noun" if part.head else kind)
        else:
            has_ending = self.has_ending and not _is_exocentric(self.label)
            reading = read_word(members[-1], not has_ending or bool(part.head))
            if reading and reading.cell and has_ending:
                return _Word(members, reading.declined, reading.cell.gender, reading.cell.number)
            nominal = reading.nominal if reading else None
        if nominal is None or part.head.startswith("A"):
            return _Word(members)
        if part.head.startswith("B") and nominal.genders:
            return _Word(members, nominal.as_adjective())
        if part.head in ("Ds", "Tds") and nominal.genders:
            return _Word(members, nominal.as_adjective(), "n")
        gender = "" if nominal.is_adjective else nominal.genders[:1]
        number = "dp"[part.head_size > 2] if part.head else "s"
        return _Word(members, nominal, gender, nominal.number or number)


def _decline(word: _Word, case: int) -> tuple[Sequence[str], str]:
    nominal, case = word.nominal, case or 1
    if nominal and not nominal.genders and case == 1:
        return word.members, ""
    if nominal and nominal.genders:
        form = _form(nominal, len(word.members) > 1, word.gender or "m", case, word.number)
        if form:
            return [*word.members[:-1], form], ""
    return word.members, f"{{{case}}}"


@lru_cache(maxsize=2**15)
def _form(nominal: Nominal, ends_compound: bool, gender: str, case: int, number: str) -> str | None:
    bound = _BOUND_STEMS.get(nominal.stem) if ends_compound else None
    return (like_its_class(bound, gender) if bound else nominal).form(Cell(gender, case, number))


@cache
def _parse_pattern(pattern: str) -> list[tuple[str, int]]:
    """The words of a pattern, in SLP1, each with its case or 0."""
    words = re.findall(r"([^\s{]+)(?:\{(?:(\d)|verb)\})?", pattern)
    return [(iast_to_slp1(w) or w, int(n or 0)) for w, n in words]
