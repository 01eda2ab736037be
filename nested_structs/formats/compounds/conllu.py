"""CoNLL-U, with compounds as DepNeCTI's authors write them.

UPOS holds `CompN` or `CompNo`, and DEPREL the paper's label. Where that label does not give the
tree, we add the lossless one to MISC, as in `Link=+Di`. Analyses fill LEMMA, UPOS and FEATS, and
the mark of the compound then moves to MISC, as in `Compound=Comp2`. An ordinary treebank gives its
words, their tags and their analyses, and says nothing of compounds.
"""

import re
from collections.abc import Iterable, Iterator

from nested_structs.errors import InputError, Location
from nested_structs.formats.compounds.arc_rows import (
    EMPTY,
    GLOBAL_FORM,
    MARK,
    PLAIN_WORD,
    Block,
    Row,
    compound_document,
    find_rows,
    read_blocks,
)
from nested_structs.formats.registry import Format, register_format
from nested_structs.formats.source import Source
from nested_structs.formats.tables.grid import Splitter
from nested_structs.formats.target import Target
from nested_structs.structures import Analysis, Document
from nested_structs.structures.arcs import COMPOUND_ROOT, GLOBAL_ROOT, NO_RELATION, to_arcs
from nested_structs.structures.brackets import write_hyphenated_text
from nested_structs.structures.compounds import check_compound, parse_link
from nested_structs.text.tokens import align

COLUMNS = 10
_FORM, _LEMMA, _UPOS, _XPOS, _FEATS, _HEAD, _DEPREL, _MISC = 1, 2, 3, 4, 5, 6, 7, 9

_RESERVED = {label.lower() for label in (COMPOUND_ROOT, GLOBAL_ROOT, NO_RELATION, EMPTY)}
_GLUED_MARK = re.compile(r"(?<=.)_C(?:N|[0-9]+)\Z")
_LINK = re.compile(r"(?:^|\|)Link=([^|]+)")
_MOVED_MARK = re.compile(r"(?:^|\|)Compound=(Comp\w+)")
_GUESSED = "Guessed=Yes"
_LINE_BREAK = re.compile(r"[\r\n]")
_CELL = re.compile(r"\S(?:[^\t\r\n]*\S)?")


def _splitter(source: Source) -> Splitter | None:
    return find_rows(
        source, COLUMNS, lambda row: EMPTY in row and (row[_HEAD] == EMPTY or row[_HEAD].isdigit())
    )


def _parse(block: Block) -> Document:
    if any(MARK.fullmatch(_mark(cells)) for cells, _ in block.rows):
        document = compound_document(_rows(block), block.location)
    else:
        document = Document([cells[_FORM] for cells, _ in block.rows], location=block.location)
    tags = [_tag(cells) for cells, _ in block.rows[: len(document.tokens)]]
    document.pos = tags if set(tags) - {EMPTY} else None
    document.analyses = _read_analyses([cells for cells, _ in block.rows[: len(document.tokens)]])
    document.script = block.comments.get("script")
    if "sent_id" in block.comments:
        document.extra["sent_id"] = block.comments["sent_id"]
    if (text := block.comments.get("text")) is not None:
        try:
            document.text, document.offsets = text, align(document.tokens, text)
        except InputError:  # Sandhi and contractions make words that are no pieces of the text.
            document.extra["original_text"] = text
    return document


def _rows(block: Block) -> list[Row]:
    rows = [Row(c[_FORM], _mark(c), c[_HEAD], _label(c), location) for c, location in block.rows]
    glued = all(_GLUED_MARK.search(row.form) or row.form == GLOBAL_FORM for row in rows)
    if glued and "text" not in block.comments:
        return [row._replace(form=_GLUED_MARK.sub("", row.form)) for row in rows]
    return rows


def _mark(cells: list[str]) -> str:
    moved = _MOVED_MARK.search(cells[_MISC])
    return moved[1] if moved else cells[_UPOS]


def _read_analyses(rows: list[list[str]]) -> list[Analysis] | None:
    """Returns the words' analyses, unless they have no lemmas, or marks in the place of UPOS."""
    if all(cells[_LEMMA] == EMPTY for cells in rows) or any(MARK.fullmatch(c[_UPOS]) for c in rows):
        return None
    return [
        Analysis(
            "" if cells[_LEMMA] == EMPTY else cells[_LEMMA],
            cells[_UPOS].strip(EMPTY),
            cells[_FEATS].strip(EMPTY),
            guessed=_GUESSED in cells[_MISC].split("|"),
        )
        for cells in rows
    ]


def _label(cells: list[str]) -> str:
    """The lossless label, unless DEPREL has been edited since it was written."""
    link = _LINK.search(cells[_MISC])
    return link[1] if link and parse_link(link[1]).type == cells[_DEPREL] else cells[_DEPREL]


def _tag(cells: list[str]) -> str:
    return cells[_XPOS] if cells[_XPOS] != EMPTY or MARK.fullmatch(_mark(cells)) else cells[_UPOS]


def _write(documents: Iterable[Document], target: Target) -> None:
    with target.open() as stream:
        for document in documents:
            if not document.tokens and document.compounds is None:
                target.lose("empty records")
                continue
            lines = [*_comments(document, target), *_token_lines(document)]
            stream.write("\n".join(lines) + "\n\n")


def _comments(document: Document, target: Target) -> Iterator[str]:
    text = write_hyphenated_text(document)[0] if document.text is None else document.text
    for key, value in (("doc_id", document.doc_id), ("script", document.script), ("text", text)):
        if value is not None:
            line = _LINE_BREAK.sub(" ", value).strip()
            target.lose("records' line breaks and outer spaces", line != value)
            yield f"# {key} = {line}"


def _token_lines(document: Document) -> Iterator[str]:
    rows = [[str(index), form, *[EMPTY] * 8] for index, form in enumerate(document.tokens, 1)]
    for row, tag in zip(rows, document.pos or (), strict=False):
        row[_XPOS] = tag
    if document.compounds is not None:
        _add_compounds(document, rows)
    for row, analysis in zip(rows, document.analyses or (), strict=False):
        _add_analysis(analysis, row)
    for row in rows:
        _check_cells(row, document.location)
        yield "\t".join(row)


def _add_compounds(document: Document, rows: list[list[str]]) -> None:
    compounds = document.compounds or []
    for compound in compounds:
        check_compound(compound, document.location)
        for label in (span.type for span in compound.spans if span.type.lower() in _RESERVED):
            message = f"CoNLL-U cannot hold the label {label!r}, which has another meaning there"
            raise InputError(message, document.location)
    parsed = Document(document.tokens, compounds=[each for each in compounds if each.spans])
    for row, (head, link) in zip(rows, to_arcs(parsed), strict=True):
        label = parse_link(link).type
        row[_UPOS], row[_HEAD], row[_DEPREL] = PLAIN_WORD, str(head + 1), label
        row[_MISC] = EMPTY if link == label else f"Link={link}"
    for compound in compounds:
        for row in rows[compound.start : compound.end]:
            row[_UPOS] = f"Comp{compound.end - compound.start}"
            if not compound.spans:
                row[_HEAD] = row[_DEPREL] = EMPTY
    last = [str(len(rows) + 1), GLOBAL_FORM, *[EMPTY] * 8]
    last[_UPOS], last[_HEAD], last[_DEPREL] = PLAIN_WORD, "0", GLOBAL_ROOT
    rows.append(last)


def _add_analysis(analysis: Analysis, row: list[str]) -> None:
    notes = [] if row[_UPOS] == EMPTY else [f"Compound={row[_UPOS]}"]
    notes += [_GUESSED] * analysis.guessed + [row[_MISC]] * (row[_MISC] != EMPTY)
    cells = analysis.lemma, analysis.upos, analysis.feats, "|".join(notes)
    row[_LEMMA], row[_UPOS], row[_FEATS], row[_MISC] = (cell or EMPTY for cell in cells)


def _check_cells(row: list[str], location: Location | None) -> None:
    for cell in row[_FORM : _FEATS + 1]:
        if not _CELL.fullmatch(cell):
            message = f"CoNLL-U cannot hold {cell!r}: it is empty, or has a tab or an outer space"
            raise InputError(message, location)


register_format(
    Format(
        name="conllu",
        description="CoNLL-U, with compounds as arcs",
        detect=lambda source: _splitter(source) is not None,
        read=lambda source: read_blocks(source, COLUMNS, _splitter(source), _parse),
        write=_write,
        holds=("compounds", "text", "pos", "analyses", "doc_id", "script"),
    )
)
