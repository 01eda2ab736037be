"""One self-contained HTML page, or a fragment of one for a notebook."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from importlib.resources import files

from nested_structs.structures.document import Document
from nested_structs.viewer.drawing import EVERYTHING, Drawing, Filter, create_drawings
from nested_structs.viewer.marks import VERDICT_SIGNS
from nested_structs.viewer.markup import Palette, draw_bars, escape, list_counters
from nested_structs.viewer.tables import draw_tables
from nested_structs.viewer.trees import draw_legend, draw_sanskrit

PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; script-src {script}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Nested structures</title>
</head>
<body class="ns-page">
<main>
<h1 class="ns-unseen">Nested structures</h1>
{body}
</main>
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
    view = draw_view(records, wanted)
    body = f"<style>{read_style()}</style>\n{view}<script>{read_script()}</script>"
    if fragment:
        return f"<div>{body}</div>"
    return PAGE.format(script=hash_script(read_script()), body=body)


def draw_view(
    records: Sequence[Drawing], wanted: Filter = EVERYTHING, is_editable: bool = False
) -> str:
    """Draws records under their switches, for a page that has `read_style` and `read_script`.

    # Parameters

    records : the drawings.
    wanted : the state of the switches.
    is_editable : whether each row of the tables has a button, and the legend comes last.
    """
    marks = [mark for drawing in records for mark in drawing.marks]
    types = Counter(type_ for mark in marks for type_ in mark.types)
    types.update(dict.fromkeys(sorted(wanted.types), 0))
    # From one record to the next, a switch should keep its place.
    names = sorted(types) if is_editable else [type_ for type_, _ in types.most_common()]
    palette = Palette((type_, number) for number, type_ in enumerate(names))
    counts = Counter(counter for mark in marks for counter in list_counters(mark, palette))
    counts["missegmented"] = sum(r.is_missegmented for drawing in records for r in drawing.regions)
    controls = _draw_type_filter(counts, palette, wanted) + _draw_verdicts(counts, wanted)
    total = "1 record" if len(records) == 1 else f"{len(records):,} records"
    is_short = len(records) <= MOST_RECORDS_WITH_OPEN_TABLES
    drawn = "".join(_draw_record(drawing, palette, is_short, is_editable) for drawing in records)
    legend = draw_legend(marks, palette)
    return (
        # The last two classes keep MathJax from reading users' text as formulas.
        '<div class="nested-structs tex2jax_ignore mathjax_ignore">\n'
        '<div class="ns-controls" role="group" aria-label="Show only some types">'
        f'{controls}<span class="ns-shown" role="status">{total}</span></div>\n'
        f"{drawn + legend if is_editable else legend + drawn}</div>"
    )


def read_style() -> str:
    """Returns the style sheet of every drawing."""
    return read_asset("page.css")


def read_script() -> str:
    """Returns the one script of every page and fragment."""
    return read_asset("page.js")


def hash_script(source: str) -> str:
    """Returns the hash that lets an inline script run under a Content-Security-Policy."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def read_asset(name: str) -> str:
    """Returns the text of one of the viewer's own files."""
    return files("nested_structs.viewer").joinpath(name).read_text(encoding="utf-8")


def _draw_record(drawing: Drawing, palette: Palette, is_short: bool, is_editable: bool) -> str:
    name = " · ".join(filter(None, [drawing.doc_id, "checked" if drawing.is_checked else ""]))
    html = f'<div class="ns-name ns-title">{escape(name)}</div>' if name else ""
    if drawing.entities or not drawing.is_sanskrit:
        extent = 0, len(drawing.wording.text)
        words = draw_bars(drawing.wording, drawing.entities, extent, palette)
        html += f'<div class="ns-text" dir="auto">{words}</div>'
    if drawing.is_sanskrit:
        html += draw_sanskrit(drawing, palette)
    is_open = is_short and any(mark.attributes for mark in drawing.entities)
    html += draw_tables(drawing, palette, is_open, is_editable)
    if drawing.reason:
        html += f'<div class="ns-name">{escape(drawing.reason)}</div>'
    classes = "ns-record ns-checked" if drawing.is_checked else "ns-record"
    return f'<div class="{classes}" data-number="{drawing.number}">{html}</div>\n'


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
            f'title="Show only this type"><input type="checkbox" value="{number}" '
            f'data-type="{escape(type_)}" {state}>'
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
