"""Prodigy's JSON Lines. Only accepted tasks count."""

import logging
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.annotation import common
from nested_structs.formats.json_stream import (
    any_record,
    first_item,
    has_keys,
    note_unread,
    read_quoted_mention,
    token_offsets,
)
from nested_structs.formats.offsets import Units, count_characters, parse_json
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.target import Target
from nested_structs.structures import Document, Span, fields
from nested_structs.structures.fields import REVIEW_REASON, field, optional
from nested_structs.structures.mentions import check_range, set_character_mentions, text_document
from nested_structs.text.tokens import Offsets

logger = logging.getLogger(__name__)

_TOKEN_KEYS = ("token_start", "token_end")
_GROUP_KEY = "nested_structs_mention"
"""A number that the spans of one discontinuous mention share."""


def _fits(record: dict[str, Any]) -> bool:
    is_spacy = "ents" in record or isinstance(record.get("spans"), dict)
    return (
        "text" in record
        and not is_spacy
        and (
            has_keys(first_item(record, "spans"), "label")
            or has_keys(first_item(record, "tokens"), "text", "start")
            or (record.get("answer") in ("reject", "ignore") and "_task_hash" in record)
        )
    )


def _read(source: Source) -> Iterator[Document | InputError]:
    refused = 0
    for record in parse_json(source, _read_task):
        if isinstance(record, InputError) or _is_accepted(record.extra):
            yield record
        else:
            refused += 1
    if refused:
        logger.warning('%s: left out %d task(s) whose answer is not "accept"', source.name, refused)


def _is_accepted(item: Any) -> bool:
    return not isinstance(item, dict) or item.get("answer", "accept") == "accept"


def _read_task(record: Any, location: Location, units: Units) -> Document:
    text = field(record, "text", str)
    document = text_document(text, location, token_offsets(record, text))
    document.doc_id = fields.identifier(record, "doc_id")
    document.extra = fields.others(record, ("spans",))
    if record.get("given_tokens") is False:
        document.given_tokens = document.extra.pop("given_tokens")
    if not _is_accepted(record):
        return document
    if not record.keys() & {"spans", "answer"}:
        return common.restore_compounds(document)
    spans = optional(record, "spans", list) or []
    accepted = [_add_characters(span, record) for span in spans if _is_accepted(span)]
    if len(accepted) < len(spans):
        note_unread(document, f"{len(spans) - len(accepted)} span(s) that were not accepted")
    quoted = [read_quoted_mention(span, used=(*_TOKEN_KEYS, _GROUP_KEY)) for span in accepted]
    groups = [optional(span, _GROUP_KEY, int) if type(span) is dict else None for span in accepted]
    mentions = common.join_pieces(count_characters(document, quoted, record, units), groups)
    return common.restore_compounds(set_character_mentions(document, mentions))


def _add_characters(span: Any, record: dict[str, Any]) -> Any:
    if not has_keys(span, *_TOKEN_KEYS) or "start" in span:
        return span
    tokens = field(record, "tokens", list)
    first, last = (field(span, key, int) for key in _TOKEN_KEYS)  # The last is inclusive.
    check_range(first, last + 1, len(tokens), "tokens", None)
    return span | {"start": tokens[first]["start"], "end": tokens[last]["end"]}


def _write(documents: Iterable[Document], target: Target) -> None:
    common.write_lines((_write_task(document, target) for document in documents), target)


def _write_task(document: Document, target: Target) -> dict[str, Any]:
    taken = ["spans", "ents", "given_tokens"]
    # Lists under these keys would make the file look like doccano's.
    taken += [k for k in ("label", "labels") if isinstance(first_item(document.extra, k), list)]
    if not _is_accepted(document.extra) or (document.entities, document.compounds) == (None, None):
        taken.append("answer")
    common.lose_tree_scores(document, target)
    document = common.as_spans(document, target, taken)
    text, own = document.text or "", document.offsets or []
    offsets = _cover_text(text, own)
    if document.given_tokens:
        target.lose_cuts(document)
        target.lose(
            "records' token boundaries", own != [o for o in offsets if text[o[0] : o[1]].strip()]
        )
    tokens = [
        {"text": text[start:end], "start": start, "end": end, "id": number, "ws": end < following}
        for number, ((start, end), (following, _)) in enumerate(
            pairwise([*offsets, (len(text), 0)])
        )
    ]
    task = {"text": text, **document.extra, "tokens": tokens}
    if not document.given_tokens:
        task["given_tokens"] = False
    if REVIEW_REASON in task and isinstance(meta := task.get("meta", {}), dict):
        task["meta"] = meta | {"review": task[REVIEW_REASON]}  # Prodigy shows `meta` on the card.
    if document.entities is not None:
        numbers = {token: n for n, token in enumerate(offsets)}
        task["spans"] = [
            piece
            for group, span in enumerate(document.mentions)
            for piece in _write_span(span, group, document, numbers, target)
        ]
    return task


def _cover_text(text: str, offsets: Offsets) -> Offsets:
    """Returns the tokens, and one for each gap that is more than a token's one following space.

    Prodigy draws the text from its tokens alone.
    """
    covering: Offsets = []
    done = 0
    for start, end in [*offsets, (len(text), len(text))]:
        done += bool(covering) and done < start and text[done] == " "
        covering += [token for token in ((done, start), (start, end)) if token[0] < token[1]]
        done = end
    return covering


def _write_span(
    span: Span, group: int, document: Document, numbers: dict[tuple[int, int], int], target: Target
) -> Iterator[dict[str, Any]]:
    """Yields a span for each piece. `numbers` has each token's id, by its characters."""
    assert document.offsets is not None
    keys = {} if span.score is None else {"score": span.score}
    attributes = span.attributes
    clashing = attributes.keys() & {*_TOKEN_KEYS, "label", _GROUP_KEY}
    if not _is_accepted(attributes):
        clashing.add("answer")
    target.lose("keys with a name that the format uses", len(clashing))
    keys |= {key: value for key, value in attributes.items() if key not in clashing}
    if len(span.pieces) > 1:
        keys[_GROUP_KEY] = group
    for start, end in span.pieces:
        first, last = document.offsets[start], document.offsets[end - 1]
        place = {"start": first[0], "end": last[1]}
        place |= {"token_start": numbers[first], "token_end": numbers[last]}
        yield place | {"label": span.type} | keys


register_format(
    Format(
        name="prodigy",
        description="Prodigy's JSON Lines",
        detect=lambda source: any_record(source, _fits),
        read=_read,
        write=_write,
        holds=(*common.HOLDS, "discontinuous", "scores", "span_extra"),
    )
)
