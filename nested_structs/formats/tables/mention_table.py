"""Documents as a table with a row a mention, or a bracket of a compound."""

import json
import pickle
import tempfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

from nested_structs.formats.tables.columns import to_json_value
from nested_structs.structures import Document, Span
from nested_structs.structures.nesting import nest_spans
from nested_structs.structures.sections import sections_of
from nested_structs.structures.verses import VERSE, find_verse
from nested_structs.text.sanskrit.labels import LABELS
from nested_structs.text.sentences import split_sentences
from nested_structs.text.tokens import compute_joined_offsets

HOLDS = (
    "entities",
    "discontinuous",
    "compounds",
    "text",
    "sentences",
    "doc_id",
    "scores",
    "extra",
    "span_extra",
)
MAX_KEYS = 1_000
MAX_RECORD_VALUE_CHARACTERS = 10_000
NUMBER_COLUMNS: dict[str, type] = {"start_char": int, "end_char": int, "score": float, "depth": int}

_BATCH_ROWS = 2_000
_LARGEST_EXACT_INTEGER = 2**53
_to_json = json.JSONEncoder(ensure_ascii=False, default=to_json_value).encode

Cell = str | int | float | bool | None


class MentionRow(NamedTuple):
    """The columns that every mention has. `char_pieces` and `attributes` are JSON."""

    doc_id: str
    start_char: int | None
    end_char: int | None
    type: str
    text: str
    score: float | None
    depth: int
    parent: str | None
    sentence: str
    identifier: str | None
    concept: str | None
    source: str | None
    char_pieces: str | None
    section: str | None
    heading: str | None
    attributes: str | None


_FIXED_COLUMNS = MentionRow._fields[:-1]


def mention_rows(documents: Iterable[Document]) -> Iterator[MentionRow]:
    """Yields a row for each mention. A document without a `doc_id` goes by its number, from 1."""
    for number, document in enumerate(documents, 1):
        for cells, keys in _describe_mentions(document, number):
            yield MentionRow._make([*cells, _to_cell(keys or None)])


class MentionTable:
    """The rows of `mention_rows`, with a column for each further key of a mention or a record.

    The last record may bring a new column, so the rows wait in the temporary file `spool`.
    """

    def __init__(self, spool: IO[bytes]) -> None:
        self.size = 0
        self.losses: Counter[str] = Counter()
        self._spool = spool
        self._batches = 0
        self._batch: list[tuple[list[Cell], dict[str, Cell], dict[str, Cell]]] = []
        self._records = 0
        self._mention_keys: dict[str, set[type]] = {}
        self._record_keys: dict[str, set[type]] = {}

    def add(self, document: Document) -> None:
        """Adds a row for each mention of a document."""
        self._records += 1
        mentions = list(_describe_mentions(document, self._records))
        if not mentions:
            return
        record = self._to_cells(self._select_record_keys(document), self._record_keys)
        for cells, keys in mentions:
            self._batch.append((cells, self._to_cells(keys, self._mention_keys), record))
        self.size += len(mentions)
        if len(self._batch) >= _BATCH_ROWS:
            pickle.dump(self._batch, self._spool)
            self._batch = []
            self._batches += 1

    @property
    def columns(self) -> dict[str, type]:
        """Each column's name, and the type of its cells other than `None`."""
        columns = {name: NUMBER_COLUMNS.get(name, str) for name in _FIXED_COLUMNS}
        for prefix, keys in (("mention_", self._mention_keys), ("record_", self._record_keys)):
            for key, types in keys.items():
                name = escape_surrogates(key)
                while name in columns:
                    name = prefix + name
                columns[name] = _find_common_type(types)
        return columns

    def rows(self) -> Iterator[list[Cell]]:
        """Yields the rows, once every document has been added."""
        types = [*self._mention_keys.values(), *self._record_keys.values()]
        mixed = [
            index
            for index, found in enumerate(types, len(_FIXED_COLUMNS))
            if len(found) > 1 and _find_common_type(found) is str
        ]
        self._spool.seek(0)
        for number in range(self._batches + 1):
            batch = pickle.load(self._spool) if number < self._batches else self._batch
            for cells, mention, record in batch:
                row = [
                    *cells,
                    *map(mention.get, self._mention_keys),
                    *map(record.get, self._record_keys),
                ]
                for index in mixed:
                    if not isinstance(row[index], str | None):
                        row[index] = _to_json(row[index])
                yield row

    def _select_record_keys(self, document: Document) -> dict[str, Cell]:
        """Returns the user's keys, less those that have a column or are too long to repeat."""
        shown = ("doc_id", "sections") if sections_of(document) else ("doc_id",)
        keys = {}
        for key, value in document.extra.items():
            if key in shown or (
                key == VERSE and document.compounds and value == find_verse(document)
            ):
                continue
            cell = _to_cell(_join_headings(value) if key == "mesh" else value)
            if isinstance(cell, str) and len(cell) > MAX_RECORD_VALUE_CHARACTERS:
                limit = f"{MAX_RECORD_VALUE_CHARACTERS:,}"
                self.losses[f"records' values of over {limit} characters"] += 1
            else:
                keys[key] = cell
        return keys

    def _to_cells(self, keys: Mapping[str, Any], known: dict[str, set[type]]) -> dict[str, Cell]:
        """Returns the cells of `keys`, and notes each one's column and type in `known`."""
        cells: dict[str, Cell] = {}
        for key, value in keys.items():
            if key not in known and len(known) == MAX_KEYS:
                self.losses[f"values of keys after the first {MAX_KEYS:,}"] += 1
                continue
            types = known.setdefault(key, set())
            if (cell := _to_cell(value)) is not None:
                cells[key] = cell
                types.add(type(cell))
        return cells


@contextmanager
def open_mention_table(documents: Iterable[Document] = ()) -> Iterator[MentionTable]:
    """Reads `documents` into a table, whose rows can be read until the block ends."""
    with tempfile.TemporaryFile() as spool:
        table = MentionTable(spool)
        for document in documents:
            table.add(document)
        yield table


def escape_surrogates(cell: Any) -> Any:
    """Replaces half a surrogate pair, which JSON can hold and UTF-8 cannot, with its escape."""
    if isinstance(cell, str) and not cell.isascii():
        return cell.encode(errors="backslashreplace").decode()
    return cell


def _describe_mentions(
    document: Document, number: int
) -> Iterator[tuple[list[Cell], dict[str, Any]]]:
    """Yields the cells of each mention's fixed columns, and its further keys."""
    spans, parents = nest_spans(document)
    if not spans:
        return
    doc_id = escape_surrogates(str(number) if document.doc_id is None else document.doc_id)
    offsets = compute_joined_offsets(document.tokens) if document.text is None else document.offsets
    sections = sections_of(document)
    section_starts = [section.start_char for section in sections]
    edges = [0, *(end for _, end in find_sentences(document))]
    texts = [escape_surrogates(document.mention_text(span)) for span in spans]
    depths: list[int] = []
    sentences: dict[tuple[int, int], str] = {}
    for span, text, parent in zip(spans, texts, parents, strict=True):
        depths.append(0 if parent is None else depths[parent] + 1)
        first = edges[bisect_right(edges, span.start) - 1]
        last = edges[bisect_right(edges, span.end - 1)]
        if (first, last) not in sentences:
            sentences[first, last] = escape_surrogates(document.surface(first, last))
        start = end = pieces = section = heading = None
        if offsets:
            start, end = offsets[span.start][0], offsets[span.end - 1][1]
            if len(span.pieces) > 1:
                pieces = _to_json([[offsets[a][0], offsets[b - 1][1]] for a, b in span.pieces])
            index = bisect_right(section_starts, start) - 1
            if index >= 0 and start < sections[index].end_char:
                section = escape_surrogates(sections[index].name)
                heading = escape_surrogates(sections[index].heading) or None
        cells = [
            doc_id,
            start,
            end,
            escape_surrogates(span.type),
            text,
            span.score,
            depths[-1],
            None if parent is None else texts[parent],
            sentences[first, last],
            span.identifier and escape_surrogates(span.identifier),
            span.concept and escape_surrogates(span.concept),
            span.source and escape_surrogates(span.source),
            pieces,
            section,
            heading,
        ]
        yield cells, _collect_further_keys(span, document)


def _collect_further_keys(span: Span, document: Document) -> dict[str, Any]:
    keys = span.details | span.extra
    if document.compounds and not document.entities and not document.discontinuous:
        return _describe_bracket(span, document) | keys
    return keys


def _describe_bracket(span: Span, document: Document) -> dict[str, Any]:
    """A slice of the printed text hides the members that sandhi has fused, so they are given."""
    analyses, label = (document.analyses or ())[span.start : span.end], LABELS.get(span.type)
    return {
        "members": "-".join(document.tokens[span.start : span.end]),
        **({"lemmas": "-".join(analysis.lemma for analysis in analyses)} if analyses else {}),
        VERSE: find_verse(document, span.start),
        "name": label and label.name,
        "gloss": label and label.gloss,
        "vigraha": None,
    }


def find_sentences(document: Document) -> list[tuple[int, int]]:
    """Returns the token ranges of its sentences: those that a model read, or else by rule."""
    if document.sentences:
        return document.sentences
    text, offsets = document.text, document.offsets
    if text is None or offsets is None:
        text, offsets = " ".join(document.tokens), compute_joined_offsets(document.tokens)
    return split_sentences(text, offsets, starts=[s.start_char for s in sections_of(document)])


def _join_headings(mesh: Any) -> Any:
    """Returns MeSH headings on one line, the major ones starred: `Gout/drug therapy*; Humans`."""
    try:
        return "; ".join(
            "/".join([heading["name"], *heading["qualifiers"]]) + "*" * bool(heading["major"])
            for heading in mesh
        )
    except (KeyError, TypeError):  # The key is one of the user's own.
        return mesh


def _to_cell(value: Any) -> Cell:
    """Returns a value as a cell. Lists, objects and integers too long for a float become JSON."""
    if isinstance(value, list | dict) or (
        isinstance(value, int) and abs(value) > _LARGEST_EXACT_INTEGER
    ):
        return escape_surrogates(_to_json(value))
    value = to_json_value(value)
    return _to_cell(value) if isinstance(value, list | dict) else escape_surrogates(value)


def _find_common_type(types: set[type]) -> type:
    if types == {int, float}:
        return float
    return next(iter(types)) if len(types) == 1 else str
