"""An exact CKY chart over all the compounds of a batch at once.

Spans and splits lie in flat arrays, narrowest first, so there is no padding and plain words cost
nothing. A tree's score is the sum of its splits' scores, each with one link.
"""

import heapq
import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from nested_structs.compounds.links import LinkGrammar
from nested_structs.structures.compounds import Split

IMPOSSIBLE = -1e9
"""Stands for minus infinity, whose gradients would be NaN."""

# With so many splits to a compound, a search down the chart is faster than its gradient.
_SPLITS_WORTH_A_SEARCH = 1000

Reduction = Callable[[Tensor, int], Tensor]


class Place(NamedTuple):
    """Where a compound is: its sentence in the batch, and its tokens `[start, end)`."""

    sentence: int
    start: int
    end: int


class Parse(NamedTuple):
    """A tree's splits, and its score."""

    splits: list[Split]
    score: float


def _maximum(scores: Tensor, dim: int) -> Tensor:
    # Unlike `amax`, this sends the whole gradient to one of several equal scores.
    return scores.max(dim).values


def _log_sum(scores: Tensor, dim: int) -> Tensor:
    # As `logsumexp`, whose `exp` is some 25 times slower than `exp2` on impossible scores.
    most = scores.detach().amax(dim, keepdim=True)
    return (scores - most).mul_(math.log2(math.e)).exp2().sum(dim).log() + most.squeeze(dim)


def _enumerate_groups(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each member of groups with these sizes: its group, and its position there."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    return groups, np.arange(len(groups)) - (np.cumsum(sizes) - sizes)[groups]


class Chart:
    """Every span and split of some compounds.

    Span 0 stands for any single component. Scores have the shape (splits, links).
    """

    # Gradients read the trees off the chart, so its indices must be ordinary tensors.
    @torch.inference_mode(False)
    def __init__(self, places: Sequence[Place], grammar: LinkGrammar) -> None:
        self.places = places
        self.grammar = grammar
        sentences, starts, ends = np.array(places, dtype=np.int64).reshape(-1, 3).T
        lengths = ends - starts
        widths = np.arange(lengths.max(initial=1) + 1)[:, None]
        # Shape: (widths, compounds)
        span_counts = np.maximum(lengths - widths + 1, 0) * (widths >= 2)
        self._first_spans = 1 + (span_counts.cumsum() - span_counts.ravel()).reshape(
            span_counts.shape
        )
        self._spans_by_width = span_counts.sum(1).tolist()[2:]

        # Shape: (spans - 1,)
        cells, span_starts = _enumerate_groups(span_counts.ravel())
        span_widths, span_compounds = np.divmod(cells, max(len(places), 1))
        self._first_splits = np.concatenate([[0, 0], np.cumsum(span_widths - 1)]).tolist()
        # Shape: (splits,)
        spans, split_points = _enumerate_groups(span_widths - 1)
        compounds, start = span_compounds[spans], span_starts[spans]
        middle, end = start + split_points + 1, start + span_widths[spans]
        self._table = np.stack([compounds, *(starts[compounds] + (start, middle, end))], axis=1)

        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(grammar.usable.device)

        def span_between(first: np.ndarray, last: np.ndarray) -> Tensor:
            number = self._first_spans[last - first, compounds] + first
            return tensor(np.where(last - first > 1, number, 0))

        # Shape: (components,). Where each component is in the batch.
        owners, positions = _enumerate_groups(lengths)
        self.sentence = tensor(sentences[owners])
        self.token = tensor(starts[owners] + positions)
        # Shape: (joints,), the component before each; and (components,), the joint after each.
        self.before_joint = tensor(np.flatnonzero(positions < lengths[owners] - 1))
        self.joint_after = tensor(np.arange(len(owners)) - owners)
        # Shape: (splits,). The components at the edges of each split's children.
        offset = (np.cumsum(lengths) - lengths)[compounds]
        self.left_first, self.left_last = tensor(offset + start), tensor(offset + middle - 1)
        self.right_first, self.right_last = tensor(offset + middle), tensor(offset + end - 1)
        # Shape: (arcs,). Each two components of a compound are a span's ends, and make an arc.
        dependents = (np.cumsum(lengths) - lengths)[span_compounds] + span_starts
        self.dependent, self.head = tensor(dependents), tensor(dependents + span_widths - 1)
        # Shape: (splits,). Splits that differ only in their start make the same arc.
        self.arc = span_between(middle - 1, end) - 1
        self.compound = tensor(compounds)
        self._span = tensor(spans + 1)
        self._left, self._right = span_between(start, middle), span_between(middle, end)
        # Shape: (compounds,)
        self._roots = tensor(self._first_spans[lengths, np.arange(len(places))])

    def span_number(self, compound: int, start: int, end: int) -> int:
        """The row of tokens `[start, end)` in `span_marginals`."""
        return int(self._first_spans[end - start, compound]) + start - self.places[compound].start

    def list_splits(self, compound: int) -> tuple[np.ndarray, np.ndarray]:
        """A compound's rows of the scores; and their starts, middles and ends, as (3, splits)."""
        rows = np.flatnonzero(self._table[:, 0] == compound)
        return rows, self._table[rows, 1:].T

    def log_partition(self, scores: Tensor) -> Tensor:
        """For each compound, the log of the sum of all its trees' exponentiated scores."""
        return self._inside(scores, _log_sum)[0]

    def span_marginals(self, scores: Tensor) -> tuple[Tensor, Tensor]:
        """The log partitions, and how likely each bracket is, in the shape (spans, types)."""
        log_partition, marginals = self._compute_shares(scores, _log_sum)
        # Shape: (spans, links). How likely a link is to split a span, and to have it on its right.
        splits, takes = (
            marginals.new_zeros(1 + sum(self._spans_by_width), marginals.size(1)).index_add_(
                0, spans, marginals
            )
            for spans in (self._span, self._right)
        )
        brackets = splits @ self.grammar.makes.to(splits) - takes @ self.grammar.absorbs.to(takes)
        return log_partition, brackets.clamp(0, 1)

    def best(self, scores: Tensor) -> list[Parse]:
        """Each compound's best tree."""
        if len(scores) > _SPLITS_WORTH_A_SEARCH * len(self.places):
            return [best for [best] in self.k_best(scores, [1] * len(self.places))]
        best_scores, chosen = self._compute_shares(scores, _maximum)
        parses = [Parse([], score) for score in best_scores.tolist()]
        rows = chosen.sum(1).nonzero().squeeze(1)
        numbers, links = rows.tolist(), chosen[rows].argmax(1).tolist()
        for (compound, *split_point), link in zip(
            self._table[numbers].tolist(), links, strict=True
        ):
            parses[compound].splits.append(
                Split(split_point[0], split_point[1], split_point[2], self.grammar.links[link])
            )
        return parses

    def k_best(self, scores: Tensor, ks: Sequence[int]) -> list[list[Parse]]:
        """Each compound's `k` best trees, or as many as it has, best first."""
        best_scores, completions = self._inside(scores.detach(), torch.amax)
        search = _Search(self, torch.cat(completions).cpu(), max(ks))
        roots = zip(self._roots.tolist(), best_scores.tolist(), ks, strict=True)
        return [search.run(root, best_score, k) for root, best_score, k in roots]

    def _inside(self, scores: Tensor, reduce: Reduction) -> tuple[Tensor, list[Tensor]]:
        """Each compound's total, and each split's with all below it, one width after another."""
        grammar = self.grammar
        unusable = (~grammar.usable).to(scores) * IMPOSSIBLE
        # Shape: (spans so far,). The sum is zero, and keeps an empty chart in the autograd graph.
        totals = scores[:0].sum().view(1)
        # Shape: (spans so far, links). What a span is worth as the right child of each link.
        as_right_child = grammar.joins.to(scores)[None] * IMPOSSIBLE + unusable
        # Shape: (joining links,). Only these care how their right child is split.
        joining = grammar.joining
        opener, joiner = grammar.opener[joining], grammar.joiner[joining]
        sizes = [count * split_points for split_points, count in enumerate(self._spans_by_width, 1)]
        by_width = (
            tensor.split(sizes) if sizes else () for tensor in (scores, self._left, self._right)
        )
        completions = []
        for split_points, (own, left, right) in enumerate(zip(*by_width, strict=True), 1):
            # Shape: (splits of this width, links)
            completion = (own + totals[left, None]).add_(as_right_child.index_select(0, right))
            # Shape: (spans of this width, links)
            by_link = (
                reduce(completion.view(-1, split_points, own.size(1)), 1)
                if split_points > 1
                else completion
            )
            total = reduce(by_link, 1)
            opened = by_link.index_select(1, opener)
            joined = by_link.index_select(1, joiner).masked_fill(joiner == opener, IMPOSSIBLE)
            absorbable = reduce(torch.stack([opened, joined]), 0)
            totals = torch.cat([totals, total])
            worth = (total[:, None] + unusable).index_copy_(1, joining, absorbable)
            as_right_child = torch.cat([as_right_child, worth])
            completions.append(completion)
        return totals[self._roots], completions

    def _compute_shares(self, scores: Tensor, reduce: Reduction) -> tuple[Tensor, Tensor]:
        """The totals, and each labelled split's share in them: a marginal, or 1 if it is best."""
        with torch.inference_mode(False), torch.enable_grad():
            scores = (scores.clone() if scores.is_inference() else scores.detach()).requires_grad_()
            totals, _ = self._inside(scores, reduce)
            return totals.detach(), torch.autograd.grad(totals.sum(), scores)[0]


# A list as nested pairs of its first item and the rest, so that trees share what they agree on.
_Chain = tuple[Any, "_Chain"] | None
_ANY_LINK = -1


class _Search:
    """Finds trees in order in a filled chart, each for the cost of its own splits.

    A tree takes the best option for each span, but where it departs from a tree found before. At
    every span after that, the next option is queued as a further departure.
    """

    def __init__(self, chart: Chart, completions: Tensor, most: int) -> None:
        self._chart = chart
        self._completions = completions
        self._most = most
        self._children = torch.stack([chart._left, chart._right], dim=1).cpu().numpy()
        self._links = chart.grammar.links

    def run(self, root: int, best_score: float, k: int) -> list[Parse]:
        options, choice = cache(self._list_options), cache(self._decode_option)
        parses: list[Parse] = []
        ties = count()
        # A departure's loss to the best tree, its turn, its rank, open spans, and splits made.
        queue: list[tuple[float, int, int, _Chain, _Chain]] = [
            (0.0, next(ties), 0, ((root, _ANY_LINK), None), None)
        ]
        while queue and len(parses) < k:
            loss, _, rank, pending, made = heapq.heappop(queue)
            while pending:
                (span, absorber), others = pending
                values, indices = options(span, absorber)
                if rank + 1 < len(values):
                    more = values.item(rank) - values.item(rank + 1)
                    heapq.heappush(queue, (loss + more, next(ties), rank + 1, pending, made))
                split, children = choice(span, indices.item(rank))
                rank, pending, made = 0, others, (split, made)
                for child in children:
                    pending = child, pending
            splits = []
            while made:
                split, made = made
                splits.append(split)
            parses.append(Parse(splits[::-1], best_score - loss))
        return parses

    def _list_options(self, span: int, absorber: int) -> tuple[np.ndarray, np.ndarray]:
        """The best ways to split a span that a link may absorb: their scores, and their numbers."""
        first, last = self._chart._first_splits[span : span + 2]
        scores = self._completions[first:last]
        if absorber != _ANY_LINK:
            refused = [not self._links[absorber].can_absorb(link) for link in self._links]
            scores = scores.masked_fill(torch.tensor(refused, device="cpu"), IMPOSSIBLE)
        best = scores.flatten().topk(min(self._most, scores.numel()))
        values, indices = best.values.numpy(), best.indices.numpy()
        return values[values > IMPOSSIBLE / 2], indices

    def _decode_option(self, span: int, option: int) -> tuple[Split, list[tuple[int, int]]]:
        """An option's split, and the spans below it, each with any link that absorbs it."""
        split_point, number = divmod(option, len(self._links))
        row, link = self._chart._first_splits[span] + split_point, self._links[number]
        _, start, middle, end = self._chart._table[row].tolist()
        left, right = self._children[row].tolist()
        children = [(right, number if link.joins else _ANY_LINK), (left, _ANY_LINK)]
        return Split(start, middle, end, link), [child for child in children if child[0]]
