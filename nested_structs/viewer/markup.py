"""The HTML of one record: bars under the running text, and trees above compounds.

A bar is an inline element lowered beneath the line, with its words raised back again. The browser
therefore wraps, shapes and orders the text as it would without the bars, and they follow it.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from itertools import count, pairwise

from nested_structs.text.display import cell_width
from nested_structs.viewer.drawing import STATUS_SIGNS, Drawing, Mark, Node, Region, forest

GOLDEN_ANGLE = 137.5
FIRST_HUE = 250

# Estimates in pixels, for the font sizes of page.css: generous for labels, mean for words.
LABEL_LETTER, LABEL_PADDING = 6.7, 8
NARROW_LETTER, WIDE_LETTER, OTHER_LETTER = 4.8, 10.0, 8.5
LONGEST_UNWRAPPED = 18


class Palette(dict[str, int]):
    """Each type's number. Successive numbers get hues that lie far apart."""

    def hue(self, type_: str) -> int:
        return round(FIRST_HUE + self[type_] * GOLDEN_ANGLE) % 360


def record(drawing: Drawing, palette: Palette) -> str:
    paragraphs = []
    if drawing.entities or not drawing.regions:
        paragraphs.append(_bars(drawing, drawing.entities, 0, len(drawing.text), palette))
    if drawing.regions:
        paragraphs.append(_sentence_with_trees(drawing, palette))
    name = f'<div class="ns-name">{text(drawing.doc_id)}</div>' if drawing.doc_id else ""
    body = "".join(f'<div class="ns-text" dir="auto">{each}</div>' for each in paragraphs)
    return f'<div class="ns-record" data-number="{drawing.number}">{name}{body}</div>\n'


def text(value: object) -> str:
    """Escapes for HTML. Half a surrogate pair, which no file can hold, becomes `?`."""
    return escape(str(value)).encode(errors="replace").decode()


def _bars(drawing: Drawing, marks: list[Mark], first: int, last: int, palette: Palette) -> str:
    """Characters `[first, last)` over their bars. A bar that crosses another is cut in parts."""
    levels = _levels(marks)
    rooms = _rooms(drawing, marks)
    extents = {mark: drawing.characters(mark.start, mark.end) for mark in marks}
    opening = defaultdict(list)
    for mark in sorted(levels, key=lambda mark: (-mark.end, -levels[mark])):
        opening[extents[mark][0]].append(mark)
    cuts = sorted({first, last, *(edge for extent in extents.values() for edge in extent)})

    html: list[str] = []
    unclosed: list[tuple[Mark, int, bool]] = []  # the mark, its tag's index, whether it begins it
    for cut, next_cut in pairwise([*cuts, last]):
        for mark in opening[cut]:
            unclosed.append((mark, len(html), True))
            html.append("")
        interrupted = []
        while any(extents[mark][1] <= cut for mark, _, _ in unclosed):
            mark, index, begins = unclosed.pop()
            ends = extents[mark][1] <= cut
            if index == len(html) - 1 and not ends:
                html.pop()
            else:
                short = extents[mark][1] - extents[mark][0] <= LONGEST_UNWRAPPED
                classes = "ns-bar" + " ns-begins" * begins + " ns-ends" * ends + " ns-short" * short
                style = f"--level:{levels[mark]};--room:{rooms[mark]}px"
                html[index] = f"<span {_attributes(mark, classes, style, palette)}><span>"
                html.append("</span></span>")
                begins = False
            if not ends:
                interrupted.append((mark, begins))
        for mark, begins in reversed(interrupted):
            unclosed.append((mark, len(html), begins))
            html.append("")
        html.append(text(drawing.text[cut:next_cut]))
    return "".join(html)


def _levels(marks: list[Mark]) -> dict[Mark, int]:
    """Each bar's row: below all that it contains, and clear of all that it crosses."""
    levels: dict[Mark, int] = {}
    over_token: dict[int, list[Mark]] = defaultdict(list)
    for mark in sorted(marks, key=lambda mark: mark.end - mark.start):
        tokens = range(mark.start, mark.end)
        others = {other for token in tokens for other in over_token[token]}
        lowest = 1 + max((levels[other] for other in others if mark.contains(other)), default=0)
        taken = {levels[other] for other in others}
        levels[mark] = next(level for level in count(lowest) if level not in taken)
        for token in tokens:
            over_token[token].append(mark)
    return levels


def _rooms(drawing: Drawing, marks: list[Mark]) -> dict[Mark, int]:
    """The padding at each end that makes a bar as wide as its label."""
    rooms: dict[Mark, int] = {}
    padded: dict[int, list[Mark]] = defaultdict(list)
    for mark in sorted(marks, key=lambda mark: mark.end - mark.start):
        within = (other for token in range(mark.start, mark.end) for other in padded[token])
        width = _text_width(drawing.surface(mark.start, mark.end))
        width += sum(2 * rooms[other] for other in within if mark.contains(other))
        label_width = cell_width(_label(mark)) * LABEL_LETTER + LABEL_PADDING
        rooms[mark] = max(0, round((label_width - width) / 2))
        padded[mark.start].append(mark)
    return rooms


def _text_width(words: str) -> float:
    def letter_width(letter: str) -> float:
        if letter in "fijlrtI -.,:;'()/" or unicodedata.bidirectional(letter) == "AL":
            return NARROW_LETTER
        return WIDE_LETTER if letter.isupper() else OTHER_LETTER * cell_width(letter)

    return sum(map(letter_width, words[:100]))


def _label(mark: Mark) -> str:
    if mark.status == "mislabelled":
        return f"{mark.name} {STATUS_SIGNS[mark.status]} {mark.gold_type}"
    return f"{STATUS_SIGNS[mark.status]} {mark.name}" if mark.status else mark.name


def _details(mark: Mark) -> Iterator[str]:
    yield f"{mark.name}, tokens [{mark.start}, {mark.end})"
    if mark.status:
        yield mark.status + (f": gold has {mark.gold_type}" if mark.gold_type else "")
    scores = {"score": mark.mention.score, **mark.mention.directions}
    yield from (f"{name} {p:.3f}" for name, p in scores.items() if isinstance(p, int | float))


def _attributes(mark: Mark, classes: str, style: str, palette: Palette) -> str:
    status = f" ns-{mark.status}" if mark.status else ""
    attributes = {
        "class": f"ns-mark {classes}{status}",
        "style": f"--hue:{palette.hue(mark.mention.type)};{style}",
        "title": "\n".join(_details(mark)),
        "data-label": _label(mark),
        "data-types": " ".join(str(palette[each]) for each in mark.types),
    }
    if mark.mention.score is not None:
        attributes["data-score"] = f"{mark.mention.score:.2f}"
    return " ".join(f'{name}="{text(value)}"' for name, value in attributes.items())


def _sentence_with_trees(drawing: Drawing, palette: Palette) -> str:
    html, position = [], 0
    for region in drawing.regions:
        first, last = drawing.characters(region.start, region.end)
        html += [text(drawing.text[position:first]), _region(drawing, region, palette)]
        position = last
    return "".join(html) + text(drawing.text[position:])


def _region(drawing: Drawing, region: Region, palette: Palette) -> str:
    title = f' title="tree score {region.score:.3f}"' if region.score is not None else ""
    trees = _trees(drawing, region, region.marks, palette)
    if region.gold is None:
        return f'<span class="ns-compound"{title}>{trees}</span>'
    gold_trees = _trees(drawing, region, region.gold, palette)
    return (
        '<span class="ns-differs">'
        f'<span class="ns-compound" data-side="predicted"{title}>{trees}</span>'
        f'<span class="ns-compound" data-side="gold">{gold_trees}</span></span>'
    )


def _trees(drawing: Drawing, region: Region, marks: list[Mark], palette: Palette) -> str:
    """Brackets that cross make no tree, so they are drawn as bars."""
    roots = forest(marks, region.start, region.end)
    if roots is None or not marks:
        first, last = drawing.characters(region.start, region.end)
        return f'<span class="ns-leaf">{_bars(drawing, marks, first, last, palette)}</span>'
    return "".join(_tree(drawing, root, palette) for root in roots)


def _tree(drawing: Drawing, node: Node, palette: Palette) -> str:
    if node.mark is None:
        content = f'<span class="ns-leaf">{text(drawing.surface(node.start, node.end))}</span>'
    else:
        children = "".join(_tree(drawing, child, palette) for child in node.children)
        label = f"<span {_attributes(node.mark, 'ns-label', '', palette)}></span>"
        content = f'{label}<span class="ns-children">{children}</span>'
    return f'<span class="ns-node">{content}</span>'
