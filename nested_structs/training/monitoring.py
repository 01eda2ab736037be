"""Watches a run: reports its epochs, warns if it cannot end well, and skips non-finite steps."""

import logging
import math
import time
from datetime import timedelta
from typing import Any, Optional

from allennlp.training import GradientDescentTrainer, TrainerCallback
from allennlp.training.learning_rate_schedulers import PolynomialDecay
from torch import Tensor

from nested_structs.errors import InputError

logger = logging.getLogger(__name__)

MOST_IN_A_ROW = 10


class EpochReport(TrainerCallback):
    """Logs one line for each epoch."""

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        self._start = time.monotonic()

    def on_epoch(
        self, trainer: GradientDescentTrainer, metrics: dict[str, Any], epoch: int, **kwargs: Any
    ) -> None:
        tracked = [f"validation_{name}" for _, name in trainer._metric_tracker.tracked_metrics]
        elapsed = timedelta(seconds=round(time.monotonic() - self._start))
        parts = [f"Epoch {epoch + 1}/{trainer._num_epochs}", str(elapsed)]
        # An epoch that is not validated has the scores of the last one that was.
        for name in ("training_loss", *(tracked if trainer._should_validate_this_epoch else ())):
            if name in metrics:
                parts.append(f"{name.replace('_', ' ', 1)} {metrics[name]:.4f}")
        if tracked[0] in metrics and metrics.get("best_epoch") == epoch:
            parts.append("(best)")
        logger.info("  ".join(parts))


class Advice(TrainerCallback):
    """Warns of a run that is unlikely to give a good model."""

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        schedule: Any = trainer._learning_rate_scheduler
        is_linear = isinstance(schedule, PolynomialDecay)
        if is_linear and schedule.warmup_steps > schedule.total_steps / 2:
            logger.warning(
                "The warm-up takes %d of the run's %d steps. Set `warmup_share:: 0.1` in the "
                "config, or let `nested-structs init` write one for a corpus of this size.",
                schedule.warmup_steps,
                schedule.total_steps,
            )
        if trainer._validation_data_loader is None:
            logger.warning(
                "With no `validation_data_path`, nothing is scored or chosen: the last epoch is "
                "kept. `nested-structs init` sets dev data aside."
            )

    def on_epoch(
        self, trainer: GradientDescentTrainer, metrics: dict[str, Any], epoch: int, **kwargs: Any
    ) -> None:
        """Warns of a score of 0 halfway through. A first epoch or two at 0 are usual."""
        if 3 <= epoch + 1 == trainer._num_epochs // 2:
            _warn_of_zero(trainer, "is still 0 halfway through")

    def on_end(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        _warn_of_zero(trainer, "stayed at 0")


def _warn_of_zero(trainer: GradientDescentTrainer, what: str) -> None:
    tracker = trainer._metric_tracker
    sign, name = tracker.tracked_metrics[0]
    if sign > 0 and tracker.best_epoch_metrics.get(name) == 0:
        logger.warning(
            "The dev %s %s. See with `nested-structs inspect` that train and dev have labels, "
            "and the same ones. If they do, the run needs more steps or another learning rate: "
            "`nested-structs init` chooses both.",
            *(name, what),
        )


class SkippedSteps:
    """Skips and counts the steps whose loss or gradient is not finite. Many in a row end the run.

    A bad loss spoils its gradient, so that all workers skip the same step.
    """

    def __init__(self) -> None:
        self.count = 0
        self._in_a_row = 0
        self._soundness: Any = 1.0

    def watch_loss(self, loss: Tensor) -> Tensor:
        """Returns the loss, or 0 with a NaN gradient if it is not finite. No GPU is waited for."""
        one_or_nan = loss.detach() * 0 + 1
        self._soundness = self._soundness * one_or_nan
        if loss.requires_grad:
            loss.register_hook(lambda gradient: gradient * one_or_nan)
        return loss.nan_to_num(0.0, 0.0, 0.0)

    def check_step(self, trainer: GradientDescentTrainer, norm: Optional[float]) -> None:
        """Cancels the optimizer's next step if it is bad. `norm` is the gradient's, if known."""
        soundness, self._soundness = self._soundness, 1.0
        if norm is None:
            norm = _sum_gradients(trainer) if trainer._distributed else float(soundness)
        if math.isfinite(norm):
            self._in_a_row = 0
            return
        if trainer._scaler is None:
            trainer.optimizer.zero_grad(set_to_none=True)
        elif math.isfinite(soundness) and trainer._scaler.get_scale() > 1:
            return  # The scaler skips such steps too, and this is how it finds its scale.
        self.count += 1
        self._in_a_row += 1
        if self._in_a_row == MOST_IN_A_ROW:
            raise InputError(
                f"the loss or its gradient was not finite in {MOST_IN_A_ROW} steps in a row. "
                "Lower the learning rate, or on a GPU set `trainer.use_amp` to false."
            )
        logger.warning(
            "Step %d of epoch %d is skipped, as its loss or gradient is not finite (%d so far).",
            *(trainer._batches_in_epoch_completed + 1, trainer._epochs_completed + 1, self.count),
        )


def _sum_gradients(trainer: GradientDescentTrainer) -> float:
    gradients = (weight.grad for weight in trainer.model.parameters())
    return float(sum(gradient.sum() for gradient in gradients if gradient is not None))
