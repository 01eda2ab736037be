"""Calls our code from the places where AllenNLP has no registry to extend.

The package imports this module, and so it is there before any module of AllenNLP. What a hook
needs is imported when it runs.
"""

import importlib
import sys
import tempfile
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from nested_structs.compat.patching import patches, wraps

_OUR_SUBCOMMANDS = ("train", "evaluate", "predict", "push-to-hf")


@patches("allennlp.common.registrable")
def register_our_parts(module: Any) -> None:
    """Waits for the first look-up: any sooner, one of our own modules may be half imported."""
    registries = module.Registrable._registry

    @wraps(module.Registrable, "list_available")
    def _(list_available: Any, cls: type) -> Any:
        import nested_structs.parts  # noqa: F401

        return list_available(cls)

    @wraps(module.Registrable, "resolve_class_name")
    def _(resolve_class_name: Any, cls: Any, name: str) -> Any:
        if name not in registries[cls]:
            import nested_structs.parts  # noqa: F401
        return resolve_class_name(cls, name)

    @wraps(module.Registrable, "register")
    def _(
        register: Any, cls: type, name: str, constructor: Any = None, exist_ok: bool = False
    ) -> Any:
        """A name that someone else uses too, such as `span_classifier`, stays theirs."""

        def add(part: type) -> type:
            holder, _ = registries[cls].get(name, (None, None))
            if holder and not exist_ok and _is_defined_here(holder) != _is_defined_here(part):
                if _is_defined_here(part):
                    return part
                del registries[cls][name]
            return register(cls, name, constructor, exist_ok)(part)

        return add


def _is_defined_here(part: type) -> bool:
    return str(getattr(part, "__module__", "")).startswith("nested_structs.")


@patches("allennlp.models.archival")
def use_our_archives(module: Any) -> None:
    @wraps(module, "archive_model")
    def _(_stock: Any, *args: Any, **kwargs: Any) -> Any:
        from nested_structs.archives import archive_model

        return archive_model(*args, **kwargs)

    @wraps(module, "load_archive")
    def _(_stock: Any, archive_file: Any, *args: Any, **kwargs: Any) -> Any:
        from nested_structs.archives import load_archive

        kwargs.update(zip(("cuda_device", "overrides", "weights_file"), args, strict=False))
        return load_archive(archive_file, as_allennlp=True, **kwargs)


@patches("allennlp.common.push_to_hf")
def push_without_git(module: Any) -> None:
    @wraps(module, "push_to_hf")
    def _(
        _stock: Any,
        repo_name: str,
        serialization_dir: Any = None,
        archive_path: Any = None,
        organization: str | None = None,
        commit_message: str = "Update repository",
        local_repo_path: Any = None,
        use_auth_token: bool | str = True,
    ) -> str:
        from nested_structs.archives.publishing import publish

        if (serialization_dir is None) == (archive_path is None):
            raise ValueError("give either serialization_dir or archive_path")
        repo = "/".join(filter(None, (organization, repo_name)))
        token = use_auth_token if isinstance(use_auth_token, str) else None
        return publish(serialization_dir or archive_path, repo, commit_message, token=token)


@patches("allennlp.nn.util")
def read_safetensors_too(module: Any) -> None:
    """For `allennlp diff`, the `pretrained` initializer and `Model.load`."""

    @wraps(module, "read_state_dict")
    def _(read_state_dict: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
        from nested_structs.archives.weights import for_torch

        with for_torch(Path(path)) as torch_file:
            return read_state_dict(torch_file, *args, **kwargs)


@patches("allennlp.commands")
def use_our_subcommands(module: Any) -> None:
    @wraps(module, "parse_args")
    def _(parse_args: Any, *args: Any, **kwargs: Any) -> Any:
        from nested_structs.cli.allennlp import console

        with console.brief() if _subcommand() in _OUR_SUBCOMMANDS else nullcontext():
            for name in _OUR_SUBCOMMANDS:
                importlib.import_module(f"nested_structs.cli.allennlp.{name.replace('-', '_')}")
            return parse_args(*args, **kwargs)

    @wraps(module, "main")
    def _(main: Any, *args: Any, **kwargs: Any) -> None:
        from nested_structs.cli.allennlp import console

        # The console of `train` depends on whose experiment it is.
        with console.brief() if _subcommand() in _OUR_SUBCOMMANDS[1:] else nullcontext():
            console.run(partial(main, *args, **kwargs))


def _subcommand() -> str:
    return "".join(sys.argv[1:2])


@patches("allennlp.commands.train")
def look_after_our_runs(module: Any) -> None:
    @wraps(module, "train_model")
    def _(train_model: Any, params: Any, *args: Any, **kwargs: Any) -> Any:
        from nested_structs.archives.ownership import uses_our_parts
        from nested_structs.training.run import train_in_folder

        train = train_in_folder if uses_our_parts(params.params) else train_model
        return train(params, *args, **kwargs)

    @wraps(module, "_train_worker")
    def _(train_worker: Any, *args: Any, **kwargs: Any) -> Any:
        from nested_structs.archives.ownership import uses_our_parts
        from nested_structs.cli.allennlp import console

        # Only the workers that torch spawns are given their rank and config by position.
        if len(args) < 2 or not uses_our_parts(args[1].params):
            return train_worker(*args, **kwargs)
        with console.brief(is_primary=args[0] == 0):
            console.run(partial(train_worker, *args, **kwargs))
        return None


@patches("allennlp.common.logging")
def keep_a_brief_console(module: Any) -> None:
    @wraps(module, "prepare_global_logging")
    def _(prepare: Any, *args: Any, **kwargs: Any) -> None:
        from nested_structs.cli.allennlp import console

        with console.kept_brief():
            prepare(*args, **kwargs)


@patches("allennlp.training.gradient_descent_trainer")
def give_our_models_our_trainer(module: Any) -> None:
    @wraps(module.GradientDescentTrainer, "from_partial_objects")
    def _(build: Any, cls: type, /, *args: Any, **kwargs: Any) -> Any:
        from nested_structs.training.trainer import RobustTrainer

        if cls is module.GradientDescentTrainer and RobustTrainer.suits(*args, **kwargs):
            return RobustTrainer.from_partial_objects(*args, **kwargs)
        return build(cls, *args, **kwargs)


@patches("allennlp.training.util")
def overlook_the_lock_of_a_run(module: Any) -> None:
    @wraps(module, "create_serialization_dir")
    def _(create: Any, params: Any, serialization_dir: Any, recover: bool, force: bool) -> None:
        from nested_structs.training.run_folder import is_newly_claimed

        if recover or not is_newly_claimed(Path(serialization_dir)):
            create(params, serialization_dir, recover, force)


@patches("allennlp.common.params")
def write_configs_whole(module: Any) -> None:
    """`--recover` writes the config again, and a full disk would leave the run without one."""

    @wraps(module.Params, "to_file")
    def _(_stock: Any, self: Any, params_file: str, preference_orders: Any = None) -> None:
        from nested_structs.files import atomic_write

        with atomic_write(params_file) as file:
            module.json.dump(self.as_ordered_dict(preference_orders), file, indent=4)


@patches("allennlp.data.vocabulary")
def write_vocabularies_whole(module: Any) -> None:
    """With whole files there is no need for the lock, which a read-only folder would refuse."""
    module.FileLock = lambda *args, **kwargs: nullcontext()

    @wraps(module.Vocabulary, "save_to_files")
    def _(save_to_files: Any, self: Any, directory: str) -> None:
        from nested_structs.archives.writing import copy_whole

        with tempfile.TemporaryDirectory() as drafts:
            save_to_files(self, drafts)
            for draft in Path(drafts).iterdir():
                copy_whole(draft, Path(directory, draft.name))
