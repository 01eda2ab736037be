"""What the six-column and CoNLL-U files share: a row a token, with its head and its label.

`Comp3` marks each component of a compound of three, and `CompNo` a plain word. The last row is the
Global token. Where the rows' arcs are not those of the compounds' trees, the trees are repaired,
with a notice, and `extra["arcs"]` keeps the file's `[head, label]` for each token, with heads
counted from 0 as in `structures.arcs`.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from nested_structs.errors import InputError, Location
from nested_structs.files import Line
from nested_structs.formats.source import Source
from nested_structs.formats.tables.grid import Splitter, find_splitter, split_plainly
from nested_structs.structures import Compound, Document, Notice
from nested_structs.structures.arcs import (
    COMPOUND_ROOT,
    GLOBAL_ROOT,
    NO_RELATION,
    Arc,
    repair_tree,
    to_arcs,
)
from nested_structs.structures.brackets import write_hyphenated_text
from nested_structs.structures.compounds import check_compound
from nested_structs.structures.mentions import check_sentence_length

GLOBAL_FORM = "DUMMY"
PLAIN_WORD = "CompNo"
EMPTY = "_"
MARK = re.compile(r"Comp(?:No|([0-9]{1,6}))", re.IGNORECASE)

_TITLE_ROWS = 4
_NUMBER = re.compile(r"[0-9]{1,9}")
_RANGE_OR_EMPTY_NODE = re.compile(r"[0-9]+[-.][1-9][0-9]*")
_ROW_OR_COMMENT = re.compile(r'\s*"?[0-9#]')
_SAMPLE_LINES = 100
_SEPARATORS = ' ,;"\t'
_FIXED_LABELS = {label.lower(): label for label in (COMPOUND_ROOT, NO_RELATION, GLOBAL_ROOT)}


class Row(NamedTuple):
    form: str
    mark: str
    head: str
    label: str
    location: Location


@dataclass
class Block:
    """The lines of one sentence: its `# key = value` comments, and its tokens' cells."""

    location: Location
    comments: dict[str, str] = field(default_factory=dict)
    rows: list[tuple[list[str], Location]] = field(default_factory=list)


def find_rows(source: Source, columns: int, fits: Callable[[list[str]], object]) -> Splitter | None:
    """How to split lines so that most of the first ones are rows that have an id and `fit`."""
    lines = [line for line in source.head_lines[:_SAMPLE_LINES] if _is_content(line)]
    if not any(line.lstrip(' "')[:1] == "1" for line in lines):
        return None

    def has_rows(split: Splitter) -> bool:
        rows = [_cells(line, split, columns) for line in lines]
        good = [r for r in rows if len(r) == columns and r[0][:1].isdigit() and fits(r)]
        return 2 * len(good) >= len(rows)

    return find_splitter(source, has_rows)


def _is_content(line: str) -> bool:
    return bool(line.strip(_SEPARATORS)) and not line.startswith("#")


def _cells(line: str, split: Splitter, columns: int) -> list[str]:
    cells = split(line.strip())
    return cells if len(cells) == columns or split is not split_plainly else line.split()


def read_blocks(
    source: Source, columns: int, split: Splitter | None, parse: Callable[[Block], Document]
) -> Iterator[Document | InputError]:
    """`parse` of each sentence, with an error in the place of a bad one."""
    notices: list[Notice] = []
    doc_id = None
    for block in _blocks(_below_title(source, notices), split or split_plainly, columns):
        if block.comments.keys() & {"newdoc", "newdoc id"}:
            doc_id = block.comments.get("newdoc id")
        try:
            document = parse(_check_block(block, columns))
        except InputError as error:
            yield error
        else:
            document.doc_id = block.comments.get("doc_id", doc_id)
            document.notices += notices
            notices.clear()
            yield document


def _below_title(source: Source, notices: list[Notice]) -> Iterator[Line]:
    """The file's lines, less any title or heading above its first row."""
    lines = source.lines()
    for line, location in lines:
        if _ROW_OR_COMMENT.match(line) or len(notices) == _TITLE_ROWS:
            yield line, location
            break
        if line.strip():
            notices.append(Notice("ignored", f"the heading {line[:60]!r} is not read", location))
    yield from lines


def _blocks(lines: Iterator[Line], split: Splitter, columns: int) -> Iterator[Block]:
    """A sentence starts at id 1, or at a comment after a blank line. Other blank lines stray."""
    block = None
    has_words = after_blank = False
    for line, location in lines:
        if not line.strip().strip(_SEPARATORS):
            after_blank = True
            continue
        is_comment = line.lstrip().startswith("#")
        cells = ["#"] if is_comment else _cells(line, split, columns) or [""]
        first = cells[0]
        starts = first.partition("-")[0] == "1" or (after_blank and first.startswith(("#", "0.")))
        if block and has_words and starts:
            yield block
            block, has_words = None, False
        block, after_blank = block or Block(location), False
        if is_comment:
            key, _, value = line.lstrip()[1:].partition("=")
            block.comments[key.strip()] = value.strip()
        else:
            block.rows.append((cells, location))
            check_sentence_length(len(block.rows), location)
            has_words = has_words or not _RANGE_OR_EMPTY_NODE.fullmatch(first)
    if block and block.rows:
        yield block


def _check_block(block: Block, columns: int) -> Block:
    """The block with only the rows of words."""
    rows: list[tuple[list[str], Location]] = []
    for cells, location in block.rows:
        if len(cells) != columns:
            raise InputError(f"a row needs {columns} columns, not {len(cells)}", location)
        if not cells[1]:
            raise InputError("the row has no word", location)
        if cells[0] == str(len(rows) + 1):
            rows.append((cells, location))
        elif not _RANGE_OR_EMPTY_NODE.fullmatch(cells[0]):
            message = f"the id should be {len(rows) + 1}, not {cells[0]!r}; is a row missing?"
            raise InputError(message, location)
    if not rows:
        raise InputError("the sentence has no row with the id 1", block.location)
    return Block(block.location, block.comments, rows)


def compound_document(rows: Sequence[Row], location: Location) -> Document:
    """The document of a sentence's rows. Its text joins components with hyphens."""
    last = rows[-1]
    if last.form == GLOBAL_FORM or (last.head == "0" and last.label.lower() == GLOBAL_ROOT):
        rows = rows[:-1]
    document = Document([row.form for row in rows], compounds=_extents(rows), location=location)
    document.text, document.offsets = write_hyphenated_text(document)
    _set_trees(document, rows)
    return document


def _extents(rows: Sequence[Row]) -> list[Compound]:
    """The unparsed compounds that the marks give."""
    sizes = []
    for row in rows:
        if not (mark := MARK.fullmatch(row.mark)):
            message = f"{row.mark!r} should be {PLAIN_WORD}, or a compound's size as in Comp3"
            raise InputError(message, row.location)
        sizes.append(max(int(mark[1] or 1), 1))
    compounds = []
    start = 0
    while start < len(rows):
        end = start + sizes[start]
        if end > len(rows) or set(sizes[start:end]) != {sizes[start]}:
            message = f"{rows[start].mark} should mark {sizes[start]} rows in a run"
            raise InputError(message, rows[start].location)
        if end - start > 1:
            compounds.append(Compound(start, end))
        start = end
    return compounds


def _set_trees(document: Document, rows: Sequence[Row]) -> None:
    arcs = [_arc(row, len(rows)) for row in rows]
    compounds = document.compounds or []
    for index, compound in enumerate(compounds):
        if any(row.head != EMPTY for row in rows[compound.start : compound.end]):
            compounds[index] = repair_tree(arcs, compound.start, compound.end)
            check_compound(compounds[index], rows[compound.start].location)
    parsed = Document(document.tokens, compounds=[each for each in compounds if each.spans])
    pairs = zip(rows, arcs, to_arcs(parsed), strict=True)
    if odd := [row for row, arc, sound in pairs if arc != sound and row.head != EMPTY]:
        message = f"the arc of {odd[0].form!r} fits no tree of the compounds, and is repaired"
        document.notices.append(Notice("not a tree", message, odd[0].location))
        document.extra["arcs"] = [list(arc) for arc in arcs]


def _arc(row: Row, global_token: int) -> Arc:
    label = _FIXED_LABELS.get(row.label.lower(), row.label)
    if row.head in (EMPTY, "0"):
        return Arc(global_token, label)
    if not _NUMBER.fullmatch(row.head) or int(row.head) > global_token + 1:
        message = f"the head {row.head!r} is no id of this sentence; is the sentence cut short?"
        raise InputError(message, row.location)
    return Arc(int(row.head) - 1, label)
