"""Checks what AllenNLP imports, opens or downloads while it builds a model from an archive.

Any string of a config may turn out to name a class, a file or a download. Only the code that uses
the string knows, so that is where it is checked.
"""

import importlib.util
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from nested_structs.compat.bare_berts import load_config
from nested_structs.compat.indirection import Function

SPACY_PIPELINE = re.compile(r"[a-z]{2,3}_(core|dep|ent|ner|sent)_\w+")
_ABOUT_WEIGHTS = frozenset(
    {"load_weights", "override_weights_file", "override_weights_strip_prefix", "reinit_modules"}
)

# Is given a name and a phrase that says what it names, and raises an error unless it is allowed.
Guard = Callable[[str, str], None]
_guard: ContextVar[Guard | None] = ContextVar("guard", default=None)


@contextmanager
def guard_saved_model(guard: Guard = lambda name, kind: None) -> Iterator[None]:
    """Within the block, asks `guard` first, and builds transformers without their weights."""
    token = _guard.set(guard)
    try:
        yield
    finally:
        _guard.reset(token)


def _ask(name: object, kind: str) -> None:
    if guard := _guard.get():
        guard(str(name), kind)


def guard_class(stock: Function, cls: Any, name: str) -> Any:
    """Asks the guard before a dotted `type` is imported."""
    if "." in name and name not in cls.list_available():
        _ask(name, "the unregistered type")
    return stock(cls, name)


def guard_file(stock: Function, url_or_filename: Any, *args: Any, **kwargs: Any) -> Any:
    """Asks the guard before a file is opened or downloaded."""
    _ask(url_or_filename, "the outside file")
    return stock(url_or_filename, *args, **kwargs)


def guard_spacy_pipeline(stock: Function, spacy_model_name: str, *args: Any, **kwargs: Any) -> Any:
    """Asks the guard before spaCy imports another package, or AllenNLP installs a pipeline."""
    name = spacy_model_name
    if not (SPACY_PIPELINE.fullmatch(name) and importlib.util.find_spec(name)):
        _ask(name, "a spaCy pipeline that is not installed,")
    return stock(name, *args, **kwargs)


def guard_tokenizer(stock: Function, model_name: str, **kwargs: Any) -> Any:
    """Asks the guard before a transformer's tokenizer is loaded."""
    _ask(model_name, "the outside tokenizer")
    return stock(model_name, **kwargs)


def guard_transformer(
    stock: Function, model_name: str, make_copy: bool, *args: Any, **kwargs: Any
) -> Any:
    """Asks the guard before a saved model's transformer is built, without its weights."""
    if _guard.get() is None:
        return stock(model_name, make_copy, *args, **kwargs)
    _ask(model_name, "the outside transformer")
    from transformers import AutoModel

    # AllenNLP's cache would not tell a transformer without its weights from one with them.
    config = load_config(model_name, **{key: kwargs[key] for key in kwargs.keys() - _ABOUT_WEIGHTS})
    return AutoModel.from_config(config).float()
