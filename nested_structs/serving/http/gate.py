"""Who may ask, and how much: the token, the queue and the size of a body."""

import asyncio
import hmac
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from nested_structs.serving.http.refusal import Refusal

SILENT_SECONDS = 30
"""How long a client may pause while it sends a body."""

# `curl -d` and urllib call any body a form.
_JSON_TYPES = re.compile(r"|application/(json|.+\+json|x-www-form-urlencoded)")
_CLOSE = {"Connection": "close"}
_NOBODY_LISTENS = 499

Answerer = Callable[[bytes], Awaitable[Response]]


@dataclass
class Gate:
    """Lets a request in, or refuses it by its headers where they tell enough."""

    max_body_bytes: int
    max_queue: int
    token: str | None = field(default=None, repr=False)
    queued: int = field(default=0, init=False)
    """The requests that were let in and are not yet answered."""

    async def admit(self, request: Request, answer: Answerer) -> Response:
        """The answer to the request's body. It is cancelled if the client hangs up."""
        body = None
        try:
            self._check(request.headers)
            self.queued += 1
            try:
                body = await self._receive(request)
                return await _while_connected(request, answer(body))
            finally:
                self.queued -= 1
        except Refusal as refusal:
            return refusal.response(is_body_read=body is not None)
        except ClientDisconnect:
            return Response(status_code=_NOBODY_LISTENS)

    def _check(self, headers: Headers) -> None:
        if self.token is not None:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            is_right = hmac.compare_digest(given.strip().encode(), self.token.encode())
            if scheme.lower() != "bearer" or not is_right:
                fault = "this is not the server's token" if scheme else "the server needs its token"
                message = f"{fault}: send the header `Authorization: Bearer TOKEN`"
                raise Refusal(401, message, headers={"WWW-Authenticate": "Bearer"})
        kind = headers.get("content-type", "").partition(";")[0].strip().lower()
        if not _JSON_TYPES.fullmatch(kind):
            raise Refusal(415, f"the Content-Type must be application/json, not {kind[:60]}")
        if headers.get("content-encoding", "identity").lower() != "identity":
            raise Refusal(415, "the body has a Content-Encoding; send it uncompressed")
        self._check_size(int(headers.get("content-length", 0)))
        if self.queued >= self.max_queue:
            message = f"the server is busy: its queue of {self.max_queue:,} (--max-queue) is full"
            raise Refusal(503, f"{message}; try again shortly", headers={"Retry-After": "1"})

    def _check_size(self, size: int) -> None:
        if size > self.max_body_bytes:
            limit = f"the limit of {self.max_body_bytes:,} bytes (--max-body-bytes)"
            message = f"the body is larger than {limit}; send it in several requests"
            raise Refusal(413, message, headers=_CLOSE)

    async def _receive(self, request: Request) -> bytes:
        body = bytearray()
        while True:
            try:
                message = await asyncio.wait_for(request.receive(), SILENT_SECONDS)
            except TimeoutError:
                cause = f"the body stopped short, and no more came for {SILENT_SECONDS} seconds"
                raise Refusal(408, cause, headers=_CLOSE) from None
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            body += message.get("body", b"")
            self._check_size(len(body))
            if not message.get("more_body"):
                return bytes(body)


async def _while_connected(request: Request, work: Awaitable[Response]) -> Response:
    """Once the body is read, all that can still be received is that the client has gone."""
    answer, gone = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
        if answer.cancel():
            await asyncio.wait([answer])  # It keeps its place until its work is withdrawn.
            raise ClientDisconnect
        return answer.result()
    finally:
        gone.cancel()
        del answer  # With its error's traceback, it would be a cycle that holds the whole body.
