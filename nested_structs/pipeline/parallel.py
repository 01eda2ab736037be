"""A pipeline whose chunks are annotated by worker processes."""

import logging
import pickle
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

from nested_structs.pipeline.pipeline import Pipeline, T
from nested_structs.pipeline.steps import Chunk, Step
from nested_structs.pipeline.worker import Start, Worker

_CHUNKS_AHEAD = 3  # For each worker, so that one slow chunk holds up no other.


class ParallelPipeline(Pipeline):
    """It has a worker for each of `starts`. Its own `steps` only say where to cut the input."""

    def __init__(self, steps: Sequence[Step], starts: Sequence[Start], start_method: str) -> None:
        super().__init__(*steps)
        self._workers: list[Worker] = []
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        self._callers = ThreadPoolExecutor(len(starts))
        self._speakers: dict[str, Worker] = {}
        self._stop = weakref.finalize(self, _stop, self._workers, self._callers)
        try:
            for number, start in enumerate(starts, 1):
                self._workers.append(Worker(f"worker {number}", start, start_method))
            for worker in self._workers:
                worker.ask()
                self._idle.put(worker)
        except BaseException:
            self.close()
            raise

    def map_chunks(self, finish: Callable[[Chunk], T], chunks: Iterable[Chunk]) -> Iterator[T]:
        """An empty chunk is a pause, at which every result so far is awaited."""
        pending: deque[Future[T]] = deque()
        most = _CHUNKS_AHEAD * len(self._workers)
        try:
            for chunk in _paused_at_the_end(chunks):
                if chunk:
                    pending.append(self._submit(pickle.dumps((finish, chunk))))
                while pending and (not chunk or len(pending) > most or pending[0].done()):
                    yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()

    def close(self) -> None:
        self._stop()

    def _submit(self, request: bytes) -> Future[Any]:
        if not self._stop.alive:
            raise ValueError("the pipeline is closed; load it again")
        return self._callers.submit(self._ask, request)

    def _ask(self, request: bytes) -> Any:
        worker = self._idle.get()
        try:
            reply = worker.ask(request)
        finally:
            self._idle.put(worker)
        for template, record in reply.messages:
            logger = logging.getLogger(record.name)
            # What a model says once, it would say once in each worker.
            is_first = self._speakers.setdefault(template, worker) is worker
            if is_first and logger.isEnabledFor(record.levelno):
                logger.handle(record)
        return reply.value


def _paused_at_the_end(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Also before an error in reading, so that as much is written as one process would write."""
    try:
        yield from chunks
    except Exception:
        yield []
        raise
    yield []


def _stop(workers: list[Worker], callers: ThreadPoolExecutor) -> None:
    callers.shutdown(wait=False, cancel_futures=True)
    for worker in workers:
        worker.stop()
