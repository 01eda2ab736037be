"""The boundary proposer: which tokens start an entity."""

import torch
from allennlp.common import FromParams
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits


class BoundaryProposer(nn.Module, FromParams):
    """A token-wise classifier (Eq. 5), trained with a focal loss (Eq. 6).

    # Parameters

    hidden_dim : the width of the classifier's hidden layer.
    focal_alpha : the weight of boundaries in the loss; other tokens weigh `1 - focal_alpha`.
    focal_gamma : the exponent that turns the loss away from easy tokens.
    candidate_scale : λ. Training gives the builder this many candidates for each gold boundary.
    min_candidates : the floor on that number, so that sentences without entities teach it too.
    threshold : the probability above which a token is a candidate in prediction.
    by_type : whether each of the `num_types` types has a logit, of which the highest counts. Only
        then does a record that is complete for some types teach what is no boundary.
    """

    def __init__(
        self,
        input_dim: int,
        hidden_dim: int = 128,
        focal_alpha: float = 0.9,
        focal_gamma: float = 2.0,
        candidate_scale: float = 5.0,
        min_candidates: int = 3,
        threshold: float = 0.5,
        by_type: bool = False,
        num_types: int = 1,
    ) -> None:
        super().__init__()
        outputs = num_types if by_type else 1
        self.classifier = nn.Sequential(
            nn.Linear(input_dim, hidden_dim), nn.ReLU(), nn.Linear(hidden_dim, outputs)
        )
        self.by_type = by_type
        self._alpha = focal_alpha
        self._gamma = focal_gamma
        self._candidate_scale = candidate_scale
        self._min_candidates = min_candidates
        self._threshold = threshold

    def forward(self, states: Tensor) -> Tensor:
        """(batch, length, input_dim) to logits (batch, length), or (batch, length, types)."""
        logits = self.classifier(states).float()
        return logits if self.by_type else logits.squeeze(-1)

    def loss(self, logits: Tensor, gold: Tensor, mask: Tensor) -> Tensor:
        """The focal loss, summed over a sentence and averaged over the batch."""
        surprise = binary_cross_entropy_with_logits(logits, gold.float(), reduction="none")
        doubt = torch.where(gold, -logits, logits).sigmoid()
        weights = self._alpha * gold + (1 - self._alpha) * (mask & ~gold)
        return (weights * doubt**self._gamma * surprise).sum() / len(logits)

    def candidates(self, logits: Tensor, mask: Tensor) -> Tensor:
        """The candidates in prediction, as a mask. No sentence affects another."""
        return (self._take_highest(logits).sigmoid() > self._threshold) & mask

    def choose_training_candidates(self, logits: Tensor, gold: Tensor, mask: Tensor) -> Tensor:
        """The gold boundaries and the best-scoring other tokens of each sentence, as a mask."""
        wanted = (self._candidate_scale * gold.sum(1, keepdim=True)).clamp(min=self._min_candidates)
        priority = self._take_highest(logits.detach())
        priority = priority.masked_fill(gold, torch.inf).masked_fill(~mask, -torch.inf)
        rank = priority.argsort(dim=1, descending=True).argsort(dim=1)
        return gold | (rank < wanted) & mask

    def _take_highest(self, logits: Tensor) -> Tensor:
        return logits.amax(-1) if self.by_type else logits
