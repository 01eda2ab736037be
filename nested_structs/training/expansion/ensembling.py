"""From a config that names several models to the archive of their ensemble."""

import json
import logging
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from allennlp.common import Lazy, Params
from allennlp.common.meta import Meta
from allennlp.data import DataLoader, DatasetReader
from allennlp.models import Model
from allennlp.training.util import create_serialization_dir, evaluate

from nested_structs.archives import archive_model, choose_device, layout, load_archive
from nested_structs.archives.safety import is_trusted
from nested_structs.archives.unpacking import MODEL_NAMES, unpack
from nested_structs.archives.weights import save
from nested_structs.compounds.model import CompoundModel
from nested_structs.entities.model import EntityModel
from nested_structs.errors import InputError, Location
from nested_structs.files import atomic_write
from nested_structs.nn.ensemble import Ensemble, EnsembleVocabulary
from nested_structs.nn.model import StructuredModel

logger = logging.getLogger(__name__)


class _Task(NamedTuple):
    model: str
    alike: dict[str, Any]
    """The reader's settings that all members must share, with their defaults."""
    score: str
    sampler: str = "bucket"


# By the members' reader.
_TASKS = {
    "nested_entities": _Task(
        "entity_ensemble", {"tokenizer": None, "normalize": False}, "f1", "piece_bucket"
    ),
    "nested_compounds": _Task("compound_ensemble", {"labels": "fine", "context": True}, "lss"),
    "nested_sandhi": _Task("sandhi_ensemble", {"cut": "dcs"}, "lines"),
}
_FROM_FIRST_MEMBER = ("threshold", "discontinuous_threshold", "agreement", "calibrate")
_TAGGING_KEYS = ("use_pos", "pos_model")
_SPECIAL_TOKENS = ("padding_token", "oov_token")
_BATCHES = {"batch_size": 32, "padding_noise": 0}


class _Member(NamedTuple):
    name: str
    model: Model
    config: layout.Config

    @property
    def reader(self) -> dict[str, Any]:
        return self.config.get("validation_dataset_reader") or self.config["dataset_reader"]


class EnsembleBuilder:
    """Loads the members and checks that they fit together. `scratch` must outlive it."""

    def __init__(self, config: layout.Config, config_file: str | None, scratch: Path) -> None:
        _check_config(config, Location(config_file) if config_file else None)
        settings = dict(config["model"])
        self._transformers: dict[str, Path] = {}
        names = enumerate(settings.pop("members"), 1)
        members = [self._load(name, scratch / f"member{n}") for n, name in names]
        for member in members:
            _check_member(member, members[0])

        first = members[0]
        self._task = _TASKS[first.reader["type"]]
        self._smoothing = settings.pop("threshold_smoothing", _find_smoothing(first.config))
        inherited = {k: v for k, v in first.config["model"].items() if k in _FROM_FIRST_MEMBER}
        settings = inherited | settings | {"type": self._task.model}
        self._config = {
            "members": [member.name for member in members],
            "dataset_reader": _join_readers([member.reader for member in members]),
            "vocabulary": {"type": "ensemble", **_get_special_tokens(first)},
            "model": settings | {"members": [member.config["model"] for member in members]},
            "validation_data_path": config["validation_data_path"],
            "data_loader": {"batch_sampler": {"type": self._task.sampler, **_BATCHES}},
        }
        self._model = Model.from_params(
            Params(settings).duplicate(),
            vocab=EnsembleVocabulary([member.model.vocab for member in members]),
            members=[Lazy(lambda vocab, built=member.model: built) for member in members],
        )

    def _load(self, name: str, folder: Path) -> _Member:
        """Loads a member, and renames its transformers: two members may use one name for two."""
        archive = load_archive(name)
        new_names = {}
        with unpack(name, is_trusted(False)) as files:
            for old, place in layout.read_transformers(files).items():
                new_names[old] = Path(folder.name, f"{place.name}-{Path(old).name}")
                self._transformers[str(new_names[old])] = shutil.copytree(
                    place, folder / place.name
                )
        config = layout.with_local_transformers(archive.config.as_dict(quiet=True), new_names)
        return _Member(name, archive.model, config)

    def write(self, run: Path, recover: bool) -> Model:
        """Scores the ensemble on dev, which chooses any threshold, and archives and returns it."""
        config = Params(self._config)
        create_serialization_dir(config, run, recover, False)  # It refuses another config's run.
        config.to_file(str(run / layout.CONFIG))
        Meta.new().to_file(run / "meta.json")
        self._model.vocab.save_to_files(str(run / layout.VOCABULARY))
        metrics = self._validate()
        logger.info("Validation %s %.4f", self._task.score, metrics[self._task.score])
        with atomic_write(run / layout.RUN_METRICS) as file:
            json.dump({f"best_validation_{k}": v for k, v in metrics.items()}, file, indent=2)
        save(self._model.state_dict(), run / layout.BEST_WEIGHTS)
        archive_model(run, transformer_folders=self._transformers)
        (run / layout.BEST_WEIGHTS).unlink()
        logger.info("The model is %s", run / layout.RUN_ARCHIVE)
        return self._model

    def _validate(self) -> dict[str, Any]:
        config = Params(layout.with_local_transformers(self._config, self._transformers))
        reader = DatasetReader.from_params(config["dataset_reader"])
        loader = DataLoader.from_params(
            config["data_loader"], reader=reader, data_path=self._config["validation_data_path"]
        )
        loader.index_with(self._model.vocab)
        if isinstance(self._model, EntityModel):
            self._model.chooses_threshold = True
            self._model.threshold_smoothing = self._smoothing
        device = choose_device(None)
        return evaluate(self._model.cuda(device) if device >= 0 else self._model, loader, device)


def _check_config(config: layout.Config, location: Location | None) -> None:
    names = config["model"].get("members")
    if not (names and isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise InputError(f"an ensemble needs a list of `members`, each {MODEL_NAMES}", location)
    if not config.get("validation_data_path"):
        raise InputError("an ensemble needs a `validation_data_path`", location)
    if others := config.keys() - {"model", "validation_data_path"}:
        message = f"an ensemble is not trained, and has no use for `{'`, `'.join(sorted(others))}`"
        raise InputError(message, location)


def _check_member(member: _Member, first: _Member) -> None:
    location = Location(member.name)
    if isinstance(member.model, Ensemble):
        raise InputError("it is an ensemble itself; name its members instead", location)
    if (
        member.reader["type"] not in _TASKS
        or type(member.model).forward is not StructuredModel.forward
    ):
        message = "a member needs one of our readers, and a model that scores and decodes in steps"
        raise InputError(message, location)
    own = _describe_member(member)
    for trait, wanted in _describe_member(first).items():
        if own.get(trait) == wanted:
            continue
        if isinstance(wanted, set):
            cause = f"only one of them has the labels {', '.join(sorted(wanted ^ own[trait])[:8])}"
        else:
            cause = f"its {trait} is {json.dumps(own[trait])}, not {json.dumps(wanted)}"
        raise InputError(f"it cannot join {first.name} in an ensemble: {cause}", location)


def _describe_member(member: _Member) -> dict[str, Any]:
    """Returns what all members must share, the task first."""
    reader, model = member.reader, member.model
    alike = _TASKS[reader["type"]].alike
    return {
        "task": reader["type"].removeprefix("nested_"),
        **{f"reader's `{key}`": reader.get(key, default) for key, default in alike.items()},
        "labels": set(model.grammar.types) if isinstance(model, CompoundModel) else None,
        "vocabulary": _get_special_tokens(member),
    }


def _get_special_tokens(member: _Member) -> dict[str, str]:
    settings = member.config.get("vocabulary", {})
    return {key: settings[key] for key in _SPECIAL_TOKENS if key in settings}


def _join_readers(readers: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Returns the settings of a reader that makes an instance for each member."""
    first, *others = readers
    if first["type"] == "nested_sandhi":  # It has no indexers, so one serves all.
        return first
    tagging = {key: reader[key] for reader in readers for key in _TAGGING_KEYS if reader.get(key)}
    return first | tagging | {"type": f"{first['type']}_ensemble", "others": others}


def _find_smoothing(config: layout.Config) -> float:
    """Returns the smoothing with which a model's own threshold was chosen."""
    found = layout.settings(config.get("trainer"))
    return next((value for _, key, value in found if key == "smoothing"), 0.0)
