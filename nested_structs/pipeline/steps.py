"""Groups a stream of documents into chunks, and runs a chunk through a chain of steps."""

import atexit
import gc
from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import combinations, pairwise
from typing import Any, Protocol, TypeVar, runtime_checkable

from nested_structs.errors import InputError
from nested_structs.structures import Compound, Document, DocumentOrError, Span
from nested_structs.structures.checking import choose_checked_key, get_checked
from nested_structs.structures.mentions import without_mentions
from nested_structs.text.tokens import tokenize, tokens_within

# Enough to batch well by length, and few enough for workers to end at about the same time.
_CHUNK_TOKENS = 25_000
_TOKEN_CHARACTERS = 5
_SANSKRIT_TOKEN_CHARACTERS = 2  # For its memory: each word gets a cut, analyses and trees.
_SANSKRIT_TASKS = ("sandhi", "morphology", "compounds")  # In the order in which their models run.
_TASKS_IN_TURN = {
    *combinations(_SANSKRIT_TASKS, 2),
    ("morphology", "morphology"),  # A user's own analyser after the built-in one.
    ("entities", "entities"),
}
_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000

Chunk = list[DocumentOrError]
T = TypeVar("T")


@runtime_checkable
class Step(Protocol):
    """One link of a `Pipeline`: any object with `annotate`, whether or not it subclasses this.

    A step may also have any of these:

    task : `entities`, `sandhi`, `morphology` or `compounds`. The first task in a chain decides how
        the input is read; it is `entities` if no step has one.
    source : a name for the mentions that the step adds, which they get if two steps have one.
    prepare(document) : returns a copy of one document as the step reads it, or raises `InputError`
        to fail that record alone. If the copy's `entities` are `None`, it may have tokens of its
        own, and the mentions of earlier steps are put back after `annotate`.
    belong_together(first, second) : whether two neighbouring documents are context to each other,
        and so must be annotated in one call.
    survey(records) : yields the records of one input again, with what only the whole input tells.
        It runs before they are divided into chunks, and must pass on errors and `None`s.
    """

    @abstractmethod
    def annotate(self, documents: list[Document]) -> Iterable[Document] | None:
        """Adds to the documents: returns one for each, in order, or changes them in place."""


def get_tasks(steps: Sequence[Step]) -> list[str]:
    """Returns the steps' tasks, in order. The input is read for the first."""
    return [task for step in steps if (task := getattr(step, "task", None))] or ["entities"]


def check_steps(steps: Sequence[Step]) -> None:
    """Refuses what is no step, and a chain in which a model would erase an earlier one's work."""
    if not steps:
        raise TypeError("a pipeline needs at least one step")
    for step in steps:
        if isinstance(step, type) or not isinstance(step, Step):
            raise TypeError(f"a step is an object with a method annotate(documents), not {step!r}")
    models: list[Any] = [s for s in steps if hasattr(s, "prepare") and getattr(s, "task", None)]
    for first, second in pairwise(models):
        if (first.task, second.task) not in _TASKS_IN_TURN:
            raise InputError(
                f"{_get_name(second)} ({second.task}) cannot follow {_get_name(first)} "
                f"({first.task}), whose work it would erase. Entities can follow entities, and "
                "Sanskrit's order is sandhi, morphology, compounds; run other models separately."
            )


def _get_name(step: Step) -> str:
    return getattr(step, "source", None) or type(step).__name__


def survey_input(steps: Sequence[Step], records: Iterable[Any]) -> Iterable[Any]:
    """Lets the steps see a whole input, so that no answer depends on where a chunk begins."""
    for step in steps:
        if hasattr(step, "survey"):
            records = step.survey(records)
    return records


def estimate_chunk_share(outcome: DocumentOrError, task: str = "entities") -> float:
    """Estimates the fraction of a chunk that a record fills, without tokenising its text."""
    tokens = 0
    if isinstance(outcome, Document):
        characters = _TOKEN_CHARACTERS if task == "entities" else _SANSKRIT_TOKEN_CHARACTERS
        tokens = len(outcome.tokens) if outcome.text is None else len(outcome.text) // characters
    return (1 + tokens) / _CHUNK_TOKENS


def make_chunks(
    steps: Sequence[Step],
    outcomes: Iterable[DocumentOrError | None],
    share: Callable[[DocumentOrError], float] | None = None,
) -> Iterator[Chunk]:
    """Groups records into chunks, each of which ends once it is full and its context is complete.

    A record's batch moves the last digits of its scores, so where a chunk ends depends only on
    where it began. `None` marks a pause in the input: it ends the chunk, and yields an empty one.
    """
    tests = [step.belong_together for step in steps if hasattr(step, "belong_together")]
    share = share or partial(estimate_chunk_share, task=get_tasks(steps)[0])
    chunk: Chunk = []
    size, last = 0.0, None
    for outcome in outcomes:
        document = outcome if isinstance(outcome, Document) else None
        # After an error, the last document's context may still continue.
        is_full = size >= 1 and not (last and any(test(last, document or last) for test in tests))
        if chunk and (is_full or outcome is None):
            yield chunk
            chunk, size, last = [], 0.0, None
        if outcome is None:
            yield []
        else:
            chunk.append(outcome)
            size += share(outcome)
            last = document or last
    if chunk:
        yield chunk


def run_chunk(steps: Sequence[Step], chunk: Chunk) -> Chunk:
    """Strips the input's labels and runs every step. A bad record's error stands in its place."""
    task = get_tasks(steps)[0]
    marks_sources = task == "entities" and sum(hasattr(step, "source") for step in steps) > 1
    with _pause_garbage_collector():
        chunk = [strip_labels(x, task) if isinstance(x, Document) else x for x in chunk]
        for step in steps:
            chunk = _run_step(step, chunk, task, _get_name(step) if marks_sources else None)
    return chunk


def finish_chunk(steps: Sequence[Step], chunk: Chunk, postprocess: Callable[[Chunk], T]) -> T:
    """Runs a chunk, and then `postprocess`. What that frees, no collection need search."""
    with _pause_garbage_collector():
        return postprocess(run_chunk(steps, chunk))


def strip_labels(document: Document, task: str) -> Document:
    """Returns a copy without the labels of `task`, and without the tokens that they have shaped."""
    if task == "entities":
        bare = without_mentions(document)
        has_shaped_tokens = document.entities is not None and not document.given_tokens
    else:
        # Unlike `without_mentions`, `copy` does not tokenise a raw text.
        bare = without_mentions(document) if document.mentions else copy(document)
        has_shaped_tokens = task == "sandhi" and document.segmented is not None
        if task == "sandhi":
            bare.segmented = bare.compounds = bare.analyses = None
        elif document.compounds:  # Where the compounds lie is a parser's input.
            bare.compounds = [Compound(c.start, c.end) for c in document.compounds]
    bare.extra, bare.details = dict(document.extra), dict(document.details)
    bare.details.pop("parse", None)
    if get_checked(document):  # What the person checked were the labels.
        bare.extra[choose_checked_key(document)] = False
    if has_shaped_tokens and bare.text is not None:
        bare.offsets = tokenize(bare.text)
        bare.tokens = [bare.text[start:end] for start, end in bare.offsets]
        bare.details.pop("words", None)
        if bare.tokens != document.tokens:
            bare.pos = bare.sentences = bare.analyses = None
    return bare


def _run_step(step: Step, chunk: Chunk, task: str, source: str | None) -> Chunk:
    outcomes = [_prepare(step, x, task) if isinstance(x, Document) else x for x in chunk]
    prepared = {place: x for place, x in enumerate(outcomes) if isinstance(x, Document)}
    set_aside = {place for place, document in prepared.items() if document.entities is None}
    for place, document in zip(prepared, _annotate(step, list(prepared.values())), strict=True):
        if source and document.mentions:
            document.set_mentions(
                [replace(m, source=m.source or source) for m in document.mentions]
            )
        earlier = chunk[place]
        if place in set_aside and isinstance(earlier, Document) and earlier is not prepared[place]:
            _restore_mentions(earlier, document)
        outcomes[place] = document
    return outcomes


def _prepare(step: Step, document: Document, task: str) -> DocumentOrError:
    if not hasattr(step, "prepare"):
        if task == "entities" and document.entities is None:
            document.entities = []  # For the step to append to.
        return document
    try:
        if getattr(step, "task", None) in _SANSKRIT_TASKS and _has_spans(document):
            raise InputError(
                f"{_get_name(step)} would erase the spans that an earlier step added; "
                "put that step after it"
            )
        return step.prepare(document)
    except InputError as error:
        return InputError(error.message, error.location or document.location)


def _has_spans(document: Document) -> bool:
    return bool(document.mentions) or any(c.spans for c in document.compounds or ())


def _annotate(step: Step, documents: list[Document]) -> list[Document]:
    expected = len(documents)
    returned = step.annotate(documents) if documents else None
    if returned is not None:
        documents = list(returned) if isinstance(returned, Iterable) else [returned]
    if len(documents) != expected:
        problem = f"was given {expected} document(s) and returned {len(documents)}"
    elif others := [x for x in documents if not isinstance(x, Document)]:
        problem = f"returned a {type(others[0]).__name__}"
    else:
        return documents
    raise InputError(
        f"the step {_get_name(step)} {problem}; "
        "annotate must return a Document for each one that it is given, in order"
    )


def _restore_mentions(earlier: Document, document: Document) -> None:
    """Adds the mentions of `earlier` to `document`, which has the same text, by characters."""
    if not earlier.mentions:
        return
    if earlier.offsets == document.offsets:
        mentions = earlier.mentions + document.mentions
    else:
        later = copy(document)
        _merge_tokens(earlier, document)
        mentions = [*_move_mentions(earlier, document), *_move_mentions(later, document)]
    distinct: dict[tuple[Any, ...], Span] = {}
    for span in sorted(mentions, key=lambda span: (span.start, -span.end)):
        distinct.setdefault((span.pieces, span.type, span.identifier, span.source), span)
    document.set_mentions(list(distinct.values()))


def _merge_tokens(earlier: Document, document: Document) -> None:
    """Gives `document` tokens that cover its own and `earlier`'s, split wherever either is."""
    text, own = document.text or "", document.offsets or []
    both = [*own, *(earlier.offsets or ())]
    edges = sorted({edge for token in both for edge in token})
    parts = {
        part
        for start, end in both
        for part in pairwise(edges[bisect_left(edges, start) : bisect_left(edges, end) + 1])
    }
    offsets = sorted((start, end) for start, end in parts if not text[start:end].isspace())
    if document.sentences:
        starts = [bisect_left(offsets, (own[start][0], 0)) for start, _ in document.sentences[1:]]
        document.sentences = list(pairwise([0, *starts, len(offsets)]))
    if document.pos:  # A part has the tag of the token that it lies in, or follows.
        origins = (max(bisect_left(own, (end, 0)) - 1, 0) for _, end in offsets)
        document.pos = [document.pos[origin] for origin in origins]
    if len(offsets) != len(own):
        document.analyses = None
    document.tokens = [text[start:end] for start, end in offsets]
    document.offsets, document.forms = offsets, None
    document.mention_cuts = sorted({*earlier.mention_cuts, *document.mention_cuts})


def _move_mentions(origin: Document, target: Document) -> Iterator[Span]:
    for span in origin.mentions:
        places = (origin.characters(*piece) for piece in span.pieces)
        yield span.with_pieces(tuple(tokens_within(target.offsets or [], *p) for p in places))


def tune_garbage_collector() -> None:
    """Makes collections rare and cheap for the rest of a process that has loaded its models.

    Models and records are many objects and no cycles. In a fork, a collection would also copy every
    page that is shared with the parent.
    """
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)


@contextmanager
def collect_garbage_rarely() -> Iterator[None]:
    """Makes collections rare within the block, and spares Python its last one as it exits."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@contextmanager
def _pause_garbage_collector() -> Iterator[None]:
    if was_enabled := gc.isenabled():  # If not, another thread may be about to turn it on.
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
