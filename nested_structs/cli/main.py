"""The `nested-structs` command."""

import argparse
import importlib
import io
import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from nested_structs import __version__
from nested_structs.console import Messages, run_command
from nested_structs.errors import InputError

# Modules of this package, with their lines in `--help`. Each has `add_parser(subparsers)`, which
# sets the default `run(args)`.
COMMANDS = {
    "init": "split your corpus, and write a config to train on it",
    "configs": "copy the shipped training configs to a folder",
    "prepare": "make a benchmark's train, dev and test files",
    "convert": "convert a corpus to another format",
    "inspect": "say what is in a corpus, and what is wrong with it",
    "reproduce": "train a table of configs, a grid of settings, or folds",
    "count": "count concepts and their pairs, or Sanskrit compounds and lemmas",
    "score": "score predictions against gold",
    "compare": "test whether two systems differ",
    "review": "list the records that are most worth an annotator's time",
    "view": "draw nested entities and compound trees",
    "serve": "serve a model over HTTP, with a page to paste a text into",
}

_PROGRAM = "nested-structs"


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command and returns its status. A user's mistake is a message, not a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    with _log_to_stderr():
        return run_command(_PROGRAM, lambda: _run(arguments))


def _run(arguments: Sequence[str] | None) -> int | None:
    plugins = argparse.ArgumentParser(prog=_PROGRAM, add_help=False, allow_abbrev=False)
    plugins.add_argument(
        "--include-package",
        metavar="MODULE",
        action="append",
        default=[],
        help="import a module that registers formats of your own",
    )
    known, rest = plugins.parse_known_args(arguments)
    for module in known.include_package:
        _include(module)
    parser = argparse.ArgumentParser(
        prog=_PROGRAM,
        description="Work with corpora of nested entities and nested Sanskrit compounds.",
        epilog="To train, evaluate and predict, use the `allennlp` command.",
        parents=[plugins],
    )
    parser.add_argument("--version", action="version", version=f"{_PROGRAM} {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    # Importing is most of a short run, so only the command that was asked for is loaded.
    if rest and rest[0] in COMMANDS:
        importlib.import_module(f"nested_structs.cli.{rest[0]}").add_parser(subparsers)
    else:
        for command, summary in COMMANDS.items():
            subparsers.add_parser(command, help=summary)
    args = parser.parse_args(rest, known)
    return args.run(args)


def _include(module: str) -> None:
    sys.path.append(str(Path.cwd()))
    try:
        importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f"--include-package {module}: {error}") from None


@contextmanager
def _log_to_stderr() -> Iterator[None]:
    logger = logging.getLogger("nested_structs")
    handler, level = Messages(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


if __name__ == "__main__":
    sys.exit(main())
