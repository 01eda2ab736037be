"""Scores for every span of a sentence and every label."""

from collections.abc import Hashable, Sequence

import torch
from allennlp.common import Registrable
from torch import Tensor, nn
from torch.nn.functional import pad


def gather_following(vectors: Tensor, width: int) -> Tensor:
    """(batch, length, ...) to (batch, length, ..., width): each position and those after it."""
    padding = (0, 0) * (vectors.dim() - 2) + (0, width - 1)
    return pad(vectors, padding).unfold(1, width, 1)


def _make_projection(input_dim: int, hidden_dim: int) -> nn.Module:
    return nn.Sequential(nn.Linear(input_dim, hidden_dim), nn.GELU())


class SpanScorer(nn.Module, Registrable):
    """Maps (batch, length, input_dim) to (batch, length, width, num_labels).

    Entry `[b, start, w]` is the span `[start, start + w + 1)`. Spans that run past the end of
    their sentence get scores too, which mean nothing.
    """

    default_implementation = "biaffine"
    label_names: Sequence[Hashable] = ()
    """A model sets them if a label's number may change when the vocabulary grows."""

    def forward(self, states: Tensor, width: int) -> Tensor:
        raise NotImplementedError


@SpanScorer.register("biaffine")
class BiaffineSpanScorer(SpanScorer):
    """A biaffine function of a span's first and last token, registered as `biaffine`.

    # Parameters

    hidden_dim : the width to which both tokens are projected.
    """

    def __init__(self, input_dim: int, num_labels: int, hidden_dim: int = 128) -> None:
        super().__init__()
        self.first = _make_projection(input_dim, hidden_dim)
        self.last = _make_projection(input_dim, hidden_dim)
        self.weights = nn.Linear(hidden_dim, num_labels * (hidden_dim + 1))
        self._num_labels = num_labels

    def row_names(self) -> dict[str, list[Hashable]]:
        """What each row stands for, so that fine-tuning can make room for new labels."""
        size = self.weights.in_features + 1
        rows: list[Hashable] = [(label, row) for label in self._labels() for row in range(size)]
        return {"weights.weight": rows, "weights.bias": rows}

    def _labels(self) -> Sequence[Hashable]:
        return self.label_names or range(self._num_labels)

    def forward(self, states: Tensor, width: int) -> Tensor:
        # Shape: (batch, length, num_labels, hidden_dim + 1)
        first = self.weights(self.first(states)).unflatten(-1, (self._num_labels, -1))
        # Shape: (batch, length, hidden_dim + 1, width)
        last = gather_following(pad(self.last(states), (0, 1), value=1.0), width)
        return (first @ last).transpose(2, 3)


@SpanScorer.register("triaffine")
class TriaffineSpanScorer(BiaffineSpanScorer):
    """The biaffine score, plus triaffine attention over the tokens inside; registered `triaffine`.

    It follows Yuan et al. (2022), with low-rank weights and without their cross-span attention.

    # Parameters

    hidden_dim : as for `biaffine`.
    rank : the rank of the triaffine weights.
    """

    def __init__(
        self, input_dim: int, num_labels: int, hidden_dim: int = 128, rank: int = 32
    ) -> None:
        super().__init__(input_dim, num_labels, hidden_dim)
        self.factors = nn.Linear(input_dim, 3 * rank)
        # One set of weights a label for the attention, and one for the values.
        self.labels = nn.Parameter(torch.randn(2 * num_labels, rank) / rank**0.5)

    def row_names(self) -> dict[str, list[Hashable]]:
        uses = ("attention", "values")
        rows: list[Hashable] = [(use, label) for use in uses for label in self._labels()]
        return {**super().row_names(), "labels": rows}

    def forward(self, states: Tensor, width: int) -> Tensor:
        first, last, inside = self.factors(states).chunk(3, dim=-1)
        # Shape: (batch, length, rank, width)
        edges = first[..., None] * gather_following(last, width)
        # Shape: (batch, length, 2 * num_labels, rank, width)
        tokens = gather_following(inside[:, :, None] * self.labels, width)
        # Shape: (batch, length, width of the span, num_labels, token inside) each
        attention, values = torch.einsum("blrw,blcrk->blwck", edges, tokens).chunk(2, dim=3)
        outside = torch.ones(width, width, dtype=torch.bool, device=states.device).triu(1)
        attention = attention.masked_fill(outside[:, None], -torch.inf).softmax(-1)
        return super().forward(states, width) + (attention * values).sum(-1)
