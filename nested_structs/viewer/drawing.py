"""What there is to draw for a record, whatever it is drawn on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate

from nested_structs.scoring.alignment import UNKNOWN_FORM, align
from nested_structs.scoring.matching import match
from nested_structs.scoring.mentions import Mention, bracket_mentions, entity_mentions
from nested_structs.structures.document import Compound, Document

STATUS_SIGNS = {"right": "✓", "missed": "−", "spurious": "+", "mislabelled": "≠"}


@dataclass(frozen=True)
class Mark:
    """A label on tokens `[start, end)`: a mention, or one piece of a discontinuous one."""

    start: int
    end: int
    mention: Mention
    status: str | None = None
    """One of `STATUS_SIGNS`, where there is gold to compare with."""
    gold_type: str | None = None
    """What a mislabelled mention should have been."""

    @property
    def is_error(self) -> bool:
        return self.status not in (None, "right")

    @property
    def types(self) -> list[str]:
        return [self.mention.type] + ([self.gold_type] if self.gold_type is not None else [])

    @property
    def piece(self) -> int:
        return self.mention.pieces.index((self.start, self.end))

    @property
    def name(self) -> str:
        """The type, and which piece this is where there are several."""
        pieces = len(self.mention.pieces)
        return f"{self.mention.type} {self.piece + 1}/{pieces}" if pieces > 1 else self.mention.type

    def contains(self, other: "Mark") -> bool:
        return self.start <= other.start and other.end <= self.end


@dataclass(frozen=True)
class Filter:
    """Which marks to show. With no types named, all types are."""

    errors_only: bool = False
    types: frozenset[str] = frozenset()

    def keeps(self, mark: Mark) -> bool:
        if self.errors_only and not mark.is_error:
            return False
        return not self.types or not self.types.isdisjoint(mark.types)

    def keeps_any(self, marks: Iterable[Mark]) -> bool:
        """Whether to show a record or compound with these marks."""
        return self == EVERYTHING or any(map(self.keeps, marks))


EVERYTHING = Filter()


@dataclass
class Node:
    """A bracket over its children, or with no mark a single token."""

    start: int
    end: int
    mark: Mark | None = None
    children: list["Node"] = field(default_factory=list)


@dataclass
class Region:
    """The tokens of a compound, with its brackets and, where they differ, the gold brackets."""

    start: int
    end: int
    marks: list[Mark]
    gold: list[Mark] | None
    score: float | None

    @property
    def missed(self) -> list[Mark]:
        return [mark for mark in self.gold or () if mark.status == "missed"]


@dataclass
class Drawing:
    number: int
    doc_id: str | None
    text: str
    offsets: list[tuple[int, int]]
    entities: list[Mark]
    regions: list[Region]

    @property
    def marks(self) -> list[Mark]:
        """Each mark once: of the gold brackets, only those that were missed."""
        return self.entities + [m for each in self.regions for m in each.marks + each.missed]

    def characters(self, start: int, end: int) -> tuple[int, int]:
        return self.offsets[start][0], self.offsets[end - 1][1]

    def surface(self, start: int, end: int) -> str:
        first, last = self.characters(start, end)
        return self.text[first:last]


def drawings(
    documents: Iterable[Document], gold: Iterable[Document] | None = None
) -> Iterator[Drawing]:
    if gold is None:
        for number, document in enumerate(documents, 1):
            yield _drawing(number, document, None)
    else:
        for number, pair in enumerate(align(gold, documents), 1):
            yield _drawing(number, pair.predicted, pair.gold)


def forest(marks: list[Mark], start: int, end: int) -> list[Node] | None:
    """The trees over tokens `[start, end)`, or `None` if two marks cross."""
    root = Node(start, end)
    path = [root]
    brackets = [Node(mark.start, mark.end, mark) for mark in marks]
    leaves = [Node(token, token + 1) for token in range(start, end)]
    # The sort is stable, so a unary chain keeps its order and a leaf follows its brackets.
    for node in sorted(brackets + leaves, key=lambda node: (node.start, -node.end)):
        while path[-1].end <= node.start:
            path.pop()
        if node.end > path[-1].end:
            return None
        path[-1].children.append(node)
        path.append(node)
    return root.children


def _drawing(number: int, document: Document, gold: Document | None) -> Drawing:
    wording = gold if gold is not None and UNKNOWN_FORM in document.tokens else document
    text, offsets = _text(wording)
    mentions = entity_mentions(document)
    entities = _marks(mentions) if gold is None else _judged(entity_mentions(gold), mentions)
    doc_id = document.doc_id or (gold.doc_id if gold else None)
    return Drawing(number, doc_id, text, offsets, entities, _regions(document, gold))


def _text(document: Document) -> tuple[str, list[tuple[int, int]]]:
    """The document's own text, or else its tokens joined by spaces and by hyphens."""
    if document.text is not None and document.offsets is not None:
        return document.text, document.offsets
    joined = {i for each in document.compounds or () for i in range(each.start, each.end - 1)}
    parts = [token + ("-" if i in joined else " ") for i, token in enumerate(document.tokens)]
    ends = accumulate(map(len, parts))
    offsets = [(end - len(part), end - 1) for part, end in zip(parts, ends, strict=True)]
    return "".join(parts)[:-1], offsets


def _marks(
    mentions: list[Mention], status: str | None = None, gold_type: str | None = None
) -> list[Mark]:
    return [Mark(*piece, each, status, gold_type) for each in mentions for piece in each.pieces]


def _judged(gold: list[Mention], predicted: list[Mention]) -> list[Mark]:
    """A wrong boundary is drawn as what it looks like: one span missed and another spurious."""
    marks = []
    for kind, expected, found in match(gold, predicted):
        if found and kind == "right":
            marks += _marks([found], "right")
        elif found and expected and kind == "label":
            marks += _marks([found], "mislabelled", expected.type)
        else:
            marks += _marks([expected] if expected else [], "missed")
            marks += _marks([found] if found else [], "spurious")
    return marks


def _regions(document: Document, gold: Document | None) -> list[Region]:
    compounds = document.compounds or []
    gold_compounds = (gold.compounds or []) if gold else []
    judged = _judged(bracket_mentions(gold), bracket_mentions(document)) if gold else []
    verdicts = {mark.mention: mark for mark in judged}
    scores = {(compound.start, compound.end): compound.score for compound in compounds}
    regions = []
    for start, end in _extents(compounds + gold_compounds):
        marks = [verdicts.get(mark.mention, mark) for mark in _brackets(compounds, start, end)]
        expected = _brackets(gold_compounds, start, end)
        differs = {mark.mention for mark in marks} != {mark.mention for mark in expected}
        beside = [_as_gold(mark, verdicts) for mark in expected] if gold and differs else None
        regions.append(Region(start, end, marks, beside, scores.get((start, end))))
    return regions


def _as_gold(mark: Mark, verdicts: dict[Mention, Mark]) -> Mark:
    verdict = verdicts.get(mark.mention)
    return replace(mark, status="missed") if verdict and verdict.status == "missed" else mark


def _brackets(compounds: list[Compound], start: int, end: int) -> list[Mark]:
    spans = [span for each in compounds for span in each.spans if start <= span.start < end]
    return _marks([Mention.from_span(span) for span in spans])


def _extents(compounds: list[Compound]) -> list[tuple[int, int]]:
    """The token ranges of the compounds, merged where they overlap."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted((each.start, each.end) for each in compounds):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
