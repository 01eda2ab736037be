"""Small ONNX graphs with 8-bit weights."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import starmap
from typing import Any

import numpy
import torch
from torch import Tensor

from nested_structs.errors import InputError

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It would report to its makers.
try:
    import onnxruntime
    from onnx import TensorProto, helper, numpy_helper
except ImportError as error:
    raise InputError(f"{error}; run: pip install 'nested_structs[int8]'") from None

INPUT = "input"

_FUSED = "com.microsoft"
# AVX2 adds two products in 16 bits, which 255 * 64 * 2 just fits.
_LARGEST_WEIGHT = 64


def quantize_weights(weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Weights in the shape (..., outputs, inputs) as ONNX Runtime wants them.

    These are whole numbers in the shape (..., inputs, outputs), and each output's scale and zero.
    """
    scales = weights.abs().amax(-1).clamp(min=1e-12) / _LARGEST_WEIGHT
    whole = (weights / scales[..., None]).round().to(torch.int8)
    return whole.transpose(-1, -2), scales, torch.zeros_like(scales, dtype=torch.int8)


class GraphBuilder:
    """Collects operations on `INPUT`. An argument is a name, a constant, or "" to leave it out."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operation: str, *arguments: str | Tensor, **attributes: Any) -> str:
        """Adds an operation, and returns the name of its result."""
        inputs = [
            value if isinstance(value, str) else self._add_constant(value) for value in arguments
        ]
        result = f"result{len(self._nodes)}"
        self._nodes.append(helper.make_node(operation, inputs, [result], **attributes))
        return result

    def add_fused(self, operation: str, *arguments: str | Tensor, **attributes: Any) -> str:
        """`add` for ONNX Runtime's own operations."""
        return self.add(operation, *arguments, domain=_FUSED, **attributes)

    def _add_constant(self, tensor: Tensor) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(tensor.detach().numpy(), name))
        return name

    def build(self, *results: str) -> "OnnxGraph":
        first, *outputs = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
            for name in (INPUT, *results)
        )
        graph = helper.make_graph(self._nodes, "encoder", [first], outputs, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        return OnnxGraph(model.SerializeToString())


class OnnxGraph:
    """A graph that is ready to run. It keeps no threads, so it can be forked, and pickled."""

    def __init__(self, model: bytes) -> None:
        self._model = model
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for every length.
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def __reduce__(self) -> tuple[type, tuple[bytes]]:
        return OnnxGraph, (self._model,)

    def __call__(self, inputs: numpy.ndarray) -> list[numpy.ndarray]:
        return self._session.run(None, {INPUT: inputs})


def run_on_threads(work: Callable[..., None], arguments: Sequence[tuple[Any, ...]]) -> None:
    """Calls `work` with each set of arguments, on as many threads as torch would use."""
    if (threads := min(torch.get_num_threads(), len(arguments))) > 1:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, *zip(*arguments, strict=True)))
    else:
        list(starmap(work, arguments))
