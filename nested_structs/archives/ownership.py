"""Distinguishes our experiments from other people's, which run as if we were not installed."""

from typing import Any

from allennlp.common import Registrable
from allennlp.models import Model

from nested_structs.archives import layout
from nested_structs.archives.safety import is_trusted
from nested_structs.archives.unpacking import unpack
from nested_structs.errors import InputError

_PREFIX = "nested_structs."


def is_defined_here(part: object) -> bool:
    """Returns whether this package defines a class or a function."""
    return str(getattr(part, "__module__", "")).startswith(_PREFIX)


def is_ours(part: type) -> bool:
    """Returns whether this package defines a class, or one that it derives from."""
    return any(map(is_defined_here, getattr(part, "__mro__", ())))


def uses_our_parts(config: layout.Config) -> bool:
    """Returns whether a config names a class of ours, or asks for what AllenNLP alone cannot do."""
    model_type = layout.model_type(config)
    if model_type == layout.ENSEMBLE or "distillation" in config or _names_our_class(config):
        return True
    return model_type == layout.FINE_TUNING and _needs_our_fine_tuning(config)


def _names_our_class(config: layout.Config) -> bool:
    """Looks at the readers, the model and the trainer. A name that others use too is not ours."""
    Model.list_available()  # Our parts are registered at the first look-up.
    parts = [part for registry in Registrable._registry.values() for part in registry.items()]
    ours = {name for name, (part, _) in parts if is_ours(part)}
    ours -= {name for name, (part, _) in parts if not is_ours(part)}
    sections = {name: config.get(name) for name in layout.BUILT_SECTIONS}
    names = [value for _, key, value in layout.settings(sections) if key in ("type", *sections)]
    if isinstance(trainer := config.get("trainer"), dict):
        names.append(trainer.get("type"))
    return any(str(name) in ours or str(name).startswith(_PREFIX) for name in names)


def _needs_our_fine_tuning(config: layout.Config) -> bool:
    """AllenNLP's `from_archive` needs a whole reader, and takes no settings for the model."""
    model: dict[str, Any] = config["model"]
    reader = config.get("dataset_reader", {})
    lacks_reader = isinstance(reader, dict) and "type" not in reader
    if lacks_reader or model.keys() != {"type", "archive_file"}:
        return True
    try:
        with unpack(model["archive_file"], is_trusted(False)) as folder:
            return _names_our_class(layout.read_config(folder))
    except InputError:  # Loading the archive will report it.
        return False
