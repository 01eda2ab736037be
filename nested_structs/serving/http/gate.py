"""Who may ask, and how much: the host, the origin, the token and the queue; and how to refuse."""

import asyncio
import hmac
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = re.compile(r"(.+\.)?localhost|127(\.\d+){3}|\[::1\]|0\.0\.0\.0")
_LINGER_SECONDS = 5
_BEARER = HTTPBearer(scheme_name="token", auto_error=False)


@dataclass
class Gate:
    """The limits of a server, and the checks that raise an `HTTPException` beyond them."""

    max_body_bytes: int
    max_queue: int
    token: str | None = field(default=None, repr=False)
    hosts: frozenset[str] | None = None
    """The names that the server has besides loopback's; `None` to answer to any."""
    queued: int = field(default=0, init=False)
    """The requests that were let in and are not yet answered."""

    def guard(self, app: ASGIApp) -> ASGIApp:
        """Wraps an app, so that its requests are checked first and its refusals arrive.

        Most clients read nothing until they have sent all, and would see a reset if the connection
        closed before that. So an early answer is held open while the rest of the body is discarded.
        """

        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            has_more = True

            async def receive_and_note() -> Message:
                nonlocal has_more
                message = await receive()
                has_more = message.get("more_body", False)
                return message

            async def send_and_linger(message: Message) -> None:
                if has_more and message["type"] == "http.response.body":
                    await send({**message, "more_body": True})
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_LINGER_SECONDS):
                            while has_more:
                                await receive_and_note()
                    message = {"type": "http.response.body"}
                await send(message)

            responder = app
            try:
                self._check_headers(Headers(scope=scope))
            except HTTPException as error:
                responder = refuse(error)
            await responder(scope, receive_and_note, send_and_linger)

        return guarded

    async def check_token(
        self, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
    ) -> None:
        assert self.token is not None
        if not given or not hmac.compare_digest(given.credentials.encode(), self.token.encode()):
            fault = "this is not the server's token" if given else "the server needs its token"
            message = f"{fault}: send the header `Authorization: Bearer TOKEN`"
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    @contextmanager
    def hold_place(self) -> Iterator[None]:
        """Counts a request as queued. uvicorn's own limit would refuse `/health` too."""
        if self.queued >= self.max_queue:
            message = f"the server is busy: its queue of {self.max_queue:,} (--max-queue) is full"
            raise HTTPException(503, f"{message}; try again shortly", {"Retry-After": "1"})
        self.queued += 1
        try:
            yield
        finally:
            self.queued -= 1

    def explain_size(self) -> HTTPException:
        limit = f"the limit of {self.max_body_bytes:,} bytes (--max-body-bytes)"
        message = f"the body is larger than {limit}; send it in several requests"
        return HTTPException(413, message, {"Connection": "close"})

    def _check_headers(self, headers: Headers) -> None:
        if self.hosts is not None:
            _check_site(headers.get("host", "localhost"), headers.get("origin"), self.hosts)
        # Starlette enforces the limit, but would answer a declared excess in plain text.
        if int(headers.get("content-length", 0)) > self.max_body_bytes:
            raise self.explain_size()


def _check_site(host: str, origin: str | None, allowed: frozenset[str]) -> None:
    """Keeps out other sites' pages, which a browser names in `Origin`, or after DNS rebinding in
    `Host`. Starlette's `TrustedHostMiddleware` checks only the second, and answers in plain text.
    """
    fix = "to allow a proxy's name, start the server with --allow-host NAME"
    if parse_host(host) not in allowed and not _LOOPBACK.fullmatch(parse_host(host)):
        raise HTTPException(403, f"the Host {host[:60]} is not this server; {fix}")
    if origin and origin.partition("://")[2] != host and parse_host(origin) not in allowed:
        raise HTTPException(403, f"the Origin {origin[:60]} is another site; {fix}")


def parse_host(address: str) -> str:
    """Returns the host of a URL or of a `Host` header, in lower case and without its port."""
    return re.sub(r"^\w+://|(:\d+)?/?$", "", address).lower()


def refuse(error: HTTPException) -> Response:
    """Returns the answer to a refused request. Its `detail` is a message or an error record."""
    record = {"error": error.detail} if isinstance(error.detail, str) else error.detail
    return Response(json.dumps(record), error.status_code, error.headers, "application/json")
