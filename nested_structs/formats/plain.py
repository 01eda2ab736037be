"""Plain text: a record a line. It is never detected, only asked for."""

import re
from collections.abc import Iterator
from typing import Any

from nested_structs.formats.editions.lines import name_verse_lines
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import SANSKRIT_TASKS, Source
from nested_structs.structures import Document, DocumentOrError
from nested_structs.structures.mentions import text_document
from nested_structs.text.sanskrit.references import find_references

_OPEN_END = re.compile(r"[^\s-][-\u2010\u2011]")


def _read(source: Source) -> Iterator[DocumentOrError]:
    lines = source.parse_lines(text_document, keep_blank=True)
    if source.task not in SANSKRIT_TASKS:
        return lines
    lines = _join_open_lines(lines)
    # To name a line after its verse it must wait for the next, which a dialogue cannot.
    is_edition = not source.is_interactive and bool(find_references(source.head))
    return name_verse_lines(lines) if is_edition else lines


def _join_open_lines(lines: Iterator[DocumentOrError]) -> Iterator[DocumentOrError]:
    """Joins each line of Sanskrit that ends within a compound with the next.

    Any other line waits for nothing, since a pipe's writer may be waiting for its answer.
    """
    held: list[DocumentOrError] = []
    for line in lines:
        if held and not (isinstance(line, Document) and line.tokens):
            yield _join(held)
            held = []
        held.append(line)
        if not _is_open(line):
            yield _join(held)
            held = []
    if held:
        yield _join(held)


def _is_open(line: DocumentOrError) -> bool:
    text = line.text if isinstance(line, Document) else None
    return bool(_OPEN_END.fullmatch((text or "").rstrip()[-2:]))


def _join(lines: list[Any]) -> DocumentOrError:
    if len(lines) == 1:
        return lines[0]
    return text_document("\n".join(line.text for line in lines), lines[0].location)


TEXT = Format(
    name="text",
    description="plain text: a record a line, or in a folder a record a file",
    read=_read,
)
register_format(TEXT)
