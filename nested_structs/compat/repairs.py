"""The fixes that are too long for a line of `edits.py`, which says what each one wraps.

A wrapper gets AllenNLP's own function as `stock`, and then that function's arguments.
"""

import functools
import weakref
from pathlib import Path
from typing import Any

import torch

from nested_structs.compat.bare_berts import load_config
from nested_structs.compat.indirection import Function

_MAX_CACHED_WORDS = 100_000
# BERT's names for its dropouts, and what ModernBERT, DistilBERT and BART call them.
_DROPOUTS = {
    "attention_probs_dropout_prob": ("attention_dropout",),
    "hidden_dropout_prob": ("embedding_dropout", "mlp_dropout", "dropout"),
}
_settings_of_cached_transformers: dict[str, dict[str, Any]] = {}


def explain_wrong_settings(
    stock: Function, cls: type, /, params: Any, *args: Any, **kwargs: Any
) -> Any:
    """Raises `ConfigurationError`, not `TypeError`, for a misspelt setting or a wrong type."""
    from allennlp.common.checks import ConfigurationError
    from allennlp.common.params import Params

    keys = list(params) if isinstance(params, Params) else []
    try:
        return stock(cls, params, *args, **kwargs)
    except TypeError as error:
        for key in keys:
            if f"unexpected keyword argument '{key}'" in str(error):
                raise ConfigurationError(f"{cls.__name__} has no setting `{key}`.") from error
            if str(error).startswith(f"Expected {key} to be"):
                raise ConfigurationError(f"{cls.__name__}: {error}") from error
        raise


def find_local_file(stock: Function, url_or_filename: Any, *args: Any, **kwargs: Any) -> str:
    """Returns a local path as it is, without importing the cloud clients of `cached_path`."""
    path = Path(url_or_filename)
    may_extract = bool(args or kwargs.get("extract_archive"))
    if _exists(path) and (path.is_dir() or not may_extract):
        return str(path)
    return stock(url_or_filename, *args, **kwargs)


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # A URL can be too long for a file name.
        return False


def load_transformer(stock: Function, model_name: str, *args: Any, **settings: Any) -> Any:
    """Loads a transformer with its own settings, and in float32 unless they name a precision.

    AllenNLP's cache goes by name, so a student would get the `transformer_kwargs` of its teacher.
    transformers 5 keeps the precision of the checkpoint, which the layers above do not share.
    """
    from allennlp.common import cached_transformers

    settings = _rename_dropouts(model_name, settings)
    if _settings_of_cached_transformers.get(model_name, settings) != settings:
        cached_transformers._model_cache.clear()
    _settings_of_cached_transformers[model_name] = settings
    transformer = stock(model_name, *args, **settings)
    return transformer if settings.keys() & {"dtype", "torch_dtype"} else transformer.float()


def _rename_dropouts(model_name: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Gives dropouts the model's own names, so that one config suits any transformer."""
    if _DROPOUTS.keys().isdisjoint(settings):
        return settings
    config, renamed = load_config(model_name, **settings), dict(settings)
    for name in _DROPOUTS.keys() & settings.keys():
        rate = renamed.pop(name)
        renamed |= {own: rate for own in (name, *_DROPOUTS[name]) if hasattr(config, own)}
    return renamed


def enable_checkpointing(stock: Function, embedder: Any, *args: Any, **kwargs: Any) -> None:
    """Turns `gradient_checkpointing` on: AllenNLP sets a config field that is no longer read."""
    stock(embedder, *args, **kwargs)
    if kwargs.get("gradient_checkpointing"):
        model = embedder.transformer_model
        newer_method = getattr(model, "activation_checkpointing_enable", None)
        enable = newer_method or model.gradient_checkpointing_enable
        # The reentrant kind fails under DDP with `find_unused_parameters`.
        enable({"use_reentrant": False})


def restore_tokenizer_methods(stock: Function, model_name: str, **kwargs: Any) -> Any:
    """Loads a tokenizer, and gives it back two methods that transformers 5 has dropped."""
    kwargs.pop("add_special_tokens", None)  # It never had an effect, and is now refused.
    tokenizer = stock(model_name, **kwargs)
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


def tokenize_each_word_once(stock: Function, tokenizer: Any, words: list[str]) -> Any:
    """Splits words into cached word pieces. AllenNLP calls the tokenizer for every occurrence."""
    from allennlp.data.tokenizers import Token

    pieces: list[Token] = []
    offsets = []
    for word in words:
        start = len(pieces)
        word_pieces = _tokenize_word(stock, weakref.ref(tokenizer), word)
        pieces += (Token(text, text_id=text_id) for text, text_id in word_pieces)
        offsets.append((start, len(pieces) - 1) if word_pieces else None)
    return pieces, offsets


@functools.lru_cache(_MAX_CACHED_WORDS)
def _tokenize_word(stock: Function, tokenizer: weakref.ref[Any], word: str) -> list[Any]:
    pieces, _ = stock(tokenizer(), [word])
    return [(piece.text, piece.text_id) for piece in pieces]


def pad_empty_text(stock: Function, indexer: Any, output: dict[str, list[Any]]) -> Any:
    """Adds a piece of no word to a text without pieces, on which the embedder would fail."""
    start = indexer._num_added_start_tokens
    is_empty = len(output["token_ids"]) == start + indexer._num_added_end_tokens
    if is_empty and "offsets" in output:
        output["token_ids"].insert(start, indexer._tokenizer.unk_token_id or 0)
        output["type_ids"].insert(start, 0)
        output["wordpiece_mask"].append(True)
    return stock(indexer, output)


def restore_averages(stock: Function, moving_average: Any, state_dict: dict[str, Any]) -> None:
    """Loads only the averages. AllenNLP would go on to average the checkpoint's frozen copies."""
    for name, shadow in moving_average._shadows.items():
        shadow.copy_(state_dict["shadows"][name])


def make_range(stock: Function, size: int, device: int) -> torch.Tensor:
    """Makes a range on the named device, without the deprecated `torch.cuda.LongTensor`."""
    return torch.arange(size, device=device if device >= 0 else "cpu")
