"""Draws the commonest items: as bars, as lines over the years, or as a heat map by group."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nested_structs.counting.counts import Counts
from nested_structs.counting.groups import NO_VALUE
from nested_structs.errors import InputError
from nested_structs.files import atomic_write

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PANELS = 6
MOST_GROUPS = 12
MOST_ROWS = 40
MOST_LINES = 10

_COLOUR = "#08519c"
_ROWS, _MIXED_ROWS, _LINES = 10, 20, 5
_LONGEST_LABEL = 42
_INDIC = re.compile("[\u0900-\u0d7f]+")
_STYLE: Any = {
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
    "svg.fonttype": "none",
}

Row = tuple[int, int]
"""The numbers of two items, which are the same unless pairs are counted."""
Panels = dict[str, list[tuple[Row, int]]]
"""By title, the commonest rows and their totals."""


def draw_chart(counts: Counts, path: Path) -> None:
    """Draws a panel for each type; or one for pairs, and for a heat map.

    # Parameters

    counts : the table. Its query's `top` sets the number of items in a panel.
    path : a `.png`, `.pdf` or `.svg` file.
    """
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    query = counts.query
    has_lines = query.by is not None and counts.is_by_number
    is_heat_map = query.by is not None and not has_lines
    usual = _LINES if has_lines else _MIXED_ROWS if query.pairs or is_heat_map else _ROWS
    top = min(query.top or usual, MOST_LINES if has_lines else MOST_ROWS)
    panels, types = _choose_rows(counts, top, by_type=not (query.pairs or is_heat_map))
    if not panels:
        raise InputError("nothing was counted, so there is no chart to draw")
    with rc_context(_STYLE):
        figure = Figure(layout="constrained")
        if query.by is None:
            _draw_bars(figure, counts, panels)
        elif has_lines:
            _draw_lines(figure, counts, panels)
        else:
            _draw_heat_map(figure, counts, panels)
        if types > len(panels):
            figure.suptitle(f"The {len(panels)} commonest of {types} types")
        with atomic_write(path, binary=True) as file:
            figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)


def _choose_rows(counts: Counts, top: int, by_type: bool) -> tuple[Panels, int]:
    """Returns the commonest rows of the commonest types, and the number of types."""
    totals: defaultdict[str, Counter[Row]] = defaultdict(Counter)
    within = "sentence" if counts.query.within_sentence else _name_unit(counts)[:-1]
    for each in counts.list_sums():
        title = counts.items[each.first].type if by_type else f"In one {within}"
        total = each.mentions if _is_by_mentions(counts) else each.documents
        totals[title][each.first, each.second] += total
        if counts.query.pairs and not counts.query.by and len(totals[title]) == top:
            break  # They come in order, and may be millions.
    largest = sorted(totals, key=lambda title: -totals[title].total())[:MOST_PANELS]
    return {title: totals[title].most_common(top) for title in largest}, len(totals)


def _is_by_mentions(counts: Counts) -> bool:
    return counts.is_sanskrit and not counts.query.pairs


def _name_unit(counts: Counts) -> str:
    return "verses" if counts.is_sanskrit else "documents"


def _add_panels(figure: "Figure", panels: Panels, width: float, height: float) -> list["Axes"]:
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    figure.set_size_inches(width * columns, height * rows)
    return [
        figure.add_subplot(rows, columns, number, title=_fit(title))
        for number, title in enumerate(panels, 1)
    ]


def _draw_bars(figure: "Figure", counts: Counts, panels: Panels) -> None:
    from matplotlib.ticker import MaxNLocator

    longest = max(map(len, panels.values()))
    width = 8.5 if counts.query.pairs else 5.2
    grid = _add_panels(figure, panels, width, 1 + 0.22 * longest)
    unit = f"{_name_unit(counts)}, of {sum(counts.sizes.values()):,}"
    for axes, rows in zip(grid, panels.values(), strict=True):
        bars = axes.barh(range(len(rows)), [total for _, total in rows], color=_COLOUR)
        axes.bar_label(bars, [f"{total:,}" for _, total in rows], padding=3)
        axes.set_yticks(range(len(rows)), _name_rows(counts, [row for row, _ in rows]))
        axes.set(ylim=(longest - 0.4, -0.6), xlim=(0, 1.15 * rows[0][1]))
        axes.set_xlabel("occurrences" if _is_by_mentions(counts) else unit)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))


def _draw_lines(figure: "Figure", counts: Counts, panels: Panels) -> None:
    from matplotlib.ticker import MaxNLocator

    groups = {int(counts.groups[g]): g for g in counts.sizes if counts.groups[g] != NO_VALUE}
    # A year without documents has none of any concept, so a line falls to zero there.
    gaps = {n + step for n in groups for step in (-1, 1) if min(groups) < n + step < max(groups)}
    places = sorted(groups.keys() | gaps)
    documents = _count_by_group(counts, panels)
    grid = _add_panels(figure, panels, 11 if counts.query.pairs else 7.5, 3)
    for axes, rows in zip(grid, panels.values(), strict=True):
        lines = []
        for row, _ in rows:
            heights = [documents[row, groups[n]] if n in groups else 0 for n in places]
            lines += axes.plot(places, heights, marker="o", markersize=3, clip_on=False)
        names = _name_rows(counts, [row for row, _ in rows])
        axes.legend(lines, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        axes.set(ylabel=_name_unit(counts), xlabel=_fit(counts.query.by or ""), ylim=0)
        axes.ticklabel_format(useOffset=False, style="plain")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))


def _draw_heat_map(figure: "Figure", counts: Counts, panels: Panels) -> None:
    groups = list(counts.sizes)[:MOST_GROUPS]
    documents = _count_by_group(counts, panels)
    rows = [row for commonest in panels.values() for row, _ in commonest]
    shares = [[100 * documents[row, g] / counts.sizes[g] for g in groups] for row in rows]
    width = (7 if counts.query.pairs else 5) + 0.5 * len(groups)
    figure.set_size_inches(width, 2.6 + 0.2 * len(rows))
    axes = figure.add_subplot()
    largest = max(map(max, shares))
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=largest or 1, aspect="auto")
    for y, values in enumerate(shares):
        for x, share in enumerate(values):
            colour = "white" if share > 0.6 * largest else "black"
            written = "" if not share else f"{share:.0f}" if share >= 1 else "<1"
            axes.text(x, y, written, ha="center", va="center", color=colour, size=7)
    names = _name_rows(counts, rows)
    types = [counts.items[first].type for first, _ in rows]
    if len(set(types)) > 1 and not counts.query.pairs:
        names = [f"{name} ({_fit(kind)})" for name, kind in zip(names, types, strict=True)]
    axes.set_yticks(range(len(rows)), names)
    heads = [f"{_fit(counts.groups[g] or '(none)')} ({counts.sizes[g]:,})" for g in groups]
    axes.set_xticks(range(len(groups)), heads, rotation=40, ha="right", rotation_mode="anchor")
    part = f": the {len(groups)} largest of {len(counts.sizes):,}" * (
        len(counts.sizes) > len(groups)
    )
    axes.set_title(
        f"% of {_name_unit(counts)}, by {_fit(counts.query.by or '')}{part}", loc="right"
    )


def _count_by_group(counts: Counts, panels: Panels) -> Counter[tuple[Row, int]]:
    """Returns the documents that each row of the panels has in each group."""
    shown = {row for rows in panels.values() for row, _ in rows}
    sums = (each for each in counts.list_sums() if (each.first, each.second) in shown)
    return Counter({((each.first, each.second), each.group): each.documents for each in sums})


def _name_rows(counts: Counts, rows: list[Row]) -> list[str]:
    """Returns the rows' labels. Two concepts of one name are told apart by their identifiers."""
    items = {number: counts.items[number] for row in rows for number in row}
    names = {number: _fit(counts.finder.get_name(item)) for number, item in items.items()}
    uses = Counter((items[number].type, name) for number, name in names.items())
    for number, item in items.items():
        if item.is_identifier and uses[item.type, names[number]] > 1:
            names[number] += f" [{_fit(item.key)}]"
    return [" + ".join(names[number] for number in dict.fromkeys(row)) for row in rows]


def _fit(name: str) -> str:
    """Returns a label that the font can draw, that XML can hold, and that leaves room."""
    name = _INDIC.sub(lambda word: _transliterate(word[0]), " ".join(name.split()))
    name = "".join(letter if letter.isprintable() else "\ufffd" for letter in name)
    return name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"


def _transliterate(word: str) -> str:
    from indic_transliteration import detect, sanscript

    return sanscript.transliterate(word, detect.detect(word), sanscript.IAST)
