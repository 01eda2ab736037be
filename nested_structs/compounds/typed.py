"""The brackets and tags that a user gives: typed in the text, or under the key `constraints`."""

from dataclasses import replace
from typing import Optional

from nested_structs.errors import InputError
from nested_structs.structures import Document, Span
from nested_structs.structures.brackets import has_typed_brackets, parse_brackets
from nested_structs.structures.constraints import (
    CONSTRAINTS,
    are_constraints,
    place_constraints,
    read_constraints,
)


def take_constraints(document: Document, script: Optional[str]) -> tuple[Document, list[Span]]:
    """Returns the document with no brackets in its text, and all that are asked for.

    `script` is that of a record that names none.
    """
    given = document.extra.get(CONSTRAINTS)
    try:
        spans = read_constraints(given) if given and are_constraints(given) else []
    except InputError as error:
        raise InputError(error.message, document.location) from None
    if document.compounds is not None:
        return document, spans
    if document.segmented is not None:
        if has_typed_brackets(document.segmented):
            raise InputError(
                'brackets cannot be typed in "segmented": type them in a "text" that comes alone, '
                f'or list them under "{CONSTRAINTS}"',
                document.location,
            )
        return document, spans
    text = document.get_text()
    if not has_typed_brackets(text):
        return document, spans
    typed = parse_brackets(text, document.location, partial=True, script=document.script or script)
    bare = replace(document, text=typed.text, tokens=typed.tokens, offsets=typed.offsets)
    bare.compounds = typed.compounds
    if typed.tokens != document.tokens:
        bare.pos = bare.analyses = None
    return bare, [*(span for compound in typed.compounds or () for span in compound.spans), *spans]


def attach_constraints(document: Document, spans: list[Span]) -> None:
    """Gives each compound of a prepared document its constraints, if the record has any."""
    if not spans:
        return
    compounds = document.compounds or []
    try:
        placed = place_constraints(spans, compounds)
    except InputError as error:
        raise InputError(error.message, document.location) from None
    for compound, constraints in zip(compounds, placed, strict=True):
        compound.details[CONSTRAINTS] = constraints
