"""Prediction from Python: texts, records or a DataFrame go in, and `Result`s come out."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import tee
from typing import Any, overload

from nested_structs.errors import InputError, Location
from nested_structs.formats.tables.columns import SAMPLE_ROWS, choose_columns, identifier
from nested_structs.formats.tables.libraries import table_library
from nested_structs.formats.tables.mention_table import open_mention_table
from nested_structs.pipeline.steps import (
    Chunk,
    Step,
    T,
    check_steps,
    finish_chunk,
    get_tasks,
    make_chunks,
    survey_input,
)
from nested_structs.structures import Analysis, Document, DocumentOrError, Span
from nested_structs.structures.document import Pieces
from nested_structs.structures.nesting import nest_spans
from nested_structs.structures.records import from_record, to_record

Input = str | Mapping[str, Any]

_BATCH_ROWS = 1_000
_NUMBERS = {"start_char": "Int64", "end_char": "Int64", "score": "float64", "depth": "int64"}


@dataclass(eq=False)
class NestedSpan:
    """An entity, or a bracket of a compound. `start` and `end` count tokens; ends are exclusive."""

    text: str
    type: str
    score: float | None
    start: int
    end: int
    start_char: int | None
    end_char: int | None
    """`None`, like `start_char` and `char_pieces`, where the record had tokens and no text."""
    details: dict[str, Any] = field(default_factory=dict, repr=False)
    """All further keys of the span's JSON object: the model's, the three below, and the user's."""
    identifier: str | None = field(default=None, repr=False)
    concept: str | None = field(default=None, repr=False)
    source: str | None = field(default=None, repr=False)
    extra: dict[str, Any] = field(default_factory=dict, repr=False)
    """The user's keys alone."""
    pieces: Pieces = field(default=(), repr=False)
    """The ranges of its tokens: one, unless the mention is discontinuous."""
    char_pieces: Pieces | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        # These are no fields, since `asdict` and pandas would follow them round and round.
        self.parent: NestedSpan | None = None
        self.children: list[NestedSpan] = []


class Result:
    """A text with the spans that a pipeline found in it. It draws itself in a notebook."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.text: str = document.get_text()
        self.tokens: list[str] = document.tokens
        self.doc_id: str | None = document.doc_id
        self.extra: dict[str, Any] = document.extra
        """The record's own keys."""
        self.segmented: str | None = document.segmented
        """Sanskrit with its sandhi undone; `None` from other models."""
        self.analyses: list[Analysis] | None = document.analyses
        """Each Sanskrit token's lemma and morphology; `None` from other models."""
        self.parse: str | None = document.details.get("parse")
        """The text with its compounds in brackets; `None` from other models."""

    @cached_property
    def spans(self) -> list[NestedSpan]:
        """All spans, in the order of their starts, outer ones first."""
        found, parents = nest_spans(self._document)
        spans = [_make_nested_span(span, self._document) for span in found]
        for span, parent in zip(spans, parents, strict=True):
            if parent is not None:
                span.parent = spans[parent]
                span.parent.children.append(span)
        return spans

    @property
    def roots(self) -> list[NestedSpan]:
        """The spans that have no parent."""
        return [span for span in self.spans if span.parent is None]

    def to_json(self) -> dict[str, Any]:
        """Returns the record that `allennlp predict` writes."""
        return to_record(self._document)

    def __repr__(self) -> str:
        return f"Result(text={self.text!r}, spans={self.spans!r})"

    def _repr_html_(self) -> str:
        from nested_structs.viewer import to_html  # Every command would pay for it at its start.

        return to_html([self._document], fragment=True)


def _make_nested_span(span: Span, document: Document) -> NestedSpan:
    characters = tuple(document.character_pieces(span)) if document.offsets else None
    return NestedSpan(
        text=document.mention_text(span),
        type=span.type,
        score=span.score,
        start=span.start,
        end=span.end,
        start_char=characters[0][0] if characters else None,
        end_char=characters[-1][1] if characters else None,
        details=span.attributes,
        identifier=span.identifier,
        concept=span.concept,
        source=span.source,
        extra=span.extra,
        pieces=span.pieces,
        char_pieces=characters,
    )


class Pipeline:
    """A chain of steps. Call it with a text or a record, or with an iterable of them.

    # Parameters

    steps : the `steps` of loaded pipelines, and any `Step` of your own, in the order to run them.
    """

    def __init__(self, *steps: Step) -> None:
        check_steps(steps)
        self.steps = steps

    @property
    def task(self) -> str:
        """The task for which the input is read."""
        return get_tasks(self.steps)[0]

    @property
    def tasks(self) -> set[str]:
        """The tasks of all steps."""
        return set(get_tasks(self.steps))

    @overload
    def __call__(self, texts: Input) -> Result: ...

    @overload
    def __call__(self, texts: Iterable[Any], **options: Any) -> Iterator[Any]: ...

    def __call__(self, texts: Input | Iterable[Any], **options: Any) -> Result | Iterator[Any]:
        if isinstance(texts, str | Mapping):
            return next(self.pipe([texts], **options))
        return self.pipe(texts, **options)

    def pipe(
        self,
        texts: Iterable[Any],
        *,
        as_tuples: bool = False,
        keep_going: bool = False,
        text_field: str | Sequence[str] | None = None,
        id_field: str | None = None,
    ) -> Iterator[Any]:
        """Yields the `Result` of each input, in order. Inputs are read as needed, and batched.

        # Parameters

        texts : strings, records as dicts, or a pandas Series or DataFrame.
        as_tuples : whether it takes `(text, context)` pairs, and yields `(result, context)` pairs.
        keep_going : whether a bad input's `InputError` is yielded in its place, and not raised.
        text_field : the DataFrame's column of text, or several, which are joined.
        id_field : the DataFrame's column for `doc_id`.
        """
        if isinstance(texts, str | bytes | Mapping):
            raise TypeError(f"expected an iterable of texts, not one {type(texts).__name__}")
        if _is_frame(texts) and not as_tuples:
            return self._predict(_read_frame(texts, text_field, id_field), keep_going)
        if text_field is not None or id_field is not None:
            raise TypeError("text_field and id_field name the columns of a pandas DataFrame")
        if not as_tuples:
            return self._predict(_read_inputs(texts, self.task), keep_going)
        pairs, ahead = tee(texts)
        results = self._predict(_read_inputs((text for text, _ in ahead), self.task), keep_going)
        return zip(results, (context for _, context in pairs), strict=True)

    def stream(self, outcomes: Iterable[DocumentOrError]) -> Iterator[DocumentOrError]:
        """Runs documents through every step. Errors pass through, and new ones join them."""
        chunks = make_chunks(self.steps, survey_input(self.steps, outcomes))
        for chunk in self.map_chunks(deque, chunks):
            while chunk:  # What is freed at once, the garbage collector need not search again.
                yield chunk.popleft()

    def map_chunks(self, postprocess: Callable[[Chunk], T], chunks: Iterable[Chunk]) -> Iterator[T]:
        """Annotates each chunk and yields `postprocess(chunk)`, in input order.

        With workers, `postprocess` runs in the worker process, so it must be picklable.
        """
        return (finish_chunk(self.steps, chunk, postprocess) for chunk in chunks if chunk)

    def close(self) -> None:
        """Ends the worker processes, if there are any."""

    def _predict(
        self, documents: Iterable[DocumentOrError], keep_going: bool
    ) -> Iterator[Result | InputError]:
        for outcome in self.stream(documents):
            if not isinstance(outcome, InputError):
                yield Result(outcome)
            elif keep_going:
                yield outcome
            else:
                raise outcome


def _read_inputs(inputs: Iterable[Input], task: str) -> Iterator[DocumentOrError]:
    for number, given in enumerate(inputs, 1):
        location = Location(f"input {number}")
        if isinstance(given, tuple):
            yield InputError("for (text, context) pairs, pass as_tuples=True", location)
            continue
        record = dict(given) if isinstance(given, Mapping) else {"text": given}
        try:
            yield from_record(record, location, task)
        except InputError as error:
            yield error


def _is_frame(value: Any) -> bool:
    pandas = sys.modules.get("pandas")  # Whoever has a DataFrame or a Series has imported it.
    return pandas is not None and isinstance(value, pandas.DataFrame | pandas.Series)


def _read_frame(
    frame: Any, text_field: str | Sequence[str] | None, id_field: str | None
) -> Iterator[DocumentOrError]:
    """Reads a document from each row. Where no column gives the `doc_id`, the index does."""
    if frame.ndim == 1:
        frame, text_field = frame.to_frame("text"), "text"
    names = [text_field] if isinstance(text_field, str | int) else list(text_field or ())
    if frame.columns.has_duplicates:
        raise InputError("the DataFrame has two columns of one name; rename one of them")
    if id_field is not None and id_field in frame.index.names and id_field not in frame.columns:
        frame = frame.reset_index(id_field)
    sample = [dict.fromkeys(map(str, frame.columns)), *_read_rows(frame.iloc[:SAMPLE_ROWS])]
    id_name = None if id_field is None else str(id_field)
    columns = choose_columns(sample, list(map(str, names)), id_name, Location("DataFrame"))

    def read_row(label: Any, row: dict[str, Any]) -> DocumentOrError:
        try:
            document = columns.document(row, Location(f"row {label}"))
        except InputError as error:
            return error
        if columns.id is None:
            document.doc_id = identifier(label)
        return document

    return map(read_row, frame.index, _read_rows(frame))


def _read_rows(frame: Any) -> Iterator[dict[str, Any]]:
    """Yields each row as a dict, with `None` for each of pandas' missing values."""
    names = list(map(str, frame.columns))
    for start in range(0, len(frame), _BATCH_ROWS):
        batch = frame.iloc[start : start + _BATCH_ROWS].astype(object)
        for cells in batch.where(batch.notna(), None).itertuples(index=False, name=None):
            yield dict(zip(names, cells, strict=True))


def to_dataframe(results: Result | Iterable[Result | Document]) -> Any:
    """Returns a pandas DataFrame with a row a mention, as `nested-structs convert --to csv` writes.

    # Parameters

    results : a `Result`, or an iterable of results or documents.
    """
    pandas = table_library("pandas")
    documents = map(_get_document, [results] if isinstance(results, Result) else results)
    with open_mention_table(documents) as table:
        return pandas.DataFrame(list(table.rows()), columns=list(table.columns)).astype(_NUMBERS)


def _get_document(result: Result | Document) -> Document:
    if isinstance(result, InputError):
        raise result
    if not isinstance(result, Result | Document):
        raise TypeError(f"expected the results of a model, not a {type(result).__name__}")
    return result._document if isinstance(result, Result) else result
