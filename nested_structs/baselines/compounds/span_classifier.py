"""A baseline that classifies every span of every compound."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder
from torch import Tensor
from torch.nn.functional import cross_entropy

from nested_structs.baselines.span_scorers import SpanScorer
from nested_structs.compounds.chart import Place
from nested_structs.compounds.model import CompoundBatch, CompoundModel
from nested_structs.nn.encoders import SequenceDropout
from nested_structs.nn.model import mean
from nested_structs.structures import Compound, Span
from nested_structs.structures.arcs import COMPOUND_ROOT, NO_RELATION
from nested_structs.structures.compounds import in_opening_order

_NO_BRACKET = 0
_IGNORED = -1


@Model.register("compound_span_classifier")
class CompoundSpanClassifier(CompoundModel[list[Tensor]]):
    """`span_classifier` for compounds. Registered as `compound_span_classifier`.

    Each span of two or more components gets one type, or none. The whole compound is always a
    bracket; other brackets are kept, likeliest first, unless they cross one.

    # Parameters

    scorer : `biaffine` or `triaffine`, as in `span_classifier`.

    `embedder`, `encoder`, `dropout` and `cpu_bfloat16` are as for `depnecti`.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        embedder: TextFieldEmbedder,
        encoder: Lazy[Seq2SeqEncoder],
        scorer: Lazy[SpanScorer],
        dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        size = embedder.get_output_dim()
        self._types = [t for t in self.grammar.types if t not in (COMPOUND_ROOT, NO_RELATION)]
        self.embedder = embedder
        self.encoder = encoder.construct(input_size=size, input_dim=size)
        self.scorer = scorer.construct(
            input_dim=self.encoder.get_output_dim(), num_labels=1 + len(self._types)
        )
        self.scorer.label_names = [None, *self._types]
        self.dropout = SequenceDropout(dropout)

    def compute_scores(self, batch: CompoundBatch) -> list[Tensor]:
        """For each compound, the shape (start, width - 1, labels)."""
        encoded = self.dropout(self.encoder(self.dropout(self.embedder(batch.tokens)), batch.mask))
        by_size = defaultdict(list)
        for place in batch.places:
            by_size[place.end - place.start].append(place)
        logits: dict[Place, Tensor] = {}
        for size, group in by_size.items():
            rows, starts, _ = torch.tensor(group, device=encoded.device).T
            columns = starts[:, None] + torch.arange(size, device=encoded.device)
            scores = self.scorer(encoded[rows[:, None], columns], size).float()
            logits.update(zip(group, scores, strict=True))
        return [logits[place] for place in batch.places]

    def compute_loss(self, scores: list[Tensor], batch: CompoundBatch) -> Tensor:
        if not scores:  # Distributed workers need a gradient for every weight.
            return torch.stack([weight.sum() for weight in self.parameters()]).sum() * 0
        return torch.stack(list(map(self._compute_tree_loss, scores, batch.compounds))).mean()

    def decode_scores(self, scores: list[Tensor], batch: CompoundBatch) -> list[list[Compound]]:
        return [[tree] for tree in map(self._decode, scores, batch.compounds)]

    def can_average(self, models: Sequence[Model]) -> bool:
        return all(type(model) is type(self) and model._types == self._types for model in models)

    def average(self, scores: Sequence[list[Tensor]]) -> list[Tensor]:
        return [mean(of_compound) for of_compound in zip(*scores, strict=True)]

    def _compute_tree_loss(self, logits: Tensor, gold: Compound) -> Tensor:
        size = len(logits)
        labels = [
            [_NO_BRACKET if 0 < extent < size - start else _IGNORED for extent in range(size)]
            for start in range(size)
        ]
        for span in gold.spans:  # Of a unary chain, the innermost bracket comes last and stays.
            label = 1 + self._types.index(span.type) if span.type in self._types else _IGNORED
            labels[span.start - gold.start][span.end - span.start - 1] = label
        targets = torch.tensor(labels, device=logits.device).flatten()
        return cross_entropy(logits.flatten(0, 1), targets, ignore_index=_IGNORED, reduction="sum")

    def _decode(self, logits: Tensor, compound: Compound) -> Compound:
        probabilities = logits.softmax(-1)
        scores, types = (tensor.tolist() for tensor in probabilities[..., 1:].max(-1))

        def make_span(start: int, extent: int) -> Span:
            first, label = compound.start + start, self._types[types[start][extent]]
            return Span(first, first + extent + 1, label, scores[start][extent])

        size = len(logits)
        candidates = [
            make_span(start, extent)
            for start, extent in (probabilities.argmax(-1) != _NO_BRACKET).nonzero().tolist()
            if 0 < extent < min(size - start, size - 1)
        ]
        kept = [make_span(0, size - 1)]
        for span in sorted(candidates, key=lambda span: -(span.score or 0.0)):
            if not any(_crosses(span, other) or _crosses(other, span) for other in kept):
                kept.append(span)
        return Compound(compound.start, compound.end, in_opening_order(kept))


def _crosses(first: Span, second: Span) -> bool:
    return first.start < second.start < first.end < second.end
