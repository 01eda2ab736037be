"""The JSON Lines of OneIE and CNN-NER."""

from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.json_stream import any_record, note_unread, token_document
from nested_structs.formats.registry import Format, register_format
from nested_structs.structures import Document, fields
from nested_structs.structures.fields import field, optional
from nested_structs.structures.mentions import Mention, set_token_mentions
from nested_structs.text.tokens import align


def _document(record: Any, location: Location) -> Document:
    document = token_document(record, "tokens", location, ("entity_mentions", "sentence"))
    text = optional(record, "sentence", str) or optional(record, "text", str)
    if text is not None:
        try:
            document.text, document.offsets = text, align(document.tokens, text)
        except InputError:
            note_unread(document, "the sentence's text, which differs from its tokens")
    return set_token_mentions(document, map(_mention, field(record, "entity_mentions", list)))


def _mention(item: Any) -> Mention:
    pieces = [(field(item, "start", int), field(item, "end", int))]
    extra = fields.span_others(item, ("entity_type",))
    return Mention(pieces, field(item, "entity_type", str), fields.score(item), extra)


register_format(
    Format(
        name="oneie",
        description="the JSON Lines of OneIE and CNN-NER",
        detect=lambda source: any_record(source, lambda record: "entity_mentions" in record),
        read=lambda source: source.parse_json(_document),
    )
)
