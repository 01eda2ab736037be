"""Splits a document of entities into sentences, and joins sentences into a document."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from nested_structs.structures import Document
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document
from nested_structs.text.sentences import split_sentences


def sentences(
    document: Document, ranges: Iterable[tuple[int, int]] | None = None
) -> Iterator[Document]:
    """Yields a record for each range of tokens. By default the ranges are the sentences."""
    assert document.offsets is not None
    mentions = sorted(document.mentions)
    for start, end in _find_sentence_ranges(document) if ranges is None else ranges:
        shift = document.offsets[start][0]
        sentence = Document(
            tokens=document.tokens[start:end],
            text=document.surface(start, end),
            offsets=[(first - shift, last - shift) for first, last in document.offsets[start:end]],
            doc_id=document.doc_id,
            location=document.location,
            notices=document.notices if start == 0 else [],
        )
        sentence.set_mentions(
            [span.shifted(-start) for span in mentions if start <= span.start < end]
        )
        yield sentence


def _find_sentence_ranges(document: Document) -> list[tuple[int, int]]:
    """Returns the sentences as the benchmarks have them: no break lies within a mention."""
    mentions = [(span.start, span.end) for span in document.mentions]
    return split_sentences(document.text or "", document.offsets or [], keep_whole=mentions)


def join_sentences(parts: Sequence[Document]) -> Document:
    """Returns the parts' texts joined by spaces, with their mentions."""
    mentions = []
    shift = 0
    for part in parts:
        for span in part.mentions:
            pieces = [(shift + first, shift + last) for first, last in part.character_pieces(span)]
            mentions.append(Mention.from_span(span, pieces))
        shift += len(part.text or "") + 1
    text = " ".join(part.text or "" for part in parts)
    whole = set_character_mentions(text_document(text, doc_id=parts[0].doc_id), mentions)
    return replace(whole, notices=[])  # They are the parts' own, found again.
