"""A report as one figure, with a panel for each breakdown."""

from pathlib import Path
from typing import TYPE_CHECKING

from nested_structs.errors import InputError, Location
from nested_structs.files import atomic_write
from nested_structs.scoring.breakdowns import Report
from nested_structs.scoring.tables import BREAKDOWNS, heading
from nested_structs.text.display import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMATS = ("png", "pdf", "svg")
COLOURS = ("#9ecae1", "#fdae6b", "#08519c")
SERIES = ("precision", "recall", "f1", "uss", "lss", "em")
MOST_GROUPS = 12
PANELS_IN_A_ROW = 3
LONGEST_LABEL = 30


def check_plot(path: Path) -> None:
    """Raises `InputError` unless `plot` can draw this file."""
    if path.suffix[1:].lower() not in FORMATS:
        raise InputError("a plot's name must end in .png, .pdf or .svg", Location(str(path)))
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise InputError(
            "plots need matplotlib: run `pip install 'nested_structs[plot]'`"
        ) from None


def plot(report: Report, path: Path) -> None:
    """Draws the report into `path`, in the format that its suffix names."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    if "errors" not in report:
        raise InputError(f"--plot is for entities and compounds, not for {report['task']}")
    shown = [key for key in BREAKDOWNS if report.get(key)]
    rows = -(-(len(shown) + 2) // PANELS_IN_A_ROW)
    with rc_context({"text.parse_math": False, "font.size": 9}):
        figure = Figure(figsize=(4.6 * PANELS_IN_A_ROW, 3.6 * rows), layout="constrained")
        panels = (figure.add_subplot(rows, PANELS_IN_A_ROW, n + 1) for n in range(len(shown) + 2))
        for key in shown:
            _scores(next(panels), BREAKDOWNS[key], report[key])
        _errors(next(panels), report["errors"])
        _confusion(next(panels), report)
        with atomic_write(path, binary=True) as file:
            figure.savefig(file, format=path.suffix[1:].lower(), dpi=130)


def _label(name: str) -> str:
    """Returns a type's name as it fits under an axis, and as XML can hold it."""
    name = "".join(letter if letter.isprintable() else "\ufffd" for letter in printable(name))
    return name if len(name) <= LONGEST_LABEL else f"{name[: LONGEST_LABEL - 3]}..."


def _size(group: Report) -> int:
    return group["compounds" if "compounds" in group else "gold"]


def _commonest(groups: Report) -> list[str]:
    kept = sorted(groups, key=lambda name: -_size(groups[name]))[:MOST_GROUPS]
    return [name for name in groups if name in kept]


def _title(axes: "Axes", title: str, shown: int = 0, total: int = 0) -> None:
    part = f" (the {shown} commonest of {total})" if shown < total else ""
    axes.set_title(title + part, loc="left", fontweight="bold")
    axes.spines[["top", "right"]].set_visible(False)


def _scores(axes: "Axes", title: str, groups: Report) -> None:
    names = _commonest(groups)
    series = [key for key in SERIES if key in groups[names[0]]]
    for number, (key, colour) in enumerate(zip(series, COLOURS, strict=True)):
        positions = [index + (number - 1) * 0.27 for index in range(len(names))]
        heights = [100 * groups[name][key] for name in names]
        axes.bar(positions, heights, 0.27, color=colour, label=heading(key))
    slanted = sum(map(len, names)) > 36
    axes.set_xticks(
        range(len(names)),
        [_label(name) for name in names],
        rotation=35 if slanted else 0,
        ha="right" if slanted else "center",
    )
    axes.set(ylim=(0, 112), yticks=range(0, 101, 20), ylabel="%")
    axes.legend(ncol=len(series), loc="upper right", frameon=False, borderpad=0)
    _title(axes, title, len(names), len(groups))


def _errors(axes: "Axes", errors: dict[str, int]) -> None:
    axes.bar_label(axes.bar(list(errors), list(errors.values()), color=COLOURS[-1]))
    _title(axes, "Errors")


def _confusion(axes: "Axes", report: Report) -> None:
    types = [*_commonest(report["by_type"]), None]
    cells = {(cell["gold"], cell["predicted"]): cell["count"] for cell in report["confusion"]}
    counts = [[cells.get((gold, predicted), 0) for predicted in types] for gold in types]
    shares = [[count / max(1, sum(row)) for count in row] for row in counts]
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for y, row in enumerate(counts):
        for x, count in enumerate(row):
            colour = "white" if shares[y][x] > 0.6 else "black"
            axes.text(x, y, str(count or ""), ha="center", va="center", color=colour, size=7)
    names = [_label(type_ or "(none)") for type_ in types]
    axes.set_xticks(range(len(types)), names, rotation=35, ha="right")
    axes.set_yticks(range(len(types)), names)
    axes.set(xlabel="predicted", ylabel="gold")
    _title(axes, "Confusion", len(types) - 1, len(report["by_type"]))
