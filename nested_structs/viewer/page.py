"""One self-contained HTML page, or a fragment of one for a notebook."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from importlib.resources import files

from nested_structs.structures.document import Document
from nested_structs.viewer.drawing import EVERYTHING, Drawing, Filter, create_drawings
from nested_structs.viewer.marks import VERDICT_SIGNS
from nested_structs.viewer.markup import (
    Palette,
    draw_bars,
    escape,
    list_counters,
    write_filter_keys,
    write_verdict,
)
from nested_structs.viewer.trees import draw_legend, draw_sanskrit

PAGE = """<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; script-src {script}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Nested structures</title>
</head>
<body class="ns-page">
{body}
</body>
</html>
"""
MOST_RECORDS_WITH_OPEN_TABLES = 20


def to_html(
    documents: Iterable[Document], gold: Iterable[Document] | None = None, fragment: bool = False
) -> str:
    """Draws the documents as a page that needs no other file.

    # Parameters

    documents : the records to draw.
    gold : the same records with their gold labels. Each span is then marked as right, or as a
        mistake of one of the kinds that `score` counts.
    fragment : whether to return a single element, for a page of your own or a notebook.
    """
    return render(list(create_drawings(documents, gold)), fragment)


def render(records: Sequence[Drawing], fragment: bool = False, wanted: Filter = EVERYTHING) -> str:
    """Returns the HTML of every record. `wanted` only sets the switches of its filters."""
    marks = [mark for drawing in records for mark in drawing.marks if mark.piece == 0]
    types = Counter(type_ for mark in marks for type_ in mark.types)
    types.update(dict.fromkeys(sorted(wanted.types), 0))
    palette = Palette((type_, number) for number, (type_, _) in enumerate(types.most_common()))
    counts = Counter(counter for mark in marks for counter in list_counters(mark, palette))
    counts["missegmented"] = sum(r.is_missegmented for drawing in records for r in drawing.regions)
    controls = _draw_type_filter(counts, palette, wanted) + _draw_verdicts(counts, wanted)
    total = "1 record" if len(records) == 1 else f"{len(records):,} records"
    is_short = len(records) <= MOST_RECORDS_WITH_OPEN_TABLES
    body = (
        # The last two classes keep MathJax from reading users' text as formulas.
        '<div class="nested-structs tex2jax_ignore mathjax_ignore">\n'
        f"<style>{_read_asset('page.css')}</style>\n"
        f'<div class="ns-controls">{controls}<span class="ns-shown">{total}</span></div>\n'
        f"{draw_legend(marks, palette)}"
        f"{''.join(_draw_record(drawing, palette, is_short) for drawing in records)}"
        f"<script>{read_script()}</script></div>"
    )
    return body if fragment else PAGE.format(script=hash_script(read_script()), body=body)


def read_script() -> str:
    """Returns the one script of every page and fragment."""
    return _read_asset("page.js")


def hash_script(source: str) -> str:
    """Returns the hash that lets an inline script run under a Content-Security-Policy."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _read_asset(name: str) -> str:
    return files("nested_structs.viewer").joinpath(name).read_text(encoding="utf-8")


def _draw_record(drawing: Drawing, palette: Palette, is_table_open: bool) -> str:
    html = f'<div class="ns-name">{escape(drawing.doc_id)}</div>' if drawing.doc_id else ""
    if drawing.entities or not drawing.is_sanskrit:
        extent = 0, len(drawing.wording.text)
        words = draw_bars(drawing.wording, drawing.entities, extent, palette)
        html += f'<div class="ns-text" dir="auto">{words}</div>'
    if drawing.is_sanskrit:
        html += draw_sanskrit(drawing, palette)
    html += _draw_table(drawing, palette, is_table_open)
    if drawing.reason:
        html += f'<div class="ns-name">{escape(drawing.reason)}</div>'
    return f'<div class="ns-record" data-number="{drawing.number}">{html}</div>\n'


def _draw_table(drawing: Drawing, palette: Palette, is_open: bool) -> str:
    """Lists the mentions that carry more than a label holds, with a column for each key."""
    attributes = {mark: mark.attributes for mark in drawing.list_mentions()}
    if not attributes:
        return ""
    keys = list(dict.fromkeys(key for of_mark in attributes.values() for key in of_mark))
    header = "".join(f"<th>{escape(key)}</th>" for key in ("text", "type", "score", *keys))
    rows = [f"<tr>{header}</tr>"]
    for mark, of_mark in attributes.items():
        score = "" if mark.span.score is None else f"{mark.span.score:.2f}"
        values = [mark.text, write_verdict(mark, mark.span.type), score]
        values += [of_mark.get(key, "") for key in keys]
        cells = "".join(f"<td>{escape(value)}</td>" for value in values)
        rows.append(f"<tr {write_filter_keys(mark, palette)}>{cells}</tr>")
    return (
        f'<details class="ns-table" {"open" if is_open else ""}>'
        f"<summary>Details of the mentions</summary><table>{''.join(rows)}</table></details>"
    )


def _draw_counter(counts: Counter[str], counter: str) -> str:
    return f'<span data-counter="{counter}">{counts[counter]:,}</span>'


def _draw_type_filter(counts: Counter[str], palette: Palette, wanted: Filter) -> str:
    """Draws a switch for each type, with its spans; or with gold, its row of `score`."""
    switches = []
    for type_, number in palette.items():
        if counts[f"gold:{number}"] or counts[f"predicted:{number}"]:
            names = ("right", "gold", "predicted")
            sums = ", ".join(f"{_draw_counter(counts, f'{n}:{number}')} {n}" for n in names)
        else:
            sums = _draw_counter(counts, f"spans:{number}")
        state = "checked" if type_ in wanted.types else ""
        switches.append(
            f'<label class="ns-type" style="--hue:{palette.hue(type_)}" '
            f'title="Show only this type"><input type="checkbox" value="{number}" {state}>'
            f"<bdi>{escape(type_)}</bdi><small>{sums}</small></label>"
        )
    return "".join(switches)


def _draw_verdicts(counts: Counter[str], wanted: Filter) -> str:
    names = {}
    if any(counts[verdict] for verdict in VERDICT_SIGNS):
        names = {verdict: f"{sign} {verdict}" for verdict, sign in VERDICT_SIGNS.items()}
    if counts["missegmented"]:
        names["missegmented"] = "missegmented"
    if not names:
        return ""
    keys = "".join(
        f'<span class="ns-key ns-is-{key}">{name}<small>{_draw_counter(counts, key)}</small></span>'
        for key, name in names.items()
    )
    switch = f'<input type="checkbox" {"checked" if wanted.errors_only else ""}>'
    return (
        f'<span class="ns-verdicts">{keys}'
        f'<label class="ns-errors-only">{switch}only errors</label></span>'
    )
