"""A process that holds a chain of steps, and answers one request at a time.

Each has a pipe of its own, which closes if it dies. The workers of `ProcessPoolExecutor` share
one, and the pool waits for ever for the rest of an answer from a worker that was killed.
"""

import gc
import logging
import multiprocessing
import os
import pickle
import signal
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from nested_structs.errors import InputError
from nested_structs.pipeline.steps import Step, run_chunk

Start = Callable[[], Sequence[Step]]
"""Gives a new worker its steps."""


class Reply(NamedTuple):
    value: Any
    messages: list[tuple[str, logging.LogRecord]]
    """What was logged meanwhile, each record with the template of its text."""


class Worker:
    """The parent's end. The first reply says that the steps are loaded."""

    def __init__(self, name: str, start: Start, start_method: str) -> None:
        context: Any = multiprocessing.get_context(start_method)
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_main, args=(theirs, start), name=name, daemon=True)
        with theirs, _ignoring_ctrl_c():
            self._process.start()

    def ask(self, request: bytes | None = None) -> Reply:
        """The reply to a pickled `(finish, chunk)`. What the worker raises is raised here."""
        try:
            if request is not None:
                self._pipe.send_bytes(request)
            reply = self._pipe.recv()
        except (EOFError, OSError):
            raise ChildProcessError(f"{self._process.name} {self._fate()}") from None
        if isinstance(reply, Reply):
            return reply
        error, details = reply
        raise error from RuntimeError(details)

    def stop(self) -> None:
        self._process.kill()
        self._process.join()

    def _fate(self) -> str:
        self._process.join()
        status = self._process.exitcode or 0
        if status >= 0:
            return f"ended with status {status} before its work was done"
        return f"was killed by signal {-status}; if memory ran out, use fewer workers"


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """A process that starts within the block goes on ignoring it, even during its imports."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


class _Messages(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.held: list[tuple[str, logging.LogRecord]] = []

    def emit(self, record: logging.LogRecord) -> None:
        plain = vars(record) | {"msg": self.format(record), "args": None, "exc_info": None}
        self.held.append((str(record.msg), logging.makeLogRecord(plain)))


def _main(pipe: Connection, start: Start) -> None:
    gc.freeze()  # A collection would copy every page that is shared with the parent.
    gc.set_threshold(100_000)  # Records are many objects and no cycles.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # After a fork, OpenMP would have this thread wait for helpers that only the parent has.
    threading.Thread(target=_serve, args=(pipe, start), daemon=True).start()
    if parent := multiprocessing.parent_process():
        parent.join()
    os._exit(0)


def _serve(pipe: Connection, start: Start) -> None:
    messages = _Messages()
    logging.getLogger().handlers = [messages]
    steps: list[Step] = []

    def answer(finish: Callable[..., Any], chunk: Any) -> Any:
        return finish(run_chunk(steps, chunk))

    def reply(work: Callable[[], Any]) -> bytes:
        messages.held.clear()
        try:
            return pickle.dumps(Reply(work(), messages.held))
        except Exception as error:
            return pickle.dumps((_portable(error), traceback.format_exc()))

    try:
        pipe.send_bytes(reply(lambda: steps.extend(start())))
        while True:
            pipe.send_bytes(reply(lambda: answer(*pipe.recv())))
    finally:
        os._exit(1)


def _portable(error: Exception) -> Exception:
    """Not every error survives pickling."""
    if isinstance(error, InputError):
        return error
    cause = traceback.format_exception_only(error)[-1].strip()
    return ChildProcessError(f"{multiprocessing.current_process().name} failed: {cause}")
