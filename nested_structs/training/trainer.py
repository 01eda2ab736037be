"""The trainer of our models."""

import functools
import logging
import math
import random
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Optional

import numpy
import torch
from allennlp.common import Lazy, Params
from allennlp.data import TensorDict
from allennlp.models import Model
from allennlp.nn.parallel import TorchDdpAccelerator
from allennlp.nn.util import dist_reduce
from allennlp.training import Checkpointer, GradientDescentTrainer, Trainer, TrainerCallback
from allennlp.training.callbacks import ConfidenceChecksCallback, ShouldValidateCallback
from allennlp.training.learning_rate_schedulers import PolynomialDecay

from nested_structs.archives.layout import BEST_WEIGHTS, TRAINER
from nested_structs.archives.ownership import is_ours
from nested_structs.archives.weights import save
from nested_structs.nn.precision import gpu_precision
from nested_structs.training import workers
from nested_structs.training.checkpointer import AtomicCheckpointer
from nested_structs.training.monitoring import Advice, EpochReport, SkippedSteps

logger = logging.getLogger(__name__)

_WARMUP_SHARE = 0.1


@Trainer.register(TRAINER, constructor="from_partial_objects")
class RobustTrainer(GradientDescentTrainer):
    """AllenNLP's trainer, with its parameters. Registered as `robust`; our models get it unnamed.

    A resumed run ends as if it had not stopped, workers with uneven shares use all their
    data, and a loss that is not finite costs one step. `use_amp` means float32 on a CPU and in
    validation, and bfloat16 on a GPU that has it.
    """

    _validation_data_loader: Any
    _ddp_wrapped_model: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if kwargs.get("cuda_device") in (-1, torch.device("cpu")):
            kwargs["use_amp"] = False
        super().__init__(*args, **kwargs)
        self._seeds = [random.getrandbits(32), numpy.random.randint(2**31), torch.initial_seed()]
        self._skipped = SkippedSteps()
        self._batches_in_step = 0
        # bfloat16 keeps the scaler, since autocast gives cuDNN's LSTMs float16 all the same.
        self._precision = gpu_precision(self.cuda_device.index) if self._use_amp else None
        self._extra_state = _ExtraState(self)
        folder = self._serialization_dir
        self._callbacks += [self._extra_state, EpochReport(folder), Advice(folder)]

    @staticmethod
    def suits(model: Model, serialization_dir: str, data_loader: Any, *_: Any, **__: Any) -> bool:
        """Returns whether `from_partial_objects` is given a model, a layer or a reader of ours."""
        parts = [*model.modules(), getattr(data_loader, "reader", None)]
        return any(is_ours(type(part)) for part in parts)

    @classmethod
    @functools.wraps(GradientDescentTrainer.from_partial_objects.__func__)
    def from_partial_objects(cls, *args: Any, **kwargs: Any) -> Trainer:
        checkpointer = kwargs.get("checkpointer", Lazy(Checkpointer))
        if checkpointer is not None:
            kwargs["checkpointer"] = _replace_stock_checkpointer(checkpointer)
        if kwargs.get("distributed"):
            kwargs["data_loader"] = workers.equalize_length(kwargs["data_loader"])
            # A batch may leave parameters out, as one with no candidate does.
            kwargs["ddp_accelerator"] = kwargs.get("ddp_accelerator") or TorchDdpAccelerator(
                cuda_device=kwargs["cuda_device"], find_unused_parameters=True
            )
        return super().from_partial_objects(*args, **kwargs)

    def batch_outputs(self, batch: TensorDict, for_training: bool) -> dict[str, torch.Tensor]:
        with self._autocast(for_training):
            outputs = super().batch_outputs(batch, for_training)
        if for_training:
            self._batches_in_step += 1
            outputs["loss"] = self._skipped.watch_loss(outputs["loss"])
        return outputs

    def _autocast(self, for_training: bool) -> AbstractContextManager[Any]:
        """Sets the precision. Validation is in float32, so that its scores hold in prediction."""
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
        self._skipped.check_step(self, norm)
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
        """Decides whether to validate `epoch`. AllenNLP's callback misses those before a resume."""
        is_last = epoch + 1 == self._num_epochs
        for callback in self._callbacks:
            if isinstance(callback, ShouldValidateCallback):
                self._should_validate_this_epoch = is_last or callback._should_validate(epoch)

    def _average_over_trained_batches(self, metrics: dict[str, float]) -> None:
        """Corrects AllenNLP's mean, which counts the batches before the checkpoint as zeros."""
        batches = self._batches_in_epoch_completed
        for name in metrics.keys() & {"loss", "reg_loss"}:
            metrics[name] *= batches / (batches - self._start_after_batches_in_epoch_completed)

    def _seed(self, epoch: int) -> None:
        """Seeds an epoch, so that its random numbers depend on nothing that came before it."""
        rank = torch.distributed.get_rank() if self._distributed else 0
        for_python, for_numpy, for_torch = (
            int(numpy.random.SeedSequence([seed, rank, epoch]).generate_state(1)[0])
            for seed in self._seeds
        )
        random.seed(for_python)
        numpy.random.seed(for_numpy)
        torch.manual_seed(for_torch)

    def _validation_loss(self, epoch: int) -> tuple[float, Optional[float], int]:
        """Validates on all data. AllenNLP would stop at the end of the shortest share."""
        self._metric_tracker._epoch_number = epoch  # It would count validations.
        loader, wrapped = self._validation_data_loader, self._ddp_wrapped_model
        if wrapped is None:
            return super()._validation_loss(epoch)
        if wrapped.is_sharded or not workers.pools_only_at_the_end(self.model):
            self._validation_data_loader = workers.gather_batches(loader, self.cuda_device)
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
            self._fit_warmup_to_run()
            return
        logger.info("Going on after epoch %d.", self._start_after_epochs_completed)
        if self._metric_tracker.should_stop_early():
            self._num_epochs = self._start_after_epochs_completed
        if not (self._ddp_wrapped_model and self._ddp_wrapped_model.is_sharded):
            self._restore_best_weights()

    def _fit_warmup_to_run(self) -> None:
        """Shortens a warm-up that outlasts the run, as a shipped config's does on little data."""
        schedule: Any = self._learning_rate_scheduler
        if isinstance(schedule, PolynomialDecay) and schedule.warmup_steps > schedule.total_steps:
            steps = math.ceil(_WARMUP_SHARE * schedule.total_steps)
            logger.info(
                "The warm-up of %d steps is shortened to %d, as the whole run has only %d.",
                schedule.warmup_steps,
                steps,
                schedule.total_steps,
            )
            schedule.warmup_steps = steps

    @property
    def _is_recovered(self) -> bool:
        return bool(
            self._start_after_epochs_completed or self._start_after_batches_in_epoch_completed
        )

    def _restore_best_weights(self) -> None:
        """Rewrites the best weights, as a kill may have come between their checkpoint and them."""
        best = Path(self._serialization_dir, BEST_WEIGHTS)
        if self._extra_state.checkpoint_is_best and self._primary:
            self._finalize_model()
            self._save_model_state(str(best))
            if self._moving_average is not None:
                self._moving_average.restore()
        workers.gather_from_workers(None)
        self._best_model_filename = str(best) if best.exists() else None

    def _try_train(self) -> tuple[dict[str, Any], int]:
        # This check unhooks itself after the first batch, which a recovered run does not see.
        for callback in self._callbacks:
            if self._is_recovered and self._primary and type(callback) is ConfidenceChecksCallback:
                callback._verification.destroy_hooks()
        return super()._try_train()


def _replace_stock_checkpointer(checkpointer: Lazy[Checkpointer]) -> Lazy[Checkpointer]:
    """Returns our checkpointer with the same settings, unless the config names another class."""
    given = checkpointer._params
    settings = {"type": given} if isinstance(given, str) else dict(given.params)
    is_stock = settings.pop("type", "default") == "default"
    if is_stock and checkpointer._constructor is Checkpointer:
        return Lazy(AtomicCheckpointer, Params(settings), checkpointer._constructor_extras)
    return checkpointer


class _ExtraState(TrainerCallback):
    """Carries what AllenNLP leaves out of a checkpoint."""

    def __init__(self, trainer: RobustTrainer) -> None:
        super().__init__(trainer._serialization_dir)
        self.trainer = trainer
        self.checkpoint_is_best = False

    def on_epoch(self, *args: Any, epoch: int, **kwargs: Any) -> None:
        """Takes back AllenNLP's decision for the next epoch, as this one is yet to be saved."""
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
