"""Draws a record for a terminal: bars under wrapped text, and compounds as outlines."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from zlib import crc32

from nested_structs.text.display import cell_width, printable
from nested_structs.viewer.drawing import EVERYTHING, Drawing, Filter, Mark, Node, Region, forest

TYPE_COLOURS = (32, 33, 34, 35, 36, 91, 92, 93, 94, 95, 96)
STATUS_COLOURS = {"right": 32, "missed": 34, "spurious": 31, "mislabelled": 33}
FAINT = 2
INDENT = "  "

# Hebrew to Myanmar, and Khmer: terminals reorder or join these, so no column can be trusted.
COMPLEX_SCRIPT = re.compile("[\u0590-\u109f\u1780-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]")


@dataclass(frozen=True)
class Terminal:
    width: int = 100
    colour: bool = False
    wanted: Filter = EVERYTHING

    def draw(self, drawing: Drawing) -> str:
        heading = printable(f"{drawing.number}  {drawing.doc_id or ''}".rstrip())
        lines = list(self._entities(drawing))
        for region in drawing.regions:
            if self.wanted.keeps_any(region.marks + region.missed):
                lines += self._region(drawing, region)
        return "\n".join([self._paint(heading, FAINT), *(INDENT + line for line in lines), ""])

    def _entities(self, drawing: Drawing) -> Iterator[str]:
        marks = [mark for mark in drawing.entities if self.wanted.keeps(mark)]
        text, width = printable(drawing.text), max(20, self.width - len(INDENT))
        if COMPLEX_SCRIPT.search(text):
            yield from textwrap.wrap(text, width)
            yield from self._listing(drawing, marks)
            return
        extents = {mark: drawing.characters(mark.start, mark.end) for mark in marks}
        for first, last in _wrap(text, width):
            yield text[first:last].rstrip()
            yield from self._bar_rows(text[first:last], first, extents, width)

    def _bar_rows(
        self, line: str, first: int, extents: dict[Mark, tuple[int, int]], width: int
    ) -> Iterator[str]:
        """Shorter bars go nearer the text. A label too long for its bar stands beside it."""
        here = {
            mark: (start - first, end - first)
            for mark, (start, end) in extents.items()
            if start - first < len(line) and end > first
        }
        rows: list[list[tuple[int, int, str]]] = []
        for mark in sorted(here, key=lambda mark: (mark.end - mark.start, mark.start)):
            left, bar = _bar(line, *here[mark], _label(mark), width)
            right = left + cell_width(bar)
            blocked = [
                number
                for number, row in enumerate(rows)
                if any(left < end and start < right for start, end, _ in row)
            ]
            number = max(blocked, default=-1) + 1
            if number == len(rows):
                rows.append([])
            rows[number].append((left, right, self._paint(bar, _colour(mark))))
        return (_join(row) for row in rows)

    def _listing(self, drawing: Drawing, marks: list[Mark]) -> Iterator[str]:
        """A line for each mark, indented once for each mark that contains it."""
        enclosing: list[Mark] = []
        for mark in sorted(marks, key=lambda mark: (mark.start, -mark.end)):
            enclosing = [other for other in enclosing if other.contains(mark)]
            yield "   " * len(enclosing) + "└─ " + self._entry(drawing, mark)
            enclosing.append(mark)

    def _region(self, drawing: Drawing, region: Region) -> Iterator[str]:
        if region.gold is None:
            yield from self._trees(drawing, region, region.marks)
            return
        for side, marks in (("predicted", region.marks), ("gold", region.gold)):
            yield self._paint(f"{side}:", FAINT)
            yield from (INDENT + line for line in self._trees(drawing, region, marks))

    def _trees(self, drawing: Drawing, region: Region, marks: list[Mark]) -> Iterator[str]:
        def caption(node: Node) -> str:
            if node.mark is None:
                return printable(drawing.surface(node.start, node.end))
            return self._entry(drawing, node.mark)

        roots = forest(marks, region.start, region.end)
        if roots is None:
            yield from self._listing(drawing, marks)
        elif not marks:
            yield printable(drawing.surface(region.start, region.end)) + "  (no brackets)"
        else:
            yield from (line for root in roots for line in _outline(root, caption))

    def _entry(self, drawing: Drawing, mark: Mark) -> str:
        words = printable(drawing.surface(mark.start, mark.end))
        return f"{self._paint(_label(mark), _colour(mark))}  {words}"

    def _paint(self, text: str, code: int) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour else text


def _label(mark: Mark) -> str:
    verdicts = {"right": "✓", "mislabelled": f"mislabelled, gold {mark.gold_type}", None: ""}
    score = f"{mark.mention.score:.2f}" if mark.mention.score is not None else ""
    parts = (mark.name, score, verdicts.get(mark.status, mark.status))
    return printable(" ".join(part for part in parts if part))


def _colour(mark: Mark) -> int:
    if mark.status:
        return STATUS_COLOURS[mark.status]
    return TYPE_COLOURS[crc32(printable(mark.mention.type).encode()) % len(TYPE_COLOURS)]


def _wrap(text: str, width: int) -> Iterator[tuple[int, int]]:
    """Character ranges of at most `width` columns, cut after a space where there is one."""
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


def _bar(line: str, start: int, end: int, label: str, width: int) -> tuple[int, str]:
    """The column and drawing of a bar under `line[start:end]`, open where it leaves the line."""
    left = cell_width(line[: max(0, start)])
    length = max(1, cell_width(line[max(0, start) : end].rstrip()))
    opening, closing = "└" if start >= 0 else "╌", "┘" if end <= len(line) else "╌"
    spare = length - cell_width(label) - 4
    if spare >= 0:
        return left, f"{opening}{'─' * (spare // 2)} {label} {'─' * (spare - spare // 2)}{closing}"
    bar = opening + "─" * (length - 2) + closing if length > 1 else "╵"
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


def _outline(node: Node, caption: Callable[[Node], str]) -> Iterator[str]:
    yield caption(node)
    for child in node.children:
        branch, trunk = ("└─ ", "   ") if child is node.children[-1] else ("├─ ", "│  ")
        for number, line in enumerate(_outline(child, caption)):
            yield (trunk if number else branch) + line
