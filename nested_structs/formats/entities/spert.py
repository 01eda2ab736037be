"""The JSON array of SpERT, Locate-and-Label and PIQN."""

from collections.abc import Callable, Iterable, Set
from typing import Any

from nested_structs.errors import Location
from nested_structs.formats.json_stream import has_keys, note_unread
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.target import Target
from nested_structs.structures import Document, fields
from nested_structs.structures.label_records import entity_record, span_record
from nested_structs.structures.records import from_record

HOLDS = ("entities", "discontinuous", "pos", "doc_id", "extra", "scores", "span_extra", "halves")

# Their loaders want these keys, even when empty. `ltokens` and `rtokens` are unlabelled context.
_ALWAYS_THERE = ("relations", "ltokens", "rtokens")
_TAKEN = fields.RESERVED_KEYS | {"sentence"}


def _detect(source: Source) -> bool:
    return source.head.lstrip().startswith("[") and any(
        has_keys(record, "tokens", "entities") and "text" not in record
        for record in source.head_records
    )


def _read_record(record: Any, location: Location) -> Document:
    document = from_record(record, location)
    if document.doc_id is None:
        document.doc_id = fields.identifier(record, "org_id")
        document.extra.pop("org_id", None)
    for key in _ALWAYS_THERE:
        if not document.extra.get(key):
            document.extra.pop(key, None)
    has_repeats = any(notice.kind == "repeated" for notice in document.notices)
    if has_repeats and document.extra.pop("relations", None):
        note_unread(document, "the relations, which count a repeated mention")
    return document


def _write_record(document: Document) -> dict[str, Any]:
    entities = [span_record(span) | span.attributes for span in document.entities or ()]
    gapped = [entity_record(span, Document(document.tokens)) for span in document.discontinuous]
    known = {"pos": document.pos, "org_id": document.doc_id, "discontinuous": gapped or None}
    return {
        "tokens": document.tokens,
        "entities": entities,
        **{key: [] for key in _ALWAYS_THERE},
        **{key: value for key, value in known.items() if value is not None},
        **{key: value for key, value in document.extra.items() if key not in _TAKEN},
    }


def _write(documents: Iterable[Document], target: Target) -> None:
    write_token_records(documents, target, _write_record, _TAKEN)


def write_token_records(
    documents: Iterable[Document],
    target: Target,
    write_record: Callable[[Document], dict[str, Any]],
    taken: Set[str],
) -> None:
    """Writes a JSON array of records with tokens, and reports the user's keys that are `taken`."""
    with target.open() as stream:
        stream.write("[")
        for index, document in enumerate(documents):
            target.lose_unlabelled(document)
            target.lose_cuts(document)
            clashing = taken & document.extra.keys() - {"doc_id"}
            target.lose("records' keys that would be read back as ours", len(clashing))
            stream.write(",\n" if index else "\n")
            stream.write(fields.to_json(write_record(document)))
        stream.write("\n]\n")


register_format(
    Format(
        name="spert",
        description="the JSON array of SpERT, Locate-and-Label and PIQN",
        detect=_detect,
        read=lambda source: source.parse_json(_read_record),
        write=_write,
        holds=HOLDS,
    )
)
