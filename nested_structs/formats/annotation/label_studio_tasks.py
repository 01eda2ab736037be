"""Writes Label Studio's tasks for import, with spans as predictions, and their labelling config."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from nested_structs.files import atomic_write
from nested_structs.formats.annotation import common
from nested_structs.formats.entities.span_notes import KEY
from nested_structs.formats.target import Target
from nested_structs.formats.xml_stream import NOT_IN_XML
from nested_structs.structures import Document, Span
from nested_structs.structures.fields import REVIEW_REASON, to_json

logger = logging.getLogger(__name__)

IDENTIFIER = "identifier"
"""The name of the field in which an annotator corrects a region's identifier."""
SAME_MENTION = "same_mention"
"""The relation between the pieces of a discontinuous mention."""


Object = dict[str, Any]


def write_tasks(documents: Iterable[Document], target: Target) -> None:
    types: set[str] = set()
    kinds: set[str] = set()
    has_reasons: set[bool] = set()
    with target.open() as stream:
        stream.write("[")
        for number, record in enumerate(documents, 1):
            common.lose_tree_scores(record, target)
            document = common.as_spans(record, target)
            common.lose_tokens(document, target)
            spans = [_fix_type(span, target) for span in document.mentions]
            results = [
                result
                for index, span in enumerate(spans, 1)
                for result in _make_results(span, f"{number}-{index}", document)
            ]
            types.update(span.type for span in spans)
            kinds.update(result["type"] for result in results)
            has_reasons.add(isinstance(document.extra.get(REVIEW_REASON), str))
            stream.write(",\n" if number > 1 else "\n")
            stream.write(to_json(_make_task(document, results)))
        stream.write("\n]\n")
    # Label Studio refuses a task that lacks a key which the config names.
    _write_config(_make_config(sorted(types), kinds, has_reasons == {True}), target.path)


def _fix_type(span: Span, target: Target) -> Span:
    """Returns the span with a type that the config, which is XML, can list."""
    if not NOT_IN_XML.search(span.type):
        return span
    target.lose("control characters in types (written as U+FFFD)")
    return replace(span, type=NOT_IN_XML.sub("\ufffd", span.type))


def _make_task(document: Document, results: list[Object]) -> Object:
    task: Object = {"data": {"text": document.text, **document.extra}}
    if document.entities is not None:
        prediction: Object = {"model_version": "nested_structs"}
        if scores := [span.score for span in document.mentions if span.score is not None]:
            prediction["score"] = min(scores)
        task["predictions"] = [prediction | {"result": results}]
    return task


def _make_results(span: Span, name: str, document: Document) -> Iterator[Object]:
    """Yields a region for each piece. The first has the span's keys, and a link to each other.

    Offsets count code points, to which Label Studio converts the browser's.
    """
    for index, piece in enumerate(span.pieces):
        start, end = document.characters(*piece)
        value = {"start": start, "end": end, "text": document.surface(*piece)}
        region: Object = {"id": f"{name}-{index}" if index else name, "from_name": "label"}
        region |= {"to_name": "text", "type": "labels", "value": value | {"labels": [span.type]}}
        if span.score is not None:
            region["score"] = span.score
        if index:
            yield region
            link = {"type": "relation", "from_id": name, "to_id": region["id"]}
            yield link | {"direction": "right", "labels": [SAME_MENTION]}
            continue
        attributes = span.attributes
        yield region | {"meta": {KEY: attributes}} if attributes else region
        if isinstance(shown := attributes.get(IDENTIFIER), str) and shown:
            answer = {"id": name, "from_name": IDENTIFIER, "to_name": "text", "type": "textarea"}
            yield answer | {"value": value | {"text": [shown]}}


def _make_config(types: list[str], kinds: set[str], has_reasons: bool) -> str:
    """Returns the config for tasks whose results are of these `kinds`."""
    view = ElementTree.Element("View")
    labels = ElementTree.SubElement(view, "Labels", name="label", toName="text")
    for name in types or ["Entity"]:
        ElementTree.SubElement(labels, "Label", value=name)
    ElementTree.SubElement(view, "Text", name="text", value="$text")
    if "textarea" in kinds:
        settings = {"perRegion": "true", "editable": "true", "maxSubmissions": "1"}
        ElementTree.SubElement(view, "TextArea", settings, name=IDENTIFIER, toName="text")
    if "relation" in kinds:
        relations = ElementTree.SubElement(view, "Relations")
        ElementTree.SubElement(relations, "Relation", value=SAME_MENTION)
    if has_reasons:
        ElementTree.SubElement(view, "Header", value=f"${REVIEW_REASON}", size="6")
    ElementTree.indent(view)
    config = ElementTree.tostring(view, encoding="unicode") + "\n"
    return "".join(c if c.isprintable() or c == "\n" else f"&#{ord(c)};" for c in config)


def _write_config(config: str, tasks: Path | None) -> None:
    """Writes it beside the tasks; or logs it, if they are in no file or another is there."""
    where = ""
    if tasks is not None and tasks.resolve().is_file():
        path = tasks.resolve().with_name(f"{Path(tasks.name.removesuffix('.gz')).stem}.config.xml")
        if not path.exists() or path.read_bytes() == config.encode():
            with atomic_write(path) as file:
                file.write(config)
            logger.info("Wrote the labelling config to %s", path)
            return
        where = f"{path} holds another config, and is left as it is. "
    logger.warning("%sThe labelling config for these tasks is:\n%s", where, config.rstrip())
