"""Compound scores of whole sentences, and by groups of compounds."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from nested_structs.errors import InputError
from nested_structs.scoring.alignment import Pair, components
from nested_structs.scoring.breakdowns import Group, Report, share
from nested_structs.scoring.compounds import compound_scores, count_arcs, count_spans
from nested_structs.scoring.stored_arcs import paper_arcs
from nested_structs.structures.arcs import COMPOUND_ROOT, Arc
from nested_structs.structures.document import Compound, Document


def count(pair: Pair) -> Counter[str]:
    arcs = paper_arcs(pair.predicted)
    counts = count_spans(pair.gold.compounds or (), pair.predicted.compounds or ())
    counts.update(count_arcs(paper_arcs(pair.gold), arcs))
    counts["located"] = sum(_is_located(compound, arcs) for compound in pair.gold.compounds or ())
    return counts


def scores(counts: Mapping[str, int]) -> dict[str, float]:
    located = share(counts.get("located", 0), counts.get("compounds", 0))
    return compound_scores(counts) | {"global_span_accuracy": located}


def breakdowns(pairs: Sequence[Pair], train: Iterable[Document] | None) -> Report:
    report = {"by_components": _grouped(pairs, lambda _, each: each.end - each.start)}
    if train is None:
        return report

    def group(gold: Document, compound: Compound) -> str:
        return "seen" if _words(gold, compound) in seen else "unseen"

    seen = {_words(each, compound) for each in train for compound in each.compounds or ()}
    if not seen:
        raise InputError("the training file has no compounds")
    return report | {"by_seen": _grouped(pairs, group, ("seen", "unseen"))}


def _words(document: Document, compound: Compound) -> tuple[str, ...]:
    return tuple(components(document)[compound.start : compound.end])


def _is_located(compound: Compound, arcs: Sequence[Arc]) -> bool:
    """Whether the arcs join just the compound's tokens under one root, with whatever labels."""
    inside = range(compound.start, compound.end)
    attached = [token for token, arc in enumerate(arcs) if arc.head in inside]
    roots = [token for token in inside if arcs[token].label == COMPOUND_ROOT]
    return len(roots) == 1 and attached == [token for token in inside if token != roots[0]]


def _grouped(
    pairs: Sequence[Pair], key: Callable[[Document, Compound], Group], order: Sequence[Group] = ()
) -> Report:
    """`key` is given the gold document and a compound of either side."""
    groups: dict[Group, Counter[str]] = defaultdict(Counter)
    for gold, predicted, _ in pairs:
        gold_arcs, arcs = paper_arcs(gold), paper_arcs(predicted)
        expected = [(key(gold, compound), compound) for compound in gold.compounds or ()]
        found = [(key(gold, compound), compound) for compound in predicted.compounds or ()]
        for name in {name for name, _ in expected + found}:
            sides = ([each for group, each in side if group == name] for side in (expected, found))
            groups[name].update(count_spans(*sides))
        for name, compound in expected:
            tokens = slice(compound.start, compound.end)
            groups[name].update(count_arcs(gold_arcs[tokens], arcs[tokens]))
            groups[name]["located"] += _is_located(compound, arcs)
    return {str(name): _row(groups[name]) for name in order or sorted(groups)}


def _row(counts: Counter[str]) -> Report:
    """Arc USS counts a sentence's plain words too, so a group of compounds has none."""
    row = {name: value for name, value in scores(counts).items() if name != "arc_uss"}
    return row | {"compounds": counts["compounds"]}
