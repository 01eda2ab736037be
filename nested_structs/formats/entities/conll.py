"""CoNLL columns: a token a row, with a column of tags a layer, or tags joined by pipes."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from functools import lru_cache

from nested_structs.errors import InputError, Location
from nested_structs.formats.entities import conll_tags
from nested_structs.formats.entities.conll_layout import (
    DOCUMENT_START,
    Layout,
    find_layout,
    first_layer,
    is_conll,
)
from nested_structs.formats.entities.conll_tags import Row, Tag, parse_tags
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.target import Target
from nested_structs.structures import Document, Notice, Span
from nested_structs.structures.mentions import Mention, check_sentence_length, set_token_mentions

MAX_LAYERS = 100

_DOCUMENT_ID = re.compile(r"#\s*(?:newdoc id|doc_id)\s*=\s*(.*\S)")
_COLUMN_NAMES = {"token", "tokens", "word", "words", "form"}
_RESERVED = {DOCUMENT_START: "DOCSTART", '""""': '"'}

Line = tuple[list[str], Location]


def _read(source: Source) -> Iterator[Document | InputError]:
    layout = find_layout(source)
    notices = [
        Notice("ignored", f"column {column + 1} is not read", Location(source.name))
        for column in layout.unread
    ]
    for lines, doc_id in _sentences(source, layout, notices):
        try:
            document = _document(lines, layout)
        except InputError as error:
            yield error
        else:
            document.doc_id, document.notices = doc_id, notices + document.notices
            notices.clear()
            yield document


def _sentences(
    source: Source, layout: Layout, notices: list[Notice]
) -> Iterator[tuple[list[Line], str | None]]:
    doc_id = source.stem if source.among_others else None
    sentence: list[Line] = []
    documents, at_top = 0, True
    for line, location in source.lines():
        cells = layout.split(line)
        if not cells or cells[0] == DOCUMENT_START:
            if sentence:
                yield sentence, doc_id
            sentence = []
            if cells:
                documents += 1
                doc_id = f"{source.stem}-{documents}" if source.among_others else str(documents)
        elif cells[0].startswith("#") and _is_comment(cells, layout):
            if not sentence and (match := _DOCUMENT_ID.match(line)):
                doc_id = match[1]
        elif at_top and _is_heading(line, cells, layout, "\t" in source.head):
            notices.append(Notice("ignored", f"the heading {line[:60]!r} is not read", location))
        else:
            at_top = False
            sentence.append((cells, location))
            check_sentence_length(len(sentence), sentence[0][1])
    if sentence:
        yield sentence, doc_id


def _is_comment(cells: list[str], layout: Layout) -> bool:
    """`#` opens comments, and also tokens: a token is followed by its tags."""
    column = first_layer(cells)
    return layout.token > 0 or column is None or column > layout.layers


def _is_heading(line: str, cells: list[str], layout: Layout, has_tabs: bool) -> bool:
    """A row of column names, or a title: words that are not set apart as the file's columns are."""
    names_columns = any(cell.lower() in _COLUMN_NAMES for cell in cells[: layout.token + 1])
    is_title = " " in line.strip() and ("\t" not in line.rstrip() if has_tabs else len(cells) == 1)
    return first_layer(cells) is None and (names_columns or is_title)


def _document(lines: list[Line], layout: Layout) -> Document:
    rows = [_row(cells, location, layout) for cells, location in lines]
    document = Document([cells[layout.token] for cells, _ in lines], location=lines[0][1])
    if layout.pos is not None:
        document.pos = [cells[layout.pos] for cells, _ in lines]
    mentions = []
    for run in conll_tags.decode(rows):
        location = lines[run.start][1]
        mentions.append(Mention([(run.start, run.end)], run.type, location=location))
        if not run.opened:
            message = f"{run.type} {document.surface(run.start, run.end)!r} starts without a B- tag"
            document.notices.append(Notice("unopened", message, location))
    return set_token_mentions(document, mentions)


def _row(cells: list[str], location: Location, layout: Layout) -> Row:
    if len(cells) <= layout.layers:
        message = (
            f"the row has {len(cells)} column(s), but tags start at column {layout.layers + 1}"
        )
        raise InputError(message, location)
    try:
        return _layers(*cells[layout.layers :])
    except InputError as error:
        raise InputError(error.message, location) from None


@lru_cache(maxsize=4096)
def _layers(*cells: str) -> Row:
    row: list[Tag | None] = []
    for cell in cells:
        tags = parse_tags(cell)
        if tags is None:
            raise InputError(
                f"{cell[:60]!r} is not a tag: write O, or B-, I-, E-, S-, L- or U- and a type"
            )
        row += tags
    if len(row) > MAX_LAYERS:
        raise InputError(f"the row has more than the limit of {MAX_LAYERS} layers")
    return tuple(row)


def _write(documents: Iterable[Document], target: Target) -> None:
    """Every row has as many layers as the deepest, so rows wait on disk until that is known."""
    width = 1
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="backslashreplace") as draft:
        for document in documents:
            if not document.tokens:
                target.lose("records with no tokens")
                continue
            check_sentence_length(len(document.tokens), document.location)
            target.lose_unlabelled(document)
            target.lose_cuts(document)
            tokens = [_writable(token, target) for token in document.tokens]
            distinct = dict.fromkeys(document.entities or ())
            spans = [Span(span.start, span.end, _type(span.type, target)) for span in distinct]
            layers = conll_tags.encode(spans, len(tokens))
            deepest = sum(tag.startswith("B") for layer in layers[MAX_LAYERS:] for tag in layer)
            target.lose(f"entity mentions beyond {MAX_LAYERS} layers", deepest)
            del layers[MAX_LAYERS:]
            width = max(width, len(layers))
            draft.writelines("\t".join(row) + "\n" for row in zip(tokens, *layers, strict=True))
            draft.write("\n")
        draft.seek(0)
        with target.open() as stream:
            for line in draft:
                padding = "\tO" * (width - line.count("\t")) if line != "\n" else ""
                stream.write(f"{line[:-1]}{padding}\n")


def _writable(token: str, target: Target) -> str:
    if token in _RESERVED:
        target.lose(f"{token} tokens (written as {_RESERVED[token]})")
    return target.word(_RESERVED.get(token, token))


def _type(name: str, target: Target) -> str:
    name = target.word(name)
    if "|" in name and parse_tags(f"B-{name}") != (Tag("B", name),):
        target.lose("types that would be read as several (written with _ for |)")
        return name.replace("|", "_")
    return name


register_format(
    Format(
        name="conll",
        description="CoNLL columns: a BIO, BIOES or BILOU column a layer, or tags joined by |",
        detect=is_conll,
        read=_read,
        write=_write,
    )
)
