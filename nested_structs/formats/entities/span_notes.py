"""Carries what a format's own spans cannot hold in the metadata beside them.

A note names its span by place and type, so it lapses when someone changes or removes that span.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from nested_structs.errors import InputError
from nested_structs.structures import Span, fields
from nested_structs.structures.mentions import Mention

KEY = "nested_structs"
"""The key of the metadata under which we keep an object of our own."""


def write_note(span: Span, pieces: Iterable[Sequence[int]]) -> dict[str, Any]:
    """Returns the note on a span, whose `pieces` are counted as its format counts them."""
    note: dict[str, Any] = {"at": [list(piece) for piece in pieces], "type": span.type}
    if span.score is not None:
        note["score"] = span.score
    if attributes := span.attributes:
        note["keys"] = attributes
    return note


def read_notes(ours: dict[str, Any], key: str) -> list[Mention]:
    """Returns the mentions that the list of notes `ours[key]` describes."""
    mentions = []
    for note in fields.optional(ours, key, list) or ():
        pieces = fields.field(note, "at", list)
        if not fields.are_pairs(pieces):
            raise InputError(f'"at" must be a list of [start, end], not {fields.show(pieces)}')
        label, score = fields.field(note, "type", str), fields.score(note)
        extra = fields.span_others(fields.optional(note, "keys", dict) or {})
        mentions.append(Mention([(start, end) for start, end in pieces], label, score, extra))
    return mentions


def match_notes(mentions: Iterable[Mention], notes: Iterable[Mention]) -> list[list[Mention]]:
    """Returns, for each mention, the notes on its place and type."""
    by_span = defaultdict(list)
    for note in notes:
        by_span[*note.pieces, note.type].append(note)
    return [by_span.get((*mention.pieces, mention.type), []) for mention in mentions]
