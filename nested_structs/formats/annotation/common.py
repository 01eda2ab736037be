"""What doccano, Label Studio and Prodigy have in common: a text, spans over it, and other keys.

Compounds go to them as a hyphenated text with a span for each bracket, and come back as trees.
"""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import replace
from itertools import accumulate
from typing import Any

from nested_structs.errors import InputError
from nested_structs.formats.target import Target
from nested_structs.structures import Compound, Document, Span, fields
from nested_structs.structures.brackets import gaps, parse_hyphenated
from nested_structs.structures.compounds import check_compound, in_opening_order
from nested_structs.structures.mentions import Mention, text_document
from nested_structs.text.tokens import tokenize

HOLDS = ("entities", "compounds", "text", "doc_id", "extra", "script", "segmented")
"""The parts that `as_spans` keeps, or else reports."""

_COMPOUNDS = "nested_structs_compounds"


def as_spans(document: Document, target: Target, taken: Collection[str] = ()) -> Document:
    """Returns a text with mentions, and all that goes beside them in `extra`.

    `taken` are the keys that the tool itself uses.
    """
    clashing = document.extra.keys() & {*taken, *fields.RESERVED_KEYS} - {"doc_id"}
    target.lose("keys with a name that the format uses", len(clashing))
    keys: dict[str, Any] = {} if document.doc_id is None else {"doc_id": document.doc_id}
    keys |= {key: value for key, value in document.extra.items() if key not in clashing}
    if document.compounds is not None and document.entities is None:
        printed = None if document.segmented is None else document.text
        keys[_COMPOUNDS] = {"script": document.script, "printed": printed}
        return replace(_bracket_spans(document, target), extra=keys)
    target.lose("compounds", len(document.compounds or ()))
    target.lose("records' script", document.script is not None)
    if document.segmented is not None:
        target.lose("records' segmented text")
        target.lose("entity mentions", len(document.mentions))
        document = text_document(document.text or document.segmented)
    return replace(target.with_text(document), extra=keys)


def _bracket_spans(document: Document, target: Target) -> Document:
    before, *after = gaps(document)
    parts = [before, *(part for pair in zip(document.tokens, after, strict=True) for part in pair)]
    ends = list(accumulate(map(len, parts)))
    text, offsets = "".join(parts), list(zip(ends[:-1:2], ends[1::2], strict=True))
    compounds, again = document.compounds or [], parse_hyphenated(text)
    if (again.offsets, again.compounds) != (offsets, [replace(c, spans=()) for c in compounds]):
        target.lose("records' components (their text is tokenised otherwise when it is read)")
    spans = [span for compound in compounds for span in compound.spans]
    return Document(document.tokens, text, offsets, spans, given_tokens=False)


def lose_tokens(document: Document, target: Target) -> None:
    """Reports the token boundaries that a tool without tokens loses."""
    if document.given_tokens:
        target.lose("records' token boundaries", document.offsets != tokenize(document.text or ""))


def lose_tree_scores(document: Document, target: Target) -> None:
    """Reports whole compounds' scores and keys, for a tool that has only those of spans."""
    described = (c.score is not None or bool(c.attributes) for c in document.compounds or ())
    target.lose("whole compounds' scores and keys", sum(described))


def write_lines(records: Iterable[dict[str, Any]], target: Target) -> None:
    with target.open() as stream:
        for record in records:
            stream.write(fields.to_json(record) + "\n")


def join_pieces(mentions: Iterable[Mention], groups: Iterable[Hashable]) -> list[Mention]:
    """Makes one mention of those that share a type and a group. `None` is no group."""
    joined: dict[Hashable, Mention] = {}
    for index, (mention, group) in enumerate(zip(mentions, groups, strict=True)):
        key = index if group is None else (group, mention.type)
        if first := joined.get(key):
            first.pieces = [*first.pieces, *mention.pieces]
            first.extra = mention.extra | first.extra
        else:
            joined[key] = mention
    return list(joined.values())


def restore_compounds(document: Document) -> Document:
    """Returns a tool's record, with its spans as compounds if `as_spans` made it of them."""
    if not isinstance(about := document.extra.get(_COMPOUNDS), dict):
        return document
    parsed = parse_hyphenated(document.text or "", document.location)
    starts = {first: token for token, (first, _) in enumerate(parsed.offsets or ())}
    ends = {last: token + 1 for token, (_, last) in enumerate(parsed.offsets or ())}
    brackets: dict[Compound, list[Span]] = {tree: [] for tree in parsed.compounds or ()}
    owners = {token: tree for tree in brackets for token in range(tree.start, tree.end)}
    for span in document.mentions:
        first, last = document.characters(span.start, span.end)
        if starts.get(first) not in owners or last not in ends or len(span.pieces) > 1:
            words = fields.show(document.surface(span.start, span.end))
            raise InputError(f"the span {words} must hold whole components of one compound")
        brackets[owners[starts[first]]].append(span.with_pieces(((starts[first], ends[last]),)))
    parsed.compounds = [replace(c, spans=in_opening_order(spans)) for c, spans in brackets.items()]
    for compound in parsed.compounds:
        check_compound(compound)
    parsed.doc_id, parsed.notices = document.doc_id, document.notices
    parsed.extra = {key: value for key, value in document.extra.items() if key != _COMPOUNDS}
    parsed.script = fields.optional(about, "script", str)
    if (printed := fields.optional(about, "printed", str)) is not None:
        parsed.text, parsed.segmented, parsed.offsets = printed, parsed.text, None
    return parsed
