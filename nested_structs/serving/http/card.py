"""What the service says of its model."""

import json
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from nested_structs.archives.card import types_of
from nested_structs.nn.predictor import DocumentPredictor
from nested_structs.pipeline import Pipeline

_BIOMEDICAL_TYPES = {"protein", "gene", "disease", "chemical"}


class Card(NamedTuple):
    """What the service says of its model, and the texts that it offers as examples."""

    name: str
    task: str
    types: list[str]
    """Of entities. The viewer has a legend for the labels of compounds."""
    title: str
    prompt: str
    examples: dict[str, str]
    """Texts by their titles."""
    facts: dict[str, str]


def create_card(models: list[str], pipeline: Pipeline) -> Card:
    """Describes the pipeline that `load` made of `models`. The first gives the examples."""
    cards = json.loads(files(__package__).joinpath("cards.json").read_text(encoding="utf-8"))
    predictors = [step for step in pipeline.steps if isinstance(step, DocumentPredictor)]
    taggers = [step._model for step in predictors if step.task == "entities"]
    types = list(dict.fromkeys(type_ for model in taggers for type_ in types_of(model)))
    kind = pipeline.task
    if _BIOMEDICAL_TYPES.intersection(map(str.lower, types)):
        kind = "biomedical entities"
    texts = {"facts": {}} | cards[kind] | cards.get(models[0], {})
    if len(models) > 1:  # Each model's limits and credit hold for that model alone.
        texts["facts"] = {
            f"{title} ({model})": fact
            for model in models
            for title, fact in cards.get(model, {}).get("facts", {}).items()
        }
    return Card(" + ".join(map(hide_folders, models)), pipeline.task, types, **texts)


def hide_folders(model: str) -> str:
    """Returns a model's name without a path's folders, or a URL's query, which may hold a key."""
    if model.startswith(("builtin:", "hf://")):
        return model
    return Path(model.partition("?")[0] if "://" in model else model).absolute().name
