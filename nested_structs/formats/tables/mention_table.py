"""Documents as a table with a row a mention, or a bracket of a compound."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from nested_structs.structures import Document
from nested_structs.structures.nesting import nested_spans
from nested_structs.structures.sections import sections_of
from nested_structs.text.sentences import split_sentences
from nested_structs.text.tokens import joined_offsets

HOLDS = ("entities", "compounds", "text", "sentences", "doc_id", "scores")


class MentionRow(NamedTuple):
    doc_id: str
    start_char: int | None
    end_char: int | None
    type: str
    text: str
    score: float | None
    depth: int
    parent: str | None
    sentence: str


def mention_rows(documents: Iterable[Document]) -> Iterator[MentionRow]:
    """A document without a `doc_id` goes by its number, from 1."""
    for number, document in enumerate(documents, 1):
        spans, parents = nested_spans(document)
        if not spans:
            continue
        offsets = joined_offsets(document.tokens) if document.text is None else document.offsets
        edges = [0, *(end for _, end in _sentences(document))]
        depths: list[int] = []
        for span, parent in zip(spans, parents, strict=True):
            depths.append(0 if parent is None else depths[parent] + 1)
            first = edges[bisect_right(edges, span.start) - 1]
            last = edges[bisect_right(edges, span.end - 1)]
            cells = (
                str(number) if document.doc_id is None else document.doc_id,
                offsets[span.start][0] if offsets else None,
                offsets[span.end - 1][1] if offsets else None,
                span.type,
                document.surface(span.start, span.end),
                span.score,
                depths[-1],
                None
                if parent is None
                else document.surface(spans[parent].start, spans[parent].end),
                document.surface(first, last),
            )
            yield MentionRow(*map(encodable, cells))


def encodable(cell: Any) -> Any:
    """JSON can hold half a surrogate pair, and Parquet cannot: it becomes its escape."""
    return cell.encode(errors="backslashreplace").decode() if isinstance(cell, str) else cell


def _sentences(document: Document) -> list[tuple[int, int]]:
    if document.sentences:
        return document.sentences
    text, offsets = document.text, document.offsets
    if text is None or offsets is None:
        text, offsets = " ".join(document.tokens), joined_offsets(document.tokens)
    return split_sentences(text, offsets, starts=[s.start_char for s in sections_of(document)])
