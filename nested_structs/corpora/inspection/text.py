"""A corpus's report as readable text, with a column for each split."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from nested_structs.corpora.inspection.report import SHARED
from nested_structs.errors import Location
from nested_structs.scoring.breakdowns import Report
from nested_structs.text.display import printable, table

Row = list[str]

_MOST_TYPES = 20
_LENGTH_BOUNDS = (1, 2, 3, 4, 5, 10, 15, 30)
_SIZE_BOUNDS = (2, 3, 4, 5, 6, 7, 10, 15)
_DEPTH_BOUNDS = (1, 2, 3, 4, 5, 6)

_format_table = partial(table, gap="   ", rule=False)


def format_report(report: Report) -> str:
    columns = dict(report["splits"])
    if len(columns) > 1:
        columns["all"] = report
    rows = [["", *columns], *_tabulate_sizes(list(columns.values()))]
    for task, section in (("entities", _tabulate_entities), ("compounds", _tabulate_compounds)):
        if task in report:
            rows += section([column.get(task, {}) for column in columns.values()])
    sections = [
        _format_table(rows),
        _format_overlap(report),
        _format_typos(report),
        *_format_problems(report),
    ]
    return "\n\n".join(filter(None, sections))


def _tabulate_sizes(columns: list[Report]) -> Iterator[Row]:
    yield _make_row("Records", columns, "records")
    yield from _make_row_if_any("  empty", columns, "empty_records")
    yield from _make_row_if_any("  unlabelled", columns, "unlabelled_records")
    yield from _make_row_if_any("  repeats of another", columns, "repeated_records")
    yield from _make_row_if_any("Documents", columns, "documents")
    yield _make_row("Tokens", columns, "tokens")
    lengths = [column["record_length"] for column in columns]
    yield _make_row("  mean in a record", lengths, "mean", "{:.1f}")
    yield _make_row("  most in a record", lengths, "max")


def _tabulate_entities(columns: list[Report]) -> Iterator[Row]:
    yield []
    yield _make_row("Mentions", columns, "mentions")
    yield _make_row("  in or around another", columns, "nested")
    yield from _make_row_if_any("  discontinuous", columns, "discontinuous")
    yield from _make_row_if_any("  pairs on one span", columns, "same_span_pairs")
    yield from _make_row_if_any("  with an identifier", columns, "with_identifier")
    yield from _make_row_if_any("Distinct identifiers", columns, "identifiers")
    yield from _tabulate_names("Mentions by type", columns, "by_type")
    if columns[-1]["by_source"]:
        yield from _tabulate_names("Mentions by source", columns, "by_source")
    yield from _tabulate_ranges(
        "Mentions by length in tokens", columns, "by_length", _LENGTH_BOUNDS
    )
    yield _make_row("  longest", [column.get("length", {}) for column in columns], "max")
    yield from _tabulate_ranges("Mentions by depth", columns, "by_depth", _DEPTH_BOUNDS)
    yield []
    yield _make_row("Nested pairs", columns, "nested_pairs")
    shares: list[Report] = [
        column["shared_boundary"] if column.get("nested_pairs") else {} for column in columns
    ]
    for side, boundary in (("left", "the left"), ("right", "the right"), ("either", "either")):
        yield _make_row(f"  sharing {boundary} boundary", shares, side, "{:.2%}")


def _tabulate_compounds(columns: list[Report]) -> Iterator[Row]:
    yield []
    yield _make_row("Compounds", columns, "compounds")
    yield _make_row("  distinct", columns, "distinct")
    yield from _make_row_if_any("  unparsed", columns, "unparsed")
    yield _make_row("Brackets", columns, "brackets")
    yield from _tabulate_ranges("Compounds by components", columns, "by_size", _SIZE_BOUNDS)
    yield _make_row("  most", [{"max": max(c.get("by_size") or [0])} for c in columns], "max")
    yield from _tabulate_ranges("Compounds by depth", columns, "by_depth", _DEPTH_BOUNDS)
    yield from _tabulate_names("Brackets by label", columns, "by_type")


def _tabulate_names(title: str, columns: list[Report], key: str) -> Iterator[Row]:
    counts: list[Counter[str]] = [Counter(column.get(key, {})) for column in columns]
    types = list(counts[-1])
    yield from ([], [title])
    for name in types[:_MOST_TYPES]:
        yield [f"  {name}", *(f"{count[name]:,}" for count in counts)]
    if rest := types[_MOST_TYPES:]:
        sums = (sum(count[name] for name in rest) for count in counts)
        yield [f"  {len(rest):,} more (see --json)", *(f"{total:,}" for total in sums)]


def _tabulate_ranges(
    title: str, columns: list[Report], key: str, bounds: Sequence[int]
) -> Iterator[Row]:
    """Yields counts in ranges that start at `bounds`, up to the last that has any."""
    counts = [column.get(key, {}) for column in columns]
    largest = max(counts[-1], default=0)
    yield from ([], [title])
    for low, above in zip(bounds, [*bounds[1:], None], strict=True):
        if low <= largest:
            name = _name_range(low, above)
            values = range(low, above or largest + 1)
            sums = (sum(count.get(value, 0) for value in values) for count in counts)
            yield [f"  {name}", *(f"{total:,}" for total in sums)]


def _name_range(low: int, above: int | None) -> str:
    if above is None:
        return f"{low}+"
    return str(low) if above == low + 1 else f"{low}-{above - 1}"


def _make_row(title: str, columns: list[Report], key: str, style: str = "{:,}") -> Row:
    return [title, *(style.format(column[key]) if key in column else "-" for column in columns)]


def _make_row_if_any(title: str, columns: list[Report], key: str) -> list[Row]:
    return [_make_row(title, columns, key)] if columns[-1][key] else []


def _format_overlap(report: Report) -> str:
    tables = [name for name in SHARED if any(name in pair for pair in report["overlap"])]
    rows = [
        [
            f"  {pair['split']} in {pair['also_in']}",
            *("{count:,} ({share:.1%})".format(**pair[t]) if t in pair else "-" for t in tables),
        ]
        for pair in report["overlap"]
    ]
    return _format_table([["Overlap between splits", *tables], *rows]) if rows else ""


def _format_typos(report: Report) -> str:
    lines = [
        f"  {typo['label']!r} ({typo['count']:,}) is like {typo['like']!r} "
        f"({typo['like_count']:,}), first at {_format_place(typo)}"
        for typo in report["likely_typos"]
    ]
    return "\n".join(["Rare labels that look like typos", *map(printable, lines)]) if lines else ""


def _format_problems(report: Report) -> Iterator[str]:
    if not report["problems"]:
        yield "Every record is readable, and no span is repeated, crossing, broken or misaligned."
    for kind in dict.fromkeys(item["kind"] for item in report["problems"]):
        problems = [item for item in report["problems"] if item["kind"] == kind]
        lines = [printable(f"  {_format_place(item)}: {item['message']}") for item in problems]
        yield "\n".join([f"{kind.capitalize()}: {len(lines):,}", *lines])


def _format_place(item: Report) -> str:
    return str(Location(str(item["path"]), item["line"]))
