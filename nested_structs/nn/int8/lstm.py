"""`fast_lstm` with 8-bit weights.

ONNX Runtime rounds a batch's inputs, and at each step its states, to a scale that their extremes
set. So that no sentence changes another's result, two pins hold those extremes: two more columns
of the input, and two more units of each LSTM. No weight reads a pin.
"""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from nested_structs.nn.encoders import FastLstm
from nested_structs.nn.int8.graph import INPUT, GraphBuilder, quantize_weights, run_on_threads

_PINS = 2
# With every gate wide open, a unit rises, or falls, faster than any other can.
_PIN_BIASES = [[30.0, 30.0], [30.0, 30.0], [30.0, 30.0], [30.0, -30.0]]


class Int8Lstm(nn.Module):
    """Computes what a `FastLstm` does, but for rounding."""

    def __init__(self, lstm: FastLstm) -> None:
        super().__init__()
        self._output_dim = lstm.get_output_dim()
        size = self._output_dim // 2
        graph, states = GraphBuilder(), INPUT
        for depth, layer in enumerate(zip(lstm.forwards, lstm.backwards, strict=True)):
            inputs, *input_scales = _weights(layer, "weight_ih_l0", sources=2 if depth else 1)
            recurrent, *recurrent_scales = _weights(layer, "weight_hh_l0", sources=1)
            # Shape: (length, directions, batch, size + pins)
            states = graph.add_fused(
                "DynamicQuantizeLSTM",
                graph.add("Reshape", states, torch.tensor([0, 0, -1])),
                *(inputs, recurrent, _biases(layer), "", "", "", ""),
                *(*input_scales, *recurrent_scales),
                hidden_size=size + _PINS,
                direction="bidirectional",
            )
            states = graph.add("Transpose", states, perm=[0, 2, 1, 3])
        self._graph = graph.build(states)

    def get_output_dim(self) -> int:
        return self._output_dim

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        pinned = pad(inputs, (0, _PINS)).mul_(mask[..., None])
        # A sentence's pins stand at its own extreme, rounded up to a power of the root of 2.
        extremes = torch.maximum(pinned.amax((1, 2)), -pinned.amin((1, 2)))
        limits = (2 * extremes.log2()).ceil().div(2).exp2()
        pinned[:, 0, -_PINS:] = torch.stack([limits, -limits], dim=1)

        alike = defaultdict(list)
        for row, key in enumerate(zip(mask.sum(1).tolist(), limits.tolist(), strict=True)):
            alike[key].append(row)
        groups = [(rows, length) for (length, _), rows in alike.items() if length]
        by_time = pinned.numpy().swapaxes(0, 1)
        outputs = inputs.new_zeros(*mask.shape, 2, self._output_dim // 2)

        def run(rows: list[int], length: int) -> None:
            [states] = self._graph(by_time[:length, rows])
            outputs.numpy()[rows, :length] = states[..., :-_PINS].swapaxes(0, 1)

        run_on_threads(run, groups)
        return outputs.flatten(2)


def _reorder_gates(directions: tuple[Any, ...], name: str) -> Tensor:
    """A parameter in the shape (directions, gates, size, ...), with the gates in ONNX's order."""
    both = torch.stack([getattr(lstm, name) for lstm in directions])
    return both.unflatten(1, (4, -1))[:, [0, 3, 1, 2]]


def _weights(directions: tuple[Any, ...], name: str, sources: int) -> tuple[Tensor, ...]:
    """Weights that read `sources` vectors side by side, each of which has its pins."""
    weights = _reorder_gates(directions, name).unflatten(3, (sources, -1))
    return quantize_weights(pad(weights, (0, _PINS, 0, 0, 0, _PINS)).flatten(3).flatten(1, 2))


def _biases(directions: tuple[Any, ...]) -> Tensor:
    biases = _reorder_gates(directions, "bias_ih_l0") + _reorder_gates(directions, "bias_hh_l0")
    pinned = torch.cat([biases, torch.tensor([_PIN_BIASES] * 2)], dim=2).flatten(1)
    return torch.cat([pinned, torch.zeros_like(pinned)], dim=1)
