"""What the page asks of the server. The browser keeps the records, and sends those that it needs.

A request is `{"records": [...], "keys": {...}}`, or a gzipped file. A record comes back as a row,
with its JSON as a string, since JavaScript would round a long number in it.
"""

import asyncio
import io
import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Literal, TypeVar

from fastapi import Response
from pydantic import BaseModel, ValidationError

from nested_structs.errors import InputError
from nested_structs.pipeline.steps import run_chunk, strip_labels
from nested_structs.serving.correcting.choices import list_choices
from nested_structs.serving.correcting.mentions import MentionEdit, correct_mentions
from nested_structs.serving.correcting.models import Models
from nested_structs.serving.correcting.rules import write_rules
from nested_structs.serving.correcting.sanskrit import SanskritEdit, correct_sanskrit
from nested_structs.serving.http import page_files
from nested_structs.serving.http.records import check_writable, encode, parse_json
from nested_structs.serving.http.service import Service, call_for
from nested_structs.structures import Document, DocumentOrError, Span
from nested_structs.structures.checking import PERSON, get_checked, has_labels, set_checked
from nested_structs.structures.records import from_record, to_record
from nested_structs.structures.sanskrit_words import NOT_SANSKRIT, survey_schemes
from nested_structs.text.sanskrit.scripts import script_name
from nested_structs.text.tokens import compute_joined_offsets
from nested_structs.viewer.drawing import Filter, create_drawings
from nested_structs.viewer.page import draw_view

MOST_CONCEPTS = 6
_MOST_QUOTED = 10

Row = dict[str, Any]
Keys = TypeVar("Keys", bound=BaseModel)


class _Body(BaseModel):
    records: list[Any]
    keys: dict[str, Any]


class _Analysis(BaseModel):
    scheme: str | None = None
    """That of the whole file's ASCII Sanskrit, which a few records may not tell."""


class _View(BaseModel):
    types: frozenset[str]


class _Target(BaseModel):
    key: str


class _Search(BaseModel):
    words: str
    type: str


class _Reset(BaseModel):
    """Takes the labels away, so that a record is analysed again."""

    kind: Literal["reset"]
    script: str | None = None
    """`None` keeps the record's script, and an empty string has it detected."""


class _Correction(BaseModel):
    edit: _Reset | SanskritEdit | MentionEdit
    at: int | None = None
    """Where the words of a mention's edit start in the first record, if it was made there."""


class PageRequests:
    """Answers the page's requests, each of which is named after its route."""

    def __init__(self, service: Service) -> None:
        self._batcher, self._limit = service.batcher, service.gate.max_body_bytes
        self._task, self._steps = service.pipeline.task, service.pipeline.steps
        self._models = Models(self._steps)
        self._linkers: list[Any] = [s for s in self._steps if hasattr(s, "search")]
        self.has_vocabulary = bool(self._linkers)

    async def open(self, body: bytes, query: Mapping[str, str]) -> Response:
        """Reads the file `name`, or a pasted text, as rows. Labels that it has are kept."""
        return await asyncio.to_thread(self._open, body, query.get("name"), query.get("script"))

    async def analyse(self, body: bytes) -> Response:
        """Runs the pipeline; on a record whose sandhi is undone already, the rest of it."""
        documents, keys = await call_for(body, self._read, body, _Analysis)
        for document in documents:
            document.usual_scheme = keys.scheme and script_name(keys.scheme)
        items = await self._analyse(documents)
        return await call_for(body, lambda: _answer(rows=list(map(_make_row, items))))

    async def render(self, body: bytes) -> Response:
        """Draws a record, with the switches of `types` on. It needs no model."""
        return await call_for(body, self._render, body)

    async def choices(self, body: bytes) -> Response:
        """Lists what the answer `key` of a record of Sanskrit could be."""
        documents, target = await call_for(body, self._read, body, _Target)
        document = _get_only(documents)
        work = partial(list_choices, document, target.key, self._models)
        return _answer(**asdict(await self._batcher.run(work, document)))

    async def concepts(self, body: bytes) -> Response:
        """Searches the vocabulary of a `type` for `words`."""
        _, keys = await call_for(body, self._read, body, _Search)
        return await asyncio.to_thread(self._search, keys.words, keys.type)

    async def correct(self, body: bytes) -> Response:
        """Makes an `edit` to each record. Its row is `null` where that changes nothing."""
        documents, correction = await call_for(body, self._read, body, _Correction)
        edit = correction.edit
        if isinstance(edit, MentionEdit):
            return await call_for(body, _correct_mentions, documents, edit, correction.at)
        if isinstance(edit, _Reset):
            return await call_for(body, self._reset, documents, edit.script)
        document = _get_only(documents)
        work = partial(correct_sanskrit, document, edit, self._models)
        corrected, key = await self._batcher.run(work, document)
        return _answer(rows=[_make_row(corrected) | {"corrected": True}], places=1, key=key)

    async def download(self, body: bytes, query: Mapping[str, str]) -> Response:
        """Converts JSON Lines to `format`. For `rules`, a line is a record before and after."""
        return await asyncio.to_thread(self._download, body, query.get("format", ""))

    def _read(self, body: bytes, kind: type[Keys]) -> tuple[list[Document], Keys]:
        value = parse_json(body)
        check_writable(value)
        try:
            request = _Body.model_validate(value)
            keys = kind.model_validate(request.keys)
        except ValidationError:
            raise InputError("this is no request of the page; reload it") from None
        return [from_record(record, task=self._task) for record in request.records], keys

    def _open(self, body: bytes, name: str | None, script: str | None) -> Response:
        content = page_files.unpack(body, self._limit)
        problems: list[str] = []
        if name is None:
            items = page_files.split_pasted(content.decode(errors="replace"))
        else:
            items, problems = page_files.read_upload(content, name, self._task, self._limit)
        # Some formats cannot tell a text that nobody has labelled from one without mentions.
        documents = [item for item in items if isinstance(item, Document)]
        has_mentions = any(each.mentions or get_checked(each) is not None for each in documents)
        rows = []
        for item in items if self._task == "entities" else survey_schemes(items):
            try:
                rows.append(self._make_first_row(item, script, has_mentions))
            except InputError as error:
                place = item.location if isinstance(item, Document) else None
                problems.append(f"Left out: {InputError(error.message, place)}")
        if not rows:
            raise InputError(problems[-1].removeprefix("Left out: ") if problems else "it is empty")
        return _answer(rows=rows, problems=problems)

    def _make_first_row(self, item: DocumentOrError, script: str | None, has_mentions: bool) -> Row:
        if isinstance(item, InputError):
            raise item
        check_writable(to_record(item))
        if item.text is None and self._task == "entities":  # Corrections count characters.
            item = replace(
                item, text=" ".join(item.tokens), offsets=compute_joined_offsets(item.tokens)
            )
        if script and self._task != "entities":
            item.script = item.script or script_name(script)
        if self._task == "entities":
            is_waiting = item.entities is None or not has_mentions
        else:
            is_waiting = not has_labels(item) or bool(self._models.list_missing_steps(item))
        is_checked = bool(get_checked(item)) and not is_waiting
        row = _make_row(item, is_waiting)
        is_corrected = f'"source": "{PERSON}"' in row["line"]
        return row | {"checked": is_checked, "corrected": is_corrected, "scheme": item.usual_scheme}

    async def _analyse(self, documents: list[Document]) -> list[DocumentOrError]:
        if not any(map(self._models.list_missing_steps, documents)):
            return [item async for item in self._batcher.annotate(documents)]
        items = []
        for document in documents:
            steps = self._models.list_missing_steps(document) or self._steps
            items += await self._batcher.run(partial(run_chunk, steps, [document]), document)
        return items

    def _render(self, body: bytes) -> Response:
        documents, view = self._read(body, _View)
        document = _get_only(documents)
        html = draw_view(list(create_drawings([document])), Filter(types=view.types), True)
        return _answer(html=html, offsets=document.offsets, notices=self._advise(document))

    def _advise(self, document: Document) -> list[str]:
        advice = []
        if self._task == "compounds" and document.compounds == []:
            advice.append("No compound was found: this model needs hyphens between the members.")
        if passages := document.details.get(NOT_SANSKRIT):
            quoted = _quote([document.surface(each["start"], each["end"]) for each in passages])
            advice.append(f"Left alone, as it does not seem to be Sanskrit: {quoted}.")
        return advice

    def _search(self, words: str, type_: str) -> Response:
        """Lists concepts. That which a linker would give the words alone is first, and `linked`."""
        linked = None
        found: dict[str, str | None] = {}
        for step in self._linkers if words.strip() else ():
            alone = Document([words], entities=[Span(0, 1, type_)])
            for span in (step.annotate([alone]) or [alone])[0].mentions:
                if span.identifier and not linked:
                    linked, found[span.identifier] = span.identifier, span.concept
            found |= dict(step.search(words, type_, MOST_CONCEPTS))
        concepts = [{"identifier": one, "concept": name} for one, name in found.items()]
        return _answer(concepts=concepts, linked=linked)

    def _reset(self, documents: list[Document], script: str | None) -> Response:
        rows = []
        for document in documents:
            bare = strip_labels(document, self._task)
            if script is not None:
                bare.script = script_name(script) if script else None
            rows.append(_make_row(bare, is_waiting=True))
        return _answer(rows=rows, places=len(rows))

    def _download(self, body: bytes, format: str) -> Response:
        if format not in ("rules", *page_files.SUFFIXES):
            raise InputError(f"the page has no download {format[:60]!r}")
        values = map(parse_json, io.BytesIO(page_files.unpack(body, self._limit)))
        read = partial(from_record, task=self._task)
        if format == "rules":
            content, note = _write_rules(
                (read(old), read(new)) for old, new in _check_pairs(values)
            )
        else:
            content, note = page_files.write_download(map(read, values), format), None
        return Response(content, 200, {"X-Note": json.dumps(note)}, "application/octet-stream")


def _answer(**keys: Any) -> Response:
    return Response(encode(keys), media_type="application/json")


def _quote(names: list[str]) -> str:
    quoted = ", ".join(f"“{name[:60]}”" for name in names[:_MOST_QUOTED])
    return f"{quoted} and {len(names) - _MOST_QUOTED:,} more" if names[_MOST_QUOTED:] else quoted


def _get_only(documents: list[Document]) -> Document:
    if len(documents) != 1:
        raise InputError("this request takes one record")
    return documents[0]


def _make_row(item: DocumentOrError, is_waiting: bool = False) -> Row:
    """Returns a record as the browser stores it. Whether it is checked, the browser knows."""
    if isinstance(item, InputError):
        return {"error": f"This record cannot be analysed: {item.message}."}
    set_checked(item, False)
    doubts = [] if is_waiting else next(create_drawings([item])).list_doubts()
    return {"line": encode(to_record(item)), "waiting": is_waiting, "doubts": doubts, "error": None}


def _correct_mentions(documents: list[Document], edit: MentionEdit, at: int | None) -> Response:
    results = [
        correct_mentions(document, edit, None if number else at)
        for number, document in enumerate(documents)
    ]
    rows = [_make_row(new) | {"corrected": True} if places else None for new, places in results]
    key = None
    if results and edit.new and at is not None:
        place = tuple((start + at, end + at) for start, end in edit.new.pieces)
        first = results[0][0]
        for number, span in enumerate(first.mentions):
            if first.character_pieces(span) == place and span.type == edit.new.type:
                key = f"mention:{number}"
    return _answer(rows=rows, places=sum(places for _, places in results), key=key)


def _check_pairs(values: Iterator[Any]) -> Iterator[list[Any]]:
    for value in values:
        if not isinstance(value, list) or len(value) != 2:
            raise InputError("each line must hold a record before and after its corrections")
        yield value


def _write_rules(records: Iterator[tuple[Document, Document]]) -> tuple[bytes, str | None]:
    table = io.StringIO()
    left_out = write_rules(records, table)
    note = None
    if left_out:
        note = (
            f"It has no rule for {_quote(left_out)}: a rule needs whole words without a gap, "
            "which are labelled alike wherever they stand."
        )
    elif table.getvalue().count("\n") == 1:
        note = "It has no rule, since nothing is corrected yet."
    return page_files.mark_as_utf8(table.getvalue().encode()), note
