"""Sums over the paths through many small graphs at once: one graph for each printed word."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]


class BestPaths(NamedTuple):
    margins: Floats
    """For each edge, how far the best path through it falls short of its word's best."""
    edges: Ints
    """The edges of each word's best path, in order."""
    into: Ints
    """For each state, the last edge of the best path to it, or -1."""
    out_of: Ints
    """For each state, the first edge of the best path on from it, or -1."""


class Graph:
    """Edges between numbered states. A path's weight is the sum of its edges' weights.

    Word `w` has the states from `first[w]` to `last[w]`, and every edge leads to a later one.
    """

    def __init__(self, source: Ints, target: Ints, word: Ints, first: Ints, last: Ints) -> None:
        self.source, self.target, self.word = source, target, word
        self.first, self.last = first, last
        # One step handles the edges that leave the nth state of every word.
        steps = source - first[word]
        order = np.argsort(steps.astype(np.min_scalar_type(steps.max())), kind="stable")
        bounds = [0, *(np.flatnonzero(np.diff(steps[order])) + 1).tolist(), len(order)]
        self._order, self._ends = order, (source[order], target[order])
        self._steps = [slice(*pair) for pair in pairwise(bounds)]

    def select(self, edges: Ints) -> "Graph":
        """The graph of these edges, which may repeat."""
        return Graph(
            self.source[edges], self.target[edges], self.word[edges], self.first, self.last
        )

    def marginals(self, weights: Floats) -> tuple[Floats, Floats]:
        """Each edge's probability, and each word's `log_totals`."""
        forward, backward = self._forward(weights), self._backward(weights)
        totals = forward[self.last]
        through = forward[self.source] + weights + backward[self.target]
        return np.exp(through - totals[self.word]), totals

    def log_totals(self, weights: Floats) -> Floats:
        """For each word, the log of the sum of exp(weight) over its paths."""
        return self._forward(weights)[self.last]

    def best(self, weights: Floats) -> BestPaths:
        forward, backward = self._forward(weights, np.maximum), self._backward(weights, np.maximum)
        reaching, leaving = forward[self.source] + weights, backward[self.target] + weights
        into = _find_edge(self.target, reaching == forward[self.target], len(forward))
        out_of = _find_edge(self.source, leaving == backward[self.source], len(forward))
        found, edges = [], into[self.last]
        while len(edges := edges[edges >= 0]):
            found.append(edges)
            edges = into[self.source[edges]]
        edges = np.concatenate(found)
        margins = forward[self.last][self.word] - reaching - backward[self.target]
        margins[edges] = 0
        return BestPaths(margins, edges[np.argsort(self.source[edges])], into, out_of)

    def k_best(self, weights: Floats, k: int) -> Iterator[list[list[int]]]:
        """Each word's best paths, the best first."""
        backward = self._backward(weights, np.maximum)
        leaving = weights + backward[self.target]
        exits = defaultdict(list)
        for edge in np.flatnonzero(np.isfinite(leaving)).tolist():
            source = int(self.source[edge])
            exits[source].append((backward[source] - leaving[edge], edge, int(self.target[edge])))
        for first, last in zip(self.first.tolist(), self.last.tolist(), strict=True):
            yield list(islice(_yield_in_order(exits, first, last), k))

    def _forward(self, weights: Floats, add: np.ufunc = np.logaddexp) -> Floats:
        return self._sweep(weights, add, self.first, *self._ends, self._steps)

    def _backward(self, weights: Floats, add: np.ufunc = np.logaddexp) -> Floats:
        return self._sweep(weights, add, self.last, *self._ends[::-1], self._steps[::-1])

    def _sweep(
        self, weights: Floats, add: np.ufunc, seeds: Ints, old: Ints, new: Ints, steps: list[slice]
    ) -> Floats:
        sums = np.full(self.last[-1] + 2, -np.inf)
        sums[seeds] = 0
        weights = weights[self._order]
        for step in steps:
            add.at(sums, new[step], sums[old[step]] + weights[step])
        return sums


def _find_edge(states: Ints, is_best: Flags, size: int) -> Ints:
    edges = np.full(size, -1)
    edges[states[is_best]] = np.flatnonzero(is_best)
    return edges


def _yield_in_order(
    exits: dict[int, list[tuple[float, int, int]]], first: int, last: int
) -> Iterator[list[int]]:
    """An exit has what taking it loses against the best way on, its edge, and its target."""
    # What a path has lost, its last state, and the number of its last step.
    queue: list[tuple[float, int, int]] = [(0.0, -first, -1)]
    steps: list[tuple[int, int]] = []  # An edge, and the step before it.
    while queue:
        # Among equals the furthest goes first, so that ties cannot make the search wide.
        lost, state, step = heapq.heappop(queue)
        for loss, edge, target in exits[-state]:
            heapq.heappush(queue, (lost + loss, -target, len(steps)))
            steps.append((edge, step))
        if -state == last:
            path = []
            while step >= 0:
                edge, step = steps[step]
                path.append(edge)
            yield path[::-1]
