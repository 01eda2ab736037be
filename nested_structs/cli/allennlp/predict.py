"""`allennlp predict`, which streams any input through our models and writes plain JSON Lines."""

import argparse
import atexit
import gc
import json
import multiprocessing
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from allennlp.commands import Subcommand, predict
from allennlp.common.file_utils import cached_path
from allennlp.common.plugins import import_plugins
from allennlp.common.util import import_module_and_submodules
from allennlp.predictors import Predictor

from nested_structs.archives.loading import chosen_device
from nested_structs.archives.unpacking import MODEL_NAMES
from nested_structs.cli.allennlp.options import add_int8_option, add_trust_option, change_option
from nested_structs.cli.allennlp.predict_job import describe_job
from nested_structs.cli.options import add_fields, at_least, fields
from nested_structs.errors import InputError
from nested_structs.files import check_output
from nested_structs.formats import read_records
from nested_structs.nn.predictor import DocumentPredictor
from nested_structs.pipeline import Pipeline
from nested_structs.pipeline.predictors import load_predictors
from nested_structs.pipeline.running import Run
from nested_structs.pipeline.spreading import spread


@Subcommand.register("predict", exist_ok=True)
class Predict(predict.Predict):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        subparser = super().add_subparser(parser)
        change_option(subparser, "archive_file", help=MODEL_NAMES)
        change_option(
            subparser,
            "input_file",
            help="plain text or a corpus in any format: a file, a folder, a glob, or - for stdin",
        )
        change_option(
            subparser,
            "batch_size",
            default=None,
            help="the most sentences in a batch (default = as many as suit their length)",
        )
        change_option(
            subparser,
            "cuda_device",
            default=None,
            help="the GPU to use, or -1 for the CPU (default = the first GPU, if there is one)",
        )
        subparser.add_argument("--format", help="the input's format, such as text or jsonl")
        subparser.add_argument(
            "--keep-going",
            action="store_true",
            help="write an error record in the place of a bad record, and do the rest",
        )
        subparser.add_argument(
            "--workers",
            metavar="N",
            type=at_least(1),
            default=1,
            help="the number of processes, which share the CPU's threads or take the GPUs in turn",
        )
        subparser.add_argument(
            "--resume",
            action="store_true",
            help="go on with the --output-file of a run that was stopped, or keep this run's work",
        )
        add_fields(subparser)
        add_int8_option(subparser)
        add_trust_option(subparser)
        subparser.set_defaults(func=predict_from_args)
        return subparser


def predict_from_args(args: argparse.Namespace) -> None:
    check_output(args.output_file, args.input_file, args.archive_file, args.weights_file)
    output = args.output_file or (os.devnull if args.silent else None)
    run = Run(args.input_file, output, args.keep_going, args.resume, args.workers)
    device = chosen_device(args.cuda_device, int8=True) if args.int8 else args.cuda_device
    load = partial(_load_steps, args)
    with _seldom_collecting(), closing(spread(load, args.workers, device)) as pipeline:
        if isinstance(pipeline.steps[0], DocumentPredictor):
            _predict_records(run, pipeline, args)
            return
    predict._PredictManager(
        pipeline.steps[0],
        args.input_file,
        args.output_file,
        args.batch_size or 1,
        not args.silent,
        args.use_dataset_reader,
        args.multitask_head,
    ).run()


def _load_steps(args: argparse.Namespace, cuda_device: int | None) -> list[Predictor]:
    if multiprocessing.parent_process():  # A worker may have started afresh.
        import_plugins()
        for package in args.include_package:
            import_module_and_submodules(package)
    predictors = _load_predictors(args, cuda_device)
    for predictor in predictors:
        if isinstance(predictor, DocumentPredictor):
            predictor.batch_size = args.batch_size
        elif args.workers > 1 or args.resume:
            flag = "--resume" if args.resume else "--workers"
            raise InputError(f"{flag} is for models of nested entities, compounds or sandhi")
    return predictors


def _load_predictors(args: argparse.Namespace, cuda_device: int | None) -> list[Predictor]:
    try:
        return load_predictors(
            args.archive_file,
            dict(**json.loads(args.predictor_args.strip() or "{}")),
            cuda_device,
            args.overrides,
            args.trust_archive,
            args.weights_file,
            args.int8,
            predictor_name=args.predictor,
            dataset_reader_to_load=args.dataset_reader_choice,
        )
    except (json.JSONDecodeError, TypeError) as error:
        raise InputError(f"--predictor-args does not suit this predictor: {error}") from None


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """A model and its records are many objects and no cycles: collecting often only costs time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # Python would search all of torch's objects once more as it exits.
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _predict_records(run: Run, pipeline: Pipeline, args: argparse.Namespace) -> None:
    source = cached_path(args.input_file) if "://" in args.input_file else args.input_file
    records = read_records(source, args.format, plain_text=True, task=pipeline.task, **fields(args))
    run.write(pipeline, records, partial(describe_job, args, str(source)))
