"""The hypergraph builder: from a boundary, tag the following tokens until the first O."""

import logging
from collections.abc import Sequence
from typing import NamedTuple, Optional

import torch
from allennlp.common import FromParams
from allennlp.common.checks import ConfigurationError
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, one_hot
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

from nested_structs.compat.host_copies import on_host, to_device
from nested_structs.nn.encoders import SteppedLstm
from nested_structs.nn.model import mean

logger = logging.getLogger(__name__)

OUTSIDE_ID = 0
PADDING_ID = -1
_NEVER = -1e4  # A finite logarithm of 0, whose gradient is not NaN.
_LOSSES = ("one_versus_rest", "cross_entropy")


# An LSTM's hidden state and cell, in the shape (candidates, hidden_dim) each.
Memory = tuple[Tensor, Tensor]


class _Tagger(NamedTuple):
    """A builder with its inputs, which have the shape (tokens, input_dim)."""

    builder: "HypergraphBuilder"
    states: Tensor
    boundaries: Optional[Tensor]

    def memory(self, starts: Tensor) -> Memory:
        if self.boundaries is None:
            first = self.states.new_zeros(len(starts), self.builder.lstm.hidden_size)
        else:
            first = self.builder.projection(self.boundaries.index_select(0, starts))
        return first, first

    def along(self, starts: Tensor, positions: PackedSequence) -> Tensor:
        inputs = positions._replace(data=self.states.index_select(0, positions.data))
        hidden, _ = self.builder.lstm(inputs, tuple(state[None] for state in self.memory(starts)))
        return self.builder.tagger(self.builder.dropout(hidden.data)).float()

    def step(self, positions: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        memory = self.builder.lstm.step(self.states.index_select(0, positions), *memory)
        return self.builder.tagger(memory[0]).float(), memory


class TagScores:
    """The logits of each tag, for any start and any token from there on.

    All of them would cost the square of a sentence's length, so they are computed when they are
    asked for. Tokens are flattened over the batch, and `starts` and `positions` index them.
    """

    def __init__(self, taggers: Sequence[_Tagger]) -> None:
        self._taggers = taggers

    @staticmethod
    def mean(scores: Sequence["TagScores"]) -> "TagScores":
        return TagScores([tagger for member in scores for tagger in member._taggers])

    def along(self, starts: Tensor, lengths: Tensor) -> Tensor:
        """Shape: (starts, longest, num_tags). The first `lengths` tokens from each start."""
        lengths = on_host(lengths)
        positions = starts[:, None] + torch.arange(int(lengths.max()), device=starts.device)
        # Indices are packed before any vector is gathered, so that padding costs nothing.
        packed = pack_padded_sequence(positions, lengths, True, enforce_sorted=False)
        logits = mean([tagger.along(starts, packed) for tagger in self._taggers])
        # Given the order, torch would read it back from the device.
        by_length, _ = pad_packed_sequence(PackedSequence(logits, packed.batch_sizes), True)
        return by_length.index_select(0, packed.unsorted_indices)  # type: ignore[arg-type]

    def memories(self, starts: Tensor) -> Sequence[Memory]:
        """Returns the memory before the first `step` from each start."""
        return [tagger.memory(starts) for tagger in self._taggers]

    def step(
        self, positions: Tensor, memories: Sequence[Memory]
    ) -> tuple[Tensor, Sequence[Memory]]:
        """The logits at one more token, in the shape (positions, num_tags), and new memories."""
        taggers = zip(self._taggers, memories, strict=True)
        logits, memories = zip(
            *(tagger.step(positions, last) for tagger, last in taggers), strict=True
        )
        return mean(logits), memories


class HypergraphBuilder(nn.Module, FromParams):
    """An LSTM that starts at each candidate, and a tagger on its states (Eq. 7 to 10).

    # Parameters

    hidden_dim : the width of the LSTM. Where it is not `input_dim`, boundaries are projected.
    loss : `one_versus_rest`, averaged over each tag sequence and then over sequences (Eq. 13), or
        `cross_entropy`, summed over a sentence and averaged over the batch.
    label_smoothing : the probability that `cross_entropy` spreads over all tags.
    dropout : the dropout before the tagger.
    max_depth : the most hypergraphs that may pass over one token in prediction; those from the
        farthest starts end before it. The work and the entities are thus linear in the length.
    """

    def __init__(
        self,
        input_dim: int,
        num_tags: int,
        boundary_initialization: bool = True,
        hidden_dim: Optional[int] = None,
        loss: str = "one_versus_rest",
        label_smoothing: float = 0.0,
        dropout: float = 0.0,
        max_depth: int = 16,
    ) -> None:
        super().__init__()
        if loss not in _LOSSES:
            raise ConfigurationError(f"The builder's loss is {loss!r}; choose from {_LOSSES}.")
        hidden_dim = hidden_dim or input_dim
        projects = boundary_initialization and hidden_dim != input_dim
        self.projection = nn.Linear(input_dim, hidden_dim) if projects else nn.Identity()
        self.lstm = SteppedLstm(input_dim, hidden_dim)
        self.dropout = nn.Dropout(dropout)
        self.tagger = nn.Linear(hidden_dim, num_tags)
        self._loss = loss
        self._label_smoothing = label_smoothing
        self._max_depth = max_depth
        self._has_warned = False

    def forward(self, states: Tensor, boundaries: Optional[Tensor]) -> TagScores:
        """Both are (batch, length, input_dim). Without `boundaries` the LSTM starts from zeros."""
        flat_boundaries = None if boundaries is None else boundaries.flatten(0, 1)
        return TagScores([_Tagger(self, states.flatten(0, 1), flat_boundaries)])

    def loss(self, scores: TagScores, starts: Tensor, tags: Tensor, batch_size: int) -> Tensor:
        """The loss of `tags`, which are (candidates, steps) and padded with `PADDING_ID`."""
        is_step = on_host(tags) != PADDING_ID
        lengths = is_step.sum(1)
        # Shape: (steps of all candidates, num_tags), (steps of all candidates,)
        logits, targets = scores.along(starts, lengths)[is_step], tags[is_step]
        if self._loss == "cross_entropy":
            smoothing = self._label_smoothing
            total = cross_entropy(logits, targets, reduction="sum", label_smoothing=smoothing)
            return total / batch_size
        own_lengths = to_device(lengths.repeat_interleave(lengths), logits.device)
        return (_compute_one_versus_rest(logits, targets) / own_lengths).sum() / len(starts)

    def partial_loss(
        self, scores: TagScores, starts: Tensor, allowed: Tensor, batch_size: int
    ) -> Tensor:
        """The cross-entropy of all the sequences of `allowed` tags together, scaled as `loss` is.

        `allowed` is (candidates, steps, num_tags), and all false after a candidate's last step.
        """
        lengths = to_device(on_host(allowed).any(-1).sum(1), allowed.device)
        surprise = -_compute_log_likelihoods(scores.along(starts, lengths), allowed)
        if self._loss == "cross_entropy":
            return surprise.sum() / batch_size
        return (surprise / lengths).mean()

    @torch.inference_mode()  # Its many small operations then cost less each.
    def build(
        self, scores: TagScores, starts: Tensor, limits: Tensor, least: Optional[float] = None
    ) -> tuple[Tensor, Tensor]:
        """Follows each candidate until O is its best tag, or until it reaches its limit.

        With `least`, it is followed while the probability of no O so far is at least that.
        Returns the candidate and the tags' probabilities of every step, in step order.
        """
        rows = torch.arange(len(starts), device=starts.device)
        positions, memories = starts, scores.memories(starts)
        depths = starts.new_zeros(1 + int(limits.max()) if len(limits) else 0)
        chances = torch.ones(len(starts), device=starts.device)
        steps = []
        while len(rows):
            logits, memories = scores.step(positions, memories)
            steps.append((rows, logits))
            if least is None:
                is_inside = logits.argmax(-1) != OUTSIDE_ID
            else:
                chances[rows] *= 1 - logits.softmax(-1)[:, OUTSIDE_ID]
                is_inside = chances[rows] >= least
            depths.index_add_(0, positions, is_inside.long())
            positions = positions + 1
            continues = is_inside & (positions < limits.index_select(0, rows))
            if len(steps) >= self._max_depth:  # Until then, too few have reached any one token.
                too_deep = continues & (depths[positions] >= self._max_depth)
                self._warn_once_of(too_deep)
                continues &= ~too_deep
            alive = continues.nonzero().squeeze(1)
            rows, positions = rows.index_select(0, alive), positions.index_select(0, alive)
            memories = [(h.index_select(0, alive), c.index_select(0, alive)) for h, c in memories]
        if not steps:
            return rows, chances.new_zeros(0, self.tagger.out_features)
        rows, logits = (torch.cat(column) for column in zip(*steps, strict=True))
        return rows, logits.softmax(-1)

    def _warn_once_of(self, too_deep: Tensor) -> None:
        if not self._has_warned and too_deep.any():
            self._has_warned = True
            logger.warning(
                "Over %d candidates overlap on one token, so the longest may be missed. If your "
                "text nests so deeply, raise `model.builder.max_depth`.",
                self._max_depth,
            )


def _compute_one_versus_rest(logits: Tensor, targets: Tensor) -> Tensor:
    """-log p of the right tag and -log(1 - p) of each other tag, summed for each row."""
    log_probabilities = logits.log_softmax(-1)
    log_complements = torch.log1p(-log_probabilities.exp().clamp(max=1 - 1e-6))
    right = one_hot(targets, logits.size(-1)).bool()
    return -torch.where(right, log_probabilities, log_complements).sum(-1)


def _compute_log_likelihoods(logits: Tensor, allowed: Tensor) -> Tensor:
    """The log-probability that a candidate takes only allowed tags, up to an O or its last step.

    Both are (candidates, steps, tags). After its last step, a candidate allows no tag.
    """
    chances = logits.log_softmax(-1).masked_fill(~allowed, _NEVER)
    # Shape: (candidates, steps)
    stops = chances[..., OUTSIDE_ID]
    continues = chances[..., OUTSIDE_ID + 1 :].logsumexp(-1).masked_fill(~allowed.any(-1), 0.0)
    # Shape: (candidates, steps + 1)
    reaches = torch.cat([torch.zeros_like(stops[:, :1]), continues.cumsum(1)], dim=1)
    return torch.cat([reaches[:, :-1] + stops, reaches[:, -1:]], dim=1).logsumexp(1)
