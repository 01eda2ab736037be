"""Reads weights without running the code that a pickle may hold, and writes them atomically."""

import json
import os
import pickle
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from nested_structs.archives import layout
from nested_structs.archives.safety import UntrustedArchive
from nested_structs.errors import InputError
from nested_structs.files import atomic_write

Weights = dict[str, torch.Tensor]

_ZIP, _PICKLE = b"PK\x03\x04", b"\x80"
# safetensors holds a tensor once. This key of its metadata gives the tensor of each further name.
_TIED = "tied"
# Constant buffers, which only some versions of transformers save.
_DERIVED = re.compile(r"\.(position_ids|attn\.(masked_)?bias)$")


class Misfit(InputError):
    """The weights are not those of the model."""


def weights_in(folder: Path) -> Path:
    """Returns the file of weights in an unpacked archive, or in a run's folder."""
    for name in (layout.WEIGHTS, layout.TORCH_WEIGHTS, layout.BEST_WEIGHTS):
        if (folder / name).is_file():
            return folder / name
    if _is_run_folder(folder):
        raise InputError(
            "this run has no model yet, as its training has not finished an epoch. If training "
            "has stopped, the end of the run's log says why; fix that, and train again with "
            "--recover, or with --force if you change the config"
        )
    raise layout.make_damage_error(f"it has neither {layout.WEIGHTS} nor {layout.TORCH_WEIGHTS}")


def _is_run_folder(folder: Path) -> bool:
    """Returns whether training wrote a folder: an unpacked archive has no log and no lock."""
    return (folder / layout.RUN_LOCK).exists() or any(folder.glob("out*.log"))


def read_weights(path: Path, trusted: bool) -> Weights:
    """Reads a file of safetensors or of torch, whatever its name."""
    if is_safetensors(path):
        return _read_safetensors(path)
    with path.open("rb") as file:
        start = file.read(4)
    if not start.startswith((_ZIP, _PICKLE)):
        raise layout.make_damage_error(
            f"{path.name} is {'not a file of weights' if start else 'empty'}"
        )
    try:
        weights = unpickle(path) if trusted else _read_tensors_only(path, start == _ZIP)
    except (pickle.UnpicklingError, RuntimeError, EOFError, ValueError, LookupError) as error:
        if isinstance(error, pickle.UnpicklingError) and not trusted:
            cause = f"{path.name} is a pickle of more than tensors"
            raise UntrustedArchive.because(cause) from None
        raise layout.make_damage_error(f"{path.name} is truncated or garbled") from None
    if not isinstance(weights, dict):
        raise layout.make_damage_error(f"{path.name} holds no named weights")
    return weights


def is_safetensors(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(9)[8:] == b"{"  # A JSON header follows its length.


def _read_safetensors(path: Path) -> Weights:
    try:
        with safetensors.safe_open(str(path), "pt") as file:
            # Copies, as the file is mapped into memory and may soon be deleted.
            weights = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
            tied = json.loads((file.metadata() or {}).get(_TIED, "{}"))
        return weights | {name: weights[first] for name, first in tied.items()}
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError, AttributeError):
        raise layout.make_damage_error(f"{path.name} is truncated or garbled") from None


def fit_safetensors(weights: Weights) -> bool:
    """Returns whether all weights are dense tensors. A layer's extra state may be any object."""
    return all(
        torch.is_tensor(value) and not (value.is_sparse or value.is_quantized or value.is_complex())
        for value in weights.values()
    )


def write_safetensors(weights: Weights, path: Path, convert: Callable[[Any], Any]) -> None:
    """Writes each tensor as `convert` gives it, and a tied one once."""
    first_names: dict[object, str] = {}
    tensors, tied = {}, {}
    for name, value in sorted(weights.items()):
        view = (value.data_ptr(), value.dtype, value.shape, value.stride())
        if (first := first_names.setdefault(view, name)) == name:
            tensors[name] = convert(value).clone(memory_format=torch.contiguous_format)
        else:
            tied[name] = first
    try:
        safetensors.torch.save_file(tensors, path, {_TIED: json.dumps(tied)})
    except safetensors.SafetensorError as error:  # Such as a full disk.
        raise OSError(f"{path}: {error}") from None


@contextmanager
def for_torch(path: Path) -> Iterator[Path]:
    """Yields the weights as a file that `torch.load` reads, for code that knows no safetensors."""
    if not is_safetensors(path):
        yield path
        return
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, layout.TORCH_WEIGHTS)
        save(_read_safetensors(path), copy)
        yield copy


def unpickle(path: str | PathLike[str]) -> Any:
    """Loads anything that torch saved, which may run code."""
    return torch.load(path, map_location="cpu", weights_only=False)


def _read_tensors_only(path: Path, is_zip: bool) -> Any:
    if not is_zip:
        raise pickle.UnpicklingError("a bare pickle, as torch wrote them before 1.6")
    if "constants.pkl" in torch._C.PyTorchFileReader(str(path)).get_all_records():
        raise pickle.UnpicklingError("a TorchScript program")
    return torch.load(path, map_location="cpu", weights_only=True)


def set_weights(model: torch.nn.Module, weights: Weights) -> None:
    """Gives a model weights of any precision, which are converted to its own."""
    try:
        missing, unexpected = model.load_state_dict(weights, strict=False)
    except RuntimeError as error:
        first = "".join(str(error).splitlines()[1:2]).strip()
        raise Misfit(f"its weights do not fit its config: {first}") from None
    for problem, names in (("are missing", missing), ("are left over", unexpected)):
        if names := [name for name in names if not _DERIVED.search(name)]:
            shown = ", ".join(names[:3])
            raise Misfit(f"its weights do not fit its config: these {problem}: {shown}")


def save(state: Any, path: str | PathLike[str]) -> None:
    """Saves as `torch.save` does, but atomically: a kill or a full disk keeps the earlier file."""
    with atomic_write(path, binary=True) as file:
        try:
            torch.save(state, file)
        except RuntimeError as error:  # torch fails again as it closes the file.
            raise (error.__context__ or error) from None
        file.flush()
        os.fsync(file.fileno())
