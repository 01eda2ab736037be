"""Words to vectors in context, for one role of a model or for several."""

from collections.abc import Mapping
from typing import Optional

import torch
from allennlp.common import Lazy
from allennlp.common.checks import ConfigurationError, check_dimensions_match
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.modules import Seq2SeqEncoder, TextFieldEmbedder, TokenEmbedder
from torch import Tensor, nn

from nested_structs.compat.host_copies import on_host, to_device
from nested_structs.nn.encoders import SequenceDropout


class TokenEncoders(nn.Module):
    """A token representation (Eq. 1 to 4) for each role.

    `encoder_of` maps a role to the name of its encoder, so roles with the same name share one. An
    encoder joins the transformer's vectors with the embedder's, and runs `encoder` over them.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        encoder_of: Mapping[str, str],
        embedder: Optional[Lazy[TextFieldEmbedder]],
        transformer: Optional[Lazy[TokenEmbedder]],
        encoder: Lazy[Seq2SeqEncoder],
        share_transformer: bool,
        dropout: float,
    ) -> None:
        super().__init__()
        if embedder is None and transformer is None:
            raise ConfigurationError("The model needs an `embedder`, a `transformer`, or both.")
        self._encoder_of = dict(encoder_of)
        names = list(dict.fromkeys(encoder_of.values()))
        self._transformer_of = {name: "shared" if share_transformer else name for name in names}

        self.embedders, self.transformers = nn.ModuleDict(), nn.ModuleDict()
        size = 0
        if embedder is not None:
            self.embedders.update({name: embedder.construct(vocab=vocab) for name in names})
            size += self.embedders[names[0]].get_output_dim()  # type: ignore[operator]
        if transformer is not None:
            for name in dict.fromkeys(self._transformer_of.values()):
                self.transformers[name] = last = transformer.construct(vocab=vocab)
            size += last.get_output_dim()

        encoders = {name: encoder.construct(input_size=size, input_dim=size) for name in names}
        first = encoders[names[0]]
        check_dimensions_match(size, first.get_input_dim(), "embedding dim", "encoder input dim")
        self.encoders = nn.ModuleDict(encoders)
        self.output_dim: int = first.get_output_dim()
        self.dropout = SequenceDropout(dropout)

    def forward(
        self,
        mask: Tensor,
        words: Optional[TextFieldTensors],
        pieces: Optional[TextFieldTensors],
        context_length: Optional[Tensor],
    ) -> dict[str, Tensor]:
        """Returns (batch, length, output_dim) for each role."""
        if bool(self.embedders) != bool(words) or bool(self.transformers) != bool(pieces):
            raise ConfigurationError(
                "The model's `embedder` goes with the reader's `token_indexers`, and its "
                "`transformer` with the reader's `transformer_indexer`: give both or neither."
            )
        transformed = {}
        if pieces and context_length is not None:
            passages, rows = _drop_repeats(pieces["transformer"], mask.device)
            for name, transformer in self.transformers.items():
                in_context = transformer(**passages)
                transformed[name] = _drop_context(in_context, rows, context_length, mask.size(1))

        states = {}
        for name, encoder in self.encoders.items():
            parts = [self.embedders[name](words)] if words else []
            if transformed:
                parts.append(transformed[self._transformer_of[name]])
            states[name] = self.dropout(encoder(self.dropout(torch.cat(parts, dim=-1)), mask))
        return {role: states[name] for role, name in self._encoder_of.items()}


def _drop_repeats(
    pieces: Mapping[str, Tensor], device: torch.device
) -> tuple[dict[str, Tensor], Tensor]:
    """Returns one row for each run of equal rows, and the number of each given row's run."""
    originals = {name: on_host(rows) for name, rows in pieces.items()}
    changes = [(rows[1:] != rows[:-1]).flatten(1) for rows in originals.values()]
    is_first = nn.functional.pad(torch.cat(changes, dim=1).any(1), (1, 0), value=True)
    distinct = {name: to_device(rows[is_first], device) for name, rows in originals.items()}
    return distinct, to_device(is_first.cumsum(0) - 1, device)


def _drop_context(vectors: Tensor, rows: Tensor, context_length: Tensor, length: int) -> Tensor:
    """For each of `rows`, the `length` vectors that follow its left context."""
    positions = context_length[:, None] + torch.arange(length, device=vectors.device)
    return vectors[rows[:, None], positions.clamp(max=vectors.size(1) - 1)]
