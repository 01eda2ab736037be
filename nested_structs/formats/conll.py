"""CoNLL columns: a token a row, with a column of tags a layer, or tags joined by pipes."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from nested_structs.errors import InputError, Location
from nested_structs.formats import conll_tags
from nested_structs.formats.conll_tags import Row, Tag
from nested_structs.formats.mentions import Mention, check_sentence_length, set_token_mentions
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.target import Target
from nested_structs.structures import Document, Notice

MAX_LAYERS = 100

_DOCUMENT_START = "-DOCSTART-"
_DOCUMENT_ID = re.compile(r"#\s*(?:newdoc id|doc_id)\s*=\s*(.*\S)")
_TAG = re.compile(r"([BIESLUM])-(.+)|O?", re.IGNORECASE)
_BETWEEN_TAGS = re.compile(r"[| ](?=[BIESLUM]-|O(?:[| ]|$))", re.IGNORECASE)
_COLUMN_NAMES = {"token", "tokens", "word", "words", "form"}
_CHUNK_TYPES = {"NP", "VP", "PP", "ADVP", "ADJP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
_ACRONYMS = {"PER", "ORG", "LOC", "GPE", "FAC", "VEH", "WEA", "MISC", "OTH", "DNA", "RNA"}
_SAMPLE_LINES = 500
_MOST = 0.7

Line = tuple[list[str], Location]


@dataclass(frozen=True)
class _Layout:
    """The columns of the token, the POS tag and the first layer."""

    token: int = 0
    pos: int | None = None
    layers: int = 1
    has_tabs: bool = False

    @property
    def unread(self) -> list[int]:
        return [column for column in range(self.token + 1, self.layers) if column != self.pos]


def _cells(line: str) -> list[str]:
    line = line.rstrip(" \t")
    if "\t" in line:
        cells = line.split("\t")
        return [cell.strip(" ") for cell in cells] if " " in line else cells
    return [cell for cell in line.split(" ") if cell] if line.strip() else []


@lru_cache(maxsize=4096)
def _tags(cell: str) -> Row | None:
    """The tags in a cell, or `None` if it holds something else."""
    tags: list[Tag | None] = []
    for part in _BETWEEN_TAGS.split(cell):
        match = _TAG.fullmatch(part.strip())
        if not match:
            return None
        tags.append(Tag(match[1].upper(), _type(match[1], match[2])) if match[1] else None)
    return tuple(tags)


def _type(prefix: str, name: str) -> str:
    """A tag that has lost its capitals, such as `b-per`, gets them back if it is a usual one."""
    return name.upper() if prefix.islower() and name.upper() in _ACRONYMS else name


def _first_layer(cells: list[str]) -> int | None:
    """The column from which a row has only tags, if it ends in one."""
    column = len(cells)
    while column > 1 and _tags(cells[column - 1]) is not None:
        column -= 1
    return column if column < len(cells) else None


def _sample(source: Source) -> list[list[str]]:
    """The first rows that are not blank, a comment or the start of a document."""
    rows = map(_cells, source.head_lines[:_SAMPLE_LINES])
    return [
        cells
        for cells in rows
        if cells and cells[0] != _DOCUMENT_START and (cells[0][:1] != "#" or _first_layer(cells))
    ]


def _detect(source: Source) -> bool:
    rows = _sample(source)
    tagged = [cells for cells in rows if _first_layer(cells) and cells[-1].count(" ") < 2]
    aligned = max(Counter(map(_first_layer, tagged)).values(), default=0)
    if "\t" in source.head:
        return aligned > len(rows) / 2
    # Prose can end in "group O" or "B-cells", so spaces need more evidence than tabs do.
    prefixes = [cells[-1][0].upper() for cells in tagged]
    outside = sum(cells[1].upper() == "O" for cells in tagged)
    has_a_mention = {"O"} < set(prefixes) or ("B", "I") in pairwise(prefixes)
    return aligned > _MOST * len(rows) and (has_a_mention or outside > 2)


def _layout(source: Source) -> _Layout:
    rows = _sample(source)
    counts = Counter(column for cells in rows if (column := _first_layer(cells)))
    layers = max(counts, key=lambda column: (counts[column], column), default=1)
    rows = [cells for cells in rows if len(cells) > layers and _first_layer(cells)]
    token = int(layers > 1 and all(cells[0].isdigit() for cells in rows))
    middle = {cells[token + 1] for cells in rows if layers > token + 1} - {"_"}
    has_pos = bool(middle) and all(cell == cell.upper() for cell in middle)
    if layers > token + 1 and _has_chunks(rows, layers):
        layers += 1
    return _Layout(token, token + 1 if has_pos else None, layers, "\t" in source.head)


def _has_chunks(rows: list[list[str]], column: int) -> bool:
    """Whether a column holds CoNLL-2003's phrase chunks, which look like a layer of entities."""
    types = {tag.type for cells in rows for tag in _tags(cells[column]) or () if tag}
    return bool(types) and types <= _CHUNK_TYPES and all(len(row) > column + 1 for row in rows)


def _read(source: Source) -> Iterator[Document | InputError]:
    layout = _layout(source)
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
            yield replace(document, doc_id=doc_id, notices=notices + document.notices)
            notices.clear()


def _sentences(
    source: Source, layout: _Layout, notices: list[Notice]
) -> Iterator[tuple[list[Line], str | None]]:
    doc_id = source.stem if source.among_others else None
    sentence: list[Line] = []
    documents, at_top = 0, True
    for line, location in source.lines():
        cells = _cells(line)
        if not cells or cells[0] == _DOCUMENT_START:
            if sentence:
                yield sentence, doc_id
            sentence = []
            if cells:
                documents += 1
                doc_id = f"{source.stem}-{documents}" if source.among_others else str(documents)
        elif line.startswith("#") and _is_comment(cells, layout):
            if not sentence and (match := _DOCUMENT_ID.match(line)):
                doc_id = match[1]
        elif at_top and _is_heading(line, cells, layout):
            notices.append(Notice("ignored", f"the heading {line[:60]!r} is not read", location))
        else:
            at_top = False
            sentence.append((cells, location))
            check_sentence_length(len(sentence), sentence[0][1])
    if sentence:
        yield sentence, doc_id


def _is_comment(cells: list[str], layout: _Layout) -> bool:
    """`#` opens comments, and also tokens: a token is followed by its tags."""
    first_layer = _first_layer(cells)
    return layout.token > 0 or first_layer is None or first_layer > layout.layers


def _is_heading(line: str, cells: list[str], layout: _Layout) -> bool:
    names_columns = any(cell.lower() in _COLUMN_NAMES for cell in cells[: layout.token + 1])
    is_title = layout.has_tabs and "\t" not in line.rstrip() and " " in line.strip()
    return _first_layer(cells) is None and (names_columns or is_title)


def _document(lines: list[Line], layout: _Layout) -> Document:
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


def _row(cells: list[str], location: Location, layout: _Layout) -> Row:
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
        tags = _tags(cell)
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
            tokens = [_writable(token, target) for token in document.tokens]
            spans = [replace(span, type=target.word(span.type)) for span in document.entities or ()]
            layers = conll_tags.encode(spans, len(tokens))
            width = max(width, len(layers))
            draft.writelines("\t".join(row) + "\n" for row in zip(tokens, *layers, strict=True))
            draft.write("\n")
        draft.seek(0)
        with target.open() as stream:
            for line in draft:
                padding = "\tO" * (width - line.count("\t")) if line != "\n" else ""
                stream.write(f"{line[:-1]}{padding}\n")


def _writable(token: str, target: Target) -> str:
    if token == _DOCUMENT_START:
        target.lose(f"{_DOCUMENT_START} tokens (written without hyphens)")
        return token.strip("-")
    return target.word(token)


register_format(
    Format(
        name="conll",
        description="CoNLL columns: a BIO, BIOES or BILOU column a layer, or tags joined by |",
        detect=_detect,
        read=_read,
        write=_write,
    )
)
