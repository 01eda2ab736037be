"""What there is to draw for a record, whatever it is drawn on."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import PurePath
from typing import NamedTuple

from nested_structs.scoring.alignment import UNKNOWN_FORM, Pair, align, segments
from nested_structs.scoring.mentions import bracket_mentions, entity_mentions
from nested_structs.scoring.selection import Selection
from nested_structs.structures.brackets import gaps
from nested_structs.structures.checking import PERSON, get_checked
from nested_structs.structures.document import Document, Span
from nested_structs.structures.fields import REVIEW_REASON
from nested_structs.structures.grammar import describe
from nested_structs.viewer.marks import Mark, Verdicts, create_marks, is_doubtful

Extent = tuple[int, int]


class Answer(NamedTuple):
    """What a model or a person says of a word, besides any span: its cut, or its analysis."""

    key: str
    """`word:2` of the record's `words`, or `token:2`."""
    characters: Extent
    lines: tuple[str, ...]
    """The cut; or the lemma, and the analysis in short and in full."""
    score: float | None = None
    is_by_person: bool = False

    @property
    def is_doubtful(self) -> bool:
        return is_doubtful(self.score)


class Wording(NamedTuple):
    """A text that is made of its tokens, and their places in it."""

    text: str
    offsets: list[Extent]
    analyses: Sequence[Answer] = ()
    """One for each token, or none."""

    def characters(self, start: int, end: int) -> Extent:
        return self.offsets[start][0], self.offsets[end - 1][1]

    def surface(self, start: int, end: int) -> str:
        first, last = self.characters(start, end)
        return self.text[first:last]

    def find_gaps(self, span: Span) -> list[Extent]:
        """Returns the characters between the pieces of a span."""
        pieces = [self.characters(start, end) for start, end in span.pieces]
        return [(end, start) for (_, end), (start, _) in pairwise(pieces)]

    def quote(self, span: Span) -> str:
        """Returns the words of a span, with an ellipsis in each gap."""
        return " … ".join(self.surface(start, end) for start, end in span.pieces)


class Side(NamedTuple):
    """Tokens `[start, end)` of a wording, with their brackets."""

    wording: Wording
    start: int
    end: int
    marks: list[Mark]

    @property
    def characters(self) -> Extent:
        return self.wording.characters(self.start, self.end)


@dataclass
class Region:
    """A compound, or words that are missegmented; and the gold beside it, where that differs."""

    shown: Side
    gold: Side | None = None
    is_missegmented: bool = False
    score: float | None = None
    printed: Extent | None = None
    """Its characters in the printed text."""

    @property
    def marks(self) -> list[Mark]:
        """The predicted brackets, and the gold ones that no prediction stands for."""
        missed = [mark for mark in self.gold.marks if mark.is_gold] if self.gold else []
        return self.shown.marks + missed


class Line(NamedTuple):
    """The characters of a line of Sanskrit in its wording and as printed, and its regions."""

    words: Extent
    printed: Extent | None
    regions: list[Region]


@dataclass
class Drawing:
    """A record as marks on its words."""

    number: int
    doc_id: str | None
    wording: Wording
    printed: str | None
    """The text with its sandhi, where the wording has that undone."""
    entities: list[Mark]
    regions: list[Region]
    reason: str = ""
    """Why `review` lists the record."""
    cuts: Sequence[Answer] = ()
    """One for each printed word, where the record has `words`."""
    is_checked: bool = False

    @property
    def marks(self) -> list[Mark]:
        return self.entities + [mark for region in self.regions for mark in region.marks]

    @property
    def is_sanskrit(self) -> bool:
        return bool(self.regions) or self.printed is not None or self._has_only_analyses

    @property
    def _has_only_analyses(self) -> bool:
        return bool(self.wording.analyses) and not self.entities

    def list_doubts(self) -> list[str]:
        """Returns the type of each doubtful span, and "" for each doubtful cut or analysis."""
        spans = [mark.span.type for mark in self.marks if mark.is_doubtful]
        return spans + ["" for word in (*self.cuts, *self.wording.analyses) if word.is_doubtful]

    def list_mentions(self) -> list[Mark]:
        """Returns the marks that have more to show than a label can hold."""
        marks = [mark for mark in self.marks if mark.attributes or len(mark.span.pieces) > 1]
        return sorted(marks, key=lambda mark: (mark.start, -mark.span.end))

    def split_lines(self) -> Iterator[Line]:
        """Splits at the line breaks that both texts have, but never inside a region."""
        words = _find_line_starts(self.wording.text)
        printed = words if self.printed is None else _find_line_starts(self.printed)
        if len(printed) != len(words):
            words, printed = [0, words[-1]], [0, printed[-1]]
        places = [region.shown.characters for region in self.regions]
        starts = [start for start, _ in places]
        breaks = [
            (at, printed_at, before)
            for at, printed_at in zip(words, printed, strict=True)
            if (before := bisect_left(starts, at)) == 0 or places[before - 1][1] <= at
        ]
        for (first, start, number), (last, end, stop) in pairwise(breaks):
            if self.wording.text[first:last].strip() or len(breaks) == 2:
                in_print = None if self.printed is None else (start, end - 1)
                yield Line((first, last - 1), in_print, self.regions[number:stop])


@dataclass(frozen=True)
class Filter:
    """Which marks to show. With no types named, all types are."""

    errors_only: bool = False
    types: frozenset[str] = frozenset()

    def keeps(self, mark: Mark) -> bool:
        if self.errors_only and not mark.is_error:
            return False
        return not self.types or not self.types.isdisjoint(mark.types)

    def keeps_region(self, region: Region) -> bool:
        if not self.types and (region.is_missegmented or not self.errors_only):
            return True
        return any(map(self.keeps, region.marks))

    def keeps_record(self, drawing: Drawing) -> bool:
        if self == EVERYTHING or any(map(self.keeps, drawing.entities)):
            return True
        return any(map(self.keeps_region, drawing.regions))


EVERYTHING = Filter()


def create_drawings(
    documents: Iterable[Document], gold: Iterable[Document] | None = None
) -> Iterator[Drawing]:
    """Yields a drawing of each document; with `gold`, its marks have verdicts."""
    if gold is None:
        for number, document in enumerate(documents, 1):
            wording = _create_wording(document)
            extents = _merge((c.start, c.end) for c in document.compounds or ())
            regions = [Region(side) for side in _create_sides(document, wording, extents)]
            yield _create_drawing(
                number, document, wording, _mark_entities(document, wording), regions
            )
        return
    for number, pair in enumerate(align(gold, documents), 1):
        document = replace(pair.predicted, doc_id=pair.predicted.doc_id or pair.gold.doc_id)
        wording = _create_wording(pair.gold if UNKNOWN_FORM in document.tokens else document)
        regions = list(_judge_regions(pair, wording))
        yield _create_drawing(number, document, wording, _judge_entities(pair, wording), regions)


def _mark_entities(document: Document, wording: Wording) -> list[Mark]:
    marks = sorted(create_marks(document.mentions, wording.quote), key=lambda mark: mark.span)
    sources = {mark.span.source or "" for mark in marks} - {PERSON}
    if len(sources) < 2:
        return marks
    names = {source: PurePath(source.removeprefix("builtin:")).name for source in sources}
    if len(set(names.values())) < len(sources):  # Such as two runs' model.tar.gz.
        names = {source: source for source in sources}
    return [replace(mark, source_label=names.get(mark.span.source or "", "")) for mark in marks]


def _judge_entities(pair: Pair, wording: Wording) -> list[Mark]:
    """Marks both sides. As in `score`, a type that the gold does not cover gets no verdict."""
    sides = entity_mentions(pair.gold), entity_mentions(pair.predicted)
    verdicts = Verdicts(*Selection().apply(*sides, pair.gold.complete_for))
    predicted, gold = (
        [verdicts.judge(mark, mark.span, is_gold) for mark in _mark_entities(side, wording)]
        for side, is_gold in ((pair.predicted, False), (pair.gold, True))
    )
    return predicted + [mark for mark in gold if mark.is_gold]


def _create_drawing(
    number: int, document: Document, wording: Wording, entities: list[Mark], regions: list[Region]
) -> Drawing:
    printed = None if document.segmented is None else document.text
    scores = {(c.start, c.end): c.score for c in document.compounds or ()}
    for region in regions:
        region.score = scores.get((region.shown.start, region.shown.end))
        if printed is not None and document.offsets:
            region.printed = document.characters(region.shown.start, region.shown.end)
    reason = str(document.extra.get(REVIEW_REASON, ""))
    cuts, is_checked = _list_cuts(document), bool(get_checked(document))
    return Drawing(
        number, document.doc_id, wording, printed, entities, regions, reason, cuts, is_checked
    )


def _list_cuts(document: Document) -> list[Answer]:
    return [
        Answer(
            f"word:{number}",
            (word["start_char"], word["end_char"]),
            (str(word.get("segmented", "")),),
            word.get("score"),
            word.get("source") == PERSON,
        )
        for number, word in enumerate(document.details.get("words", ()))
        if type(word.get("start_char")) is type(word.get("end_char")) is int
    ]


def _create_wording(document: Document) -> Wording:
    """Returns the document's text, or else its tokens, with the spaces and hyphens between them."""
    if document.segmented is None and document.text is not None and document.offsets is not None:
        return _add_analyses(Wording(document.text, document.offsets), document)
    before, *after = gaps(document)
    parts = [before, *(part for pair in zip(document.tokens, after, strict=True) for part in pair)]
    ends = list(accumulate(map(len, parts)))
    offsets = list(zip(ends[:-1:2], ends[1::2], strict=True))
    return _add_analyses(Wording("".join(parts), offsets), document)


def _add_analyses(wording: Wording, document: Document) -> Wording:
    analyses = [
        Answer(
            f"token:{token}",
            wording.offsets[token],
            (analysis.lemma, describe(analysis), describe(analysis, long=True)),
            analysis.score,
            (analysis.extra or {}).get("source") == PERSON,
        )
        for token, analysis in enumerate(document.analyses or ())
    ]
    return wording._replace(analyses=analyses)


def _find_line_starts(text: str) -> list[int]:
    """Returns where each line starts, and where one after the last would."""
    return [0, *(found.end() for found in re.finditer("\n", text + "\n"))]


def _create_sides(document: Document, wording: Wording, extents: list[Extent]) -> list[Side]:
    """Returns each extent's brackets, in the order in which they open."""
    sides = [Side(wording, start, end, []) for start, end in extents]
    starts = [start for start, _ in extents]
    for number, compound in enumerate(document.compounds or ()):
        marks = create_marks(compound.spans, wording.quote, number)
        sides[bisect_right(starts, compound.start) - 1].marks.extend(marks)
    return sides


def _judge_regions(pair: Pair, wording: Wording) -> Iterator[Region]:
    gold, predicted, _, cuts = pair
    both = ((gold, cuts.gold), (predicted, cuts.predicted))
    compounds = [(at[c.start], at[c.end]) for side, at in both for c in side.compounds or ()]
    has_trees = gold.compounds is not None and predicted.compounds is not None
    missegmented = _find_missegmented(pair, has_trees)
    wanted = compounds if has_trees else compounds + missegmented
    if not wanted:
        return
    # Each region ends at cuts that both sides make.
    shared = sorted(set(cuts.gold).intersection(cuts.predicted))
    extents = _merge(
        (shared[bisect_right(shared, start) - 1], shared[bisect_left(shared, end)])
        for start, end in wanted
    )
    expected, found = (
        _create_sides(
            side, words, [(bisect_left(at, start), bisect_left(at, end)) for start, end in extents]
        )
        for (side, at), words in zip(both, (_create_wording(gold), wording), strict=True)
    )
    brackets = ([_move(span, at) for span in bracket_mentions(side)] for side, at in both)
    verdicts = Verdicts(*brackets) if has_trees else Verdicts([], [])

    def judge(side: Side, edges: Sequence[int], is_gold: bool) -> Side:
        marks = [verdicts.judge(mark, _move(mark.span, edges), is_gold) for mark in side.marks]
        return side._replace(marks=marks)

    wrong = sorted(start for start, _ in missegmented)
    for (start, end), gold_side, side in zip(extents, expected, found, strict=True):
        region = Region(judge(side, cuts.predicted, False), judge(gold_side, cuts.gold, True))
        region.is_missegmented = bisect_left(wrong, start) < bisect_left(wrong, end)
        if not region.is_missegmented and not any(mark.is_error for mark in region.marks):
            region.gold = None
        yield region


def _move(bracket: Span, edges: Sequence[int]) -> Span:
    """Returns a bracket in the units that both sides share, given where each token starts."""
    return Span(edges[bracket.start], edges[bracket.end], bracket.type)


def _find_missegmented(pair: Pair, has_trees: bool) -> list[Extent]:
    """Finds the gold tokens that no prediction has. Without trees, their spelling counts too."""
    edges, counterparts = pair.cuts.gold, pair.cuts.counterparts
    wrong = [(token, token + 1) for token, own in enumerate(counterparts) if own is None]
    if not has_trees and None not in (pair.gold.segmented, pair.predicted.segmented):
        expected, found = segments(pair)
        for token, own in enumerate(counterparts):
            if own is not None and expected[token] != found[own]:
                with_next = expected[token][1] != found[own][1]  # One side has a hyphen here.
                wrong.append((token, min(token + 1 + with_next, len(counterparts))))
    return [(edges[start], edges[end]) for start, end in wrong]


def _merge(extents: Iterable[Extent]) -> list[Extent]:
    merged: list[Extent] = []
    for start, end in sorted(extents):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
