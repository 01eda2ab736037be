"""`nested-structs init`: from a corpus to its splits, and a config that suits it."""

import argparse
import shlex
import textwrap
from pathlib import Path
from typing import Any

from nested_structs.cli.options import add_fields, fields
from nested_structs.corpora.planning import recipes
from nested_structs.corpora.planning.config import CONFIG, write_config
from nested_structs.corpora.planning.holding_out import task_of
from nested_structs.corpora.planning.splits import completed, only_labelled, read_splits
from nested_structs.corpora.planning.survey import Survey, has_gpu
from nested_structs.corpora.preparation import write_splits
from nested_structs.errors import InputError
from nested_structs.files import atomic_folder


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "init",
        description="Split a corpus of entities or compounds, and write a config that suits its "
        "language and size, ready for `allennlp train`.",
    )
    parser.add_argument(
        "corpus",
        metavar="CORPUS",
        help="a file, a folder, a quoted glob, or -. Files or folders in it that are named train, "
        "dev and test are kept as those splits",
    )
    parser.add_argument(
        "-o", "--output", metavar="DIR", type=Path, required=True, help="a new or empty folder"
    )
    parser.add_argument("--format", metavar="NAME", help="the corpus's format (default: detected)")
    splits = parser.add_argument_group("splits that the corpus lacks")
    share: dict[str, Any] = {"metavar": "SHARE", "type": _share}
    splits.add_argument(
        "--dev-share", help="default: 0.1, and up to 0.2 of a small corpus", **share
    )
    splits.add_argument("--test-share", help="default: no test split", **share)
    splits.add_argument("--seed", metavar="N", type=int, default=0, help="default: 0")
    model = parser.add_argument_group("the model")
    model.add_argument(
        "--device", choices=["cpu", "gpu"], help="where it will train (default: as on this machine)"
    )
    start = model.add_mutually_exclusive_group()
    start.add_argument("--no-download", action="store_true", help="use no transformer")
    start.add_argument("--transformer", metavar="NAME", help="use this one, by hub name or folder")
    add_fields(parser, "the corpus")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    with atomic_folder(args.output) as draft:
        given = read_splits(args.corpus, args.format, **fields(args))
        task = task_of(given["train"])
        given = only_labelled(given, task, args.corpus)
        splits = completed(given, {"test": args.test_share, "dev": args.dev_share}, args.seed)
        survey = Survey(splits["train"])
        plan = write_config(_choose(task, survey, args), survey, draft, args.output)
        written = write_splits({**splits}, draft, None)
    for path, contents in written.items():
        origin = "" if path.stem in given else f", set aside with seed {args.seed}"
        print(f"{args.output / path.name}: {contents}{origin}")
    for paragraph in plan:
        print(f"\n{textwrap.fill(paragraph, 100, break_on_hyphens=False)}")
    command = ["allennlp", "train", str(args.output / CONFIG), "-s", str(args.output / "run")]
    print(f"\nTo train, from this folder:\n  {shlex.join(command)}")


def _choose(task: str, survey: Survey, args: argparse.Namespace) -> recipes.Choice:
    if task == "compounds":
        if args.transformer:
            raise InputError("--transformer is for entities; compounds do as well without one")
        return recipes.for_compounds(survey)
    gpu = args.device == "gpu" if args.device else has_gpu()
    return recipes.for_entities(survey, gpu, not args.no_download, args.transformer)


def _share(text: str) -> float:
    try:
        if 0 < float(text) < 0.5:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("give a number above 0 and below 0.5, such as 0.1")
