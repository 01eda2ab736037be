"""Precision, recall and F1 of nested entities, at any of several score thresholds."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from statistics import mean
from typing import Any, Optional

import torch.distributed
from allennlp.common.util import is_distributed
from allennlp.training.metrics import Metric

from nested_structs.entities.gold import Gold, InRecord
from nested_structs.nn.counts import PooledCounts
from nested_structs.scoring.fractions import precision_recall_f1
from nested_structs.structures import Span

CONTINUOUS, DISCONTINUOUS = "continuous", "discontinuous"


@Metric.register("nested_entity_f1")
class EntityF1(PooledCounts):
    """Exact matches of place and type, overall and by type. Registered as `nested_entity_f1`.

    # Parameters

    thresholds : the scores at which the metric can be read; only 0 by default.
    """

    def __init__(self, thresholds: Optional[list[float]] = None) -> None:
        super().__init__()
        self.thresholds = sorted(thresholds or [0.0])

    def __call__(
        self, predicted: Iterable[Span], gold: Collection[Span], unreachable: Sequence[Span] = ()
    ) -> None:
        """Counts one sentence. Mentions that no model can find go in `unreachable`."""
        distinct = set(gold)
        self.counts.update(("gold", _get_kind(s), s.type) for s in (*distinct, *set(unreachable)))
        for span in set(predicted):
            passed = bisect_right(self.thresholds, 1.0 if span.score is None else span.score)
            if passed:
                outcome = "right" if span in distinct else "wrong"
                self.counts[outcome, _get_kind(span), span.type, self.thresholds[passed - 1]] += 1

    def count_boundaries(self, proposed: Collection[int], gold: Collection[int]) -> None:
        """Counts how many of a sentence's gold boundaries were proposed."""
        self.counts["boundaries", "gold"] += len(gold)
        self.counts["boundaries", "found"] += sum(boundary in proposed for boundary in gold)

    def get_metric(self, reset: bool = False) -> dict[str, float]:
        return self.scores(self.pool(reset), self.thresholds[0])

    def choose_threshold(
        self, counts: Counter[Any], smoothing: float = 0.0, kind: str = CONTINUOUS
    ) -> float:
        """Returns the threshold with the highest F1 on one kind; among equals, that nearest 0.5.

        With `smoothing`, each F1 is the mean over the thresholds that are at most so far away.
        """
        f1 = {each: _score(*_tally(counts, {kind: each}))["f1"] for each in self.thresholds}

        def merit(threshold: float) -> tuple[float, float]:
            # Mentions with gaps may peak so low that a wide mean would favour the lowest threshold.
            reach = min(smoothing, threshold / 2) if kind == DISCONTINUOUS else smoothing
            near = [f1[other] for other in f1 if round(abs(other - threshold), 9) <= reach]
            return mean(near), -abs(threshold - 0.5)

        return max(self.thresholds, key=merit)

    @staticmethod
    def scores(
        counts: Counter[Any], threshold: float, discontinuous_threshold: Optional[float] = None
    ) -> dict[str, float]:
        """Returns the scores of the predictions that reach their threshold.

        Where any mention is discontinuous, each of the two kinds has its own scores as well.
        """
        own = threshold if discontinuous_threshold is None else discontinuous_threshold
        thresholds = {CONTINUOUS: threshold, DISCONTINUOUS: own}
        right, gold, predicted = _tally(counts, thresholds)
        scores = _score(right, gold, predicted)
        if any(_tally(counts, {DISCONTINUOUS: own})):
            for kind, least in thresholds.items():
                by_kind = _score(*_tally(counts, {kind: least}))
                scores.update({f"{kind}_{name}": value for name, value in by_kind.items()})
        if counts["boundaries", "gold"]:
            scores["boundary_recall"] = counts["boundaries", "found"] / counts["boundaries", "gold"]
        for type_ in sorted({*gold, *predicted}):
            by_type = precision_recall_f1(right[type_], gold[type_], predicted[type_])
            scores.update({f"{name}-{type_}": value for name, value in by_type.items()})
        return scores


def _get_kind(span: Span) -> str:
    return CONTINUOUS if len(span.pieces) == 1 else DISCONTINUOUS


def _tally(counts: Counter[Any], thresholds: Mapping[str, float]) -> tuple[Counter[str], ...]:
    """The right, the gold and the predicted mentions by type, of the kinds in `thresholds`."""
    tallies: dict[str, Counter[str]] = {name: Counter() for name in ("right", "gold", "wrong")}
    for (outcome, kind, *rest), count in counts.items():
        if kind in thresholds and (outcome == "gold" or rest[1] >= thresholds[kind]):
            tallies[outcome][rest[0]] += count
    right, gold, wrong = tallies.values()
    return right, gold, right + wrong


def _score(*tallies: Counter[str]) -> dict[str, float]:
    return precision_recall_f1(*(tally.total() for tally in tallies))


Record = tuple[list[list[Span]], list[Gold]]
"""The predicted spans and the gold of each window of a record, in order."""


class RecordCollector:
    """Gathers the windows of each record, which a data loader spreads over batches and workers."""

    def __init__(self) -> None:
        self._records: dict[Hashable, dict[int, tuple[list[Span], Gold]]] = defaultdict(dict)

    def add(self, spans: list[Span], gold: Gold) -> Iterator[Record]:
        """Adds a window, and yields its record if that is now complete."""
        place = gold.place or InRecord(None, 0, 1)
        windows = self._records[place.record]
        windows[place.number] = spans, gold
        if len(windows) == place.windows:
            yield _sort_windows(self._records.pop(place.record))

    def drain(self) -> list[Record]:
        """Removes the records that are left. The first worker gets every worker's windows."""
        records, self._records = self._records, defaultdict(dict)
        if is_distributed():
            everyone = [records] * torch.distributed.get_world_size()
            torch.distributed.all_gather_object(everyone, records)
            records = defaultdict(dict)
            for share in everyone if torch.distributed.get_rank() == 0 else ():
                for record, windows in share.items():
                    records[record].update(windows)
        return list(map(_sort_windows, records.values()))


def _sort_windows(windows: dict[int, tuple[list[Span], Gold]]) -> Record:
    pairs = [windows[number] for number in sorted(windows)]
    return [spans for spans, _ in pairs], [gold for _, gold in pairs]
