"""Swaps a model's LSTMs and BERTs for 8-bit ones, which ONNX Runtime runs on the CPU."""

import logging
from collections.abc import Iterator

from allennlp.modules import TokenEmbedder
from allennlp.modules.token_embedders import PretrainedTransformerEmbedder
from torch import nn

from nested_structs.nn.embedders import CharacterCnn
from nested_structs.nn.encoders import FastLstm, SteppedLstm
from nested_structs.nn.int8.bert import Int8Bert
from nested_structs.nn.int8.lstm import Int8Lstm, Int8SteppedLstm

logger = logging.getLogger(__name__)


def quantize(model: nn.Module) -> bool:
    """Makes the swaps, after which the model can only predict. Returns whether there were any."""
    swaps = list(_find_swaps(model))
    for parent, name, layer in swaps:
        setattr(parent, name, layer)
    for module in model.modules():
        if isinstance(module, CharacterCnn):
            module.keep_vectors()
    return bool(swaps)


def _find_swaps(module: nn.Module) -> Iterator[tuple[nn.Module, str, nn.Module]]:
    if isinstance(module, PretrainedTransformerEmbedder):
        if Int8Bert.suits(module.transformer_model):
            yield module, "transformer_model", Int8Bert(module.transformer_model)
        else:
            logger.warning(
                "The %s transformer keeps its weights: int8 is for BERT, RoBERTa and XLM-R.",
                module.transformer_model.config.model_type,
            )
        return
    for name, child in module.named_children():
        # An embedder's LSTM reads single words, which are too short to gain.
        if isinstance(child, FastLstm) and not isinstance(module, TokenEmbedder):
            yield module, name, Int8Lstm(child)
        elif isinstance(child, SteppedLstm):
            yield module, name, Int8SteppedLstm(child)
        else:
            yield from _find_swaps(child)
