"""Entities and compounds as the JSON objects of a record, and back."""

from dataclasses import replace
from itertools import starmap
from typing import Any

from nested_structs.errors import InputError
from nested_structs.structures import fields
from nested_structs.structures.compounds import MAX_DEPTH
from nested_structs.structures.document import Compound, Discontinuous, Document, Span
from nested_structs.structures.fields import expect, field, optional
from nested_structs.structures.mentions import (
    Mention,
    check_range,
    set_character_mentions,
    set_token_mentions,
)

_PIECE_KEYS = ("pieces", "char_pieces")
_BRACKET_DETAILS = ("coarse", "name", "gloss", "vigraha", "declined")
_COMPOUND_DETAILS = ("k_best",)
_COMPOUND_KEYS = ("start", "end", "score", "spans", "start_char", "end_char")


def to_keys(document: Document) -> dict[str, Any]:
    """The keys of a record that hold the document's labels."""
    keys: dict[str, Any] = {}
    if document.entities is not None:
        keys["entities"] = [entity_record(span, document) for span in document.entities]
    if document.discontinuous:
        keys["discontinuous"] = [entity_record(span, document) for span in document.discontinuous]
    if document.compounds is not None:
        keys["compounds"] = [_compound_record(each, document) for each in document.compounds]
    return keys


def span_record(span: Span) -> dict[str, Any]:
    record: dict[str, Any] = {"start": span.start, "end": span.end, "type": span.type}
    if span.score is not None:
        record["score"] = span.score
    return record


def entity_record(span: Span, document: Document) -> dict[str, Any]:
    """Returns the JSON object of a mention, continuous or not."""
    record = span_record(span)
    if document.offsets is None or document.text is None:
        record["text"] = document.surface(span.start, span.end)
    else:
        first, last = document.characters(span.start, span.end)
        record["text"] = document.text[first:last]
        record["start_char"], record["end_char"] = first, last
    if span.extra or span.details or span.identifier or span.concept or span.source:
        record |= span.attributes
    if isinstance(span, Discontinuous):
        record["text"] = document.mention_text(span)
        record["pieces"] = [list(piece) for piece in span.pieces]
        if document.offsets is not None:
            record["char_pieces"] = [list(piece) for piece in document.character_pieces(span)]
    return record


def bracket_record(span: Span, document: Document) -> dict[str, Any]:
    """Returns the JSON object of a compound's bracket."""
    return span_record(span) | _locate_in_print(span, document) | span.attributes


def _compound_record(compound: Compound, document: Document) -> dict[str, Any]:
    record: dict[str, Any] = {"start": compound.start, "end": compound.end}
    if compound.score is not None:
        record["score"] = compound.score
    record |= _locate_in_print(compound, document)
    record["spans"] = [bracket_record(span, document) for span in compound.spans]
    return record | compound.attributes


def _locate_in_print(span: Span | Compound, document: Document) -> dict[str, int]:
    if document.segmented is None or document.offsets is None:
        return {}
    first, last = document.characters(span.start, span.end)
    return {"start_char": first, "end_char": last}


def _split_off(keys: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Removes and returns the keys that our models write."""
    return {name: keys.pop(name) for name in names if name in keys} if keys else {}


def set_entities(document: Document, entities: Any, discontinuous: Any, has_tokens: bool) -> None:
    """Gives a document the values of its record's `entities` and `discontinuous`."""
    items = [] if entities is None else expect(entities, list, '"entities"')
    if has_tokens and not discontinuous and (bare := _read_bare(items, len(document.tokens))):
        document.entities = bare
        return
    items = [item if type(item) is dict else expect(item, dict, "an entity") for item in items]
    gapped = [
        expect(item, dict, "a discontinuous mention")
        for item in expect(discontinuous or [], list, '"discontinuous"')
    ]
    in_tokens = has_tokens and all("start" in item for item in items)
    if in_tokens and all("pieces" in item for item in gapped):
        mentions = [_read_entity(item, "start", "end") for item in items]
        set_token_mentions(document, mentions + [_read_pieces(item, "pieces") for item in gapped])
        if document.text is not None:
            for item in items:
                _check_characters(item, document)
            for item in gapped:
                _check_character_pieces(item, document)
        return

    if document.text is None or not (in_tokens or all("start_char" in item for item in items)):
        raise InputError(
            'give every entity "start" and "end", which count the record\'s "tokens", '
            'or every entity "start_char" and "end_char", which count characters of its "text"; '
            'and a discontinuous mention "pieces" or "char_pieces" likewise'
        )
    mentions = []
    for item in items:
        if in_tokens:
            mentions.append(_count_characters(_read_entity(item, "start", "end"), document))
            _check_characters(item, document)
        else:
            mentions.append(_read_entity(item, "start_char", "end_char"))
    for item in gapped:
        if "char_pieces" in item:
            mentions.append(_read_pieces(item, "char_pieces"))
        elif has_tokens:
            mentions.append(_count_characters(_read_pieces(item, "pieces"), document))
        else:
            raise InputError(
                'a discontinuous mention needs "char_pieces", or "pieces" and "tokens"'
            )
    set_character_mentions(document, mentions)


def _read_bare(items: list[Any], size: int) -> list[Span] | None:
    """Reads most of a corpus quickly: sound, distinct entities with a place and a type alone."""
    places = []
    for item in items:
        if type(item) is not dict or len(item) != 3:
            return None
        place: tuple[Any, Any, Any] = item.get("start"), item.get("end"), item.get("type")
        start, end, label = place
        is_typed = type(start) is int and type(end) is int and type(label) is str
        if not (is_typed and label and 0 <= start < end <= size):
            return None
        places.append(place)
    return list(starmap(Span, places)) if len(set(places)) == len(places) else None


def _read_entity(entity: dict[str, Any], start: str, end: str) -> Mention:
    piece = (field(entity, start, int), field(entity, end, int))
    label = field(entity, "type", str)
    return Mention([piece], label, fields.score(entity), fields.span_others(entity))


def _read_pieces(mention: dict[str, Any], key: str) -> Mention:
    pieces = field(mention, key, list)
    for piece in pieces:
        if not isinstance(piece, list) or [type(edge) for edge in piece] != [int, int]:
            raise InputError(f"a piece must be [start, end], not {fields.show(piece)}")
    label, extra = field(mention, "type", str), fields.span_others(mention, _PIECE_KEYS)
    return Mention([(start, end) for start, end in pieces], label, fields.score(mention), extra)


def _count_characters(mention: Mention, document: Document) -> Mention:
    """Returns a mention that counts tokens as one that counts characters."""
    for start, end in mention.pieces:
        check_range(start, end, len(document.tokens), "tokens", None)
    return replace(mention, pieces=[document.characters(*piece) for piece in mention.pieces])


def _check_characters(entity: dict[str, Any], document: Document) -> None:
    first, last = document.characters(int(entity["start"]), int(entity["end"]))
    if entity.get("start_char", first) != first or entity.get("end_char", last) != last:
        raise InputError(
            f"tokens [{entity['start']}, {entity['end']}) are characters [{first}, {last}), but "
            f"the entity says [{entity.get('start_char')}, {entity.get('end_char')}); fix or "
            "remove one of the two"
        )


def _check_character_pieces(mention: dict[str, Any], document: Document) -> None:
    characters = [list(document.characters(*piece)) for piece in mention["pieces"]]
    if mention.get("char_pieces", characters) != characters:
        raise InputError(
            f"the pieces {fields.show(mention['pieces'])} are characters {fields.show(characters)},"
            f' but "char_pieces" says {fields.show(mention["char_pieces"])}; fix or remove one of'
            " the two"
        )


def compounds(records: list[Any], size: int) -> list[Compound]:
    """The value of `compounds` in a record of `size` tokens."""
    found: list[Compound] = []
    for record in records:
        start, end = field(record, "start", int), field(record, "end", int)
        check_range(start, end, size, "tokens", None)
        if found and start < found[-1].end:
            raise InputError("compounds must be in order, and must not overlap")
        spans = [_bracket(span, start, end) for span in optional(record, "spans", list) or ()]
        if len(spans) > MAX_DEPTH:
            raise InputError(f"a compound may have {MAX_DEPTH} brackets at most")
        spans.sort(key=lambda span: (span.start, -span.end))
        extra = {key: value for key, value in record.items() if key not in _COMPOUND_KEYS}
        details = _split_off(extra, _COMPOUND_DETAILS)
        found.append(Compound(start, end, tuple(spans), fields.score(record), extra, details))
    return found


def _bracket(record: Any, first: int, last: int) -> Span:
    start, end = field(record, "start", int), field(record, "end", int)
    if not first <= start < end <= last:
        raise InputError(f"the span [{start}, {end}) is not within its compound [{first}, {last})")
    label, extra = field(record, "type", str), fields.span_others(record)
    details = _split_off(extra, _BRACKET_DETAILS)
    mention = Mention((), label, fields.score(record), extra, details=details)
    return mention.to_span(((start, end),))
