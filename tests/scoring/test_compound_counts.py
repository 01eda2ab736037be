from collections import Counter
from dataclasses import replace

import pytest

from nested_structs.scoring.compounds import (
    arc_scores,
    compound_scores,
    count_arcs,
    count_document,
    span_scores,
)
from nested_structs.structures import Compound, Span
from nested_structs.structures.arcs import Arc, to_arcs
from nested_structs.structures.brackets import parse_brackets


def percentages(scores):
    return [round(100 * score, 2) for score in scores.values()]


def read_arcs(path):
    sentences = [block.splitlines()[:-1] for block in path.read_text().strip().split("\n\n")]
    return [[Arc(int(r.split("\t")[4]) - 1, r.split("\t")[5]) for r in rows] for rows in sentences]


def test_both_families_on_one_sentence():
    gold = parse_brackets("x <<a-b>T6-c>K1 <d-e>Di")
    predicted = parse_brackets("x <a-<b-c>K1>K1 <d-e>Di")
    assert compound_scores(count_document(gold, predicted)) == pytest.approx(
        {"uss": 2 / 3, "lss": 2 / 3, "em": 0.5, "arc_uss": 6 / 7, "arc_lss": 4 / 5, "arc_em": 0.5}
    )


def test_only_span_scores_see_flat_and_unary_brackets():
    gold, predicted = parse_brackets("<<a-b-c>Di>Bs6"), parse_brackets("<a-<b-c>Di>Di")
    scores = compound_scores(count_document(gold, predicted))
    assert (scores["em"], scores["lss"], scores["arc_em"], scores["arc_lss"]) == (0, 0.5, 1, 1)


def test_the_authors_predictions(shared):
    folder = shared / "corpora/necti/reference"
    gold, found = read_arcs(folder / "test_gold.tsv"), read_arcs(folder / "lstm_test_predicted.tsv")
    counts = sum(map(count_arcs, gold, found), Counter())
    assert percentages(arc_scores(counts)) == [97.57, 81.05, 59.96]


def test_a_left_branching_parse(shared):
    folder = shared / "corpora/necti"
    spans, arcs = Counter(), Counter()
    lines = (folder / "test.txt").read_text().splitlines()
    for line, gold_arcs in zip(lines, read_arcs(folder / "reference/test_gold.tsv"), strict=True):
        gold = parse_brackets(line)
        trees = [
            Compound(
                c.start, c.end, tuple(Span(c.start, e, "T6") for e in range(c.end, c.start + 1, -1))
            )
            for c in gold.compounds
        ]
        predicted = replace(gold, compounds=trees)
        spans.update(count_document(gold, predicted))
        arcs.update(count_arcs(gold_arcs, to_arcs(predicted, lossless=False)))
    assert percentages(span_scores(spans)) == [87.92, 35.81, 24.94]
    assert percentages(arc_scores(arcs)) == [95.40, 57.01, 24.96]
