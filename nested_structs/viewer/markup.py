"""The HTML of labels, and of entities as bars under the running text.

A bar is an inline element lowered beneath the line, with its words raised back again. The browser
therefore wraps, shapes and orders the text as it would without the bars, and they follow it.
"""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count, groupby, pairwise
from zlib import crc32

from nested_structs.text.display import cell_width
from nested_structs.text.sanskrit.labels import LABELS
from nested_structs.viewer.drawing import Answer, Extent, Wording
from nested_structs.viewer.marks import VERDICT_SIGNS, Mark

# Types that occur together, which a hash might give hues that are hard to tell apart.
_HUES = {
    name: hue
    for hue, names in {
        250: "gene protein per person",
        25: "disease dna org",
        150: "chemical cell_type gpe",
        85: "species rna fac",
        310: "cellline cell_line loc",
        200: "variant veh",
    }.items()
    for name in names.split()
}
# The tags of one class of compound share a hue.
_CLASS_HUES = {"T": 250, "K": 200, "B": 25, "D": 150, "A": 310, "U": 85}

# Estimates in pixels, for the font sizes of page.css: generous for labels, mean for words.
LABEL_LETTER, LABEL_PADDING = 6.7, 8
NARROW_LETTER, WIDE_LETTER, OTHER_LETTER = 4.8, 10.0, 8.5
LONGEST_UNWRAPPED = 18
MOST_LETTERS_BESIDE_LABEL = 24

_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


class Palette(dict[str, int]):
    """Each type's number in one page."""

    def __missing__(self, type_: str) -> int:
        return self.setdefault(type_, len(self))

    def hue(self, type_: str) -> int:
        """Returns a hue that depends on the name alone, so that it is the same in every text."""
        if type_ in LABELS and type_[0] in _CLASS_HUES:
            return _CLASS_HUES[type_[0]]
        return _HUES.get(type_.lower(), crc32(type_.encode(errors="replace")) % 18 * 20)


def escape(value: object) -> str:
    """Escapes text for HTML. Control characters and lone surrogates become U+FFFD."""
    # A parser would drop a bare carriage return, and so shift the characters after it.
    return _CONTROLS.sub("\ufffd", html.escape(str(value))).replace("\r", "&#13;")


def write_state(answer: Mark | Answer) -> str:
    """Writes the class, after a space, that tells a doubtful answer or a person's from the rest."""
    if answer.is_by_person:
        return " ns-person"
    return " ns-doubt" if answer.is_doubtful else ""


def draw_bars(wording: Wording, marks: list[Mark], extent: Extent, palette: Palette) -> str:
    """Draws the characters of `extent` over their bars.

    A bar is split where it crosses another, and at its gaps, over which it is only a line.
    """
    first, last = extent
    shorter = _find_shorter_neighbours(marks)
    levels, rooms = _assign_levels(shorter), _measure_rooms(wording, shorter)
    extents = {mark: wording.characters(mark.start, mark.end) for mark in marks}
    opening = defaultdict(list)
    for mark in sorted(levels, key=lambda mark: (-mark.end, -levels[mark])):
        opening[extents[mark][0]].append(mark)
    gaps = {mark: wording.find_gaps(mark.span) for mark in marks}
    cuts = {mark: {extents[mark][1], *chain.from_iterable(gaps[mark])} for mark in marks}
    edges = sorted({first, last, *opening, *chain.from_iterable(cuts.values())})
    unbroken = {at for mark in marks for at in _find_label_letters(wording, mark)}

    parts: list[str] = []
    unclosed: list[tuple[Mark, int, int]] = []  # the mark, its tag's index, and its character
    for edge, next_edge in pairwise([*edges, last]):
        interrupted = opening[edge][::-1]
        while any(edge in cuts[mark] for mark, _, _ in unclosed):
            mark, index, start = unclosed.pop()
            (begin, end), style = extents[mark], f"--level:{levels[mark]};--room:{rooms[mark]}px"
            flags = {
                "begins": start == begin,
                "ends": edge == end,
                "gap": any(left <= start < right for left, right in gaps[mark]),
                "short": end - begin <= LONGEST_UNWRAPPED,
            }
            classes = " ".join(["ns-bar", *(f"ns-{name}" for name in flags if flags[name])])
            parts[index] = f"{_open_mark(mark, palette, classes, style, start == begin)}<span>"
            parts.append("</span></span>")
            if edge < end:
                interrupted.append(mark)
        for mark in reversed(interrupted):
            unclosed.append((mark, len(parts), edge))
            parts.append("")
        parts.append(_draw_letters(wording.text, range(edge, next_edge), unbroken))
    return "".join(parts)


def _find_label_letters(wording: Wording, mark: Mark) -> range:
    """Finds the letters above a long bar's label. A break there could push it off the line."""
    first, last = wording.characters(mark.start, mark.end)
    if last - first <= LONGEST_UNWRAPPED:
        return range(0)
    end, width = first, float(measure_label(mark))
    while width > 0 and end < min(last, first + MOST_LETTERS_BESIDE_LABEL):
        width -= _estimate_width(wording.text[end])
        end += 1
    return range(first, end)


def _draw_letters(text: str, letters: range, unbroken: set[int]) -> str:
    if unbroken.isdisjoint(letters):
        return escape(text[letters.start : letters.stop])
    html = []
    for is_unbroken, run in groupby(letters, unbroken.__contains__):
        words = escape("".join(text[at] for at in run))
        html.append(f'<span class="ns-short">{words}</span>' if is_unbroken else words)
    return "".join(html)


def _find_shorter_neighbours(marks: list[Mark]) -> dict[Mark, list[Mark]]:
    """Returns the marks, shortest first, each with those before it that it overlaps."""
    ordered = sorted(marks, key=lambda mark: (mark.end - mark.start, len(mark.span.pieces)))
    found: list[list[Mark]] = [[] for _ in ordered]
    unfinished: list[int] = []
    for rank in sorted(range(len(ordered)), key=lambda rank: ordered[rank].start):
        unfinished = [other for other in unfinished if ordered[other].end > ordered[rank].start]
        for other in unfinished:
            found[max(rank, other)].append(ordered[min(rank, other)])
        unfinished.append(rank)
    return dict(zip(ordered, found, strict=True))


def _assign_levels(shorter: dict[Mark, list[Mark]]) -> dict[Mark, int]:
    """Gives each bar a row: below all that it contains, and clear of all that it crosses."""
    levels: dict[Mark, int] = {}
    for mark, others in shorter.items():
        lowest = 1 + max((levels[other] for other in others if mark.contains(other)), default=0)
        taken = {levels[other] for other in others}
        levels[mark] = next(level for level in count(lowest) if level not in taken)
    return levels


def _measure_rooms(wording: Wording, shorter: dict[Mark, list[Mark]]) -> dict[Mark, int]:
    """Measures the padding at each end that makes a bar as wide as its label."""
    rooms: dict[Mark, int] = {}
    for mark, others in shorter.items():
        width = _estimate_width(wording.surface(mark.start, mark.end))
        width += sum(2 * rooms[other] for other in others if mark.contains(other))
        rooms[mark] = max(0, round((measure_label(mark) - width) / 2))
    return rooms


def measure_label(mark: Mark) -> int:
    """Estimates the width of a mark's label in pixels."""
    sign = 2 if write_state(mark) else 0
    return round((cell_width(_write_label(mark)) + sign) * LABEL_LETTER + LABEL_PADDING)


def _estimate_width(words: str) -> float:
    def letter_width(letter: str) -> float:
        if letter in "fijlrtI -.,:;'()/" or unicodedata.bidirectional(letter) == "AL":
            return NARROW_LETTER
        return WIDE_LETTER if letter.isupper() else OTHER_LETTER * cell_width(letter)

    return sum(map(letter_width, words[:100]))


def draw_label(mark: Mark, palette: Palette) -> str:
    """Draws the label of a tree's node."""
    return f"{_open_mark(mark, palette, 'ns-label', '', True)}</span>"


def list_counters(mark: Mark, palette: Palette) -> list[str]:
    """Returns the counters of the controls to which a mark adds one. They count as `score` does."""
    number = palette[mark.span.type]
    if mark.is_repeat:
        return []
    if mark.verdict is None:
        return [f"spans:{number}"]
    if mark.is_gold:  # A wrong boundary is counted once, at the prediction.
        return [f"gold:{number}", "missed"] if mark.verdict == "missed" else [f"gold:{number}"]
    counters = [mark.verdict, f"predicted:{number}"]
    if mark.verdict == "right":
        counters += [f"gold:{number}", f"right:{number}"]
    elif mark.gold_type is not None:
        counters.append(f"gold:{palette[mark.gold_type]}")
    return counters


def write_filter_keys(mark: Mark, palette: Palette) -> str:
    """Writes the HTML attributes by which the script filters a mark's elements."""
    types = " ".join(str(palette[type_]) for type_ in mark.types)
    return f'data-types="{types}" data-error' if mark.is_error else f'data-types="{types}"'


def write_verdict(mark: Mark, name: str) -> str:
    """Writes `name` with the sign of the mark's verdict."""
    if mark.verdict is None:
        return name
    if mark.verdict == "label":
        return f"{name} ≠ gold {mark.gold_type}"
    if mark.verdict == "boundary" and mark.is_gold:
        name = f"gold {name}"
    return f"{VERDICT_SIGNS[mark.verdict]} {name}"


def _write_label(mark: Mark) -> str:
    label = write_verdict(mark, mark.span.type)
    return f"{label} · {mark.source_label}" if mark.source_label else label


def _describe(mark: Mark) -> Iterator[str]:
    """Yields the lines of a mark's tooltip."""
    yield f"{mark.span.type}, tokens [{mark.start}, {mark.end})"
    if len(mark.span.pieces) > 1:
        yield mark.text
    yield from filter(None, (*mark.meaning, mark.remark))
    directions = mark.span.attributes.get("directions")
    scores = {"score": mark.span.score, **(directions if isinstance(directions, dict) else {})}
    yield from (f"{name} {p:.3f}" for name, p in scores.items() if isinstance(p, int | float))
    yield from (f"{key}: {value}" for key, value in mark.attributes.items())


def _open_mark(mark: Mark, palette: Palette, classes: str, style: str, is_counted: bool) -> str:
    if mark.verdict:
        classes += f" ns-is-{mark.verdict}"
    if mark.is_gold:
        classes += " ns-gold"
    values = {
        "class": f"ns-mark {classes}{write_state(mark)}",
        "style": f"--hue:{palette.hue(mark.span.type)};{style}",
        "title": "\n".join(_describe(mark)),
        "data-label": _write_label(mark),
        "data-span": mark.key,
    }
    if mark.span.score is not None:
        values["data-score"] = f"{mark.span.score:.2f}"
    if is_counted:
        values["data-counters"] = " ".join(list_counters(mark, palette))
    attributes = " ".join(f'{name}="{escape(value)}"' for name, value in values.items())
    return f"<span {attributes} {write_filter_keys(mark, palette)}>"
