"""Checkpoints that a kill or a full disk cannot spoil."""

import math
import os
import shutil
import time
import zipfile
from pathlib import Path
from typing import Any, Optional

from allennlp.nn.util import dist_reduce_sum
from allennlp.training import Checkpointer, Trainer
from allennlp.training.trainer import TrainerCheckpoint

from nested_structs.archives.weights import save, unpickle
from nested_structs.training.workers import gather_from_workers


class AtomicCheckpointer(Checkpointer):
    """AllenNLP's checkpointer, with its parameters. `RobustTrainer` uses it in its place.

    A checkpoint counts only once both its files are complete, on every node.
    """

    _last_save_time: float

    def __init__(self, save_every_num_seconds: Optional[float] = None, **kwargs: Any) -> None:
        # AllenNLP refuses this setting among workers, whose clocks differ. Ours all save when one
        # worker's time is up.
        super().__init__(**kwargs)
        self._interval_seconds = save_every_num_seconds

    @property
    def _is_primary(self) -> bool:
        """Whether this is the first worker of its node, which has a run folder of its own."""
        return self._rank % int(os.environ.get("ALLENNLP_PROCS_PER_NODE", 1)) == 0

    def maybe_save_checkpoint(
        self, trainer: Trainer, num_epochs_completed: int, num_batches_in_epoch_completed: int
    ) -> bool:
        if self._interval_seconds is not None:
            is_due = time.time() - self._last_save_time >= self._interval_seconds
            self._save_every_num_seconds = -math.inf if dist_reduce_sum(int(is_due)) else None
        saved = super().maybe_save_checkpoint(
            trainer, num_epochs_completed, num_batches_in_epoch_completed
        )
        # AllenNLP notes it only in the workers that write, and the others fall out of step.
        if saved:
            self._last_save_time = time.time()
            self._last_save_num_epochs_completed = num_epochs_completed
            self._last_save_num_batches_in_epoch_completed = num_batches_in_epoch_completed
        return saved

    def save_checkpoint(self, trainer: Trainer) -> None:
        if checkpoint := trainer.get_checkpoint_state():
            state = checkpoint.trainer_state
            point = state["epochs_completed"], state["batches_in_epoch_completed"]
            Path(self._model_state_path(*point)).unlink(missing_ok=True)
            save(state, self._training_state_path(*point))
            save(checkpoint.model_state, self._model_state_path(*point))
        gather_from_workers(None)  # No node deletes an old checkpoint until all have the new one.
        super().save_checkpoint(trainer)  # It finds the files written, and deletes the old ones.

    def load_checkpoint(self) -> Optional[TrainerCheckpoint]:
        own = self._find_all_checkpoints()
        common = set.intersection(*gather_from_workers(own))
        if self._is_primary:
            for unfinished in Path(self._serialization_dir).glob(".*.part"):
                if unfinished.is_dir():
                    shutil.rmtree(unfinished)
                else:
                    unfinished.unlink()
            for point in own - common:
                self._remove_checkpoint(*point)
        if not common:
            return None
        model_state, trainer_state = map(unpickle, self._get_paths(*max(common)))
        return TrainerCheckpoint(model_state, trainer_state)

    def _get_paths(self, epochs: int, batches: int) -> tuple[str, str]:
        return self._model_state_path(epochs, batches), self._training_state_path(epochs, batches)

    def _find_all_checkpoints(self) -> set[tuple[int, int]]:
        """Returns the complete checkpoints. AllenNLP would take the folder's name for a glob."""
        points = set(map(self._parse_model_state_path, Path(self._serialization_dir).iterdir()))
        points.discard(None)
        return {point for point in points if all(map(zipfile.is_zipfile, self._get_paths(*point)))}

    def _remove_checkpoint(self, epochs_completed: int, batches_in_epoch_completed: int) -> None:
        """Deletes a checkpoint. AllenNLP's pattern for batch 1 matches batch 10 too."""
        point = f"e{epochs_completed}_b{batches_in_epoch_completed}"
        for path in Path(self._serialization_dir).glob(f"*_state_{point}[._]*"):
            path.unlink()
