"""spaCy's DocBin, with mentions in the span group `sc`, where a span categorizer looks."""

import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.files import atomic_write
from nested_structs.formats.entities import span_notes
from nested_structs.formats.entities.spacy_json import NO_LINK, SPANS_KEY, merge_layers
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.target import Target
from nested_structs.structures import Document, fields
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document

MAX_UNPACKED_BYTES = 2_000_000_000

_ZLIB_MAGIC = b"\x78\x9c"
_PIECE = 1 << 14


def _read(source: Source) -> Iterator[Document | InputError]:
    location = Location(source.name)
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    packed = source.bytes().read()
    try:
        too_large = _exceeds_limit(packed)
        docs = None if too_large else DocBin().from_bytes(packed).get_docs(Vocab())
    except (zlib.error, ValueError, KeyError, TypeError):
        raise InputError("this is not a spaCy DocBin, or it is cut short", location) from None
    if docs is None:
        message = f"unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes; split it"
        raise InputError(message, location)
    for number, doc in enumerate(docs, 1):
        location = Location(f"{source.name}, document {number}")
        try:
            yield _read_doc(doc, location)
        except InputError as error:
            yield InputError(error.message, location)


def _exceeds_limit(packed: bytes) -> bool:
    unpacker, size = zlib.decompressobj(), 0
    for start in range(0, len(packed), _PIECE):
        size += len(unpacker.decompress(packed[start : start + _PIECE]))
        if size > MAX_UNPACKED_BYTES:
            return True
    return False


def _read_doc(doc: Any, location: Location) -> Document:
    tokens = [token for token in doc if token.text.strip()]
    offsets = [(token.idx, token.idx + len(token)) for token in tokens]
    document = text_document(doc.text, location, offsets)
    tags = [token.tag_ or token.pos_ for token in tokens]
    document.pos = tags if any(tags) else None
    if isinstance(doc_id := doc.user_data.get("doc_id"), str):
        document.doc_id = doc_id
    ours = _read_our_data(doc)
    document.extra = fields.optional(ours, "keys", dict) or {}
    if not doc.spans and not (tokens and doc.has_annotation("ENT_IOB")):
        return document
    groups = {name: _read_group(group) for name, group in doc.spans.items()}
    spans = merge_layers(document, list(map(_read_span, doc.ents)), groups)
    matches = span_notes.match_notes(spans, span_notes.read_notes(ours, "spans"))
    mentions = []
    for span, notes in zip(spans, matches, strict=True):
        # A note lapses if the span has been linked anew.
        note = next((note for note in notes if _get_link(note) == span.identifier), None)
        if note is not None:
            notes.remove(note)
        mentions.append(note or span)
    mentions += span_notes.read_notes(ours, "discontinuous")
    return set_character_mentions(document, mentions)


def _read_our_data(doc: Any) -> dict[str, Any]:
    try:
        return fields.expect(json.loads(doc.user_data.get(span_notes.KEY, "{}")), dict, "our data")
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"user_data[{span_notes.KEY!r}] is not the JSON that we wrote") from None


def _get_link(note: Mention) -> str | None:
    identifier = note.to_span(((0, 1),)).identifier
    return None if identifier in NO_LINK else identifier


def _read_group(group: Any) -> list[Mention]:
    """A span categorizer leaves its scores in the group's `attrs`."""
    mentions = list(map(_read_span, group))
    with suppress(KeyError, TypeError, ValueError):
        scores = zip(mentions, map(float, group.attrs["scores"]), strict=True)
        return [replace(mention, score=score) for mention, score in scores]
    return mentions


def _read_span(span: Any) -> Mention:
    identifier = None if span.kb_id_ in NO_LINK else span.kb_id_
    return Mention([(span.start_char, span.end_char)], span.label_, identifier=identifier)


def _write(documents: Iterable[Document], target: Target) -> None:
    path = target.require_path("a binary file")
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    vocabulary = Vocab()
    docs = DocBin(attrs=["ORTH", "TAG"], store_user_data=True)
    for document in documents:
        target.lose_cuts(document)
        docs.add(_write_doc(target.with_text(document), vocabulary))
    with atomic_write(path, binary=True) as stream:
        stream.write(docs.to_bytes())


def _write_doc(document: Document, vocabulary: Any) -> Any:
    from spacy.tokens import Doc, Span

    words, spaces, places = _split_words(document)
    doc = Doc(vocabulary, words=words, spaces=spaces)
    for place, tag in zip(places, document.pos or (), strict=False):
        doc[place].tag_ = tag
    if document.doc_id is not None:
        doc.user_data["doc_id"] = document.doc_id
    if document.entities is not None:
        doc.spans[SPANS_KEY] = [
            Span(doc, places[s.start], places[s.end - 1] + 1, s.type, kb_id=s.identifier or "")
            for s in document.entities
        ]
    if ours := _gather_our_data(document):
        doc.user_data[span_notes.KEY] = fields.to_json(ours)
    return doc


def _gather_our_data(document: Document) -> dict[str, Any]:
    """Returns what a `Doc` has no place for."""
    spans = document.entities or []
    if not any(span.score is not None or span.attributes for span in spans):
        spans = []
    ours: dict[str, Any] = {
        key: [span_notes.write_note(span, document.character_pieces(span)) for span in group]
        for key, group in (("spans", spans), ("discontinuous", document.discontinuous))
        if group
    }
    return ours | {"keys": document.extra} if document.extra else ours


def _split_words(document: Document) -> tuple[list[str], list[bool], list[int]]:
    """Returns spaCy's words and spaces, and each token's place. An odd gap is a word too."""
    assert document.text is not None and document.offsets is not None
    words: list[str] = []
    spaces: list[bool] = []
    places = []
    previous = 0
    for start, end in [*document.offsets, (len(document.text), len(document.text))]:
        gap = document.text[previous:start]
        if words and gap.startswith(" "):
            spaces[-1], gap = True, gap[1:]
        words += [word for word in (gap, document.text[start:end]) if word]
        spaces += [False] * (len(words) - len(spaces))
        places.append(len(words) - 1)
        previous = end
    return words, spaces, places[:-1]


register_format(
    Format(
        name="docbin",
        description="spaCy's DocBin (.spacy)",
        detect=lambda source: source.head_bytes.startswith(_ZLIB_MAGIC),
        read=_read,
        write=_write,
        holds=(
            "entities",
            "discontinuous",
            "text",
            "pos",
            "doc_id",
            "extra",
            "scores",
            "span_extra",
        ),
    )
)
