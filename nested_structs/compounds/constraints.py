"""Charts in which only those trees are possible that meet some constraints."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from nested_structs.compounds.chart import IMPOSSIBLE, Chart, Place
from nested_structs.compounds.scorers import CompoundScorer, SplitScores
from nested_structs.structures.compounds import Link
from nested_structs.structures.constraints import Constraint

Constraints = Mapping[Place, Sequence[Constraint]]

# Labels that leave most of a tree open are often wrong, so there is no reward for being surer.
_LEAST_LOSS = 0.05


class ConstrainedScorer(CompoundScorer):
    """Another scorer's scores, with the splits ruled out that break a constraint."""

    def __init__(self, scorer: CompoundScorer, constraints: Constraints) -> None:
        super().__init__(scorer.grammar)
        self._scorer = scorer
        self._constraints = constraints

    def score_splits(self, encoded: Tensor, chart: Chart) -> Tensor:
        return constrain(
            self._scorer.score_splits(encoded, chart).float(), chart, self._constraints
        )


def constrain(scores: Tensor, chart: Chart, constraints: Constraints) -> Tensor:
    """Rules out the labelled splits that no tree with the constraints has.

    A tree has a bracket if none of its splits crosses it, and no join absorbs it. Tags that the
    grammar lacks are left free, for `impose_constraints` to put in.
    """
    links = tuple(chart.grammar.links)
    usable = tuple(chart.grammar.usable.tolist())
    joins = np.array([link.joins for link in links])
    barred = np.zeros(scores.shape, bool)
    for compound, place in enumerate(chart.places):
        if not constraints.get(place):
            continue
        rows, (starts, middles, ends) = chart.list_splits(compound)
        for constraint in constraints[place]:
            start, end = place.start + constraint.start, place.start + constraint.end
            crosses = (starts < start) & (start < ends) & (ends < end)
            crosses |= (start < starts) & (starts < end) & (end < ends)
            barred[rows[crosses]] = True
            barred[rows[(middles == start) & (ends == end)]] |= joins
            others = _find_other_links(constraint.types, links, usable)
            barred[rows[(starts == start) & (ends == end)]] |= others
    return scores.masked_fill(torch.from_numpy(barred).to(scores.device), IMPOSSIBLE)


@lru_cache(maxsize=256)
def _find_other_links(
    types: tuple[str, ...], links: tuple[Link, ...], usable: tuple[bool, ...]
) -> np.ndarray:
    """Marks the links that do not give these tags; or none, if a tree might then have no link."""
    wanted = Constraint(0, 0, types)
    fit = np.array([wanted.allows([*reversed(link.around), link.type]) for link in links]) & usable
    opens = any(fits and not link.joins for fits, link in zip(fit, links, strict=True))
    return ~fit if opens else np.zeros(len(links), bool)


def compute_partial_loss(scores: SplitScores, constraints: Constraints) -> Tensor:
    """Returns the negative log probability of all the trees that meet the constraints, summed."""
    chart = Chart(list(constraints), scores.scorer.grammar)
    free = scores.of(chart)
    losses = chart.log_partition(free) - chart.log_partition(constrain(free, chart, constraints))
    return losses.clamp(min=_LEAST_LOSS).sum()
