"""The page at `/`: what it says of the model, and what it shows of a result."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import IO, NamedTuple

from nested_structs import __version__
from nested_structs.archives.card import types_of
from nested_structs.errors import InputError
from nested_structs.formats import Target
from nested_structs.formats.registry import get_format
from nested_structs.nn.predictor import DocumentPredictor
from nested_structs.pipeline import Pipeline
from nested_structs.serving.http.gate import Gate
from nested_structs.serving.http.records import Records, encode
from nested_structs.structures import Document
from nested_structs.structures.nesting import nested_spans
from nested_structs.structures.records import to_record
from nested_structs.text.sanskrit.scripts import SCRIPTS
from nested_structs.viewer import page as viewer
from nested_structs.viewer.marks import format_attributes
from nested_structs.viewer.markup import escape

_ROMAN_SCRIPTS = ("iast", "hk", "itrans", "slp1", "wx")
_BIOMEDICAL_TYPES = {"protein", "gene", "disease", "chemical"}


class Card(NamedTuple):
    """What the service says of its model, and the texts that it offers as examples."""

    name: str
    task: str
    types: list[str]
    """Of entities. The viewer has a legend for the labels of compounds."""
    title: str
    prompt: str
    examples: dict[str, str]
    """Texts by their titles."""
    facts: dict[str, str]


def create_card(models: list[str], pipeline: Pipeline) -> Card:
    """Describes the pipeline that `load` made of `models`. The first gives the examples."""
    cards = json.loads(_read_asset("cards.json"))
    predictors = [step for step in pipeline.steps if isinstance(step, DocumentPredictor)]
    taggers = [step._model for step in predictors if step.task == "entities"]
    types = list(dict.fromkeys(type_ for model in taggers for type_ in types_of(model)))
    kind = pipeline.task
    if _BIOMEDICAL_TYPES.intersection(map(str.lower, types)):
        kind = "biomedical entities"
    texts = {"facts": {}} | cards[kind] | cards.get(models[0], {})
    if len(models) > 1:  # Each model's limits and credit hold for that model alone.
        texts["facts"] = {
            f"{title} ({model})": fact
            for model in models
            for title, fact in cards.get(model, {}).get("facts", {}).items()
        }
    return Card(" + ".join(map(hide_folders, models)), pipeline.task, types, **texts)


def hide_folders(model: str) -> str:
    """Returns a model's name without a path's folders, or a URL's query, which may hold a key."""
    if model.startswith(("builtin:", "hf://")):
        return model
    return Path(model.partition("?")[0] if "://" in model else model).absolute().name


def render(card: Card, gate: Gate) -> str:
    """Returns the page's HTML."""
    is_sanskrit = card.task != "entities"
    facts = {"Name": card.name, "Finds": ", ".join(card.types), **card.facts}
    return Template(_read_asset("page.html")).substitute(
        style=_read_asset("page.css"),
        script=_read_asset("page.js"),
        name=escape(card.name),
        task=escape(card.task),
        title=escape(card.title),
        prompt=escape(card.prompt),
        language="sa" if is_sanskrit else "",
        examples="".join(
            f'<button type="button" value="{escape(example)}">{escape(title)}</button>'
            for title, example in card.examples.items()
        ),
        scripts="".join(f'<option value="{s}">{SCRIPTS[s]}</option>' for s in _ROMAN_SCRIPTS),
        hide_scripts="" if is_sanskrit else "hidden",
        hide_token="hidden" if gate.token is None else "",
        max_bytes=gate.max_body_bytes,
        facts="".join(f"<dt>{escape(k)}</dt><dd>{escape(v)}</dd>" for k, v in facts.items() if v),
        version=__version__,
    )


def create_headers() -> dict[str, str]:
    """Lets the page run its own script and the viewer's, and speak to this server alone."""
    scripts = " ".join(map(viewer.hash_script, (_read_asset("page.js"), viewer.read_script())))
    return {
        "Content-Security-Policy": f"default-src 'none'; script-src {scripts}; "
        "style-src 'unsafe-inline'; img-src data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
        "X-Content-Type-Options": "nosniff",
    }


def write_result(records: Records) -> str:
    """Writes, as JSON, the viewer's drawing, a table that says the same, and the downloads."""
    if records.is_array:
        raise InputError("the page draws one record, not an array")
    [document] = records.items
    assert isinstance(document, Document)  # An error would have been refused.
    csv, write_csv = _InMemory(), get_format("csv").write
    assert write_csv
    write_csv([document], csv)
    html = viewer.to_html([document], fragment=True)
    downloads = {"record": to_record(document), "csv": csv.stream.getvalue()}
    return encode({"html": html, "table": _create_table(document), **downloads})


def _create_table(document: Document) -> list[list[str]]:
    """Returns a header and a row for each span, with a column for each key that a span has."""
    spans, parents = nested_spans(document)
    texts = [" … ".join(document.surface(*piece) for piece in span.pieces) for span in spans]
    attributes = [format_attributes(span) for span in spans]
    keys = list(dict.fromkeys(key for of_span in attributes for key in of_span))
    table = [["text", "type", "inside", "score", *keys]]
    for span, text, parent, of_span in zip(spans, texts, parents, attributes, strict=True):
        inside = "" if parent is None else texts[parent]
        score = "" if span.score is None else f"{span.score:.2f}"
        table.append([text, span.type, inside, score, *(of_span.get(key, "") for key in keys)])
    return table


class _InMemory(Target):
    def __init__(self) -> None:
        super().__init__(None)
        self.stream = io.StringIO()

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        yield self.stream


def _read_asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
