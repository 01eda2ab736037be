"""Mixed precision: its type on a GPU, and the CPUs that gain from it."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel


def gpu_precision(gpu: int) -> torch.dtype:
    """Returns bfloat16, which cannot overflow, if that GPU has it natively, and else float16."""
    with nullcontext() if gpu == torch.cuda.current_device() else torch.cuda.device(gpu):
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if is_native else torch.float16


@cache
def _cpu_has_bfloat16() -> bool:
    """Asks the CPU's flags and oneDNN, which may be absent or capped by ONEDNN_MAX_CPU_ISA."""
    return (
        torch.cpu._is_avx512_bf16_supported()
        and torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


@contextmanager
def fast_matmuls(device: torch.device, enabled: bool = True) -> Iterator[None]:
    """Autocasts to bfloat16 on a CPU that has instructions for it, and does nothing elsewhere.

    Other CPUs emulate bfloat16 slowly, and on CUDA the trainer's `use_amp` decides.
    """
    if not (enabled and device.type == "cpu" and _cpu_has_bfloat16()):
        yield
        return
    # In bfloat16, the CPU's fused attention has a far slower backward pass than the plain one.
    with torch.autocast("cpu", dtype=torch.bfloat16), sdpa_kernel(SDPBackend.MATH):
        yield
