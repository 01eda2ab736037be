"""Mends what newer libraries have broken in AllenNLP, and faults of its own that we meet."""

import contextlib
import functools
import inspect
import secrets
import warnings
import weakref
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from nested_structs.compat.patching import patches, wraps

_MOST_CACHED_WORDS = 100_000


@patches("allennlp.common.util")
def name_gpus_without_having_one(module: Any) -> None:
    """`torch.device(0)` now fails without a GPU, before AllenNLP can say that there is none."""

    @wraps(module, "int_to_device")
    def _(int_to_device: Any, device: Any) -> Any:
        is_gpu_number = isinstance(device, int) and device >= 0
        return module.torch.device("cuda", device) if is_gpu_number else int_to_device(device)


@patches("allennlp.common.util")
def note_gpu_memory_quietly(module: Any) -> None:
    @wraps(module, "peak_gpu_memory")
    def _(peak_gpu_memory: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*reset_max_memory_allocated")
            return peak_gpu_memory()


@patches("allennlp.common.from_params")
def blame_the_config_for_wrong_settings(module: Any) -> None:
    """AllenNLP raises a bare TypeError for a misspelt setting, or a value of the wrong kind."""

    @wraps(module.FromParams, "from_params")
    def _(from_params: Any, cls: type, params: Any, *args: Any, **kwargs: Any) -> Any:
        keys = list(params) if isinstance(params, module.Params) else []
        try:
            return from_params(cls, params, *args, **kwargs)
        except TypeError as error:
            for key in keys:
                if f"unexpected keyword argument '{key}'" in str(error):
                    message = f"{cls.__name__} has no setting `{key}`."
                    raise module.ConfigurationError(message) from error
                if str(error).startswith(f"Expected {key} to be"):
                    raise module.ConfigurationError(f"{cls.__name__}: {error}") from error
            raise


@patches("allennlp.common.file_utils")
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


@patches("allennlp.common.cached_transformers")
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


@patches("allennlp.data.tokenizers.pretrained_transformer_tokenizer")
def cut_each_word_into_pieces_once(module: Any) -> None:
    """AllenNLP calls the tokenizer for every word of every sentence, which is slow."""

    @functools.lru_cache(_MOST_CACHED_WORDS)
    def pieces_of(word: str, tokenizer: weakref.ref[Any]) -> list[tuple[str, int]]:
        return [(piece.text, piece.text_id) for piece in cut(tokenizer(), [word])[0]]

    cut = module.PretrainedTransformerTokenizer._intra_word_tokenize

    @wraps(module.PretrainedTransformerTokenizer, "_intra_word_tokenize")
    def _(_stock: Any, self: Any, words: list[str]) -> Any:
        pieces: list[Any] = []
        offsets = []
        for word in words:
            start, known = len(pieces), pieces_of(word, weakref.ref(self))
            pieces += (module.Token(text, text_id=number) for text, number in known)
            offsets.append((start, len(pieces) - 1) if known else None)
        return pieces, offsets


@patches("allennlp.common.cached_transformers")
def load_transformers_in_float32(module: Any) -> None:
    """transformers 5 keeps the precision of the checkpoint, which the layers above do not share."""

    @wraps(module, "get")
    def _(get: Any, *args: Any, **kwargs: Any) -> Any:
        chosen = kwargs.keys() & {"dtype", "torch_dtype"}
        return get(*args, **kwargs) if chosen else get(*args, **kwargs).float()


@patches("allennlp.common.cached_transformers")
def give_each_transformer_its_own_settings(module: Any) -> None:
    """The cache goes by name, so a student would get the `transformer_kwargs` of its teacher."""
    cached_settings: dict[str, dict[str, Any]] = {}

    @wraps(module, "get")
    def _(get: Any, model_name: str, *args: Any, **settings: Any) -> Any:
        if cached_settings.get(model_name, settings) != settings:
            module._model_cache.clear()
        cached_settings[model_name] = settings
        return get(model_name, *args, **settings)


@patches("allennlp.modules.token_embedders.pretrained_transformer_embedder")
def enable_gradient_checkpointing(module: Any) -> None:
    """AllenNLP sets a field of the transformer's config that is no longer read."""

    @wraps(module.PretrainedTransformerEmbedder, "__init__")
    def _(init: Any, self: Any, *args: Any, **kwargs: Any) -> None:
        init(self, *args, **kwargs)
        if kwargs.get("gradient_checkpointing"):
            model = self.transformer_model
            renamed = getattr(model, "activation_checkpointing_enable", None)
            enable = renamed or model.gradient_checkpointing_enable
            # The older, reentrant kind fails under DDP with `find_unused_parameters`.
            has_settings = bool(inspect.signature(enable).parameters)
            enable(*[{"use_reentrant": False}] * has_settings)


@patches("allennlp.data.token_indexers.pretrained_transformer_indexer")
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


@patches("allennlp.training.learning_rate_schedulers.pytorch_lr_schedulers")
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


@patches("allennlp.training.gradient_descent_trainer")
@patches("allennlp.nn.parallel.ddp_accelerator")
def replace_deprecated_amp(module: Any) -> None:
    """The old names warn on a new torch, and on an old one even autocast that is off warns."""
    torch = module.torch
    has_new_scaler = torch.__version__ >= "2.3"
    module.amp = SimpleNamespace(
        autocast=lambda enabled: torch.autocast("cuda") if enabled else contextlib.nullcontext(),
        GradScaler=torch.amp.GradScaler if has_new_scaler else torch.cuda.amp.GradScaler,
    )


@patches("allennlp.training.moving_average")
def keep_averaging_after_recovery(module: Any) -> None:
    """AllenNLP swaps the model's parameters for the checkpoint's copies, which never change."""

    @wraps(module.MovingAverage, "load_state_dict")
    def _(_stock: Any, self: Any, state: dict[str, Any]) -> None:
        for name, shadow in self._shadows.items():
            shadow.copy_(state["shadows"][name])


@patches("allennlp.training.metrics.attachment_scores")
def pool_attachment_scores_as_totals(module: Any) -> None:
    """AllenNLP adds up tensors in the shape of each worker's batch, which aborts the workers."""

    @wraps(module, "dist_reduce_sum")
    def _(reduce_sum: Any, value: Any) -> Any:
        return reduce_sum(value if isinstance(value, int) else value.sum())


@patches("allennlp.training.callbacks.wandb")
def suit_the_present_wandb(module: Any) -> None:
    """wandb has dropped `util.generate_id`, and warns of `anonymous`. Offline needs no key."""
    module.logger.addFilter(lambda record: module.os.environ.get("WANDB_MODE") != "offline")

    @wraps(module.WandBCallback, "on_start")
    def _(on_start: Any, self: Any, *args: Any, **kwargs: Any) -> None:
        import wandb

        if not hasattr(wandb.util, "generate_id"):
            self._run_id = self._run_id or secrets.token_hex(4)
            self._wandb_kwargs.pop("anonymous", None)
        on_start(self, *args, **kwargs)


@patches("allennlp.training.checkpointer")
def read_whole_checkpoints(module: Any) -> None:
    """By default, torch now refuses the objects that some schedulers and callbacks keep."""
    if (torch := module.torch).__version__ >= "2.6":
        load = functools.partial(torch.load, weights_only=False)
        module.torch = SimpleNamespace(load=load, save=torch.save)


@patches("allennlp.nn.util")
def make_ranges_on_the_named_device(module: Any) -> None:
    """AllenNLP uses a deprecated constructor on CUDA, and torch's default device otherwise."""

    @wraps(module, "get_range_vector")
    def _(_stock: Any, size: int, device: int) -> Any:
        return module.torch.arange(size, device=device if device >= 0 else "cpu")
