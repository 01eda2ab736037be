"""A model over a Ray dataset, in a pool of actors."""

import logging
import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from nested_structs.errors import InputError
from nested_structs.pipeline.loading import ModelOrStep, PipelineSpec, describe_pipeline
from nested_structs.serving.arrow import find_text_columns, with_predictions

logger = logging.getLogger(__name__)

_RAY_DECIDES = {"cuda_device": "num_gpus", "workers": "actors"}
# Most of an unfinished run's folder, and no part of its model.
_TRAINING_FILES = re.compile(r"log/.*|(model|training)_state_.*\.th")


def import_ray() -> ModuleType:
    """Returns `ray` with `ray.data`, which is slow to import and may be absent."""
    try:
        import_module("ray.data")
    except ImportError as error:
        raise InputError(f"{error}; run: pip install 'nested_structs[ray]'") from None
    return import_module("ray")


def predict(
    dataset: Any,
    model: ModelOrStep,
    text_field: str | Sequence[str] = "text",
    *,
    actors: int | None = None,
    num_cpus: float = 1,
    num_gpus: float = 0,
    batch_size: int = 256,
    with_json: bool = False,
    **load_options: Any,
) -> Any:
    """Returns a lazy dataset with the columns that `with_predictions` adds.

    Mistakes in the model, its options and `text_field` are raised here, before any actor starts.

    # Parameters

    dataset : any Ray dataset.
    model : as for `load`.
    text_field : the column of text, or several, which are joined.
    actors : the number of actors; by default their pool grows with the work.
    num_cpus, num_gpus : what each actor reserves.
    batch_size : the rows that an actor takes at once.
    with_json : whether to add the column `json`.
    load_options : those of `load`, such as `then` and `rules`; but not `cuda_device` or `workers`.
    """
    from nested_structs.archives.loading import choose_device

    ray = import_ray()
    for ours, rays in _RAY_DECIDES.items():
        if ours in load_options:
            raise InputError(f"Ray places the work: pass {rays} in place of {ours}")
    device = choose_device(0 if num_gpus else -1, load_options.get("int8"))
    if schema := dataset.schema():
        find_text_columns(dict(zip(schema.names, schema.types, strict=True)), text_field)
    spec = describe_pipeline(model, cuda_device=device, **load_options).read_files()
    replace(spec, cuda_device=-1).load()
    files = ray.put({name: ModelFiles.read(name, spec.trust) for name in spec.model_names})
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
        fn_constructor_args=(spec, files, threads),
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

    def __init__(self, spec: PipelineSpec, files_reference: Any, threads: int) -> None:
        import torch

        torch.set_num_threads(threads)
        os.environ["RAYON_NUM_THREADS"] = str(threads)  # The tokenizers of transformers.
        models: dict[str, ModelFiles] = import_ray().get(files_reference)
        with tempfile.TemporaryDirectory(prefix="nested_structs-") as folder:
            copies = {
                name: files.write(Path(folder, str(number)))
                for number, (name, files) in enumerate(models.items())
            }
            self._pipeline = replace(spec, local_copies=copies).load()

    def __call__(self, table: Any, **options: Any) -> Any:
        return with_predictions(table, self._pipeline, **options)


@dataclass(frozen=True)
class ModelFiles:
    """A model's name, and the content of each of its files. A built-in model needs none.

    This carries a model to nodes that have neither the driver's disk nor its access to the hub.
    """

    name: str
    files: dict[str, bytes]

    @classmethod
    def read(cls, model: str, trust: bool) -> "ModelFiles":
        from nested_structs.archives.safety import is_trusted
        from nested_structs.archives.unpacking import locate

        if model.startswith("builtin:"):
            return cls(model, {})
        path = locate(model, is_trusted(trust))
        if path.is_file():
            return cls("model.tar.gz", {"model.tar.gz": path.read_bytes()})
        names = (file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
        needed = (name for name in names if not _TRAINING_FILES.fullmatch(name))
        return cls("model", {f"model/{name}": (path / name).read_bytes() for name in needed})

    def write(self, folder: Path) -> str:
        """Writes the files in `folder`, and returns the name to `load`."""
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return str(folder / self.name) if self.files else self.name
