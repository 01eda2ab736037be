"""The steps that the models of every task take: score, compute a loss, decode."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, Generic, Protocol, TypeVar

import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor

from nested_structs.nn.precision import fast_matmuls


class AnyBatch(Protocol):
    """The least that a task's batch holds."""

    @property
    def gold(self) -> Any:
        """What the model should find, or `None` in prediction."""


Batch = TypeVar("Batch", bound=AnyBatch)
Scores = TypeVar("Scores")


class StructuredModel(Model, Generic[Batch, Scores]):
    """A model in separate steps, so that an ensemble can average scores, and a student read them.

    A task's base class writes `read_batch` and `report`. Each of its models writes
    `compute_scores`, `compute_loss` and `decode_scores`.

    # Parameters

    cpu_bfloat16 : whether training steps use bfloat16 on a CPU that has instructions for it.
    """

    def __init__(self, vocab: Vocabulary, cpu_bfloat16: bool = False, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self._cpu_bfloat16 = cpu_bfloat16

    def forward(self, *fields: Any, **named_fields: Any) -> dict[str, Any]:
        """Returns `loss` where there is gold, and the task's `report` outside training."""
        batch = self.read_batch(*fields, **named_fields)
        is_mixed = self._cpu_bfloat16 and self.training
        with fast_matmuls(next(self.parameters()).device) if is_mixed else nullcontext():
            scores = self.compute_scores(batch)
            output = {} if batch.gold is None else {"loss": self.compute_loss(scores, batch)}
        if self.training:
            return output
        return output | self.report(self.decode_scores(scores, batch), scores, batch)

    def read_batch(self, *fields: Any, **named_fields: Any) -> Batch:
        """Gathers the tensors of the reader's fields."""
        raise NotImplementedError

    def compute_scores(self, batch: Batch) -> Scores:
        """How well the model likes each part that a structure could have."""
        raise NotImplementedError

    def compute_loss(self, scores: Scores, batch: Batch) -> Tensor:
        """How far the scores are from the batch's gold."""
        raise NotImplementedError

    def decode_scores(self, scores: Scores, batch: Batch) -> list[Any]:
        """The best structures. Nothing is counted, and no threshold is applied."""
        raise NotImplementedError

    def report(self, found: list[Any], scores: Scores, batch: Batch) -> dict[str, Any]:
        """Counts what was found against any gold, and returns the model's output."""
        raise NotImplementedError

    def can_average(self, models: Sequence[Model]) -> bool:
        """Whether `average` suits the scores of these models, of which this is the first."""
        return False

    def average(self, scores: Sequence[Scores]) -> Scores:
        """The mean of the scores that such models gave one batch."""
        tensors = [member for member in scores if isinstance(member, Tensor)]
        if len(tensors) < len(scores):
            raise NotImplementedError(f"The scores of {type(self).__name__} cannot be averaged.")
        return mean(tensors)  # type: ignore[return-value]


def mean(tensors: Sequence[Tensor]) -> Tensor:
    """The mean of tensors of one shape. That of a single tensor costs nothing."""
    return tensors[0] if len(tensors) == 1 else torch.stack(list(tensors)).mean(0)
