"""Loads a model for prediction from Python. Only calling `load` imports torch."""

from functools import partial
from os import PathLike
from typing import Any

from nested_structs.errors import InputError
from nested_structs.pipeline import Pipeline


def load(
    model: str | PathLike[str],
    *,
    cuda_device: int | None = None,
    overrides: dict[str, Any] | None = None,
    trust: bool = False,
    int8: bool = False,
    workers: int = 1,
    **predictor_arguments: Any,
) -> Pipeline:
    """Loads an archive, a run folder, `builtin:NAME` or `hf://OWNER/NAME`.

    The model runs on the first GPU if there is one, unless `cuda_device` names another, or is -1.
    `overrides` change its config, `trust` lets the archive run code, and `int8` runs its encoder
    with 8-bit weights, on the CPU. Several `workers` are processes that share the threads, or take
    the GPUs in turn. Any other argument goes to its predictor, such as `script` and `k_best` for
    compounds.
    """
    from nested_structs.archives.loading import chosen_device
    from nested_structs.pipeline.spreading import spread

    options = {"overrides": overrides or "", "trust": trust, "int8": int8}
    device = chosen_device(cuda_device, int8) if int8 else cuda_device
    return spread(partial(_load_steps, model, predictor_arguments, **options), workers, device)


def _load_steps(model: str | PathLike[str], *arguments: Any, **options: Any) -> list[Any]:
    from nested_structs.nn.predictor import DocumentPredictor
    from nested_structs.pipeline.predictors import load_predictors

    steps = load_predictors(model, *arguments, **options)
    if not isinstance(steps[0], DocumentPredictor):
        raise InputError(f"{model} is not a model of nested entities, compounds or sandhi")
    return steps
