"""Tables of means and spreads, as Markdown and LaTeX."""

import re
import statistics
from pathlib import Path
from typing import Any

from nested_structs.training.experiments.runs import Metric, Runs

Table = list[list[str]]
"""A header and rows."""

_LATEX = {"\\": r"\textbackslash{}", "~": r"\~{}", "^": r"\^{}", "±": r"$\pm$"}


def run_table(table: dict[str, Any], configs: Path, runs: Runs) -> Table:
    """Trains and scores the rows of an entry of `tables.jsonnet`."""
    columns = [(title, data, name) for title, data in table["splits"] for name in table["metrics"]]
    lines = [["Model", *(f"{title} {_title(name)}" for title, _, name in columns)]]
    if timed := table.get("speed"):
        lines[0] += ["training, CPU minutes", "words a CPU second"]
    for title, config, *own_overrides in table["rows"]:
        overrides = own_overrides[0] if own_overrides else table.get("overrides", {})
        trained = runs.trained(configs / config, overrides)
        scores = ([runs.score(run, data, name) for run in trained] for _, data, name in columns)
        lines.append([title, *map(cell, scores)])
        if timed:
            seconds = [each for each in map(runs.training_seconds, trained) if each is not None]
            speeds = [runs.words_a_second(run, timed) for run in trained]
            lines[-1] += [cell(seconds, 1 / 60, ".1f") if seconds else "-", cell(speeds, 1, ",.0f")]
    return lines


def _title(metric: Metric) -> str:
    return metric if isinstance(metric, str) else " ".join(metric[-2:])


def cell(values: list[float], scale: float = 100, form: str = ".2f") -> str:
    """The scaled mean, with the sample standard deviation where there are several values."""
    spread = f" ± {scale * statistics.stdev(values):{form}}" if len(values) > 1 else ""
    return f"{scale * statistics.mean(values):{form}}{spread}"


def markdown(lines: Table) -> str:
    header, *rows = ([text.replace("|", r"\|") for text in line] for line in lines)
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(line)} |\n" for line in (header, rule, *rows))


def latex(lines: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\~^±&%$#_{}]", lambda mark: _LATEX.get(mark[0], "\\" + mark[0]), text)

    header, *rows = (" & ".join(map(escaped, line)) + r" \\" for line in lines)
    opening = r"\begin{tabular}{l" + "r" * (len(lines[0]) - 1) + "}"
    parts = [opening, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    return "\n".join(parts) + "\n"
