"""The HTML of Sanskrit: a printed line, its words under their trees, and what these mean."""

from collections.abc import Iterable

from nested_structs.viewer.drawing import Drawing, Line, Region, Side, Wording
from nested_structs.viewer.marks import Mark, Meaning, Node, build_forest, look_up_meaning
from nested_structs.viewer.markup import Palette, draw_bars, draw_label, escape

MOST_IN_OPEN_LEGEND = 12


def draw_sanskrit(drawing: Drawing, palette: Palette) -> str:
    """Draws a record line by line."""
    return "".join(
        '<div class="ns-line">'
        f"{_draw_printed(drawing.printed, line, palette)}"
        f'<div class="ns-text" lang="sa">{_draw_words(drawing.wording, line, palette)}</div>'
        f"{_draw_meanings(line, palette)}</div>"
        for line in drawing.split_lines()
    )


def draw_legend(marks: Iterable[Mark], palette: Palette) -> str:
    """Lists the name and the gloss of each label that the brackets have."""
    brackets = [mark for mark in marks if mark.is_bracket]
    meanings = {type_: look_up_meaning(type_) for mark in brackets for type_ in mark.types}
    meanings |= {mark.span.type: mark.meaning for mark in brackets}
    items = [
        f"<li>{_draw_tag(type_, palette)}{_draw_gloss(meaning)}</li>"
        for type_, meaning in sorted(meanings.items())
        if meaning.name or meaning.gloss
    ]
    if not items:
        return ""
    state = "open" if len(items) <= MOST_IN_OPEN_LEGEND else ""
    return (
        f'<details class="ns-legend" {state}>'
        "<summary>Legend: X is the left part of a bracket, and Y the right</summary>"
        f"<ul>{''.join(items)}</ul></details>\n"
    )


def _draw_printed(printed: str | None, line: Line, palette: Palette) -> str:
    """Draws the printed line, with each compound underlined in its outer bracket's colour."""
    if printed is None or line.printed is None:
        return ""
    html, (position, last) = [], line.printed
    for region in line.regions:
        if region.printed and region.shown.marks:
            # Two words share the letter that fuses them.
            start, end = (min(max(edge, position), last) for edge in region.printed)
            hue = palette.hue(region.shown.marks[0].span.type)
            html.append(escape(printed[position:start]))
            html.append(f'<u style="--hue:{hue}">{escape(printed[start:end])}</u>')
            position = end
    return (
        f'<div class="ns-printed" lang="sa">{"".join(html)}{escape(printed[position:last])}</div>'
    )


def _draw_words(wording: Wording, line: Line, palette: Palette) -> str:
    html, (position, last) = [], line.words
    for region in line.regions:
        start, end = region.shown.characters
        html += [escape(wording.text[position:start]), _draw_region(region, palette)]
        position = end
    return "".join(html) + escape(wording.text[position:last])


def _draw_region(region: Region, palette: Palette) -> str:
    title = f' title="tree score {region.score:.3f}"' if region.score is not None else ""
    trees = _draw_trees(region.shown, palette)
    if region.gold is None:
        return f'<span class="ns-compound"{title}>{trees}</span>'
    gold = _draw_trees(region.gold, palette)
    classes = "ns-differs ns-missegmented" if region.is_missegmented else "ns-differs"
    return (
        f'<span class="{classes}">'
        f'<span class="ns-compound" data-side="predicted"{title}>{trees}</span>'
        f'<span class="ns-compound" data-side="gold">{gold}</span></span>'
    )


def _draw_trees(side: Side, palette: Palette) -> str:
    """Draws a side's trees. Brackets that cross make no tree, so they are drawn as bars."""
    roots = build_forest(side.marks, side.start, side.end)
    if roots is None or not side.marks:
        words = draw_bars(side.wording, side.marks, side.characters, palette)
        return f'<span class="ns-leaf">{words}</span>'
    return "".join(_draw_tree(side.wording, root, palette) for root in roots)


def _draw_tree(wording: Wording, node: Node, palette: Palette) -> str:
    if node.mark is None:
        content = f'<span class="ns-leaf">{escape(wording.surface(node.start, node.end))}</span>'
    else:
        children = "".join(_draw_tree(wording, child, palette) for child in node.children)
        label = draw_label(node.mark, palette)
        content = f'{label}<span class="ns-children">{children}</span>'
    return f'<span class="ns-node">{content}</span>'


def _draw_meanings(line: Line, palette: Palette) -> str:
    """Lists each bracket that a model has described. The legend serves for a corpus."""
    rows = []
    for region in line.regions:
        for mark in region.shown.marks:
            if mark.span.attributes.keys().isdisjoint(Meaning._fields):
                continue
            words, meaning = escape(mark.text), mark.meaning
            vigraha = f"<small> = </small>{escape(meaning.vigraha)}" if meaning.vigraha else ""
            rows.append(
                f"{_draw_tag(mark.span.type, palette)}"
                f'<span class="ns-vigraha" lang="sa">{words}{vigraha}</span>{_draw_gloss(meaning)}'
            )
    return f'<div class="ns-meanings">{"".join(rows)}</div>' if rows else ""


def _draw_tag(type_: str, palette: Palette) -> str:
    return f'<span class="ns-tag" style="--hue:{palette.hue(type_)}">{escape(type_)}</span>'


def _draw_gloss(meaning: Meaning) -> str:
    name, gloss = escape(meaning.name), escape(meaning.gloss)
    return f'<span class="ns-gloss"><i lang="sa">{name}</i> {gloss}</span>'
