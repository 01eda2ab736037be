"""Label Studio's exports: JSON, with `annotations` or the older `completions`, and JSON-MIN."""

import re
from collections import defaultdict
from functools import partial
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.annotation import common
from nested_structs.formats.annotation.label_studio_tasks import (
    IDENTIFIER,
    SAME_MENTION,
    write_tasks,
)
from nested_structs.formats.entities.span_notes import KEY
from nested_structs.formats.json_stream import (
    any_record,
    first_item,
    has_keys,
    note_unread,
)
from nested_structs.formats.offsets import Quoted, Units, parse_json
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.structures import Document, Notice, fields
from nested_structs.structures.fields import expect, field, optional
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document

_ANNOTATION_KEYS = ("annotations", "completions")
_LABEL_KEYS = ("labels", "taxonomy", "hypertextlabels", "paragraphlabels")
_ANSWER_KEYS = {"textarea": "text", "choices": "choices", "number": "number", "rating": "rating"}
_BOOKKEEPING = ("id", "doc_id", "annotator", "annotation_id", "created_at", "updated_at")
_ADDRESS = re.compile(
    r"/data/(upload|local-files)/.+|(s3|gs|azure-blob)://\S+|https?://\S+\.txt(\?\S*)?"
)

Object = dict[str, Any]


def _fits(record: Object) -> bool:
    is_task = isinstance(record.get("data"), dict) and not record.keys() & {"text", "tokens"}
    return (is_task and "sentence" not in record) or bool(_find_minimal_keys(record))


def _find_minimal_keys(record: Object) -> list[str]:
    """Returns the keys that hold spans in JSON-MIN, which are named by the project."""
    return [key for key in record if _is_span(first_item(record, key))]


def _is_span(value: Any) -> bool:
    return has_keys(value, "start", "end") and any(key in value for key in _LABEL_KEYS)


def _read_task(task: Any, location: Location, source: Source, units: Units) -> list[Document]:
    """Returns a document for each of the task's fields that has spans, or else one of its text."""
    notes = Document([], location=location)
    if isinstance(expect(task, dict, "a task").get("data"), dict):
        data = task["data"]
        used, results = _choose_results(task, notes)
        rest = fields.others(task, ("data", *used))
    else:
        used = _find_minimal_keys(task)
        data, rest = {key: task[key] for key in task if key not in used}, {}
        results = [{"value": value} for key in used for value in task[key]]
        if not used and task.get("annotation_id") is None and task.get("annotator") is None:
            results = None
    texts = {k: v for k, v in data.items() if isinstance(v, str) and k not in _BOOKKEEPING}
    spans: dict[str, list[Object]] = {key: [] for key in source.text_fields if key in texts}
    for result in _find_spans(results or [], notes):
        spans.setdefault(_find_field(result, texts, source), []).append(result)
    spans = spans or {_choose_text_key(texts, source): []}
    if "text" in texts and "text" not in spans:
        note_unread(notes, 'the field "text", as the spans are in another')
    documents = []
    for key, found in spans.items():
        if _ADDRESS.fullmatch(texts[key]):
            raise InputError(
                f"the task holds only the address of its text, {fields.show(texts[key])}; put "
                f'the text itself under "{key}"'
            )
        doc_id = fields.identifier(data | rest | task, source.id_field or "doc_id")
        document = text_document(texts[key], location, doc_id=doc_id)
        document.extra = rest | fields.others(data, spans)
        if results is not None:
            _set_mentions(document, found, units)
        documents.append(common.restore_compounds(document))
    documents[0].notices += notes.notices
    return documents


def _choose_results(task: Object, notes: Document) -> tuple[list[str], list[Any] | None]:
    """Returns the keys that are read, and the results of the one annotation that counts.

    An export always has annotations, if only an empty list. A file that was made for import has
    none, and its predictions are its mentions.
    """
    keys = [key for key in _ANNOTATION_KEYS if key in task]
    if not keys and task.get("predictions"):
        keys = ["predictions"]
        message = "the task has no annotations, so its predictions are read as its mentions"
        notes.notices.append(Notice("predicted", message, notes.location))
    annotations = [
        annotation
        for key in keys
        for annotation in optional(task, key, list) or ()
        if not expect(annotation, dict, "an annotation").get("was_cancelled")
        and not annotation.get("skipped")
    ]
    if not annotations:
        if task.get("predictions"):
            note_unread(notes, "the predictions for a task that nobody has annotated")
        return keys, None
    chosen = next((item for item in annotations if item.get("ground_truth")), annotations[-1])
    if len(annotations) > 1:
        note_unread(notes, f"{len(annotations) - 1} annotation(s) beside the ground truth or last")
    return keys, field(chosen, "result", list)


def _find_spans(results: list[Any], notes: Document) -> list[Object]:
    """Returns the results that are labelled spans, each with its region's `keys` and `group`.

    A taxonomy beside labels only describes their span.
    """
    spans = [item for item in results if _is_span(expect(item, dict, "a result").get("value"))]
    labelled = {str(span.get("id")) for span in spans if "labels" in span["value"]} - {"None"}
    spans = [s for s in spans if "labels" in s["value"] or str(s.get("id")) not in labelled]
    keys: dict[str, Object] = {region: {} for region in labelled}
    links = []
    unread = len(results) - len(spans)
    for result in results:
        regions = str(result.get("from_id")), str(result.get("to_id"))
        if result.get("labels") == [SAME_MENTION] and labelled.issuperset(regions):
            links.append(regions)
            unread -= 1
        elif str(result.get("id")) in labelled and (answer := _read_answer(result)) is not None:
            keys[str(result["id"])][str(result.get("from_name"))] = answer
            unread -= 1
    if unread > 0:
        note_unread(notes, f"{unread} result(s) that are not labelled spans")
    groups = _group_regions(links)
    return [
        span | {"keys": keys.get(str(span.get("id")), {}), "group": groups.get(str(span.get("id")))}
        for span in spans
    ]


def _read_answer(result: Object) -> Any:
    """Returns what was typed or chosen in a control that belongs to a region, or `None`."""
    key, value = _ANSWER_KEYS.get(str(result.get("type"))), result.get("value")
    answer = value.get(key) if isinstance(value, dict) else None
    return answer[0] if isinstance(answer, list) and len(answer) == 1 else answer


def _group_regions(links: list[tuple[str, str]]) -> dict[str, str]:
    """Returns, for each linked region, one region that stands for all those connected to it."""
    neighbours = defaultdict(list)
    for one, other in links:
        neighbours[one].append(other)
        neighbours[other].append(one)
    groups: dict[str, str] = {}
    for first in neighbours:
        waiting = [first]
        while waiting:
            if (region := waiting.pop()) not in groups:
                groups[region] = first
                waiting += neighbours[region]
    return groups


def _set_mentions(document: Document, results: list[Object], units: Units) -> None:
    text = document.text or ""
    found = [(item, result["group"]) for result in results for item in _read_region(result, text)]
    quoted, groups = [item for item, _ in found], [group for _, group in found]
    mentions = units.in_characters(text, quoted, document.notices, document.location)
    set_character_mentions(document, common.join_pieces(mentions, groups))


def _find_field(result: Object, texts: dict[str, str], source: Source) -> str:
    """Returns the field that a span is in. Its `to_name` names a widget, not always a field."""
    quotation = (optional(result["value"], "text", str) or "").partition("\\n")[0]
    quoting = {key: text for key, text in texts.items() if quotation in text} or texts
    names = (str(result.get("source")).removeprefix("$"), str(result.get("to_name")))
    return next((name for name in names if name in quoting), None) or _choose_text_key(
        quoting, source
    )


def _choose_text_key(texts: dict[str, str], source: Source) -> str:
    if not texts:
        raise InputError("the task has no text")
    only = texts if len(texts) == 1 else ()
    for key in (*source.text_fields, "text", *only):
        if key in texts:
            return key
    keys = fields.show(list(texts))
    raise InputError(f'cannot tell the text among the keys {keys}; name it "text", or --text-field')


def _read_region(result: Object, text: str) -> list[Quoted]:
    value = result["value"]
    if "labels" in value:
        labels = fields.strings(value["labels"], '"labels"')
    elif "taxonomy" in value:
        paths = field(value, "taxonomy", list)
        labels = ["/".join(fields.strings(path, "a taxonomy's path")) for path in paths]
    else:
        raise InputError("spans in HTML or in paragraphs cannot be read; label a plain Text")
    pieces = [(field(value, "start", int), field(value, "end", int))]
    quotation = optional(value, "text", str) or ""
    if quotation not in text:
        quotation = quotation.replace("\\n", "\n")  # Its quotations escape line breaks.
    score = fields.score(value if "score" in value else result)
    extra = _read_region_keys(result)
    return [(Mention(pieces, label, score, extra), quotation) for label in labels]


def _read_region_keys(result: Object) -> Object:
    """Returns the keys that we left in a region's `meta`, as its annotator has amended them."""
    meta = result["meta"] if isinstance(result.get("meta"), dict) else {}
    keys = dict(meta[KEY]) if isinstance(meta.get(KEY), dict) else {}
    shown = keys.get(IDENTIFIER)
    if isinstance(shown, str) and shown and result["keys"].get(IDENTIFIER) != shown:
        del keys[IDENTIFIER]
        keys.pop("concept", None)  # It was the name of the identifier that has been corrected.
    if note := first_item(meta, "text"):
        keys["note"] = note
    return fields.span_others(keys | result["keys"])


register_format(
    Format(
        name="label-studio",
        description="Label Studio's JSON and JSON-MIN; written as predictions",
        detect=lambda source: any_record(source, _fits),
        read=lambda source: parse_json(source, partial(_read_task, source=source)),
        write=write_tasks,
        holds=(*common.HOLDS, "discontinuous", "scores", "span_extra"),
        takes_fields=True,
    )
)
