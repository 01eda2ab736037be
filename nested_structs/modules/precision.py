"""Mixed precision on the CPUs that gain from it."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch


@cache
def _cpu_has_bfloat16() -> bool:
    return getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()


def fast_matmuls(device: torch.device, enabled: bool = True) -> AbstractContextManager[Any]:
    """Autocasts to bfloat16 on a CPU that has instructions for it, and does nothing elsewhere.

    Other CPUs emulate bfloat16 slowly, and on CUDA the trainer's `use_amp` decides.
    """
    if enabled and device.type == "cpu" and _cpu_has_bfloat16():
        return torch.autocast("cpu", dtype=torch.bfloat16)
    return nullcontext()
