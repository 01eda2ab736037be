"""W2NER's JSON: a mention lists its tokens, so a gap makes it discontinuous."""

from typing import Any

from nested_structs.errors import Location
from nested_structs.formats.json_stream import any_record, token_document
from nested_structs.formats.registry import Format, register_format
from nested_structs.structures import Document, fields
from nested_structs.structures.fields import expect, field, optional
from nested_structs.structures.mentions import Mention, set_token_mentions


def _fits(record: dict[str, Any]) -> bool:
    return isinstance(record.get("sentence"), list) and "text" not in record


def _document(record: Any, location: Location) -> Document:
    document = token_document(record, "sentence", location, ("ner",))
    mentions = optional(record, "ner", list)
    return document if mentions is None else set_token_mentions(document, map(_mention, mentions))


def _mention(item: Any) -> Mention:
    tokens = [expect(index, int, 'each item of "index"') for index in field(item, "index", list)]
    pieces = [(token, token + 1) for token in tokens]
    return Mention(pieces, field(item, "type", str), extra=fields.span_others(item, ("index",)))


register_format(
    Format(
        name="w2ner",
        description="W2NER's JSON, with lists of token indices",
        detect=lambda source: any_record(source, _fits),
        read=lambda source: source.parse_json(_document),
    )
)
