"""Losses for compound trees. Each is a mean over the batch's arcs."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from allennlp.common import Registrable
from torch import Tensor, nn

from nested_structs.compat.host_copies import on_host, to_device
from nested_structs.compounds.chart import Chart, Place
from nested_structs.compounds.links import UNKNOWN_LINK
from nested_structs.compounds.scorers import BiaffineScorer, CompoundScorer


class GoldArcs(NamedTuple):
    """For each token, in the shape (batch, tokens): its arc, and where its subtree starts."""

    heads: Tensor
    links: Tensor
    starts: Tensor


class CompoundLoss(Registrable):
    """How a scorer is trained."""

    scorer_type: type[CompoundScorer] = CompoundScorer
    """The scorers that the loss can work with."""

    def __call__(
        self,
        scorer: CompoundScorer,
        encoded: Tensor,
        mask: Tensor,
        places: Sequence[Place],
        gold: GoldArcs,
    ) -> Tensor:
        raise NotImplementedError


@CompoundLoss.register("tree_crf")
class TreeCrfLoss(CompoundLoss):
    """The negative log probability of each gold tree among all trees of its compound.

    Registered as a `CompoundLoss` with the name "tree_crf".

    # Parameters

    label_smoothing : `float`, optional (default = `0.0`)
        The share of the target that goes to the gold splits under any label.
    """

    def __init__(self, label_smoothing: float = 0.0) -> None:
        self._label_smoothing = label_smoothing

    def __call__(
        self,
        scorer: CompoundScorer,
        encoded: Tensor,
        mask: Tensor,
        places: Sequence[Place],
        gold: GoldArcs,
    ) -> Tensor:
        grammar = scorer.grammar
        chart = Chart(places, grammar)
        scores = scorer.score_splits(encoded, chart).float()
        # Shape: (splits,). The gold arc of each split's dependent.
        heads, links, starts = (
            column[chart.sentence, chart.token][chart.left_last] for column in gold
        )
        is_gold = (heads == chart.token[chart.right_last]) & (
            starts == chart.token[chart.left_first]
        )
        # Shape: (compounds,)
        known = torch.ones(len(places), dtype=torch.bool, device=scores.device)
        known[chart.compound[links == UNKNOWN_LINK]] = False
        is_gold &= known[chart.compound]

        # Shape: (arcs, links)
        gold_splits = scores[is_gold]
        exact = gold_splits.gather(1, links[is_gold, None]).sum()
        # Joins are left out: where one is impossible, nothing would keep its score down.
        smooth = gold_splits[:, grammar.usable & ~grammar.joins].mean(1).sum()
        target = (1 - self._label_smoothing) * exact + self._label_smoothing * smooth
        return (chart.log_partition(scores)[known].sum() - target) / max(len(gold_splits), 1)


@CompoundLoss.register("head_selection")
class HeadSelectionLoss(CompoundLoss):
    """The paper's loss: each token chooses its head, and the gold arc its label.

    Arcs to the Global token need no label, which follows from where the compounds are.
    Registered as a `CompoundLoss` with the name "head_selection".
    """

    scorer_type = BiaffineScorer

    def __call__(
        self,
        scorer: CompoundScorer,
        encoded: Tensor,
        mask: Tensor,
        places: Sequence[Place],
        gold: GoldArcs,
    ) -> Tensor:
        assert isinstance(scorer, BiaffineScorer)
        # Every token is a dependent but the last, which is the Global token.
        sentences, tokens = to_device(on_host(mask)[:, 1:].nonzero(), mask.device).unbind(1)
        heads, links = gold.heads[sentences, tokens], gold.links[sentences, tokens]
        head_scores = scorer.score_heads(encoded, mask)[sentences, tokens]
        head_loss = nn.functional.cross_entropy(head_scores, heads, reduction="sum")
        labelled = ((links != UNKNOWN_LINK) & scorer.grammar.usable[links]).nonzero().squeeze(1)
        link_scores = scorer.score_links(
            encoded[sentences[labelled], tokens[labelled]],
            encoded[sentences[labelled], heads[labelled]],
        )
        link_loss = nn.functional.cross_entropy(link_scores, links[labelled], reduction="sum")
        return (head_loss + link_loss) / max(len(heads), 1)
