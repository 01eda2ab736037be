"""A model over a Ray dataset, in a pool of actors."""

import logging
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nested_structs.errors import InputError
from nested_structs.pipeline.loading import load
from nested_structs.serving.arrow import text_columns, with_predictions
from nested_structs.serving.ray.library import ray_library
from nested_structs.serving.ray.shipping import Parcel

logger = logging.getLogger(__name__)

_RAY_DECIDES = {"cuda_device": "num_gpus", "workers": "actors"}


def predict(
    dataset: Any,
    model: str | os.PathLike[str],
    text_field: str | Sequence[str] = "text",
    *,
    actors: int | None = None,
    num_cpus: float = 1,
    num_gpus: float = 0,
    batch_size: int = 256,
    with_json: bool = False,
    **load_options: Any,
) -> Any:
    """A lazy dataset with the columns that `with_predictions` adds.

    The pool has `actors` actors, or else grows with the work. Each reserves `num_cpus` and
    `num_gpus`, and takes `batch_size` rows at a time. `load_options` are those of `load`.
    Mistakes in the model, its options and `text_field` are raised here, before any actor starts.
    """
    from nested_structs.archives.loading import chosen_device

    ray = ray_library()
    for ours, rays in _RAY_DECIDES.items():
        if ours in load_options:
            raise InputError(f"Ray places the work: pass {rays} in place of {ours}")
    device = chosen_device(0 if num_gpus else -1, load_options.get("int8", False))
    if schema := dataset.schema():
        text_columns(dict(zip(schema.names, schema.types, strict=True)), text_field)
    load(model, cuda_device=-1, **load_options)
    parcel = Parcel.of(model, load_options.get("trust", False))
    shipped = ray.put(parcel)
    if actors and actors * num_cpus > (cpus := ray.cluster_resources().get("CPU", 0)) - 1:
        logger.warning(
            "%d actors leave none of the cluster's %g CPUs to read and write: the job may wait for "
            "ever, unless the cluster grows. Lower `actors`, or leave it out",
            actors,
            cpus,
        )
    threads = max(1, int(num_cpus))
    return dataset.map_batches(
        Predict,
        fn_constructor_args=(shipped, {**load_options, "cuda_device": device}, threads),
        fn_kwargs={"text_field": text_field, "with_json": with_json},
        compute=ray.data.ActorPoolStrategy(size=actors),
        num_cpus=num_cpus,
        num_gpus=num_gpus,
        batch_size=batch_size,
        batch_format="pyarrow",
        udf_modifying_row_count=False,
    )


class Predict:
    """One actor. Ray shows this name in its progress bars."""

    def __init__(self, parcel_reference: Any, load_options: dict[str, Any], threads: int) -> None:
        import torch

        torch.set_num_threads(threads)
        os.environ["RAYON_NUM_THREADS"] = str(threads)  # The tokenizers of transformers.
        parcel = ray_library().get(parcel_reference)
        with tempfile.TemporaryDirectory(prefix="nested_structs-") as folder:
            self._pipeline = load(parcel.open_in(Path(folder)), **load_options)

    def __call__(self, table: Any, **options: Any) -> Any:
        return with_predictions(table, self._pipeline, **options)
