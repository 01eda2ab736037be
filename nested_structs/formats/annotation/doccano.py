"""doccano's JSON Lines, as imported and as exported, with or without relations."""

import json
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats import offsets
from nested_structs.formats.annotation import common
from nested_structs.formats.entities import span_notes
from nested_structs.formats.json_stream import any_record, first_item, has_keys, read_quoted_mention
from nested_structs.formats.offsets import UTF16, Quoted, Unit, Units
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.target import Target
from nested_structs.structures import Document, fields
from nested_structs.structures.fields import expect, field, optional
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document

MAX_KEYS = 1_000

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


def _read_record(record: Any, location: Location, units: Units) -> Document:
    is_ours = expect(record, dict, "a record").get(_UNIT_KEY) == _UNIT
    ours = (optional(record, span_notes.KEY, dict) or {}) if is_ours else {}
    if is_ours:
        record = _remove_our_keys(record, ours)
    text_key = next((key for key in _TEXT_KEYS if key in record), "text")
    keys = [
        key for key in (*_TRIPLE_KEYS, *_OBJECT_KEYS) if optional(record, key, list) is not None
    ]
    text = field(record, text_key, str)
    document = text_document(text, location, doc_id=fields.identifier(record, "doc_id"))
    document.extra = fields.others(record, (text_key, *keys))
    items = [item for key in keys for item in record[key]]
    quoted = [read_quoted_mention(item, "start_offset", "end_offset") for item in items]
    if is_ours:
        mentions = _restore_mentions(document, quoted, ours, units)
    else:
        mentions = units.in_characters(text, quoted, document.notices, location)
    if keys:
        set_character_mentions(document, mentions)
    return common.restore_compounds(document)


def _remove_our_keys(record: dict[str, Any], ours: dict[str, Any]) -> dict[str, Any]:
    """Returns the record without our metadata, and without the blanks that `_fill_keys` put in."""
    record = {key: record[key] for key in record if key not in (_UNIT_KEY, span_notes.KEY)}
    for key in fields.strings(ours.get("absent", []), '"absent"'):
        if record.get(key) == "":
            del record[key]
    for key in fields.strings(ours.get("null", []), '"null"'):
        if record.get(key) == "":
            record[key] = None
    return record


def _restore_mentions(
    document: Document, quoted: list[Quoted], ours: dict[str, Any], units: Units
) -> list[Mention]:
    """Returns the spans that we wrote as they were, and those that an annotator added."""
    text = document.text or ""
    labels = [mention for mention, _ in quoted]
    matches = span_notes.match_notes(labels, span_notes.read_notes(ours, "spans"))
    kept: list[Quoted] = [
        (replace(note, extra=label.extra | note.extra), None)
        for label, notes in zip(labels, matches, strict=True)
        for note in notes
    ]
    added = [item for item, notes in zip(quoted, matches, strict=True) if not notes]
    kept = offsets.to_code_points(text, kept, Unit(UTF16))
    added = units.recount(text, added, document.notices, document.location, declared=UTF16)
    return [mention for mention, _ in kept + added]


def _write(documents: Iterable[Document], target: Target) -> None:
    """Records wait on disk until the keys of all of them are known."""
    keys: dict[str, None] = {}
    sizes = set()
    with tempfile.TemporaryFile("w+", encoding="utf-8") as draft:
        for document in documents:
            record = _write_record(document, target)
            keys |= dict.fromkeys(record)
            if len(keys) > MAX_KEYS:
                message = f"the records have more than {MAX_KEYS:,} keys, and doccano needs each "
                raise InputError(f"{message}in every record", document.location)
            sizes.add(sum(value is not None for value in record.values()))
            draft.write(fields.to_json(record) + "\n")
        draft.seek(0)
        if sizes <= {len(keys)}:
            with target.open() as stream:
                stream.writelines(draft)
        else:
            common.write_lines((_fill_keys(json.loads(line), keys) for line in draft), target)


def _fill_keys(record: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    """Gives a record every key, with "" where it has no value.

    doccano reads a batch into a DataFrame, where a gap becomes NaN, which its database refuses.
    """
    ours = record.pop(span_notes.KEY, {})
    keys = [key for key in keys if key != span_notes.KEY]
    if absent := [key for key in keys if key not in record]:
        ours["absent"] = absent
    if null := [key for key in record if record[key] is None]:
        ours["null"] = null
    filled = {key: "" if record.get(key) is None else record[key] for key in keys}
    return filled | {span_notes.KEY: ours}


def _write_record(document: Document, target: Target) -> dict[str, Any]:
    taken = (*_TRIPLE_KEYS, *_OBJECT_KEYS, "spans", _UNIT_KEY, span_notes.KEY)
    target.lose("spans' other keys", sum(bool(c.attributes) for c in document.compounds or ()))
    document = common.as_spans(document, target, taken)
    common.lose_tokens(document, target)
    target.lose_unlabelled(document)
    text, spans = document.text or "", document.entities or []
    count = offsets.make_utf16_counter(text)
    places = [tuple(map(count, document.characters(span.start, span.end))) for span in spans]
    triples = [(*place, span.type) for place, span in zip(places, spans, strict=True)]
    record = {"text": text, "label": triples, **document.extra, _UNIT_KEY: _UNIT}
    # What a model says of a span would only clutter the metadata that annotators see.
    target.lose("spans' other keys", sum(bool(span.details) for span in spans))
    is_described = any(
        span.extra or span.identifier or span.concept or span.source for span in spans
    )
    if is_described or (spans and "\r\n" in text):
        notes = [
            span_notes.write_note(replace(span, score=None, details={}), [place])
            for span, place in zip(spans, places, strict=True)
        ]
        record["label"], record[span_notes.KEY] = list(dict.fromkeys(triples)), {"spans": notes}
    return record


register_format(
    Format(
        name="doccano",
        description="doccano's JSON Lines",
        detect=lambda source: any_record(source, _fits),
        read=lambda source: offsets.parse_json(source, _read_record),
        write=_write,
        holds=(*common.HOLDS, "span_extra"),
    )
)
