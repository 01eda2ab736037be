"""Our own JSON Lines, for every task."""

from collections.abc import Iterable, Iterator
from functools import partial

from nested_structs.errors import InputError
from nested_structs.formats.json_stream import looks_like_json
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.tables.json_rows import WORD_KEYS, has_own_keys, read_json_rows
from nested_structs.formats.target import PARTS, Target
from nested_structs.structures import Document
from nested_structs.structures.fields import to_json
from nested_structs.structures.records import from_record, to_record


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
    if has_own_keys(source):
        return read_json_rows(source)
    return source.parse_json(partial(from_record, task=source.task))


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
