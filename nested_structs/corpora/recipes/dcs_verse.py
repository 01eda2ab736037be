"""Chooses the lines of the DCS from which the parser learns verse, and writes their records."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from nested_structs.corpora.recipe import SPLITS
from nested_structs.corpora.recipes.dcs_compounds import (
    BAHUVRIHI,
    NO_BAHUVRIHI,
    Evidence,
    Label,
    Token,
    find_compounds,
    read_tokens,
)
from nested_structs.corpora.recipes.dcs_held_out import OUT_OF_DOMAIN_WORKS, HeldOut
from nested_structs.files import atomic_write, open_text
from nested_structs.structures import Analysis
from nested_structs.structures.fields import to_json
from nested_structs.text.sanskrit.plain_iast import iast_to_slp1

# Epics, purāṇas, tales and poems. The other works give only their bahuvrīhis.
_VERSE = re.compile(
    "purāṇa|Mahābhārata|Rāmāyaṇa|Harivaṃśa|Bhāratamañjarī|Kathāsaritsāgara|Bṛhatkathā|Manusmṛti|"
    "Hitopadeśa|Aṣṭāṅgahṛdayasaṃhitā|Bodhicaryāvatāra|Saundarānanda|Buddhacarita|Kirātārjunīya|"
    "Kumārasaṃbhava|Ṛtusaṃhāra|Gītagovinda|Āryāsaptaśatī|Caurapañcaśikā|[Śś]ataka$|Śatakatraya|"
    "dūta|saṃdeśa"
)
# The DCS has these as members, and NeCTIS has not.
_SUFFIXES = frozenset(["tva", "tā", "vat", "maya"])
_TRAINING_LINES = 48_000
_MOST_TOKENS = 16
_MOST_MEMBERS = 6
# How often one pair of words is taken, and one last member, with one label.
_MOST_OF_A_PAIR, _MOST_OF_A_LAST = 2, 150
# A label that only rules out one class teaches little.
_MOST_OF_NO_BAHUVRIHI = 15


class Line(NamedTuple):
    """A record that `nested-structs prepare dcs` wrote."""

    work: str
    segmented: str
    analyses: Sequence[Analysis]

    def read_tokens(self, prefixes: bool = False) -> list[Token]:
        """Returns its tokens. With `prefixes`, one such as `su` is a member of its word."""
        return read_tokens(self.segmented, self.analyses, prefixes)


def write_splits(prepared: Path, target: Path, held_out: HeldOut) -> None:
    """Writes partly labelled lines to train on, and those of dev and test that have a bahuvrihi.

    # Parameters

    prepared : the folder that `nested-structs prepare dcs` wrote.
    target : the folder for `train.jsonl`, `dev.jsonl` and `test.jsonl`.
    held_out : the lines not to train on.
    """
    train, dev, test = (read_lines(prepared / f"{split}.jsonl") for split in SPLITS)
    evidence = Evidence(
        line.read_tokens() for line in train if line.work not in OUT_OF_DOMAIN_WORKS
    )
    splits = {
        "train": islice(select_for_training(train, evidence, held_out), _TRAINING_LINES),
        "dev": select_bahuvrihis(dev, evidence),
        "test": select_bahuvrihis(test, evidence),
    }
    for split, records in splits.items():
        with atomic_write(target / f"{split}.jsonl") as file:
            file.writelines(to_json(record) + "\n" for record in records)


def read_lines(path: Path) -> list[Line]:
    """Reads a prepared split. Analyses that are alike share one object."""
    make = cache(Analysis)
    with open_text(path) as file:
        records = (json.loads(line) for line, _ in file.lines())
        return [
            Line(r["work"], r["segmented"], [make(*each.values()) for each in r["analyses"]])
            for r in records
        ]


def select_for_training(
    lines: Sequence[Line], evidence: Evidence, held_out: HeldOut
) -> Iterator[dict[str, Any]]:
    """Yields records in a fixed random order. Each has a new compound."""
    taken: Counter[tuple[str, ...]] = Counter()
    for line in Random(0).sample(lines, len(lines)):
        is_verse = _VERSE.search(line.work) is not None
        if len(line.analyses) > _MOST_TOKENS or not (is_verse or "-" in line.segmented):
            continue
        if any(analysis.lemma in _SUFFIXES for analysis in line.analyses):
            continue
        tokens = line.read_tokens(prefixes=True)
        tokens = evidence.cut_words(tokens) if is_verse else tokens
        labels, keys = {}, []
        for start, end in find_compounds(tokens):
            first, head = (token.analysis for token in tokens[end - 2 : end])
            is_wanted = is_verse or evidence.has_foreign_gender(head)
            if is_wanted and (label := evidence.label(tokens, start, end)):
                labels[start, end] = label
                keys.append(((first.lemma, head.lemma, label.tag), (head.lemma, label.tag)))
        is_new = any(
            taken[pair] < _MOST_OF_A_PAIR
            and taken[last] < (_MOST_OF_NO_BAHUVRIHI if NO_BAHUVRIHI in last else _MOST_OF_A_LAST)
            for pair, last in keys
        )
        if not is_new or any(end - start > _MOST_MEMBERS for start, end in find_compounds(tokens)):
            continue
        spellings = (tokens, line.read_tokens())
        if not any(held_out.covers(_to_slp1(each), line.work) for each in spellings):
            taken.update(key for both in keys for key in both)
            yield _make_record(tokens, labels)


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
