"""A drawing as tables, which a screen reader can read and which have room for every key."""

from typing import NamedTuple

from nested_structs.structures import Document
from nested_structs.structures.nesting import nest_spans
from nested_structs.viewer.drawing import Answer, Drawing
from nested_structs.viewer.marks import Mark
from nested_structs.viewer.markup import Palette, escape, write_filter_keys, write_verdict


class _Row(NamedTuple):
    key: str
    cells: dict[str, str]
    filter_keys: str = ""


def draw_tables(drawing: Drawing, palette: Palette, is_open: bool, is_editable: bool) -> str:
    """Draws a table each for the spans, the cuts and the analyses that a record has.

    # Parameters

    drawing, palette : the record, and the page's types.
    is_open : whether the tables are seen before they are asked for.
    is_editable : whether each row begins with a button, whose `data-span` is its key.
    """
    printed, wording = drawing.printed or "", drawing.wording
    tables = {
        "Brackets" if drawing.is_sanskrit else "Mentions": _list_spans(drawing, palette),
        "Printed words": [
            _make_row(cut, word=printed[slice(*cut.characters)], cut=cut.lines[0])
            for cut in drawing.cuts
        ],
        "Analyses": [
            _make_row(
                a, word=wording.text[slice(*a.characters)], lemma=a.lines[0], analysis=a.lines[2]
            )
            for a in wording.analyses
        ],
    }
    html = "".join(_draw_table(title, rows, is_editable) for title, rows in tables.items() if rows)
    if not html:
        return ""
    return (
        f'<details class="ns-table" {"open" if is_open else ""}>'
        f"<summary>The same as a table</summary>{html}</details>"
    )


def _list_spans(drawing: Drawing, palette: Palette) -> list[_Row]:
    marks = {id(mark.span): mark for mark in drawing.marks}
    rows = []
    for is_gold in (False, True):  # The two sides may count other tokens.
        side = [mark.span for mark in marks.values() if mark.is_gold == is_gold]
        spans, parents = nest_spans(Document([], entities=side))
        for span, parent in zip(spans, parents, strict=True):
            mark = marks[id(span)]
            cells = {
                "text": mark.text,
                "type": write_verdict(mark, span.type),
                "inside": "" if parent is None else marks[id(spans[parent])].text,
                "name": mark.meaning.name,
                "paraphrase": mark.meaning.vigraha,
                "score": _write_score(mark, span.score),
            }
            cells |= {
                f"its {key}" if cells.get(key) else key: value
                for key, value in mark.attributes.items()
            }
            rows.append(_Row(mark.key, cells, write_filter_keys(mark, palette)))
    return rows


def _make_row(answer: Answer, **cells: str) -> _Row:
    source = "person" if answer.is_by_person else ""
    return _Row(answer.key, cells | {"score": _write_score(answer, answer.score), "source": source})


def _write_score(answer: Mark | Answer, score: object) -> str:
    if not isinstance(score, int | float):
        return ""
    return f"{score:.2f}, doubtful" if answer.is_doubtful else f"{score:.2f}"


def _draw_table(title: str, rows: list[_Row], is_editable: bool) -> str:
    """Draws the columns that some row fills."""
    filled = {name for row in rows for name, cell in row.cells.items() if cell}
    names = [name for name in dict.fromkeys(n for row in rows for n in row.cells) if name in filled]
    header = "".join(f"<th>{escape(name)}</th>" for name in names)
    html = [f"<tr>{header}</tr>"]
    for row in rows:
        first, *rest = (escape(row.cells.get(name, "")) for name in names)
        if is_editable:
            first = f'<button type="button" data-span="{row.key}">{first}</button>'
        cells = "".join(f"<td>{cell}</td>" for cell in (first, *rest))
        html.append(f"<tr {row.filter_keys}>{cells}</tr>")
    return (
        f'<div class="ns-scroller" tabindex="0" role="group" aria-label="{title}">'
        f'<table><caption class="ns-unseen">{title}</caption>{"".join(html)}</table></div>'
    )
