"""Describes a pipeline, and loads it. Only loading imports torch."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from nested_structs.errors import InputError
from nested_structs.pipeline.pipeline import Pipeline
from nested_structs.pipeline.steps import Step

if TYPE_CHECKING:
    from nested_structs.archives.unpacking import Link

ModelOrStep = str | PathLike[str] | Step

_URL_SECRETS = re.compile(r"(?<=://)[^/@]*@|\?.*")


class StockModelError(InputError):
    """A model is none of ours, and so no step. Its `predictor` can still be run by itself."""

    predictor: Any


@dataclass(frozen=True)
class PipelineSpec:
    """All that is needed to load a pipeline, in this process or another. See `load`."""

    model: ModelOrStep
    then: Sequence[ModelOrStep] = ()
    cuda_device: int | None = None
    trust: bool = False
    int8: bool | None = None
    workers: int = 1
    batch_size: int | None = None
    packages: Sequence[str] = ()
    """The user's packages that register parts, which a new process must import."""
    local_copies: dict[str, str] = field(default_factory=dict)
    """Where a model lies on this machine, if not where its name says."""

    # These are for `model` alone.
    overrides: str | dict[str, Any] | None = None
    weights_file: str | None = None
    predictor_name: str | None = None
    predictor_arguments: dict[str, Any] = field(default_factory=dict)
    dataset_reader: str = "validation"

    @property
    def model_names(self) -> list[str]:
        """The names of the models to load, in order."""
        return [str(x) for x in (self.model, *self.then) if isinstance(x, str | PathLike)]

    def load(self) -> Pipeline:
        """Loads the steps, and starts the workers."""
        from nested_structs.archives.loading import chosen_device
        from nested_structs.pipeline.workers import start_pipeline

        device = chosen_device(self.cuda_device, int8=True) if self.int8 else self.cuda_device
        return start_pipeline(self.load_steps, self.workers, device)

    def load_steps(self, cuda_device: int | None) -> list[Step]:
        """Loads the steps of every model on one device."""
        from allennlp.common.util import import_module_and_submodules

        for package in self.packages:
            import_module_and_submodules(package)
        shared = PipelineSpec(
            self.model,
            trust=self.trust,
            int8=self.int8,
            batch_size=self.batch_size,
            local_copies=self.local_copies,
        )
        specs = [self, *(replace(shared, model=model) for model in self.then)]
        return [step for spec in specs for step in _load_model(spec, cuda_device)]


def describe_pipeline(
    model: ModelOrStep,
    then: ModelOrStep | Iterable[ModelOrStep] | None = None,
    **options: Any,
) -> PipelineSpec:
    """Describes the pipeline that `load` returns for the same arguments."""
    later = (then,) if isinstance(then, str | PathLike | Step) else tuple(then or ())
    names = options.keys() & {"cuda_device", "overrides", "trust", "int8", "workers"}
    settings = {name: options.pop(name) for name in names}
    return PipelineSpec(model, later, **settings, predictor_arguments=options)


def load(
    model: ModelOrStep,
    *,
    then: ModelOrStep | Iterable[ModelOrStep] | None = None,
    cuda_device: int | None = None,
    overrides: dict[str, Any] | None = None,
    trust: bool = False,
    int8: bool | None = None,
    workers: int = 1,
    **predictor_arguments: Any,
) -> Pipeline:
    """Loads a model, or a chain of models and steps, for prediction.

    # Parameters

    model : an archive, a run folder, `builtin:NAME`, `hf://OWNER/NAME`, or a `Step`.
    then : further models or steps, which run after it in this order.
    cuda_device : the GPU to use, or -1 for the CPU; by default the first GPU, if there is one.
    overrides : changes to the config of `model`, such as `{"model.threshold": 0.6}`.
    trust : whether the archives may run code, and read files or URLs outside themselves.
    int8 : whether to use 8-bit weights, on the CPU; by default, for the built-in models there.
    workers : the number of processes, which share the CPU's threads or take the GPUs in turn.
    predictor_arguments : for the predictor of `model`, such as `script` and `k_best`.
    """
    return describe_pipeline(
        model,
        then,
        cuda_device=cuda_device,
        overrides=overrides,
        trust=trust,
        int8=int8,
        workers=workers,
        **predictor_arguments,
    ).load()


def _load_model(spec: PipelineSpec, cuda_device: int | None) -> list[Step]:
    """Loads the steps that `spec.model` stands for."""
    from nested_structs.archives.loading import chosen_device, use_int8
    from nested_structs.archives.unpacking import list_archives
    from nested_structs.nn.predictor import DocumentPredictor

    if not isinstance(spec.model, str | PathLike):
        if spec.overrides or spec.predictor_arguments:
            raise InputError("overrides and predictor arguments need a model in the first place")
        return [spec.model]
    links = list_archives(spec.model)
    if len(links) > 1 and (spec.overrides or spec.weights_file):
        names = " and ".join(link.name for link in links)
        raise InputError(f"{spec.model} is a chain of {names}; to change one, run them in turn")
    device = chosen_device(cuda_device, spec.int8)
    predictors = [_load_predictor(spec, link, device) for link in links]
    models = {link.name: each._model for link, each in zip(links, predictors, strict=True)}
    use_int8(models, device, spec.int8)
    steps: list[Step] = []
    for link, predictor in zip(links, predictors, strict=True):
        if not isinstance(predictor, DocumentPredictor):
            message = f"{link.name} is not a model of nested entities, compounds or sandhi"
            error = StockModelError(message)
            error.predictor = predictor
            raise error
        predictor.batch_size = spec.batch_size
        is_url = link.name.startswith(("http://", "https://"))
        predictor.source = _URL_SECRETS.sub("", link.name) if is_url else link.name
        steps += predictor, *predictor.following_steps
    return steps


def _load_predictor(spec: PipelineSpec, link: "Link", device: int) -> Any:
    from allennlp.common.checks import ConfigurationError
    from allennlp.predictors import Predictor

    from nested_structs.archives.loading import load_archive

    path = spec.local_copies.get(link.name, link.name)
    archive = load_archive(path, device, spec.overrides or "", spec.trust, spec.weights_file)
    given = {k: v for k, v in spec.predictor_arguments.items() if k not in link.withheld}
    try:
        return Predictor.from_archive(
            archive, spec.predictor_name, spec.dataset_reader, extra_args=link.arguments | given
        )
    except ConfigurationError as error:
        raise InputError(str(error)) from None
    except TypeError as error:
        raise InputError(f"--predictor-args does not suit this predictor: {error}") from None
