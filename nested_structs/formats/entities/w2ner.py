"""W2NER's JSON: a mention lists its tokens, so a gap makes it discontinuous."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from nested_structs.errors import Location
from nested_structs.formats.entities.spert import HOLDS, write_token_records
from nested_structs.formats.json_stream import any_record, token_document
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.target import Target
from nested_structs.structures import Document, Span, fields
from nested_structs.structures.fields import expect, field, optional
from nested_structs.structures.mentions import Mention, set_token_mentions

_TAKEN = fields.RESERVED_KEYS | {"sentence", "ner"}


def _fits(record: dict[str, Any]) -> bool:
    return isinstance(record.get("sentence"), list) and "text" not in record


def _read_record(record: Any, location: Location) -> Document:
    document = token_document(record, "sentence", location, ("ner",))
    mentions = optional(record, "ner", list)
    return (
        document if mentions is None else set_token_mentions(document, map(_read_mention, mentions))
    )


def _read_mention(item: Any) -> Mention:
    tokens = [expect(index, int, 'each item of "index"') for index in field(item, "index", list)]
    pieces = [(token, token + 1) for token in tokens]
    extra = fields.span_others(item, ("index",))
    return Mention(pieces, field(item, "type", str), fields.score(item), extra)


def _write(documents: Iterable[Document], target: Target) -> None:
    write_token_records(documents, target, partial(_write_record, target=target), _TAKEN)


def _write_record(document: Document, target: Target) -> dict[str, Any]:
    known = {"pos": document.pos, "doc_id": document.doc_id}
    return {
        "sentence": document.tokens,
        "ner": [_write_mention(span, target) for span in document.mentions],
        **{key: value for key, value in known.items() if value is not None},
        **{key: value for key, value in document.extra.items() if key not in _TAKEN},
    }


def _write_mention(span: Span, target: Target) -> dict[str, Any]:
    tokens = [token for start, end in span.pieces for token in range(start, end)]
    item: dict[str, Any] = {"index": tokens, "type": span.type}
    if span.score is not None:
        item["score"] = span.score
    attributes = span.attributes
    target.lose("keys with a name that the format uses", "index" in attributes)
    return item | {key: value for key, value in attributes.items() if key != "index"}


register_format(
    Format(
        name="w2ner",
        description="W2NER's JSON, with lists of token indices",
        detect=lambda source: any_record(source, _fits),
        read=lambda source: source.parse_json(_read_record),
        write=_write,
        holds=HOLDS,
    )
)
