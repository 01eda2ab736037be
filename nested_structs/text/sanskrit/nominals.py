"""The stems that the DCS knows, with their genders and irregular forms. All is SLP1."""

from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from nested_structs.text.sanskrit.declension import GENDERS, Cell, Endings, Paradigm, paradigm
from nested_structs.text.sanskrit.sounds import plain_member, plain_word
from nested_structs.text.sanskrit.stems import possible_stems

TABLE = Path(__file__).with_name("nominals.tsv")

Kind = Literal["noun", "adjective"]

# How much likelier a reading is for being of the expected kind, or in a gender of its stem's.
_PREFERENCE = 6
# So that the commonest stems do not seem many times likelier than each other.
_FIRST_RANK = 20
# These make a word of any stem, and decide its genders.
_SUFFIXES = {"tva": "n", "tA": "f", "ka": "a", "maya": "a"}
_VOCATIVES = {"o": "u", "e": "i", "i": "I"}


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


class Analysis(NamedTuple):
    """A declined word. `declined` is `nominal`, or the adjective that it has become."""

    nominal: Nominal
    declined: Nominal
    cell: Cell | None
    """`None` for a bare stem, a vocative and an indeclinable."""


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


@lru_cache(maxsize=2**15)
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


@lru_cache(maxsize=2**15)
def read_member(word: str, kind: Kind) -> Nominal | None:
    """The likeliest stem of a member that is not declined, where a `kind` is expected."""
    plain = plain_word(word)
    if plain in _PRONOUNS:
        return _PRONOUNS[plain]
    found = [
        (rank * (1 if nominal.is_a(kind) else _PREFERENCE), nominal)
        for rank, nominal in _look_up(plain_member(word))
        if nominal.stem.endswith("n") or not plain.endswith("n")
    ]
    return min(found)[1] if found else None


@lru_cache(maxsize=2**15)
def read_word(word: str, any_gender: bool) -> Analysis | None:
    """The likeliest reading of a compound's last member, the singular and nominative first.

    With `any_gender` the word is expected to be a noun that has become an adjective.
    """
    for _, nominal, declined, genders in sorted(_list_candidates(word, any_gender)):
        if cells := declined.cells(word, genders):
            return Analysis(nominal, declined, min(cells, key=lambda c: (c.number != "s", c.case)))
        if plain_member(nominal.stem) == plain_member(word):
            return Analysis(nominal, nominal, None)
    called = word[-1:] in _VOCATIVES and read_member(word[:-1] + _VOCATIVES[word[-1]], "noun")
    return Analysis(called, called, None) if called else None


def _list_candidates(word: str, any_gender: bool) -> Iterator[tuple[int, Nominal, Nominal, str]]:
    """How unlikely each stem is, the stem, what is declined, and in which genders."""
    for member, handicap in set(possible_stems(word)):
        for rank, nominal in _look_up(member):
            odds = rank * handicap
            if nominal.is_adjective:
                yield odds * (_PREFERENCE if any_gender else 1), nominal, nominal, GENDERS
            elif not nominal.genders:
                yield odds, nominal, nominal, ""
            else:
                if not any_gender:
                    yield odds, nominal, nominal, nominal.genders
                yield (
                    odds * (1 if any_gender else _PREFERENCE),
                    nominal,
                    nominal.as_adjective(),
                    GENDERS,
                )
        if any_gender and member.endswith("I"):  # As in candra-muKI.
            for rank, nominal in _look_up(member[:-1] + "a"):
                yield rank * _PREFERENCE, nominal, nominal.as_adjective("I"), "f"
