"""From an archive to a repository on the hub, which tells nothing of this machine's folders."""

import json
import re
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from nested_structs.archives import hub, layout, safety
from nested_structs.archives.card import Scores, write_card
from nested_structs.archives.loading import load_archive
from nested_structs.archives.unpacking import ModelName, locate, unpack
from nested_structs.archives.writing import list_files
from nested_structs.errors import InputError, Location
from nested_structs.files import read_text

_RUN_SCORES = {"dev, best epoch": "best_validation_", "test": "test_"}
_URL = re.compile(r"(?!file:)\w+://")


def publish(
    model: ModelName,
    repo: str,
    message: str,
    *,
    score_files: Sequence[str] = (),
    trust: bool = False,
    dry_run: bool = False,
    private: bool = False,
    token: str | None = None,
) -> str:
    """Uploads a model that loads, and returns its address; a dry run only returns its card."""
    if not re.fullmatch(r"([\w.-]+/)?[\w.-]+", repo, re.ASCII):
        raise InputError(f"{repo!r} is no name for a repository; give NAME or OWNER/NAME")
    given = {Path(file).stem: _read_scores(Path(file)) for file in score_files}
    if len(given) < len(score_files):
        raise InputError("each file of scores needs a name of its own, to be its column's title")
    trusted = safety.is_trusted(trust)
    with unpack(model, trusted) as folder, tempfile.TemporaryDirectory() as drafts:
        source = locate(model, trusted)
        if not any((folder / name).is_file() for name in layout.FORMAT_VERSIONS):
            raise InputError("the run has no archive yet; finish it with --recover")
        files = {name: path for name, path in list_files(folder, folder).items() if name[0] != "."}
        revised = _remove_local_paths(folder)
        for number, (name, content) in enumerate(revised.items()):
            files[name] = Path(drafts, str(number))
            files[name].write_text(json.dumps(content, indent=2))
        card = partial(
            write_card,
            model=load_archive(model, trust=trusted).model,
            config=revised[layout.CONFIG],
            scores={**_read_run_scores(source), **given},
            needs_trust=_needs_trust(folder),
        )
        return card(repo, "") if dry_run else hub.upload(repo, files, card, message, private, token)


def _needs_trust(folder: Path) -> bool:
    try:
        safety.check_config(layout.read_config(folder), layout.read_transformers(folder))
    except safety.UntrustedArchive:
        return True
    return False


def _read_scores(path: Path) -> dict[str, Any]:
    try:
        metrics = dict(json.loads(read_text(path)))
    except (ValueError, TypeError):
        metrics = {}
    numbers = {name: value for name, value in metrics.items() if isinstance(value, int | float)}
    if not numbers:
        message = "holds no scores; give a file that `allennlp evaluate --output-file` wrote"
        raise InputError(message, Location(str(path)))
    return numbers


def _read_run_scores(archive: Path) -> Scores:
    file = archive.with_name(layout.RUN_METRICS)
    metrics = _read_scores(file) if archive.name == layout.RUN_ARCHIVE and file.is_file() else {}
    scores = {
        title: {key.removeprefix(start): metrics[key] for key in metrics if key.startswith(start)}
        for title, start in _RUN_SCORES.items()
    }
    return {title: values for title, values in scores.items() if values}


def _remove_local_paths(folder: Path) -> dict[str, Any]:
    """Returns the archive's JSON files that may name a local path, each without it."""
    places = layout.read_transformers(folder)
    local = {
        name: Path(f"transformers/{place.name}")
        for name, place in places.items()
        if Path(name).is_dir() or safety.names_a_file("", name) or name.count("/") > 1
    }
    config = layout.read_config(folder)
    config = layout.with_local_transformers(config | layout.built_sections(config), local)
    revised = {layout.CONFIG: _shorten_paths(config)}
    if local:
        revised[layout.MANIFEST] = manifest = layout.read_json(folder / layout.MANIFEST)
        listed = manifest["transformers"].items()
        manifest["transformers"] = {str(local.get(name, name)): place for name, place in listed}
    for file in folder.glob("transformers/*/config.json"):
        if (content := layout.read_json(file)).pop("_name_or_path", None):
            revised[file.relative_to(folder).as_posix()] = content
    return revised


def _shorten_paths(node: Any, key: str = "") -> Any:
    """Returns a config in which each local path is only its file's name."""
    if isinstance(node, list):
        return [_shorten_paths(item, key) for item in node]
    if isinstance(node, dict):  # A data path may be an object of paths.
        is_data = key.endswith("_data_path")
        return {k: _shorten_paths(value, key if is_data else k) for k, value in node.items()}
    if isinstance(node, str) and safety.names_a_file(key, node) and not _URL.match(node):
        return re.split(r"[/\\]", node.rstrip("/\\"))[-1]
    return node
