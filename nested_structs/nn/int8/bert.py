"""BERT and its kin with 8-bit weights."""

from types import SimpleNamespace
from typing import Any

from torch import Tensor, nn

from nested_structs.nn.int8.graph import GraphBuilder, quantize_weights, run_on_threads

_KINDS = ("bert", "roberta", "xlm-roberta", "camembert")


class Int8Bert(nn.Module):
    """Computes what such a Hugging Face model does, but for rounding. Its embeddings stay.

    ONNX Runtime rounds a whole input to one scale, so in a batch each sentence would change its
    neighbours' results. Each runs alone, and so needs no padding either.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.config = model.config
        self.embeddings = model.embeddings
        graph = GraphBuilder()
        states = [graph.add_input()]
        for layer in model.encoder.layer:
            states.append(_add_layer(graph, states[-1], layer, self.config.num_attention_heads))
        self._kept_layers = len(states) - 1 if self.config.output_hidden_states else 1
        self._graph = graph.build(*states[-self._kept_layers :])

    @staticmethod
    def suits(model: Any) -> bool:
        """Whether the model's layers are exactly BERT's."""
        config = model.config
        return (
            config.model_type in _KINDS
            and config.hidden_act == "gelu"
            and getattr(config, "position_embedding_type", "absolute") == "absolute"
            and not getattr(config, "is_decoder", False)
        )

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor | None = None
    ) -> SimpleNamespace:
        embedded = self.embeddings(input_ids=input_ids, token_type_ids=token_type_ids)
        layers = embedded.new_zeros(self._kept_layers, *embedded.shape)

        def run(row: int, length: int) -> None:
            layers.numpy()[:, row, None, :length] = self._graph(
                embedded.numpy()[row, None, :length]
            )

        lengths = attention_mask.long().sum(1).tolist()
        run_on_threads(run, [(row, length) for row, length in enumerate(lengths) if length])
        return SimpleNamespace(last_hidden_state=layers[-1], hidden_states=(embedded, *layers))


def _add_layer(graph: GraphBuilder, states: str, layer: Any, heads: int) -> str:
    def linear(inputs: str, dense: Any) -> str:
        return graph.add_fused(
            "DynamicQuantizeMatMul", inputs, *quantize_weights(dense.weight), dense.bias
        )

    def add_residual(inputs: str, residual: str, output: Any) -> str:
        # The fused SkipLayerNormalization is slower than these two, by a seventh of the layer.
        total, norm = graph.add("Add", linear(inputs, output.dense), residual), output.LayerNorm
        return graph.add("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)

    attention = layer.attention.self
    roles = [
        linear(states, projection)
        for projection in (attention.query, attention.key, attention.value)
    ]
    attended = graph.add_fused("MultiHeadAttention", *roles, num_heads=heads)
    states = add_residual(attended, states, layer.attention.output)
    hidden = graph.add_fused("Gelu", linear(states, layer.intermediate.dense))
    return add_residual(hidden, states, layer.output)
