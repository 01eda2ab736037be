"""Spares a GPU the questions that the host can answer.

Reading a number from a GPU waits for all the work in its queue. Most such numbers follow from the
batch, which was on the host a moment before, so each of its tensors remembers its original.
"""

from typing import Any

import torch
from torch import Tensor

from nested_structs.compat.indirection import Function


def to_device(tensor: Tensor, target: torch.device) -> Tensor:
    """Copies a tensor of the host, without waiting for the device."""
    return _remember_original(tensor.to(target, non_blocking=True), tensor)


def on_host(tensor: Tensor) -> Tensor:
    """Gives the tensor on the CPU, at no cost if it is a batch's or came from `to_device`."""
    original, versions = getattr(tensor, "_original", (None, None))
    is_unchanged = original is not None and versions == _count_changes(tensor, original)
    return original if is_unchanged else tensor.cpu()  # type: ignore[return-value]


def _remember_original(moved: Any, original: Any) -> Any:
    if moved is not original and original.device.type == "cpu":
        moved._original = original, _count_changes(moved, original)
    return moved


def _count_changes(*tensors: Tensor) -> list[int]:
    """Counts the in-place changes to each tensor, which torch tracks except in inference mode."""
    return [tensor._version for tensor in tensors if not tensor.is_inference()]


def move_batch(stock: Function, obj: Any, device: Any) -> Any:
    """Moves a batch to a device. Each tensor remembers its original."""
    moved = stock(obj, device)
    return _remember_original(moved, obj) if torch.is_tensor(obj) else moved


def select_spans(stock: Function, target: Tensor, spans: Tensor) -> tuple[Tensor, Tensor]:
    """Does `batched_span_select`, with AllenNLP's own function picking row numbers on the host."""
    if not hasattr(spans, "_original"):
        return stock(target, spans)
    batch_size, length, _ = target.shape
    numbers = torch.arange(batch_size * length, device="cpu").view(batch_size, length, 1)
    rows, mask = (to_device(tensor, target.device) for tensor in stock(numbers, on_host(spans)))
    return target.flatten(0, 1).index_select(0, rows.flatten()).view(*mask.shape, -1), mask


def drop_zero_type_ids(stock: Function, *args: Any, **kwargs: Any) -> Tensor:
    """Embeds without `type_ids` that are all 0, which AllenNLP would ask the device about."""
    if kwargs.get("type_ids") is not None and not on_host(kwargs["type_ids"]).any():
        kwargs["type_ids"] = None
    return stock(*args, **kwargs)
