"""BioC's documents, as the objects of its JSON. Its XML holds the same."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from nested_structs.errors import Location
from nested_structs.formats.articles.records import make_article, set_quoted_mentions
from nested_structs.formats.target import Target
from nested_structs.structures import Document, Notice, fields
from nested_structs.structures.fields import expect, field, optional
from nested_structs.structures.mentions import Mention
from nested_structs.structures.sections import PARAGRAPH_BREAK, Section, sections_of

HOLDS = ("entities", "discontinuous", "text", "doc_id", "scores", "span_extra", "extra")
COLLECTION = {"source": "nested_structs", "date": "", "key": ""}
MAX_GAP = 1_000
"""A wider gap between two passages is closed."""

Node = dict[str, Any]


class _Block(NamedTuple):
    """A passage or a sentence: where the file says that it starts, and where it does."""

    offset: int
    start: int
    text: str


def from_bioc(record: Node, location: Location) -> Document:
    pieces: list[str] = []
    blocks: list[_Block] = []
    sections, notices, end = [], [], 0
    holders = [(record, blocks)]
    for passage in _items(record, "passages"):
        sentences, own = _items(passage, "sentences"), []
        for part in [passage] if passage.get("text") else sentences:
            text, stated = optional(part, "text", str) or "", field(part, "offset", int)
            # Some files count `&apos;` as six characters here, and as one in their annotations.
            offset = max((stated, end + 1), key=partial(_right_quotations, part, text))
            gap = offset - end
            if not 0 <= gap <= MAX_GAP:
                gap = len(PARAGRAPH_BREAK) if end else 0
            if end + gap != stated:
                message = f"the passage at offset {stated} is moved to {end + gap}"
                notices.append(Notice("mended", message, location))
            pieces += [PARAGRAPH_BREAK.ljust(gap) if gap > 1 and end else " " * gap, text]
            own.append(_Block(offset, end + gap, text))
            end += gap + len(text)
        if own:
            infons = _infons(passage)
            name, heading = (str(infons.get(key) or "") for key in ("type", "section_type"))
            sections.append(Section(name or "passage", own[0].start, end, heading))
        blocks += own
        holders += [(holder, own or blocks) for holder in (passage, *sentences)]
    doc_id = fields.identifier(record, "id") or None
    document = make_article(doc_id, "".join(pieces), sections, location)
    document.extra = fields.others(_infons(record)) | document.extra
    document.notices += notices
    return set_quoted_mentions(document, list(_mentions(holders, document)))


def _right_quotations(part: Node, text: str, offset: int) -> int:
    """How many annotations would quote `text` rightly, if it began at `offset`."""
    return sum(
        text.startswith(quotation, start)
        for annotation in _items(part, "annotations")
        if (quotation := optional(annotation, "text", str))
        for place in _items(annotation, "locations")
        if (start := field(place, "offset", int) - offset) >= 0
    )


def _items(record: Node, key: str) -> list[Node]:
    items = optional(record, key, list) or ()
    return [expect(item, dict, f'each of "{key}"') for item in items]


def _infons(record: Node) -> Node:
    return optional(record, "infons", dict) or {}


def _mentions(
    holders: list[tuple[Node, list[_Block]]], document: Document
) -> Iterator[tuple[Mention, str]]:
    def note(kind: str, message: str) -> None:
        document.notices.append(Notice(kind, message, document.location))

    if relations := sum(len(_items(holder, "relations")) for holder, _ in holders):
        note("ignored", f"{relations} relations are not read")
    for holder, blocks in holders:
        for annotation in _items(holder, "annotations"):
            quotation, infons = optional(annotation, "text", str) or "", _infons(annotation)
            places = _items(annotation, "locations")
            if not places or not blocks:
                note("ignored", f"the annotation {quotation[:60]!r} has no place in a text")
                continue
            if not infons.get("type"):
                note("mended", f"the annotation {quotation[:60]!r} has no type, and is an Entity")
            whole = quotation if len(places) == 1 else ""
            pieces = sorted(_characters(place, blocks, whole) for place in places)
            mention = Mention(pieces, str(infons.get("type") or "Entity"))
            mention.extra = fields.span_others(infons)
            with suppress(KeyError, TypeError, ValueError):
                mention.score = float(infons["score"])
            yield mention, quotation


def _characters(place: Node, blocks: list[_Block], quotation: str) -> tuple[int, int]:
    """Some files count characters and some UTF-8 bytes; the quotation tells which."""
    offset, length = field(place, "offset", int), field(place, "length", int)
    block = blocks[max(0, bisect_right(blocks, offset, key=lambda block: block.offset) - 1)]
    start = offset - block.offset
    if quotation and not block.text.startswith(quotation, start):
        encoded = block.text.encode(errors="replace")
        if encoded.startswith(quotation.encode(errors="replace"), start):
            start = len(encoded[:start].decode(errors="ignore"))
    if length == len(quotation.encode(errors="replace")):
        length = len(quotation)
    return block.start + start, block.start + start + length


def to_bioc(documents: Iterable[Document], target: Target) -> Iterator[Node]:
    for number, document in enumerate(map(target.with_text, documents), 1):
        passages = _passages(document)
        others = {key: document.extra[key] for key in document.extra if key != "sections"}
        record: Node = {
            "id": document.doc_id or str(number),
            "infons": _strings(others, target),
            "passages": passages,
            "annotations": [],
            "relations": [],
        }
        for annotation in _annotations(document, target):
            first, last = annotation["locations"][0], annotation["locations"][-1]
            index = bisect_right(passages, first["offset"], key=lambda passage: passage["offset"])
            holder = passages[index - 1]
            fits = last["offset"] + last["length"] <= holder["offset"] + len(holder["text"])
            (holder if fits else record)["annotations"].append(annotation)
        yield record


def _passages(document: Document) -> list[Node]:
    """A passage a section, if together they hold every word."""
    text, sections = document.text or "", sections_of(document)
    held = "".join(text[section.start_char : section.end_char] for section in sections)
    if not sections or "".join(held.split()) != "".join(text.split()):
        sections = [Section("passage", 0, len(text))]
    return [
        {
            "infons": {"type": name} | ({"section_type": heading} if heading else {}),
            "offset": start,
            "text": text[start:end],
            "sentences": [],
            "annotations": [],
            "relations": [],
        }
        for name, start, end, heading in sections
    ]


def _annotations(document: Document, target: Target) -> Iterator[Node]:
    mentions: list[tuple[Iterable[tuple[int, int]], Node]] = [
        ([(span.start, span.end)], {"type": span.type, "score": span.score, **span.extra})
        for span in document.entities or ()
    ]
    mentions += [(mention.pieces, {"type": mention.type}) for mention in document.discontinuous]
    for number, (pieces, infons) in enumerate(mentions):
        places = [document.characters(start, end) for start, end in pieces]
        yield {
            "id": str(number),
            "infons": _strings(infons, target),
            "text": " ".join(document.surface(start, end) for start, end in pieces),
            "locations": [{"offset": start, "length": end - start} for start, end in places],
        }


def _strings(values: Node, target: Target) -> dict[str, str]:
    """Infons, whose values are strings."""
    values = {key: value for key, value in values.items() if value is not None}
    kept = {key: str(value) for key, value in values.items() if not isinstance(value, (list, dict))}
    target.lose("other keys that hold lists or objects", len(values) - len(kept))
    return kept
