"""The partially observed TreeCRF of Fu et al. (2021)."""

from functools import partial

import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError
from torch import Tensor

from nested_structs.baselines.parsers.charts import (
    compute_shares,
    force_root,
    inside,
    make_gold_labels,
    mask_unobserved,
    maximum,
)
from nested_structs.baselines.parsers.parser import Sequences, SpanParser, Spans, group_by_sequence
from nested_structs.baselines.span_scorers import BiaffineSpanScorer, SpanScorer, gather_following


@SpanParser.register("tree_crf")
class PartiallyObservedTreeCrf(SpanParser):
    """The gold spans are the observed nodes of a binary tree. Registered as `tree_crf`.

    The other nodes are latent, and have no label. A span's score is its marginal with its label.

    # Parameters

    scorer : `biaffine`, as in the paper, or `triaffine`.
    normalize : whether a sequence's scores are brought to a mean of 0 and a variance of 1.
    smoothing : the weight that training leaves to a span that crosses a gold one.
    """

    has_mean = True
    max_length = 512
    degree = 3

    def __init__(
        self,
        input_dim: int,
        num_labels: int,
        scorer: Lazy[SpanScorer] = Lazy(BiaffineSpanScorer),
        normalize: bool = True,
        smoothing: float = 0.01,
    ) -> None:
        super().__init__()
        if not 0 <= smoothing < 1:
            raise ConfigurationError(f"`smoothing` must be from 0 to below 1, not {smoothing}.")
        self.scorer = scorer.construct(input_dim=input_dim, num_labels=num_labels)
        self._normalize = normalize
        self._smoothing = smoothing

    def score(self, sequences: Sequences) -> Tensor:
        """Shape: (batch, start, extent, labels)."""
        length = max(sequences.lengths)
        scores = self.scorer(sequences.states, length).float()
        if not self._normalize:
            return scores
        is_span = gather_following(sequences.mask, length)[..., None]
        weights = is_span / (is_span.sum((1, 2), keepdim=True) * scores.size(-1))
        centred = scores - (weights * scores).sum((1, 2, 3), keepdim=True)
        return centred * ((weights * centred**2).sum((1, 2, 3), keepdim=True) + 1e-6).rsqrt()

    def loss(self, scores: Tensor, lengths: list[int], gold: Spans) -> Tensor:
        labels = make_gold_labels(gold, max(lengths), scores.device)
        both = torch.cat(
            [scores.logsumexp(-1), mask_unobserved(scores, labels, gold, self._smoothing)]
        )
        of_all, of_gold = inside(both, lengths * 2, torch.logsumexp).chunk(2)
        return (of_all - of_gold).sum()

    def decode(self, scores: Tensor, lengths: list[int], rooted: bool) -> Spans:
        scores = force_root(scores, lengths) if rooted else scores
        (best, labels), total = scores.max(-1), scores.logsumexp(-1)
        chart = partial(inside, lengths=lengths)
        _, [in_tree] = compute_shares(partial(chart, reduce=maximum), best)
        _, [marginals] = compute_shares(partial(chart, reduce=torch.logsumexp), total)
        rows, starts, extents = nodes = in_tree.nonzero(as_tuple=True)
        chances = marginals[nodes] * (best - total)[nodes].exp()
        return group_by_sequence(
            len(lengths), rows, starts, starts + extents + 1, labels[nodes], chances
        )
