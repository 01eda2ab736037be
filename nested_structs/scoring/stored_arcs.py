"""Arc files are scored as they are, even where their arcs form no tree.

Their readers repair such a tree, and keep the file's own arcs in `extra["arcs"]`.
"""

from dataclasses import replace

from nested_structs.structures.arcs import (
    COMPOUND_ROOT,
    GLOBAL_ROOT,
    NO_RELATION,
    Arc,
    repaired_tree,
    to_arcs,
)
from nested_structs.structures.compounds import Link, coarse_label, parse_link, with_coarse_labels
from nested_structs.structures.document import Document


def paper_arcs(document: Document) -> list[Arc]:
    """An arc for each token, with the paper's label."""
    stored = _stored(document)
    if stored is None:
        return to_arcs(document, lossless=False)
    return [Arc(head, parse_link(label).type) for head, label in stored]


def coarse_document(document: Document) -> Document:
    """The document with broad classes for labels, in its stored arcs too."""
    coarse, stored = with_coarse_labels(document), _stored(document)
    if stored is None:
        return coarse
    arcs = [[head, _coarse_link(label)] for head, label in stored]
    return replace(coarse, extra=coarse.extra | {"arcs": arcs})


def _coarse_link(label: str) -> str:
    if label in (COMPOUND_ROOT, NO_RELATION, GLOBAL_ROOT):
        return label
    innermost, joins, around = parse_link(label)
    return str(Link(coarse_label(innermost), joins, tuple(map(coarse_label, around))))


def _stored(document: Document) -> list[Arc] | None:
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
        each.score is None and each == repaired_tree(arcs, each.start, each.end)
        for each in document.compounds or ()
    )
    return arcs if own else None
