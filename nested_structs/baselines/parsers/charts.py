"""Inside algorithms over the binary trees of padded sequences, and what constrains them.

As in `SpanScorer`, entry `[b, start, extent]` is the span `[start, start + extent + 1)`. Entries
past a sequence's end are in none of its trees. Single words are spans too.
"""

import math
from collections.abc import Callable
from typing import Optional

import torch
from torch import Tensor

from nested_structs.baselines.parsers.parser import (
    NO_LABEL,
    Spans,
    flatten_spans,
    make_integers,
    pad_spans,
)

IMPOSSIBLE = -1e9
"""Stands for minus infinity, whose gradients would be NaN."""

Reduction = Callable[[Tensor, int], Tensor]
"""`torch.logsumexp` sums over structures, and `maximum` takes the best."""


def maximum(scores: Tensor, dim: int) -> Tensor:
    """Unlike `amax`, this sends the whole gradient to one of several equal scores."""
    return scores.max(dim).values


def compute_shares(
    inside: Callable[..., Tensor], *scores: Tensor
) -> tuple[Tensor, tuple[Tensor, ...]]:
    """The totals, and each score's share in them: a marginal, or 1 if it is in the best structure.

    Both are constants, in any mode of autograd.
    """
    with torch.inference_mode(False), torch.enable_grad():
        leaves = [(s.clone() if s.is_inference() else s.detach()).requires_grad_() for s in scores]
        totals = inside(*leaves)
        return totals.detach(), torch.autograd.grad(totals.sum(), leaves)


class _Children:
    """The children of each split of the spans of one width, as the width grows."""

    def __init__(self, words: Tensor) -> None:
        # Shape: (batch, spans, splits, ...)
        self._left, self._right = words[:, :-1, None], words[:, 1:, None]

    def join(self, reduce: Reduction) -> Tensor:
        """Shape: (batch, spans, ...). What each span's children are worth, over its splits."""
        return reduce(self._left + self._right, 2)

    def widen(self, spans: Tensor) -> None:
        """Takes the worth of the spans that were last joined, and moves to the next width."""
        self._left = torch.cat([self._left[:, :-1], spans[:, :-1, None]], 2)
        self._right = torch.cat([spans[:, 1:, None], self._right[:, 1:]], 2)


def inside(spans: Tensor, lengths: list[int], reduce: Reduction) -> Tensor:
    """Each sequence's total over its trees, from (batch, start, extent) scores. It takes n³."""
    words, *wider = spans.unbind(2)
    children, wholes = _Children(words), [words[:, 0]]
    for extent, own in enumerate(wider, 1):
        totals = own[:, :-extent] + children.join(reduce)
        children.widen(totals)
        wholes.append(totals[:, 0])
    return _select_at_length(wholes, lengths)


def lexicalized_inside(
    spans: Tensor,
    arcs: Tensor,
    lengths: list[int],
    reduce: Reduction,
    passing_on: Optional[Tensor] = None,
) -> Tensor:
    """Each sequence's total over trees in which a span has one child's head (Eisner and Satta).

    It takes n⁴.

    # Parameters

    spans : (batch, start, extent, head), where the head counts from the span's start.
    arcs : (batch, dependent, head). The diagonal scores a word as the head of the whole.
    passing_on : (batch, start, extent). Added for a span whose head is its parent's too.
    """
    batch_size, length, _ = arcs.shape
    positions, roots = torch.arange(length, device=arcs.device), arcs.diagonal(dim1=1, dim2=2)
    children, wholes = None, []
    for width, own in enumerate(spans.unbind(2), 1):
        count = length - width + 1
        # Shape: (spans, width)
        words = positions[:count, None] + positions[:width]
        heads = words.expand(batch_size, -1, -1)
        # Shape: (batch, spans, width). A span's worth with each of its words as its head.
        headed = own[:, :count, :width]
        if children is not None:
            headed = headed + children.join(reduce).gather(2, heads)
        wholes.append(reduce(headed[:, 0] + roots[:, :width], 1))
        # Shape: (batch, spans, length). Its worth under a parent with each word as the head: a word
        # outside takes the span's head as a dependent, and a word inside is that head.
        outgoing = arcs.index_select(1, words.flatten()).view(batch_size, count, width, length)
        attached = reduce(headed[..., None] + outgoing, 2)
        if passing_on is not None:
            headed = headed + passing_on[:, :count, width - 1, None]
        worth = attached.scatter(2, heads, headed)
        if children is None:
            children = _Children(worth)
        else:
            children.widen(worth)
    return _select_at_length(wholes, lengths)


def _select_at_length(wholes: list[Tensor], lengths: list[int]) -> Tensor:
    extents = make_integers(lengths, wholes[0].device)[:, None] - 1
    return torch.stack(wholes, 1).gather(1, extents)[:, 0]


def make_gold_labels(gold: Spans, length: int, device: torch.device) -> Tensor:
    """Shape: (batch, start, extent)."""
    rows, starts, ends, labels = flatten_spans(gold, device)
    table = torch.full((len(gold), length, length), NO_LABEL, device=device)
    return table.index_put_((rows, starts, ends - starts - 1), labels)


def mask_unobserved(scores: Tensor, labels: Tensor, gold: Spans, smoothing: float = 0.0) -> Tensor:
    """Span scores under which `inside` sums the trees that hold the gold spans and no others.

    `scores` are (batch, start, extent, labels), and each span takes its one of `labels`. A span
    that crosses a gold one is rejected: it keeps `smoothing` times its weight, with any label.
    """
    positions = torch.arange(scores.size(1), device=scores.device)
    # Shape: (batch, start, extent, gold spans), by broadcasting
    start, end = positions[:, None, None], (positions[:, None] + positions + 1)[..., None]
    first, last, _ = pad_spans(gold, scores.device)[:, :, None, None]
    from_left = (start < first) & (first < end) & (end < last)
    from_right = (first < start) & (start < last) & (last < end)
    rejected = scores.logsumexp(-1) + (math.log(smoothing) if smoothing else IMPOSSIBLE)
    kept = scores.gather(-1, labels[..., None])[..., 0]
    return torch.where((from_left | from_right).any(-1), rejected, kept)


def force_root(scores: Tensor, lengths: list[int]) -> Tensor:
    """(batch, start, extent, labels) scores that give the whole a label, and no word within one."""
    rows, extents = make_integers([*enumerate(n - 1 for n in lengths)], scores.device).T
    allowed = scores.clone()
    allowed[:, :, 0, NO_LABEL + 1 :] = IMPOSSIBLE
    allowed[rows, 0, extents] = scores[rows, 0, extents]
    allowed[rows, 0, extents, NO_LABEL] += IMPOSSIBLE
    return allowed
