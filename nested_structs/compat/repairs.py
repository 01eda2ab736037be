"""The repairs, each run on one module of AllenNLP just after it is imported."""

import functools
import importlib
import inspect
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

Repair = Callable[[Any], None]
REPAIRS: defaultdict[str, list[Repair]] = defaultdict(list)


def repairs(module_name: str) -> Callable[[Repair], Repair]:
    def register(repair: Repair) -> Repair:
        REPAIRS[module_name].append(repair)
        return repair

    return register


def wraps(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replaces a function or method with the decorated one, which gets the original first."""

    def replace(wrapper: Callable[..., Any]) -> None:
        found = inspect.getattr_static(owner, name)
        original = getattr(found, "__func__", found)

        @functools.wraps(original)
        def wrapped(*args: Any, **kwargs: Any) -> Any:
            return wrapper(original, *args, **kwargs)

        setattr(owner, name, classmethod(wrapped) if isinstance(found, classmethod) else wrapped)

    return replace


@repairs("allennlp.common.registrable")
def register_our_parts(module: Any) -> None:
    """Waits for the first look-up: any sooner, one of our own modules may be half imported."""

    @wraps(module.Registrable, "list_available")
    def _(list_available: Any, cls: type) -> Any:
        importlib.import_module("nested_structs.plugin")
        return list_available(cls)

    @wraps(module.Registrable, "resolve_class_name")
    def _(resolve_class_name: Any, cls: type, name: str) -> Any:
        if name not in module.Registrable._registry[cls]:
            importlib.import_module("nested_structs.plugin")
        return resolve_class_name(cls, name)


@repairs("allennlp.common.plugins")
def import_working_plugins(module: Any) -> None:
    others = tuple(name for name in module.DEFAULT_PLUGINS if name != "allennlp_models")
    module.DEFAULT_PLUGINS = (
        "allennlp_models.tagging",
        "allennlp_models.structured_prediction",
        *others,
    )


@repairs("allennlp.common.file_utils")
def read_local_files_without_cloud_clients(module: Any) -> None:
    @wraps(module, "cached_path")
    def _(cached_path: Any, url_or_filename: Any, *args: Any, **kwargs: Any) -> Any:
        path = Path(url_or_filename)
        may_extract = bool(args or kwargs.get("extract_archive"))
        if _exists(path) and (path.is_dir() or not may_extract):
            return str(path)
        return cached_path(url_or_filename, *args, **kwargs)


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # A URL can be too long for a file name.
        return False


@repairs("allennlp.common.cached_transformers")
def restore_tokenizer_methods(module: Any) -> None:
    @wraps(module, "get_tokenizer")
    def _(get_tokenizer: Any, model_name: str, **kwargs: Any) -> Any:
        kwargs.pop("add_special_tokens", None)  # It never had an effect, and is now refused.
        tokenizer = get_tokenizer(model_name, **kwargs)
        if not hasattr(tokenizer, "encode_plus"):
            tokenizer.encode_plus = tokenizer.__call__
        if not hasattr(tokenizer, "build_inputs_with_special_tokens"):
            probe = tokenizer("a", return_special_tokens_mask=True)
            ids, is_special = probe["input_ids"], probe["special_tokens_mask"]
            start = is_special.index(0)
            end = start + is_special.count(0)
            surround = functools.partial(_surround, ids[:start], ids[end:])
            tokenizer.build_inputs_with_special_tokens = surround
        return tokenizer


def _surround(before: list[int], after: list[int], ids: list[int]) -> list[int]:
    return before + ids + after


@repairs("allennlp.common.cached_transformers")
def load_transformers_in_float32(module: Any) -> None:
    """transformers 5 keeps the precision of the checkpoint, which the layers above do not share."""

    @wraps(module, "get")
    def _(get: Any, *args: Any, **kwargs: Any) -> Any:
        chosen = kwargs.keys() & {"dtype", "torch_dtype"}
        return get(*args, **kwargs) if chosen else get(*args, **kwargs).float()


@repairs("allennlp.modules.token_embedders.pretrained_transformer_embedder")
def enable_gradient_checkpointing(module: Any) -> None:
    """AllenNLP sets a field of the transformer's config that is no longer read."""

    @wraps(module.PretrainedTransformerEmbedder, "__init__")
    def _(init: Any, self: Any, *args: Any, **kwargs: Any) -> None:
        init(self, *args, **kwargs)
        if kwargs.get("gradient_checkpointing"):
            self.transformer_model.gradient_checkpointing_enable()


@repairs("allennlp.data.token_indexers.pretrained_transformer_indexer")
def keep_a_window_for_words_without_pieces(module: Any) -> None:
    """The embedder fails on a text with no window, so such a text gets a piece of no word."""

    @wraps(module.PretrainedTransformerIndexer, "_postprocess_output")
    def _(cut_into_windows: Any, self: Any, output: dict[str, list[Any]]) -> Any:
        start = self._num_added_start_tokens
        is_empty = len(output["token_ids"]) == start + self._num_added_end_tokens
        if is_empty and "offsets" in output:
            output["token_ids"].insert(start, self._tokenizer.unk_token_id or 0)
            output["type_ids"].insert(start, 0)
            output["wordpiece_mask"].append(True)
        return cut_into_windows(self, output)


@repairs("allennlp.training.learning_rate_schedulers.pytorch_lr_schedulers")
def drop_verbose_from_reduce_on_plateau(module: Any) -> None:
    schedulers = module.torch.optim.lr_scheduler
    if "verbose" in inspect.signature(schedulers.ReduceLROnPlateau).parameters:
        return

    @wraps(module.ReduceOnPlateauLearningRateScheduler, "__init__")
    def _(init: Any, self: Any, *args: Any, **kwargs: Any) -> None:
        settings = inspect.signature(init).bind(self, *args, **kwargs)
        settings.apply_defaults()
        known = {k: v for k, v in settings.arguments.items() if k not in ("self", "verbose")}
        self.lr_scheduler = schedulers.ReduceLROnPlateau(**known)


@repairs("allennlp.training.gradient_descent_trainer")
@repairs("allennlp.nn.parallel.ddp_accelerator")
def replace_deprecated_amp(module: Any) -> None:
    amp = getattr(module.torch, "amp", None)
    if amp is not None and hasattr(amp, "GradScaler"):
        module.amp = SimpleNamespace(
            autocast=lambda enabled: amp.autocast("cuda", enabled=enabled),
            GradScaler=functools.partial(amp.GradScaler, "cuda"),
        )
