"""Our LSTMs with 8-bit weights.

A graph takes one step for many sentences. ONNX Runtime's own LSTM would round a batch to one scale,
so that each sentence changed its neighbours' results, and would multiply each place of a word anew.
"""

from collections.abc import Sequence
from typing import Any

import numpy
import torch
from torch import Tensor, nn

from nested_structs.nn.encoders import FastLstm, SteppedLstm
from nested_structs.nn.int8.graph import ZERO, GraphBuilder, OnnxGraph, run_on_threads

_LEAST_ROWS_A_THREAD = 16


class Int8Lstm(nn.Module):
    """Computes what a `FastLstm` does, but for rounding."""

    def __init__(self, lstm: FastLstm) -> None:
        super().__init__()
        self._size = lstm.get_output_dim() // 2
        first, *later = zip(lstm.forwards, lstm.backwards, strict=True)
        self._project = _build_projection(first)
        self._first = _build_step(first, is_first=True)
        self._later = [_build_step(layer, is_first=False) for layer in later]
        seeded = torch.Generator().manual_seed(0)
        self._probes = torch.randn(lstm.get_input_dim(), 2, generator=seeded)

    def get_output_dim(self) -> int:
        return 2 * self._size

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        lengths = mask.sum(1).numpy()
        longest_first = numpy.argsort(-lengths, kind="stable")[: numpy.count_nonzero(lengths)]
        vectors = inputs.flatten(0, 1)
        # Two random projections tell vectors apart, and fit in one integer.
        keys = (vectors @ self._probes).view(torch.int64).numpy().ravel()
        outputs = numpy.zeros((len(vectors), 2, self._size), numpy.float32)

        def encode(rows: numpy.ndarray) -> None:
            packing = _Packing(lengths[rows])
            places = rows[packing.sentences] * mask.size(1) + packing.positions
            _, firsts, words = numpy.unique(keys[places], return_index=True, return_inverse=True)
            tables = self._project.run_in_blocks(vectors.numpy()[places[firsts]])
            ahead, back = self._read(self._first, packing, words, tables)
            for step in self._later:
                states = numpy.hstack([ahead.join_rounded(), back.join_rounded()[packing.mirror]])
                ahead, back = self._read(step, packing, states)
            outputs[places, 0] = numpy.concatenate(ahead.states)
            outputs[places[packing.mirror], 1] = numpy.concatenate(back.states)

        threads = min(torch.get_num_threads(), -(-len(longest_first) // _LEAST_ROWS_A_THREAD))
        run_on_threads(encode, [(longest_first[n::threads],) for n in range(threads)])
        return torch.from_numpy(outputs).view(*mask.shape, -1)

    def _read(
        self,
        step: OnnxGraph,
        packing: "_Packing",
        inputs: numpy.ndarray,
        tables: Sequence[numpy.ndarray] = (),
    ) -> tuple["_Reading", "_Reading"]:
        """Runs one layer over its packed inputs, ahead and back."""
        shape = packing.sizes[0], self._size
        ahead, back = _Reading(inputs, shape), _Reading(inputs[packing.mirror], shape)
        for size in packing.sizes:
            results = step(*ahead.take(size), *back.take(size), *tables)
            ahead.add(*results[:3])
            back.add(*results[3:])
        return ahead, back


class _Reading:
    """One direction of a layer on its way through packed inputs, with the states of each step."""

    def __init__(self, inputs: numpy.ndarray, shape: tuple[int, int]) -> None:
        self.states: list[numpy.ndarray] = []
        self._unread = inputs
        self._rounded = [numpy.full(shape, ZERO, numpy.uint8)]
        self._cell = numpy.zeros(shape, numpy.float32)

    def take(self, size: int) -> tuple[numpy.ndarray, ...]:
        """Returns the next input, the state and the cell of the `size` sentences that go on."""
        inputs, self._unread = self._unread[:size], self._unread[size:]
        return inputs, self._rounded[-1][:size], self._cell[:size]

    def add(self, states: numpy.ndarray, rounded: numpy.ndarray, cell: numpy.ndarray) -> None:
        self.states.append(states)
        self._rounded.append(rounded)
        self._cell = cell

    def join_rounded(self) -> numpy.ndarray:
        return numpy.concatenate(self._rounded[1:])


class _Packing:
    """Lays out sentences, longest first, as torch packs them: all first words, then all second."""

    def __init__(self, lengths: numpy.ndarray) -> None:
        is_word = numpy.arange(lengths[0])[:, None] < lengths
        self.positions, self.sentences = is_word.nonzero()
        sizes = is_word.sum(1)
        self.sizes: list[int] = sizes.tolist()
        starts = sizes.cumsum() - sizes
        self.mirror = starts[lengths[self.sentences] - 1 - self.positions] + self.sentences
        """For each word, the one that takes its place when the sentences are reversed."""


class Int8SteppedLstm(nn.Module):
    """Takes the steps of a `SteppedLstm`, but for rounding. Whole sequences still go to that."""

    def __init__(self, lstm: SteppedLstm) -> None:
        super().__init__()
        self.lstm, self.hidden_size = lstm, lstm.hidden_size
        from_input, from_hidden, bias = _get_weights(lstm)
        graph = GraphBuilder()
        inputs, hidden, cell = (graph.add_input() for _ in range(3))
        joined = graph.add("Concat", inputs, hidden, axis=1)
        gates = graph.add_linear(joined, torch.cat([from_input, from_hidden], 1), bias)
        self._graph = graph.build(*_apply_gates(graph, gates, cell))

    def forward(self, *arguments: Any) -> Any:
        return self.lstm(*arguments)

    def step(self, inputs: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
        next_hidden, next_cell = self._graph.run_in_blocks(
            inputs.numpy(), hidden.numpy(), cell.numpy()
        )
        return torch.from_numpy(next_hidden), torch.from_numpy(next_cell)


def _get_weights(lstm: nn.Module) -> tuple[Tensor, Tensor, Tensor]:
    from_input, from_hidden, *biases = lstm.parameters()
    return from_input, from_hidden, torch.add(*biases)


def _build_projection(directions: Sequence[nn.Module]) -> OnnxGraph:
    """From distinct input vectors to a table for each direction, of what each adds to the gates."""
    graph = GraphBuilder()
    vectors = graph.add_input()
    weights = map(_get_weights, directions)
    return graph.build(*(graph.add_linear(vectors, inputs, bias) for inputs, _, bias in weights))


def _build_step(directions: Sequence[nn.Module], is_first: bool) -> OnnxGraph:
    """From each direction's input, 8-bit state and cell to its state, 8-bit state and cell."""
    graph = GraphBuilder()
    types = "int64" if is_first else "uint8", "uint8", "float32"
    inputs = [list(map(graph.add_input, types)) for _ in directions]
    add_gates = _add_first_gates if is_first else _add_later_gates
    results = []
    for lstm, (below, hidden, cell) in zip(directions, inputs, strict=True):
        hidden, cell = _apply_gates(graph, add_gates(graph, lstm, below, hidden), cell)
        results += [hidden, graph.add_rounding(hidden), cell]
    return graph.build(*results)


def _add_first_gates(graph: GraphBuilder, lstm: nn.Module, words: str, hidden: str) -> str:
    """The first layer looks its words up in a further input: the projection's table."""
    from_words = graph.add("Gather", graph.add_input(), words)
    return graph.add("Add", from_words, graph.add_product(hidden, _get_weights(lstm)[1]))


def _add_later_gates(graph: GraphBuilder, lstm: nn.Module, below: str, hidden: str) -> str:
    """A later layer reads the 8-bit states of the one below."""
    from_input, from_hidden, bias = _get_weights(lstm)
    joined = graph.add("Concat", below, hidden, axis=1)
    return graph.add_product(joined, torch.cat([from_input, from_hidden], 1), bias)


def _apply_gates(graph: GraphBuilder, gates: str, cell: str) -> tuple[str, str]:
    """Returns an LSTM's next hidden state and cell."""
    admit, keep, update, show = graph.add_split(gates, 4)
    kept = graph.add("Mul", graph.add("Sigmoid", keep), cell)
    admitted = graph.add("Mul", graph.add("Sigmoid", admit), graph.add("Tanh", update))
    cell = graph.add("Add", kept, admitted)
    return graph.add("Mul", graph.add("Sigmoid", show), graph.add("Tanh", cell)), cell
