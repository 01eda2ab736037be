"""Runs the records of concurrent requests in shared batches, on threads beside the event loop.

A request is split into chunks, and submits the next when the last is done, so requests take turns.
A batch is what came while the model was busy, so a lone request waits for nothing.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import TypeVar

from nested_structs.pipeline import Pipeline
from nested_structs.pipeline.steps import Chunk, make_chunks, survey_input
from nested_structs.structures import Document, DocumentOrError

T = TypeVar("T")

# The unit of cost is the model's time for one character of ordinary text.
CHUNK_COST = 25_000
BATCH_COST = 50_000
_RECORD_COST = 20
_MEMBER_PAIR_COST = 3
_MEMBER_CHARACTERS = 6
_LONG_WORD = re.compile(r"\S{16,}")

_PAUSE_SHARE = 0.1
_LONGEST_PAUSE_SECONDS = 0.05


class Batcher:
    """A pipeline that many requests share."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._usual = _Lane(pipeline)
        # A costly record cannot be split, since a model may read it as a whole.
        self._costly = _Lane(pipeline)

    async def annotate(self, records: Iterable[DocumentOrError]) -> AsyncIterator[DocumentOrError]:
        """Yields what `Pipeline.stream` does. Cancelling drops all that the model has not begun."""
        task, steps = self._pipeline.task, self._pipeline.steps
        records = survey_input(steps, records)
        for chunk in make_chunks(steps, records, lambda r: estimate_cost(r, task) / CHUNK_COST):
            cost = sum(estimate_cost(record, task) for record in chunk)
            lane = self._costly if cost > BATCH_COST else self._usual
            for record in await lane.submit(chunk, cost):
                yield record

    async def run(self, function: Callable[[], T], document: Document) -> T:
        """Calls a function that uses the models on a document, in its turn between two batches."""
        cost = estimate_cost(document, self._pipeline.task)
        return await (self._costly if cost > BATCH_COST else self._usual).run(function)


def estimate_cost(record: DocumentOrError, task: str) -> int:
    """Estimates the model's time for a record.

    That is linear in the text, except that a parser scores each pair of a compound's members. In
    printed Sanskrit these are not yet known, so they are guessed from the length of a word.
    """
    if not isinstance(record, Document):
        return _RECORD_COST
    text = record.segmented or record.text or " ".join(record.tokens)
    cost = _RECORD_COST + len(text)
    if task == "entities":
        return cost
    words = _LONG_WORD.findall(text)
    members = [compound.end - compound.start for compound in record.compounds or ()]
    members += [max(word.count("-") + 1, len(word) // _MEMBER_CHARACTERS) for word in words]
    cost += _MEMBER_PAIR_COST * sum(number**2 for number in members)
    k_best = record.extra.get("k_best")
    if isinstance(k_best, int) and k_best > 0:
        cost *= 1 + k_best // 10
    return cost


@dataclass(order=True)
class _Job:
    due: float
    """When it would end if all jobs shared the model equally, on its lane's clock."""
    chunk: Chunk = field(compare=False)
    cost: int = field(compare=False)
    result: asyncio.Future[Chunk] = field(compare=False, default_factory=asyncio.Future)


class _Lane:
    """A fair queue before one thread: cheap jobs overtake costly ones, and none waits for ever."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._queue: asyncio.PriorityQueue[_Job] = asyncio.PriorityQueue()
        self._clock = 0.0
        # Always the same thread, since torch keeps its kernels and its own threads for each caller.
        self._thread = ThreadPoolExecutor(1, "model")
        self._worker: asyncio.Task[None] | None = None

    def submit(self, chunk: Chunk, cost: int) -> asyncio.Future[Chunk]:
        if self._worker is None:
            self._worker = asyncio.create_task(self._run_batches())
        job = _Job(self._clock + cost, chunk, cost)
        self._queue.put_nowait(job)
        return job.result

    def run(self, function: Callable[[], T]) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, function)

    async def _run_batches(self) -> None:
        """Pauses after a shared batch, since clients that were just answered mostly ask again.

        Without them, clients would settle into two groups, and half a batch is slower per record.
        """
        now = asyncio.get_running_loop().time
        expected, deadline = 1, now()
        while True:
            batch = await self._take_batch(expected, deadline)
            self._clock += sum(job.cost for job in batch) / (len(batch) + self._queue.qsize())
            start = now()
            await self._run(batch)
            expected = len(batch) + self._queue.qsize()
            deadline = now() + min(_PAUSE_SHARE * (now() - start), _LONGEST_PAUSE_SECONDS)
            batch.clear()  # An idle lane holds no user's records.

    async def _take_batch(self, expected: int, deadline: float) -> list[_Job]:
        """Takes the jobs that fit in a batch, and waits until `deadline` for `expected` of them."""
        batch = [await self._queue.get()]
        room = BATCH_COST - batch[0].cost
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                while room > 0 and (len(batch) < expected or not self._queue.empty()):
                    job = await self._queue.get()
                    room -= job.cost
                    if room < 0:
                        self._queue.put_nowait(job)
                    else:
                        batch.append(job)
        return batch

    async def _run(self, batch: list[_Job]) -> None:
        batch = [job for job in batch if not job.result.cancelled()]
        chunks = [job.chunk for job in batch]
        try:
            results = await self.run(partial(_annotate, self._pipeline, chunks))
        except Exception as error:
            if len(batch) > 1:
                for job in batch:  # Only the one that is to blame fails again.
                    await self._run([job])
            elif batch and not batch[0].result.cancelled():
                batch[0].result.set_exception(error)
            return
        for job, result in zip(batch, results, strict=True):
            if not job.result.cancelled():
                job.result.set_result(result)


def _annotate(pipeline: Pipeline, chunks: Sequence[Chunk]) -> list[Chunk]:
    """Annotates chunks at once. Each gets its own ids, so that none is context to another."""
    stream = pipeline.stream(
        replace(record, doc_id=f"{number}:{record.doc_id}")
        if isinstance(record, Document) and record.doc_id is not None
        else record
        for number, chunk in enumerate(chunks)
        for record in chunk
    )
    results = [list(islice(stream, len(chunk))) for chunk in chunks]
    for chunk, result in zip(chunks, results, strict=True):
        for given, annotated in zip(chunk, result, strict=True):
            if isinstance(given, Document) and isinstance(annotated, Document):
                annotated.doc_id = given.doc_id
    return results
