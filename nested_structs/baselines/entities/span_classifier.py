"""A baseline that classifies every span."""

from collections.abc import Sequence
from typing import Any, Optional

import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder, TokenEmbedder
from torch import Tensor
from torch.nn.functional import cross_entropy

from nested_structs.baselines.span_scorers import SpanScorer, gather_following
from nested_structs.entities.gold import types_by_span
from nested_structs.entities.model import EntityBatch, EntityModel
from nested_structs.entities.token_encoder import TokenEncoders
from nested_structs.structures import Span

_NO_ENTITY = 0


@Model.register("span_classifier")
class SpanClassifier(EntityModel[Tensor]):
    """Gives each span a set of types, or none. Registered as `span_classifier`.

    # Parameters

    scorer : `biaffine` or `triaffine`.
    max_width : the longest span that is scored; a longer entity counts as missed. No limit by
        default.

    The other parameters are as for `lhbn`.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        encoder: Lazy[Seq2SeqEncoder],
        scorer: Lazy[SpanScorer],
        embedder: Optional[Lazy[TextFieldEmbedder]] = None,
        transformer: Optional[Lazy[TokenEmbedder]] = None,
        max_width: Optional[int] = None,
        threshold: Optional[float] = None,
        dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, threshold, **kwargs)
        self.encode = TokenEncoders(
            vocab, {"spans": "shared"}, embedder, transformer, encoder, True, dropout
        )
        self.scorer = scorer.construct(
            input_dim=self.encode.output_dim, num_labels=1 + len(self.type_sets)
        )
        self._max_width = max_width

    def compute_scores(self, batch: EntityBatch) -> Tensor:
        """Shape: (batch, start, width, labels)."""
        longest = max(batch.lengths)
        states = self.encode(batch.mask, batch.words, batch.pieces, batch.context_length)["spans"]
        return self.scorer(states, min(self._max_width or longest, longest)).float()

    def compute_loss(self, scores: Tensor, batch: EntityBatch) -> Tensor:
        is_span = gather_following(batch.mask, scores.size(2))
        labels = torch.full_like(is_span, _NO_ENTITY, dtype=torch.long)
        for row, expected in enumerate(batch.gold or ()):
            for (start, end), types in types_by_span(self.reachable(expected)).items():
                if end - start <= labels.size(2):
                    labels[row, start, end - start - 1] = 1 + self.type_sets.index(types)
        return cross_entropy(scores[is_span], labels[is_span], reduction="sum") / len(scores)

    def can_average(self, models: Sequence[Model]) -> bool:
        own = self.type_sets, self._max_width
        return all(type(m) is type(self) and (m.type_sets, m._max_width) == own for m in models)

    def decode_scores(self, scores: Tensor, batch: EntityBatch) -> list[list[Span]]:
        """Each span's likeliest set of types, where some threshold could keep it."""
        best, tags = scores.softmax(-1)[..., 1:].max(-1)
        kept = gather_following(batch.mask, scores.size(2)) & (best >= self.metric.thresholds[0])
        found: list[list[Span]] = [[] for _ in scores]
        for (row, start, extent), tag, score in zip(
            kept.nonzero().tolist(), tags[kept].tolist(), best[kept].tolist(), strict=True
        ):
            found[row] += [Span(start, start + extent + 1, t, score) for t in self.type_sets[tag]]
        return found
