"""Reads a table of rules."""

from collections.abc import Iterator
from typing import NamedTuple

from nested_structs.errors import InputError, Location
from nested_structs.files import PathName
from nested_structs.formats.tables.rows import read_rows

IGNORE = "IGNORE"
"""The type of a rule that removes mentions."""

_REQUIRED = ("pattern", "type")
_OPTIONAL = ("identifier", "concept", "regex", "case_sensitive")
_SWITCHES = {
    **dict.fromkeys(("true", "t", "yes", "y", "x", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}


class Rule(NamedTuple):
    """One row of the table."""

    pattern: str
    type: str
    identifier: str | None
    concept: str | None
    is_regex: bool
    is_case_sensitive: bool
    location: Location


def read_rules(path: PathName) -> Iterator[Rule]:
    """Yields the rules of a table, and raises `InputError` at the first faulty row.

    # Parameters

    path : a table with the columns `pattern` and `type`.
    """
    for cells, location in read_rows(path, _REQUIRED, _OPTIONAL):
        pattern, label, identifier, concept, regex, case_sensitive = cells
        if not pattern:
            raise InputError("the rule has no pattern", location)
        if not label:
            message = f"the rule for {pattern[:60]!r} has no type; {IGNORE} removes a mention"
            raise InputError(message, location)
        is_regex = _read_switch("regex", regex, False, location)
        yield Rule(
            pattern,
            IGNORE if label.upper() == IGNORE else label,
            identifier or None,
            concept or None,
            is_regex,
            _read_switch("case_sensitive", case_sensitive, is_regex, location),
            location,
        )


def _read_switch(name: str, cell: str, default: bool, location: Location) -> bool:
    if not cell:
        return default
    if cell.lower() not in _SWITCHES:
        message = f"{name!r} must be true, false or empty, not {cell[:60]!r}"
        raise InputError(f"{message}; a pattern with a comma needs quotes around it", location)
    return _SWITCHES[cell.lower()]
