"""What a span parser reads and gives, and the three steps that a task's model calls."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Optional

import torch
from allennlp.common import Registrable
from allennlp.common.checks import ConfigurationError
from allennlp.data import TextFieldTensors
from torch import Tensor, nn

from nested_structs.compat.host_copies import to_device
from nested_structs.errors import InputError
from nested_structs.nn.model import mean

logger = logging.getLogger(__name__)

NO_LABEL = 0
"""The label of a span that is none of the task's. It counts among a parser's `num_labels`."""

_MOST_STEPS_AT_ONCE = 2**25


class Labelled(NamedTuple):
    """Words `[start, end)` of a sequence, with the number of a label and a score from 0 to 1."""

    start: int
    end: int
    label: int
    score: float = 1.0


Spans = Sequence[Sequence[Labelled]]
"""The spans of each sequence."""


@dataclass(frozen=True)
class Sequences:
    """Stretches of a batch's sentences: all of each for entities, or each compound."""

    places: Sequence[tuple[int, int, int]]
    """Each sequence's sentence, and its words `[start, end)` there."""
    device: torch.device
    encoded: Optional[Tensor] = None
    """Shape: (sentences, words, dim). A parser with an encoder of its own gets `pieces` instead."""
    pieces: Optional[TextFieldTensors] = None
    context_length: Optional[Tensor] = None
    """Shape: (sentences,). How many words of `pieces` come before each sentence."""

    @cached_property
    def lengths(self) -> list[int]:
        return [end - start for _, start, end in self.places]

    @cached_property
    def sentence(self) -> Tensor:
        """Shape: (batch,)."""
        return make_integers([sentence for sentence, _, _ in self.places], self.device)

    @cached_property
    def mask(self) -> Tensor:
        """Shape: (batch, length). False for padding."""
        return make_length_mask(self.lengths, self.device)

    @cached_property
    def states(self) -> Tensor:
        """Shape: (batch, length, dim). Zeros for padding."""
        assert self.encoded is not None
        return self.select(self.encoded) * self.mask[..., None]

    def select(self, rows: Tensor, skipped: Optional[Tensor] = None) -> Tensor:
        """(sentences, words, ...) to (batch, length, ...), past each sentence's `skipped` words."""
        starts = make_integers([start for _, start, _ in self.places], self.device)
        if skipped is not None:
            starts = starts + skipped[self.sentence]
        words = starts[:, None] + torch.arange(max(self.lengths), device=self.device)
        return rows[self.sentence[:, None], words.clamp(max=rows.size(1) - 1)]


class Group(NamedTuple):
    """The sequences that were scored together: their numbers, their lengths and their scores."""

    rows: list[int]
    lengths: list[int]
    scores: Any


class SpanParser(nn.Module, Registrable):
    """A system that finds labelled spans, with at most one label each.

    A task's model builds it with `input_dim` and `num_labels`, and calls the methods that are
    named as its own. A system writes `score`, `loss` and `decode`.
    """

    has_encoder: ClassVar[bool] = False
    """Whether it reads word pieces in place of an encoder's states."""
    has_mean: ClassVar[bool] = False
    """Whether its scores are one tensor, whose mean over several models can be decoded."""
    finds_crossing: ClassVar[bool] = False
    max_length: ClassVar[Optional[int]] = None
    degree: ClassVar[Optional[int]] = None
    """A chart costs this power of the length, so only sequences of like length are batched."""

    _has_warned = False

    def score(self, sequences: Sequences) -> Any:
        """Whatever `loss` and `decode` need."""
        raise NotImplementedError

    def loss(self, scores: Any, lengths: list[int], gold: Spans) -> Tensor:
        """The sum over the sequences."""
        raise NotImplementedError

    def decode(self, scores: Any, lengths: list[int], rooted: bool) -> Spans:
        """The spans that have a label. If they are to be `rooted`, the whole sequence is one."""
        raise NotImplementedError

    def check_encoder(self, *parts: object) -> None:
        """Raises unless the model has the `parts` of an encoder exactly if the parser has none."""
        name = type(self).__name__
        if self.has_encoder and any(part is not None for part in parts):
            raise ConfigurationError(f"{name} has its own encoder, so the model takes none.")
        if not self.has_encoder and any(part is None for part in parts):
            raise ConfigurationError(f"{name} needs the model's `embedder` and `encoder`.")

    def compute_scores(self, sequences: Sequences) -> list[Group]:
        longest = max(sequences.lengths, default=0)
        if self.max_length is not None and longest > self.max_length:
            raise InputError(
                f"a sentence has {longest} words, and {type(self).__name__} takes at most "
                f"{self.max_length}: set the reader's `max_words` to that"
            )
        groups = []
        for rows in _group_by_length(sequences.lengths, self.degree):
            some = replace(sequences, places=[sequences.places[row] for row in rows])
            groups.append(Group(rows, some.lengths, self.score(some)))
        return groups

    def compute_loss(self, groups: list[Group], gold: Spans) -> Tensor:
        """The mean over the sequences."""
        learnable = [self._select_learnable(spans) for spans in gold]
        losses = [
            self.loss(scores, lengths, [learnable[row] for row in rows])
            for rows, lengths, scores in groups
        ]
        return torch.stack(losses).sum() / len(gold)

    def decode_scores(self, groups: list[Group], rooted: bool = False) -> Spans:
        found: dict[int, Sequence[Labelled]] = {}
        for rows, lengths, scores in groups:
            found.update(zip(rows, self.decode(scores, lengths, rooted), strict=True))
        return [found[row] for row in range(len(found))]

    def can_average(self, parsers: Iterable["SpanParser"]) -> bool:
        return self.has_mean and all(type(parser) is type(self) for parser in parsers)

    def average(self, scores: Sequence[list[Group]]) -> list[Group]:
        return [
            groups[0]._replace(scores=mean([group.scores for group in groups]))
            for groups in zip(*scores, strict=True)
        ]

    def _select_learnable(self, spans: Sequence[Labelled]) -> list[Labelled]:
        """The gold in the order in which it opens, less what the system cannot represent."""
        ordered = sorted(spans, key=lambda span: (span.start, -span.end))
        kept = ordered if self.finds_crossing else drop_crossing(ordered)
        if len(kept) < len(ordered) and not self._has_warned:
            self._has_warned = True
            logger.warning(
                "%s finds only spans that nest. Of gold spans that cross, it learns the one that "
                "starts first, and whichever it does not find counts as missed.",
                type(self).__name__,
            )
        return kept


def drop_crossing(spans: Iterable[Labelled]) -> list[Labelled]:
    """The spans, less each that crosses one that was kept before it."""
    kept: list[Labelled] = []
    for span in spans:
        start, end = span.start, span.end
        if not any(s < start < e < end or start < s < end < e for s, e, _, _ in kept):
            kept.append(span)
    return kept


def make_integers(numbers: Sequence[Any], device: torch.device) -> Tensor:
    """Nested lists as a tensor, without waiting for the device."""
    return to_device(torch.tensor(numbers, dtype=torch.long, device="cpu"), device)


def make_length_mask(lengths: list[int], device: torch.device) -> Tensor:
    """Shape: (batch, length). False for padding."""
    return torch.arange(max(lengths), device=device) < make_integers(lengths, device)[:, None]


def pad_spans(spans: Spans, device: torch.device) -> Tensor:
    """Starts, ends and labels in the shape (3, batch, spans), padded with zeros to at least one."""
    most = max(1, *map(len, spans))
    rows = [
        [span[:3] for span in sequence] + [(0, 0, NO_LABEL)] * (most - len(sequence))
        for sequence in spans
    ]
    return make_integers(rows, device).permute(2, 0, 1)


def flatten_spans(spans: Spans, device: torch.device) -> Tensor:
    """Rows, starts, ends and labels in the shape (4, spans)."""
    flat = [(row, *span[:3]) for row, sequence in enumerate(spans) for span in sequence]
    return make_integers(flat, device).view(-1, 4).T


def group_by_sequence(
    size: int, rows: Tensor, starts: Tensor, ends: Tensor, labels: Tensor, scores: Tensor
) -> list[list[Labelled]]:
    """The inverse of `flatten_spans` for `size` sequences, less the spans that have no label."""
    found: list[list[Labelled]] = [[] for _ in range(size)]
    numbers = torch.stack([rows, starts, ends, labels], -1).view(-1, 4).tolist()
    chances = scores.flatten().clamp(0, 1).tolist()
    for (row, start, end, label), score in zip(numbers, chances, strict=True):
        if label != NO_LABEL:
            found[row].append(Labelled(start, end, label, score))
    return found


def gather_vectors(vectors: Tensor, positions: Tensor) -> Tensor:
    """(batch, length, dim) vectors at (batch, steps) positions."""
    return vectors.gather(1, positions[..., None].expand(-1, -1, vectors.size(2)))


def make_feedforward(input_dim: int, hidden_dim: int, output_dim: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(input_dim, hidden_dim), nn.GELU(), nn.Linear(hidden_dim, output_dim)
    )


def _group_by_length(lengths: list[int], degree: Optional[int]) -> Iterator[list[int]]:
    """Groups of rows in which padding wastes little, and whose charts fit in memory."""
    rows: list[int] = []
    for row in sorted(range(len(lengths)), key=lambda row: -lengths[row]):
        if rows and degree is not None:
            longest = lengths[rows[0]]
            is_full = (len(rows) + 1) * longest**degree > _MOST_STEPS_AT_ONCE
            if is_full or 3 * lengths[row] < 2 * longest:
                yield rows
                rows = []
        rows.append(row)
    if rows:
        yield rows
