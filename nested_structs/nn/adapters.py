"""Low-rank adapters (LoRA; Hu et al., 2022) for a frozen transformer."""

from typing import Any, Optional

from allennlp.common.checks import ConfigurationError
from allennlp.modules import TokenEmbedder
from allennlp.modules.token_embedders import PretrainedTransformerMismatchedEmbedder
from torch import Tensor, nn

# As BERT, BART and DistilBERT name them. ModernBERT has one layer for queries, keys and values.
_ATTENTION_LAYERS = ["query", "value", "q_proj", "v_proj", "q_lin", "v_lin", "Wqkv"]


class _Adapted(nn.Module):
    """A linear layer plus a trainable product of two thin ones, which starts at zero."""

    def __init__(self, frozen: nn.Linear, rank: int, scale: float) -> None:
        super().__init__()
        self.frozen = frozen
        self.adapter_down = nn.Linear(frozen.in_features, rank, bias=False)
        self.adapter_up = nn.Linear(rank, frozen.out_features, bias=False)
        nn.init.zeros_(self.adapter_up.weight)
        self._scale = scale

    @property
    def weight(self) -> Tensor:
        """That of the one linear layer that does the same."""
        return self.frozen.weight + self._scale * self.adapter_up.weight @ self.adapter_down.weight

    @property
    def bias(self) -> Tensor:
        return self.frozen.bias

    def forward(self, inputs: Tensor) -> Tensor:
        return self.frozen(inputs) + self.adapter_up(self.adapter_down(inputs) * self._scale)


@TokenEmbedder.register("lora_transformer_mismatched")
class LoraTransformer(PretrainedTransformerMismatchedEmbedder):
    """`pretrained_transformer_mismatched`, frozen, with adapters.

    Registered as `lora_transformer_mismatched`.

    # Parameters

    model_name : a name on the Hugging Face hub, or a folder.
    max_length : longer input is read in windows of this many word pieces.
    rank : the adapters' inner width.
    alpha : the adapters' output is multiplied by `alpha / rank`.
    layers : the names of the linear layers to adapt; by default those that give attention
        its queries and values.
    transformer_kwargs : settings of the transformer, such as its dropout.
    """

    def __init__(
        self,
        model_name: str,
        max_length: Optional[int] = None,
        rank: int = 16,
        alpha: float = 32.0,
        layers: Optional[list[str]] = None,
        transformer_kwargs: Optional[dict[str, Any]] = None,
    ) -> None:
        super().__init__(model_name, max_length=max_length, transformer_kwargs=transformer_kwargs)
        self.requires_grad_(False)
        names = layers or _ATTENTION_LAYERS
        targets = [
            (parent, name, layer)
            for parent in self.modules()
            for name, layer in parent.named_children()
            if name in names and isinstance(layer, nn.Linear)
        ]
        if not targets:
            raise ConfigurationError(f"{model_name} has no linear layer named as in {names}.")
        for parent, name, layer in targets:
            setattr(parent, name, _Adapted(layer, rank, alpha / rank))
