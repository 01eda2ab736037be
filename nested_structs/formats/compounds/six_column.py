"""The six-column files of DepNeCTI's authors: id, form, `CompN` or `CompNo`, `_`, head, label."""

from nested_structs.formats.compounds.arc_rows import (
    MARK,
    Block,
    Row,
    compound_document,
    find_rows,
    read_blocks,
)
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.tables.grid import Splitter
from nested_structs.structures import Document

COLUMNS = 6


def _splitter(source: Source) -> Splitter | None:
    return find_rows(source, COLUMNS, lambda row: MARK.fullmatch(row[2]))


def _parse(block: Block) -> Document:
    rows = [Row(form, mark, head, label, at) for (_, form, mark, _, head, label), at in block.rows]
    return compound_document(rows, block.location)


register_format(
    Format(
        name="six-column",
        description="NeCTIS arcs in six columns",
        detect=lambda source: _splitter(source) is not None,
        read=lambda source: read_blocks(source, COLUMNS, _splitter(source), _parse),
    )
)
