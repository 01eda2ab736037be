"""Knowtator's XML, which CRAFT and eHOST have: `NAME.knowtator.xml` annotates the text `NAME`."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.formats.offsets import Quoted, read_annotated_text
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.xml_stream import location_of, read_elements, root_tag
from nested_structs.structures import Document, Notice
from nested_structs.structures.mentions import Mention, set_character_mentions, text_document

SUFFIX = ".knowtator.xml"

# Where projects keep their texts, from the annotations' folder or from one above it.
_TEXT_FOLDERS = ("", "txt", "text", "corpus", "articles/txt")
_LEVELS = 5
_VALUE_SLOTS = tuple(f"{kind}SlotMention" for kind in ("string", "integer", "float", "boolean"))
_LINK_SLOT = "complexSlotMention"
_CURIE = re.compile(r"([A-Za-z][\w.]*):(?!//)\S+")
_OFFSET = re.compile(r"[0-9]{1,9}")
_GAP = " ... "


def _read(source: Source) -> Iterator[Document]:
    path = _find_text(source)
    annotations, described = [], {}
    for element in read_elements(source, "annotation", "classMention", _LINK_SLOT, *_VALUE_SLOTS):
        if element.tag == "annotation":
            annotations.append(element)
        else:
            described[element.get("id")] = element
    placed = [each for each in annotations if each.find("span") is not None]
    quoted = [_read_mention(annotation, described, source) for annotation in placed]
    text, mentions, notices = read_annotated_text(path, quoted)

    unplaced = [each for each in annotations if each.find("span") is None]
    links = [each for each in described.values() if each.tag == _LINK_SLOT]
    for what, elements in (("annotation(s) without a span", unplaced), ("relation(s)", links)):
        if elements:
            message = f"{len(elements)} {what} are not read"
            notices.append(Notice("ignored", message, location_of(elements[0], source)))
    doc_id = source.folder + path.name.removesuffix(".gz").removesuffix(".txt")
    document = text_document(text, Location(source.name), doc_id=doc_id, notices=notices)
    yield set_character_mentions(document, sorted(mentions, key=lambda m: m.pieces[0]))


def _find_text(source: Source) -> Path:
    if source.path is None:
        raise InputError("Knowtator needs its text too: give a file's name", Location(source.name))
    stem = source.path.name.removesuffix(".gz").removesuffix(".xml").removesuffix(".knowtator")
    name = stem if stem.endswith(".txt") else f"{stem}.txt"
    paths = (
        parent / folder / f"{each}{packed}"
        for parent in source.path.absolute().parents[:_LEVELS]
        for folder in _TEXT_FOLDERS
        for each in (name, stem)
        for packed in ("", ".gz")
    )
    if path := next((p for p in paths if p.is_file() and not p.samefile(source.path)), None):
        return path
    folders = ", ".join(_TEXT_FOLDERS[1:])
    message = f"its text, {name}, must be beside it, or in a nearby folder named one of {folders}"
    raise InputError(message, Location(source.name))


def _read_mention(annotation: Any, described: Mapping[str, Any], source: Source) -> Quoted:
    location = location_of(annotation, source)
    edges = [(span.get("start", ""), span.get("end", "")) for span in annotation.iter("span")]
    if not all(_OFFSET.fullmatch(edge) for piece in edges for edge in piece):
        raise InputError("each span needs whole numbers as its start and end", location)
    # In the order in which Knowtator quotes them.
    pieces = sorted(((int(a), int(b)) for a, b in edges), key=lambda piece: (piece[0], -piece[1]))

    description = described.get(annotation.xpath("string(mention/@id)"))
    label = None if description is None else description.find("mentionClass")
    if label is None or not label.get("id"):
        raise InputError("the annotation has no classMention with a mentionClass", location)
    extra = _read_keys(annotation, description, described)
    mention = Mention(pieces, label.get("id"), extra=extra, location=location)
    if curie := _CURIE.fullmatch(mention.type):
        mention.type, mention.identifier, mention.concept = curie[1], curie[0], label.text

    quotation = " ".join(each.text or "" for each in annotation.iter("spannedText"))
    return mention, quotation.replace(_GAP, " ", len(pieces) - 1) or None


def _read_keys(annotation: Any, description: Any, described: Mapping[str, Any]) -> dict[str, Any]:
    """Returns an annotation's annotator and comment, and the values of its slots."""
    keys = {
        "annotator": annotation.findtext("annotator"),
        "comment": annotation.findtext("annotationComment"),
    }
    for slot in map(described.get, description.xpath("hasSlotMention/@id")):
        if slot is not None and slot.tag != _LINK_SLOT:
            values = list(map(str, slot.xpath("*/@value")))
            name = str(slot.xpath("string(mentionSlot/@id)"))
            keys[name] = values[0] if len(values) == 1 else values
    return {key: value for key, value in keys.items() if value}


register_format(
    Format(
        name="knowtator",
        description="Knowtator's XML beside its text, as in CRAFT and eHOST",
        detect=lambda source: root_tag(source) == "annotations" and "textSource" in source.head,
        read=_read,
        pair=(SUFFIX, ""),
    )
)
