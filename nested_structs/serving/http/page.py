"""The page at `/`, and what it shows of a result."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from string import Template
from typing import IO, Any

from nested_structs import __version__
from nested_structs.formats import Target
from nested_structs.formats.registry import get_format
from nested_structs.formats.tables.mention_table import mention_rows
from nested_structs.serving.http.card import Card
from nested_structs.serving.http.gate import Gate
from nested_structs.structures import Document
from nested_structs.structures.records import to_record
from nested_structs.text.sanskrit.scripts import SCRIPTS
from nested_structs.viewer import page as viewer
from nested_structs.viewer.markup import text

_ROMAN_SCRIPTS = ("iast", "hk", "itrans", "slp1", "wx")


def render(card: Card, gate: Gate) -> str:
    is_sanskrit = card.task != "entities"
    facts = {"Name": card.name, "Finds": ", ".join(card.types), **card.facts}
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        script=_asset("page.js"),
        name=text(card.name),
        task=text(card.task),
        title=text(card.title),
        prompt=text(card.prompt),
        language="sa" if is_sanskrit else "",
        examples="".join(
            f'<button type="button" value="{text(example)}">{text(title)}</button>'
            for title, example in card.examples.items()
        ),
        scripts="".join(f'<option value="{s}">{SCRIPTS[s]}</option>' for s in _ROMAN_SCRIPTS),
        hide_scripts="" if is_sanskrit else "hidden",
        hide_token="hidden" if gate.token is None else "",
        max_bytes=gate.max_body_bytes,
        facts="".join(f"<dt>{text(k)}</dt><dd>{text(v)}</dd>" for k, v in facts.items() if v),
        version=__version__,
    )


def headers() -> dict[str, str]:
    """The page may run its own script and the viewer's, and speak to this server alone."""
    scripts = " ".join(map(viewer.permit, (_asset("page.js"), viewer.script())))
    return {
        "Content-Security-Policy": f"default-src 'none'; script-src {scripts}; "
        "style-src 'unsafe-inline'; img-src data:; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
        "X-Content-Type-Options": "nosniff",
    }


def drawn(document: Document) -> dict[str, Any]:
    """The viewer's drawing, the rows of a table that says the same, and the files to download."""
    table, write_csv = _InMemory(), get_format("csv").write
    assert write_csv
    write_csv([document], table)
    return {
        "html": viewer.to_html([document], fragment=True),
        "rows": [[row.text, row.type, row.parent, row.score] for row in mention_rows([document])],
        "record": to_record(document),
        "csv": table.stream.getvalue(),
    }


class _InMemory(Target):
    def __init__(self) -> None:
        super().__init__(None)
        self.stream = io.StringIO()

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        yield self.stream


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
