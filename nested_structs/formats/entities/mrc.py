"""MRC-NER's JSON: a record for each sentence and type, with inclusive offsets."""

import re
from collections.abc import Iterator
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.json_stream import any_record, has_keys
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.structures import Document, fields
from nested_structs.structures.fields import field
from nested_structs.structures.mentions import Mention, check_range, set_token_mentions

_POSITION = re.compile(r"(\d{1,9})[;,](\d{1,9})")

Sentences = dict[str, tuple[Document, list[Mention]]]


def _read(source: Source) -> Iterator[Document | InputError]:
    """The records of a sentence may be anywhere in the file, so all sentences are held."""
    sentences: Sentences = {}
    # Gathering gives no documents, so only errors are yielded here.
    yield from source.parse_json(lambda record, location: _gather(record, location, sentences))
    for document, mentions in sentences.values():
        yield set_token_mentions(document, mentions)


def _gather(record: Any, location: Location, sentences: Sentences) -> list[Document]:
    context = field(record, "context", str)
    question = fields.identifier(record, "qas_id")
    key = context if question is None else question.partition(".")[0]
    tokens = context.split()
    document, mentions = sentences.setdefault(key, (Document(tokens, location=location), []))
    if document.tokens != tokens:
        raise InputError(f'"qas_id" {question} names the sentence {key}, whose "context" differs')
    label = field(record, "entity_label", str)
    for position in fields.strings(field(record, "span_position", list), '"span_position"'):
        match = _POSITION.fullmatch(position)
        if not match:
            raise InputError(f'a span must be like "14;16", not {fields.show(position)}')
        start, end = int(match[1]), int(match[2]) + 1
        check_range(start, end, len(tokens), "tokens", location)
        mentions.append(Mention([(start, end)], label, location=location))
    return []


def _fits(record: dict[str, Any]) -> bool:
    return has_keys(record, "context", "span_position")


register_format(
    Format(
        name="mrc",
        description="MRC-NER's JSON, a record for each sentence and type",
        detect=lambda source: any_record(source, _fits),
        read=_read,
    )
)
