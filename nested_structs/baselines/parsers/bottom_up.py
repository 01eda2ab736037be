"""The bottom-up pointer network of Yang and Tu (2022)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Optional

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, pad

from nested_structs.baselines.parsers.charts import IMPOSSIBLE
from nested_structs.baselines.parsers.parser import (
    NO_LABEL,
    Labelled,
    Sequences,
    SpanParser,
    Spans,
    gather_vectors,
    group_by_sequence,
    make_feedforward,
    make_integers,
    make_length_mask,
    pad_spans,
)

_STEPS_BETWEEN_READS = 4


def list_post_order(spans: Sequence[Labelled], length: int) -> list[Labelled]:
    """Spans that nest, children first, with the whole and each gap beside a child unlabelled.

    So each span either starts or ends where the one before it ends.
    """
    labels = {(0, length): NO_LABEL} | {(span.start, span.end): span.label for span in spans}
    ordered: list[Labelled] = []
    cursor = 0
    for start, end in sorted(labels, key=lambda span: (span[1], -span[0])):
        if cursor <= start:  # It has no child, and the spans that open before it split the gap.
            edges = sorted({cursor, *(first for first, _ in labels if cursor < first <= start)})
        else:
            edges = sorted({cursor, end})
        ordered += (Labelled(a, b, NO_LABEL) for a, b in pairwise(edges))
        ordered.append(Labelled(start, end, labels[start, end]))
        cursor = end
    return ordered


class Configuration:
    """The parser's state for each sequence. Pointing at a boundary makes a span with the cursor."""

    def __init__(self, lengths: list[int], device: torch.device) -> None:
        self._lengths = make_integers(lengths, device)[:, None]
        self._boundaries = torch.arange(max(lengths) + 1, device=device)
        # Shape: (batch, 1). The last span made. The cursor is at its end.
        self.start = self.end = torch.zeros_like(self._lengths)
        # Shape: (batch, boundaries). Where the spans start that have no parent yet.
        self._orphans = self._boundaries < self.start

    def is_final(self) -> Tensor:
        """Shape: (batch, 1). Whether the last span is the whole."""
        return self.end - self.start == self._lengths

    def accessible(self) -> Tensor:
        """Shape: (batch, boundaries). Those that make a new span which crosses no other."""
        ahead = (self.end < self._boundaries) & (self._boundaries <= self._lengths)
        return ahead | (self._orphans & (self._boundaries < self.start))

    def point(self, boundary: Tensor) -> None:
        """Takes (batch, 1) accessible boundaries. A final state stays as it is."""
        boundary = boundary.masked_fill(self.is_final(), 0)
        self.start, self.end = boundary.minimum(self.end), boundary.maximum(self.end)
        before = self._orphans & (self._boundaries < self.start)
        self._orphans = before | (self._boundaries == self.start)


class _Boundaries(NamedTuple):
    """Shape: (batch, length + 1, dim) each."""

    states: Tensor
    keys: Tensor


@SpanParser.register("bottom_up_pointer")
class BottomUpPointer(SpanParser):
    """Makes one span a step, in post-order, greedily. Registered as `bottom_up_pointer`.

    A span's score is the probability of the pointer that made it, times that of its label.

    # Parameters

    hidden_dim : the width of the decoder's LSTM, of its scorers and of the labels' vectors.
    """

    def __init__(self, input_dim: int, num_labels: int, hidden_dim: int = 128) -> None:
        super().__init__()
        self.last_span = make_feedforward(input_dim, hidden_dim, hidden_dim)
        self.label_vectors = nn.Embedding(num_labels, hidden_dim)
        nn.init.normal_(self.label_vectors.weight, std=hidden_dim**-0.5)
        self.decoder = nn.LSTM(input_dim + 2 * hidden_dim, hidden_dim, batch_first=True)
        self.queries = make_feedforward(hidden_dim, hidden_dim, hidden_dim)
        self.keys = make_feedforward(input_dim, hidden_dim, hidden_dim)
        self.labeller = make_feedforward(hidden_dim + input_dim, hidden_dim, hidden_dim)

    def score(self, sequences: Sequences) -> _Boundaries:
        """A boundary has the forward half of the word before it, and the other of the next."""
        forward, backward = sequences.states.chunk(2, -1)
        states = torch.cat([pad(forward, (0, 0, 1, 0)), pad(backward, (0, 0, 0, 1))], -1)
        return _Boundaries(states, self.keys(states))

    def loss(self, scores: _Boundaries, lengths: list[int], gold: Spans) -> Tensor:
        device = scores.states.device
        # Shape: (3, batch, steps)
        made = pad_spans(
            [list_post_order(*pair) for pair in zip(gold, lengths, strict=True)], device
        )
        before = pad(made, (1, 0))[..., :-1]
        (starts, ends, labels), cursors = made, before[1]
        hidden, pointers, _ = self._step(scores, *before)
        exists = make_length_mask([length + 1 for length in lengths], device)
        pointers = pointers.masked_fill(~exists[:, None], IMPOSSIBLE)
        choices = (
            (pointers, torch.where(ends == cursors, starts, ends)),
            (self._label(scores, hidden, starts, ends), labels),
        )
        losses = [cross_entropy(x.transpose(1, 2), y, reduction="none") for x, y in choices]
        return (torch.stack(losses) * (ends > 0)).sum()

    def decode(self, scores: _Boundaries, lengths: list[int], rooted: bool) -> Spans:
        state = Configuration(lengths, scores.states.device)
        rows = torch.arange(len(lengths), device=scores.states.device)[:, None]
        label, memory, steps = torch.full_like(rows, NO_LABEL), None, []
        for step in range(1, 2 * max(lengths)):
            was_final = state.is_final()
            hidden, pointers, memory = self._step(scores, state.start, state.end, label, memory)
            pointers = pointers.masked_fill(~state.accessible()[:, None], IMPOSSIBLE)
            of_pointer, boundary = pointers.softmax(-1).max(-1)
            state.point(boundary)
            labels = self._label(scores, hidden, state.start, state.end)
            if rooted:
                labels[..., NO_LABEL] += state.is_final() * IMPOSSIBLE
            of_label, label = labels.softmax(-1).max(-1)
            label = label.masked_fill(was_final, NO_LABEL)
            steps.append((rows, state.start, state.end, label, of_pointer * of_label))
            if step % _STEPS_BETWEEN_READS == 0 and state.is_final().all():
                break
        return group_by_sequence(len(lengths), *map(torch.cat, zip(*steps, strict=True)))

    def _step(
        self,
        boundaries: _Boundaries,
        starts: Tensor,
        ends: Tensor,
        labels: Tensor,
        memory: Optional[tuple[Tensor, Tensor]] = None,
    ) -> tuple[Tensor, Tensor, tuple[Tensor, Tensor]]:
        """Reads (batch, steps) spans. Gives the states after each, their pointers and the last."""
        cursor = gather_vectors(boundaries.states, ends)
        span = self.last_span(cursor - gather_vectors(boundaries.states, starts))
        inputs = torch.cat([cursor, span, self.label_vectors(labels)], -1)
        hidden, last = self.decoder(inputs, memory)
        return hidden, (self.queries(hidden) @ boundaries.keys.transpose(1, 2)).float(), last

    def _label(
        self, boundaries: _Boundaries, hidden: Tensor, starts: Tensor, ends: Tensor
    ) -> Tensor:
        span = gather_vectors(boundaries.states, ends) - gather_vectors(boundaries.states, starts)
        return (self.labeller(torch.cat([hidden, span], -1)) @ self.label_vectors.weight.T).float()
