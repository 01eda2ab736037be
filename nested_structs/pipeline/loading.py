"""Describes a pipeline, and loads it. Only loading imports torch."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from os import PathLike
from typing import TYPE_CHECKING, Any

from nested_structs.errors import InputError
from nested_structs.files import BUILTIN_LINKER, PathName
from nested_structs.pipeline.pipeline import Pipeline
from nested_structs.pipeline.steps import Step, get_tasks

if TYPE_CHECKING:
    from nested_structs.archives.unpacking import Link
    from nested_structs.linking.index import Index

ModelOrStep = str | PathLike[str] | Step
Files = PathName | Iterable[PathName]

LINKED_MODELS = ("builtin:biomed", BUILTIN_LINKER)
"""The names that stand for the built-in linker too."""
_URL_SECRETS = re.compile(r"(?<=://)[^/@]*@|\?.*")


class StockModelError(InputError):
    """A model is none of ours, and so no step. Its `predictor` can still be run by itself."""

    predictor: Any


@dataclass(frozen=True)
class PipelineSpec:
    """All that is needed to load a pipeline, in this process or another. See `load`."""

    model: ModelOrStep
    then: Sequence[ModelOrStep] = ()
    rules: Sequence[PathName | Step] = ()
    vocabularies: "Mapping[str, Sequence[PathName] | Index]" = field(default_factory=dict)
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

    @property
    def user_files(self) -> list[tuple[str, PathName]]:
        """Each file of rules or of a vocabulary that is still to be read, after its option."""
        return [("--rules", path) for path in self.rules if isinstance(path, str | PathLike)] + [
            (f"--vocabulary {type_}", path)
            for type_, paths in self.vocabularies.items()
            if isinstance(paths, Sequence)
            for path in paths
        ]

    def read_files(self) -> "PipelineSpec":
        """Returns a spec that holds the content of `user_files`, for a process that lacks them."""
        if not self.user_files:
            return self
        from nested_structs.linking.vocabularies import load_vocabulary
        from nested_structs.rules import Rules

        rules = [Rules(x) if isinstance(x, str | PathLike) else x for x in self.rules]
        vocabularies = {
            type_: load_vocabulary(x) if isinstance(x, Sequence) else x
            for type_, x in self.vocabularies.items()
        }
        return replace(self, rules=rules, vocabularies=vocabularies)

    def load(self) -> Pipeline:
        """Loads the steps, and starts the workers."""
        from nested_structs.archives.loading import choose_device
        from nested_structs.pipeline.workers import start_pipeline

        device = choose_device(self.cuda_device, int8=True) if self.int8 else self.cuda_device
        return start_pipeline(self.read_files().load_steps, self.workers, device)

    def load_steps(self, cuda_device: int | None) -> list[Step]:
        """Loads every step on one device. Rules and linking come after the last named model."""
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
        loaded = [_load_model(spec, cuda_device) for spec in specs]
        named = (n for n, spec in enumerate(specs, 1) if isinstance(spec.model, str | PathLike))
        place = max(named, default=len(specs))
        earlier = list(chain(*loaded[:place]))
        return [
            *earlier,
            *_load_finishing_steps(self.read_files(), earlier),
            *chain(*loaded[place:]),
        ]


def describe_pipeline(
    model: ModelOrStep,
    then: ModelOrStep | Iterable[ModelOrStep] | None = None,
    rules: Files | None = None,
    vocabulary: Mapping[str, Files] | None = None,
    **options: Any,
) -> PipelineSpec:
    """Describes the pipeline that `load` returns for the same arguments."""
    later = (then,) if isinstance(then, str | PathLike | Step) else tuple(then or ())
    names = options.keys() & {"cuda_device", "overrides", "trust", "int8", "workers"}
    settings = {name: options.pop(name) for name in names}
    if not isinstance(vocabulary, Mapping | None):
        raise InputError('vocabulary must map each type to its file, as in {"Disease": "a.obo"}')
    files = {type_: _list_files(paths) for type_, paths in (vocabulary or {}).items()}
    return PipelineSpec(
        model, later, _list_files(rules or ()), files, **settings, predictor_arguments=options
    )


def _list_files(files: Files) -> list[PathName]:
    return [files] if isinstance(files, str | PathLike) else list(files)


def load(
    model: ModelOrStep,
    *,
    then: ModelOrStep | Iterable[ModelOrStep] | None = None,
    rules: Files | None = None,
    vocabulary: Mapping[str, Files] | None = None,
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
    rules : a table of rules, or several, which add, retype and remove the models' mentions.
    vocabulary : for each type of mention, the file or files of the concepts to link it to.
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
        rules,
        vocabulary,
        cuda_device=cuda_device,
        overrides=overrides,
        trust=trust,
        int8=int8,
        workers=workers,
        **predictor_arguments,
    ).load()


def _load_finishing_steps(spec: PipelineSpec, earlier: Sequence[Step]) -> list[Step]:
    """Returns the rules, coordinations and linker of a spec whose files have been read."""
    rules: Any = spec.rules
    own: Any = spec.vocabularies
    has_builtin = any(name in LINKED_MODELS for name in spec.model_names)
    if not (rules or own or has_builtin):
        return []
    if not earlier or "entities" not in get_tasks(earlier):
        raise InputError(
            f"rules, vocabularies and {BUILTIN_LINKER} need a model of entities before them, as in "
            f"`allennlp predict MODEL INPUT --then {BUILTIN_LINKER}`"
        )
    from nested_structs.linking.coordinations import Coordinations
    from nested_structs.linking.linker import BUILTIN_FILES, Linker, load_builtin

    if own and not rules:  # Rules may add any type.
        _check_types(own, earlier)
    if not has_builtin:
        return [*rules, Linker(own)] if own else list(rules)
    indexes = {type_: load_builtin(type_) for type_ in BUILTIN_FILES} | own
    return [
        *rules,
        Coordinations(indexes),
        Linker(indexes, None if "Variant" in own else "Variant"),
    ]


def _check_types(wanted: Iterable[str], steps: Sequence[Step]) -> None:
    """Refuses a vocabulary for a type that no model gives, unless a step of the user's might."""
    from nested_structs.archives.card import types_of
    from nested_structs.nn.predictor import DocumentPredictor

    predictors = [step for step in steps if isinstance(step, DocumentPredictor)]
    types = sorted({type_ for predictor in predictors for type_ in types_of(predictor._model)})
    if len(predictors) == len(steps) and (absent := sorted(set(wanted).difference(types))):
        raise InputError(
            f"there is a vocabulary for the type {absent[0]!r}, which the model does not give; "
            f"its types are {', '.join(types)}"
        )


def _load_model(spec: PipelineSpec, cuda_device: int | None) -> list[Step]:
    """Loads the steps that `spec.model` stands for."""
    from nested_structs.archives.loading import choose_device, use_int8
    from nested_structs.archives.unpacking import list_archives
    from nested_structs.morphology.predictor import load_analyser
    from nested_structs.nn.predictor import DocumentPredictor

    if not isinstance(spec.model, str | PathLike):
        if spec.overrides or spec.predictor_arguments:
            raise InputError("overrides and predictor arguments need a model in the first place")
        return [spec.model]
    links = list_archives(spec.model)
    if len(links) > 1 and (spec.overrides or spec.weights_file):
        names = " and ".join(link.name for link in links)
        raise InputError(f"{spec.model} is a chain of {names}; to change one, run them in turn")
    device = choose_device(cuda_device, spec.int8)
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
        if link.name == "builtin:sandhi":
            steps.append(load_analyser())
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
