"""`allennlp predict`, which streams any input through our models and writes plain JSON Lines."""

import argparse
import os
from contextlib import closing
from functools import partial

from allennlp.commands import Subcommand, predict
from allennlp.common.file_utils import cached_path
from allennlp.predictors import Predictor

from nested_structs.archives.unpacking import MODEL_NAMES
from nested_structs.cli.allennlp.options import add_pipeline_options, change_option, make_spec
from nested_structs.cli.allennlp.predict_job import describe_job
from nested_structs.cli.options import add_fields, at_least, fields
from nested_structs.errors import InputError
from nested_structs.files import check_output
from nested_structs.formats import read_records
from nested_structs.pipeline import Pipeline
from nested_structs.pipeline.loading import StockModelError
from nested_structs.pipeline.output import Writer
from nested_structs.pipeline.steps import collect_garbage_rarely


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
            help="resume the --output-file of a run that was stopped, or keep this run's work",
        )
        add_fields(subparser)
        add_pipeline_options(subparser)
        subparser.set_defaults(func=predict_from_args)
        return subparser


def predict_from_args(args: argparse.Namespace) -> None:
    spec = make_spec(
        args,
        args.archive_file,
        workers=args.workers,
        batch_size=args.batch_size,
        packages=args.include_package,
        weights_file=args.weights_file,
        predictor_name=args.predictor,
        dataset_reader=args.dataset_reader_choice,
    )
    inputs = args.input_file, args.weights_file, *(path for _, path in spec.user_files)
    check_output(args.output_file, *inputs, *spec.model_names)
    output = args.output_file or (os.devnull if args.silent else None)
    writer = Writer(args.input_file, output, args.keep_going, args.resume)
    try:
        with collect_garbage_rarely(), closing(spec.load()) as pipeline:
            _predict_records(writer, pipeline, args)
        return
    except StockModelError as error:
        if args.then or spec.user_files:
            raise
        predictor = error.predictor
    _predict_as_allennlp(predictor, args)


def _predict_records(writer: Writer, pipeline: Pipeline, args: argparse.Namespace) -> None:
    source = cached_path(args.input_file) if "://" in args.input_file else args.input_file
    records = read_records(source, args.format, plain_text=True, task=pipeline.task, **fields(args))
    writer.write(pipeline, records, partial(describe_job, args, str(source)))


def _predict_as_allennlp(predictor: Predictor, args: argparse.Namespace) -> None:
    if args.workers > 1 or args.resume:
        flag = "--resume" if args.resume else "--workers"
        raise InputError(f"{flag} is for models of nested entities, compounds or sandhi")
    predict._PredictManager(
        predictor,
        args.input_file,
        args.output_file,
        args.batch_size or 1,
        not args.silent,
        args.use_dataset_reader,
        args.multitask_head,
    ).run()
