"""What is in an archive: AllenNLP's files, a manifest, and a folder for each transformer."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from nested_structs.errors import InputError

CONFIG = "config.json"
MANIFEST = "nested_structs.json"
VOCABULARY = "vocabulary"
WEIGHTS = "weights.safetensors"
TORCH_WEIGHTS = "weights.th"
BEST_WEIGHTS = "best.th"
RUN_ARCHIVE = "model.tar.gz"
RUN_LOCK = "training.lock"
RUN_METRICS = "metrics.json"
# The formats differ only in their file of weights.
FORMAT_VERSIONS = {TORCH_WEIGHTS: 1, WEIGHTS: 2}

# Registered names that configs are recognised by.
DISTILLING = "distilling"
ENSEMBLE = "ensemble"
FINE_TUNING = "from_archive"
TRAINER = "robust"

READERS = ("dataset_reader", "validation_dataset_reader")
BUILT_SECTIONS = (*READERS, "model")
TRANSFORMER_KEYS = frozenset(
    {"model_name", "transformer_model", "transformer_model_name", "bert_model"}
)
# They give a model its first weights, or cut its training data short.
_TRAINING_KEYS = frozenset(
    {
        "initializer",
        "max_instances",
        "override_weights_file",
        "override_weights_strip_prefix",
        "pretrained_file",
        "reinit_modules",
    }
)
_TRANSFORMER_FOLDER = re.compile(r"transformers/\d+")

Config = dict[str, Any]


def make_damage_error(cause: str) -> InputError:
    """Returns the error for a damaged archive."""
    return InputError(f"it is damaged: {cause.rstrip('.')}. Fetch or make it again.")


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"it has no {path.name}, so it is damaged or not a model") from None
    except (ValueError, RecursionError) as error:
        raise make_damage_error(f"its {path.name} is not plain JSON: {error}") from None
    if not isinstance(content, dict):
        raise make_damage_error(f"its {path.name} is not a JSON object")
    return content


def read_config(folder: Path) -> Config:
    """Reads a stored config, with fine-tuning and distillation as the user wrote them."""
    config = read_json(folder / CONFIG)
    if model_type(config) == "warm_start":
        config["model"] = config["model"].get("model")
    if isinstance(loader := config.get("data_loader"), dict) and loader.get("type") == DISTILLING:
        del loader["type"]
        config |= {"data_loader": loader.pop("loader", None), "distillation": loader}
    for section in ("dataset_reader", "model"):
        if isinstance(config.get(section), str):
            config[section] = {"type": config[section]}
        if not isinstance(config.get(section), dict):
            raise make_damage_error(f"its {CONFIG} has no `{section}`")
    if isinstance(config.get("vocabulary"), str):
        config["vocabulary"] = {"type": config["vocabulary"]}
    return config


def model_type(config: Config) -> str | None:
    """Returns the `type` of a config's model, if that is an object."""
    model = config.get("model")
    return model.get("type") if isinstance(model, dict) else None


def read_transformers(folder: Path) -> dict[str, Path]:
    """Returns the folder of each transformer in the archive. AllenNLP's own archives have none."""
    if not (folder / MANIFEST).exists():
        if (folder / "transformers/0").is_dir():
            raise make_damage_error(f"it has no {MANIFEST}")
        return {}
    manifest = read_json(folder / MANIFEST)
    version, places = manifest.get("format_version"), manifest.get("transformers", {})
    if not isinstance(version, int):
        raise make_damage_error(f"its {MANIFEST} has no format version")
    if version not in FORMAT_VERSIONS.values():
        raise InputError(
            f"it has format version {version}, and this nested_structs reads up to version "
            f"{FORMAT_VERSIONS[WEIGHTS]}; upgrade nested_structs"
        )
    if not isinstance(places, dict) or not all(
        _TRANSFORMER_FOLDER.fullmatch(str(place)) and (folder / place).is_dir()
        for place in places.values()
    ):
        raise make_damage_error(f"its {MANIFEST} lists a transformer that is not in the archive")
    # transformers would make do without a tokenizer's files, and tokenise differently.
    for name in strings(manifest.get("files")):
        if not os.path.isfile(folder / name):  # noqa: PTH113 - a Path raises an error if too long
            raise make_damage_error(f"it has no {name}")
    return {name: folder / place for name, place in places.items()}


def settings(node: Any, path: str = "") -> Iterator[tuple[str, str, Any]]:
    """Yields the dotted path, the key and the value of everything in a config, at any depth."""
    if isinstance(node, list):
        for index, item in enumerate(node):
            yield from settings(item, f"{path}{index}.")
    elif isinstance(node, dict):
        for key, value in node.items():
            yield path + key, key, value
            yield from settings(value, f"{path}{key}.")


def strings(node: Any) -> Iterator[str]:
    """Yields the strings among the values of a config, at any depth."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, list | dict):
        for item in node.values() if isinstance(node, dict) else node:
            yield from strings(item)


def built_sections(config: Config) -> Config:
    """Returns the readers and the model, without the settings that only training needs."""
    return {name: _drop_training_keys(config[name]) for name in BUILT_SECTIONS if config.get(name)}


def _drop_training_keys(node: Any) -> Any:
    if isinstance(node, list):
        return [_drop_training_keys(item) for item in node]
    if isinstance(node, dict):
        return {
            key: _drop_training_keys(value)
            for key, value in node.items()
            if key not in _TRAINING_KEYS
        }
    return node


def with_local_transformers(node: Any, folders: Mapping[str, Path], key: str = "") -> Any:
    """Returns a copy of a config that names the folders in place of their transformers."""
    if isinstance(node, list):
        return [with_local_transformers(item, folders) for item in node]
    if isinstance(node, dict):
        return {k: with_local_transformers(value, folders, k) for k, value in node.items()}
    if key in TRANSFORMER_KEYS and isinstance(node, str):
        return str(folders.get(node, node))
    return node
