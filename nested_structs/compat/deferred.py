"""Puts off AllenNLP's imports of other libraries until it uses them.

Importing any part of AllenNLP imports all of it, and with it spaCy, torchvision, cloud clients and
more. That is slow, and it fails on libraries or names that only an unused feature needs.
"""

import builtins
import pkgutil
import sys
from collections.abc import Sequence
from typing import Any

DEFERRED_LIBRARIES = frozenset(
    {
        "cached_path",
        "ftfy",
        "h5py",
        "huggingface_hub",
        "lmdb",
        "nltk",
        "scipy",
        "sklearn",
        "spacy",
        "tensorboardX",
        "torchvision",
        "transformers",
        "word2number",
    }
)
REMOVED_NAMES = {"transformers.AdamW": "nested_structs.compat.adamw.AdamW"}


class Deferred:
    """Stands for the module, class or function with a dotted name, and imports it on first use."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _resolve(self) -> Any:
        try:
            return pkgutil.resolve_name(self._name)
        except AttributeError:
            if self._name not in REMOVED_NAMES:
                raise
            return pkgutil.resolve_name(REMOVED_NAMES[self._name])

    def __getattr__(self, attribute: str) -> Any:
        if attribute == "__version__":
            return self._resolve().__version__
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        return Deferred(f"{self._name}.{attribute}")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._resolve()(*args, **kwargs)

    def __getitem__(self, key: Any) -> Any:
        return self._resolve()[key]

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type]:
        return (self._resolve(),)

    def __instancecheck__(self, instance: object) -> bool:
        is_imported = self._name.partition(".")[0] in sys.modules
        return is_imported and isinstance(instance, self._resolve())


def deferring_import(
    name: str,
    globals: dict[str, Any] | None = None,
    locals: dict[str, Any] | None = None,
    fromlist: Sequence[str] = (),
    level: int = 0,
) -> Any:
    """`__import__`, except for a deferred library at the top level of a module."""
    library = name.partition(".")[0]
    if level == 0 and library in DEFERRED_LIBRARIES and locals is globals:
        return Deferred(name if fromlist else library)
    return builtins.__import__(name, globals, locals, fromlist, level)
