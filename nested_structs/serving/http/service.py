"""What every request that needs work goes through: the queue, the threads and the refusals."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Any, TypeVar

from fastapi import Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from nested_structs.errors import InputError
from nested_structs.pipeline import Pipeline
from nested_structs.serving.http.batching import BATCH_COST, Batcher
from nested_structs.serving.http.gate import Gate, refuse
from nested_structs.serving.http.records import Records

logger = logging.getLogger(__name__)

T = TypeVar("T")
Work = Callable[[bytes], Awaitable[Response]]

# Records take many times the memory of their JSON, so large bodies wait for their turn as bytes.
_LARGE_BODY_BYTES = 1_000_000
_LARGE_PACKED_BYTES = 5_000
_LARGE_BODIES_AT_ONCE = 2
_CLIENT_GONE = 499


class Service:
    """A pipeline behind a gate."""

    def __init__(self, pipeline: Pipeline, gate: Gate) -> None:
        self.pipeline, self.gate = pipeline, gate
        self.batcher = Batcher(pipeline)
        self._large_bodies = asyncio.Semaphore(_LARGE_BODIES_AT_ONCE)

    async def answer(self, request: Request, work: Work, is_packed: bool = False) -> Response:
        """Answers with what `work` makes of the body, or with the reason why it failed.

        A body that `is_packed` may unpack to many times its size, so it is large sooner.
        """
        try:
            with self.gate.hold_place():
                body = await request.body()
                is_large = len(body) > (_LARGE_PACKED_BYTES if is_packed else _LARGE_BODY_BYTES)
                return await _run_while_connected(request, self._do(work, body, is_large))
        except ClientDisconnect:
            return Response(status_code=_CLIENT_GONE)

    async def predict(self, body: bytes, keep_going: bool) -> Response:
        """Annotates the records of a body."""
        records = await call_for(body, Records, body, self.pipeline.task, keep_going)
        index = 0
        async for item in self.batcher.annotate(records.items):
            records.items[index] = records.check(index, item)
            index += 1
        return Response(f"{await call_for(body, records.to_json)}\n", media_type="application/json")

    async def _do(self, work: Work, body: bytes, is_large: bool) -> Response:
        try:
            async with self._large_bodies if is_large else nullcontext():
                return await work(body)
        except HTTPException as error:
            return refuse(error)
        except InputError as error:
            return refuse(HTTPException(422, error.message))
        except Exception as error:
            logger.exception("A request failed.")
            cause = f"the server failed on this request ({type(error).__name__})"
            return refuse(HTTPException(500, f"{cause}; its log has the details"))


async def call_for(body: bytes, function: Callable[..., T], *arguments: Any) -> T:
    """Calls a function; on a thread, if the work on so long a body would hold up the event loop."""
    if len(body) > BATCH_COST:
        return await asyncio.to_thread(function, *arguments)
    return function(*arguments)


async def _run_while_connected(request: Request, work: Awaitable[Response]) -> Response:
    """Cancels the work if the client hangs up, which is all that can be received after the body."""
    answer, gone = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
    gone.cancel()
    if answer.cancel():
        await asyncio.wait([answer])  # It keeps its place until its work is withdrawn.
        raise ClientDisconnect
    return answer.result()
