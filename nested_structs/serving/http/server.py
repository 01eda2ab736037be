"""The socket, and uvicorn on it, with deadlines for slow clients."""

import asyncio
import ipaddress
import json
import logging
import signal
import socket
import sys
from typing import Any

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from nested_structs.errors import InputError
from nested_structs.pipeline.steps import tune_garbage_collector

logger = logging.getLogger(__name__)

REQUEST_SECONDS = 30
"""The time for a request's header and body. Each `BYTES_PER_SECOND` of the body add a second."""
BYTES_PER_SECOND = 20_000
STOP_SECONDS = 5
"""The time that a client has left to send or to read, once the server is told to stop."""

# Longer than a proxy or a client keeps an idle connection, so that they are the ones to close it.
_KEEP_ALIVE_SECONDS = 75
# torch gives up the GIL at every operation. Beside a thread that runs Python, each would then wait
# for this long, which is 5 ms by default.
_SWITCH_SECONDS = 0.0005


def listen(host: str, port: int) -> socket.socket:
    """Opens the port. Clients that connect before the server runs wait for it."""
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    if sys.platform != "win32":  # There, it would let two servers share a port.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try:
        listener.bind((host.strip("[]"), port))
        listener.listen()
    except (OSError, TypeError) as error:
        listener.close()
        cause = getattr(error, "strerror", error)
        fix = "choose another --host or --port (0 takes any free port)"
        raise InputError(f"cannot listen on {host}, port {port}: {cause}; {fix}") from None
    return listener


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def create_server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=_TimedProtocol,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
    )
    config.load()
    return uvicorn.Server(config)


def run(app: ASGIApp, listener: socket.socket, name: str) -> None:
    """Serves until SIGTERM or Ctrl-C, and then answers what is in flight."""
    server = create_server(app)
    tune_garbage_collector()
    sys.setswitchinterval(_SWITCH_SECONDS)
    # uvicorn raises the signal again when it has finished, but a server that was asked to stop
    # and did so has succeeded.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)
    host, port = listener.getsockname()[:2]
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    logger.info("Serving %s at http://%s (Ctrl-C stops it)", name, address)
    server.run([listener])


class _TimedProtocol(HttpToolsProtocol):
    """Adds the deadlines that uvicorn lacks. The app could not: it sees only a finished header."""

    _timer: asyncio.TimerHandle | None = None
    _is_stopping = False

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        close = self.timeout_keep_alive_handler
        self.timeout_keep_alive_task = self.loop.call_later(self.timeout_keep_alive, close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._set_deadline(None)
        super().connection_lost(exc)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._set_deadline(self.loop.time() + REQUEST_SECONDS)

    def on_body(self, body: bytes) -> None:
        super().on_body(body)
        if self._timer and not self._is_stopping:
            earned = self._timer.when() + len(body) / BYTES_PER_SECOND
            self._set_deadline(min(earned, self.loop.time() + REQUEST_SECONDS))

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._set_deadline(None)

    def shutdown(self) -> None:
        super().shutdown()
        self._is_stopping = True
        if self._timer:
            self._set_deadline(min(self._timer.when(), self.loop.time() + STOP_SECONDS))
        self._abort_if_unread(was_unread=False)

    def _set_deadline(self, when: float | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None if when is None else self.loop.call_at(when, self._time_out)

    def _time_out(self) -> None:
        if self.pipeline:  # The client is waiting for us: uvicorn reads no further until then.
            self._set_deadline(self.loop.time() + REQUEST_SECONDS)
            return
        is_answered = self.cycle and self.cycle.scope is self.scope and self.cycle.response_started
        if not is_answered:
            body = json.dumps({"error": "the request came too slowly, or stopped short"})
            self.transport.write(
                "HTTP/1.1 408 Request Timeout\r\ncontent-type: application/json\r\n"
                f"content-length: {len(body)}\r\nconnection: close\r\n\r\n{body}".encode()
            )
        self.transport.close()

    def _abort_if_unread(self, was_unread: bool) -> None:
        """Drops a client that leaves its answer unread, which would keep the server running."""
        is_unread = self.transport.get_write_buffer_size() > 0
        if is_unread and was_unread:
            self.transport.abort()
        elif self in self.connections:
            self.loop.call_later(STOP_SECONDS, self._abort_if_unread, is_unread)
