"""From an archive to a model and its readers."""

import json
import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from allennlp.common import Params
from allennlp.common.meta import Meta
from allennlp.common.params import parse_overrides, with_overrides
from allennlp.data import DatasetReader, Vocabulary
from allennlp.models import Archive, Model

from nested_structs.archives import layout, safety
from nested_structs.archives.ownership import uses_our_parts
from nested_structs.archives.unpacking import ModelName, unpack
from nested_structs.archives.weights import Misfit, for_torch, read_weights, set_weights, weights_in
from nested_structs.compat.sandbox import Guard, guard_saved_model
from nested_structs.errors import InputError, Location

logger = logging.getLogger(__name__)

# Building a model uses what all threads share: the random state, and transformers' settings.
_ONE_AT_A_TIME = threading.RLock()


def load_archive(
    model: ModelName,
    cuda_device: int = -1,
    overrides: str | dict[str, Any] = "",
    trust: bool = False,
    weights_file: ModelName | None = None,
    *,
    as_allennlp: bool = False,
) -> Archive:
    """Loads a model and its readers, ready to predict. torch's random state stays as it was.

    # Parameters

    model : an archive, a run folder, `builtin:NAME` or `hf://OWNER/NAME`.
    cuda_device : a GPU's number, or -1 for the CPU.
    overrides : changes to the archive's config. They are the caller's own, and may name anything.
    trust : whether to load an archive that would run code, or read anything outside itself.
    weights_file : weights to use in place of the archive's.
    as_allennlp : lets a model that is not ours advance the random state, as in AllenNLP.
    """
    trusted = safety.is_trusted(trust)
    check_device(cuda_device)
    changes = _parse_overrides(overrides)
    with unpack(model, trusted) as folder:
        config, transformers = layout.read_config(folder), layout.read_transformers(folder)
        if not trusted:
            safety.check_config(config, transformers)
        weights_path = Path(weights_file or weights_in(folder))
        weights = read_weights(weights_path, trusted)
        config = _apply_overrides({**config, **layout.built_sections(config)}, changes)
        local = Params(layout.with_local_transformers(config, transformers))
        own_names = [value for _, _, value in layout.settings(changes)]
        with (
            _ONE_AT_A_TIME,
            torch.random.fork_rng([], enabled=not as_allennlp or uses_our_parts(config)),
            guard_saved_model(_make_guard(trusted, [*transformers.values(), *own_names])),
            _explain_failures(is_changed=bool(changes or weights_file)),
        ):
            reader, validation_reader = _build_readers(local, folder)
            if custom_load := _find_custom_load(local):
                with for_torch(weights_path) as torch_file:
                    built = custom_load(local, str(folder), str(torch_file), -1)
            else:
                built = _build_model(local, folder)
                set_weights(built, weights)
        meta = _read_meta(folder)
    built = built.cuda(cuda_device) if cuda_device >= 0 else built
    return Archive(built.eval(), Params(config), reader, validation_reader, meta)


def check_device(cuda_device: int) -> None:
    """Refuses the number of a GPU that this machine lacks."""
    if cuda_device >= 0 and cuda_device >= (gpus := torch.cuda.device_count()):
        found = f"the GPUs here are 0 to {gpus - 1}" if gpus else "torch sees no GPU here"
        raise InputError(f"GPU {cuda_device} was asked for, but {found}; -1 is the CPU")


def choose_device(cuda_device: int | None, int8: bool | None = None) -> int:
    """Returns the GPU that was asked for, or else the first if there is one, or else -1."""
    if cuda_device is None:
        return 0 if torch.cuda.is_available() and not int8 else -1
    if int8 and cuda_device >= 0:
        raise InputError("int8 runs on the CPU alone: leave out either it or the GPU")
    return cuda_device


def use_int8(models: Mapping[str, torch.nn.Module], device: int, int8: bool | None) -> None:
    """Gives models 8-bit weights, after which they can only predict.

    # Parameters

    models : each model by the name under which it was loaded.
    device : where they are.
    int8 : whether to do it; by default, for the built-in models on a CPU.
    """
    if int8 is None and device < 0:
        chosen = [model for name, model in models.items() if name.startswith("builtin:")]
    else:
        chosen = list(models.values()) if int8 else []
    if chosen:
        from nested_structs.nn.int8 import quantize  # It imports ONNX Runtime.

        if not quantize(torch.nn.ModuleList(chosen)) and int8:
            logger.warning("int8 changes nothing here: it is for our LSTMs, and for BERT's kin.")


def _parse_overrides(overrides: str | dict[str, Any]) -> dict[str, Any]:
    try:
        return parse_overrides(overrides if isinstance(overrides, str) else json.dumps(overrides))
    except RuntimeError as error:
        raise InputError(str(error).strip(), Location("--overrides")) from None


def _apply_overrides(config: layout.Config, changes: dict[str, Any]) -> layout.Config:
    try:
        return with_overrides(config, changes)
    except ValueError as error:
        raise InputError(str(error), Location("--overrides")) from None


def _make_guard(trusted: bool, allowed: Iterable[object]) -> Guard:
    names = set(map(str, allowed))

    def guard(name: str, kind: str) -> None:
        if not trusted and name not in names:
            raise safety.UntrustedArchive.because(f"its config names {kind} {name}")

    return guard


@contextmanager
def _explain_failures(is_changed: bool) -> Iterator[None]:
    """Turns any error from building a model into a message that names the likely cause."""
    try:
        yield
    except Misfit as error:
        raise error if is_changed else layout.make_damage_error(error.message) from None
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = f"its model cannot be built: {error}"
        needs_a_package = isinstance(error, ImportError) or "not in acceptable choices" in cause
        if is_changed or needs_a_package or "not a registered name" in cause:
            raise InputError(cause) from error
        raise layout.make_damage_error(cause) from error


def _build_readers(config: Params, folder: Path) -> tuple[DatasetReader, DatasetReader]:
    readers = [
        DatasetReader.from_params(config[name], serialization_dir=str(folder))
        for name in layout.READERS
        if config.get(name)
    ]
    return readers[0], readers[-1]


def _find_custom_load(config: Params) -> Callable[..., Model] | None:
    """Returns the model class's own `_load`, if it overrides AllenNLP's."""
    model_class, _ = Model.resolve_class_name(str(config["model"].get("type")))
    return None if model_class._load.__func__ is Model._load.__func__ else model_class._load


def _build_model(config: Params, folder: Path) -> Model:
    settings = config.get("vocabulary", Params({}))
    vocabulary_class, _ = Vocabulary.resolve_class_name(settings.get("type", "from_instances"))
    if not (folder / layout.VOCABULARY).is_dir():
        raise layout.make_damage_error(f"it has no {layout.VOCABULARY} folder")
    vocab = vocabulary_class.from_files(
        str(folder / layout.VOCABULARY), settings.get("padding_token"), settings.get("oov_token")
    )
    model = Model.from_params(config["model"], vocab=vocab, serialization_dir=str(folder))
    model.extend_embedder_vocab()
    return model


def _read_meta(folder: Path) -> Meta | None:
    try:
        return Meta.from_path(folder / "meta.json")
    except (OSError, ValueError, TypeError):  # It holds only AllenNLP's version.
        return None
