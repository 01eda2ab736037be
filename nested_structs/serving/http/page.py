"""The page at `/`: its HTML, its files, and the routes that it calls."""

import json
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from importlib.resources import files
from string import Template
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from nested_structs import __version__
from nested_structs.serving.http.card import Card
from nested_structs.serving.http.gate import Gate
from nested_structs.serving.http.page_files import MAX_RECORDS, UNPACKED_FACTOR
from nested_structs.serving.http.page_requests import PageRequests
from nested_structs.serving.http.service import Service
from nested_structs.text.sanskrit.scripts import ASCII_SCRIPTS, SCRIPTS
from nested_structs.viewer.markup import escape
from nested_structs.viewer.page import read_script, read_style

_ROMAN_SCRIPTS = ["iast", *ASCII_SCRIPTS]
_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript"}
# The page may run this server's scripts, and speak to this server alone.
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; "
    "style-src 'self' 'unsafe-inline'; img-src data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def add_page(app: FastAPI, service: Service, card: Card, token: Sequence[Any]) -> None:
    """Adds the page's routes to an app. Those that take a text have the dependencies `token`."""
    requests = PageRequests(service)
    assets = {
        file.name: file.read_text("utf-8") for file in (files(__package__) / "static").iterdir()
    }
    html = _fill_in(assets.pop("page.html"), card, service.gate, requests.has_vocabulary)
    assets |= {"viewer.css": read_style(), "viewer.js": read_script()}

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(html, headers=_HEADERS)

    @app.get("/page/{name}", include_in_schema=False)
    async def asset(name: str) -> Response:
        if name not in assets:
            raise HTTPException(404)
        return Response(assets[name], 200, _HEADERS, _MEDIA_TYPES[name.rpartition(".")[2]])

    def add_route(handle: Callable[..., Awaitable[Response]], is_packed: bool = False) -> None:
        async def route(request: Request) -> Response:
            work = partial(handle, query=request.query_params) if is_packed else handle
            return await service.answer(request, work, is_packed)

        app.post(f"/page/{handle.__name__}", dependencies=token, include_in_schema=False)(route)

    for handle in requests.analyse, requests.render, requests.choices, requests.concepts:
        add_route(handle)
    add_route(requests.correct)
    add_route(requests.open, is_packed=True)
    add_route(requests.download, is_packed=True)


def _fill_in(template: str, card: Card, gate: Gate, has_vocabulary: bool) -> str:
    is_sanskrit = card.task != "entities"
    most_file_bytes = UNPACKED_FACTOR * gate.max_body_bytes
    server = {
        "model": card.name,
        "task": card.task,
        "types": card.types,
        "hasVocabulary": has_vocabulary,
        "maxBytes": gate.max_body_bytes,
        "maxFileBytes": most_file_bytes,
        "scripts": SCRIPTS,
        "romanScripts": _ROMAN_SCRIPTS,
    }
    facts = {"Name": card.name, "Finds": ", ".join(card.types), **card.facts}
    return Template(template).substitute(
        server=escape(json.dumps(server)),
        name=escape(card.name),
        title=escape(card.title),
        prompt=escape(card.prompt),
        language='lang="sa"' if is_sanskrit else "",
        hint=f"A blank line ends a {'verse' if is_sanskrit else 'paragraph'}, which is a record.",
        files=f"A file may be a text, {'a TEI edition' if is_sanskrit else 'a PubMed download'} "
        f"or JSON Lines from this page, of up to {MAX_RECORDS:,} records and "
        f"{most_file_bytes / 1e6:g} MB.",
        span="bracket" if is_sanskrit else "mention",
        examples="".join(
            f'<button type="button" value="{escape(example)}">{escape(title)}</button>'
            for title, example in card.examples.items()
        ),
        scripts="".join(f'<option value="{s}">{SCRIPTS[s]}</option>' for s in _ROMAN_SCRIPTS),
        hide_token="hidden" if gate.token is None else "",
        facts="".join(f"<dt>{escape(k)}</dt><dd>{escape(v)}</dd>" for k, v in facts.items() if v),
        version=__version__,
    )
