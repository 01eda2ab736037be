"""Cut a document of entities into sentences, and join sentences into a document."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from nested_structs.structures import Discontinuous, Document
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document
from nested_structs.text.sentences import split_sentences


def sentences(
    document: Document, ranges: Iterable[tuple[int, int]] | None = None
) -> Iterator[Document]:
    """A record for each range of tokens. By default the ranges are the sentences."""
    assert document.offsets is not None
    for start, end in _sentence_ranges(document) if ranges is None else ranges:
        shift = document.offsets[start][0]
        yield Document(
            tokens=document.tokens[start:end],
            text=document.surface(start, end),
            offsets=[(first - shift, last - shift) for first, last in document.offsets[start:end]],
            entities=[
                replace(span, start=span.start - start, end=span.end - start)
                for span in sorted(document.entities or ())
                if start <= span.start < end
            ],
            discontinuous=[
                Discontinuous(tuple((a - start, b - start) for a, b in each.pieces), each.type)
                for each in document.discontinuous
                if start <= each.pieces[0][0] < end
            ],
            doc_id=document.doc_id,
            location=document.location,
            notices=document.notices if start == 0 else [],
        )


def _sentence_ranges(document: Document) -> list[tuple[int, int]]:
    """As the benchmarks are cut: no break lies within a mention."""
    mentions = [(span.start, span.end) for span in document.entities or ()]
    mentions += [(each.pieces[0][0], each.pieces[-1][1]) for each in document.discontinuous]
    return split_sentences(document.text or "", document.offsets or [], keep_whole=mentions)


def joined(parts: Sequence[Document]) -> Document:
    """The parts' texts joined by spaces, with their mentions."""
    mentions = []
    shift = 0
    for part in parts:
        for span in part.entities or ():
            first, last = part.characters(span.start, span.end)
            mentions.append(Mention([(shift + first, shift + last)], span.type))
        shift += len(part.text or "") + 1
    text = " ".join(part.text or "" for part in parts)
    whole = set_character_mentions(text_document(text, doc_id=parts[0].doc_id), mentions)
    return replace(whole, notices=[])  # They are the parts' own, found again.
