"""Training on from an archive, with the new words and labels of another corpus."""

import hashlib
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any, Optional

from allennlp.common import Lazy, file_utils
from allennlp.data import Vocabulary
from allennlp.data.vocabulary import NAMESPACE_PADDING_FILE
from allennlp.models import Model
from torch import Tensor

from nested_structs.archives import layout, load_archive
from nested_structs.archives.safety import is_trusted
from nested_structs.archives.unpacking import unpacked
from nested_structs.archives.weights import read_weights, set_weights, weights_in
from nested_structs.compat.sandbox import building_saved_model
from nested_structs.errors import InputError

_KEPT_VOCABULARY_SETTINGS = ("min_count", "oov_token", "padding_token")


def expand_fine_tuning(config: layout.Config, trust: bool) -> layout.Config:
    """Spells out a `from_archive` model, so that the new archive does not need the old one."""
    changes = config.get("model")
    if not isinstance(changes, dict) or changes.get("type") != "from_archive":
        return config
    if "archive_file" not in changes:
        raise InputError("a `from_archive` model needs an `archive_file`")
    source, trusted = changes["archive_file"], is_trusted(trust)
    base = load_archive(source, trust=trusted).config.as_dict(quiet=True)
    with unpacked(source, trusted) as folder:
        kept = _keep_for_training(folder)
    changes = {key: changes[key] for key in changes.keys() - {"type", "archive_file"}}
    readers = {name: base[name] for name in layout.READERS if name in base}
    expanded = {
        **({} if "dataset_reader" in config else readers),
        **config,
        "vocabulary": _extended(kept, base.get("vocabulary", {}), config.get("vocabulary", {})),
        "model": {
            "type": "warm_start",
            "archive_file": source,
            "trust": trusted,
            "model": {**base["model"], **changes},
        },
    }
    return layout.with_local_transformers(expanded, layout.read_transformers(kept))


def _keep_for_training(folder: Path) -> Path:
    """Copies what the new config names to AllenNLP's cache, at the same place every time."""
    parts = (layout.MANIFEST, f"{layout.VOCABULARY}/*.txt", "transformers/*/*")
    files = {str(path.relative_to(folder)): path for part in parts for path in folder.glob(part)}
    digests = {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in files.items()}
    cache = Path(file_utils.CACHE_DIRECTORY, "nested_structs")
    kept = cache / hashlib.sha256(json.dumps(digests, sort_keys=True).encode()).hexdigest()[:24]
    for name, path in files.items():
        (kept / name).parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as drafts:  # Another run may be reading it.
            Path(shutil.copy(path, drafts)).replace(kept / name)
    return kept


def _extended(folder: Path, old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    directory = folder / layout.VOCABULARY
    inherited = {key: old[key] for key in _KEPT_VOCABULARY_SETTINGS if key in old}
    if new.get("type") == "from_files":
        inherited.pop("min_count", None)
        return {**inherited, **new, "directory": str(directory)}
    non_padded = sorted((directory / NAMESPACE_PADDING_FILE).read_text(encoding="utf-8").split())
    inherited["non_padded_namespaces"] = non_padded
    return {**inherited, **new, "type": "extend", "directory": str(directory)}


@Model.register("warm_start", constructor="build")
class WarmStart(Model):
    """Builds `model` and gives it the weights of an archive. Registered as `warm_start`.

    `allennlp train` writes it in place of `from_archive`. Where the vocabulary has grown, the
    archive's weights fill the first rows of a tensor, and the new rows start at random.
    """

    @classmethod
    def build(
        cls,
        vocab: Vocabulary,
        model: Lazy[Model],
        archive_file: str,
        trust: bool = False,
        serialization_dir: Optional[str] = None,
    ) -> Model:
        with building_saved_model():
            built = model.construct(vocab=vocab, serialization_dir=serialization_dir)
        fresh = built.state_dict()
        with unpacked(archive_file, trust) as folder:
            old = read_weights(weights_in(folder), trust)
            growths = _growths(folder / layout.VOCABULARY, vocab)
            set_weights(built, {name: _grown(old[name], fresh.get(name), growths) for name in old})
        return built


def _growths(old_directory: Path, vocab: Vocabulary) -> set[int]:
    """By how many entries any namespace has grown."""
    old = Vocabulary.from_files(str(old_directory), vocab._padding_token, vocab._oov_token)
    return {vocab.get_vocab_size(name) - old.get_vocab_size(name) for name in old.get_namespaces()}


def _grown(old: Any, fresh: Any, growths: set[int]) -> Any:
    """A tensor that differs in any other way is left as it is, to be reported as a misfit."""
    if not isinstance(fresh, Tensor) or old.dim() != fresh.dim():
        return old
    if not {new - size for size, new in zip(old.shape, fresh.shape, strict=True)} <= {0, *growths}:
        return old
    grown = fresh.clone()
    grown[tuple(slice(size) for size in old.shape)] = old
    return grown
