"""Keeps distributed workers in step when their shares of the data differ in size."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, TypeVar

import torch
from allennlp.common.util import is_distributed
from allennlp.data import DataLoader, TensorDict
from allennlp.nn.util import move_to_device
from allennlp.training.metrics import Metric

from nested_structs.errors import InputError
from nested_structs.nn.counts import PooledCounts

T = TypeVar("T")


def gather_from_workers(value: T) -> list[T]:
    """Returns each worker's value, in the order of their ranks. It waits for them all."""
    if not is_distributed():
        return [value]
    values = [value] * torch.distributed.get_world_size()
    torch.distributed.all_gather_object(values, value)
    return values


class EvenLoader:
    """A worker's data loader, which repeats batches until it has as many as any other worker's.

    Otherwise the longer shares would lose their ends, and the workers' learning rates, which
    depend on the number of batches, would differ.
    """

    def __init__(self, loader: Any) -> None:
        self._loader = loader
        lengths = gather_from_workers(len(loader))
        if not all(lengths):
            raise InputError(f"there are too few training sentences for {len(lengths)} workers")
        self._length = max(lengths)

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[TensorDict]:
        if len(self._loader) == self._length:
            return iter(self._loader)
        return islice(chain.from_iterable([self._loader] * self._length), self._length)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)


def equalize_length(loader: DataLoader) -> Any:
    """Returns a loader with as many batches as the other workers', if it has a length."""
    try:
        return EvenLoader(loader)
    except TypeError:  # A lazy loader has no length.
        return loader


def pools_only_at_the_end(model: torch.nn.Module) -> bool:
    """Returns whether workers may validate apart. AllenNLP's metrics synchronise at each batch."""
    attributes = [value for module in model.modules() for value in vars(module).values()]
    attributes += [item for part in attributes if isinstance(part, dict) for item in part.values()]
    attributes += [item for part in attributes if isinstance(part, list) for item in part]
    metrics = [value for value in attributes if isinstance(value, Metric)]
    return bool(metrics) and all(isinstance(metric, PooledCounts) for metric in metrics)


def gather_batches(loader: DataLoader, device: torch.device) -> Iterator[TensorDict]:
    """Yields the batches of all workers' shares, in the same order on every worker."""
    loader.set_target_device(torch.device("cpu"))
    own = iter(loader)
    while batches := [batch for batch in gather_from_workers(next(own, None)) if batch is not None]:
        yield from (move_to_device(batch, device) for batch in batches)
