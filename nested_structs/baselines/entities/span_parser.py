"""The baselines in `span_parsers`, for entities."""

from collections.abc import Sequence
from typing import Any, Optional

from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder, TokenEmbedder
from torch import Tensor

from nested_structs.baselines.parsers.parser import Group, Labelled, Sequences, SpanParser
from nested_structs.entities.gold import Gold, types_by_span
from nested_structs.entities.model import EntityBatch, EntityModel
from nested_structs.entities.token_encoder import TokenEncoders
from nested_structs.structures import Span


@Model.register("span_parser")
class EntitySpanParser(EntityModel[list[Group]]):
    """Parses each sentence, with a label for each set of types. Registered as `span_parser`.

    # Parameters

    parser : `tree_crf`, `bottom_up_pointer`, `lexicalized`, `locate_and_label`, or
        `pointer_seq2seq`, which takes no `embedder`, `transformer` or `encoder`.

    The other parameters are as for `lhbn`.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        parser: Lazy[SpanParser],
        encoder: Optional[Lazy[Seq2SeqEncoder]] = None,
        embedder: Optional[Lazy[TextFieldEmbedder]] = None,
        transformer: Optional[Lazy[TokenEmbedder]] = None,
        dropout: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.encode = encoder and TokenEncoders(
            vocab, {"spans": "shared"}, embedder, transformer, encoder, True, dropout
        )
        self.parser = parser.construct(
            input_dim=self.encode.output_dim if self.encode else 1,
            num_labels=1 + len(self.type_sets),
        )
        self.parser.check_encoder(embedder or transformer, encoder)

    def compute_scores(self, batch: EntityBatch) -> list[Group]:
        inputs = batch.pieces, batch.context_length
        encoded = self.encode(batch.mask, batch.words, *inputs)["spans"] if self.encode else None
        places = [(row, 0, length) for row, length in enumerate(batch.lengths)]
        return self.parser.compute_scores(Sequences(places, batch.mask.device, encoded, *inputs))

    def compute_loss(self, scores: list[Group], batch: EntityBatch) -> Tensor:
        return self.parser.compute_loss(scores, list(map(self._label_spans, batch.gold or ())))

    def decode_scores(self, scores: list[Group], batch: EntityBatch) -> list[list[Span]]:
        return [
            [Span(s.start, s.end, t, s.score) for s in spans for t in self.type_sets[s.label - 1]]
            for spans in self.parser.decode_scores(scores)
        ]

    def can_average(self, models: Sequence[Model]) -> bool:
        is_alike = all(type(m) is type(self) and m.type_sets == self.type_sets for m in models)
        return is_alike and self.parser.can_average(model.parser for model in models)

    def average(self, scores: Sequence[list[Group]]) -> list[Group]:
        return self.parser.average(scores)

    def _label_spans(self, gold: Gold) -> list[Labelled]:
        spans = types_by_span(self.reachable(gold)).items()
        return [Labelled(a, b, 1 + self.type_sets.index(types)) for (a, b), types in spans]
