"""The two families of compound scores, as counts that can be summed over sentences.

`uss`, `lss` and `em` follow the DepNeCTI paper's definition and compare sets of spans.
`arc_uss`, `arc_lss` and `arc_em` are what its script computes, and what its tables hold.

Their readers repair such a tree, and keep the file's own arcs in `extra["arcs"]`.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from nested_structs.scoring.fractions import accuracy_of, f1_of
from nested_structs.structures.arcs import (
    COMPOUND_ROOT,
    GLOBAL_ROOT,
    NO_RELATION,
    Arc,
    repair_tree,
    to_arcs,
)
from nested_structs.structures.compounds import Link, coarse_label, parse_link, with_coarse_labels
from nested_structs.structures.document import Compound, Document


def is_scored(arc: Arc) -> bool:
    return arc.label not in (NO_RELATION, GLOBAL_ROOT)


def count_spans(gold: Sequence[Compound], predicted: Sequence[Compound]) -> Counter[str]:
    """What the span scores need from the compounds of one sentence, or from some of them."""
    gold_spans = {span for compound in gold for span in compound.spans}
    predicted_spans = {span for compound in predicted for span in compound.spans}
    gold_extents = {(span.start, span.end) for span in gold_spans}
    predicted_extents = {(span.start, span.end) for span in predicted_spans}
    predicted_trees = {frozenset(compound.spans) for compound in predicted}
    return Counter(
        gold_extents=len(gold_extents),
        predicted_extents=len(predicted_extents),
        right_extents=len(gold_extents & predicted_extents),
        gold_spans=len(gold_spans),
        predicted_spans=len(predicted_spans),
        right_spans=len(gold_spans & predicted_spans),
        compounds=len(gold),
        right_compounds=sum(frozenset(compound.spans) in predicted_trees for compound in gold),
    )


def count_arcs(gold: Sequence[Arc], predicted: Sequence[Arc]) -> Counter[str]:
    """What the arc scores need from one sentence's arcs, which need not form trees.

    Each token has an arc with the paper's label. The Global token has none here: it is counted as
    one more right head, as in the paper's script.
    """
    counts = Counter(heads=1, right_heads=1)
    exact = True
    for gold_arc, predicted_arc in zip(gold, predicted, strict=True):
        counts["heads"] += 1
        counts["right_heads"] += gold_arc.head == predicted_arc.head
        counts["predicted_arcs"] += is_scored(predicted_arc)
        if not is_scored(gold_arc):
            continue
        counts["gold_arcs"] += 1
        counts["right_arcs"] += gold_arc == predicted_arc
        exact = exact and gold_arc == predicted_arc
        if gold_arc.label == COMPOUND_ROOT:
            counts["arc_compounds"] += 1
            counts["right_arc_compounds"] += exact
            exact = True
    return counts


def count_document(gold: Document, predicted: Document) -> Counter[str]:
    """What both families need from two parses of one sentence."""
    counts = count_spans(gold.compounds or (), predicted.compounds or ())
    counts.update(count_arcs(to_arcs(gold, lossless=False), to_arcs(predicted, lossless=False)))
    return counts


def span_scores(counts: Mapping[str, int]) -> dict[str, float]:
    """`uss`, `lss` and `em`, as fractions."""
    return {
        "uss": f1_of(counts, "extents"),
        "lss": f1_of(counts, "spans"),
        "em": accuracy_of(counts, "compounds"),
    }


def arc_scores(counts: Mapping[str, int]) -> dict[str, float]:
    """`arc_uss`, `arc_lss` and `arc_em`, as fractions."""
    return {
        "arc_uss": accuracy_of(counts, "heads"),
        "arc_lss": f1_of(counts, "arcs"),
        "arc_em": accuracy_of(counts, "arc_compounds"),
    }


def compound_scores(counts: Mapping[str, int]) -> dict[str, float]:
    """Both families of scores."""
    return span_scores(counts) | arc_scores(counts)


def paper_arcs(document: Document) -> list[Arc]:
    """An arc for each token, with the paper's label."""
    stored = _get_stored_arcs(document)
    if stored is None:
        return to_arcs(document, lossless=False)
    return [Arc(head, parse_link(label).type) for head, label in stored]


def coarse_document(document: Document) -> Document:
    """The document with broad classes for labels, in its stored arcs too."""
    coarse, stored = with_coarse_labels(document), _get_stored_arcs(document)
    if stored is None:
        return coarse
    arcs = [[head, _coarse_link(label)] for head, label in stored]
    return replace(coarse, extra=coarse.extra | {"arcs": arcs})


def _coarse_link(label: str) -> str:
    if label in (COMPOUND_ROOT, NO_RELATION, GLOBAL_ROOT):
        return label
    innermost, joins, around = parse_link(label)
    return str(Link(coarse_label(innermost), joins, tuple(map(coarse_label, around))))


def _get_stored_arcs(document: Document) -> list[Arc] | None:
    """The stored arcs, if the document's trees were read from them.

    Keys pass through `predict`, so a prediction can carry its input's arcs, which are not its own.
    """
    stored = document.extra.get("arcs")
    if not isinstance(stored, list) or len(stored) != len(document.tokens):
        return None
    if not all(isinstance(arc, list) and list(map(type, arc)) == [int, str] for arc in stored):
        return None
    arcs = [Arc(*arc) for arc in stored]
    own = all(
        each.score is None and each == repair_tree(arcs, each.start, each.end)
        for each in document.compounds or ()
    )
    return arcs if own else None
