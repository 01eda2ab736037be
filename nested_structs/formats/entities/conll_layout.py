"""Tell, from the first rows of a CoNLL file, how it separates columns and what they hold."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from nested_structs.formats.entities.conll_tags import parse_tags
from nested_structs.formats.source import Source
from nested_structs.formats.tables.grid import Splitter, find_splitter, split_plainly

DOCUMENT_START = "-DOCSTART-"

_CHUNK_TYPES = {"NP", "VP", "PP", "ADVP", "ADJP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}
_SAMPLE_LINES = 500
_MOST = 0.7

Cells = list[str]


@dataclass(frozen=True)
class Layout:
    """How to split a row, and the columns of the token, the POS tag and the first layer."""

    split: Splitter
    token: int
    pos: int | None
    layers: int

    @property
    def unread(self) -> list[int]:
        return [column for column in range(self.token + 1, self.layers) if column != self.pos]


def is_conll(source: Source) -> bool:
    return not source.text_fields and _splitter(source) is not None


def find_layout(source: Source) -> Layout:
    split = _splitter(source) or split_plainly
    rows = _sample(source, split)
    counts = Counter(column for cells in rows if (column := first_layer(cells)))
    layers = max(counts, key=lambda column: (counts[column], column), default=1)
    rows = [cells for cells in rows if len(cells) > layers and first_layer(cells)]
    token = int(layers > 1 and all(cells[0].isdigit() for cells in rows))
    middle = {cells[token + 1] for cells in rows if layers > token + 1} - {"_"}
    has_pos = bool(middle) and all(cell == cell.upper() for cell in middle)
    if layers > token + 1 and _has_chunks(rows, layers):
        layers += 1
    return Layout(split, token, token + 1 if has_pos else None, layers)


def first_layer(cells: Cells) -> int | None:
    """The column from which a row has only tags, if it ends in one."""
    column = len(cells)
    while column > 1 and parse_tags(cells[column - 1]) is not None:
        column -= 1
    return column if column < len(cells) else None


def _splitter(source: Source) -> Splitter | None:
    """The first way to split rows that gives tokens and tags."""
    has_tabs = "\t" in source.head
    if has_tabs and " " in source.head and _has_spaces_between_tags(_sample(source, split_plainly)):
        return str.split if _fits(_sample(source, str.split), has_tabs) else None
    return find_splitter(source, lambda split: _fits(_sample(source, split), has_tabs))


def _has_spaces_between_tags(rows: list[Cells]) -> bool:
    """Whether a cell cannot be one tag with a space in its type: `I-ORG B-GPE` below `B-ORG`."""
    for above, tags in pairwise([["O"], *(cells[-1].split() or ["O"] for cells in rows)]):
        if len(tags) > 1 and all(map(parse_tags, tags)):
            goes_on = tags[0][0] == "I" and tags[0][1:] == above[0][1:]
            if tags[0] == "O" or (goes_on and tags[1:] != above[1:]):
                return True
    return False


def _sample(source: Source, split: Splitter) -> list[Cells]:
    """The first rows that are not blank, a comment or the start of a document."""
    return [
        cells
        for cells in map(split, source.head_lines[:_SAMPLE_LINES])
        if cells and cells[0] != DOCUMENT_START and (cells[0][:1] != "#" or first_layer(cells))
    ]


def _fits(rows: list[Cells], has_tabs: bool) -> bool:
    """Prose can end in "group O" or "B-cells", and a table of texts or terms has such cells."""
    tagged = [(cells, column) for cells in rows if (column := first_layer(cells)) and cells[0]]
    words = [column for cells, column in tagged if " ".join(cells[:column]).count(" ") < column + 1]
    if max(Counter(words).values(), default=0) <= (0.5 if has_tabs else _MOST) * len(rows):
        return False
    tags = [cell for cells, column in tagged for cell in cells[column:]]
    prefixes = [tag[:1].upper() for tag in tags]
    goes_on = any(
        below[0] in "IELM" and above[1:] == below[1:]
        for above, below in pairwise(cells[column] for cells, column in tagged)
        if above and below
    )
    if has_tabs:
        return "O" in prefixes or goes_on or not any(" " in tag for tag in tags)
    has_a_mention = {"O"} < set(prefixes) or ("B", "I") in pairwise(prefixes)
    return has_a_mention or sum(cells[1].upper() == "O" for cells, _ in tagged) > 2


def _has_chunks(rows: list[Cells], column: int) -> bool:
    """Whether a column holds CoNLL-2003's phrase chunks, which look like a layer of entities."""
    types = {tag.type for cells in rows for tag in parse_tags(cells[column]) or () if tag}
    return bool(types) and types <= _CHUNK_TYPES and all(len(row) > column + 1 for row in rows)
