"""Small ONNX graphs with 8-bit weights."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import starmap
from typing import Any

import numpy
import torch
from torch import Tensor

from nested_structs.nn.int8 import protobuf

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It would report to its makers.
import onnxruntime

ZERO = 128
"""What 0 is rounded to."""

_STEP, _ZERO = torch.tensor(1 / 127), torch.tensor(ZERO, dtype=torch.uint8)
_FUSED = "com.microsoft"
# AVX2 adds two products in 16 bits, which 255 * 64 * 2 just fits.
_LARGEST_WEIGHT = 64
_SMALLEST_SCALE = 1e-12
_BLOCK_ROWS = 96


def quantize_weights(weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Weights in the shape (..., outputs, inputs) as ONNX Runtime wants them.

    These are whole numbers in the shape (..., inputs, outputs), and each output's scale and zero.
    """
    scales = weights.abs().amax(-1).clamp(min=_SMALLEST_SCALE) / _LARGEST_WEIGHT
    whole = (weights / scales[..., None]).round().to(torch.int8)
    return whole.transpose(-1, -2), scales, torch.zeros_like(scales, dtype=torch.int8)


class GraphBuilder:
    """Collects operations. An argument is a name, a constant, or "" to leave it out."""

    def __init__(self) -> None:
        self._inputs: list[bytes] = []
        self._nodes: list[bytes] = []
        self._constants: list[bytes] = []

    def add_input(self, dtype: str = "float32") -> str:
        """Adds an input of one of NumPy's types, and returns its name."""
        name = f"input{len(self._inputs)}"
        self._inputs.append(protobuf.encode_input(name, dtype))
        return name

    def add(self, operation: str, *arguments: str | Tensor, **attributes: Any) -> str:
        """Adds an operation, and returns the name of its result."""
        return self._add_node(operation, arguments, 1, attributes)[0]

    def add_fused(self, operation: str, *arguments: str | Tensor, **attributes: Any) -> str:
        """`add` for ONNX Runtime's own operations."""
        return self.add(operation, *arguments, domain=_FUSED, **attributes)

    def add_split(self, matrix: str, parts: int) -> list[str]:
        """Splits a matrix into equal groups of columns, and returns their names."""
        return self._add_node("Split", [matrix], parts, {"axis": 1})

    def add_rounding(self, matrix: str) -> str:
        """Rounds numbers from -1 to 1, such as an LSTM's states, to 8 bits."""
        return self.add("QuantizeLinear", matrix, _STEP, _ZERO)

    def add_product(self, rounded: str, weights: Tensor, bias: Tensor | str = "") -> str:
        """Adds a linear layer on what `add_rounding` gave. Its results are floats."""
        whole, scales, _ = quantize_weights(weights)
        return self.add_fused(
            "MatMulIntegerToFloat", rounded, whole, _STEP, scales, _ZERO, "", bias
        )

    def add_linear(self, matrix: str, weights: Tensor, bias: Tensor) -> str:
        """Adds a linear layer that rounds each row by itself, so that none changes another."""
        largest = self.add("ReduceMax", self.add("Abs", matrix), axes=[1])
        largest = self.add("Max", largest, torch.tensor(_SMALLEST_SCALE))
        product = self.add_product(self.add_rounding(self.add("Div", matrix, largest)), weights)
        return self.add("Add", self.add("Mul", product, largest), bias)

    def _add_node(
        self, operation: str, arguments: Sequence[str | Tensor], count: int, attributes: Any
    ) -> list[str]:
        inputs = [
            value if isinstance(value, str) else self._add_constant(value) for value in arguments
        ]
        results = [f"result{len(self._nodes)}_{number}" for number in range(count)]
        self._nodes.append(protobuf.encode_node(operation, inputs, results, **attributes))
        return results

    def _add_constant(self, tensor: Tensor) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(protobuf.encode_constant(name, tensor.detach().numpy()))
        return name

    def build(self, *results: str) -> "OnnxGraph":
        """Returns the graph from the inputs to `results`."""
        parts = self._nodes, self._constants, self._inputs, results
        return OnnxGraph(protobuf.encode_model(*parts, opsets={"": 17, _FUSED: 1}))


class OnnxGraph:
    """A graph that is ready to run. It keeps no threads, so it can be forked, and pickled."""

    def __init__(self, model: bytes) -> None:
        self._model = model
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for every length.
        options.enable_cpu_mem_arena = False  # Each graph would keep the most that it ever needed.
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._outputs = [node.name for node in self._session.get_outputs()]

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return OnnxGraph, (self._model,)

    def __call__(self, *inputs: numpy.ndarray) -> list[numpy.ndarray]:
        return self._session.run(self._outputs, dict(zip(self._inputs, inputs, strict=True)))

    def run_in_blocks(self, *inputs: numpy.ndarray) -> list[numpy.ndarray]:
        """Runs a graph of independent rows on a few at a time, which stay in the CPU's cache."""
        if len(inputs[0]) <= _BLOCK_ROWS:
            return self(*inputs)
        starts = range(0, len(inputs[0]), _BLOCK_ROWS)
        blocks = [self(*(rows[n : n + _BLOCK_ROWS] for rows in inputs)) for n in starts]
        return list(map(numpy.concatenate, zip(*blocks, strict=True)))


def run_on_threads(work: Callable[..., None], arguments: Sequence[tuple[Any, ...]]) -> None:
    """Calls `work` with each set of arguments, on as many threads as torch would use."""
    if (threads := min(torch.get_num_threads(), len(arguments))) > 1:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, *zip(*arguments, strict=True)))
    else:
        list(starmap(work, arguments))
