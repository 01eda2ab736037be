"""Which span lies in which."""

from collections.abc import Sequence

from nested_structs.structures.document import Discontinuous, Document, Pieces, Span


def nest_spans(document: Document) -> tuple[Sequence[Span], list[int | None]]:
    """Returns a document's mentions or else its brackets, outer first, and each one's parent.

    A parent is given by its index, and is the shortest span that has all the child's tokens. Unary
    brackets nest in each other, while two mentions of the same tokens are siblings.
    """
    mentions = document.mentions
    brackets = [span for compound in document.compounds or () for span in compound.spans]
    spans = sorted(mentions or brackets, key=lambda span: (span.start, -span.end, -span.size))
    parents: list[int | None] = []
    # Of the continuous spans with one end, only the last to open can be a parent.
    candidates: dict[int | Pieces, int] = {}
    for index, span in enumerate(spans):
        candidates = {key: n for key, n in candidates.items() if spans[n].end > span.start}
        around = [n for n in candidates.values() if spans[n].contains(span)]
        parent = min(around, key=lambda n: (spans[n].size, -n), default=None)
        if mentions and parent is not None and spans[parent].pieces == span.pieces:
            parent = parents[parent]
        parents.append(parent)
        candidates[span.pieces if isinstance(span, Discontinuous) else span.end] = index
    return spans, parents
