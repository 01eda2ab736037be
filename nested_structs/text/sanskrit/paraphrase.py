"""The paraphrase (vigraha-vākya) of each bracket of a compound, from its members' analyses."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from nested_structs.text.sanskrit import idioms
from nested_structs.text.sanskrit.declension import Cell, like_its_class, paradigm
from nested_structs.text.sanskrit.labels import LABELS
from nested_structs.text.sanskrit.nominals import Kind, Member, Nominal, find_nominal, find_stem
from nested_structs.text.sanskrit.plain_iast import iast_to_slp1
from nested_structs.text.sanskrit.scripts import from_slp1

_CASES = ("nominative", "accusative", "instrumental", "dative", "ablative", "genitive", "locative")
MARKS = {
    **{
        f"{{{number}}}": f"The word should be in the {case}, but its stem or gender is not known."
        for number, case in enumerate(_CASES, 1)
    },
    "{verb}": "The verb from which the word is derived should stand here, but it is not known.",
}
"""What each mark means that can remain in a paraphrase."""

# In these, an adjective agrees with the other part.
_AGREEING = re.compile(r"K[123]|Bs\d|Tds")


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

    members: Sequence[Member]
    nominal: Nominal | None = None
    gender: str = ""
    number: str = "s"


Brackets = tuple[tuple[int, int, str], ...]


@lru_cache(maxsize=2**14)
def paraphrases(
    members: tuple[Member, ...], brackets: Brackets, script: str
) -> tuple[Paraphrase | None, ...]:
    """Paraphrases each bracket of a tree; or gives `None`, where its tag has no pattern.

    # Parameters

    members : those of the compound, in SLP1.
    brackets : in opening order, each with its start and end among the members, and its tag.
    script : the script of the answer.
    """
    # A bracket has the gender and number that the one around it gives it.
    last = members[-1]
    agreements = {(0, len(members)): (last.gender, last.number or "s")}
    found = []
    for (start, end, label), parts in zip(brackets, _find_children(brackets), strict=True):
        bracket = _Bracket(members, label, parts, *agreements.get((start, end), ("", "s")))
        words = bracket.read_parts()
        agreements.update((part[:2], (word.gender, word.number)) for part, word in words)
        found.append(_paraphrase(bracket, [word for _, word in words], script))
    return tuple(found)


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


def _paraphrase(bracket: "_Bracket", words: list[_Word], script: str) -> Paraphrase | None:
    label = LABELS.get(bracket.label)
    if label is None or label.pattern is None:
        return None
    texts, declined = [], True
    for forms, mark in bracket.fill_in(label.pattern, words[:-1], words[-1]):
        texts.append("-".join([from_slp1(form, script) for form in forms]) + mark)
        declined &= not mark
    return Paraphrase(" ".join(texts), declined)


class _Bracket(NamedTuple):
    members: tuple[Member, ...]
    """Those of the whole compound."""
    label: str
    parts: tuple[_Part, ...]
    gender: str
    """That of the bracket as a word. It is empty if nothing decides it."""
    number: str

    def fill_in(
        self, pattern: str, xs: list[_Word], y: _Word
    ) -> Iterator[tuple[Sequence[str], str]]:
        """Yields the forms of each word's members, and the mark of what is left undone."""
        verb, object_case = idioms.VERBS.get(y.members[-1].lemma, ("", 2))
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
                forms = [member.form for member in y.members]
                yield ([verb], "") if verb and len(forms) == 1 else (forms, "{verb}")
            elif name == "y":
                yield _decline(y, case)
            elif case:
                cell = self._find_agreement(name, case, y)
                yield [paradigm(name, cell.gender).endings.usual[cell]], ""
            else:
                yield [name], ""

    def _find_agreement(self, pronoun: str, case: int, y: _Word) -> Cell:
        if pronoun == "etad":
            return Cell("m", case, "d" if len(self.parts) == 2 else "p")
        word = self if pronoun == "yad" else y
        return Cell(word.gender or "m", case, word.number)

    def read_parts(self) -> list[tuple[_Part, _Word]]:
        """Returns the parts that the pattern names, the y last, each as a word."""
        *firsts, last = self.parts
        if len(firsts) > 1 and not self.label.startswith("D"):
            firsts = [firsts[-1]._replace(start=firsts[0].start)]
        agrees = _AGREEING.fullmatch(self.label) is not None
        is_apposed = self.label == "K2" or self.members[last.end - 1].lemma in idioms.APPOSED
        x_kind: Kind = "adjective" if agrees and not is_apposed else "noun"
        xs, y = [self._read(part, x_kind) for part in firsts], self._read_last(last)
        if agrees and xs:
            xs, y = self._make_agree(xs, y)
        elif self.label.startswith("D"):
            *xs, y = (word._replace(gender=word.gender or self.gender) for word in (*xs, y))
        elif self.label in ("T6", "T7") and xs and len(y.members) == 1:
            is_collective = firsts[0].head in ("Ds", "Tds")  # It is a group already.
            xs = xs if is_collective else [_count(xs[0], y.members[0].lemma)]
        return list(zip([*firsts, last], [*xs, y], strict=True))

    def _make_agree(self, xs: list[_Word], y: _Word) -> tuple[list[_Word], _Word]:
        if not y.gender:
            y = y._replace(gender=xs[-1].gender)
        if xs[-1].nominal and xs[-1].nominal.is_adjective and xs[-1].nominal.number:  # A numeral.
            y = y._replace(number=xs[-1].number)
        elif self.label == "Tds":
            y = y._replace(number="p")
        return [x if x.gender else x._replace(gender=y.gender, number=y.number) for x in xs], y

    def _read_last(self, part: _Part) -> _Word:
        """Reads the y, which has the bracket's gender and number unless that is exocentric."""
        if _is_exocentric(self.label):
            return self._read(part, None if self.label.startswith("D") else "noun", is_last=True)
        word = self._read(part, None)
        nominal, last = word.nominal, word.members[-1]
        if nominal and not nominal.is_adjective:
            gender = self.gender if self.gender and self.gender in nominal.genders else word.gender
            return word._replace(gender=gender, number=nominal.number or self.number)
        if nominal and last.gender == "f" and not nominal.cells(last.form, "f"):  # As in su-muKI.
            feminine = nominal._replace(feminine=nominal.stem[:-1] + "I")
            nominal = feminine if feminine.cells(last.form, "f") else nominal
        return _Word(word.members, nominal, self.gender, self.number)

    def _read(self, part: _Part, kind: Kind | None, is_last: bool = False) -> _Word:
        members = self.members[part.start : part.end]
        nominal = find_nominal(members[-1], "noun" if part.head else kind)
        if len(members) == 1:
            nominal = _find_free_stem(members[0], self.label if is_last else "") or nominal
        if nominal is None or part.head.startswith("A"):
            return _Word(members)
        if part.head.startswith("B") and nominal.genders:
            return _Word(members, nominal.as_adjective())
        if part.head in ("Ds", "Tds") and nominal.genders:
            return _Word(members, nominal.as_adjective(), "n")
        gender = "" if nominal.is_adjective else nominal.genders[:1]
        number = "dp"[part.head_size > 2] if part.head else "s"
        return _Word(members, nominal, gender, nominal.number or number)


def _find_free_stem(member: Member, ended: str) -> Nominal | None:
    """Returns the noun as it stands alone, for a stem that only ends compounds.

    `ended` is the tag of the exocentric bracket that the member ends, if there is one.
    """
    stem = idioms.FREE_STEMS.get(member.lemma)
    if ended.startswith("B") and not stem:
        stem = idioms.FREE_STEMS_OF_BAHUVRIHIS.get(member.lemma)
    elif ended == "Tds" and member.lemma.endswith("in"):  # `tri-lokI` only looks like a form of it.
        stem = member.lemma[:-2] + "a"
    return find_stem(stem, "noun") if stem and member.upos in ("NOUN", "ADJ") else None


def _count(x: _Word, last_lemma: str) -> _Word:
    """Gives the x the number that the word after it calls for."""
    number = idioms.find_number(x.members[-1].lemma, last_lemma)
    return x._replace(number=number) if number and x.nominal and not x.nominal.number else x


def _decline(word: _Word, case: int) -> tuple[Sequence[str], str]:
    nominal, case = word.nominal, case or 1
    *before, last = word.members
    forms = [member.form for member in word.members]
    if nominal and not nominal.genders and case == 1:
        return forms, ""
    if nominal and nominal.genders:
        # Without a gender, only a form will do that the masculine and the neuter share.
        cells = (Cell(gender, case, word.number) for gender in word.gender or "mn")
        found = {_find_form(nominal, bool(before), cell) for cell in cells}
        if len(found) == 1 and (form := found.pop()):
            return [*forms[:-1], form], ""
    is_given = (last.case, last.gender, last.number) == ("Nom", word.gender, word.number)
    return forms, "" if case == 1 and is_given and not last.guessed else f"{{{case}}}"


@lru_cache(maxsize=2**13)
def _find_form(nominal: Nominal, ends_compound: bool, cell: Cell) -> str | None:
    if nominal.is_adjective and cell.gender == "n" and cell.case > 2:
        cell = cell._replace(gender="m")  # Such a neuter may take these endings, and mostly does.
    bound = idioms.BOUND_STEMS.get(nominal.stem) if ends_compound else None
    return (like_its_class(bound, cell.gender) if bound else nominal).form(cell)


@cache
def _parse_pattern(pattern: str) -> list[tuple[str, int]]:
    """The words of a pattern, in SLP1, each with its case or 0."""
    words = re.findall(r"([^\s{]+)(?:\{(?:(\d)|verb)\})?", pattern)
    return [(iast_to_slp1(w) or w, int(n or 0)) for w, n in words]
