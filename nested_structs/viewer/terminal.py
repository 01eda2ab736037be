"""Draws a record for a terminal: bars under wrapped text, and compounds as outlines."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from zlib import crc32

from nested_structs.text.display import cell_width, printable
from nested_structs.viewer.drawing import EVERYTHING, Drawing, Filter, Region, Side, Wording
from nested_structs.viewer.marks import Mark, Node, build_forest

TYPE_COLOURS = (32, 33, 34, 35, 36, 91, 92, 93, 94, 95, 96)
VERDICT_COLOURS = {"right": 32, "boundary": 35, "label": 33, "missed": 34, "spurious": 31}
BOLD, FAINT, ITALIC = 1, 2, 3
NARROWEST = 20
INDENT = "  "

# Hebrew to Myanmar, and Khmer: terminals reorder or join these, so no column can be trusted.
COMPLEX_SCRIPT = re.compile("[\u0590-\u109f\u1780-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]")


@dataclass(frozen=True)
class Terminal:
    """Draws records in `width` columns, with the marks that `wanted` keeps."""

    width: int = 100
    colour: bool = False
    wanted: Filter = EVERYTHING

    def draw(self, drawing: Drawing) -> str:
        heading = printable(f"{drawing.number}  {drawing.doc_id or ''}".rstrip())
        lines = (
            self._draw_sanskrit(drawing) if drawing.is_sanskrit else self._draw_entities(drawing)
        )
        lines = chain(lines, self._draw_attributes(drawing))
        if drawing.reason:
            lines = chain(
                lines, (self._paint(line, ITALIC) for line in self._wrap_lines(drawing.reason))
            )
        return "\n".join([self._paint(heading, FAINT), *(INDENT + line for line in lines), ""])

    def _draw_entities(self, drawing: Drawing) -> Iterator[str]:
        marks = [mark for mark in drawing.entities if self.wanted.keeps(mark)]
        text, width = printable(drawing.wording.text), max(NARROWEST, self.width - len(INDENT))
        if COMPLEX_SCRIPT.search(text):
            yield from self._wrap_lines(text)
            yield from self._list_marks(drawing.wording, marks)
            return
        lines = list(_wrap(text, width))
        firsts = [first for first, _ in lines]
        by_line: list[dict[Mark, list[int]]] = [{} for _ in lines]
        for mark in marks:
            start, end = drawing.wording.characters(mark.start, mark.end)
            edges = [start, *chain.from_iterable(drawing.wording.find_gaps(mark.span)), end]
            for line in range(max(bisect_right(firsts, start) - 1, 0), bisect_left(firsts, end)):
                by_line[line][mark] = [edge - firsts[line] for edge in edges]
        for (first, last), here in zip(lines, by_line, strict=True):
            yield text[first:last].rstrip()
            yield from self._draw_bars(text[first:last], here, width)

    def _draw_attributes(self, drawing: Drawing) -> Iterator[str]:
        """Lists the mentions that carry more than a label holds."""
        for mark in filter(self.wanted.keeps, drawing.list_mentions()):
            label = self._paint(_write_label(mark), _pick_colour(mark))
            yield f"• {label}  {printable(mark.text)}"
            pairs = "; ".join(f"{key}: {value}" for key, value in mark.attributes.items())
            yield from (INDENT + self._paint(line, FAINT) for line in self._wrap_lines(pairs, 2))

    def _draw_sanskrit(self, drawing: Drawing) -> Iterator[str]:
        """Draws each line as it is printed, then its words, and then its trees."""
        if drawing.entities:
            yield from self._draw_entities(drawing)
        for line in drawing.split_lines():
            if drawing.printed is not None and line.printed is not None:
                printed = self._wrap_lines(drawing.printed[slice(*line.printed)])
                yield from (self._paint(row, BOLD) for row in printed)
            if not drawing.entities:
                yield from self._wrap_lines(drawing.wording.text[slice(*line.words)])
            for region in filter(self.wanted.keeps_region, line.regions):
                yield from self._draw_region(region)

    def _wrap_lines(self, text: str, margin: int = 0) -> list[str]:
        text, width = printable(text), max(NARROWEST, self.width - len(INDENT) - margin)
        return [text[first:last].rstrip() for first, last in _wrap(text, width)]

    def _draw_bars(self, line: str, here: dict[Mark, list[int]], width: int) -> Iterator[str]:
        """Draws the bars under a line, with the shorter ones nearer the text."""
        rows: list[list[tuple[int, int, str]]] = []
        for mark in sorted(here, key=lambda mark: (mark.end - mark.start, mark.start)):
            label = _write_label(mark)
            if mark.source_label:
                label += f" · {printable(mark.source_label)}"
            left, bar = _draw_bar(line, here[mark], label, width)
            right = left + cell_width(bar)
            blocked = [
                number
                for number, row in enumerate(rows)
                if any(left < end and start < right for start, end, _ in row)
            ]
            number = max(blocked, default=-1) + 1
            if number == len(rows):
                rows.append([])
            rows[number].append((left, right, self._paint(bar, _pick_colour(mark))))
        return (_join(row) for row in rows)

    def _list_marks(self, wording: Wording, marks: list[Mark]) -> Iterator[str]:
        """Lists the marks, each indented once for each mark that contains it."""
        enclosing: list[Mark] = []
        for mark in sorted(marks, key=lambda mark: (mark.start, -mark.end)):
            enclosing = [other for other in enclosing if other.contains(mark)]
            yield "   " * len(enclosing) + "└─ " + self._draw_entry(wording, mark)
            enclosing.append(mark)

    def _draw_region(self, region: Region) -> Iterator[str]:
        remark = "" if region.is_missegmented else "  (no brackets)"
        if region.gold is None:
            yield from self._draw_trees(region.shown, remark)
            return
        for name, side in (("predicted", region.shown), ("gold", region.gold)):
            yield self._paint(f"{name}:", FAINT)
            yield from (INDENT + line for line in self._draw_trees(side, remark))

    def _draw_trees(self, side: Side, remark: str) -> Iterator[str]:
        roots = build_forest(side.marks, side.start, side.end)
        if roots is None:
            yield from self._list_marks(side.wording, side.marks)
        elif not side.marks:
            yield printable(side.wording.surface(side.start, side.end)) + remark
        else:
            yield from (line for root in roots for line in self._draw_tree(side.wording, root))

    def _draw_tree(
        self, wording: Wording, node: Node, branch: str = "", trunk: str = ""
    ) -> Iterator[str]:
        """Draws a tree. `branch` stands before the node's own line, and `trunk` before the rest."""
        if node.mark is None:
            yield branch + printable(wording.surface(node.start, node.end))
            return
        yield branch + self._draw_entry(wording, node.mark)
        name, gloss, vigraha = node.mark.meaning
        notes = {ITALIC: vigraha and f"= {vigraha}", FAINT: ": ".join(filter(None, (name, gloss)))}
        for style, note in notes.items():
            for line in self._wrap_lines(note, len(trunk) + 3):
                yield f"{trunk}│  {self._paint(line, style)}"
        for child in node.children:
            fork, below = ("└─ ", "   ") if child is node.children[-1] else ("├─ ", "│  ")
            yield from self._draw_tree(wording, child, trunk + fork, trunk + below)

    def _draw_entry(self, wording: Wording, mark: Mark) -> str:
        words = printable(wording.quote(mark.span))
        return f"{self._paint(_write_label(mark), _pick_colour(mark))}  {words}"

    def _paint(self, text: str, code: int) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour else text


def _write_label(mark: Mark) -> str:
    score = "" if mark.span.score is None else f"{mark.span.score:.2f}"
    remark = "✓" if mark.verdict == "right" else mark.remark
    return printable(" ".join(part for part in (mark.span.type, score, remark) if part))


def _pick_colour(mark: Mark) -> int:
    if mark.verdict:
        return VERDICT_COLOURS[mark.verdict]
    return TYPE_COLOURS[crc32(printable(mark.span.type).encode()) % len(TYPE_COLOURS)]


def _wrap(text: str, width: int) -> Iterator[tuple[int, int]]:
    """Yields ranges of at most `width` columns, which end after a space where there is one."""
    first = after_space = columns = 0
    for index, letter in enumerate(text):
        columns += cell_width(letter)
        if letter == " ":
            after_space = index + 1
        elif columns > width:
            last = after_space if after_space > first else index
            yield first, last
            first, columns = last, cell_width(text[last : index + 1])
    if first < len(text):
        yield first, len(text)


def _draw_bar(line: str, edges: list[int], label: str, width: int) -> tuple[int, str]:
    """Returns the column and drawing of a bar under the pieces of `line` that have these `edges`.

    It is open where it leaves the line, and dotted in its gaps. A label stands beside a bar that
    is too short for it, or that has gaps.
    """
    start, *inner, end = edges
    left = cell_width(line[: max(0, start)])
    length = max(1, cell_width(line[max(0, start) : end].rstrip()))
    opening, closing = "└" if start >= 0 else "╌", "┘" if end <= len(line) else "╌"
    spare = length - cell_width(label) - 4
    if spare >= 0 and not inner:
        return left, f"{opening}{'─' * (spare // 2)} {label} {'─' * (spare - spare // 2)}{closing}"
    columns = [cell_width(line[: max(0, edge)]) for edge in inner]
    middle = ("─·"[bisect_right(columns, at) % 2] for at in range(left + 1, left + length - 1))
    bar = opening + "".join(middle) + closing if length > 1 else "╵"
    beside = cell_width(label) + 1
    if left + length + beside > width and beside <= left:
        return left - beside, f"{label} {bar}"
    return left, f"{bar} {label} "


def _join(row: list[tuple[int, int, str]]) -> str:
    line, column = "", 0
    for left, right, bar in sorted(row):
        line += " " * (left - column) + bar
        column = right
    return line.rstrip()
