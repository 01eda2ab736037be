"""One direction of LHBN: a proposer and a builder that read a sentence from its first token."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from nested_structs.compat.host_copies import to_device
from nested_structs.entities.builder import OUTSIDE_ID, PADDING_ID, HypergraphBuilder, TagScores
from nested_structs.entities.partial import PartialGold
from nested_structs.entities.proposer import BoundaryProposer
from nested_structs.nn.model import mean


class Hypergraphs(NamedTuple):
    """A sentence's tag ids and their probabilities, by the candidate at which they start."""

    tags: dict[int, list[int]]
    probabilities: dict[int, list[float]]


class DirectionScores(NamedTuple):
    """The logits of each token as a boundary, in the shape (batch, length), and of its tags."""

    boundaries: Tensor
    tags: TagScores

    @staticmethod
    def mean(scores: Sequence["DirectionScores"]) -> "DirectionScores":
        boundaries = mean([member.boundaries for member in scores])
        return DirectionScores(boundaries, TagScores.mean([member.tags for member in scores]))


class Direction(nn.Module):
    """Scores sentences, and turns scores into a loss or into hypergraphs."""

    def __init__(self, proposer: BoundaryProposer, builder: HypergraphBuilder) -> None:
        super().__init__()
        self.proposer = proposer
        self.builder = builder

    def forward(self, states: Mapping[str, Tensor]) -> DirectionScores:
        """`states` are (batch, length, dim) by role; that of `boundary` may be left out."""
        tags = self.builder(states["subsequence"], states.get("boundary"))
        return DirectionScores(self.proposer(states["proposer"]), tags)

    def loss(
        self, scores: DirectionScores, mask: Tensor, gold: Sequence[Mapping[int, list[int]]]
    ) -> Tensor:
        """The proposer's and the builder's loss on each sentence's tag ids by boundary."""
        batch_size, length = mask.shape
        gold_starts = [row * length + start for row, graphs in enumerate(gold) for start in graphs]
        is_gold = torch.zeros(mask.shape, dtype=torch.bool, device="cpu")
        is_gold.view(-1)[torch.tensor(gold_starts, dtype=torch.long, device="cpu")] = True
        is_gold = to_device(is_gold, mask.device)

        logits = scores.boundaries
        starts = _to_flat_indices(
            self.proposer.choose_training_candidates(logits, is_gold, mask).cpu()
        )
        sequences = [gold[i // length].get(i % length, [OUTSIDE_ID]) for i in starts.tolist()]
        longest = max(map(len, sequences))
        padded = [tags + [PADDING_ID] * (longest - len(tags)) for tags in sequences]
        tags = to_device(torch.tensor(padded, device="cpu"), mask.device)
        starts = to_device(starts, mask.device)

        builder_loss = self.builder.loss(scores.tags, starts, tags, batch_size)
        return self.proposer.loss(logits, is_gold, mask) + builder_loss

    def partial_loss(
        self, scores: DirectionScores, mask: Tensor, gold: Sequence[PartialGold]
    ) -> Tensor:
        """The same two losses, on no more than each sentence's marks tell."""
        batch_size, length = mask.shape
        # Shape: (batch, length, types)
        is_start, is_known = (
            pad_sequence(list(column), batch_first=True).to(mask.device)
            for column in zip(*(marks.boundaries() for marks in gold), strict=True)
        )
        is_gold, logits = is_start.any(-1), scores.boundaries
        if not self.proposer.by_type:
            is_start, is_known = is_gold, is_gold | is_known.all(-1)

        starts = _to_flat_indices(
            self.proposer.choose_training_candidates(logits, is_gold, mask).cpu()
        )
        steps = [gold[i // length].list_allowed_tags(i % length) for i in starts.tolist()]
        longest, nothing = max(map(len, steps)), (False,) * len(steps[0][0])
        padded = [row + [nothing] * (longest - len(row)) for row in steps]
        allowed = to_device(torch.tensor(padded, device="cpu"), mask.device)
        starts = to_device(starts, mask.device)

        builder_loss = self.builder.partial_loss(scores.tags, starts, allowed, batch_size)
        return self.proposer.loss(logits, is_start, is_known) + builder_loss

    def propose(self, scores: DirectionScores, mask: Tensor) -> Tensor:
        """The tokens that may start an entity, as a mask."""
        return self.proposer.candidates(scores.boundaries, mask)

    def build(self, scores: DirectionScores, candidates: Tensor, mask: Tensor) -> list[Hypergraphs]:
        """The hypergraph of each candidate, with the best tag at each step."""
        places, probabilities = self._follow(scores, candidates, mask)
        best = probabilities.max(-1)
        built = [Hypergraphs({}, {}) for _ in range(len(mask))]
        steps = zip(places, best.indices.tolist(), best.values.tolist(), strict=True)
        for (sentence, start), tag, probability in steps:
            built[sentence].tags.setdefault(start, []).append(tag)
            built[sentence].probabilities.setdefault(start, []).append(probability)
        return built

    def weigh(
        self,
        scores: DirectionScores,
        candidates: Tensor,
        mask: Tensor,
        outcomes: Tensor,
        least: float,
    ) -> list[dict[int, list[list[float]]]]:
        """For each sentence, candidate and step, the probability of each outcome.

        `outcomes` is (tags, outcomes), and 1 where a tag has one. A candidate is followed while the
        probability that it goes on is `least` or more.
        """
        places, probabilities = self._follow(scores, candidates, mask, least)
        weighed: list[dict[int, list[list[float]]]] = [{} for _ in range(len(mask))]
        steps = zip(places, (probabilities @ outcomes.float()).tolist(), strict=True)
        for (sentence, start), step in steps:
            weighed[sentence].setdefault(start, []).append(step)
        return weighed

    def _follow(
        self, scores: DirectionScores, candidates: Tensor, mask: Tensor, least: float | None = None
    ) -> tuple[list[list[int]], Tensor]:
        """The sentence and the start of each of the builder's steps, and its probabilities."""
        places = candidates.nonzero()
        sentences, starts = places.unbind(1)
        firsts = sentences * mask.size(1)
        limits = firsts + mask.sum(1)[sentences]
        rows, probabilities = self.builder.build(scores.tags, firsts + starts, limits, least)
        return places[rows].tolist(), probabilities


def _to_flat_indices(chosen: Tensor) -> Tensor:
    return chosen.flatten().nonzero().squeeze(1)
