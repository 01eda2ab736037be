"""The trainer of our models."""

import functools
import logging
import random
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Optional

import numpy
import torch
from allennlp.data import TensorDict
from allennlp.models import Model
from allennlp.nn.parallel import TorchDdpAccelerator
from allennlp.nn.util import dist_reduce
from allennlp.training import Checkpointer, GradientDescentTrainer, Trainer, TrainerCallback
from allennlp.training.callbacks import ConfidenceChecksCallback, ShouldValidateCallback

from nested_structs.archives.layout import BEST_WEIGHTS
from nested_structs.archives.ownership import is_ours
from nested_structs.archives.weights import save
from nested_structs.nn.precision import gpu_precision
from nested_structs.training import workers
from nested_structs.training.advice import Advice
from nested_structs.training.checkpointer import WholeCheckpointer
from nested_structs.training.progress import EpochReport
from nested_structs.training.skipping import SkippedSteps

logger = logging.getLogger(__name__)


@Trainer.register("robust", constructor="from_partial_objects")
class RobustTrainer(GradientDescentTrainer):
    """AllenNLP's trainer, with its parameters. Registered as `robust`; our models get it unnamed.

    A recovered run goes on as if it had not stopped, workers with uneven shares use all their
    data, and a loss that is not finite costs one step. `use_amp` means float32 on a CPU and in
    validation, and bfloat16 on a GPU that has it.
    """

    _validation_data_loader: Any
    _ddp_wrapped_model: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if kwargs.get("cuda_device") in (-1, torch.device("cpu")):
            kwargs["use_amp"] = False
        super().__init__(*args, **kwargs)
        if type(self._checkpointer) is Checkpointer:
            self._checkpointer.__class__ = WholeCheckpointer
        self._seeds = [random.getrandbits(32), numpy.random.randint(2**31), torch.initial_seed()]
        self._skipped = SkippedSteps()
        self._batches_in_step = 0
        # bfloat16 keeps the scaler, since autocast gives cuDNN's LSTMs float16 all the same.
        self._precision = gpu_precision() if self._use_amp else None
        self._extras = _Extras(self)
        folder = self._serialization_dir
        self._callbacks += [self._extras, EpochReport(folder), Advice(folder)]

    @staticmethod
    def suits(model: Model, serialization_dir: str, data_loader: Any, *_: Any, **__: Any) -> bool:
        """Whether `from_partial_objects` is given a model, a layer or a reader of ours."""
        parts = [*model.modules(), getattr(data_loader, "reader", None)]
        return any(is_ours(type(part)) for part in parts)

    @classmethod
    @functools.wraps(GradientDescentTrainer.from_partial_objects.__func__)
    def from_partial_objects(cls, *args: Any, **kwargs: Any) -> Trainer:
        if not kwargs.get("distributed"):
            return super().from_partial_objects(*args, **kwargs)
        kwargs["data_loader"] = workers.evened(kwargs["data_loader"])
        # A batch may leave parameters out, as one with no candidate does.
        kwargs["ddp_accelerator"] = kwargs.get("ddp_accelerator") or TorchDdpAccelerator(
            cuda_device=kwargs["cuda_device"], find_unused_parameters=True
        )
        # AllenNLP's checkpointer refuses this setting, as the workers' clocks differ.
        settings = getattr(kwargs.get("checkpointer"), "_params", {})
        is_stock = settings.get("type", "default") == "default"
        seconds = settings.pop("save_every_num_seconds", None) if is_stock else None
        trainer = super().from_partial_objects(*args, **kwargs)
        if seconds is not None:
            trainer._checkpointer.agreed_seconds = float(seconds)
        return trainer

    def batch_outputs(self, batch: TensorDict, for_training: bool) -> dict[str, torch.Tensor]:
        with self._autocast(for_training):
            outputs = super().batch_outputs(batch, for_training)
        if for_training:
            self._batches_in_step += 1
            outputs["loss"] = self._skipped.watched(outputs["loss"])
        return outputs

    def _autocast(self, for_training: bool) -> AbstractContextManager[Any]:
        """Validation is in float32, so that its scores and its threshold hold in prediction."""
        if not self._use_amp:
            return nullcontext()
        return torch.autocast("cuda", self._precision, enabled=for_training)

    def rescale_gradients(self) -> Optional[float]:
        batches, self._batches_in_step = self._batches_in_step, 0
        if self._scaler is not None and batches > 1:  # AllenNLP takes their mean only without one.
            for parameter in self.model.parameters():
                if parameter.grad is not None:
                    parameter.grad.div_(batches)
        norm = super().rescale_gradients()
        self._skipped.judge(self, norm)
        return norm

    def _train_epoch(self, epoch: int) -> dict[str, float]:
        self._seed(epoch)
        self._decide_validation(epoch)
        metrics = super()._train_epoch(epoch)
        if epoch == self._start_after_epochs_completed:
            self._average_over_trained_batches(metrics)
        if skipped := dist_reduce(self._skipped.count, torch.distributed.ReduceOp.MAX):
            metrics["skipped_steps"] = skipped
        return metrics

    def _decide_validation(self, epoch: int) -> None:
        """AllenNLP's callback misses the epochs that a recovered run skips."""
        is_last = epoch + 1 == self._num_epochs
        for callback in self._callbacks:
            if isinstance(callback, ShouldValidateCallback):
                self._should_validate_this_epoch = is_last or callback._should_validate(epoch)

    def _average_over_trained_batches(self, metrics: dict[str, float]) -> None:
        """AllenNLP's mean counts the batches before the checkpoint, as losses of zero."""
        batches = self._batches_in_epoch_completed
        for name in metrics.keys() & {"loss", "reg_loss"}:
            metrics[name] *= batches / (batches - self._start_after_batches_in_epoch_completed)

    def _seed(self, epoch: int) -> None:
        """An epoch's random numbers depend on nothing that came before it."""
        rank = torch.distributed.get_rank() if self._distributed else 0
        for_python, for_numpy, for_torch = (
            int(numpy.random.SeedSequence([seed, rank, epoch]).generate_state(1)[0])
            for seed in self._seeds
        )
        random.seed(for_python)
        numpy.random.seed(for_numpy)
        torch.manual_seed(for_torch)

    def _validation_loss(self, epoch: int) -> tuple[float, Optional[float], int]:
        """AllenNLP would stop every worker at the end of the shortest share."""
        self._metric_tracker._epoch_number = epoch  # It would count validations.
        loader, wrapped = self._validation_data_loader, self._ddp_wrapped_model
        if wrapped is None:
            return super()._validation_loss(epoch)
        if wrapped.is_sharded or not workers.pools_only_at_the_end(self.model):
            self._validation_data_loader = workers.batches_of_every_worker(loader, self.cuda_device)
        # DDP's wrapper waits for the other workers at each batch.
        self._distributed, self._ddp_wrapped_model = False, wrapped if wrapped.is_sharded else None
        try:
            return super()._validation_loss(epoch)
        finally:
            self._distributed, self._ddp_wrapped_model = True, wrapped
            self._validation_data_loader = loader

    def _save_model_state(self, path: str) -> None:
        save((self._ddp_wrapped_model or self.model).state_dict(), path)

    def _maybe_restore_checkpoint(self) -> None:
        super()._maybe_restore_checkpoint()
        if not self._is_recovered:
            return
        logger.info("Going on after epoch %d.", self._start_after_epochs_completed)
        if self._metric_tracker.should_stop_early():
            self._num_epochs = self._start_after_epochs_completed
        if not (self._ddp_wrapped_model and self._ddp_wrapped_model.is_sharded):
            self._restore_best_weights()

    @property
    def _is_recovered(self) -> bool:
        return bool(
            self._start_after_epochs_completed or self._start_after_batches_in_epoch_completed
        )

    def _restore_best_weights(self) -> None:
        """They are written after their checkpoint, so a kill may have come between the two."""
        best = Path(self._serialization_dir, BEST_WEIGHTS)
        if self._extras.checkpoint_is_best and self._primary:
            self._finalize_model()
            self._save_model_state(str(best))
            if self._moving_average is not None:
                self._moving_average.restore()
        workers.from_every_worker(None)
        self._best_model_filename = str(best) if best.exists() else None

    def _try_train(self) -> tuple[dict[str, Any], int]:
        # This check unhooks itself after the first batch, which a recovered run does not see.
        for callback in self._callbacks:
            if self._is_recovered and self._primary and type(callback) is ConfidenceChecksCallback:
                callback._verification.destroy_hooks()
        return super()._try_train()


class _Extras(TrainerCallback):
    """Carries what AllenNLP leaves out of a checkpoint."""

    def __init__(self, trainer: RobustTrainer) -> None:
        super().__init__(trainer._serialization_dir)
        self.trainer = trainer
        self.checkpoint_is_best = False

    def on_epoch(self, *args: Any, epoch: int, **kwargs: Any) -> None:
        """AllenNLP's callback has moved on to the next epoch, but this one is yet to be saved."""
        self.trainer._decide_validation(epoch)

    def state_dict(self) -> dict[str, Any]:
        trainer = self.trainer
        is_validated = (
            trainer._should_validate_this_epoch and not trainer._batches_in_epoch_completed
        )
        return {
            "is_best": is_validated and trainer._metric_tracker.is_best_so_far(),
            "scaler": trainer._scaler and trainer._scaler.state_dict(),
            "skipped_steps": trainer._skipped.count,
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.checkpoint_is_best = state_dict["is_best"]
        self.trainer._skipped.count = state_dict.get("skipped_steps", 0)
        if self.trainer._scaler and state_dict["scaler"]:
            self.trainer._scaler.load_state_dict(state_dict["scaler"])
