"""From the body of a request to its answer."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext
from typing import Any, TypeVar

from starlette.responses import Response

from nested_structs.errors import InputError
from nested_structs.pipeline import Pipeline
from nested_structs.serving.http.batching import BATCH_SIZE, Batcher
from nested_structs.serving.http.page import drawn
from nested_structs.serving.http.records import Records, read_body
from nested_structs.serving.http.refusal import Refusal, error_record
from nested_structs.structures import Document, DocumentOrError
from nested_structs.structures.records import to_record

logger = logging.getLogger(__name__)

T = TypeVar("T")

# Records take many times the memory of their JSON, so large bodies wait for their turn as bytes.
_LARGE_BODY_BYTES = 1_000_000
_LARGE_BODIES_AT_ONCE = 2
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class Service:
    """Answers for one pipeline. What cannot be answered raises a `Refusal`."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._task = pipeline.task
        self._batcher = Batcher(pipeline)
        self._large_bodies = asyncio.Semaphore(_LARGE_BODIES_AT_ONCE)

    async def predict(self, body: bytes, keep_going: bool = False) -> Response:
        """The records that `allennlp predict` would write."""
        async with self._working_on(body):
            records = await _compute(body, read_body, body, self._task, keep_going)
            await self._annotate(records, keep_going)
            return await _compute(body, _answer, records)

    async def view(self, body: bytes) -> Response:
        """What the page shows of one record."""
        async with self._working_on(body):
            records = await _compute(body, read_body, body, self._task)
            if records.is_array:
                raise Refusal(422, "the page draws one record, not an array")
            await self._annotate(records, keep_going=False)
            [document] = records.outcomes
            assert isinstance(document, Document)  # An error would have been refused.
            return _json(await _compute(body, lambda: _encode(drawn(document))))

    async def _annotate(self, records: Records, keep_going: bool) -> None:
        """Puts each record's result in its place."""
        place = 0
        async for outcome in self._batcher.annotate(records.outcomes):
            if isinstance(outcome, InputError) and not keep_going:
                raise Refusal(422, outcome.message, records.index_of(place))
            records.outcomes[place] = outcome
            place += 1

    @asynccontextmanager
    async def _working_on(self, body: bytes) -> AsyncIterator[None]:
        try:
            async with self._large_bodies if len(body) > _LARGE_BODY_BYTES else nullcontext():
                yield
        except Refusal:
            raise
        except InputError as error:
            raise Refusal(422, error.message) from None
        except Exception as error:
            logger.exception("A request failed.")
            cause = f"the server failed on this request ({type(error).__name__})"
            raise Refusal(500, f"{cause}; its log has the details") from None


async def _compute(body: bytes, function: Callable[..., T], *arguments: Any) -> T:
    """The work on a long body must not hold up the event loop."""
    if len(body) > BATCH_SIZE:
        return await asyncio.to_thread(function, *arguments)
    return function(*arguments)


def _answer(records: Records) -> Response:
    def record(place: int, outcome: DocumentOrError) -> dict[str, Any]:
        if isinstance(outcome, Document):
            return to_record(outcome)
        return error_record(outcome.message, records.index_of(place))

    written = ",\n".join(_encode(record(*each)) for each in enumerate(records.outcomes))
    return _json(f"[{written}]" if records.is_array else written)


def _json(written: str) -> Response:
    return Response(f"{written}\n", media_type="application/json")
