"""The routes, and their OpenAPI description."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Annotated, Any, TypeVar

from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from nested_structs import __version__
from nested_structs.errors import InputError
from nested_structs.pipeline import Pipeline, Result
from nested_structs.serving.http import page
from nested_structs.serving.http import records as schemas
from nested_structs.serving.http.batching import BATCH_COST, Batcher
from nested_structs.serving.http.gate import Gate, refuse
from nested_structs.serving.http.records import Error, Health, Records

logger = logging.getLogger(__name__)

T = TypeVar("T")

_ROUTES = "this server has POST /predict, GET /health, GET /openapi.json and a page at /"
_KEEP_GOING = "Put an error in the place of a bad record, and do the rest."
_REFUSALS = {
    400: "The body is not JSON.",
    401: "The token is missing or wrong.",
    403: "The `Host` or the `Origin` is another site's.",
    408: "The request came too slowly.",
    413: "The body is too large.",
    415: "The body is declared as another type, or is compressed.",
    422: "A record is malformed, or the model cannot read it.",
    500: "The model failed, as when its memory runs out.",
    503: "The queue is full. `Retry-After` says when to ask again.",
}
# `curl -d` and urllib call any body a form.
_JSON_TYPES = re.compile(r"|application/(json|.+\+json|x-www-form-urlencoded)")
# Records take many times the memory of their JSON, so large bodies wait for their turn as bytes.
_LARGE_BODY_BYTES = 1_000_000
_LARGE_BODIES_AT_ONCE = 2
_CLIENT_GONE = 499


def create_app(pipeline: Pipeline, card: page.Card, gate: Gate) -> ASGIApp:
    """Creates the service. It runs the model on the card's examples, which also warms it up."""
    app = FastAPI(
        title=f"nested_structs: {card.name}",
        summary=card.title,
        description="Offsets start at 0, and ends are exclusive. `start` and `end` count tokens; "
        "`start_char` and `end_char` count the code points of `text`.",
        version=__version__,
        docs_url=None,  # FastAPI's own pages load their scripts from other sites.
        redoc_url=None,
        redirect_slashes=False,
        max_body_size=gate.max_body_bytes,
        generate_unique_id_function=lambda route: route.name,
    )
    service = _Service(pipeline, gate)
    html, headers = page.render(card, gate), page.create_headers()
    token = [] if gate.token is None else [Depends(gate.check_token)]

    @app.post("/predict", dependencies=token, **_describe_predict(pipeline, card))
    async def predict(
        request: Request, keep_going: Annotated[bool, Query(description=_KEEP_GOING)] = False
    ) -> Response:
        """Annotates one record, or an array of them."""
        return await service.answer(request, Records.to_json, keep_going)

    @app.post("/view", dependencies=token, include_in_schema=False)
    async def view(request: Request) -> Response:
        return await service.answer(request, page.write_result, keep_going=False)

    @app.head("/health", include_in_schema=False)
    @app.get("/health")
    async def health() -> Health:
        """Says whether the server is up, and how many requests it holds."""
        return Health(status="ok", model=card.name, task=card.task, queued=gate.queued)

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def home() -> Response:
        return HTMLResponse(html, headers=headers)

    @app.exception_handler(HTTPException)
    async def explain_refusal(_: Request, error: HTTPException) -> Response:
        if error.status_code in (404, 405):
            error.detail = f"{error.detail.lower()}: {_ROUTES}"
        return refuse(gate.explain_size() if error.status_code == 413 else error)

    @app.exception_handler(RequestValidationError)
    async def explain_query(*_: Any) -> Response:
        return refuse(HTTPException(422, "keep_going must be true or false"))

    return gate.guard(app)


def _describe_predict(pipeline: Pipeline, card: page.Card) -> dict[str, Any]:
    """Returns the route's arguments that describe it. The examples are the model's own answers."""
    records = [{"text": text, "doc_id": title} for title, text in card.examples.items()]
    results = pipeline.pipe(records, keep_going=True)
    answers = [result.to_json() for result in results if isinstance(result, Result)]
    for answer in answers:  # The description is open to clients without the token.
        for mention in answer.get("entities", []) + answer.get("discontinuous", []):
            if "source" in mention:
                mention["source"] = page.hide_folders(mention["source"])

    def create_content(values: list[dict[str, Any]], **rest: Any) -> dict[str, Any]:
        if values:
            rest["examples"] = {"one": {"value": values[0]}, "several": {"value": values}}
        return {"content": {"application/json": rest}}

    given = schemas.Record if pipeline.task == "entities" else schemas.SanskritRecord
    record = given.model_json_schema()
    body = create_content(records, schema={"oneOf": [record, {"type": "array", "items": record}]})
    item: Any = schemas.create_prediction_model(pipeline.tasks) | Error
    refusals = {status: {"model": Error, "description": why} for status, why in _REFUSALS.items()}
    return {
        "openapi_extra": {"requestBody": {"required": True, **body}},
        "response_model": item | list[item],
        "response_description": "A record for a record, and an array for an array.",
        "responses": {200: create_content(answers), **refusals},
    }


class _Service:
    """Answers the requests that need the model."""

    def __init__(self, pipeline: Pipeline, gate: Gate) -> None:
        self._task, self._gate = pipeline.task, gate
        self._batcher = Batcher(pipeline)
        self._large_bodies = asyncio.Semaphore(_LARGE_BODIES_AT_ONCE)

    async def answer(
        self, request: Request, write: Callable[[Records], str], keep_going: bool
    ) -> Response:
        """Annotates the request's records, and answers with the JSON that `write` makes of them."""
        kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if not _JSON_TYPES.fullmatch(kind):
            raise HTTPException(415, f"the Content-Type must be application/json, not {kind[:60]}")
        if request.headers.get("content-encoding", "identity").lower() != "identity":
            raise HTTPException(415, "the body has a Content-Encoding; send it uncompressed")
        try:
            with self._gate.hold_place():
                work = self._annotate(await request.body(), write, keep_going)
                return await _run_while_connected(request, work)
        except ClientDisconnect:
            return Response(status_code=_CLIENT_GONE)

    async def _annotate(
        self, body: bytes, write: Callable[[Records], str], keep_going: bool
    ) -> Response:
        async def call(function: Callable[..., T], *arguments: Any) -> T:
            if len(body) > BATCH_COST:  # The work on a long body would hold up the event loop.
                return await asyncio.to_thread(function, *arguments)
            return function(*arguments)

        try:
            async with self._large_bodies if len(body) > _LARGE_BODY_BYTES else nullcontext():
                records = await call(Records, body, self._task, keep_going)
                index = 0
                async for item in self._batcher.annotate(records.items):
                    records.items[index] = records.check(index, item)
                    index += 1
                return Response(f"{await call(write, records)}\n", media_type="application/json")
        except HTTPException as error:
            return refuse(error)
        except InputError as error:
            return refuse(HTTPException(422, error.message))
        except Exception as error:
            logger.exception("A request failed.")
            cause = f"the server failed on this request ({type(error).__name__})"
            return refuse(HTTPException(500, f"{cause}; its log has the details"))


async def _run_while_connected(request: Request, work: Awaitable[Response]) -> Response:
    """Cancels the work if the client hangs up, which is all that can be received after the body."""
    answer, gone = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    await asyncio.wait([answer, gone], return_when=asyncio.FIRST_COMPLETED)
    gone.cancel()
    if answer.cancel():
        await asyncio.wait([answer])  # It keeps its place until its work is withdrawn.
        raise ClientDisconnect
    return answer.result()
