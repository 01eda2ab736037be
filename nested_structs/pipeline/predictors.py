"""From a user's name for a model to its predictors: one, or a chain of them."""

from typing import Any

from allennlp.predictors import Predictor

from nested_structs.archives.loading import chosen_device, load_archive, use_int8
from nested_structs.archives.unpacking import CHAINS, ModelName
from nested_structs.errors import InputError


def load_predictors(
    model: ModelName,
    arguments: dict[str, Any],
    cuda_device: int | None = None,
    overrides: str | dict[str, Any] = "",
    trust: bool = False,
    weights_file: ModelName | None = None,
    int8: bool = False,
    **choices: Any,
) -> list[Predictor]:
    """`arguments` go to the predictors, and `choices` to AllenNLP's `Predictor.from_archive`."""
    links = CHAINS.get(str(model), [(str(model), {}, set())])
    if len(links) > 1 and (overrides or weights_file):
        names = " and ".join(name for name, _, _ in links)
        raise InputError(f"{model} is a chain of {names}; to change one of them, run them in turn")
    predictors, device = [], chosen_device(cuda_device, int8)
    for name, own, others in links:
        archive = load_archive(name, device, overrides, trust, weights_file)
        given = {key: value for key, value in arguments.items() if key not in others}
        predictors.append(Predictor.from_archive(archive, extra_args=own | given, **choices))
    if int8:
        use_int8(*(predictor._model for predictor in predictors))
    return predictors
