"""Which columns of a table hold its text and its identifiers, and a row as a document."""

import logging
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, time
from typing import Any, Protocol

from nested_structs.errors import InputError, Location
from nested_structs.structures import Document, Notice, fields
from nested_structs.structures.mentions import text_document
from nested_structs.structures.sections import (
    PARAGRAPH_BREAK,
    Passage,
    join_passages,
    section_records,
)

logger = logging.getLogger(__name__)

SAMPLE_ROWS = 100
MISSING_VALUES = frozenset(
    ["NA", "NaN", "nan", "<NA>", "#N/A", "N/A", "NULL", "null", "None", "\\N"]
)
"""What R, pandas, spreadsheets and databases write in the place of a value."""

Row = Mapping[str, Any]

# Names are in lower case without spaces, hyphens or underscores, and in order of preference.
_TITLES = ("title", "articletitle", "ti")
_ABSTRACTS = ("abstract", "abstracttext", "abstractnote", "ab")
_TEXTS = ("text", *_ABSTRACTS, "sentence", "fulltext", "body", "content", "passage", "paragraph")
_IDS = ("docid", "pmid", "pubmedid", "id", "pmcid", "doi")
_NOT_TEXT = re.compile("author|affiliation|citation|journal|date")
_PROSE_WORDS = 4
_OUR_KEYS = fields.RESERVED_KEYS | {"sections"}


class OutputTable(Protocol):
    """A table to write. Its rows can be read more than once."""

    @property
    def columns(self) -> dict[str, type]:
        """Each column's name, and the type of its cells other than `None`."""

    def rows(self) -> Iterator[list[Any]]: ...


@dataclass(frozen=True)
class Columns:
    text: Sequence[str]
    id: str | None
    id_suffix: str = ""
    """`.0`, where a program has written whole numbers as floats."""

    def document(self, row: Row, location: Location) -> Document:
        """Returns a row as a document, with its texts joined by a blank line."""
        passages = [Passage(_get_text(row, name, location), name) for name in self.text]
        text, sections = join_passages(passage for passage in passages if passage.text)
        document = text_document(text, location, doc_id=self.identifier(row))
        for name, value in row.items():
            if name not in self.text and not name == self.id == "doc_id":
                while name in _OUR_KEYS or name in document.extra:
                    name += "_"
                document.extra[name] = to_json_value(value)
        if len(self.text) > 1:
            document.extra["sections"] = section_records(sections)
        if not text.strip():
            message = f"there is no text under {' or '.join(map(repr, self.text))}"
            document.notices.append(Notice("empty", message, location))
        return document

    def identifier(self, row: Row) -> str | None:
        found = None if self.id is None else identifier(_get_cell(row, self.id))
        return found and found.removesuffix(self.id_suffix)


def choose_columns(
    sample: Sequence[Row], text_fields: Sequence[str], id_field: str | None, location: Location
) -> Columns:
    """Returns the columns that the user named; or else the obvious ones, which a message names."""
    names = list(dict.fromkeys(name for row in sample for name in row))
    text = [find_column(sample, wanted, location) for wanted in dict.fromkeys(text_fields)]
    text = text or _find_obvious_text(sample, names)
    if not text:
        message = "name the column of text with --text-field, or text_field in Python"
        raise InputError(f"{message}. {_list_columns(names)}", location)
    if not text_fields:
        logger.warning("%s: the text is %s; --text-field names another", location, _quote(text))
    if id_field is not None:
        id_field = find_column(sample, id_field, location)
    elif (id_field := find_id_column(names)) is not None:
        logger.warning("%s: the doc_id is %r; --id-field names another", location, id_field)
    if clashes := [name for name in names if name in _OUR_KEYS and name not in (*text, id_field)]:
        message = "%s: %s gets a _ after it, since our output has a key of that name"
        logger.warning(message, location, _quote(clashes))
    ids = [found for row in sample if (found := Columns(text, id_field).identifier(row))]
    are_floats = bool(ids) and all(re.fullmatch(r"\d+\.0", found) for found in ids)
    return Columns(text, id_field, ".0" if are_floats else "")


def find_column(sample: Sequence[Row], wanted: str, location: Location) -> str:
    """Returns the column that is spelled `wanted`, or else so but for capitals and spacing."""
    names = list(dict.fromkeys(name for row in sample for name in row))
    if wanted in names or any(_get_cell(row, wanted) is not None for row in sample):
        return wanted
    alike = [name for name in names if normalise_name(name) == normalise_name(wanted)]
    if len(alike) != 1:
        raise InputError(f"there is no column or key {wanted!r}. {_list_columns(names)}", location)
    return alike[0]


def find_id_column(names: list[str]) -> str | None:
    """Returns the column that has a usual name for identifiers, if one has."""
    return _find_first(names, _IDS)


def has_text_column(names: Iterable[Any], text_fields: Sequence[str] = ()) -> bool:
    """Whether one of `names` is among `text_fields`; or without those, is usual for a text."""
    wanted = set(map(normalise_name, text_fields or _TEXTS))
    return any(
        isinstance(name, str) and len(name) < 200 and normalise_name(name) in wanted
        for name in names
    )


def is_usual_name(name: str) -> bool:
    """Whether tables often give this name to their column of titles or of identifiers."""
    return normalise_name(name) in ("title", "articletitle", *_IDS)


def holds_prose(name: str, cells: Iterable[Any]) -> bool:
    """Whether a column holds titles or abstracts, or its cells have several words on average."""
    return normalise_name(name) in (*_TITLES, *_ABSTRACTS) or _are_prose(cells)


def identifier(value: Any) -> str | None:
    """Returns a cell as a `doc_id`: `12` for 12.0, since one empty cell makes a column floats."""
    value = to_json_value(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return None if value is None else str(value).strip() or None


def to_json_value(value: Any) -> Any:
    """Returns a cell as JSON can hold it: dates in ISO form, and null for NaN and infinity."""
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, Mapping):
        return {str(key): to_json_value(value[key]) for key in value}
    if isinstance(value, list | tuple):
        return list(map(to_json_value, value))
    return to_json_value(value.tolist()) if hasattr(value, "dtype") else str(value)


def _get_cell(row: Any, name: str) -> Any:
    """Returns a cell. `paper.abstract` is also the key `abstract` of the object under `paper`."""
    if type(row) is dict and name in row:  # The usual case, quickly.
        return row[name]
    if not isinstance(row, Mapping):
        return None
    outer, dot, inner = name.partition(".")
    return _get_cell(row.get(outer), inner) if dot and name not in row else row.get(name)


def _get_text(row: Row, name: str, location: Location) -> str:
    value = to_json_value(_get_cell(row, name))
    if isinstance(value, str):
        return value
    parts = value if isinstance(value, list) else [value]
    if any(isinstance(part, list | dict) for part in parts):
        raise InputError(f"{name!r} must hold text, not {fields.show(value)}", location)
    return PARAGRAPH_BREAK.join(str(part) for part in parts if part is not None)


def _find_obvious_text(sample: Sequence[Row], names: list[str]) -> list[str]:
    """Returns a column with a usual name, and an abstract's title; or the only one of prose."""
    if name := _find_first(names, _TEXTS):
        title = _find_first(names, _TITLES) if normalise_name(name) in _ABSTRACTS else None
        return [title, name] if title else [name]
    if len(names) == 1 and any(isinstance(row.get(names[0]), str) for row in sample):
        return names
    prose = [
        name
        for name in names
        if _are_prose(row.get(name) for row in sample) and not _NOT_TEXT.search(name.lower())
    ]
    return prose if len(prose) == 1 else []


def _are_prose(cells: Iterable[Any]) -> bool:
    texts = [cell for cell in cells if isinstance(cell, str) and cell]
    return sum(len(text.split()) for text in texts) >= _PROSE_WORDS * len(texts) > 0


def _find_first(names: list[str], usual: Sequence[str]) -> str | None:
    return next((name for plain in usual for name in names if normalise_name(name) == plain), None)


def normalise_name(name: str) -> str:
    """Returns a column's name in lower case, without spaces, hyphens or underscores."""
    return re.sub(r"[\s_-]", "", name.casefold())


def _quote(names: Iterable[str]) -> str:
    return " and ".join(map(repr, names))


def _list_columns(names: list[str]) -> str:
    listed = ", ".join(repr(name[:60]) for name in names[:100])
    return f"There are: {listed}" + (", ..." if len(names) > 100 else "")
