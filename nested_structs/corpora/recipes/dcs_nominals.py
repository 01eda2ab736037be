"""Derives the table of stems and genders, `text/sanskrit/nominals.tsv`, from the DCS."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from nested_structs.corpora.recipes.dcs_conllu import Chapter, Segment
from nested_structs.text.sanskrit.declension import GENDERS, Cell, paradigm
from nested_structs.text.sanskrit.nominals import Nominal, row_of
from nested_structs.text.sanskrit.plain_iast import iast_to_slp1
from nested_structs.text.sanskrit.sounds import pausal, plain_word

CREDIT = """\
# Stems, genders and irregular forms, commonest first, in SLP1. Made by scripts/derive-from-dcs
# from the Digital Corpus of Sanskrit, by Oliver Hellwig (2010-2024), CC BY 4.0.
"""

_CELL = re.compile(r"Case=(\w+)\|Gender=(\w)\w+\|Number=(\w)")
_CASES = {case: n for n, case in enumerate(("Nom", "Acc", "Ins", "Dat", "Abl", "Gen", "Loc"), 1)}
_PARTICIPLE = re.compile("(.+[tnRDwQy]a)(?<!vanta)[Hm]?")
_NUMERALS = {"dvi": "d", "uBa": "d"} | dict.fromkeys(
    ("tri", "catur", "paYcan", "zaz", "saptan", "azwan", "navan", "daSan"), "p"
)
_LEAST_USES = 2
_LEAST_TO_OVERRULE = 10
_LEAST_SHARE_OF_A_GENDER = 0.15


class Use(NamedTuple):
    """A segment in SLP1. Only a form that `is_printed` is sure: a program made the others."""

    segment: Segment
    follows_member: bool
    is_printed: bool

    @property
    def cell(self) -> Cell | None:
        return _parse_cell(self.segment.features)


@cache
def _parse_cell(features: str) -> Cell | None:
    match = _CELL.search(features)
    if match and match[1] in _CASES:
        return Cell(match[2].lower(), _CASES[match[1]], match[3].lower())
    return None


def count_uses(chapters: Iterable[Chapter]) -> Counter[Use]:
    """Counts how often each form is used in each way."""
    printed: Counter[tuple[Segment, bool, str]] = Counter()
    for chapter in chapters:
        for line in chapter.lines():
            follows_member = False
            for word in line.words:
                for segment in word.segments:
                    whole = word.printed if len(word.segments) == 1 else ""
                    printed[segment, follows_member, whole] += 1
                    follows_member = segment.is_member
    slp1 = cache(lambda text: iast_to_slp1(text) or "")
    uses: Counter[Use] = Counter()
    for (segment, follows_member, whole), count in printed.items():
        form, lemma = pausal(slp1(segment.form)), slp1(segment.lemma)
        if form.isalpha() and lemma.isalpha():
            is_printed = plain_word(slp1(whole)) == plain_word(form)
            uses[Use(segment._replace(form=form, lemma=lemma), follows_member, is_printed)] += count
    return uses


def format_table(uses: Counter[Use]) -> str:
    """Returns the text of the package's table of nominals."""
    by_stem: dict[tuple[str, str], Counter[Use]] = defaultdict(Counter)
    for use, count in uses.items():
        if entry := _classify(use.segment):
            by_stem[entry][use] = count
    entries = sorted((-own.total(), *entry) for entry, own in by_stem.items())
    nominals = (
        _make_nominal(stem, kind, by_stem[stem, kind])
        for negative_count, stem, kind in entries
        if -negative_count >= _LEAST_USES
    )
    return CREDIT + "".join(f"{row_of(nominal)}\n" for nominal in nominals if nominal)


def _classify(segment: Segment) -> tuple[str, str] | None:
    """Returns the segment's stem and its kind."""
    stem, features = re.sub("(?<=a)n(?=t$)", "", segment.lemma), segment.features
    if stem in _NUMERALS and segment.pos != "NOUN":
        return stem, "numeral"
    if stem == "eka":
        return stem, "adjective"
    if segment.pos in ("NOUN", "NUM"):
        return stem, "noun"
    if segment.pos == "ADJ" or (segment.pos == "PRON" and stem.endswith(("a", "vat"))):
        return stem, "adjective"
    if segment.pos == "VERB" and "Case=" in features:
        shows_stem = segment.is_member or re.search("(Nom|Acc).*(Masc|Neut).*Sing", features)
        match = _PARTICIPLE.fullmatch(segment.form) if shows_stem else None
        is_in_a = match and ("Tense=Pres" not in features or match[1].endswith(("Ana", "ARa")))
        return (match[1], "participle") if match and is_in_a else None
    if re.search("VerbForm=(Conv|Inf)", features) or segment.pos not in ("VERB", "PRON"):
        return segment.form, "indeclinable"
    return None


def _make_nominal(stem: str, kind: str, uses: Counter[Use]) -> Nominal | None:
    if kind == "indeclinable":
        return Nominal(stem)
    if kind == "numeral":
        return Nominal(stem, "a", number=_NUMERALS[stem])
    if kind == "participle":
        return Nominal(stem, "a", stem[:-1] + "A")
    if kind == "adjective":
        nominal = Nominal(stem, "a", _infer_feminine(stem, uses))
    elif genders := _infer_genders(stem, uses):
        nominal = Nominal(stem, genders, number=_infer_only_number(uses))
    else:
        return None
    return nominal._replace(attested=" ".join(_find_exceptions(nominal, uses)))


def _infer_genders(stem: str, uses: Counter[Use]) -> str:
    """Returns a noun's genders, as shown where it stands alone: a bahuvrihi gives it another."""
    alone: Counter[str] = Counter()
    bound: Counter[str] = Counter()
    possible = {"a": "mn", "A": "f"}.get(stem[-1], GENDERS)
    for use, count in uses.items():
        if (cell := use.cell) and cell.gender in possible:
            (bound if use.follows_member else alone)[cell.gender] += count
    counts = alone or bound
    least = _LEAST_SHARE_OF_A_GENDER * counts.total()
    ranked = sorted(counts, key=lambda gender: (-counts[gender], gender))
    if not counts and stem.endswith("A"):
        return "f"
    return "".join(gender for gender in ranked if counts[gender] >= least)


def _infer_only_number(uses: Counter[Use]) -> str:
    counts: Counter[str] = Counter()
    for use, count in uses.items():
        if cell := use.cell:
            counts[cell.number] += count
    is_lacking = counts.total() >= 50 and counts["s"] < 0.03 * counts.total()
    return max("pd", key=counts.__getitem__) if is_lacking else ""


def _infer_feminine(stem: str, uses: Counter[Use]) -> str:
    """Returns the stem in ā or ī that the printed forms show."""
    counts: Counter[str] = Counter()
    for use, count in uses.items():
        form, cell = use.segment.form, use.cell
        if use.is_printed and cell and cell.gender == "f":
            shown = [stem[:-1] + "A", stem[:-1] + "I"] if stem.endswith("a") else []
            if cell[1:] == (1, "s") and form.endswith("I") and form[:2] == stem[:2]:
                shown.append(form)
            for feminine in dict.fromkeys(shown):
                counts[feminine] += count * (cell in paradigm(feminine, "f").cells(form))
    return max(sorted(+counts), key=counts.__getitem__, default="")


def _find_exceptions(nominal: Nominal, uses: Counter[Use]) -> Iterator[str]:
    """Yields each cell's usual printed form, where the rules give none that is ever printed."""
    genders = GENDERS if nominal.is_adjective else nominal.genders
    by_cell: dict[Cell, Counter[str]] = defaultdict(Counter)
    for use, count in uses.items():
        cell = use.cell
        if use.is_printed and not use.follows_member and cell and cell.gender in genders:
            by_cell[cell][use.segment.form] += count
    for cell, forms in sorted(by_cell.items()):
        form = max(sorted(forms), key=forms.__getitem__)
        by_rule = nominal.by_rule(cell.gender)
        least = _LEAST_TO_OVERRULE if by_rule.form(cell) else 1
        if forms[form] >= least and not any(cell in by_rule.cells(printed) for printed in forms):
            yield f"{cell.gender}{cell.case}{cell.number}:{form[:-1]}{plain_word(form)[-1]}"
