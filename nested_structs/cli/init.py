"""`nested-structs init`: from a corpus to its splits, and a config that suits it."""

import argparse
import logging
import shlex
import textwrap
from pathlib import Path
from typing import Any

from nested_structs.cli.options import add_fields, fields
from nested_structs.corpora.planning import recipes
from nested_structs.corpora.planning.config import CONFIG, write_config
from nested_structs.corpora.planning.holding_out import detect_task, list_labels
from nested_structs.corpora.planning.splits import (
    complete_splits,
    keep_checked,
    keep_labelled,
    read_splits,
)
from nested_structs.corpora.planning.survey import Survey, has_gpu
from nested_structs.corpora.preparation import write_splits
from nested_structs.errors import InputError
from nested_structs.files import BUILTIN_LINKER, atomic_folder
from nested_structs.structures import Document
from nested_structs.structures.checking import get_checked

logger = logging.getLogger(__name__)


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
    share: dict[str, Any] = {"metavar": "SHARE", "type": _parse_share}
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
    gpu = args.device == "gpu" if args.device else has_gpu()
    with atomic_folder(args.output) as draft:
        given = keep_checked(read_splits(args.corpus, args.format, **fields(args)), args.corpus)
        task = detect_task(given["train"])
        given = keep_labelled(given, task, args.corpus)
        splits = complete_splits(given, {"test": args.test_share, "dev": args.dev_share}, args.seed)
        survey = Survey(splits["train"])
        choice = _choose_recipe(task, survey, gpu, args)
        choice = recipes.suit_to_dev(choice, sum(len(list_labels(d)) for d in splits["dev"]))
        plan = write_config(choice, survey, gpu, draft, args.output)
        written = write_splits({**splits}, draft, None)
    for path, contents in written.items():
        origin = "" if path.stem in given else f", set aside with seed {args.seed}"
        print(f"{args.output / path.name}: {contents}{origin}")
    for paragraph in plan:
        print(f"\n{textwrap.fill(paragraph, 100, break_on_hyphens=False)}")
    command = ["allennlp", "train", str(args.output / CONFIG), "-s", str(args.output / "run")]
    print(f"\nTo train, from this folder:\n  {shlex.join(command)}")
    if any(get_checked(document) for document in splits["train"]):
        print(f"Then, to go on correcting:\n  {_write_serve_command(command[-1], splits['train'])}")


def _write_serve_command(run: str, documents: list[Document]) -> str:
    """Returns the command that serves a run with the built-in steps that its data came through."""
    models = [run]
    if any(document.segmented is not None for document in documents):
        models = ["builtin:sandhi", "--predictor-args", '{"cut": "nectis"}', "--then", run]
    elif any(span.identifier for document in documents for span in document.mentions):
        models += ["--then", BUILTIN_LINKER]
    return shlex.join(["nested-structs", "serve", *models])


def _choose_recipe(
    task: str, survey: Survey, gpu: bool, args: argparse.Namespace
) -> recipes.Choice:
    if task == "compounds":
        if args.transformer:
            raise InputError("--transformer is for entities; compounds do as well without one")
        return recipes.choose_for_compounds(survey)
    if args.transformer:
        _check_transformer(args.transformer, survey)
    return recipes.choose_for_entities(survey, gpu, not args.no_download, args.transformer)


def _check_transformer(name: str, survey: Survey) -> None:
    """Warns if the transformer's tokenizer shows that it was made for another language."""
    from nested_structs.compat.bare_berts import load_tokenizer  # transformers is slow to import.

    try:
        tokenizer = load_tokenizer(name)
    except (OSError, ValueError, ImportError):  # Training may be meant for another machine.
        logger.warning(
            "The tokenizer of %s cannot be loaded here. Check its name, and that it was made for "
            "the corpus's language, which is in %s script.",
            name,
            survey.detect_script(),
        )
        return
    if fault := survey.find_tokenizer_fault(tokenizer.tokenize, tokenizer.unk_token):
        logger.warning(
            "%s does not suit this corpus in %s script: %s. Name a transformer for the corpus's "
            "language, or leave out --transformer for a multilingual one.",
            name,
            survey.detect_script(),
            fault,
        )


def _parse_share(text: str) -> float:
    try:
        if 0 < float(text) < 0.5:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("give a number above 0 and below 0.5, such as 0.1")
