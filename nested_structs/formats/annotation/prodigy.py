"""Prodigy's JSON Lines. Only accepted tasks count."""

import logging
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.annotation import common as annotation_tools
from nested_structs.formats.json_stream import (
    any_record,
    character_mention,
    first_item,
    has_keys,
    note_unread,
    token_offsets,
)
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.target import Target
from nested_structs.structures import Document, Span, fields
from nested_structs.structures.fields import REVIEW_REASON, field, optional
from nested_structs.structures.mentions import check_range, set_character_mentions, text_document
from nested_structs.text.tokens import Offsets

logger = logging.getLogger(__name__)

_TOKEN_KEYS = ("token_start", "token_end")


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
    for record in source.parse_json(_document):
        if isinstance(record, InputError) or _is_accepted(record.extra):
            yield record
        else:
            refused += 1
    if refused:
        logger.warning('%s: left out %d task(s) whose answer is not "accept"', source.name, refused)


def _is_accepted(item: Any) -> bool:
    return not isinstance(item, dict) or item.get("answer", "accept") == "accept"


def _document(record: Any, location: Location) -> Document:
    text = field(record, "text", str)
    document = text_document(text, location, token_offsets(record, text))
    document.doc_id = fields.identifier(record, "doc_id")
    document.extra = fields.others(record, ("spans",))
    if record.get("given_tokens") is False:
        document.given_tokens = document.extra.pop("given_tokens")
    if not _is_accepted(record):
        return document
    if not record.keys() & {"spans", "answer"}:
        return annotation_tools.restored(document)
    spans = optional(record, "spans", list) or []
    accepted = [_with_characters(span, record) for span in spans if _is_accepted(span)]
    if len(accepted) < len(spans):
        note_unread(document, f"{len(spans) - len(accepted)} span(s) that were not accepted")
    mentions = [character_mention(span, text, used=_TOKEN_KEYS) for span in accepted]
    return annotation_tools.restored(set_character_mentions(document, mentions))


def _with_characters(span: Any, record: dict[str, Any]) -> Any:
    if not has_keys(span, *_TOKEN_KEYS) or "start" in span:
        return span
    tokens = field(record, "tokens", list)
    first, last = (field(span, key, int) for key in _TOKEN_KEYS)  # The last is inclusive.
    check_range(first, last + 1, len(tokens), "tokens", None)
    return span | {"start": tokens[first]["start"], "end": tokens[last]["end"]}


def _write(documents: Iterable[Document], target: Target) -> None:
    annotation_tools.write_lines((_task(document, target) for document in documents), target)


def _task(document: Document, target: Target) -> dict[str, Any]:
    taken = ["spans", "ents", "given_tokens"]
    # Lists under these keys would make the file look like doccano's.
    taken += [k for k in ("label", "labels") if isinstance(first_item(document.extra, k), list)]
    if not _is_accepted(document.extra) or (document.entities, document.compounds) == (None, None):
        taken.append("answer")
    annotation_tools.lose_tree_scores(document, target)
    document = annotation_tools.as_spans(document, target, taken)
    text, own = document.text or "", document.offsets or []
    offsets = _covering(text, own)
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
        number = {token: n for n, token in enumerate(offsets)}
        task["spans"] = [
            _span(span, document, number[own[span.start]], number[own[span.end - 1]], target)
            for span in document.entities
        ]
    return task


def _covering(text: str, offsets: Offsets) -> Offsets:
    """The tokens, and one for each gap that is more than a token's one following space.

    Prodigy draws the text from its tokens alone.
    """
    covering: Offsets = []
    done = 0
    for start, end in [*offsets, (len(text), len(text))]:
        done += bool(covering) and done < start and text[done] == " "
        covering += [token for token in ((done, start), (start, end)) if token[0] < token[1]]
        done = end
    return covering


def _span(span: Span, document: Document, first: int, last: int, target: Target) -> dict[str, Any]:
    start, end = document.characters(span.start, span.end)
    own = {"start": start, "end": end, "token_start": first, "token_end": last, "label": span.type}
    others = span.details | span.extra
    clashing = others.keys() & {*own, *["answer"] * (not _is_accepted(others))}
    target.lose("keys with a name that the format uses", len(clashing))
    scored = {} if span.score is None else {"score": span.score}
    return own | scored | {key: value for key, value in others.items() if key not in clashing}


register_format(
    Format(
        name="prodigy",
        description="Prodigy's JSON Lines",
        detect=lambda source: any_record(source, _fits),
        read=_read,
        write=_write,
        holds=(*annotation_tools.HOLDS, "scores", "span_extra"),
    )
)
