"""What validation chooses for a model: its threshold, and scores that are probabilities."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.training import GradientDescentTrainer, TrainerCallback
from torch import Tensor, nn

from nested_structs.nn.counts import PooledCounts
from nested_structs.structures import Span

_BINS = 10
_NEAREST = 1e-6  # To 0 and to 1, whose logits are infinite.
_IDENTITY = (1.0, 0.0)


class Calibration(nn.Module):
    """Platt's scaling: a line through the scores' logits, so that their order stays."""

    line: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("line", torch.tensor(_IDENTITY))
        self.outcomes = PooledCounts()

    def forward(self, spans: Iterable[Span]) -> list[Span]:
        """Scales the scores of the continuous spans, on which alone the line is fitted."""
        line = self.line.tolist()
        return [
            replace(span, score=_scale(span.score or 0.0, *line)) if len(span.pieces) == 1 else span
            for span in spans
        ]

    def scale(self, score: float) -> float:
        return _scale(score, *self.line.tolist())

    def count(self, score: float, is_right: bool) -> None:
        self.outcomes.counts[round(_logit(score), 2), is_right] += 1

    def fit(self, outcomes: Counter[Any]) -> None:
        """Finds the likeliest line for unscaled scores. With few of them, it stays near x = y."""
        from scipy.optimize import minimize

        logits, is_right, counts = _to_columns(outcomes)

        def surprise(line: numpy.ndarray) -> float:
            margins = (line[0] * logits + line[1]) * (2 * is_right - 1)
            return counts @ numpy.logaddexp(0, -margins) + ((line - _IDENTITY) ** 2).sum()

        best = minimize(surprise, numpy.array(_IDENTITY), bounds=[(0.1, 10), (-10, 10)])
        self.line.copy_(torch.from_numpy(best.x))


def calibration_error(outcomes: Counter[Any], threshold: float) -> float:
    """The mean gap between score and precision in ten bins, of the scores from `threshold` up."""
    logits, is_right, counts = _to_columns(outcomes)
    scores = 1 / (1 + numpy.exp(-logits))
    counts = counts * (scores >= threshold)
    gaps = numpy.bincount((scores * _BINS).astype(int), counts * (scores - is_right))
    return float(abs(gaps).sum() / max(counts.sum(), 1))


def _to_columns(outcomes: Counter[Any]) -> numpy.ndarray:
    rows = [(logit, is_right, count) for (logit, is_right), count in outcomes.items()]
    return numpy.array(rows, dtype=float).reshape(-1, 3).T


def _logit(score: float) -> float:
    score = min(max(score, _NEAREST), 1 - _NEAREST)
    return math.log(score / (1 - score))


def _scale(score: float, slope: float, bias: float) -> float:
    return 1 / (1 + math.exp(-slope * _logit(score) - bias))


@TrainerCallback.register("choose_threshold")
class ChooseThreshold(TrainerCallback):
    """Lets each validation choose the threshold with the best F1; registered as `choose_threshold`.

    The choice is open only while the trainer runs, so no evaluation of test data can make it.

    # Parameters

    smoothing : a threshold is judged by the mean F1 of those at most so far from it. Where F1 is
        flat over a wide range, its highest point is noise, and the middle is the safer choice.
    """

    def __init__(self, serialization_dir: str, smoothing: float = 0.0) -> None:
        super().__init__(serialization_dir)
        if smoothing < 0:
            raise ConfigurationError(f"`smoothing` must not be negative, but is {smoothing}.")
        self._smoothing = smoothing

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        trainer.model.chooses_threshold = True
        trainer.model.threshold_smoothing = self._smoothing

    def on_end(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        trainer.model.chooses_threshold = False
