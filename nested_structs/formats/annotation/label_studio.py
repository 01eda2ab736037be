"""Label Studio's exports: JSON, with `annotations` or the older `completions`, and JSON-MIN.

We write tasks for import, with the spans as predictions, and the labelling config that they need.
"""

import json
import logging
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from nested_structs.errors import InputError, Location
from nested_structs.files import atomic_write
from nested_structs.formats import offsets as utf16
from nested_structs.formats.annotation import common as annotation_tools
from nested_structs.formats.json_stream import (
    any_record,
    first_item,
    has_keys,
    note_unread,
)
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.target import Target
from nested_structs.structures import Document, Notice, fields
from nested_structs.structures.fields import REVIEW_REASON, expect, field, optional
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document

logger = logging.getLogger(__name__)

_ANNOTATION_KEYS = ("annotations", "completions")
_LABEL_KEYS = ("labels", "taxonomy", "hypertextlabels", "paragraphlabels")
_BOOKKEEPING = ("id", "doc_id", "annotator", "annotation_id", "created_at", "updated_at")
_ADDRESS = re.compile(
    r"/data/(upload|local-files)/.+|(s3|gs|azure-blob)://\S+|https?://\S+\.txt(\?\S*)?"
)

Object = dict[str, Any]


def _fits(record: Object) -> bool:
    is_task = isinstance(record.get("data"), dict) and not record.keys() & {"text", "tokens"}
    return (is_task and "sentence" not in record) or bool(_minimal_keys(record))


def _minimal_keys(record: Object) -> list[str]:
    """The keys that hold spans in JSON-MIN, which are named by the project."""
    return [key for key in record if _is_span(first_item(record, key))]


def _is_span(value: Any) -> bool:
    return has_keys(value, "start", "end") and any(key in value for key in _LABEL_KEYS)


def _documents(task: Any, location: Location, source: Source, units: utf16.Units) -> list[Document]:
    """A document for each of the task's fields that has spans, or else one of its text."""
    notes = Document([], location=location)
    if isinstance(expect(task, dict, "a task").get("data"), dict):
        data = task["data"]
        used, results = _full_results(task, notes)
        rest = fields.others(task, ("data", *used))
    else:
        used = _minimal_keys(task)
        data, rest = {key: task[key] for key in task if key not in used}, {}
        results = [{"value": value} for key in used for value in task[key]]
        if not used and task.get("annotation_id") is None and task.get("annotator") is None:
            results = None
    texts = {k: v for k, v in data.items() if isinstance(v, str) and k not in _BOOKKEEPING}
    spans: dict[str, list[Object]] = {key: [] for key in source.text_fields if key in texts}
    for result in _spans(results or [], notes):
        spans.setdefault(_field_of(result, texts, source), []).append(result)
    spans = spans or {_text_key(texts, source): []}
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
            quoted = [each for result in found for each in _mentions(result, texts[key])]
            mentions = units.in_characters(texts[key], quoted, document.notices, location)
            set_character_mentions(document, mentions)
        documents.append(annotation_tools.restored(document))
    documents[0].notices += notes.notices
    return documents


def _full_results(task: Object, notes: Document) -> tuple[list[str], list[Any] | None]:
    """The keys that are read, and the results of the one annotation that counts.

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


def _spans(results: list[Any], notes: Document) -> list[Object]:
    """The results that are labelled spans. A taxonomy beside labels only describes their span."""
    spans = [item for item in results if _is_span(expect(item, dict, "a result").get("value"))]
    labelled = {str(span.get("id")) for span in spans if "labels" in span["value"]} - {"None"}
    spans = [s for s in spans if "labels" in s["value"] or str(s.get("id")) not in labelled]
    if len(spans) < len(results):
        note_unread(notes, f"{len(results) - len(spans)} result(s) that are not labelled spans")
    return spans


def _field_of(result: Object, texts: dict[str, str], source: Source) -> str:
    """The field that a span is in. Its `to_name` names a widget, which may be called otherwise."""
    quotation = (optional(result["value"], "text", str) or "").partition("\\n")[0]
    quoting = {key: text for key, text in texts.items() if quotation in text} or texts
    names = (str(result.get("source")).removeprefix("$"), str(result.get("to_name")))
    return next((name for name in names if name in quoting), None) or _text_key(quoting, source)


def _text_key(texts: dict[str, str], source: Source) -> str:
    if not texts:
        raise InputError("the task has no text")
    only = texts if len(texts) == 1 else ()
    for key in (*source.text_fields, "text", *only):
        if key in texts:
            return key
    keys = fields.show(list(texts))
    raise InputError(f'cannot tell the text among the keys {keys}; name it "text", or --text-field')


def _mentions(result: Object, text: str) -> list[utf16.Quoted]:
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
    return [(Mention(pieces, label, score), quotation) for label in labels]


def _write(documents: Iterable[Document], target: Target) -> None:
    types: set[str] = set()
    reasons: set[bool] = set()
    with target.open() as stream:
        stream.write("[")
        for number, record in enumerate(documents, 1):
            annotation_tools.lose_tree_scores(record, target)
            document = annotation_tools.as_spans(record, target)
            annotation_tools.lose_tokens(document, target)
            types.update(span.type for span in document.entities or ())
            reasons.add(isinstance(document.extra.get(REVIEW_REASON), str))
            task = json.dumps(_task(document, number), ensure_ascii=False)
            stream.write(f"{',' * (number > 1)}\n{task}")
        stream.write("\n]\n")
    # Label Studio refuses a task that lacks a key which the config names.
    _deliver(_config(sorted(types), has_reasons=reasons == {True}), target.path)


def _task(document: Document, number: int) -> Object:
    """Offsets count code points, to which Label Studio converts the browser's."""
    task: Object = {"data": {"text": document.text, **document.extra}}
    if document.entities is None:
        return task
    results = []
    for index, span in enumerate(document.entities, 1):
        start, end = document.characters(span.start, span.end)
        value = {"start": start, "end": end, "text": document.surface(span.start, span.end)}
        result = {"id": f"{number}-{index}", "from_name": "label", "to_name": "text"}
        scored = {} if span.score is None else {"score": span.score}
        results.append(
            {**result, "type": "labels", "value": value | {"labels": [span.type]}, **scored}
        )
    scores = [span.score for span in document.entities if span.score is not None]
    scored = {"score": min(scores)} if scores else {}
    return task | {
        "predictions": [{"model_version": "nested_structs", **scored, "result": results}]
    }


def _config(types: list[str], has_reasons: bool) -> str:
    view = ElementTree.Element("View")
    labels = ElementTree.SubElement(view, "Labels", name="label", toName="text")
    for name in types or ["Entity"]:
        ElementTree.SubElement(labels, "Label", value=name)
    ElementTree.SubElement(view, "Text", name="text", value="$text")
    if has_reasons:
        ElementTree.SubElement(view, "Header", value=f"${REVIEW_REASON}", size="6")
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode") + "\n"


def _deliver(config: str, tasks: Path | None) -> None:
    """Beside the tasks; or as a message, if they are in no file or another config is there."""
    where = ""
    if tasks is not None and tasks.resolve().is_file():
        path = tasks.resolve().with_name(f"{Path(tasks.name.removesuffix('.gz')).stem}.config.xml")
        if not path.exists() or path.read_bytes() == config.encode(errors="backslashreplace"):
            with atomic_write(path) as file:
                file.write(config)
            logger.info("Wrote the labelling config to %s", path)
            return
        where = f"{path} holds another config, and is left as it is. "
    logger.warning("%sThe labelling config for these tasks is:\n%s", where, config.rstrip())


register_format(
    Format(
        name="label-studio",
        description="Label Studio's JSON and JSON-MIN; written as predictions",
        detect=lambda source: any_record(source, _fits),
        read=lambda source: utf16.parse_json(source, partial(_documents, source=source)),
        write=_write,
        holds=(*annotation_tools.HOLDS, "scores"),
        takes_fields=True,
    )
)
