"""A baseline: allennlp-models' `biaffine_parser` on the arcs of compounds."""

from typing import Any, NamedTuple

import torch
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder
from torch import Tensor

from nested_structs.compounds.links import link_names
from nested_structs.compounds.model import CompoundBatch, CompoundModel
from nested_structs.structures import Compound
from nested_structs.structures.arcs import Arc, repair_tree


class _Bilinear(torch.nn.Bilinear):
    """Trains as one matrix product. On a CPU, torch's own kernel is slow and has no autocast."""

    def forward(self, input1: Tensor, input2: Tensor) -> Tensor:
        if not self.training:
            return super().forward(input1, input2)
        # Shape: (..., out_features, in1_features)
        halfway = torch.nn.functional.linear(input2, self.weight.flatten(0, 1))
        halfway = halfway.view(*input2.shape[:-1], self.out_features, self.in1_features)
        return (halfway @ input1[..., None]).squeeze(-1) + self.bias


class _Parsed(NamedTuple):
    """The parser takes all three steps at once. Heads and links have the shape (batch, tokens)."""

    heads: Tensor
    links: Tensor
    loss: Tensor


@Model.register("compound_biaffine_parser")
class CompoundDependencyParser(CompoundModel[_Parsed]):
    """Runs `biaffine_parser` on our reader and metric. Registered as `compound_biaffine_parser`.

    The parser's layers, loss and spanning-tree decoder are its own. Its `AttachmentScores`, which
    abort under distributed training, are left out. Its trees are repaired, and have no scores.

    # Parameters

    embedder, encoder : as in `depnecti`.
    arc_representation_dim, tag_representation_dim, dropout, input_dropout,
        use_mst_decoding_for_validation : as in `biaffine_parser`. Without the last, it decodes
        greedily, in prediction too.
    cpu_bfloat16 : whether to train in bfloat16 on a CPU that has instructions for it.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        embedder: TextFieldEmbedder,
        encoder: Lazy[Seq2SeqEncoder],
        arc_representation_dim: int,
        tag_representation_dim: int,
        dropout: float = 0.0,
        input_dropout: float = 0.0,
        use_mst_decoding_for_validation: bool = True,
        **kwargs: Any,
    ) -> None:
        # Imported here because it is slow, and no other model needs it.
        from allennlp_models.structured_prediction.models import BiaffineDependencyParser

        super().__init__(vocab, **kwargs)
        size = embedder.get_output_dim()
        self.parser = BiaffineDependencyParser(
            Vocabulary(tokens_to_add={"head_tags": link_names(vocab)}),
            embedder,
            encoder.construct(input_size=size, input_dim=size),
            tag_representation_dim=tag_representation_dim,
            arc_representation_dim=arc_representation_dim,
            use_mst_decoding_for_validation=use_mst_decoding_for_validation,
            dropout=dropout,
            input_dropout=input_dropout,
        )
        self.parser.tag_bilinear = _Bilinear(
            tag_representation_dim, tag_representation_dim, len(link_names(vocab))
        )

    def compute_scores(self, batch: CompoundBatch) -> _Parsed:
        gold_links = gold_heads = None
        if batch.gold is not None:
            # The parser counts tokens from 1. Its root, 0, is the head of the Global token.
            is_word = torch.nn.functional.pad(batch.mask[:, 1:], (0, 1))
            gold_heads, gold_links = (batch.gold.heads + 1) * is_word, batch.gold.links.clamp(min=0)
        embedded = self.parser.text_field_embedder(batch.tokens)
        heads, links, _, *losses = self.parser._parse(embedded, batch.mask, gold_links, gold_heads)
        return _Parsed(heads[:, 1:] - 1, links[:, 1:], torch.stack(losses).sum())

    def compute_loss(self, scores: _Parsed, batch: CompoundBatch) -> Tensor:
        return scores.loss

    def decode_scores(self, scores: _Parsed, batch: CompoundBatch) -> list[list[Compound]]:
        usable = self.grammar.usable.tolist()
        # The vocabulary is sorted by frequency, so a label that no bracket has gets the commonest.
        labels = [
            str(self.grammar.links[link if can_use else usable.index(True)])
            for link, can_use in enumerate(usable)
        ]
        arcs = [
            [Arc(head, labels[link]) for head, link in zip(*row, strict=True)]
            for row in zip(scores.heads.tolist(), scores.links.tolist(), strict=True)
        ]
        return [[repair_tree(arcs[at], start, end)] for at, start, end in batch.places]
