"""The two helpers that `edits.py` writes into AllenNLP's source."""

import functools
import pkgutil
import sys
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]


def wrapped_by(wrapper: Function) -> Callable[[Function], Function]:
    """Makes a decorator that sends a function's calls to `wrapper(function, *args, **kwargs)`."""

    def decorate(stock: Function) -> Function:
        @functools.wraps(stock)  # `FromParams` reads the signature.
        def call(*args: Any, **kwargs: Any) -> Any:
            return wrapper(stock, *args, **kwargs)

        return call

    return decorate


class Deferred:
    """Stands for the module, class or function with a dotted name, and imports it on first use."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _resolve(self) -> Any:
        return pkgutil.resolve_name(self._name)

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
