"""Reports as readable text."""

from collections.abc import Iterator, Sequence

from nested_structs.scoring.breakdowns import Report
from nested_structs.text.display import printable, table

OVERALL = {
    "entities": ("precision", "recall", "f1"),
    "compounds": ("uss", "lss", "em", "arc_uss", "arc_lss", "arc_em", "global_span_accuracy"),
    "sandhi": ("lines", "lines_strict", "precision", "recall", "f1"),
}
BREAKDOWNS = {
    "by_components": "Components",
    "by_seen": "In training",
    "by_type": "Type",
    "by_length": "Length in tokens",
    "by_depth": "Depth",
    "by_nesting": "Nesting",
    "by_continuity": "Continuity",
    "directions": "Found by",
}
HEADINGS = {
    "f1": "F1",
    "macro_f1": "macro F1",
    **{name: name.upper() for name in ("uss", "lss", "em")},
    **{f"arc_{name}": f"arc {name.upper()}" for name in ("uss", "lss", "em")},
    "global_span_accuracy": "global span",
    "lines": "lines right",
    "lines_strict": "lines right, hyphens too",
    "lemma_f1": "F1 of lemmas",
    "analysis_f1": "F1 of lemmas with their tags",
    "cut_right": "compounds cut right",
    "em_where_cut_right": "EM on those",
    "em_lost_to_cuts": "EM lost to wrong cuts",
    "em_lost_to_trees": "EM lost to wrong trees",
}
ERRORS = {
    "boundary": "the right type on a span that only overlaps the gold one",
    "label": "the right span with another type",
    "missed": "any other gold span that was not found",
    "spurious": "any other wrong prediction",
}
FAMILIES = (
    "USS, LSS and EM compare spans, as the DepNeCTI paper defines them. The arc scores are what\n"
    "its script computes: only they compare with its tables."
)
NO_SPAN = "(none)"
MOST_TYPES_IN_MATRIX = 10
MOST_CONFUSIONS = 15


def heading(key: str) -> str:
    return HEADINGS.get(key, key.replace("_", " "))


def format_report(report: Report) -> str:
    return "\n\n".join(_sections(report))


def format_comparison(comparison: Report, name_a: str, name_b: str) -> str:
    rows = [
        [
            heading(name),
            _cell(test["a"]),
            _cell(test["b"]),
            f"{100 * test['difference']:+.2f}",
            "{:+.2f} to {:+.2f}".format(*(100 * bound for bound in test["interval"])),
            _p_value(test["p_value"]),
        ]
        for name, test in comparison["scores"].items()
        if name in OVERALL[comparison["task"]]
    ]
    interval = f"{comparison['confidence']:.0%} interval"
    metric, p_value = heading(comparison["metric"]), _p_value(comparison["p_value"])
    if comparison["significant"]:
        winner, loser = "BA" if comparison["difference"] > 0 else "AB"
        verdict = f"{winner} is better than {loser} in {metric} (p = {p_value})."
    else:
        verdict = f"The difference in {metric} is not significant (p = {p_value})."
    sections = [
        f"A: {printable(name_a)}\nB: {printable(name_b)}" + _selection(comparison),
        table([["Score", "A", "B", "B - A", interval, "p"], *rows]),
        f"{verdict}\nTwo-sided paired randomization test over {comparison['records']:,} records; "
        f"{comparison['samples']:,} samples, seed {comparison['seed']}.",
    ]
    return "\n\n".join(sections)


def _sections(report: Report) -> Iterator[str]:
    yield _summary(report) + _selection(report)
    yield _overall(report, OVERALL[report["task"]])
    if report["task"] == "compounds":
        yield FAMILIES
    if "segmentation" in report:
        rows = [
            [
                f"segment {heading(key)}" if key in OVERALL["entities"] else heading(key),
                _cell(value),
            ]
            for key, value in report["segmentation"].items()
        ]
        yield table([["Segmentation", "%"], *rows])
    if "morphology" in report:
        rows = [[heading(key), _cell(value)] for key, value in report["morphology"].items()]
        yield table([["Morphology", "%"], *rows])
    for key, title in BREAKDOWNS.items():
        if report.get(key):
            yield _breakdown(title, report[key])
    if "errors" in report:
        yield from _mistakes(report)
    if "identifiers" in report:
        yield from _identifiers(report["identifiers"])


def _identifiers(report: Report) -> Iterator[str]:
    for unit in ("mention", "document"):
        part = report[f"by_{unit}"]
        overall = {key: part[key] for key in part if key not in ("by_type", "intervals")}
        rows = _breakdown(f"Identifiers by {unit}", part["by_type"] | {"(all)": overall})
        if "intervals" in part:
            rows += f"\nThe interval of F1 is {' to '.join(map(_cell, part['intervals']['f1']))}."
        yield rows
    yield (
        f"Of the {report['found']:,} linked gold mentions that were found, "
        f"{_cell(report['accuracy'])}% have the right identifiers."
    )


def _mistakes(report: Report) -> Iterator[str]:
    counts = table(
        [["Error", "count"], *([kind, _cell(report["errors"][kind])] for kind in ERRORS)]
    )
    meanings = ["", "", *ERRORS.values()]
    lines = zip(counts.split("\n"), meanings, strict=True)
    yield "\n".join(f"{line}  {meaning}".rstrip() for line, meaning in lines)
    if report["confusion"]:
        few = len(report["by_type"]) <= MOST_TYPES_IN_MATRIX
        yield _confusion_matrix(report) if few else _commonest_confusions(report)


def _summary(report: Report) -> str:
    compounds = f", compounds: {report['compounds']:,}" if "compounds" in report else ""
    items = "Spans" if "errors" in report else "Segments"
    broken = f" ({report['discontinuous']:,} discontinuous)" if report.get("discontinuous") else ""
    return (
        f"Records: {report['records']:,}{compounds}. {items}: {report['gold']:,} gold{broken}, "
        f"{report['predicted']:,} predicted, {report['right']:,} right."
    )


def _selection(report: Report) -> str:
    """A further line, where entities were not scored as they are."""
    if not (chosen := report.get("selection")):
        return ""
    steps = [f"{old} as {new}" for old, new in chosen["map_types"].items()]
    if chosen["types"]:
        steps.append(f"only {', '.join(chosen['types'])}")
    if chosen["outermost"]:
        steps.append("only the outermost")
    if chosen["overlap"]:
        steps.append("by overlap")
    return f"\nScored: {printable('; '.join(steps))}."


def _overall(report: Report, scores: Sequence[str]) -> str:
    rows = [["Overall", "%"], *([heading(name), _cell(report[name])] for name in scores)]
    macro = [[heading("macro_f1"), _cell(report["macro_f1"])]] if "macro_f1" in report else []
    if "intervals" not in report:
        return table(rows + macro)
    rows[0].append(f"{report['confidence']:.0%} interval")
    for row, name in zip(rows[1:], scores, strict=True):
        row.append(" to ".join(map(_cell, report["intervals"][name])))
    method = f"Bootstrap over records; {report['samples']:,} samples, seed {report['seed']}."
    return table(rows + macro) + f"\n{method}"


def _breakdown(title: str, groups: Report) -> str:
    columns = list(next(iter(groups.values())))
    rows = [[name, *(_cell(group[key]) for key in columns)] for name, group in groups.items()]
    for row, group in zip(rows, groups.values(), strict=True):
        if not any(group.values()):
            row[1:] = ["-"] * len(columns)
    return table([[title, *map(heading, columns)], *rows])


def _confusion_matrix(report: Report) -> str:
    cells = {(cell["gold"], cell["predicted"]): cell["count"] for cell in report["confusion"]}
    names = {**{type_: type_ for type_ in report["by_type"]}, None: NO_SPAN}
    rows = [
        [name, *(_cell(cells[gold, each]) if (gold, each) in cells else "." for each in names)]
        for gold, name in names.items()
    ]
    return table([["Gold \\ predicted", *names.values()], *rows])


def _commonest_confusions(report: Report) -> str:
    confused = [
        cell
        for cell in report["confusion"]
        if None not in (cell["gold"], cell["predicted"]) and cell["gold"] != cell["predicted"]
    ]
    rows = [[cell["gold"], cell["predicted"], _cell(cell["count"])] for cell in confused]
    shown = table([["Gold", "taken for", "count"], *rows[:MOST_CONFUSIONS]])
    rest = len(rows) - MOST_CONFUSIONS
    return f"{shown}\n--json has these and {rest:,} more." if rest > 0 else shown


def _cell(value: float) -> str:
    """A count, or a fraction as a percentage."""
    return f"{value:,}" if isinstance(value, int) else f"{100 * value:.2f}"


def _p_value(value: float) -> str:
    return f"{value:.4f}" if value >= 0.00005 else f"{value:.0e}"
