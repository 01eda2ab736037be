"""Scorers: from a sentence's encoded tokens to scores for its compounds' splits or arcs."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from allennlp.common import Registrable
from torch import Tensor, nn

from nested_structs.compounds.chart import IMPOSSIBLE, Chart
from nested_structs.compounds.links import LinkGrammar, LinkWeights
from nested_structs.nn.model import mean

# So many splits' hidden layers stay in a CPU's cache.
_SPLITS_IN_A_BLOCK = 1024


def _append_bias(features: Tensor) -> Tensor:
    return nn.functional.pad(features, (0, 1), value=1.0)


class CompoundScorer(nn.Module, Registrable):
    """Scores every split of a chart with every link. The model gives `input_dim` and `grammar`."""

    def __init__(self, grammar: LinkGrammar) -> None:
        super().__init__()
        self.grammar = grammar

    def score_splits(self, encoded: Tensor, chart: Chart) -> Tensor:
        """From the shape (batch, tokens, input_dim) to (splits, links)."""
        raise NotImplementedError


class SplitScores(NamedTuple):
    """A scorer with its input, which has the shape (batch, tokens, input_dim).

    A compound's splits grow as the cube of its length, so they are scored when they are asked for.
    """

    scorer: CompoundScorer
    encoded: Tensor

    def of(self, chart: Chart) -> Tensor:
        """Shape: (splits, links)."""
        return self.scorer.score_splits(self.encoded, chart).float()

    @staticmethod
    def mean(scores: Sequence["SplitScores"]) -> "SplitScores":
        return SplitScores(_MeanScorer(scores), torch.cat([member.encoded for member in scores], 2))


class _MeanScorer(CompoundScorer):
    """The mean of several scorers, whose inputs it is given side by side."""

    def __init__(self, members: Sequence[SplitScores]) -> None:
        super().__init__(members[0].scorer.grammar)
        if any(set(member.scorer.grammar.links) != set(self.grammar.links) for member in members):
            raise ValueError("Only models with the same labels can be averaged.")
        # Where each scorer has the first one's links.
        self._columns = [
            list(map(member.scorer.grammar.links.index, self.grammar.links)) for member in members
        ]
        self._scorers = [member.scorer for member in members]
        self._dims = [member.encoded.size(2) for member in members]

    def score_splits(self, encoded: Tensor, chart: Chart) -> Tensor:
        members = map(SplitScores, self._scorers, encoded.split(self._dims, 2))
        pairs = zip(members, self._columns, strict=True)
        return mean([scorer.of(chart)[:, columns] for scorer, columns in pairs])


@CompoundScorer.register("split")
class SplitScorer(CompoundScorer):
    """Scores a split by both children's edges and widths, and by their heads' product.

    Registered as a `CompoundScorer` with the name "split".

    # Parameters

    hidden_dim : `int`, optional (default = `256`)
    product_dim : `int`, optional (default = `128`)
        The size in which the two children's last components are multiplied.
    max_width : `int`, optional (default = `8`)
        Wider children share this width's embedding.
    dropout : `float`, optional (default = `0.0`)
    """

    def __init__(
        self,
        input_dim: int,
        grammar: LinkGrammar,
        hidden_dim: int = 256,
        product_dim: int = 128,
        max_width: int = 8,
        dropout: float = 0.0,
    ) -> None:
        super().__init__(grammar)
        self._max_width = max_width
        self._role_dims = [hidden_dim] * 4 + [product_dim] * 2
        self._roles = nn.Linear(input_dim, sum(self._role_dims))
        self._product = nn.Linear(product_dim, hidden_dim, bias=False)
        self._widths = nn.Embedding(max_width**2, hidden_dim)
        nn.init.zeros_(self._widths.weight)
        self._dropout = nn.Dropout(dropout)
        self._links = LinkWeights(grammar, hidden_dim + 1)

    def score_splits(self, encoded: Tensor, chart: Chart) -> Tensor:
        components = encoded[chart.sentence, chart.token]
        # Shape: (joints, dim) each. Only a component before a joint is ever in a left child.
        left, right = (components.index_select(0, chart.before_joint + step) for step in (0, 1))
        left_first, left_last, right_first, right_last, dependent, head = map(
            nn.functional.linear,
            (left, left, right, right, left, right),
            self._roles.weight.split(self._role_dims),
            self._roles.bias.split(self._role_dims),
        )
        joint, last = chart.joint_after[chart.dependent], chart.joint_after[chart.head - 1]
        # Shape: (arcs, hidden_dim). All but the left child's start and width follows from the arc.
        product = dependent.index_select(0, joint) * head.index_select(0, last)
        by_arc = (
            (left_last + right_first).index_select(0, joint)
            + right_last.index_select(0, last)
            + self._product(product)
        )
        left_width = (chart.left_last - chart.left_first).clamp(max=self._max_width - 1)
        right_width = (chart.right_last - chart.right_first).clamp(max=self._max_width - 1)
        weights = self._links(self.grammar)

        def scores(firsts: Tensor, arcs: Tensor, widths: Tensor) -> Tensor:
            hidden = self._widths(widths) + left_first.index_select(0, firsts)
            hidden = self._dropout(hidden.add_(by_arc.index_select(0, arcs)).relu_())
            return nn.functional.linear(hidden, weights[:, :-1], weights[:, -1])

        firsts = chart.joint_after[chart.left_first]
        columns = firsts, chart.arc, left_width * self._max_width + right_width
        if self.training or encoded.device.type != "cpu":
            return scores(*columns)
        return torch.cat(
            list(map(scores, *(column.split(_SPLITS_IN_A_BLOCK) for column in columns)))
        )


@CompoundScorer.register("biaffine")
class BiaffineScorer(CompoundScorer):
    """The paper's scorer: biaffine arcs and labels (Dozat and Manning, 2017).

    In a chart, a split scores as the arc from its left child's head to its right child's.
    Registered as a `CompoundScorer` with the name "biaffine".

    # Parameters

    arc_dim : `int`, optional (default = `512`)
    label_dim : `int`, optional (default = `128`)
    dropout : `float`, optional (default = `0.0`)
    """

    def __init__(
        self,
        input_dim: int,
        grammar: LinkGrammar,
        arc_dim: int = 512,
        label_dim: int = 128,
        dropout: float = 0.0,
    ) -> None:
        super().__init__(grammar)

        def projection(dim: int) -> nn.Module:
            return nn.Sequential(nn.Linear(input_dim, dim), nn.ELU(), nn.Dropout(dropout))

        self._arc_dependent, self._arc_head = projection(arc_dim), projection(arc_dim)
        self._label_dependent, self._label_head = projection(label_dim), projection(label_dim)
        self._arc_weights = nn.Linear(arc_dim, arc_dim)
        nn.init.zeros_(self._arc_weights.weight)
        self._links = LinkWeights(grammar, (label_dim + 1) ** 2)

    def score_heads(self, encoded: Tensor, mask: Tensor) -> Tensor:
        """Shape: (batch, dependent, head). Padding is no head, and no token is its own."""
        dependents = self._arc_weights(self._arc_dependent(encoded))
        scores = dependents @ self._arc_head(encoded).transpose(1, 2)
        itself = torch.eye(mask.size(1), dtype=torch.bool, device=mask.device)
        return scores.float().masked_fill(itself | ~mask[:, None], IMPOSSIBLE)

    def score_links(self, dependents: Tensor, heads: Tensor) -> Tensor:
        """From two tensors of the shape (arcs, input_dim) to (arcs, links)."""
        return self._bilinear(self._label_dependent(dependents), self._label_head(heads))

    def score_splits(self, encoded: Tensor, chart: Chart) -> Tensor:
        components = encoded[chart.sentence, chart.token]
        dependents, heads = chart.dependent, chart.head
        arc_scores = (
            self._arc_weights(self._arc_dependent(components))[dependents]
            * self._arc_head(components)[heads]
        ).sum(1, keepdim=True)
        link_scores = self._bilinear(
            self._label_dependent(components)[dependents], self._label_head(components)[heads]
        )
        return (arc_scores + link_scores)[chart.arc]

    def _bilinear(self, dependents: Tensor, heads: Tensor) -> Tensor:
        # Shape: (arcs, label_dim + 1, label_dim + 1)
        products = _append_bias(dependents)[:, :, None] * _append_bias(heads)[:, None, :]
        return nn.functional.linear(products.flatten(1), self._links(self.grammar)).float()
