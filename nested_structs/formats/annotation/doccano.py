"""doccano's JSON Lines, as imported and as exported, with or without relations."""

from collections.abc import Iterable
from typing import Any

from nested_structs.errors import Location
from nested_structs.formats import offsets as utf16
from nested_structs.formats.annotation import common as annotation_tools
from nested_structs.formats.json_stream import (
    any_record,
    first_item,
    has_keys,
    quoted_mention,
)
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.target import Target
from nested_structs.structures import Document, fields
from nested_structs.structures.fields import expect, field, optional
from nested_structs.structures.mentions import set_character_mentions, text_document

_TEXT_KEYS = ("text", "data", "column_data")
_TRIPLE_KEYS = ("label", "labels", "column_label")
_OBJECT_KEYS = ("entities", "annotations")
_UNIT_KEY, _UNIT = "offset_unit", "utf-16"
"""We write this beside each text. doccano keeps it as metadata, so an export needs no guess."""


def _fits(record: dict[str, Any]) -> bool:
    return any(isinstance(record.get(key), str) for key in _TEXT_KEYS) and (
        any(isinstance(first_item(record, key), list) for key in _TRIPLE_KEYS)
        or any(has_keys(first_item(record, key), "start_offset") for key in _OBJECT_KEYS)
        or (record.get("label") == [] and ("Comments" in record or _UNIT_KEY in record))
    )


def _document(record: Any, location: Location, units: utf16.Units) -> Document:
    expect(record, dict, "a record")
    text_key = next((key for key in _TEXT_KEYS if key in record), "text")
    keys = [
        key for key in (*_TRIPLE_KEYS, *_OBJECT_KEYS) if optional(record, key, list) is not None
    ]
    text = field(record, text_key, str)
    document = text_document(text, location, doc_id=fields.identifier(record, "doc_id"))
    is_ours = record.get(_UNIT_KEY) == _UNIT
    document.extra = fields.others(record, (text_key, *keys, *[_UNIT_KEY] * is_ours))
    items = [item for key in keys for item in record[key]]
    quoted = [quoted_mention(item, "start_offset", "end_offset") for item in items]
    if is_ours:
        mentions = [
            mention for mention, _ in utf16.to_code_points(text, quoted, utf16.Unit(utf16.UTF16))
        ]
    else:
        mentions = units.in_characters(text, quoted, document.notices, location)
    if keys:
        set_character_mentions(document, mentions)
    return annotation_tools.restored(document)


def _write(documents: Iterable[Document], target: Target) -> None:
    annotation_tools.write_lines((_record(document, target) for document in documents), target)


def _record(document: Document, target: Target) -> dict[str, Any]:
    taken = (*_TRIPLE_KEYS, *_OBJECT_KEYS, "spans", _UNIT_KEY)
    document = annotation_tools.as_spans(document, target, taken)
    annotation_tools.lose_tokens(document, target)
    target.lose_unlabelled(document)
    unit = utf16.make_counter(document.text or "", utf16.Unit(utf16.UTF16))
    triples = [
        [*map(unit, document.characters(span.start, span.end)), span.type]
        for span in document.entities or ()
    ]
    return {"text": document.text, "label": triples, **document.extra, _UNIT_KEY: _UNIT}


register_format(
    Format(
        name="doccano",
        description="doccano's JSON Lines",
        detect=lambda source: any_record(source, _fits),
        read=lambda source: utf16.parse_json(source, _document),
        write=_write,
        holds=annotation_tools.HOLDS,
    )
)
