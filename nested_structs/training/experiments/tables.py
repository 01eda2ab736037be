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
    lines = [["Model", *(f"{title} {_name_metric(name)}" for title, _, name in columns)]]
    if timed := table.get("speed"):
        lines[0] += ["training, CPU minutes", "words a CPU second"]
    for title, config, *own_overrides in table["rows"]:
        overrides = own_overrides[0] if own_overrides else table.get("overrides", {})
        trained = runs.train(configs / config, overrides)
        scores = ([runs.score(run, data, name) for run in trained] for _, data, name in columns)
        lines.append([title, *map(format_cell, scores)])
        if timed:
            seconds = [
                time for time in map(runs.read_training_seconds, trained) if time is not None
            ]
            speeds = [runs.measure_speed(run, timed) for run in trained]
            lines[-1] += [
                format_cell(seconds, 1 / 60, ".1f") if seconds else "-",
                format_cell(speeds, 1, ",.0f"),
            ]
    return lines


def _name_metric(metric: Metric) -> str:
    return metric if isinstance(metric, str) else " ".join(metric[-2:])


def format_cell(values: list[float], scale: float = 100, form: str = ".2f") -> str:
    """Formats the scaled mean, with the sample standard deviation if there are several values."""
    spread = f" ± {scale * statistics.stdev(values):{form}}" if len(values) > 1 else ""
    return f"{scale * statistics.mean(values):{form}}{spread}"


def format_markdown(lines: Table) -> str:
    header, *rows = ([text.replace("|", r"\|") for text in line] for line in lines)
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(line)} |\n" for line in (header, rule, *rows))


def format_latex(lines: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\~^±&%$#_{}]", lambda mark: _LATEX.get(mark[0], "\\" + mark[0]), text)

    header, *rows = (" & ".join(map(escape, line)) + r" \\" for line in lines)
    opening = r"\begin{tabular}{l" + "r" * (len(lines[0]) - 1) + "}"
    parts = [opening, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    return "\n".join(parts) + "\n"
