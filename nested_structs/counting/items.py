"""What is counted in a document, and how a row names it."""

import html
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, Protocol

from nested_structs.structures import Compound, Document, Span
from nested_structs.structures.brackets import write_brackets
from nested_structs.structures.compounds import shifted
from nested_structs.structures.identifiers import list_identifiers
from nested_structs.structures.nesting import nest_spans
from nested_structs.structures.verses import find_verse
from nested_structs.text.english import PlainText
from nested_structs.text.sanskrit.labels import LABELS

SANSKRIT_TYPES = ("compound", "tag", "lemma")


class Item(NamedTuple):
    """What has a row: a concept, a name that is linked to none, a compound, a tag or a lemma."""

    type: str
    key: str
    is_identifier: bool = False


class Occurrence(NamedTuple):
    """An item at a token."""

    item: Item
    token: int
    document: str | None
    """The `doc_id` of its record, or the reference of its verse."""


class Items(Protocol):
    """Finds the items of one kind of document, and remembers how they were written."""

    columns: tuple[str, str, str]

    def find(self, document: Document) -> Iterator[Occurrence]:
        """Yields what a document has."""

    def describe(self, item: Item) -> tuple[str, str | None, str | None]:
        """Returns an item's cells, for `columns`."""

    def get_name(self, item: Item) -> str:
        """Returns what a reader calls an item."""


class Concepts:
    """Entities, by their identifier; or without one by their words, in any case and typography.

    # Parameters

    outermost : whether a mention that lies within another is left out.
    min_score : the least score of a mention that counts. One without a score always does.
    """

    columns = ("type", "identifier", "concept")

    def __init__(self, outermost: bool = False, min_score: float = 0) -> None:
        self._outermost, self._min_score = outermost, min_score
        self._names: dict[Item, str] = {}
        self._spellings: defaultdict[Item, Counter[str]] = defaultdict(Counter)

    def find(self, document: Document) -> Iterator[Occurrence]:
        seen = set()  # Two models may give one mention.
        for span in self._select(document):
            identifiers = [span.identifier] if span.concept else list_identifiers(span.identifier)
            items = [Item(span.type, each, True) for each in identifiers if each]
            spelling, key = _spell(document.mention_text(span))
            for item in items or [Item(span.type, key)]:
                if (item, span.pieces) in seen:
                    continue
                seen.add((item, span.pieces))
                if span.concept and item.is_identifier:
                    self._names.setdefault(item, span.concept)
                elif item not in self._names:
                    self._spellings[item][spelling] += 1
                yield Occurrence(item, span.start, document.doc_id)

    def _select(self, document: Document) -> list[Span]:
        spans = [s for s in document.mentions if s.score is None or s.score >= self._min_score]
        if not (self._outermost or document.discontinuous):
            return spans
        ordered, parents = nest_spans(Document([], entities=spans))
        # `breast and ovarian cancer` stands for the concepts within it, and names none itself.
        lists = {
            parent
            for span, parent in zip(ordered, parents, strict=True)
            if len(span.pieces) > 1 and span.identifier
            if parent is not None and not ordered[parent].identifier
        }
        return [
            span
            for index, (span, parent) in enumerate(zip(ordered, parents, strict=True))
            if index not in lists and (not self._outermost or parent is None or parent in lists)
        ]

    def describe(self, item: Item) -> tuple[str, str | None, str | None]:
        return item.type, item.key if item.is_identifier else None, self.get_name(item)

    def get_name(self, item: Item) -> str:
        return self._names.get(item) or _rank(self._spellings[item])[0]


@lru_cache(maxsize=10_000)
def _spell(words: str) -> tuple[str, str]:
    """Returns a mention as it is shown, and what `TNF-α` has in common with `tnf‐alpha`."""
    key = " ".join(PlainText(words).text.casefold().split())
    return " ".join(html.unescape(words).split()), key


def _rank(spellings: Counter[str]) -> list[str]:
    """Returns the commonest first, in an order that does not depend on that of the records."""
    return sorted(spellings, key=lambda spelling: (-spellings[spelling], spelling))


class SanskritItems:
    """Compounds by their members, whatever their ending; the tags of their brackets; and lemmas."""

    columns = ("type", "form", "analysis")

    def __init__(self) -> None:
        self._analyses: defaultdict[Item, Counter[str]] = defaultdict(Counter)

    def find(self, document: Document) -> Iterator[Occurrence]:
        for item, token, analysis in self._list_items(document):
            if analysis:
                self._analyses[item][analysis] += 1
            yield Occurrence(item, token, find_verse(document, token))

    def _list_items(self, document: Document) -> Iterator[tuple[Item, int, str]]:
        for compound in document.compounds or ():
            members = document.tokens[compound.start : compound.end]
            if document.analyses and (lemma := document.analyses[compound.end - 1].lemma):
                members[-1] = lemma
            yield Item("compound", "-".join(members)), compound.start, _bracket(compound, members)
            for span in compound.spans:
                name = LABELS[span.type].name if span.type in LABELS else ""
                yield Item("tag", span.type), span.start, name
        for token, analysis in enumerate(document.analyses or ()):
            if analysis.lemma and not analysis.get_feature("Foreign"):
                yield Item("lemma", analysis.lemma), token, analysis.upos

    def describe(self, item: Item) -> tuple[str, str | None, str | None]:
        return item.type, item.key, "; ".join(_rank(self._analyses[item])) or None

    def get_name(self, item: Item) -> str:
        is_known_tag = item.type == "tag" and item.key in LABELS
        return f"{item.key} {LABELS[item.key].name}" if is_known_tag else item.key


def _bracket(compound: Compound, members: list[str]) -> str:
    """Returns a compound in bracket notation; nothing if it has not been parsed."""
    if not compound.spans:
        return ""
    return write_brackets(Document(members, compounds=[shifted(compound, -compound.start)]))
