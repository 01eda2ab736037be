"""Writes a choice as Jsonnet, beside the shipped configs that it rests on."""

import json
import math
import re
import shutil
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nested_structs.corpora.planning.recipes import Choice, choose_batch_size
from nested_structs.corpora.planning.survey import Survey

CONFIG = "config.jsonnet"

_PACKAGE = Path(__file__).parents[2]
# Inside the package once it is installed, and beside it in a checkout.
_PLACES = (_PACKAGE / "training_config", _PACKAGE.parent / "training_config")
_BASES = "base"
_WARMUP_SHARE = 0.1
_START_UP_SECONDS = 20
# By the keys of a setting that is an object.
_COMMENTS = {
    "tokenizer:": "Raw text is tokenised as the corpus is; `normalize` is for printed English.",
    "unmarked_inside:": "The corpus is taken to mark every mention, also inside another.",
    "discontinuous:": "Mentions with gaps are found too, with a threshold of their own.",
    "validation_metric:": "Dev is too small for a score to tell the epochs apart.",
    "no_grad:": "The word pieces' vectors stay as they are, which saves much time and memory.",
}


def find_shipped_configs() -> Path:
    return next(place for place in _PLACES if place.is_dir())


def write_config(choice: Choice, survey: Survey, gpu: bool, folder: Path, data: Path) -> list[str]:
    """Writes into `folder` a config that reads `data`. Returns the plan, as its comments say."""
    recipe, sentences = choice.recipe, survey.sentences
    epochs, batch = recipe.choose_epochs(sentences), choose_batch_size(sentences)
    steps = epochs * math.ceil(sentences / batch)
    length = f"{sentences:,} sentences in batches of {batch}, for {epochs} epochs, "
    length += f"make about {steps:,} steps"
    if not gpu:  # GPUs differ too much for an estimate.
        seconds = _START_UP_SECONDS + epochs * survey.tokens / recipe.speed
        length += f": roughly {_format_duration(seconds)} on one CPU core"
    length += "."
    schedule = {"epochs::": epochs, "batch_size::": batch, "warmup_share::": _WARMUP_SHARE}
    lines = [
        *_format_comment(f"Written by `nested-structs init`. {choice.reason}", ""),
        f"(import {_format_value(f'{_BASES}/{recipe.base}')}) + {{",
        *_format_comment(
            "The folder of train.jsonl and dev.jsonl, from where `allennlp train` is run."
        ),
        *_format_fields({"data::": data.as_posix()}),
        *_format_comment(length),
        *_format_fields(schedule),
        "",
        *_format_fields(recipe.settings),
        "}",
    ]
    (folder / CONFIG).write_text("\n".join(lines) + "\n", encoding="utf-8")
    (folder / _BASES).mkdir()
    _copy_with_imports(recipe.base, folder / _BASES)
    return [choice.reason, length]


def _copy_with_imports(name: str, folder: Path) -> None:
    copy = Path(shutil.copyfile(find_shipped_configs() / name, folder / name))
    for imported in re.findall(r"\bimport '([^']+)'", copy.read_text(encoding="utf-8")):
        _copy_with_imports(imported, folder)


def _format_fields(settings: dict[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _format_comment(" ".join(filter(None, map(_COMMENTS.get, value))))
        yield f"  {key} {_format_value(value)},"


def _format_value(value: Any) -> str:
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{key} {_format_value(item)}" for key, item in value.items()) + " }"
        )
    return json.dumps(value, ensure_ascii=False)


def _format_comment(text: str, indent: str = "  ") -> list[str]:
    return [f"{indent}// {line}" for line in textwrap.wrap(text, 95, break_on_hyphens=False)]


def _format_duration(seconds: float) -> str:
    minutes = math.ceil(seconds / 60)
    if minutes > 90:
        return f"{round(minutes / 60)} hours"
    if minutes >= 15:
        return f"{5 * round(minutes / 5)} minutes"
    return "a minute" if minutes == 1 else f"{minutes} minutes"
