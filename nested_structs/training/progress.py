"""One line on the console for each epoch."""

import logging
import time
from datetime import timedelta
from typing import Any

from allennlp.training import GradientDescentTrainer, TrainerCallback

logger = logging.getLogger(__name__)


class EpochReport(TrainerCallback):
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
