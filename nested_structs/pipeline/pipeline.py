"""The one way to run a model."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import tee
from typing import Any, TypeVar, overload

from nested_structs.errors import InputError, Location
from nested_structs.pipeline.frames import is_frame, read_frame
from nested_structs.pipeline.result import Result
from nested_structs.pipeline.steps import Chunk, Step, make_chunks, run_chunk
from nested_structs.structures import DocumentOrError
from nested_structs.structures.records import from_record

Input = str | Mapping[str, Any]
T = TypeVar("T")


class Pipeline:
    """A chain of loaded models. Call it with a text or a record, or with an iterable of them."""

    def __init__(self, *steps: Step) -> None:
        self.steps = steps

    @property
    def task(self) -> str:
        """The task of the first step, for which the input is read."""
        return self.steps[0].task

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
        """The `Result` of each text or record, in order. They are read as needed, and batched.

        With `as_tuples`, it takes `(text, context)` pairs and gives `(result, context)` pairs.
        With `keep_going`, a bad input's `InputError` stands in its place, and is not raised.
        A pandas Series or DataFrame gives a result a row; `text_field` and `id_field` name columns.
        """
        if isinstance(texts, str | bytes | Mapping):
            raise TypeError(f"expected an iterable of texts, not one {type(texts).__name__}")
        if is_frame(texts) and not as_tuples:
            return self._results(read_frame(texts, text_field, id_field), keep_going)
        if text_field is not None or id_field is not None:
            raise TypeError("text_field and id_field name the columns of a pandas DataFrame")
        if not as_tuples:
            return self._results(self._read_each(texts), keep_going)
        pairs, ahead = tee(texts)
        results = self._results(self._read_each(text for text, _ in ahead), keep_going)
        return zip(results, (context for _, context in pairs), strict=True)

    def stream(self, outcomes: Iterable[DocumentOrError]) -> Iterator[DocumentOrError]:
        """Runs documents through every step. Errors pass through, and new ones join them."""
        for chunk in self.map_chunks(deque, make_chunks(self.steps, outcomes)):
            while chunk:  # What is freed at once, the garbage collector need not search again.
                yield chunk.popleft()

    def map_chunks(self, finish: Callable[[Chunk], T], chunks: Iterable[Chunk]) -> Iterator[T]:
        """`finish` of each annotated chunk, in order. It is called where the model runs."""
        return (finish(run_chunk(self.steps, chunk)) for chunk in chunks if chunk)

    def close(self) -> None:
        """Ends the worker processes, if there are any."""

    def _results(
        self, documents: Iterable[DocumentOrError], keep_going: bool
    ) -> Iterator[Result | InputError]:
        for outcome in self.stream(documents):
            if not isinstance(outcome, InputError):
                yield Result(outcome)
            elif keep_going:
                yield outcome
            else:
                raise outcome

    def _read_each(self, inputs: Iterable[Input]) -> Iterator[DocumentOrError]:
        return (self._read(each, number) for number, each in enumerate(inputs, 1))

    def _read(self, given: Input, number: int) -> DocumentOrError:
        location = Location(f"input {number}")
        if isinstance(given, tuple):
            return InputError("for (text, context) pairs, pass as_tuples=True", location)
        record = dict(given) if isinstance(given, Mapping) else {"text": given}
        try:
            return from_record(record, location, self.task)
        except InputError as error:
            return error
