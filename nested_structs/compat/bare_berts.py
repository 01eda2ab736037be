"""Loads BERTs that were published as no more than their sizes, a word list and weights.

BioBERT is one. Its config has no `model_type`, which transformers no longer guesses from a name,
and with no `tokenizer_config.json` transformers would lower-case its input.
"""

import importlib
import re
from pathlib import Path
from typing import Any

_WHERE_TO_LOOK = {"cache_dir", "local_files_only", "revision", "subfolder", "token"}
_IN_AN_ARCHIVE = re.compile(r".*/transformers/\d+")
_MIN_CASED_SHARE = 0.01


def load_config(name: str, **kwargs: Any) -> Any:
    """Loads a config as `AutoConfig.from_pretrained` does."""
    return _load("AutoConfig", "BertConfig", name, **kwargs)


def load_model(name: str, **kwargs: Any) -> Any:
    """Loads a model as `AutoModel.from_pretrained` does."""
    return _load("AutoModel", "BertModel", name, **kwargs)


def load_tokenizer(name: str, **kwargs: Any) -> Any:
    """Loads a tokenizer as `AutoTokenizer` does, and detects an unstated case from its words."""
    tokenizer = _load("AutoTokenizer", "BertTokenizerFast", name, **kwargs)
    # An archive's model has learnt from the case that its files give.
    is_settled = "do_lower_case" in kwargs or _IN_AN_ARCHIVE.fullmatch(Path(name).as_posix())
    if is_settled or not getattr(tokenizer, "do_lower_case", False) or not _is_cased(tokenizer):
        return tokenizer
    from transformers.models.auto.tokenization_auto import get_tokenizer_config

    if "do_lower_case" in get_tokenizer_config(name, **_select_location(kwargs)):
        return tokenizer
    return load_tokenizer(name, do_lower_case=False, **kwargs)


def _is_cased(tokenizer: Any) -> bool:
    words = [piece for piece in tokenizer.get_vocab() if piece.isalpha()]
    return sum(word != word.lower() for word in words) > _MIN_CASED_SHARE * len(words)


def _load(auto_class: str, bert_class: str, name: str, **kwargs: Any) -> Any:
    chosen = bert_class if _is_bare_bert(name, kwargs) else auto_class
    return _import_class(chosen).from_pretrained(name, **kwargs)


def _is_bare_bert(name: str, kwargs: dict[str, Any]) -> bool:
    try:
        config, _ = _import_class("PretrainedConfig").get_config_dict(
            name, **_select_location(kwargs)
        )
    except (OSError, ValueError):  # A tokenizer needs no config, and transformers says the rest.
        return False
    # RoBERTa has one type of token, and ALBERT and ELECTRA have an `embedding_size`.
    return config.get("type_vocab_size") == 2 and not {"model_type", "embedding_size"} & set(config)


def _import_class(name: str) -> Any:
    """Imports a class of transformers late, since that is slow and most models need none."""
    return getattr(importlib.import_module("transformers"), name)


def _select_location(kwargs: dict[str, Any]) -> dict[str, Any]:
    return {key: kwargs[key] for key in kwargs.keys() & _WHERE_TO_LOOK}
