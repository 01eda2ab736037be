"""The stems that the DCS knows, with their genders and irregular forms. All is SLP1."""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from nested_structs.text.sanskrit.declension import Cell, Endings, Paradigm, paradigm
from nested_structs.text.sanskrit.sounds import plain_member, plain_word
from nested_structs.text.sanskrit.stems import possible_stems

TABLE = Path(__file__).with_name("nominals.tsv")

Kind = Literal["noun", "adjective"]

# How much likelier a row is for being of the kind that the tag calls for.
_PREFERENCE, _NEVER = 6, 10**6
# So that the commonest stems do not seem many times likelier than each other.
_FIRST_RANK = 20
# These make a word of any stem, and decide its genders.
_SUFFIXES = {"tva": "n", "tA": "f", "ka": "a", "maya": "a"}
_PARTICIPLE_IN_A = re.compile(".+([tnRDwQy]a)")
_RETROFLEX_IN_AN_ENDING = re.compile("R(?=(a|i|Am)$)")
_ADJECTIVES = ("ADJ", "PRON", "NUM")


class Nominal(NamedTuple):
    """A row of the table."""

    stem: str
    genders: str = ""
    """A noun's, commonest first; `a` for an adjective, and nothing for an indeclinable."""
    feminine: str = ""
    """An adjective's feminine stem, where it is known."""
    number: str = ""
    """`d` or `p`, for a word that has no singular."""
    attested: str = ""
    """The forms that no rule gives, as in `m1s:mahAn m2s:mahAntam`."""

    @property
    def is_adjective(self) -> bool:
        return self.genders == "a"

    def is_a(self, kind: Kind) -> bool:
        return self.is_adjective == (kind == "adjective")

    def by_rule(self, gender: str) -> Paradigm:
        return paradigm(self.feminine if gender == "f" and self.feminine else self.stem, gender)

    def form(self, cell: Cell) -> str | None:
        return _parse_attested(self.attested).form(cell) or self.by_rule(cell.gender).form(cell)

    def cells(self, word: str, genders: str) -> list[Cell]:
        found = [cell for gender in genders for cell in self.by_rule(gender).cells(word)]
        if self.attested:
            found += [
                cell
                for cell in _parse_attested(self.attested).cells(word)
                if cell.gender in genders
            ]
        return [cell for cell in found if self.number in ("", cell.number)]

    def as_adjective(self, feminine_vowel: str = "A") -> "Nominal":
        """The word at the end of a bahuvrihi, where it takes any gender."""
        if self.is_adjective:
            return self
        stem = self.stem[:-1] + "a" if self.stem.endswith("A") else self.stem
        feminine = stem[:-1] + feminine_vowel if stem.endswith("a") else ""
        return Nominal(stem, "a", feminine, attested=self.attested if stem == self.stem else "")


@cache
def _parse_attested(forms: str) -> Paradigm:
    return Paradigm("", Endings((Cell(x[0], int(x[1]), x[2]), x[4:]) for x in forms.split()))


class Member(NamedTuple):
    """A member of a compound, with its analysis."""

    form: str
    lemma: str
    upos: str
    case: str
    """As the DCS names it: `Cpd` for a bare stem, and nothing for a word that is not declined."""
    gender: str = ""
    number: str = ""
    """These two are as in a `Cell`, or empty."""
    guessed: bool = False


_PRONOUNS = {
    **{plain_word(stem): Nominal(stem, "a") for stem in ("tad", "yad", "etad", "idam", "kim")},
    "mat": Nominal("asmad", "m"),
    "asmat": Nominal("asmad", "m", number="p"),
    "tvat": Nominal("yuzmad", "m"),
    "yuzmat": Nominal("yuzmad", "m", number="p"),
}


@cache
def _load_table() -> dict[str, str]:
    """For the spelling of a member, its rows with their ranks. Text loads quicker than lists."""
    rows: dict[str, str] = {}
    for rank, line in enumerate(TABLE.read_text("ascii").splitlines(), _FIRST_RANK):
        member, _, row = line.partition("\t")
        rows[member] = f"{rows.get(member, '')}{rank}\t{row}\n"
    return rows


def row_of(nominal: Nominal) -> str:
    """A line of the table. It starts with the member's spelling, and omits a stem that is alike."""
    member = plain_member(nominal.stem)
    return "\t".join(
        (member, "" if nominal.stem == member else nominal.stem, *nominal[1:])
    ).rstrip()


@lru_cache(maxsize=2**13)
def _look_up(member: str) -> list[tuple[int, Nominal]]:
    table, found = _load_table(), []
    for row in table.get(member, "").splitlines():
        rank, stem, *others = row.split("\t")
        found.append((int(rank), Nominal(stem or member, *others)))
    return found or [
        (len(table), Nominal(member, genders))
        for suffix, genders in _SUFFIXES.items()
        if member.endswith(suffix) and plain_member(member.removesuffix(suffix)) in table
    ]


def find_stem(lemma: str, kind: Kind, strictly: bool = True) -> Nominal | None:
    """Returns the table's row for a lemma of the DCS.

    # Parameters

    lemma : the lemma.
    kind : the kind to take, where the table has both.
    strictly : whether to take it even if the other kind is far commoner.
    """
    stem = re.sub("(?<=a)n(?=t$)", "", lemma)
    found = [
        (rank if nominal.is_a(kind) else rank * (_NEVER if strictly else _PREFERENCE), nominal)
        for rank, nominal in _look_up(plain_member(stem))
        if nominal.genders and plain_word(nominal.stem + "a") == plain_word(stem + "a")
    ]
    return min(found)[1] if found else None


@lru_cache(maxsize=2**13)
def find_nominal(member: Member, expected: Kind | None = None) -> Nominal | None:
    """Returns what is declined in a member, unless that is not known.

    Where a lemma is both a noun and an adjective, an `expected` kind counts before the analysis.
    """
    if member.upos == "X":
        return None
    if not member.case:
        return None if member.guessed else Nominal(member.form)
    if member.upos == "PRON" and (pronoun := _PRONOUNS.get(plain_word(member.form))):
        return pronoun
    if member.upos == "VERB":
        return _find_participle(member)
    own: Kind = "adjective" if member.upos in _ADJECTIVES else "noun"
    return find_stem(member.lemma, expected or own, strictly=expected in (None, own))


def _find_participle(member: Member) -> Nominal | None:
    """Finds the stem in the form, since the DCS gives a participle the lemma of its verb."""
    stems = possible_stems(member.form) if member.gender else [(plain_member(member.form), 1)]
    for stem in sorted({stem for stem, _ in stems if _PARTICIPLE_IN_A.fullmatch(stem)}, key=len):
        rows = [nominal for _, nominal in _look_up(stem) if nominal.is_adjective]
        nominal = rows[0] if rows else Nominal(stem, "a", stem[:-1] + "A")
        # A stem that the table lacks has lost the spelling of its nasals.
        is_sure = rows or not (member.guessed or "M" in stem)
        # The member before it may have turned the n of its ending into ṇ.
        forms = member.form, _RETROFLEX_IN_AN_ENDING.sub("n", member.form)
        fits = member.case in ("Cpd", "Voc") or any(nominal.cells(x, member.gender) for x in forms)
        if is_sure and fits:
            return nominal
    return None
