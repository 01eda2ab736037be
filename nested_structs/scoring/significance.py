"""Confidence intervals and a paired test, for any scores that are computed from summed counts.

The record is the unit that is resampled, since the spans of one sentence are not independent.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy
from numpy import ndarray

Scorer = Callable[[Mapping[str, int]], dict[str, float]]

CONFIDENCE = 0.95
ROUNDING_ERROR = 1e-12


def confidence_intervals(
    records: Sequence[Counter[str]], scorer: Scorer, samples: int, seed: int
) -> dict[str, list[float]]:
    """The percentile bootstrap interval of each score."""
    table = _Table(scorer, records)
    draws = [table.scores(weights @ table.counts[0]) for weights in table.resamples(samples, seed)]
    return table.intervals(draws)


def run_paired_test(
    a: Sequence[Counter[str]], b: Sequence[Counter[str]], scorer: Scorer, samples: int, seed: int
) -> dict[str, dict[str, Any]]:
    """For each score: both values, `b - a`, its bootstrap interval and a two-sided p-value.

    The test is approximate randomization: it swaps the systems on a random half of the records,
    and counts how often the gap is then as wide as the one observed.
    """
    table = _Table(scorer, a, b)
    counts_a, counts_b = table.counts
    total_a, total_b = counts_a.sum(axis=0), counts_b.sum(axis=0)

    def gap(summed_a: ndarray, summed_b: ndarray) -> ndarray:
        return table.scores(summed_b) - table.scores(summed_a)

    observed = gap(total_a, total_b)
    changes = (counts_b - counts_a)[(counts_a != counts_b).any(axis=1)]
    random = numpy.random.default_rng(seed)
    as_wide = numpy.zeros(len(table.names))
    for _ in range(samples):
        moved = random.integers(2, size=len(changes)) @ changes
        as_wide += abs(gap(total_a + moved, total_b - moved)) >= abs(observed) - ROUNDING_ERROR

    resamples = table.resamples(samples, seed)
    intervals = table.intervals([gap(each @ counts_a, each @ counts_b) for each in resamples])
    return {
        name: {
            "a": float(table.scores(total_a)[index]),
            "b": float(table.scores(total_b)[index]),
            "difference": float(observed[index]),
            "interval": intervals[name],
            "p_value": float(as_wide[index] + 1) / (samples + 1),
        }
        for index, name in enumerate(table.names)
    }


class _Table:
    """Each system's counts as a matrix of shape (records, keys)."""

    def __init__(self, scorer: Scorer, *systems: Sequence[Counter[str]]) -> None:
        self.scorer = scorer
        self.names = list(scorer(Counter()))
        self.keys = sorted({key for system in systems for counts in system for key in counts})
        self.counts = [
            numpy.array([[counts[key] for key in self.keys] for counts in system], dtype=float)
            for system in systems
        ]

    def scores(self, summed: ndarray) -> ndarray:
        scores = self.scorer(dict(zip(self.keys, summed.tolist(), strict=True)))
        return numpy.array(list(scores.values()))

    def resamples(self, samples: int, seed: int) -> Iterator[ndarray]:
        """How often each record is drawn, in each draw of as many records as there are."""
        random, size = numpy.random.default_rng(seed), len(self.counts[0])
        for _ in range(samples):
            yield numpy.bincount(random.integers(size, size=size), minlength=size)

    def intervals(self, draws: list[ndarray]) -> dict[str, list[float]]:
        tail = (1 - CONFIDENCE) / 2
        bounds = numpy.quantile(draws, [tail, 1 - tail], axis=0)
        return dict(zip(self.names, bounds.T.tolist(), strict=True))
