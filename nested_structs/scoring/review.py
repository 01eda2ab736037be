"""Chooses the records that are most worth a person's time, from a model's scored predictions."""

import heapq
import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import tee, zip_longest

from nested_structs.errors import InputError
from nested_structs.scoring.alignment import Pair, align
from nested_structs.scoring.findings import Finding, find_disputes, find_doubts
from nested_structs.scoring.selection import Selection
from nested_structs.structures import Document
from nested_structs.structures.fields import REVIEW_REASON

logger = logging.getLogger(__name__)

RECORD_KEY, SCORE_KEY = "review_record", "review_score"

_REASONS = 3
_COST_OF_OPENING = 10
"""The time that any record takes a person, in tokens read."""


class _Shortlist:
    """The `size` records with the highest scores. Of equal ones, the earlier stay."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._heap: list[tuple[float, int, Document]] = []
        self.offered = 0

    def offer(self, number: int, record: Document, score: float, found: list[Finding]) -> None:
        self.offered += 1
        reasons = [finding.reason for finding in heapq.nlargest(_REASONS, found)]
        if len(found) > _REASONS:
            reasons.append(f"and {len(found) - _REASONS:,} more")
        reason = "; ".join(reasons) or "the model finds nothing"
        keys = {RECORD_KEY: number, SCORE_KEY: round(score, 4), REVIEW_REASON: reason}
        keep = heapq.heappush if len(self._heap) < self._size else heapq.heappushpop
        keep(self._heap, (score, -number, replace(record, extra=record.extra | keys)))

    def rank(self) -> list[Document]:
        return [record for *_, record in sorted(self._heap, reverse=True)]


def review(
    predicted: Iterable[Document],
    gold: Iterable[Document] | None = None,
    top: int = 100,
    skip: Iterable[Document] = (),
    selection: Selection | None = None,
    threshold: float = 0.0,
) -> list[Document]:
    """Returns the `top` most disputed labelled records, and then the `top` most doubtful others.

    The first have their own labels, and the second the model's, less any entity that scores under
    `threshold`. A text that is in `skip` is passed over, and an unlabelled one is listed once.
    """
    selection = selection or Selection()
    disputed, doubted = _Shortlist(top), _Shortlist(top)
    skipped, seen = set(map(_hash_text, skip)), set()
    types: tuple[set[str], set[str]] = (set(), set())
    labelled = 0
    for number, (record, pair) in enumerate(_records(predicted, gold), 1):
        if selection and record.entities is None:
            raise InputError("--map, --type, --outermost and --overlap are for entities")
        if (text := _hash_text(record)) in skipped or not record.tokens:
            continue
        if pair is not None:
            labelled += 1
            for known, side in zip(types, (pair.gold, pair.predicted), strict=True):
                known.update(selection.map_types.get(name, name) for name in _types(side))
            if found := list(find_disputes(pair, selection)):
                disputed.offer(number, record, max(found).weight, found)
        elif text not in seen:
            seen.add(text)
            found = list(find_doubts(record, selection))
            mistakes = sum(finding.weight for finding in found)
            if record.mentions:
                record = replace(record)
                record.set_mentions(
                    [s for s in record.mentions if s.score is None or s.score >= threshold]
                )
            doubted.offer(number, record, mistakes / (len(record.tokens) + _COST_OF_OPENING), found)
    if all(types) and types[0].isdisjoint(types[1]):
        raise InputError("the labels and the model share no type; give --map, or --coarse")
    first, second = disputed.rank(), doubted.rank()
    if labelled:
        message = "The model disputes %d of %d labelled records; %d are listed."
        logger.info(message, disputed.offered, labelled, len(first))
    if second or not labelled:
        logger.info("Of %d unlabelled texts, %d are listed.", doubted.offered, len(second))
    return first + second


def _records(
    predicted: Iterable[Document], gold: Iterable[Document] | None
) -> Iterator[tuple[Document, Pair | None]]:
    """Yields a labelled record with its pair, or an unlabelled one's prediction alone."""
    predicted = map(_check_prediction, predicted)
    if gold is None:
        yield from ((record, None) for record in predicted)
        return
    rows = zip_longest(gold, predicted)
    # An unlabelled record is lined up with itself, as only its place in the file matters.
    sides = ((g if g is None or p is None or _is_labelled(g, p) else p, p) for g, p in rows)
    own, left, right = tee(sides, 3)
    pairs = align((g for g, _ in left if g is not None), (p for _, p in right if p is not None))
    for pair, (record, prediction) in zip(pairs, own, strict=True):
        assert record is not None
        yield record, None if record is prediction else pair


def _check_prediction(predicted: Document) -> Document:
    if predicted.entities is None and predicted.compounds is None and predicted.segmented is None:
        raise InputError(
            'the record has no "entities", "compounds" or "segmented"; give what '
            "`allennlp predict` wrote",
            predicted.location,
        )
    return predicted


def _is_labelled(record: Document, predicted: Document) -> bool:
    if record.segmented is not None and predicted.compounds is None:
        return True
    return record.entities is not None or any(tree.spans for tree in record.compounds or ())


def _types(record: Document) -> Iterator[str]:
    yield from (span.type for span in record.mentions)
    yield from (span.type for tree in record.compounds or () for span in tree.spans)


def _hash_text(record: Document) -> int:
    """Returns a hash of the text that ignores its tokenisation and spacing."""
    return hash("".join((record.text or "".join(record.tokens)).split()))
