"""Which lines of an edition make one verse, and what it is called."""

import re
from collections.abc import Iterable, Iterator

from nested_structs.structures import Document, DocumentOrError
from nested_structs.structures.verses import VERSE
from nested_structs.text.sanskrit.references import find_references

MOST_LINES_OF_A_VERSE = 6

_VERSE_END = re.compile(r"(?://|\|\||॥|।।)[\s\])]*\Z")


def ends_verse(line: str) -> bool:
    """Returns whether a line is blank, or ends with a double daṇḍa or has a reference."""
    return not line.strip() or bool(_VERSE_END.search(line[-20:]) or find_references(line))


def name_verse_lines(lines: Iterable[DocumentOrError]) -> Iterator[DocumentOrError]:
    """Gives each line of a verse, as `verse`, the reference that its last line prints."""
    held: list[Document] = []
    for line in lines:
        if not isinstance(line, Document):
            yield from held
            held = []
            yield line
            continue
        held.append(line)
        if ends_verse(line.text or ""):
            references = find_references(line.text or "")
            if references:
                verse = [line] if references[0].is_leading else held
                for record in verse if len(references) == 1 else verse[:-1]:
                    record.extra[VERSE] = references[0].name
            yield from held
            held = []
        elif len(held) == MOST_LINES_OF_A_VERSE:
            yield held.pop(0)
    yield from held
