"""A pipeline whose chunks are annotated in a pool of processes.

Requests and replies pass through files, and the pool carries only their names. It would wait for
ever for the rest of a long message from a worker that was killed.
"""

import logging
import multiprocessing
import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from multiprocessing.util import Finalize
from pathlib import Path
from typing import Any, NamedTuple

import torch
from allennlp.common.plugins import import_plugins

from nested_structs.archives.loading import check_device
from nested_structs.errors import InputError
from nested_structs.pipeline.pipeline import Pipeline
from nested_structs.pipeline.steps import Chunk, Step, T, finish_chunk, tune_garbage_collector

MAX_WORKERS = 1024
_CHUNKS_AHEAD = 3  # For each worker, so that one slow chunk holds up no other.

LoadSteps = Callable[[int | None], Sequence[Step]]
"""From a `cuda_device` to the steps. It must be picklable, unless the workers are forks."""
Start = Callable[[], Sequence[Step]]
"""Gives a new worker its steps."""


def start_pipeline(load: LoadSteps, workers: int, cuda_device: int | None) -> Pipeline:
    """Returns a pipeline that runs in `workers` processes; or, if that is 1, in this one."""
    if type(workers) is not int or not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers must be a whole number from 1 to {MAX_WORKERS}, not {workers!r}")
    if workers == 1:
        return Pipeline(*load(cuda_device))
    devices = _assign_devices(workers, cuda_device)
    threads = max(1, torch.get_num_threads() // workers)
    steps = _load_on_one_thread(load)
    # A fork saves the imports and shares the weights. CUDA and macOS's libraries do not survive it.
    if sys.platform == "linux" and max(devices) < 0:
        return ParallelPipeline(steps, [lambda: steps] * workers, "fork", threads)
    starts = [partial(_load_in_new_process, load, device) for device in devices]
    return ParallelPipeline(steps, starts, "spawn", threads)


def _assign_devices(workers: int, cuda_device: int | None) -> list[int]:
    if cuda_device is not None:
        check_device(cuda_device)
        return [cuda_device] * workers
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    return [number % gpus if gpus else -1 for number in range(workers)]


def _load_on_one_thread(load: LoadSteps) -> Sequence[Step]:
    """Loads on the CPU, so that no model makes a pool of threads that a fork would lack."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        return load(-1)
    finally:
        torch.set_num_threads(threads)


def _load_in_new_process(load: LoadSteps, device: int) -> Sequence[Step]:
    import transformers

    import_plugins()
    # The parent has shown whatever there is to say about loading.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if device >= 0:
        torch.cuda.set_device(device)  # Or each worker takes memory on the first GPU too.
    return load(device)


class _Reply(NamedTuple):
    value: Any
    error: Exception | None
    traceback: str
    messages: list[tuple[str, logging.LogRecord]]
    """What was logged meanwhile, each record with the template of its text."""


class ParallelPipeline(Pipeline):
    """Has a worker for each of `starts`. Its own `steps` only say where chunks end."""

    def __init__(
        self, steps: Sequence[Step], starts: Sequence[Start], start_method: str, threads: int = 1
    ) -> None:
        super().__init__(*steps)
        self._most_pending = _CHUNKS_AHEAD * len(starts)
        self._numbers = count()
        self._first_to_log: dict[str, int | None] = {}
        self._folder = Path(tempfile.mkdtemp(prefix="nested_structs-"))
        context = multiprocessing.get_context(start_method)
        settings = starts, context.Barrier(len(starts)), self._folder
        self._pool = ProcessPoolExecutor(len(starts), context, _Worker.create, settings)
        self._processes: Any = self._pool._processes  # It cannot kill them itself.
        resources = self._pool, self._processes, self._folder
        # Unlike `weakref.finalize`, this also runs as a child process ends, and never in a fork.
        self._stop = Finalize(self, _stop_pool, resources, exitpriority=100)
        try:
            with _ignore_ctrl_c():
                loading = [self._submit(_Worker.load, n, threads) for n in range(len(starts))]
            with self._explain_death():
                self._pool.submit(int)  # The pool watches a new process only once it is woken.
            for request in loading:
                self._receive(*request)
        except BaseException:
            self.close()
            raise

    def map_chunks(self, postprocess: Callable[[Chunk], T], chunks: Iterable[Chunk]) -> Iterator[T]:
        pending: deque[tuple[Future[None], Path]] = deque()
        try:
            for chunk in _end_with_pause(chunks):
                if chunk:
                    pending.append(self._submit(_Worker.annotate, postprocess, chunk))
                # An empty chunk is a pause, at which every result so far is awaited.
                most = self._most_pending if chunk else 0
                while pending and (len(pending) > most or pending[0][0].done()):
                    yield self._receive(*pending.popleft())
        finally:
            for _, path in pending:  # No worker begins a request whose file is gone.
                with suppress(OSError):
                    path.unlink()

    def close(self) -> None:
        self._stop()

    def _submit(self, method: Callable[..., Any], *arguments: Any) -> tuple[Future[None], Path]:
        if not self._stop.still_active():
            raise ValueError("the pipeline is closed; load it again")
        path = self._folder / str(next(self._numbers))
        path.write_bytes(pickle.dumps((method, arguments)))
        with self._explain_death():
            return self._pool.submit(_answer_in_worker, path), path

    def _receive(self, future: Future[None], path: Path) -> Any:
        with self._explain_death():
            future.result()
        reply: _Reply = pickle.loads(path.read_bytes())
        path.unlink()
        if reply.error:
            raise reply.error from RuntimeError(reply.traceback)
        for template, record in reply.messages:
            logger = logging.getLogger(record.name)
            # What a model says once, it would say once in each worker.
            is_first = self._first_to_log.setdefault(template, record.process) == record.process
            if is_first and logger.isEnabledFor(record.levelno):
                logger.handle(record)
        return reply.value

    @contextmanager
    def _explain_death(self) -> Iterator[None]:
        try:
            yield
        except BrokenProcessPool:
            self._pool.shutdown()  # It ends the other workers with SIGTERM.
            statuses = {process.exitcode or 0 for process in self._processes.values()}
            status = min(statuses - {-signal.SIGTERM} or statuses)
            cause = f"ended with status {status} before its work was done"
            if status < 0:
                cause = f"was killed by signal {-status}; if memory ran out, use fewer workers"
            raise ChildProcessError(f"a worker {cause}") from None


def _end_with_pause(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Adds a pause at the end, or before an error in reading, so that no result is left behind."""
    try:
        yield from chunks
    except Exception:
        yield []
        raise
    yield []


def _stop_pool(pool: ProcessPoolExecutor, processes: dict[int, Any], folder: Path) -> None:
    for process in processes.values():
        process.kill()
    pool.shutdown()
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _ignore_ctrl_c() -> Iterator[None]:
    """Makes the processes that start within the block ignore it, even during their imports."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


class _Worker(logging.Handler):
    """The state of a worker process. It keeps what is logged there, for the parent to show."""

    instance: "_Worker"

    def __init__(self, starts: Sequence[Start], barrier: threading.Barrier) -> None:
        super().__init__()
        self._starts, self._barrier = starts, barrier
        self._steps: Sequence[Step] = ()
        self._messages: list[tuple[str, logging.LogRecord]] = []
        # After a fork, OpenMP would have the main thread wait for threads that only the parent has.
        self.thread = ThreadPoolExecutor(1)

    @classmethod
    def create(cls, starts: Sequence[Start], barrier: Any, folder: Path) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        threading.Thread(target=_exit_with_parent, args=(folder,), daemon=True).start()
        tune_garbage_collector()
        cls.instance = cls(starts, barrier)
        logging.getLogger().handlers = [cls.instance]

    def load(self, number: int, threads: int) -> None:
        self._barrier.wait()  # So that each worker takes one of these requests.
        os.environ["TOKENIZERS_PARALLELISM"] = "false"
        torch.set_num_threads(threads)
        self._steps = self._starts[number]()

    def annotate(self, postprocess: Callable[[Chunk], T], chunk: Chunk) -> T:
        return finish_chunk(self._steps, chunk, postprocess)

    def answer(self, request: bytes) -> bytes:
        self._messages.clear()
        try:
            method, arguments = pickle.loads(request)
            return pickle.dumps(_Reply(method(self, *arguments), None, "", self._messages))
        except InputError as error:
            failure: Exception = error
            details = traceback.format_exc()
        except (Exception, SystemExit) as error:  # Not every error survives pickling.
            cause = traceback.format_exception_only(error)[-1].strip()
            failure = ChildProcessError(f"a worker failed: {cause}")
            details = traceback.format_exc()
        return pickle.dumps(_Reply(None, failure, details, []))

    def emit(self, record: logging.LogRecord) -> None:
        plain = vars(record) | {"msg": self.format(record), "args": None, "exc_info": None}
        self._messages.append((str(record.msg), logging.makeLogRecord(plain)))


def _answer_in_worker(path: Path) -> None:
    """Replaces the request in a file with its reply."""
    worker = _Worker.instance
    with path.open("r+b") as file:
        reply = worker.thread.submit(worker.answer, file.read()).result()
        file.seek(0)
        file.write(reply)
        file.truncate()


def _exit_with_parent(folder: Path) -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)
