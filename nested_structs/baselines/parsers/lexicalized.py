"""The latent lexicalised constituency parser of Lou et al. (2022)."""

from functools import partial
from typing import NamedTuple, Optional

import torch
from torch import Tensor, nn

from nested_structs.baselines.parsers.charts import (
    Reduction,
    compute_shares,
    force_root,
    lexicalized_inside,
    make_gold_labels,
    mask_unobserved,
    maximum,
)
from nested_structs.baselines.parsers.parser import (
    NO_LABEL,
    Sequences,
    SpanParser,
    Spans,
    flatten_spans,
    group_by_sequence,
    make_feedforward,
)
from nested_structs.baselines.span_scorers import BiaffineSpanScorer


class _Scores(NamedTuple):
    spans: Tensor
    """Shape: (batch, start, extent, 2). For a latent span, and for one that has some label."""
    arcs: Tensor
    """Shape: (batch, dependent, head)."""
    factors: Tensor
    """Shape: (batch, length, 3, hidden_dim). A word as a span's first, last and head word."""


@SpanParser.register("lexicalized")
class LexicalizedParser(SpanParser):
    """Parses into a tree whose spans have latent heads, then labels. Registered as `lexicalized`.

    A span's score is the marginal of its having a label, times the probability of its label.

    # Parameters

    hidden_dim : the width of the span, arc and label scorers.
    head_penalty : what training takes off a tree for each gold span whose head also heads its
        parent, so that nested spans come to have heads of their own.
    """

    max_length = 160
    degree = 4

    def __init__(
        self, input_dim: int, num_labels: int, hidden_dim: int = 128, head_penalty: float = 0.4
    ) -> None:
        super().__init__()
        self.spans = BiaffineSpanScorer(input_dim, 2, hidden_dim)
        self.dependents = make_feedforward(input_dim, hidden_dim, hidden_dim)
        self.heads = make_feedforward(input_dim, hidden_dim, hidden_dim)
        self.factors = nn.Linear(input_dim, 3 * hidden_dim)
        self.labels = nn.Linear(hidden_dim, num_labels - 1)
        self._head_penalty = head_penalty

    def score(self, sequences: Sequences) -> _Scores:
        states = sequences.states
        arcs = self.dependents(states) @ self.heads(states).transpose(1, 2)
        # Around 1, a product of three factors has terms in one and in two of them as well.
        factors = 1 + self.factors(states).unflatten(-1, (3, -1))
        return _Scores(self.spans(states, states.size(1)).float(), arcs.float(), factors)

    def loss(self, scores: _Scores, lengths: list[int], gold: Spans) -> Tensor:
        length, device = max(lengths), scores.arcs.device
        is_gold = make_gold_labels(gold, length, device) != NO_LABEL
        of_all, _ = _compute_log_partition(scores.spans.logsumexp(-1), scores.arcs, lengths)
        # With the penalised trees as a fixed target, the gradient of the divergence from them and
        # that of the gold's likelihood add up to the gradient of this one total.
        of_gold, marginals = _compute_log_partition(
            mask_unobserved(scores.spans, is_gold.long(), gold),
            scores.arcs,
            lengths,
            passing_on=is_gold * -self._head_penalty,
        )
        # A label's loss is its mean over the span's possible heads.
        rows, starts, ends, labels = flatten_spans(gold, device)[..., None]
        offsets = torch.arange(length, device=device)
        heads = (starts + offsets).clamp(max=length - 1)
        log_chances = self._label(scores.factors, rows, starts, ends, heads)
        right = log_chances.gather(2, (labels - 1)[..., None].expand(-1, length, 1))[..., 0]
        expected = marginals[rows, starts, ends - starts - 1, offsets] * right
        return (of_all - of_gold).sum() - expected.sum()

    def decode(self, scores: _Scores, lengths: list[int], rooted: bool) -> Spans:
        spans = force_root(scores.spans, lengths) if rooted else scores.spans
        (best, has_label), total = spans.max(-1), spans.logsumexp(-1)
        _, (in_tree, _) = _fill_chart(best, scores.arcs, lengths, maximum)
        _, (marginals, _) = _fill_chart(total, scores.arcs, lengths, torch.logsumexp)
        rows, starts, extents, heads = (in_tree * has_label[..., None]).nonzero(as_tuple=True)
        nodes, ends = (rows, starts, extents), starts + extents + 1
        log_chances, labels = self._label(scores.factors, rows, starts, ends, starts + heads).max(1)
        chances = marginals[nodes].sum(-1) * ((best - total)[nodes] + log_chances).exp()
        return group_by_sequence(len(lengths), rows, starts, ends, labels + 1, chances)

    def _label(
        self, factors: Tensor, rows: Tensor, starts: Tensor, ends: Tensor, heads: Tensor
    ) -> Tensor:
        """The log probabilities of the labels from 1 on, by a triaffine function of low rank."""
        first, last, head = factors.unbind(2)
        product = first[rows, starts] * last[rows, ends - 1] * head[rows, heads]
        return self.labels(product).float().log_softmax(-1)


def _fill_chart(
    spans: Tensor,
    arcs: Tensor,
    lengths: list[int],
    reduce: Reduction,
    passing_on: Optional[Tensor] = None,
) -> tuple[Tensor, tuple[Tensor, ...]]:
    """The totals, and the shares of the (batch, start, extent, head) spans and of the arcs."""
    chart = partial(lexicalized_inside, lengths=lengths, reduce=reduce, passing_on=passing_on)
    return compute_shares(chart, spans[..., None].expand(-1, -1, -1, max(lengths)), arcs)


def _compute_log_partition(
    spans: Tensor, arcs: Tensor, lengths: list[int], passing_on: Optional[Tensor] = None
) -> tuple[Tensor, Tensor]:
    """The log partitions, and the marginals of the spans with each head.

    The marginals are the partitions' gradient, so the chart is freed now, not after the batch.
    """
    totals, (of_spans, of_arcs) = _fill_chart(spans, arcs, lengths, torch.logsumexp, passing_on)
    slope = of_spans.sum(-1) * (spans - spans.detach()) + of_arcs * (arcs - arcs.detach())
    return totals + slope.sum((1, 2)), of_spans
