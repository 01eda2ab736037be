"""Runs the records of concurrent requests together, on threads beside the event loop.

A request is cut into pieces, and hands in the next when the last is done, so requests take turns.
A batch is whatever came while the model was busy, so a lone request waits for nothing.
"""

import asyncio
import threading
import time
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from nested_structs.pipeline import Pipeline
from nested_structs.structures import Document, DocumentOrError

# Sizes are in characters.
PIECE_SIZE = 25_000
BATCH_SIZE = 50_000
_SIZE_OF_A_RECORD = 20
_PAUSE_SHARE = 0.1
_LONGEST_PAUSE_SECONDS = 0.05


class _Piece(NamedTuple):
    outcomes: list[DocumentOrError]
    size: int
    done: "Future[list[DocumentOrError]]"


class Batcher:
    """A pipeline that many requests share."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._steps = pipeline.steps
        self._usual = _Lane(pipeline)
        # A long record cannot be cut, since a model may read it as a whole.
        self._long = _Lane(pipeline)

    async def annotate(self, outcomes: Iterable[DocumentOrError]) -> AsyncIterator[DocumentOrError]:
        """What `Pipeline.stream` gives. Cancelling drops all that the model has not begun."""
        for piece in self._pieces(outcomes):
            lane = self._long if piece.size > BATCH_SIZE else self._usual
            lane.submit(piece)
            for outcome in await asyncio.wrap_future(piece.done):
                yield outcome

    def _pieces(self, outcomes: Iterable[DocumentOrError]) -> Iterator[_Piece]:
        taken: list[DocumentOrError] = []
        size, last = 0, None
        for outcome in outcomes:
            document = outcome if isinstance(outcome, Document) else None
            more = _size(document)
            if taken and size + more > PIECE_SIZE and not self._goes_on(last, document):
                yield _Piece(taken, size, Future())
                taken, size = [], 0
            taken.append(outcome)
            size += more
            last = document or last
        if taken:
            yield _Piece(taken, size, Future())

    def _goes_on(self, last: Document | None, document: Document | None) -> bool:
        """After an error, the last document's context may still go on."""
        return last is not None and any(
            step.belong_together(last, document or last) for step in self._steps
        )


def _size(document: Document | None) -> int:
    """About how long the model takes over a record."""
    if document is None:
        return _SIZE_OF_A_RECORD
    characters = len(document.text or " ".join(document.tokens))
    k_best = document.extra.get("k_best")
    times = 1 + max(k_best, 0) // 10 if isinstance(k_best, int) else 1
    return (_SIZE_OF_A_RECORD + characters) * times


class _Lane:
    """A thread that runs pieces in the order of their coming."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._waiting: deque[_Piece] = deque()
        self._arrival = threading.Condition()
        self._thread = ThreadPoolExecutor(1, "model")

    def submit(self, piece: _Piece) -> None:
        with self._arrival:
            self._waiting.append(piece)
            self._arrival.notify()
        self._thread.submit(self._take_turn)

    def _take_turn(self) -> None:
        if batch := self._next_batch():
            start = time.monotonic()
            self._run(batch)
            self._pause_for_regulars(len(batch), time.monotonic() - start)

    def _next_batch(self) -> list[_Piece]:
        batch: list[_Piece] = []
        size = 0
        while self._waiting and (not batch or size + self._waiting[0].size <= BATCH_SIZE):
            piece = self._waiting.popleft()
            if piece.done.set_running_or_notify_cancel():
                batch.append(piece)
                size += piece.size
        return batch

    def _pause_for_regulars(self, answered: int, batch_seconds: float) -> None:
        """Clients that were just answered mostly ask again at once.

        If the next batch left without them, the clients would settle into two groups that take
        turns, and batches of half the size are slower by the record.
        """

        def is_enough() -> bool:
            size = sum(piece.size for piece in self._waiting)
            return len(self._waiting) >= expected or size >= BATCH_SIZE

        with self._arrival:
            if (expected := answered + len(self._waiting)) > 1:
                seconds = min(_PAUSE_SHARE * batch_seconds, _LONGEST_PAUSE_SECONDS)
                self._arrival.wait_for(is_enough, seconds)

    def _run(self, batch: Sequence[_Piece]) -> None:
        try:
            answers = _annotated(self._pipeline, [piece.outcomes for piece in batch])
        except Exception as error:
            if len(batch) == 1:
                batch[0].done.set_exception(error)
            else:
                for piece in batch:  # Only the one that is to blame fails again.
                    self._run([piece])
        else:
            for piece, answer in zip(batch, answers, strict=True):
                piece.done.set_result(answer)


def _annotated(
    pipeline: Pipeline, groups: Sequence[list[DocumentOrError]]
) -> list[list[DocumentOrError]]:
    """Neighbours with one `doc_id` may be context to each other, so each group gets its own ids."""
    stream = pipeline.stream(
        replace(each, doc_id=f"{number}:{each.doc_id}")
        if isinstance(each, Document) and each.doc_id is not None
        else each
        for number, group in enumerate(groups)
        for each in group
    )
    answers = [list(islice(stream, len(group))) for group in groups]
    for group, answer in zip(groups, answers, strict=True):
        for given, found in zip(group, answer, strict=True):
            if isinstance(given, Document) and isinstance(found, Document):
                found.doc_id = given.doc_id
    return answers
