"""Calls our code from the places where AllenNLP has no registry to extend.

`compat/edits.py` says which function of AllenNLP each hook wraps. A hook gets that function as
`stock`, and then its arguments. AllenNLP imports this module while it is half imported itself, so
a hook imports what it needs when it runs.
"""

import importlib
import json
import sys
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from nested_structs.compat.indirection import Function

_OUR_SUBCOMMANDS = ("train", "evaluate", "predict", "push-to-hf")

# The registry


def list_with_our_parts(stock: Function, cls: type) -> list[str]:
    """Registers our parts at the first look-up: any sooner, one of them may be half imported."""
    import nested_structs.parts  # noqa: F401

    return stock(cls)


def resolve_with_our_parts(stock: Function, cls: Any, name: str) -> Any:
    """Registers our parts before a name is found to be unknown."""
    if name not in cls._registry[cls]:
        import nested_structs.parts  # noqa: F401
    return stock(cls, name)


def yield_clashing_name(
    stock: Function, cls: Any, name: str, constructor: str | None = None, exist_ok: bool = False
) -> Callable[[type], type]:
    """Registers a class. A name that both we and the user register means the user's class."""
    registry = cls._registry[cls]

    def register(part: type) -> type:
        holder, _ = registry.get(name, (None, None))
        if holder and not exist_ok and _is_ours(holder) != _is_ours(part):
            if _is_ours(part):
                return part
            del registry[name]
        return stock(cls, name, constructor, exist_ok)(part)

    return register


def _is_ours(part: type) -> bool:
    return str(getattr(part, "__module__", "")).startswith("nested_structs.")


# Archives


def archive_model(stock: Function, *args: Any, **kwargs: Any) -> Any:
    """Writes an archive that holds all that its model needs."""
    from nested_structs import archives

    return archives.archive_model(*args, **kwargs)


def load_archive(stock: Function, archive_file: Any, *args: Any, **kwargs: Any) -> Any:
    """Loads an archive without trusting it."""
    from nested_structs import archives

    kwargs.update(zip(("cuda_device", "overrides", "weights_file"), args, strict=False))
    return archives.load_archive(archive_file, as_allennlp=True, **kwargs)


def read_safetensors_too(stock: Function, path: Any, *args: Any, **kwargs: Any) -> Any:
    """Reads our weights for `allennlp diff`, the `pretrained` initializer and `Model.load`."""
    from nested_structs.archives.weights import for_torch

    with for_torch(Path(path)) as torch_file:
        return stock(torch_file, *args, **kwargs)


# The command line


def run_command(stock: Function, *args: Any, **kwargs: Any) -> None:
    """Runs the `allennlp` command, and reports a user's mistake without a traceback."""
    from nested_structs.cli.allennlp import console

    # The console of `train` depends on whose experiment it is.
    is_brief = _get_subcommand() in _OUR_SUBCOMMANDS and _get_subcommand() != "train"
    with console.brief(is_training=False) if is_brief else nullcontext():
        console.run(partial(stock, *args, **kwargs))


def add_our_subcommands(stock: Function, *args: Any, **kwargs: Any) -> Any:
    """Parses the command line, with our subcommands in place of AllenNLP's."""
    from nested_structs.cli.allennlp import console

    is_ours, is_training = _get_subcommand() in _OUR_SUBCOMMANDS, _get_subcommand() == "train"
    with console.brief(is_training=is_training) if is_ours else nullcontext():
        for name in _OUR_SUBCOMMANDS:
            importlib.import_module(f"nested_structs.cli.allennlp.{name.replace('-', '_')}")
        return stock(*args, **kwargs)


def _get_subcommand() -> str:
    return sys.argv[1] if len(sys.argv) > 1 else ""


def keep_console_brief(stock: Function, *args: Any, **kwargs: Any) -> None:
    """Sets up a run's log file, and leaves a brief console as it is."""
    from nested_structs.cli.allennlp import console

    with console.keep_brief():
        stock(*args, **kwargs)


# Training


def train_model(stock: Function, params: Any, *args: Any, **kwargs: Any) -> Any:
    """Trains an experiment of ours as `allennlp train` does, and any other as AllenNLP does."""
    from nested_structs.archives.ownership import uses_our_parts
    from nested_structs.cli.allennlp import console
    from nested_structs.training.run import train_in_folder

    if not uses_our_parts(params.params):
        return stock(params, *args, **kwargs)
    with console.brief():
        return train_in_folder(params, *args, **kwargs)


def train_in_worker(stock: Function, *args: Any, **kwargs: Any) -> Any:
    """Gives a distributed worker of one of our experiments the brief console."""
    from nested_structs.archives.ownership import uses_our_parts
    from nested_structs.cli.allennlp import console

    # Only the workers that torch spawns are given their rank and config by position.
    if len(args) < 2 or not uses_our_parts(args[1].params):
        return stock(*args, **kwargs)
    with console.brief(is_primary=args[0] == 0):
        console.run(partial(stock, *args, **kwargs))
    return None


def choose_trainer(stock: Function, cls: type, /, *args: Any, **kwargs: Any) -> Any:
    """Builds `robust` for a model of ours whose config names no trainer, or `gradient_descent`."""
    from allennlp.training import GradientDescentTrainer

    from nested_structs.training.trainer import RobustTrainer

    if cls is GradientDescentTrainer and RobustTrainer.suits(*args, **kwargs):
        return RobustTrainer.from_partial_objects(*args, **kwargs)
    return stock(cls, *args, **kwargs)


def create_run_folder(
    stock: Function, params: Any, serialization_dir: Any, recover: bool, force: bool
) -> None:
    """Creates a run's folder, unless it is there and holds only this run's lock."""
    from nested_structs.training.run_folder import is_newly_claimed

    if recover or not is_newly_claimed(Path(serialization_dir)):
        stock(params, serialization_dir, recover, force)


def write_config_atomically(
    stock: Function, params: Any, params_file: str, preference_orders: Any = None
) -> None:
    """Writes a config. `--recover` does so again, and a full disk must not leave the run none."""
    from nested_structs.files import atomic_write

    with atomic_write(params_file) as file:
        json.dump(params.as_ordered_dict(preference_orders), file, indent=4)


def write_vocabulary_atomically(stock: Function, vocabulary: Any, directory: str) -> None:
    """Writes a vocabulary so that no reader sees half of a file."""
    from nested_structs.archives.writing import copy_atomically

    with tempfile.TemporaryDirectory() as drafts:
        stock(vocabulary, drafts)
        for draft in Path(drafts).iterdir():
            copy_atomically(draft, Path(directory, draft.name))
