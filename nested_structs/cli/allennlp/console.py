"""What the `allennlp` command shows: our messages, others' warnings, and mistakes in brief."""

import io
import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr
from typing import Any

from allennlp.common import logging as allennlp_logging
from allennlp.common import tqdm as allennlp_tqdm
from allennlp.common.checks import ConfigurationError
from torch.multiprocessing import ProcessExitedException

from nested_structs.console import Messages, run_command
from nested_structs.errors import InputError
from nested_structs.text.display import printable

_NEEDLESS_WARNINGS = (
    "You provided a validation dataset but patience",
    "Parameter local_rank for class",
    "Metrics with names beginning with",
)


def run(command: Callable[[], object]) -> None:
    """Ends the process with a few lines, and no traceback, for what is not a fault of ours."""

    def run_and_explain() -> None:
        try:
            command()
        except ProcessExitedException as error:
            raise InputError(f"a worker stopped: {error}") from error

    # Otherwise a spawned worker looks for Python's own modules in the working folder first.
    with environment("PYTHONSAFEPATH", "1"):
        if status := run_command("allennlp", run_and_explain, ConfigurationError):
            sys.exit(status)


@contextmanager
def environment(variable: str, value: str) -> Iterator[None]:
    """Sets a variable for the block, and so for the workers that start within it."""
    previous = os.environ.get(variable)
    os.environ[variable] = value
    try:
        yield
    finally:
        del os.environ[variable]
        if previous is not None:
            os.environ[variable] = previous


@contextmanager
def brief(is_primary: bool = True, is_training: bool = True) -> Iterator[None]:
    """Leaves the full log to the log file, if there is one, and then puts all logging back.

    With ALLENNLP_LOG_LEVEL or ALLENNLP_DEBUG set, the console is AllenNLP's own.
    """
    root = logging.getLogger()
    with ExitStack() as undo:

        def change(owner: object, name: str, value: object) -> None:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)

        # AllenNLP changes these when training starts.
        undo.callback(root.setLevel, root.level)
        change(root, "handlers", list(root.handlers))
        change(allennlp_tqdm.logger, "handlers", list(allennlp_tqdm.logger.handlers))
        change(sys, "excepthook", sys.excepthook)
        if not (os.environ.get("ALLENNLP_LOG_LEVEL") or os.environ.get("ALLENNLP_DEBUG")):
            _take_the_console(_Console(logging.INFO if is_primary else logging.ERROR))
            ours = logging.getLogger("nested_structs")
            undo.callback(ours.setLevel, ours.level)
            ours.setLevel(logging.INFO)
            # A log on a full disk must not bury the message about it.
            change(logging, "raiseExceptions", False)
            change(allennlp_tqdm, "_tqdm", _ProgressBar if is_primary else _HiddenProgressBar)
            if is_training or "transformers" in sys.modules:
                _redirect_transformers(change)
            else:  # Importing it here would add a quarter to the start.
                os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
        yield


def _redirect_transformers(change: Callable[[Any, str, Any], None]) -> None:
    """Sends its messages to our console and the run's log."""
    import transformers

    change(transformers.logging.get_logger(), "handlers", [])
    change(transformers.logging.get_logger(), "propagate", True)
    if not sys.stderr.isatty():
        change(transformers.logging, "_tqdm_active", False)


@contextmanager
def keep_brief() -> Iterator[None]:
    """A console that is brief stays so, although the block sets up AllenNLP's own."""
    consoles = [each for each in logging.getLogger().handlers if isinstance(each, _Console)]
    yield
    for console in consoles:
        _take_the_console(console)


def _take_the_console(console: logging.Handler) -> None:
    root = logging.getLogger()
    others = [each for each in root.handlers if type(each) not in (logging.StreamHandler, _Console)]
    root.handlers = [*others, console]


class _Console(Messages):
    def filter(self, record: logging.LogRecord) -> bool:
        library = record.name.partition(".")[0]
        if library == "nested_structs":
            return True
        # transformers warns of every weight of a checkpoint that an encoder has no use for.
        lowest = logging.ERROR if library == "transformers" else logging.WARNING
        return record.levelno >= lowest and not str(record.msg).startswith(_NEEDLESS_WARNINGS)

    def format(self, record: logging.LogRecord) -> str:
        message = super().format(record)
        return f"warning: {message}" if record.levelno == logging.WARNING else message


class _LogOnly(allennlp_tqdm.TqdmToLogsWriter):
    def write(self, message: str) -> None:
        with redirect_stderr(io.StringIO()):
            super().write(message)


class _ProgressBar(allennlp_tqdm._tqdm):
    """One line that vanishes on a terminal; elsewhere, only in the log."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if sys.stderr.isatty():
            kwargs.update(
                leave=False,
                ncols=shutil.get_terminal_size().columns - 1,
                bar_format="{n_fmt}/{total_fmt} [{elapsed}<{remaining}] {desc}",
            )
        elif not allennlp_logging.FILE_FRIENDLY_LOGGING:
            kwargs["file"] = _LogOnly()
        super().__init__(*args, **kwargs)

    def set_description(self, desc: str | None = None, refresh: bool = True) -> None:
        super().set_description(printable(desc or ""), refresh)  # A metric may name a user's type.


class _HiddenProgressBar(_ProgressBar):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{**kwargs, "file": _LogOnly()})
