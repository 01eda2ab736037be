"""Fine-tunes an archive, with the new words and labels of another corpus."""

import hashlib
import json
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, Optional, cast

import torch
from allennlp.common import Lazy, file_utils
from allennlp.data import Vocabulary
from allennlp.data.vocabulary import NAMESPACE_PADDING_FILE
from allennlp.models import Model

from nested_structs.archives import layout, load_archive
from nested_structs.archives.safety import is_trusted
from nested_structs.archives.unpacking import unpack
from nested_structs.archives.weights import read_weights, set_weights, weights_in
from nested_structs.archives.writing import copy_atomically
from nested_structs.compat.sandbox import guard_saved_model
from nested_structs.errors import InputError, Location
from nested_structs.nn.ensemble import Ensemble

_KEPT_VOCABULARY_SETTINGS = ("min_count", "oov_token", "padding_token")


def expand_fine_tuning(config: layout.Config) -> layout.Config:
    """Spells out a `from_archive` model, so that the new archive does not need the old one."""
    if layout.model_type(config) != layout.FINE_TUNING:
        return config
    changes = config["model"]
    if "archive_file" not in changes:
        raise InputError("a `from_archive` model needs an `archive_file`")
    source, trusted = changes["archive_file"], is_trusted(False)
    archive = load_archive(source, trust=trusted)
    if isinstance(archive.model, Ensemble):
        raise InputError(
            "an ensemble cannot be fine-tuned. Fine-tune its members and join them again, "
            "or make it the `teacher` of one model.",
            Location(str(source)),
        )
    base = archive.config.as_dict(quiet=True)
    changes = {key: changes[key] for key in changes.keys() - {"type", "archive_file"}}
    reader = config.get("dataset_reader")
    if isinstance(reader, dict) and "type" not in reader:  # It holds changes to the archive's.
        base |= {name: {**base[name], **reader} for name in layout.READERS if name in base}
        config = {key: value for key, value in config.items() if key != "dataset_reader"}
    with unpack(source, trusted) as folder:
        kept = _cache_archive_files(folder)
    readers = {name: base[name] for name in layout.READERS if name in base}
    models = {"model": {**base["model"], **changes}}
    if "discontinuous" in changes:  # It changes the tags, and so the sizes of layers.
        stored = base["model"].get("discontinuous", False)
        models["stored_model"] = {**models["model"], "discontinuous": stored}
    expanded = {
        **({} if "dataset_reader" in config else readers),
        **config,
        "vocabulary": _extend_vocabulary(
            kept, base.get("vocabulary", {}), config.get("vocabulary", {})
        ),
        "model": {"type": "warm_start", "archive_file": source, "trust": trusted, **models},
    }
    return layout.with_local_transformers(expanded, layout.read_transformers(kept))


def _cache_archive_files(folder: Path) -> Path:
    """Copies what the new config names to AllenNLP's cache, at the same place every time."""
    parts = (layout.MANIFEST, f"{layout.VOCABULARY}/*.txt", "transformers/*/*")
    files = {str(path.relative_to(folder)): path for part in parts for path in folder.glob(part)}
    digests = {name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in files.items()}
    cache = Path(file_utils.CACHE_DIRECTORY, "nested_structs")
    kept = cache / hashlib.sha256(json.dumps(digests, sort_keys=True).encode()).hexdigest()[:24]
    for name, path in files.items():
        copy_atomically(path, kept / name)
    return kept


def _extend_vocabulary(folder: Path, old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Returns the settings of a vocabulary that starts from the one in `folder`."""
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

    Training writes it in place of `from_archive`. What the vocabulary has gained starts at
    random. A tensor is taken to grow at its end, unless its layer has a method `row_names` that
    gives, for each such weight's name, what each of its rows stands for.

    # Parameters

    model : the archive's model settings, with any changes that keep the layers' sizes.
    archive_file : an archive, a run folder, `builtin:NAME` or `hf://OWNER/NAME`.
    trust : whether the archive may run code, or read files outside itself.
    stored_model : the settings that fit the archive's weights, where `model` has other tags.
    """

    @classmethod
    def build(
        cls,
        vocab: Vocabulary,
        model: Lazy[Model],
        archive_file: str,
        trust: bool = False,
        stored_model: Optional[Lazy[Model]] = None,
        serialization_dir: Optional[str] = None,
    ) -> Model:
        with guard_saved_model(), unpack(archive_file, trust) as folder:
            new = model.construct(vocab=vocab, serialization_dir=serialization_dir)
            # The same model with the old vocabulary shows which sizes the vocabulary decides.
            directory = str(folder / layout.VOCABULARY)
            old_vocab = type(vocab).from_files(directory, vocab._padding_token, vocab._oov_token)
            with torch.random.fork_rng([]):
                stored = stored_model or model
                old = stored.construct(vocab=old_vocab, serialization_dir=serialization_dir)
            set_weights(old, read_weights(weights_in(folder), trust))
        _transfer_weights(old, new)
        return new


def _transfer_weights(old: torch.nn.Module, new: torch.nn.Module) -> None:
    """Copies each weight of `old` into the matching rows of `new`, which may have others."""
    old_rows, new_rows, weights = _collect_row_names(old), _collect_row_names(new), new.state_dict()
    for name, learnt in old.state_dict().items():
        if name.endswith("._constraint_mask"):  # AllenNLP's CRF derives it from the labels.
            continue
        if name not in weights:  # The threshold of a kind of mention that is no longer found.
            continue
        if name in old_rows:
            row_of = {row: index for index, row in enumerate(new_rows[name])}
            kept = [index for index, row in enumerate(old_rows[name]) if row in row_of]
            weights[name][[row_of[old_rows[name][index]] for index in kept]] = learnt[kept]
        elif isinstance(learnt, torch.Tensor) and weights[name].numel():
            weights[name][tuple(map(slice, learnt.shape))] = learnt
        else:
            weights[name] = learnt
    set_weights(new, weights)


def _collect_row_names(model: torch.nn.Module) -> dict[str, Sequence[Hashable]]:
    return {
        f"{path}.{name}".lstrip("."): rows
        for path, layer in model.named_modules()
        if hasattr(layer, "row_names")
        for name, rows in cast(Any, layer).row_names().items()
    }
