"""`allennlp evaluate`, which scores the whole of each file and prints the metrics."""

import argparse
import json
from pathlib import Path
from typing import Any

from allennlp.commands import Subcommand, evaluate
from allennlp.common import Params
from allennlp.common import logging as allennlp_logging
from allennlp.common.util import prepare_environment, sanitize
from allennlp.data import DataLoader
from allennlp.evaluation import Evaluator
from allennlp.models import Archive
from allennlp.predictors import Predictor

from nested_structs.archives import choose_device, load_archive
from nested_structs.archives.layout import strings
from nested_structs.archives.loading import use_int8
from nested_structs.archives.unpacking import MODEL_NAMES, locate
from nested_structs.cli.allennlp.options import add_model_options, change_option
from nested_structs.errors import InputError, Location
from nested_structs.files import STANDARD_STREAM, atomic_write, check_output
from nested_structs.formats import read_records
from nested_structs.nn.predictor import DocumentPredictor
from nested_structs.pipeline import Pipeline
from nested_structs.pipeline.output import Writer


@Subcommand.register("evaluate", exist_ok=True)
class Evaluate(evaluate.Evaluate):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        subparser = super().add_subparser(parser)
        change_option(subparser, "archive_file", help=MODEL_NAMES)
        add_model_options(subparser)
        subparser.set_defaults(func=evaluate_from_args)
        return subparser


def evaluate_from_args(args: argparse.Namespace) -> dict[str, Any]:
    allennlp_logging.FILE_FRIENDLY_LOGGING = args.file_friendly_logging
    inputs = _parse_inputs(args.input_file)
    metrics_files = _name_outputs(args.output_file, inputs, args.auto_names, "METRICS")
    prediction_files = _name_outputs(args.predictions_output_file, inputs, args.auto_names, "PREDS")
    device = choose_device(args.cuda_device, args.int8)
    archive = load_archive(
        args.archive_file, device, args.overrides, args.trust_archive, args.weights_file
    )
    use_int8({args.archive_file: archive.model}, device, args.int8)
    model_file = None if "://" in args.archive_file else str(locate(args.archive_file))
    _check_outputs([*metrics_files, *prediction_files], [*inputs, model_file, args.weights_file])
    config = archive.config.duplicate()
    prepare_environment(config)
    settings = config.as_dict(quiet=True).get("evaluation", {})
    evaluator = Evaluator.from_params(Params({**settings, "cuda_device": device}))

    results = {}
    for index, source in enumerate(inputs):
        metrics = _evaluate(evaluator, archive, source, prediction_files[index], args)
        if metrics_file := metrics_files[index]:
            with atomic_write(metrics_file) as file:
                print(_format_metrics(metrics), file=file)
        prefix = "" if len(inputs) == 1 else f"{_name_input(source, index, inputs)}_"
        results.update({prefix + key: value for key, value in metrics.items()})
    print(_format_metrics(results))
    return results


def _evaluate(
    evaluator: Evaluator, archive: Archive, source: Any, output: Any, args: argparse.Namespace
) -> dict[str, Any]:
    """Returns the metrics, and writes the predictions to `output`, if there is one."""
    predictor = _build_our_predictor(archive) if output else None
    if predictor and (source == STANDARD_STREAM or Path(source).is_fifo()):
        raise InputError("predictions need a second reading of the input, so give it as a file")
    loader = _build_loader(archive, source, args)
    if output and not predictor:  # AllenNLP's own form: a line a batch.
        return evaluator(archive.model, loader, args.batch_weight_key, None, output)
    metrics = evaluator(archive.model, loader, args.batch_weight_key)
    if predictor:
        predictor.batch_size = args.batch_size
        format = getattr(archive.validation_dataset_reader, "format", None)
        records = read_records(source, format, task=predictor.task)
        pipeline = Pipeline(predictor, *predictor.following_steps)
        Writer(source, str(output), advice="").write_directly(pipeline, records)
    return metrics


def _build_our_predictor(archive: Archive) -> DocumentPredictor | None:
    name = archive.model.default_predictor
    is_ours = name and issubclass(Predictor.resolve_class_name(name)[0], DocumentPredictor)
    return Predictor.from_archive(archive) if is_ours else None


def _check_outputs(outputs: list[Any], inputs: list[Any]) -> None:
    written = set()
    for output in filter(None, outputs):
        check_output(output, *strings(inputs))
        if (place := Path(output).resolve()) in written:
            raise InputError("two outputs would overwrite each other here", Location(str(output)))
        written.add(place)


def _parse_inputs(argument: str) -> list[Any]:
    """Parses paths separated by commas, or JSON values for a reader that takes them."""
    if not argument.startswith(("{", '"')):
        return [argument] if Path(argument).exists() else list(argument.split(","))
    try:
        return json.loads(f"[{argument}]")
    except ValueError as error:
        raise InputError(f"the input is not valid JSON: {error}") from None


def _name_outputs(argument: str | None, inputs: list[Any], auto_names: str, kind: str) -> list[Any]:
    if auto_names in (kind, "ALL"):
        suffix = ".outputs" if kind == "METRICS" else ".preds"
        return [Path(str(source)).with_suffix(suffix) for source in inputs]
    if argument is None:
        return [None] * len(inputs)
    paths = [argument] if len(inputs) == 1 else argument.split(",")
    if len(paths) != len(inputs):
        raise InputError(f"{len(inputs)} inputs need as many output files, but got {argument}")
    return list(paths)


def _name_input(source: Any, index: int, inputs: list[Any]) -> str:
    stems = [Path(path).stem for path in inputs if isinstance(path, str)]
    return Path(source).stem if len(set(stems)) == len(inputs) else str(index)


def _build_loader(archive: Archive, source: Any, args: argparse.Namespace) -> DataLoader:
    config = archive.config.duplicate().as_dict(quiet=True)
    settings = config.get("validation_data_loader") or config["data_loader"]
    sampler = settings.get("batch_sampler") or {}
    for part in (settings, sampler):
        for leaves_data_out in ("batches_per_epoch", "drop_last"):
            part.pop(leaves_data_out, None)
    if args.batch_size:
        settings.pop("batch_sampler", None)
        settings["batch_size"] = args.batch_size
    reader = archive.validation_dataset_reader
    loader = DataLoader.from_params(Params(settings), reader=reader, data_path=source)
    if args.extend_vocab:
        archive.model.vocab.extend_from_instances(loader.iter_instances())
        archive.model.extend_embedder_vocab(json.loads(args.embedding_sources_mapping or "{}"))
    loader.index_with(archive.model.vocab)
    return loader


def _format_metrics(metrics: dict[str, Any]) -> str:
    return json.dumps(sanitize(metrics), indent=2, ensure_ascii=False)
