"""Writes the few ONNX messages that our graphs need. The numbers are those of `onnx.proto`.

The `onnx` package would do it too, but importing it adds a quarter to a command's start.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy

_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int64": 7}
_IR_VERSION = 8
_FLOAT, _INT, _INTS = 1, 2, 7  # The types of attributes.


def encode_node(
    operation: str,
    inputs: Sequence[str],
    outputs: Sequence[str],
    domain: str = "",
    **attributes: float | list[int],
) -> bytes:
    """Returns a `NodeProto`."""
    encoded = [_encode_attribute(name, value) for name, value in attributes.items()]
    return _encode({1: inputs, 2: outputs, 4: operation, 5: encoded, 7: domain})


def encode_constant(name: str, array: numpy.ndarray) -> bytes:
    """Returns a `TensorProto`."""
    return _encode({1: array.shape, 2: _TYPES[array.dtype.name], 8: name, 9: array.tobytes()})


def encode_input(name: str, dtype: str) -> bytes:
    """Returns the `ValueInfoProto` of a tensor of any shape."""
    return _encode({1: name, 2: _encode({1: _encode({1: _TYPES[dtype]})})})


def encode_model(
    nodes: Sequence[bytes],
    constants: Sequence[bytes],
    inputs: Sequence[bytes],
    outputs: Iterable[str],
    opsets: Mapping[str, int],
) -> bytes:
    """Returns the `ModelProto` of a graph. `opsets` has the version of each domain."""
    named = [_encode({1: name}) for name in outputs]
    graph = _encode({1: nodes, 2: "layer", 5: constants, 11: inputs, 12: named})
    versions = [_encode({1: domain, 2: version}) for domain, version in opsets.items()]
    return _encode({1: _IR_VERSION, 7: graph, 8: versions})


def _encode_attribute(name: str, value: float | list[int]) -> bytes:
    if isinstance(value, list):
        return _encode({1: name, 8: value, 20: _INTS})
    if isinstance(value, int):
        return _encode({1: name, 3: value, 20: _INT})
    return _encode({1: name, 2: value, 20: _FLOAT})


def _encode(fields: Mapping[int, Any]) -> bytes:
    """Encodes a message from its fields' values. That of a repeated field is a list or a tuple."""
    parts = []
    for number, values in fields.items():
        for value in values if isinstance(values, list | tuple) else [values]:
            if isinstance(value, int):
                parts += [_encode_integer(number << 3), _encode_integer(value)]
            elif isinstance(value, float):
                parts += [_encode_integer(number << 3 | 5), numpy.float32(value).tobytes()]
            else:
                data = value.encode() if isinstance(value, str) else value
                parts += [_encode_integer(number << 3 | 2), _encode_integer(len(data)), data]
    return b"".join(parts)


def _encode_integer(value: int) -> bytes:
    """Seven bits a byte, the lowest first. Each byte but the last has its top bit set."""
    if value < 0x80:
        return bytes([value])
    return bytes([value & 0x7F | 0x80]) + _encode_integer(value >> 7)
