"""The named parts of a text, such as title and abstract. A record lists them under `sections`."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from nested_structs.structures.document import Document

PARAGRAPH_BREAK = "\n\n"


class Passage(NamedTuple):
    """A paragraph or a heading, and the section that it belongs to."""

    text: str
    name: str
    heading: str = ""


class Section(NamedTuple):
    """The characters of a text that have one name, such as `abstract`, and one heading."""

    name: str
    start_char: int
    end_char: int
    heading: str = ""


def join_passages(
    passages: Iterable[Passage], separator: str = PARAGRAPH_BREAK
) -> tuple[str, list[Section]]:
    """Joins passages into one text, and returns it with its sections.

    A section is a run of passages with one name and heading.
    """
    texts, start = [], 0
    sections: list[Section] = []
    for text, name, heading in passages:
        continues = sections and (sections[-1].name, sections[-1].heading) == (name, heading)
        first = sections.pop().start_char if continues else start
        sections.append(Section(name, first, start + len(text), heading))
        texts.append(text)
        start += len(text) + len(separator)
    return separator.join(texts), sections


def section_records(sections: Iterable[Section]) -> list[dict[str, Any]]:
    """Returns the value of a record's `sections`, without the empty ones."""
    return [
        {"name": name, "start_char": start, "end_char": end}
        | ({"heading": heading} if heading else {})
        for name, start, end, heading in sections
        if start < end
    ]


def sections_of(document: Document) -> list[Section]:
    """Returns its sections; none if `sections` is the user's own key, or does not fit the text."""
    if "sections" not in document.extra:
        return []
    try:
        sections = [Section(**record) for record in document.extra["sections"]]
    except TypeError:
        return []
    if any(tuple(map(type, section)) != (str, int, int, str) for section in sections):
        return []
    edges = [edge for section in sections for edge in (section.start_char, section.end_char)]
    edges = [0, *edges, len(document.text or "")]
    return sections if edges == sorted(edges) else []
