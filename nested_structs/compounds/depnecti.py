"""DepNeCTI (Sandhan et al., 2023): nested compound type identification as dependency parsing."""

from collections.abc import Sequence
from typing import Any, Optional

from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError, check_dimensions_match
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder
from allennlp.nn import InitializerApplicator
from torch import Tensor, nn

from nested_structs.compounds.constraints import ConstrainedScorer, compute_partial_loss
from nested_structs.compounds.decoders import ChartDecoder, CompoundDecoder
from nested_structs.compounds.losses import CompoundLoss, TreeCrfLoss
from nested_structs.compounds.model import PARTIAL_GOLD, CompoundBatch, CompoundModel
from nested_structs.compounds.scorers import CompoundScorer, SplitScores
from nested_structs.nn.encoders import SequenceDropout
from nested_structs.structures import Compound


@Model.register("depnecti")
class DepNeCTI(CompoundModel[SplitScores]):
    """Parses each compound of a sentence into a labelled tree. Registered as `depnecti`.

    # Parameters

    embedder : embeds the tokens, the Global token among them. The span encoding is its embedding
        of the reader's `tag_` or `pos_`.
    encoder : puts the tokens in context. Its input size may be left out.
    scorer : `biaffine`, as in the paper, or `split`.
    loss : `head_selection`, as in the paper, or `tree_crf`.
    decoder : `spanning_tree`, as in the paper, or `chart`.
    dropout : the dropout before and after the encoder.
    variational_dropout : whether that dropout has one mask for a sentence, or one for each token.
    cpu_bfloat16 : whether to train in bfloat16 on a CPU that has instructions for it.
    initializer : AllenNLP's parameter initializers.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        embedder: TextFieldEmbedder,
        encoder: Lazy[Seq2SeqEncoder],
        scorer: Lazy[CompoundScorer],
        loss: CompoundLoss,
        decoder: CompoundDecoder,
        dropout: float = 0.0,
        variational_dropout: bool = True,
        cpu_bfloat16: bool = False,
        initializer: Optional[InitializerApplicator] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, cpu_bfloat16=cpu_bfloat16, **kwargs)
        size = embedder.get_output_dim()
        self.embedder = embedder
        self.encoder = encoder.construct(input_size=size, input_dim=size)
        check_dimensions_match(
            size, self.encoder.get_input_dim(), "embedding dim", "encoder input dim"
        )
        self.scorer = scorer.construct(
            input_dim=self.encoder.get_output_dim(), grammar=self.grammar
        )
        for part in (loss, decoder):
            if not isinstance(self.scorer, part.scorer_type):
                raise ConfigurationError(
                    f"{type(part).__name__} needs a {part.scorer_type.__name__} as the `scorer`."
                )
        self.loss = loss
        self.decoder = decoder
        self.dropout = SequenceDropout(dropout) if variational_dropout else nn.Dropout(dropout)
        if initializer is not None:
            initializer(self)

    @property
    def gives_k_best(self) -> bool:
        return self.decoder.gives_k_best

    @property
    def takes_constraints(self) -> bool:
        return True

    @property
    def takes_partial_gold(self) -> bool:
        return isinstance(self.loss, TreeCrfLoss)

    def compute_scores(self, batch: CompoundBatch) -> SplitScores:
        embedded = self.dropout(self.embedder(batch.tokens))
        # Shape: (batch, tokens, encoding_dim)
        encoded = self.dropout(self.encoder(embedded, batch.mask))
        return SplitScores(self.scorer, encoded)

    def compute_loss(self, scores: SplitScores, batch: CompoundBatch) -> Tensor:
        assert batch.gold is not None
        pairs = zip(batch.places, batch.compounds, strict=True)
        parsed = [place for place, compound in pairs if compound.spans]
        loss = self.loss(scores.scorer, scores.encoded, batch.mask, parsed, batch.gold)
        if partial := batch.get_constraints(PARTIAL_GOLD):  # Each weighs as one arc.
            arcs = sum(place.end - place.start - 1 for place in parsed)
            return (loss * arcs + compute_partial_loss(scores, partial)) / (arcs + len(partial))
        return loss

    def decode_scores(self, scores: SplitScores, batch: CompoundBatch) -> list[list[Compound]]:
        constraints = batch.get_constraints()
        scorer = ConstrainedScorer(scores.scorer, constraints) if constraints else scores.scorer
        # A mean or a constraint scores only splits, so a decoder that needs more gives way.
        decoder = self.decoder if isinstance(scorer, self.decoder.scorer_type) else ChartDecoder()
        return decoder(scorer, scores.encoded, batch.mask, batch.places, batch.k_best)

    def can_average(self, models: Sequence[Model]) -> bool:
        """The chart decodes a mean, so one of the models must be meant for it."""
        links = set(self.grammar.links)
        alike = all(type(m) is type(self) and set(m.grammar.links) == links for m in models)
        return alike and any(isinstance(model.decoder, ChartDecoder) for model in models)

    def average(self, scores: Sequence[SplitScores]) -> SplitScores:
        return SplitScores.mean(scores)
