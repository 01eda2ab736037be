"""Cuts a stream into chunks, and runs a chunk through a chain of steps."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from nested_structs.errors import InputError
from nested_structs.structures import Document, DocumentOrError

# Enough to batch well by length, and few enough for workers to end at about the same time.
_CHUNK_TOKENS = 25_000
_TOKEN_CHARACTERS = 5

Chunk = list[DocumentOrError]


class Step(Protocol):
    """One link of a `Pipeline`, such as a model's predictor."""

    task: str
    """`entities`, `compounds` or `sandhi`. It decides how the input is read."""

    def prepare(self, document: Document) -> Document:
        """A copy of one document as the step reads it. Raises `InputError` for a bad one."""

    def belong_together(self, first: Document, second: Document) -> bool:
        """Whether two neighbours are context to each other, and so must be annotated together."""

    def annotate(self, documents: Sequence[Document]) -> list[Document]:
        """The prepared documents with the step's predictions."""


def make_chunks(
    steps: Sequence[Step], outcomes: Iterable[DocumentOrError | None]
) -> Iterator[Chunk]:
    """Chunks that keep context together. Where one ends depends only on where it began.

    A record's batch moves the last digits of its scores, so every way of running a model cuts
    alike. `None` marks a pause in the input: it ends the chunk, and is passed on as an empty one.
    """
    chunk: Chunk = []
    size, last = 0.0, None
    for outcome in outcomes:
        document = outcome if isinstance(outcome, Document) else None
        # After an error, the last document's context may still go on.
        is_full = size >= 1 and not (last and _go_on(steps, last, document or last))
        if chunk and (is_full or outcome is None):
            yield chunk
            chunk, size, last = [], 0.0, None
        if outcome is None:
            yield []
        else:
            chunk.append(outcome)
            size += share_of_chunk(outcome)
            last = document or last
    if chunk:
        yield chunk


def _go_on(steps: Sequence[Step], first: Document, second: Document) -> bool:
    return any(step.belong_together(first, second) for step in steps)


def share_of_chunk(outcome: DocumentOrError) -> float:
    """By its tokens, more or less: a raw text is not cut in order to count them."""
    tokens = 0
    if isinstance(outcome, Document):
        text = outcome.text
        tokens = len(outcome.tokens) if text is None else len(text) // _TOKEN_CHARACTERS
    return (1 + tokens) / _CHUNK_TOKENS


@contextmanager
def _collecting_later() -> Iterator[None]:
    """A chunk is many objects and no cycles, so collecting garbage meanwhile only costs time."""
    if was_enabled := gc.isenabled():  # If not, another thread may be about to turn it on.
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collecting_later()
def run_chunk(steps: Sequence[Step], chunk: Chunk) -> Chunk:
    """Each document annotated. A bad one's error stands in its place, and changes nothing else."""
    for step in steps:
        chunk = [_prepared(step, each) for each in chunk]
        annotated = iter(step.annotate([each for each in chunk if isinstance(each, Document)]))
        chunk = [next(annotated) if isinstance(each, Document) else each for each in chunk]
    return chunk


def _prepared(step: Step, outcome: DocumentOrError) -> DocumentOrError:
    if isinstance(outcome, InputError):
        return outcome
    try:
        return step.prepare(outcome)
    except InputError as error:
        return InputError(error.message, error.location or outcome.location)
