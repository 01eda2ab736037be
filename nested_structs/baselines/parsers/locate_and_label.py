"""Locate and Label, the two-stage identifier of Shen et al. (2021)."""

from collections.abc import Iterable
from typing import Optional

import torch
from allennlp.common.checks import ConfigurationError
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, pad, smooth_l1_loss

from nested_structs.baselines.parsers.charts import IMPOSSIBLE
from nested_structs.baselines.parsers.parser import (
    NO_LABEL,
    Labelled,
    Sequences,
    SpanParser,
    Spans,
    flatten_spans,
    group_by_sequence,
    make_feedforward,
    make_integers,
    make_length_mask,
    pad_spans,
)
from nested_structs.compat.host_copies import to_device

_WIDTHS = (1, 2, 3, 4, 5, 6, 7, 9, 11, 13, 15)
_FOCUS = 2
_REGRESSION_WEIGHT = 0.1
_HOST = torch.device("cpu")


class SpanVectors:
    """The vectors of any spans of (batch, length, dim) states, whose padding is zeros."""

    def __init__(self, states: Tensor) -> None:
        self.device, length = states.device, states.size(1)
        # The maximum over a span is that over two runs of a power of two, which may overlap.
        runs = [pad(states, (0, 0, 1, 1))]
        for level in range(length.bit_length() - 1):
            runs.append(runs[-1].maximum(runs[-1].roll(-(2**level), 1)))
        self._runs = torch.stack(runs, 2)
        levels = [max(width.bit_length() - 1, 0) for width in range(length + 1)]
        self._levels = make_integers(levels, self.device)

    def __call__(self, rows: Tensor, starts: Tensor, ends: Tensor, outer: bool = False) -> Tensor:
        """The maximum over each span, with its first and last word or the `outer` ones beside."""
        levels = self._levels[ends - starts]
        pooled = self._run(rows, starts, levels).maximum(self._run(rows, ends - 2**levels, levels))
        edges = (starts - 1, ends) if outer else (starts, ends - 1)
        return torch.cat([pooled, *(self._run(rows, edge, 0) for edge in edges)], -1)

    def _run(self, rows: Tensor, starts: Tensor, levels: Tensor | int) -> Tensor:
        _, positions, depth, _ = self._runs.shape
        numbers = (rows * positions + starts + 1) * depth + levels
        return self._runs.flatten(0, 2).index_select(0, numbers)


def overlap(start: Tensor, end: Tensor, other_start: Tensor, other_end: Tensor) -> Tensor:
    """Intersection over union, for spans that meet. For others it is their gap, below zero."""
    common = end.minimum(other_end) - start.maximum(other_start)
    return common / (end.maximum(other_end) - start.minimum(other_start))


def suppress_softly(spans: Iterable[Labelled], least: float, decay: float) -> list[Labelled]:
    """Soft-NMS: best first, each span decays the scores of those that overlap it by `least`."""
    waiting, kept = list(spans), []
    while waiting:
        best = max(waiting, key=lambda span: span.score)
        waiting.remove(best)
        kept.append(best)
        for number, span in enumerate(waiting):
            common = min(span.end, best.end) - max(span.start, best.start)
            if common / (max(span.end, best.end) - min(span.start, best.start)) >= least:
                waiting[number] = span._replace(score=span.score * decay)
    return kept


@SpanParser.register("locate_and_label")
class LocateAndLabel(SpanParser):
    """Filters seed spans, moves their edges, and labels them. Registered as `locate_and_label`.

    A span's score is the probability of its label, after Soft-NMS.

    # Parameters

    hidden_dim : the width of the filter, the regressor and the classifier.
    widths : those of the seeds; 1 to 7, 9, 11, 13 and 15 by default.
    positive_overlap : a seed stands for a gold span from this intersection over union on.
    negatives : how many other seeds a training step draws for each such seed.
    suppression_overlap : a span decays the score of a worse one that overlaps it by so much.
    suppression_decay : the factor of that decay.
    """

    finds_crossing = True

    def __init__(
        self,
        input_dim: int,
        num_labels: int,
        hidden_dim: int = 128,
        widths: Optional[list[int]] = None,
        positive_overlap: float = 0.7,
        negatives: int = 5,
        suppression_overlap: float = 0.6,
        suppression_decay: float = 0.9,
    ) -> None:
        super().__init__()
        self._widths = sorted(set(_WIDTHS if widths is None else widths))
        if self._widths[:1] != [1]:
            raise ConfigurationError(f"The least of the `widths` must be 1, but they are {widths}.")
        self.filter = make_feedforward(3 * input_dim, hidden_dim, 1)
        self.regressor = make_feedforward(3 * input_dim, hidden_dim, 2)
        self.classifier = make_feedforward(3 * input_dim, hidden_dim, num_labels)
        self._positive_overlap = positive_overlap
        self._negatives = negatives
        self._suppression = suppression_overlap, suppression_decay

    def score(self, sequences: Sequences) -> SpanVectors:
        return SpanVectors(sequences.states)

    def loss(self, scores: SpanVectors, lengths: list[int], gold: Spans) -> Tensor:
        rows, starts, ends = seeds = to_device(self._sample_seeds(lengths, gold), scores.device)
        candidates = pad_spans(gold, scores.device)[:, rows]
        fit, nearest = _find_nearest(starts, ends, candidates)
        is_positive = fit >= self._positive_overlap

        logits = self.filter(scores(*seeds)).float()[:, 0]
        missed = binary_cross_entropy_with_logits(logits, is_positive.float(), reduction="none")
        filtering = _weigh_softly(fit, is_positive) * (1 - (-missed).exp()) ** _FOCUS * missed

        moved = self._move_seeds(scores, seeds)
        # A negative seed adds nothing. It aims at itself, so that no union is empty.
        aims = torch.where(is_positive, nearest[:2], seeds[1:]).float()
        distance = smooth_l1_loss(moved, aims, reduction="none").sum(0)
        regression = (distance + 1 - overlap(*moved, *aims)) * is_positive

        starts, ends = _round_spans(moved, rows, lengths)
        fit, (_, _, labels) = _find_nearest(starts, ends, candidates)
        labelling = cross_entropy(
            self.classifier(scores(rows, starts, ends)).float(),
            labels.masked_fill(fit < 1, NO_LABEL),
            reduction="none",
        )
        labelling = labelling * _weigh_softly(fit, fit == 1) * (is_positive | (logits > 0))
        return (filtering + _REGRESSION_WEIGHT * regression + labelling).sum()

    def decode(self, scores: SpanVectors, lengths: list[int], rooted: bool) -> Spans:
        seeds = to_device(self._list_seeds(lengths), scores.device)
        seeds = seeds[:, self.filter(scores(*seeds))[:, 0] > 0]
        proposals = torch.stack(
            [seeds[0], *_round_spans(self._move_seeds(scores, seeds), seeds[0], lengths)]
        )
        if rooted:
            wholes = flatten_spans(
                [[Labelled(0, length, NO_LABEL)] for length in lengths], scores.device
            )
            proposals = torch.cat([proposals, wholes[:3]], 1)
        logits = self.classifier(scores(*proposals)).float()
        if rooted:
            logits[-len(lengths) :, NO_LABEL] = IMPOSSIBLE
        chances, labels = logits.softmax(-1).max(-1)
        rows, starts, ends = proposals
        found = group_by_sequence(len(lengths), rows, starts, ends, labels, chances)
        # Several seeds may have moved to one span.
        distinct = ({span[:2]: span for span in spans}.values() for spans in found)
        return [suppress_softly(spans, *self._suppression) for spans in distinct]

    def _list_seeds(self, lengths: list[int]) -> Tensor:
        """Rows, starts and ends in the shape (3, seeds), on the host."""
        rows, starts = make_length_mask(lengths, _HOST).nonzero().T[..., None]
        ends = starts + make_integers(self._widths, _HOST)
        fits = ends <= make_integers(lengths, _HOST)[rows]
        return torch.stack(torch.broadcast_tensors(rows, starts, ends))[:, fits]

    def _sample_seeds(self, lengths: list[int], gold: Spans) -> Tensor:
        """The positive seeds and a sample of the others; all of them outside training."""
        rows, starts, ends = seeds = self._list_seeds(lengths)
        if not self.training:
            return seeds
        fit, _ = _find_nearest(starts, ends, pad_spans(gold, _HOST)[:, rows])
        is_positive = fit >= self._positive_overlap
        count = (1 + self._negatives) * max(int(is_positive.sum()), len(lengths))
        turns = torch.rand(len(fit), device=_HOST) - is_positive.float()
        return seeds[:, turns.argsort()[:count]]

    def _move_seeds(self, vectors: SpanVectors, seeds: Tensor) -> Tensor:
        """Shape: (2, seeds). The starts and ends that the regressor gives, not yet whole."""
        rows, starts, ends = seeds
        return seeds[1:] + self.regressor(vectors(rows, starts, ends, outer=True)).float().T


def _find_nearest(starts: Tensor, ends: Tensor, gold: Tensor) -> tuple[Tensor, Tensor]:
    """Of each span's (3, spans, candidates) gold, the best overlap and the one that has it."""
    fit, best = overlap(starts[:, None], ends[:, None], gold[0], gold[1]).clamp(min=0).max(1)
    return fit, gold.gather(2, best[:, None].expand(3, -1, -1))[..., 0]


def _weigh_softly(fit: Tensor, is_positive: Tensor) -> Tensor:
    """A span that partly matches is partly an example."""
    return torch.where(is_positive, fit, 1 - fit)


def _round_spans(moved: Tensor, rows: Tensor, lengths: list[int]) -> tuple[Tensor, Tensor]:
    """The nearest spans that have a word and lie in their sequence."""
    sizes = make_integers(lengths, rows.device)[rows]
    starts, ends = (moved.detach() + 0.5).floor().long()
    starts = starts.clamp(min=0).minimum(sizes - 1)
    return starts, ends.minimum(sizes).maximum(starts + 1)
