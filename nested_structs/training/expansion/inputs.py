"""Finds what a config lacks before anything is downloaded or built."""

import glob
import importlib.util
import logging
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import DatasetReader, TokenIndexer

from nested_structs.archives.layout import TRANSFORMER_KEYS, Config, settings, strings
from nested_structs.archives.ownership import is_defined_here
from nested_structs.corpora import how_to_prepare
from nested_structs.errors import InputError, Location
from nested_structs.formats import read_documents

logger = logging.getLogger(__name__)

_DATA_KEYS = ("train_data_path", "validation_data_path", "test_data_path")
_WORD_BY_WORD = "pretrained_transformer_mismatched"
# AllenNLP's ways to name a file within an archive: "(ARCHIVE)#FILE" and "ARCHIVE!FILE".
_IN_ARCHIVE = re.compile(r"\((.*)\)#.*|([^!]*)!.*")


def check_inputs(config: Config, config_file: str | None, is_distilled: bool = False) -> None:
    """Raises one error that lists every missing input.

    A run that `is_distilled` already has its teacher's labels, and needs no teacher.
    """
    problems = [*_check_data(config), *_check_model_files(config), *_check_pos(config)]
    problems += _check_wandb(config)
    if config.get("distillation") and not is_distilled:
        problems += _check_distillation(config["distillation"])
    if problems:
        listed = "".join(f"\n- {problem}" for problem in problems)
        location = Location(config_file) if config_file else None
        raise InputError(f"training cannot start:{listed}", location)


def warn_of_needs(config: Config) -> None:
    """Says what the trained model will need to predict, and whether it would misread its words."""
    reader = config.get("dataset_reader")
    if isinstance(reader, dict) and reader.get("use_pos"):
        if tagger := reader.get("pos_model"):
            need = f'the spaCy pipeline {tagger}, except for records that have "pos"'
        else:
            need = (
                'records with "tokens" and "pos", or for raw text a spaCy pipeline with the same '
                'tags: --overrides \'{"dataset_reader.pos_model": "en_core_web_sm"}\''
            )
        logger.warning(
            "The model uses parts of speech, so prediction will need %s. For a model that needs "
            "none, add `features+: { pos: null }` to the config.",
            need,
        )
    for path, _, part in settings({"dataset_reader": reader}):
        if isinstance(part, dict) and _get_type(part) == _WORD_BY_WORD and _loses_spaces(part):
            logger.warning(
                "%s would read every word as the middle of a word. Give `%s` the type word_pieces.",
                *(part["model_name"], path),
            )


def _loses_spaces(indexer: dict[str, Any]) -> bool:
    """Returns whether a word alone has other pieces than it has after a space."""
    tokenizer = TokenIndexer.from_params(Params(indexer).duplicate())._tokenizer
    return tokenizer.tokenize("a") != tokenizer.tokenize("a a")[1:]


def find_named_files(text: str) -> list[Path]:
    """Returns what exists under a path or a glob, or the archive that holds the file."""
    path = os.path.expanduser(text)  # noqa: PTH111 - a Path raises an error for an unknown user
    if os.path.exists(path):  # noqa: PTH110 - and for a long text
        return [Path(path)]
    if within := _IN_ARCHIVE.fullmatch(text):
        return find_named_files(within[1] or within[2] or "")
    return list(map(Path, glob.glob(path, recursive=True)))  # noqa: PTH207


def _is_missing(path: Any) -> bool:
    return (
        isinstance(path, str) and "://" not in path and path != "-" and not find_named_files(path)
    )


def _check_data(config: Config) -> Iterator[str]:
    reads_files = _reads_files(config.get("dataset_reader"))
    train: Any = config.get("train_data_path")
    by_fix: dict[str, list[str]] = {}
    for key in _DATA_KEYS:
        for path in filter(_is_missing, strings(config.get(key))):
            fix = how_to_prepare(path)
            if key == "validation_data_path" and reads_files and _is_users_own(train, path):
                yield _explain_missing_dev(train, path)
            elif fix or reads_files:
                by_fix.setdefault(fix or f"Check `{key}`.", []).append(path)
    for fix, paths in by_fix.items():
        yield f"There is no {' or '.join(paths)}. {fix}"


def _reads_files(reader: Any) -> bool:
    """Returns whether our code reads the data paths. To other code, a path may be any name."""
    try:
        reader_class, _ = DatasetReader.resolve_class_name(str(_get_type(reader)))
    except ConfigurationError:  # Building the reader will report it.
        return False
    return is_defined_here(reader_class._read)


def _is_users_own(train: Any, dev: str) -> bool:
    """Returns whether there is training data that is not of the benchmark of `dev`."""
    if not isinstance(train, str):
        return False
    if how_to_prepare(dev):
        return Path(train).parent != Path(dev).parent
    return not _is_missing(train)


def _explain_missing_dev(train: str, dev: str) -> str:
    # A benchmark's file was inherited from a shipped config, and means nothing to the user.
    fault = "The config names no dev data of yours" if how_to_prepare(dev) else f"There is no {dev}"
    return (
        f"{fault}. Set `validation_data_path` to held-out data, on which the best epoch is chosen; "
        f"or have some set aside, with: nested-structs init {shlex.quote(train)} -o FOLDER"
    )


def _check_model_files(config: Config) -> Iterator[str]:
    for path, key, value in settings({"model": config.get("model")}):
        if key == "pretrained_file" and value and _is_missing(value):
            yield (
                f"There is no vectors file {value}. Put it there, or set `{path}` to another "
                "file, to a URL, or to null for random vectors."
            )
        elif key in TRANSFORMER_KEYS and str(value).startswith(("/", ".")) and _is_missing(value):
            yield f"There is no transformer folder {value}. Check `{path}`."


def _check_distillation(settings: Any) -> Iterator[str]:
    if not (isinstance(settings, dict) and settings.get("teacher") and settings.get("unlabelled")):
        yield "`distillation` needs a `teacher`, and `unlabelled` text."
        return
    for key in ("teacher", "unlabelled", "held_out"):
        for path in filter(_is_missing, strings(settings.get(key))):
            if not path.startswith("builtin:"):
                fix = how_to_prepare(path) or f"Check `distillation.{key}`."
                yield f"There is no {path}. {fix}"


def _check_wandb(config: Config) -> Iterator[str]:
    trainer = config.get("trainer")
    callbacks = trainer.get("callbacks") if isinstance(trainer, dict) else None
    if any(_get_type(callback) == "wandb" for callback in callbacks or ()):
        found = importlib.util.find_spec("wandb")
        if not (found and found.origin):  # A folder of its logs passes for a package.
            yield "The `wandb` callback needs a package that is not installed: pip install wandb"


def _get_type(settings: Any) -> Any:
    return settings.get("type") if isinstance(settings, dict) else settings


def _check_pos(config: Config) -> Iterator[str]:
    reader, path = config.get("dataset_reader"), config.get("train_data_path")
    if not isinstance(reader, dict) or not reader.get("use_pos") or reader.get("pos_model"):
        return
    if not isinstance(path, str) or path == "-" or _is_missing(path):
        return
    with closing(read_documents(path, reader.get("format"))) as documents:  # type: ignore[type-var]
        first = next((document for document in documents if document.tokens), None)
    if first is not None and first.pos is None:
        yield (
            f'The model uses parts of speech, and {first.location or path} has no "pos". Add them '
            "to the data; or have a spaCy pipeline tag it, with --overrides "
            '\'{"dataset_reader.pos_model": "en_core_web_sm"}\'; or train without them, with '
            "`features+: { pos: null }` in the config."
        )
