"""The baselines in `span_parsers`, for compounds."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Optional

import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder
from torch import Tensor

from nested_structs.baselines.parsers.parser import (
    Group,
    Labelled,
    Sequences,
    SpanParser,
    drop_crossing,
)
from nested_structs.compounds.chart import Place
from nested_structs.compounds.model import CompoundBatch, CompoundModel
from nested_structs.nn.encoders import SequenceDropout
from nested_structs.structures import Compound, Span
from nested_structs.structures.arcs import COMPOUND_ROOT, NO_RELATION
from nested_structs.structures.compounds import in_opening_order


@Model.register("compound_span_parser")
class CompoundSpanParser(CompoundModel[list[Group]]):
    """Parses each compound, encoded in its sentence. Registered as `compound_span_parser`.

    A label is the chain of brackets around one span. The parser must label the whole compound. Of
    its other spans, those of one component are dropped, and so is each that crosses a likelier one.

    # Parameters

    parser : as for `span_parser`.

    `embedder`, `encoder`, `dropout` and `cpu_bfloat16` are as for `depnecti`.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        parser: Lazy[SpanParser],
        embedder: Optional[TextFieldEmbedder] = None,
        encoder: Optional[Lazy[Seq2SeqEncoder]] = None,
        dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        links = (
            link for link in self.grammar.links if link.type not in (COMPOUND_ROOT, NO_RELATION)
        )
        # Outermost first. New labels come last, as fine-tuning expects.
        self._chains = list(dict.fromkeys((*reversed(link.around), link.type) for link in links))
        size = embedder.get_output_dim() if embedder else 1
        self.embedder = embedder
        self.encoder = encoder.construct(input_size=size, input_dim=size) if encoder else None
        self.parser = parser.construct(
            input_dim=self.encoder.get_output_dim() if self.encoder else size,
            num_labels=1 + len(self._chains),
        )
        self.parser.check_encoder(embedder, encoder)
        self.dropout = SequenceDropout(dropout)

    def compute_scores(self, batch: CompoundBatch) -> list[Group]:
        encoded = None
        if self.embedder and self.encoder:
            embedded = self.dropout(self.embedder(batch.tokens))
            encoded = self.dropout(self.encoder(embedded, batch.mask))
        compounds = Sequences(batch.places, batch.mask.device, encoded, batch.tokens)
        return self.parser.compute_scores(compounds)

    def compute_loss(self, scores: list[Group], batch: CompoundBatch) -> Tensor:
        if not scores:  # Distributed workers need a gradient for every weight.
            return torch.stack([weight.sum() for weight in self.parameters()]).sum() * 0
        return self.parser.compute_loss(scores, list(map(self._label_spans, batch.compounds)))

    def decode_scores(self, scores: list[Group], batch: CompoundBatch) -> list[list[Compound]]:
        found = self.parser.decode_scores(scores, rooted=True)
        return [[self._build_tree(*pair)] for pair in zip(found, batch.places, strict=True)]

    def can_average(self, models: Sequence[Model]) -> bool:
        is_alike = all(type(m) is type(self) and m._chains == self._chains for m in models)
        return is_alike and self.parser.can_average(model.parser for model in models)

    def average(self, scores: Sequence[list[Group]]) -> list[Group]:
        return self.parser.average(scores)

    def _label_spans(self, tree: Compound) -> list[Labelled]:
        """The tree's spans, less those with a chain that training never saw."""
        chains: dict[tuple[int, int], tuple[str, ...]] = defaultdict(tuple)
        for span in tree.spans:
            chains[span.start - tree.start, span.end - tree.start] += (span.type,)
        return [
            Labelled(*span, 1 + self._chains.index(chain))
            for span, chain in chains.items()
            if chain in self._chains
        ]

    def _build_tree(self, spans: Sequence[Labelled], place: Place) -> Compound:
        brackets = sorted((s for s in spans if s.end - s.start > 1), key=lambda s: -s.score)
        tree = in_opening_order(
            Span(place.start + start, place.start + end, type_, score)
            for start, end, label, score in drop_crossing(brackets)
            for type_ in self._chains[label - 1]
        )
        return Compound(place.start, place.end, tree)
