"""Chooses the lines of the DCS from which the parser learns verse, and writes their records."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from nested_structs.corpora.recipes.dcs_compounds import (
    BAHUVRIHI,
    Evidence,
    Label,
    Token,
    find_compounds,
    read_tokens,
)
from nested_structs.corpora.recipes.dcs_held_out import HeldOut
from nested_structs.structures import Analysis
from nested_structs.text.sanskrit.plain_iast import iast_to_slp1

# Epics, purāṇas, tales and poems. The other works give only their bahuvrīhis.
_VERSE = re.compile(
    "purāṇa|Mahābhārata|Rāmāyaṇa|Harivaṃśa|Bhāratamañjarī|Kathāsaritsāgara|Bṛhatkathā|Manusmṛti|"
    "Hitopadeśa|Aṣṭāṅgahṛdayasaṃhitā|Bodhicaryāvatāra|Saundarānanda|Buddhacarita|Kirātārjunīya|"
    "Kumārasaṃbhava|Ṛtusaṃhāra|Gītagovinda|Āryāsaptaśatī|Caurapañcaśikā|[Śś]ataka$|Śatakatraya|"
    "dūta|saṃdeśa"
)
_MOST_TOKENS = 16
_MOST_MEMBERS = 6
# How often one pair of words is taken, and one last member, with one label.
_MOST_OF_A_PAIR, _MOST_OF_A_LAST = 2, 150


class Line(NamedTuple):
    """A record that `nested-structs prepare dcs` wrote."""

    work: str
    segmented: str
    analyses: Sequence[Analysis]

    def read_tokens(self, prefixes: bool = False) -> list[Token]:
        """Returns its tokens. With `prefixes`, one such as `su` is a member of its word."""
        return read_tokens(self.segmented, self.analyses, prefixes)


def read_lines(path: Path) -> list[Line]:
    """Reads a prepared split. Analyses that are alike share one object."""
    make = cache(Analysis)
    with path.open(encoding="utf-8") as file:
        return [
            Line(r["work"], r["segmented"], [make(*each.values()) for each in r["analyses"]])
            for r in map(json.loads, file)
        ]


def select_for_training(
    lines: Sequence[Line], evidence: Evidence, held_out: HeldOut, size: int
) -> Iterator[dict[str, Any]]:
    """Yields up to `size` records, in a fixed random order. Each has a new compound."""
    taken: Counter[tuple[str, ...]] = Counter()
    for line in Random(0).sample(lines, len(lines)):
        is_verse = _VERSE.search(line.work) is not None
        if len(line.analyses) > _MOST_TOKENS or not (is_verse or "-" in line.segmented):
            continue
        tokens = line.read_tokens(prefixes=True)
        tokens = evidence.cut_words(tokens) if is_verse else tokens
        labels, keys = {}, []
        for start, end in find_compounds(tokens):
            first, last = (token.analysis for token in tokens[end - 2 : end])
            is_wanted = is_verse or evidence.has_foreign_gender(last)
            if is_wanted and (label := evidence.label(tokens, start, end)):
                labels[start, end] = label
                keys.append(((first.lemma, last.lemma, label.tag), (last.lemma, label.tag)))
        is_new = any(taken[a] < _MOST_OF_A_PAIR and taken[b] < _MOST_OF_A_LAST for a, b in keys)
        if not is_new or any(end - start > _MOST_MEMBERS for start, end in find_compounds(tokens)):
            continue
        spellings = (tokens, line.read_tokens())
        if not any(held_out.covers(_to_slp1(each), line.work) for each in spellings):
            taken.update(key for pair in keys for key in pair)
            yield _make_record(tokens, labels)
            if (size := size - 1) == 0:
                return


def select_bahuvrihis(lines: Iterable[Line], evidence: Evidence) -> Iterator[dict[str, Any]]:
    """Yields the lines with a compound that its gender marks as a bahuvrihi, in the DCS's cut."""
    for line in lines:
        tokens = line.read_tokens()
        labels = {
            (start, end): Label(BAHUVRIHI)
            for start, end in find_compounds(tokens)
            if evidence.has_foreign_gender(tokens[end - 1].analysis)
        }
        if labels:
            yield _make_record(tokens, labels)


def _to_slp1(tokens: Sequence[Token]) -> list[str]:
    return [iast_to_slp1(token.form) or "" for token in tokens]


def _make_record(tokens: Sequence[Token], labels: dict[tuple[int, int], Label]) -> dict[str, Any]:
    constraints: list[dict[str, Any]] = []
    for (start, end), (tag, splits_before_last) in labels.items():
        constraints.append({"start": start, "end": end, "type": tag})
        if splits_before_last:
            constraints.append({"start": start, "end": end - 1})
    return {
        "script": "iast",
        "tokens": [token.form for token in tokens],
        "compounds": [{"start": start, "end": end} for start, end in find_compounds(tokens)],
        "constraints": constraints,
    }
