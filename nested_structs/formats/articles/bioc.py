"""BioC's documents, as the objects of its JSON. Its XML holds the same."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from nested_structs.errors import InputError, Location
from nested_structs.formats.articles.records import (
    NO_IDENTIFIER,
    QuotationChecker,
    find_year,
    make_article,
)
from nested_structs.formats.offsets import Quoted, Units, read_with_units
from nested_structs.formats.target import Target
from nested_structs.structures import Document, Notice, fields
from nested_structs.structures.fields import expect, field, optional
from nested_structs.structures.mentions import Mention
from nested_structs.structures.sections import PARAGRAPH_BREAK, Section, sections_of

HOLDS = ("entities", "discontinuous", "text", "doc_id", "scores", "span_extra", "extra")
COLLECTION = {"source": "nested_structs", "date": "", "key": ""}
MAX_GAP = 1_000
"""A wider gap between two passages is closed."""

# The infons in which corpora and taggers give an identifier.
_IDENTIFIER_KEYS = ("identifier", "Identifier", "MESH", "NCBI Gene identifier", "concept_id")
_AFTER_JOURNAL = re.compile(r";.*|\. (?:19|20)\d\d\b.*", re.DOTALL)

Node = dict[str, Any]


class _Block(NamedTuple):
    """A passage or a sentence: where the file says that it starts, and where it does."""

    offset: int
    start: int
    text: str


_Holder = tuple[Node, list[_Block]]
"""A document, passage or sentence, and the blocks in which its annotations may lie."""


def read_bioc(
    records: Iterable[tuple[Any, Location] | InputError],
) -> Iterator[Document | InputError]:
    """Yields the document of each BioC record of one file, or an error in its place."""
    checker = QuotationChecker()

    def parse(item: tuple[Any, Location] | InputError, units: Units) -> Document | InputError:
        if isinstance(item, InputError):
            return item
        record, location = item
        try:
            document, holders = _join_passages(record, location)
            return checker.set_mentions(document, _read_mentions(holders, document, units))
        except InputError as error:
            name = fields.identifier(record, "id") if isinstance(record, dict) else None
            subject = f"document {name[:40]!r}: " if name else ""
            return InputError(subject + error.message, location)

    return read_with_units(records, parse)


def _join_passages(record: Node, location: Location) -> tuple[Document, list[_Holder]]:
    """Returns a document without mentions, whose passages lie at their offsets if they can."""
    field(record, "passages", list)
    pieces: list[str] = []
    blocks: list[_Block] = []
    sections, notices, end = [], [], 0
    holders = [(record, blocks)]
    for passage in _get_items(record, "passages"):
        sentences, own = _get_items(passage, "sentences"), []
        for part in [passage] if passage.get("text") else sentences:
            text, stated = optional(part, "text", str) or "", field(part, "offset", int)
            # Some files count `&apos;` as six characters here, and as one in their annotations.
            offset = stated
            if stated != end + 1:
                offset = max((stated, end + 1), key=partial(_count_right_quotations, part, text))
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
            infons = _get_infons(passage)
            name, heading = (str(infons.get(key) or "") for key in ("type", "section_type"))
            sections.append(Section(name or "passage", own[0].start, end, heading))
        blocks += own
        holders += [(holder, own or blocks) for holder in (passage, *sentences)]
    doc_id, facts = _read_citation(record)
    document = make_article(doc_id, "".join(pieces), sections, location, **facts)
    document.extra = fields.others(_get_infons(record)) | document.extra
    document.notices += notices
    return document, holders


def _read_citation(record: Node) -> tuple[str | None, Node]:
    """Returns the `doc_id`, and what the record or its first passage says of the publication.

    NCBI's full texts have the number of their PMCID as `id`, which would pass for a PMID.
    """
    front = next(map(_get_infons, _get_items(record, "passages")), {})
    known = front | record | _get_infons(record)

    def find(*keys: str) -> str:
        values = (known.get(key) for key in keys)
        return next((str(value) for value in values if value and isinstance(value, str | int)), "")

    doc_id = fields.identifier(record, "id") or ""
    pmid = find("pmid", "article-id_pmid")
    pmcid = re.sub(r"^(?=\d)", "PMC", find("pmcid", "article-id_pmc"))
    if doc_id in ("", "unknown", pmcid, pmcid.removeprefix("PMC")):
        doc_id = pmid or pmcid or doc_id
    facts = {
        "year": find_year(find("year", "date")),
        "journal": _AFTER_JOURNAL.sub("", find("journal")),
        "doi": find("doi", "article-id_doi"),
        "pmcid": pmcid,
    }
    # A document's own infons pass through as they are, but for a year that was a number.
    own = {key: value for key, value in _get_infons(record).items() if value != str(facts["year"])}
    return doc_id or None, {key: fact for key, fact in facts.items() if key not in own}


def _count_right_quotations(part: Node, text: str, offset: int) -> int:
    """Counts the annotations that would quote `text` rightly, if it began at `offset`."""
    return sum(
        text.startswith(quotation, start)
        for annotation in _get_items(part, "annotations")
        if (quotation := optional(annotation, "text", str))
        for place in _get_items(annotation, "locations")
        if (start := field(place, "offset", int) - offset) >= 0
    )


def _get_items(record: Node, key: str) -> list[Node]:
    if record.get(key) is None:
        return []
    items = field(record, key, list)
    return [x if type(x) is dict else expect(x, dict, f'each of "{key}"') for x in items]


def _get_infons(record: Node) -> Node:
    return optional(record, "infons", dict) or {}


def _read_mentions(holders: list[_Holder], document: Document, units: Units) -> list[Quoted]:
    """Returns the annotations, counted in code points of the document's text."""

    def note(kind: str, message: str) -> None:
        document.notices.append(Notice(kind, message, document.location))

    if relations := sum(len(_get_items(holder, "relations")) for holder, _ in holders):
        note("ignored", f"{relations} relations are not read")
    quoted: list[Quoted] = []
    # Offsets count from the start of a block, so each block's pieces are recounted together.
    pieces_of: dict[_Block, list[tuple[Mention, Quoted]]] = {}
    for holder, blocks in holders:
        for annotation in _get_items(holder, "annotations"):
            quotation, infons = optional(annotation, "text", str) or "", _get_infons(annotation)
            places = _get_items(annotation, "locations")
            if not places or not blocks:
                note("ignored", f"the annotation {quotation[:60]!r} has no place in a text")
                continue
            if not infons.get("type"):
                note("mended", f"the annotation {quotation[:60]!r} has no type, and is an Entity")
            mention = _parse_infons(infons)
            quoted.append((mention, quotation))
            for place in places:
                block, start, end = _locate(place, blocks)
                piece = Mention([(start, end)], mention.type), quotation if len(places) == 1 else ""
                pieces_of.setdefault(block, []).append((mention, piece))
    notices: list[Notice] = []
    for block, owned in pieces_of.items():
        pieces = [piece for _, piece in owned]
        recounted = units.recount(block.text, pieces, notices, document.location)
        for (mention, _), (part, _) in zip(owned, recounted, strict=True):
            ((start, end),) = part.pieces
            mention.pieces = sorted([*mention.pieces, (block.start + start, block.start + end)])
    document.notices += dict.fromkeys(notices)
    return quoted


def _locate(place: Node, blocks: list[_Block]) -> tuple[_Block, int, int]:
    """Returns the block in which a location starts, and its start and end within that."""
    offset, length = field(place, "offset", int), field(place, "length", int)
    block = blocks[max(0, bisect_right(blocks, offset, key=lambda block: block.offset) - 1)]
    return block, offset - block.offset, offset - block.offset + length


def _parse_infons(infons: Node) -> Mention:
    """Returns the mention that an annotation's infons describe, as yet without pieces."""
    mention = Mention([], str(infons.get("type") or "Entity"), extra=fields.span_others(infons))
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        mention.score = score if math.isfinite(score := float(infons["score"])) else None
    identifier = fields.identifier(infons, *_IDENTIFIER_KEYS)
    mention.extra.pop("identifier", None)
    if identifier and identifier != NO_IDENTIFIER:
        mention.identifier = identifier
        if "database" in infons:  # PubTator 3 gives the concept's name.
            mention.concept = fields.identifier(infons, "name")
    return mention


def to_bioc(documents: Iterable[Document], target: Target) -> Iterator[Node]:
    """Yields each document as a BioC record. A mention across passages is the document's own."""
    for number, document in enumerate(map(target.with_text, documents), 1):
        passages = _make_passages(document)
        others = {key: document.extra[key] for key in document.extra if key != "sections"}
        record: Node = {
            "id": document.doc_id or str(number),
            "infons": _make_infons(others, "records", target),
            "passages": passages,
            "annotations": [],
            "relations": [],
        }
        for annotation in _make_annotations(document, target):
            first, last = annotation["locations"][0], annotation["locations"][-1]
            index = bisect_right(passages, first["offset"], key=lambda passage: passage["offset"])
            holder = passages[index - 1]
            fits = last["offset"] + last["length"] <= holder["offset"] + len(holder["text"])
            (holder if fits else record)["annotations"].append(annotation)
        yield record


def _make_passages(document: Document) -> list[Node]:
    """Returns a passage a section, if together they hold every word."""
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


def _make_annotations(document: Document, target: Target) -> Iterator[Node]:
    for number, span in enumerate(document.mentions):
        places = document.character_pieces(span)
        infons = {"type": span.type, "score": span.score, **span.attributes}
        yield {
            "id": str(number),
            "infons": _make_infons(infons, "spans", target),
            "text": document.mention_text(span),
            "locations": [{"offset": start, "length": end - start} for start, end in places],
        }


def _make_infons(values: Node, owners: str, target: Target) -> dict[str, str]:
    """Returns infons, whose values are strings."""
    values = {key: value for key, value in values.items() if value is not None}
    kept = {key: str(value) for key, value in values.items() if not isinstance(value, (list, dict))}
    target.lose(f"{owners}' other keys that hold lists or objects", len(values) - len(kept))
    return kept
