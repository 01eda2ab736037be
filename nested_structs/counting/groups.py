"""The groups by which counts are split: the values of a record's key, or a text's sections."""

from bisect import bisect_right
from typing import Any

from nested_structs.formats.tables.columns import identifier, normalise_name
from nested_structs.structures import Document
from nested_structs.structures.fields import to_json
from nested_structs.structures.sections import Section, sections_of

NO_VALUE = ""
"""The group of what lacks the key, and of everything where there is no key."""

_SECTION_KEYS = ("section", "heading")


class Groups:
    """The groups that one record is in.

    # Parameters

    document : the record.
    key : one of its own keys, `doc_id`, `section` or `heading`; or `None` for no split.
    """

    def __init__(self, document: Document, key: str | None) -> None:
        self._document = document
        self._sections: list[Section] = []
        self.names = [NO_VALUE]
        """All of the record's groups, even those of sections in which nothing is counted."""
        if key is None:
            return
        if (value := _get_value(document, key)) is not None:
            values = value if isinstance(value, list) else [value]
            self.names = list(dict.fromkeys(map(_name_value, values))) or [NO_VALUE]
        elif key in _SECTION_KEYS and (sections := sections_of(document)):
            self._sections = sections
            self.names = [_name_section(section, key) for section in sections]

    def get_at(self, token: int) -> list[str]:
        """Returns the groups in which what starts at a token is counted."""
        if not self._sections:
            return self.names
        if self._document.offsets is None:
            return [NO_VALUE]
        start = self._document.offsets[token][0]
        index = bisect_right(self._sections, start, key=lambda section: section.start_char) - 1
        is_within = index >= 0 and start < self._sections[index].end_char
        return [self.names[index] if is_within else NO_VALUE]


def list_keys(document: Document) -> list[str]:
    """Returns the keys by which a record can be grouped."""
    keys = [key for key in document.extra if key != "sections"]
    return [*keys, *(_SECTION_KEYS if "sections" in document.extra else ())]


def _get_value(document: Document, key: str) -> Any:
    if key == "doc_id":
        return document.doc_id
    if key in document.extra:
        return document.extra[key]
    wanted = normalise_name(key)
    return next((v for name, v in document.extra.items() if normalise_name(name) == wanted), None)


def _name_value(value: Any) -> str:
    """Returns a value as text, so that a CSV's "2021" is XML's 2021. A heading goes by its name."""
    if isinstance(value, dict) and "name" in value:
        value = value["name"]
    if isinstance(value, dict | list | bool):
        return to_json(value)
    name = identifier(value) or NO_VALUE
    return name.removesuffix(".0") if name.removesuffix(".0").isdecimal() else name


def _name_section(section: Section, key: str) -> str:
    """A heading is the outermost one, in any capitals: `Methods` for `METHODS > Mice`."""
    if key == "section":
        return section.name
    return (section.heading.partition(" > ")[0] or section.name).capitalize()
