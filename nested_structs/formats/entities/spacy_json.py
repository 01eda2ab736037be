"""spaCy's character offsets as JSON: `[text, {"entities": [...]}]` pairs, and `Doc.to_json()`."""

from itertools import chain, islice
from typing import Any

from nested_structs.errors import Location
from nested_structs.formats.json_stream import (
    any_record,
    first_item,
    has_keys,
    note_unread,
    read_quoted_mention,
    token_offsets,
)
from nested_structs.formats.offsets import Quoted, Units, count_characters, parse_json
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.structures import Document, fields
from nested_structs.structures.fields import expect, field, optional
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document

SPANS_KEY = "sc"
NO_LINK = ("", "NIL")
"""What spaCy has as the `kb_id` of a span that is not linked."""


def merge_layers(
    document: Document, entities: list[Mention], groups: dict[str, list[Mention]]
) -> list[Mention]:
    """Returns a Doc's entities and span groups; only the group `sc`, if there is one."""
    if SPANS_KEY in groups and len(groups) > 1:
        note_unread(document, f"the span groups beside {SPANS_KEY!r}")
    spans = groups.get(SPANS_KEY, [mention for group in groups.values() for mention in group])
    known = {(*mention.pieces, mention.type): mention for mention in spans}
    others = []
    for entity in entities:
        if same := known.get((*entity.pieces, entity.type)):
            same.identifier = same.identifier or entity.identifier
        else:
            others.append(entity)
    return spans + others


def _is_pair(record: Any) -> bool:
    return isinstance(record, list) and [type(item) for item in record] == [str, dict]


def _fits(record: dict[str, Any]) -> bool:
    entity = first_item(record, "entities")
    return "text" in record and (
        isinstance(record.get("ents"), list)
        or isinstance(record.get("spans"), dict)
        or isinstance(entity, list)
        or (has_keys(entity, "start", "end", "label") and "tokens" not in record)
    )


def _detect(source: Source) -> bool:
    return any(map(_is_pair, source.head_records)) or any_record(source, _fits)


def _read_record(record: Any, location: Location, units: Units) -> Document:
    if _is_pair(record):
        record = record[1] | {"text": record[0]}
    text = field(record, "text", str)
    document = text_document(text, location, token_offsets(record, text))
    document.doc_id = fields.identifier(record, "doc_id")
    document.extra = fields.others(record, ("ents", "spans"))
    if not record.keys() & {"entities", "ents", "spans"}:
        return document
    items = [item for key in ("entities", "ents") for item in optional(record, key, list) or ()]
    groups = {
        name: expect(group, list, "a span group")
        for name, group in (optional(record, "spans", dict) or {}).items()
    }
    quoted = [_read_span(item) for item in chain(items, *groups.values())]
    mentions = iter(count_characters(document, quoted, record, units))
    entities = list(islice(mentions, len(items)))
    layers = {name: list(islice(mentions, len(group))) for name, group in groups.items()}
    return set_character_mentions(document, merge_layers(document, entities, layers))


def _read_span(item: Any) -> Quoted:
    mention, quotation = read_quoted_mention(item)
    if isinstance(mention.extra.get("kb_id"), str):
        kb_id = mention.extra["kb_id"]
        mention.identifier = None if kb_id in NO_LINK else kb_id
    return mention, quotation


register_format(
    Format(
        name="spacy-json",
        description="spaCy's pairs of a text and its offsets, and Doc.to_json()",
        detect=_detect,
        read=lambda source: parse_json(source, _read_record),
    )
)
