"""Shares a machine's threads and GPUs among the workers of a pipeline."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial

import torch
from allennlp.common.checks import check_for_gpu

from nested_structs.errors import InputError
from nested_structs.pipeline import Pipeline
from nested_structs.pipeline.parallel import ParallelPipeline
from nested_structs.pipeline.steps import Step

MAX_WORKERS = 1024

Load = Callable[[int | None], Sequence[Step]]
"""From a `cuda_device` to the steps. It must survive pickling."""


def spread(load: Load, workers: int, cuda_device: int | None) -> Pipeline:
    """A pipeline that runs in `workers` processes; or, if that is 1, in this one."""
    if type(workers) is not int or not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers must be a whole number from 1 to {MAX_WORKERS}, not {workers!r}")
    if workers == 1:
        return Pipeline(*load(cuda_device))
    devices = _devices(workers, cuda_device)
    threads = max(1, torch.get_num_threads() // workers)
    steps = _on_one_thread(load)
    # A fork saves the imports and shares the weights. CUDA and macOS's libraries do not survive it.
    if sys.platform == "linux" and max(devices) < 0:
        return ParallelPipeline(steps, [partial(_inherit, steps, threads)] * workers, "fork")
    starts = [partial(_load_afresh, load, device, threads) for device in devices]
    return ParallelPipeline(steps, starts, "spawn")


def _devices(workers: int, cuda_device: int | None) -> list[int]:
    if cuda_device is not None:
        check_for_gpu(cuda_device)
        return [cuda_device] * workers
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    return [number % gpus if gpus else -1 for number in range(workers)]


def _on_one_thread(load: Load) -> Sequence[Step]:
    """A pool of threads that a model made as it loaded would be missing after a fork."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        return load(-1)
    finally:
        torch.set_num_threads(threads)


def _inherit(steps: Sequence[Step], threads: int) -> Sequence[Step]:
    _use_threads(threads)
    return steps


def _load_afresh(load: Load, device: int, threads: int) -> Sequence[Step]:
    import transformers

    # The parent has shown whatever there is to say about loading.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    _use_threads(threads)
    if device >= 0:
        torch.cuda.set_device(device)  # Or each worker takes memory on the first GPU too.
    return load(device)


def _use_threads(threads: int) -> None:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(threads)
