"""The `nested-structs` command."""

import argparse
import importlib
import io
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from nested_structs import __version__
from nested_structs.errors import InputError

# Modules of this package. Each has `add_parser(subparsers)`, which sets the default `run(args)`.
COMMANDS = [
    "configs",
    "prepare",
    "convert",
    "inspect",
    "score",
    "compare",
    "view",
]

_PROGRAM = "nested-structs"
_INTERRUPTED, _BROKEN_PIPE = 130, 141  # As a shell reports death by these signals.


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status. A user's mistake is a message, not a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with _messages_on_stderr():
            status = _run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output again as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except (InputError, OSError) as error:
        print(f"{_PROGRAM}: error: {_describe(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return status or 0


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
    for command in COMMANDS:
        importlib.import_module(f"nested_structs.cli.{command}").add_parser(subparsers)
    args = parser.parse_args(rest)
    return args.run(args)


def _include(module: str) -> None:
    sys.path.append(str(Path.cwd()))
    try:
        importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f"--include-package {module}: {error}") from None


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


@contextmanager
def _messages_on_stderr() -> Iterator[None]:
    logger = logging.getLogger("nested_structs")
    handler, level = logging.StreamHandler(sys.stderr), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


if __name__ == "__main__":
    sys.exit(main())
