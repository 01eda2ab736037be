"""The routes, and their OpenAPI description."""

import re
from functools import partial
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from nested_structs import __version__
from nested_structs.pipeline import Pipeline, Result
from nested_structs.serving.http import records as schemas
from nested_structs.serving.http.card import Card, hide_folders
from nested_structs.serving.http.gate import Gate, refuse
from nested_structs.serving.http.page import add_page
from nested_structs.serving.http.records import Error, Health
from nested_structs.serving.http.service import Service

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


def create_app(pipeline: Pipeline, card: Card, gate: Gate) -> ASGIApp:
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
    service = Service(pipeline, gate)
    token = [] if gate.token is None else [Depends(gate.check_token)]

    @app.post("/predict", dependencies=token, **_describe_predict(pipeline, card))
    async def predict(
        request: Request, keep_going: Annotated[bool, Query(description=_KEEP_GOING)] = False
    ) -> Response:
        """Annotates one record, or an array of them."""
        _check_content(request)
        return await service.answer(request, partial(service.predict, keep_going=keep_going))

    @app.head("/health", include_in_schema=False)
    @app.get("/health")
    async def health() -> Health:
        """Says whether the server is up, and how many requests it holds."""
        return Health(status="ok", model=card.name, task=card.task, queued=gate.queued)

    add_page(app, service, card, token)

    @app.exception_handler(HTTPException)
    async def explain_refusal(_: Request, error: HTTPException) -> Response:
        if error.status_code in (404, 405):
            error.detail = f"{error.detail.lower()}: {_ROUTES}"
        return refuse(gate.explain_size() if error.status_code == 413 else error)

    @app.exception_handler(RequestValidationError)
    async def explain_query(*_: Any) -> Response:
        return refuse(HTTPException(422, "keep_going must be true or false"))

    return gate.guard(app)


def _describe_predict(pipeline: Pipeline, card: Card) -> dict[str, Any]:
    """Returns the route's arguments that describe it. The examples are the model's own answers."""
    records = [{"text": text, "doc_id": title} for title, text in card.examples.items()]
    results = pipeline.pipe(records, keep_going=True)
    answers = [result.to_json() for result in results if isinstance(result, Result)]
    for answer in answers:  # The description is open to clients without the token.
        for mention in answer.get("entities", []) + answer.get("discontinuous", []):
            if "source" in mention:
                mention["source"] = hide_folders(mention["source"])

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


def _check_content(request: Request) -> None:
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if not _JSON_TYPES.fullmatch(kind):
        raise HTTPException(415, f"the Content-Type must be application/json, not {kind[:60]}")
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise HTTPException(415, "the body has a Content-Encoding; send it uncompressed")
