"""DyGIE++'s JSON Lines: a document a line, with inclusive offsets that run through it."""

from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.json_stream import any_record, first_item, note_unread
from nested_structs.formats.registry import Format, register_format
from nested_structs.structures import Document, fields
from nested_structs.structures.fields import expect, field, optional
from nested_structs.structures.mentions import Mention, set_token_mentions

_OTHER_LAYERS = ("relations", "events", "clusters", "event_clusters")


def _sentences(record: Any, location: Location) -> list[Document]:
    doc_id = fields.identifier(expect(record, dict, "a record"), "doc_key", "doc_id")
    sentences = [
        Document(fields.strings(tokens, "a sentence"), doc_id=doc_id, location=location)
        for tokens in field(record, "sentences", list)
    ]
    key = "ner" if "ner" in record else "predicted_ner"
    if (layer := optional(record, key, list)) is not None:
        _set_mentions(sentences, layer)
    rest = fields.others(record, ("doc_key", "sentences", key))
    unread = [name for name in rest if name.removeprefix("predicted_") in ("ner", *_OTHER_LAYERS)]
    for sentence in sentences:
        sentence.extra = {name: value for name, value in rest.items() if name not in unread}
    filled = [name for name in unread if isinstance(rest[name], list) and any(rest[name])]
    if filled and sentences:
        note_unread(sentences[0], ", ".join(filled))
    return sentences


def _set_mentions(sentences: list[Document], layer: list[Any]) -> None:
    if len(layer) != len(sentences):
        raise InputError(f'"ner" has {len(layer)} lists for {len(sentences)} sentences')
    first = 0
    for sentence, items in zip(sentences, layer, strict=True):
        last = first + len(sentence.tokens) - 1
        mentions = []
        for item in expect(items, list, "a sentence's mentions"):
            start, end, label = fields.triple(item)
            if not first <= start <= end <= last:
                raise InputError(
                    f"{fields.show(item)} is not within its sentence, tokens {first} to {last}; "
                    "offsets count from the start of the document, and ends are inclusive"
                )
            # A prediction goes on with its logit and its probability.
            score = item[4] if len(item) == 5 and type(item[4]) is float else None
            mentions.append(Mention([(start - first, end - first + 1)], label, score))
        set_token_mentions(sentence, mentions)
        first = last + 1


def _fits(record: dict[str, Any]) -> bool:
    return isinstance(first_item(record, "sentences"), list) and (
        "ner" in record or not record.keys() & {"text", "tokens"}
    )


register_format(
    Format(
        name="dygie",
        description="DyGIE++'s JSON Lines, a document a line",
        detect=lambda source: any_record(source, _fits),
        read=lambda source: source.parse_json(_sentences),
    )
)
