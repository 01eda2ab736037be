"""Our own JSON Lines, for every task."""

import logging
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from nested_structs.errors import InputError
from nested_structs.formats.json_stream import first_item, looks_like_json
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.tables.json_rows import WORD_KEYS, has_own_keys, read_json_rows
from nested_structs.formats.target import PARTS, Target
from nested_structs.structures import Document
from nested_structs.structures.fields import to_json
from nested_structs.structures.records import from_record, to_record

logger = logging.getLogger(__name__)

_PLACE_KEYS = {"start", "begin", "start_offset", "startOffset", "offset", "offsets", "span"}
_TAG_KEYS = ("ner_tags", "ner", "tags", "labels")
_OUR_LISTS = ("sections", "words", "discontinuous")


def _detect(source: Source) -> bool:
    """Any JSON; but in a folder not a file without words, such as a list of types."""
    if source.among_others and source.head_records:
        records = [record for record in source.head_records if isinstance(record, dict)]
        keys = {key for record in records for key in record}
        return bool(keys & WORD_KEYS) or bool(source.text_fields) or "abstract" in keys
    is_named_so = source.name.removesuffix(".gz").endswith((".json", ".jsonl"))
    has_brackets = "{" in source.head or source.head.startswith("[")
    return looks_like_json(source.head) or (is_named_so and has_brackets)


def _read(source: Source) -> Iterator[Document | InputError]:
    sample = source.head_records if source.task is None else ()
    if key := next(filter(None, map(_find_labels, sample)), None):
        logger.warning(
            "%s: %r looks like annotations in no known format, so it only passes through; "
            'give mentions as "entities", with "start_char", "end_char" and "type"',
            source.name,
            key,
        )
    if has_own_keys(source):
        return read_json_rows(source)
    return source.parse_json(partial(from_record, task=source.task))


def _find_labels(record: Any) -> str | None:
    """Returns a key of an unlabelled record that holds spans, or a tag for each token."""
    if not isinstance(record, dict) or record.keys() & {"entities", "compounds", "segmented"}:
        return None
    for key, value in record.items():
        first = first_item(record, key)
        if isinstance(first, dict) and first.keys() & _PLACE_KEYS and key not in _OUR_LISTS:
            return key
        has_tags = key in _TAG_KEYS and first is not None and first_item(record, "tokens")
        if has_tags and len(value) == len(record["tokens"]):
            return key
    return None


def _write(documents: Iterable[Document], target: Target) -> None:
    with target.open() as stream:
        for document in documents:
            stream.write(to_json(to_record(document)) + "\n")


register_format(
    Format(
        name="jsonl",
        description="our JSON Lines",
        detect=_detect,
        read=_read,
        write=_write,
        holds=tuple(PARTS),
        fallback=True,
        takes_fields=True,
    )
)
