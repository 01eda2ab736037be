"""From a run folder to an archive."""

import gzip
import json
import logging
import os
import shutil
import tarfile
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from nested_structs import __version__
from nested_structs.archives import layout, safety
from nested_structs.archives.ownership import uses_our_parts
from nested_structs.archives.unpacking import ModelName, unpack
from nested_structs.archives.weights import (
    fit_safetensors,
    read_weights,
    save,
    weights_in,
    write_safetensors,
)
from nested_structs.compat.bare_berts import load_tokenizer
from nested_structs.errors import InputError
from nested_structs.files import atomic_write

logger = logging.getLogger(__name__)

_TOKENIZER_FILES = ("added_tokens.json", "special_tokens_map.json", "tokenizer.json")
_TOKENIZER_CONFIG = "tokenizer_config.json"


def archive_model(
    serialization_dir: str | PathLike[str],
    weights: str = layout.BEST_WEIGHTS,
    archive_path: str | PathLike[str] | None = None,
    include_in_archive: list[str] | None = None,
    *,
    transformer_folders: Mapping[str, Path] | None = None,
) -> str:
    """Writes a run's archive and returns its path. It stands in for AllenNLP's `archive_model`.

    # Parameters

    serialization_dir : the run's folder.
    weights : the file of weights, within that folder.
    archive_path : the file or folder to write to; by default, `model.tar.gz` in the run's folder.
    include_in_archive : globs for further files of the run's folder.
    transformer_folders : the files of any transformer that is not to be found by its name.
    """
    run = Path(serialization_dir)
    target = Path(archive_path or run)
    target = target / layout.RUN_ARCHIVE if target.is_dir() else target
    if not (run / weights).is_file():
        raise InputError(f"{run / weights} does not exist, so there is no model to archive")
    members = {}
    for pattern in (layout.VOCABULARY, "meta.json", *(include_in_archive or ())):
        for path in run.glob(pattern):
            members.update(list_files(path, run))
    with tempfile.TemporaryDirectory() as scratch:
        config, drafts = layout.read_config(run), Path(scratch)
        manifest = _write_config_and_transformers(config, drafts, transformer_folders or {})
        members |= _write_weights_and_manifest(run / weights, config, manifest, drafts)
        _pack(members | list_files(drafts, drafts), target, compression=1)
        try:
            safety.check_config(config, layout.read_transformers(drafts))
        except safety.UntrustedArchive as error:
            cause = error.message.splitlines()[0]
            logger.warning("The archive will need --trust-archive: %s", cause)
    return str(target)


def repack(model: ModelName, archive_path: str | PathLike[str], float16: bool = True) -> None:
    """Copies an archive, as small as it will go.

    # Parameters

    model : an archive, a run folder, `builtin:NAME` or `hf://OWNER/NAME`.
    archive_path : the file to write.
    float16 : whether to store the weights in float16. They load as float32 again.
    """
    with unpack(model, trusted=False) as folder, tempfile.TemporaryDirectory() as scratch:
        source = weights_in(folder)
        if source.name == layout.BEST_WEIGHTS:
            raise InputError("the run has no archive yet; finish it with --recover")
        layout.read_transformers(folder)  # A later format must not be relabelled as ours.
        members = list_files(folder, folder)
        del members[source.name]
        manifest = layout.read_json(members[layout.MANIFEST]) if layout.MANIFEST in members else {}
        config = layout.read_config(folder)
        members |= _write_weights_and_manifest(source, config, manifest, Path(scratch), float16)
        _pack(members, Path(archive_path), compression=9)


def copy_atomically(source: Path, target: Path) -> None:
    """Copies a file atomically: another process may be reading it, and the disk may be full."""
    with source.open("rb") as content, atomic_write(target, binary=True) as file:
        shutil.copyfileobj(content, file)


def _write_weights_and_manifest(
    source: Path, config: layout.Config, manifest: dict[str, Any], drafts: Path, halve: bool = False
) -> dict[str, Path]:
    """Drafts both members. Someone else's model keeps torch's format, for a plain AllenNLP."""
    is_ours, weights = uses_our_parts(layout.built_sections(config)), None
    if halve:
        weights = read_weights(source, trusted=False)
    elif is_ours:
        with suppress(safety.UntrustedArchive):
            weights = read_weights(source, trusted=False)
    name = layout.TORCH_WEIGHTS
    if is_ours and weights is not None and fit_safetensors(weights):
        name, source = layout.WEIGHTS, drafts / layout.WEIGHTS
        write_safetensors(weights, source, _halve if halve else torch.detach)
    elif halve and weights:
        source = drafts / name
        save({key: _halve(value) for key, value in weights.items()}, source)
    manifest = manifest | {
        "format_version": layout.FORMAT_VERSIONS[name],
        "written_by": f"nested_structs {__version__}",
    }
    (drafts / layout.MANIFEST).write_text(json.dumps(manifest, indent=2))
    return {name: source, layout.MANIFEST: drafts / layout.MANIFEST}


def _halve(value: Any) -> Any:
    """Converts a tensor to float16, unless a value would overflow."""
    if not (torch.is_tensor(value) and value.is_floating_point()):
        return value
    half = value.half()
    return half if torch.equal(half.isfinite(), value.isfinite()) else value


def list_files(path: Path, root: Path) -> dict[str, Path]:
    """Returns the files at or under `path`, less hidden ones, by their names within `root`."""
    paths = sorted(path.rglob("*")) if path.is_dir() else [path]
    files = {file.relative_to(root).as_posix(): file for file in paths if file.is_file()}
    return {name: file for name, file in files.items() if "/." not in name}


def _write_config_and_transformers(
    config: layout.Config, folder: Path, sources: Mapping[str, Path]
) -> dict[str, Any]:
    """Writes the config and the files of the transformers that it names, and lists the latter."""
    found = list(layout.settings(layout.built_sections(config)))
    names = {v for _, key, v in found if key in layout.TRANSFORMER_KEYS and isinstance(v, str)}
    # Such a transformer is more than its files, so the archive goes on naming its source.
    if any(key in ("trust_remote_code", "revision", "subfolder") and v for _, key, v in found):
        names = set()
    places: dict[str, str] = {}
    for name in sorted(names):
        try:
            source = str(sources.get(name, name))
            _copy_transformer(source, folder / f"transformers/{len(places)}")
            places[name] = f"transformers/{len(places)}"
        except (OSError, ValueError) as error:
            logger.warning("The transformer %s could not be put in the archive: %s", name, error)
    manifest = {"transformers": places, "files": list(list_files(folder, folder))}
    (folder / layout.CONFIG).write_text(json.dumps(config, indent=2))
    return manifest


def _copy_transformer(name: str, target: Path) -> None:
    """Copies a transformer's own config and tokenizer files, without its weights."""
    tokenizer = load_tokenizer(name)
    target.mkdir(parents=True, exist_ok=True)
    source = _find_transformer_folder(name)
    own_files = tokenizer.vocab_files_names.values()
    for file in ("config.json", _TOKENIZER_CONFIG, *_TOKENIZER_FILES, *own_files):
        if (source / file).is_file():
            shutil.copyfile(source / file, target / file)
    settings = target / _TOKENIZER_CONFIG
    content = layout.read_json(settings) if settings.exists() else {}
    # These are paths on the machine that saved the tokenizer.
    kept = {key: value for key, value in content.items() if not key.endswith(("_file", "_path"))}
    if getattr(tokenizer, "do_lower_case", None) is False:  # It may have come from the word list.
        kept["do_lower_case"] = False
    if kept:
        settings.write_text(json.dumps(kept, indent=2))


def _find_transformer_folder(name: str) -> Path:
    if Path(name).is_dir():
        return Path(name)
    from transformers.utils import cached_file  # A model without a transformer never needs it.

    return Path(str(cached_file(name, "config.json"))).parent


def _pack(members: Mapping[str, Path], target: Path, compression: int) -> None:
    """Writes the archive. The same files give the same bytes, with no owner and no date."""
    with atomic_write(target, binary=True) as file:
        with (
            gzip.GzipFile("", "wb", compression, file, mtime=0) as stream,
            tarfile.TarFile(fileobj=stream, mode="w") as tar,
        ):
            for name, path in sorted(members.items()):
                member = tarfile.TarInfo(name)
                member.size = path.stat().st_size
                with path.open("rb") as content:
                    tar.addfile(member, content)
        file.flush()
        os.fsync(file.fileno())
