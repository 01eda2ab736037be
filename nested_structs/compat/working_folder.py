"""Keeps AllenNLP from importing the files of the working folder that nobody has named.

It would put that folder on the path while it imports itself, and there try the bare name of each
of its own packages, such as `tools` and `data`.
"""

import importlib.util
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from nested_structs.compat.indirection import Function


def import_included_package(
    stock: Function, package_name: str, exclude: set[str] | None = None
) -> None:
    """Imports the package of `--include-package`, for which the working folder comes first."""
    from allennlp.common.util import push_python_path

    with push_python_path(".") if _add_to_path_if_local(package_name) else nullcontext():
        import_recursively(package_name, exclude)


def discover_listed_plugins(stock: Function, *args: Any, **kwargs: Any) -> Iterator[str]:
    """Yields the names in a plugins file, and makes those of the working folder importable."""
    for name in stock(*args, **kwargs):
        _add_to_path_if_local(name)
        yield name


def import_named_module(name: str) -> ModuleType:
    """Imports the module of a dotted `type`, which may be in the working folder."""
    _add_to_path_if_local(name)
    return importlib.import_module(name)


def import_recursively(name: str, exclude: set[str] | None = None) -> None:
    """Imports a package and its public modules, and leaves the path as it is."""
    # These tools register nothing, and one of them downloads data as it is imported.
    if name in (*(exclude or ()), "allennlp_models.rc.tools"):
        return
    if name.endswith("_checks.task_checklists") and not importlib.util.find_spec("checklist"):
        return
    folders = list(getattr(importlib.import_module(name), "__path__", ()))
    for found in pkgutil.iter_modules(folders[:1]):
        if not found.name.startswith(("_", "test")):
            import_recursively(f"{name}.{found.name}", exclude)


def _add_to_path_if_local(name: str) -> bool:
    """Puts the working folder on the path if it has the named module, and says whether it has."""
    package, folder = name.partition(".")[0], str(Path.cwd())
    importlib.invalidate_caches()
    is_local = package not in sys.modules and PathFinder.find_spec(package, [folder]) is not None
    if is_local and folder not in sys.path:
        sys.path.append(folder)  # For good: the module imports its neighbours, and workers do.
    return is_local
