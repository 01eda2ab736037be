"""How a function of ours gets to change a module of AllenNLP."""

import functools
import inspect
from collections import defaultdict
from collections.abc import Callable
from typing import Any

Patch = Callable[[Any], None]
PATCHES: defaultdict[str, list[Patch]] = defaultdict(list)


def patches(module_name: str) -> Callable[[Patch], Patch]:
    """Runs the decorated function on a module, just after the module is imported."""

    def register(patch: Patch) -> Patch:
        PATCHES[module_name].append(patch)
        return patch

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
