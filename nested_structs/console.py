"""How a command ends, and how it talks: what `nested-structs` and `allennlp` have in common."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from nested_structs.errors import InputError
from nested_structs.text.display import printable

_INTERRUPTED, _BROKEN_PIPE, _TERMINATED = 130, 141, 143  # As a shell reports these signals.


class Terminated(KeyboardInterrupt):
    """SIGTERM, which unwinds a command as Ctrl-C does."""


def run_command(program: str, command: Callable[[], int | None], *mistakes: type[Exception]) -> int:
    """Runs a command and returns its status. A user's mistake is a message, not a traceback."""
    explained: tuple[type[Exception], ...] = (InputError, OSError, *mistakes)
    try:
        with _unwind_on_sigterm():
            status = command()
            sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output again as it exits, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except KeyboardInterrupt as stop:
        tell(f"\n{program}: stopped")
        return _TERMINATED if isinstance(stop, Terminated) else _INTERRUPTED
    except explained as error:
        if os.environ.get("ALLENNLP_DEBUG"):
            raise
        tell(f"{program}: error: {_describe(error)}")
        return 1
    return status or 0


def tell(message: str) -> None:
    """Prints on standard error. A message may quote a file, which must not steer the terminal."""
    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr)


class Messages(logging.Handler):
    """Prints what is logged on standard error."""

    def emit(self, record: logging.LogRecord) -> None:
        tell(self.format(record))


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


@contextmanager
def _unwind_on_sigterm() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    owner = os.getpid()

    def unwind(*_: object) -> None:
        if os.getpid() != owner:  # A forked worker must not clean up its parent's files.
            os._exit(_TERMINATED)
        if not isinstance(sys.exc_info()[1], KeyboardInterrupt):  # The clean-up may finish.
            raise Terminated

    previous = signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous or signal.SIG_DFL)
