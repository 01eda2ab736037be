"""Writes a choice as Jsonnet, beside the shipped configs that it rests on."""

import json
import math
import re
import shutil
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nested_structs.corpora.planning.recipes import Choice, batch_size
from nested_structs.corpora.planning.survey import Survey

CONFIG = "config.jsonnet"

_PACKAGE = Path(__file__).parents[2]
# Inside the package once it is installed, and beside it in a checkout.
_PLACES = (_PACKAGE / "training_config", _PACKAGE.parent / "training_config")
_BASES = "base"
_WARMUP_SHARE = 0.1
_START_UP_SECONDS = 20
# By the first key of a setting that is an object.
_COMMENTS = {
    "tokenizer:": "Raw text is cut as the corpus is; `normalize` is for printed English.",
    "unmarked_inside:": "The corpus is taken to mark every mention, also inside another.",
    "transformer+:": "The shipped config's arguments are for BERT, and not for every transformer.",
    "no_grad:": "The word pieces' vectors stay as they are, which saves much time and memory.",
}


def shipped_configs() -> Path:
    return next(place for place in _PLACES if place.is_dir())


def write_config(choice: Choice, survey: Survey, folder: Path, data: Path) -> list[str]:
    """Writes into `folder` a config that reads `data`. Returns the plan, as its comments say."""
    recipe, sentences = choice.recipe, survey.sentences
    epochs, batch = recipe.epochs(sentences), batch_size(sentences)
    steps = epochs * math.ceil(sentences / batch)
    seconds = _START_UP_SECONDS + epochs * survey.tokens / recipe.speed
    length = (
        f"{sentences:,} sentences in batches of {batch}, for {epochs} epochs, make about {steps:,} "
        f"steps: roughly {_duration(seconds)} on one CPU core."
    )
    schedule = {"epochs::": epochs, "batch_size::": batch, "warmup_share::": _WARMUP_SHARE}
    lines = [
        *_comment(f"Written by `nested-structs init`. {choice.reason}", ""),
        f"(import {_jsonnet(f'{_BASES}/{recipe.base}')}) + {{",
        *_comment("The folder of train.jsonl and dev.jsonl, from where `allennlp train` is run."),
        *_fields({"data::": data.as_posix()}),
        *_comment(length),
        *_fields(schedule),
        "",
        *_fields(recipe.settings),
        "}",
    ]
    (folder / CONFIG).write_text("\n".join(lines) + "\n", encoding="utf-8")
    (folder / _BASES).mkdir()
    _copy_with_imports(recipe.base, folder / _BASES)
    return [choice.reason, length]


def _copy_with_imports(name: str, folder: Path) -> None:
    copy = Path(shutil.copyfile(shipped_configs() / name, folder / name))
    for imported in re.findall(r"\bimport '([^']+)'", copy.read_text(encoding="utf-8")):
        _copy_with_imports(imported, folder)


def _fields(settings: dict[str, Any]) -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, dict):
            yield from _comment(_COMMENTS[next(iter(value))])
        yield f"  {key} {_jsonnet(value)},"


def _jsonnet(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} {_jsonnet(each)}" for key, each in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def _comment(text: str, indent: str = "  ") -> list[str]:
    return [f"{indent}// {line}" for line in textwrap.wrap(text, 95, break_on_hyphens=False)]


def _duration(seconds: float) -> str:
    minutes = math.ceil(seconds / 60)
    if minutes > 90:
        return f"{round(minutes / 60)} hours"
    return (
        "a minute"
        if minutes == 1
        else f"{minutes if minutes < 15 else 5 * round(minutes / 5)} minutes"
    )
