"""The HTML of Sanskrit: a printed line, its words under their trees, and what these mean."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable

from nested_structs.text.sanskrit.paraphrase import MARKS
from nested_structs.viewer.drawing import Drawing, Extent, Line, Region, Side, Wording
from nested_structs.viewer.marks import Mark, Meaning, Node, build_forest, look_up_meaning
from nested_structs.viewer.markup import (
    Palette,
    draw_bars,
    draw_label,
    escape,
    measure_label,
    write_filter_keys,
    write_state,
)

MOST_IN_OPEN_LEGEND = 12
_LABEL_MARGINS = 8
NO_PARAPHRASE = "no set paraphrase"


def draw_sanskrit(drawing: Drawing, palette: Palette) -> str:
    """Draws a record line by line."""
    return "".join(
        '<div class="ns-line">'
        f"{_draw_printed(drawing, line, palette)}"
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
    notes = explain_paraphrases({mark.meaning.vigraha for mark in brackets if _is_described(mark)})
    state = "open" if len(items) <= MOST_IN_OPEN_LEGEND else ""
    return (
        f'<details class="ns-legend" {state}>'
        "<summary>Legend: X is the left part of a bracket, and Y the right</summary>"
        f"<ul>{''.join(items)}</ul>{''.join(f'<p>{note}</p>' for note in notes)}</details>\n"
    )


def explain_paraphrases(paraphrases: Collection[str]) -> list[str]:
    """Returns a sentence on each kind of mark that these have, and on those that are empty."""
    notes = [
        f"{mark} {note}" for mark, note in MARKS.items() if any(mark in p for p in paraphrases)
    ]
    if "" in paraphrases:
        notes.append(f"A tag has {NO_PARAPHRASE} where the words to supply depend on the sense.")
    return notes


def _draw_printed(drawing: Drawing, line: Line, palette: Palette) -> str:
    """Draws the printed line word by word, with each compound underlined."""
    if drawing.printed is None or line.printed is None:
        return ""
    printed, (position, last) = drawing.printed, line.printed
    compounds = [
        (region.printed, palette.hue(region.shown.marks[0].span.type))
        for region in line.regions
        if region.printed and region.shown.marks
    ]

    def underline(position: int, last: int) -> str:
        html = []
        for extent, hue in compounds[bisect_left(compounds, position, key=lambda c: c[0][1]) :]:
            # Two words share the letter that fuses them.
            start, end = (min(max(edge, position), last) for edge in extent)
            if start == last:
                break
            if start < end:
                html.append(escape(printed[position:start]))
                html.append(f'<u style="--hue:{hue}">{escape(printed[start:end])}</u>')
                position = end
        return "".join(html) + escape(printed[position:last])

    html = []
    for cut in drawing.cuts[bisect_left(drawing.cuts, position, key=lambda c: c.characters[0]) :]:
        start, end = cut.characters
        if not position <= start < end <= last:
            break
        title = escape(_add_score(cut.lines[0], cut.score))
        html += [
            underline(position, start),
            f'<span class="ns-cut{write_state(cut)}" data-span="{cut.key}" title="{title}">',
            f"{underline(start, end)}</span>",
        ]
        position = end
    return f'<div class="ns-printed" lang="sa">{"".join(html)}{underline(position, last)}</div>'


def _add_score(words: str, score: object) -> str:
    return f"{words}\nscore {score:.3f}" if isinstance(score, int | float) else words


def _draw_words(wording: Wording, line: Line, palette: Palette) -> str:
    html, (position, last) = [], line.words
    for region in line.regions:
        start, end = region.shown.characters
        html += [_draw_plain(wording, (position, start)), _draw_region(region, palette)]
        position = end
    return "".join(html) + _draw_plain(wording, (position, last))


def _draw_plain(wording: Wording, extent: Extent) -> str:
    """Draws the words and the punctuation that have no tree."""
    html, (position, last) = [], extent
    first, end = (bisect_left(wording.offsets, (edge, 0)) for edge in extent)
    for token in range(first, end):
        html += [
            _draw_gap(wording, position, wording.offsets[token][0]),
            _draw_word(wording, token),
        ]
        position = wording.offsets[token][1]
    return "".join(html) + _draw_gap(wording, position, last)


def _draw_gap(wording: Wording, start: int, end: int) -> str:
    """Gives punctuation an empty analysis where words have one, which keeps it on their line."""
    gap = escape(wording.text[start:end])
    if not wording.analyses:
        return gap
    return re.sub(r"\S+", r'<span class="ns-word" data-lemma="">\g<0></span>', gap)


def _draw_word(wording: Wording, token: int, joint: str = "") -> str:
    """Draws a token over its analysis, which is no part of the text that is copied."""
    state, keys = "", f'data-span="token:{token}"'
    if wording.analyses:
        analysis = wording.analyses[token]
        lemma, short, full = map(escape, analysis.lines)
        title = _add_score(f"{lemma}: {full}", analysis.score)
        state = write_state(analysis)
        keys += f' data-lemma="{lemma}" data-analysis="{short}" title="{title}"'
    if joint:
        joint = f'<span class="ns-joint">{joint}</span>'
    word = escape(wording.surface(token, token + 1))
    return f'<span class="ns-word{state}" {keys}>{word}{joint}</span>'


def _draw_region(region: Region, palette: Palette) -> str:
    title = f' title="tree score {region.score:.3f}"' if region.score is not None else ""
    trees = draw_trees(region.shown, palette)
    if region.gold is None:
        return f'<span class="ns-compound"{title}>{trees}</span>'
    gold = draw_trees(region.gold, palette)
    classes = "ns-differs ns-missegmented" if region.is_missegmented else "ns-differs"
    return (
        f'<span class="{classes}">'
        f'<span class="ns-compound" data-side="predicted"{title}>{trees}</span>'
        f'<span class="ns-compound" data-side="gold">{gold}</span></span>'
    )


def draw_trees(side: Side, palette: Palette) -> str:
    """Draws a side's trees. Brackets that cross make no tree, so they are drawn as bars."""
    roots = build_forest(side.marks, side.start, side.end)
    if not side.marks:
        return f'<span class="ns-leaf">{_draw_plain(side.wording, side.characters)}</span>'
    if roots is None:
        words = draw_bars(side.wording, side.marks, side.characters, palette)
        return f'<span class="ns-leaf">{words}</span>'
    return "".join(_draw_tree(side, root, 0, palette) for root in roots)


def _draw_tree(side: Side, node: Node, rise: int, palette: Palette) -> str:
    """Draws a node whose tallest sibling is higher by `rise` brackets."""
    style = f"--rise:{rise}"
    if node.mark is None:
        joint = ""
        if node.end < side.end:
            gap = side.wording.offsets[node.start][1], side.wording.offsets[node.end][0]
            joint = " " if side.wording.text[slice(*gap)].isspace() else "-"
        content = f'<span class="ns-leaf">{_draw_word(side.wording, node.start, joint)}</span>'
    else:
        children = "".join(
            _draw_tree(side, child, node.height - child.height - 1, palette)
            for child in node.children
        )
        style += f";--least:{measure_label(node.mark) + _LABEL_MARGINS}px"
        content = f'{draw_label(node.mark, palette)}<span class="ns-children">{children}</span>'
    return f'<span class="ns-node" style="{style}">{content}</span>'


def _is_described(mark: Mark) -> bool:
    return not mark.span.attributes.keys().isdisjoint(Meaning._fields)


def _draw_meanings(line: Line, palette: Palette) -> str:
    """Lists each bracket that a model has described. The legend serves for a corpus."""
    rows = []
    for mark in filter(_is_described, (m for region in line.regions for m in region.shown.marks)):
        vigraha = f'<small lang="en"> ({NO_PARAPHRASE})</small>'
        if mark.meaning.vigraha:
            vigraha = f"<small> = </small>{escape(mark.meaning.vigraha)}"
        rows.append(
            f'<span class="ns-meaning" data-span="{mark.key}" {write_filter_keys(mark, palette)}>'
            f"{_draw_tag(mark.span.type, palette)}"
            f'<span class="ns-vigraha" lang="sa">{escape(mark.text)}{vigraha}</span>'
            f"{_draw_gloss(mark.meaning)}</span>"
        )
    return f'<div class="ns-meanings">{"".join(rows)}</div>' if rows else ""


def _draw_tag(type_: str, palette: Palette) -> str:
    return f'<span class="ns-tag" style="--hue:{palette.hue(type_)}">{escape(type_)}</span>'


def _draw_gloss(meaning: Meaning) -> str:
    name, gloss = escape(meaning.name), escape(meaning.gloss)
    return f'<span class="ns-gloss"><i lang="sa">{name}</i> {gloss}</span>'
