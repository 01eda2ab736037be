"""Precision, recall and F1 of nested entities, at any of several score thresholds."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from statistics import mean
from typing import Any, Optional

import torch.distributed
from allennlp.common.util import is_distributed
from allennlp.training.metrics import Metric

from nested_structs.entities.gold import Gold, InRecord
from nested_structs.nn.counts import PooledCounts
from nested_structs.scoring.fractions import precision_recall_f1
from nested_structs.structures import Span


@Metric.register("nested_entity_f1")
class EntityF1(PooledCounts):
    """Exact matches of (start, end, type), overall and by type. Registered as `nested_entity_f1`.

    # Parameters

    thresholds : the scores at which the metric can be read; only 0 by default.
    """

    def __init__(self, thresholds: Optional[list[float]] = None) -> None:
        super().__init__()
        self.thresholds = sorted(thresholds or [0.0])

    def __call__(
        self,
        predicted: Iterable[Span],
        gold: Collection[Span],
        discontinuous: Sequence[Span] = (),
    ) -> None:
        """Counts one sentence. Mentions that no model can find go in `discontinuous`."""
        distinct = set(gold)
        self.counts.update(("gold", span.type) for span in distinct)
        self.counts.update(("gold", mention.type) for mention in set(discontinuous))
        for span in set(predicted):
            passed = bisect_right(self.thresholds, 1.0 if span.score is None else span.score)
            if passed:
                outcome = "right" if span in distinct else "wrong"
                self.counts[outcome, span.type, self.thresholds[passed - 1]] += 1

    def count_boundaries(self, proposed: Collection[int], gold: Collection[int]) -> None:
        """Counts how many of a sentence's gold boundaries were proposed."""
        self.counts["boundaries", "gold"] += len(gold)
        self.counts["boundaries", "found"] += sum(boundary in proposed for boundary in gold)

    def get_metric(self, reset: bool = False) -> dict[str, float]:
        return self.scores(self.pool(reset), self.thresholds[0])

    def choose_threshold(self, counts: Counter[Any], smoothing: float = 0.0) -> float:
        """Returns the threshold with the highest F1; among equals, the nearest to one half.

        With `smoothing`, each F1 is the mean over the thresholds that are at most so far away.
        """
        f1 = {threshold: self.scores(counts, threshold)["f1"] for threshold in self.thresholds}

        def merit(threshold: float) -> tuple[float, float]:
            near = [f1[other] for other in f1 if round(abs(other - threshold), 9) <= smoothing]
            return mean(near), -abs(threshold - 0.5)

        return max(self.thresholds, key=merit)

    @staticmethod
    def scores(counts: Counter[Any], threshold: float) -> dict[str, float]:
        """Returns the scores of the predictions that reach `threshold`."""
        tallies: dict[str, Counter[str]] = {name: Counter() for name in ("gold", "right", "wrong")}
        for (outcome, type_, *level), count in counts.items():
            if outcome in tallies and (outcome == "gold" or level[0] >= threshold):
                tallies[outcome][type_] += count
        gold, right, wrong = tallies.values()
        predicted = right + wrong

        scores = precision_recall_f1(right.total(), gold.total(), predicted.total())
        if counts["boundaries", "gold"]:
            scores["boundary_recall"] = counts["boundaries", "found"] / counts["boundaries", "gold"]
        for type_ in sorted({*gold, *wrong}):
            by_type = precision_recall_f1(right[type_], gold[type_], predicted[type_])
            scores.update({f"{name}-{type_}": value for name, value in by_type.items()})
        return scores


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
