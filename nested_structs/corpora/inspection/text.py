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

_table = partial(table, gap="   ", rule=False)


def format_report(report: Report) -> str:
    columns = dict(report["splits"])
    if len(columns) > 1:
        columns["all"] = report
    rows = [["", *columns], *_sizes(list(columns.values()))]
    for task, section in (("entities", _entities), ("compounds", _compounds)):
        if task in report:
            rows += section([column.get(task, {}) for column in columns.values()])
    sections = [_table(rows), _overlap(report), _typos(report), *_problems(report)]
    return "\n\n".join(filter(None, sections))


def _sizes(columns: list[Report]) -> Iterator[Row]:
    yield _row("Records", columns, "records")
    yield from _if_any("  empty", columns, "empty_records")
    yield from _if_any("  unlabelled", columns, "unlabelled_records")
    yield from _if_any("  repeats of another", columns, "repeated_records")
    yield from _if_any("Documents", columns, "documents")
    yield _row("Tokens", columns, "tokens")
    lengths = [column["record_length"] for column in columns]
    yield _row("  mean in a record", lengths, "mean", "{:.1f}")
    yield _row("  most in a record", lengths, "max")


def _entities(columns: list[Report]) -> Iterator[Row]:
    yield []
    yield _row("Mentions", columns, "mentions")
    yield _row("  in or around another", columns, "nested")
    yield from _if_any("  discontinuous", columns, "discontinuous")
    yield from _if_any("  pairs on one span", columns, "same_span_pairs")
    yield from _types("Mentions by type", columns)
    yield from _ranges("Mentions by length in tokens", columns, "by_length", _LENGTH_BOUNDS)
    yield _row("  longest", [column.get("length", {}) for column in columns], "max")
    yield from _ranges("Mentions by depth", columns, "by_depth", _DEPTH_BOUNDS)
    yield []
    yield _row("Nested pairs", columns, "nested_pairs")
    shares: list[Report] = [
        column["shared_boundary"] if column.get("nested_pairs") else {} for column in columns
    ]
    for side, boundary in (("left", "the left"), ("right", "the right"), ("either", "either")):
        yield _row(f"  sharing {boundary} boundary", shares, side, "{:.2%}")


def _compounds(columns: list[Report]) -> Iterator[Row]:
    yield []
    yield _row("Compounds", columns, "compounds")
    yield _row("  distinct", columns, "distinct")
    yield from _if_any("  unparsed", columns, "unparsed")
    yield _row("Brackets", columns, "brackets")
    yield from _ranges("Compounds by components", columns, "by_size", _SIZE_BOUNDS)
    yield _row("  most", [{"max": max(c.get("by_size") or [0])} for c in columns], "max")
    yield from _ranges("Compounds by depth", columns, "by_depth", _DEPTH_BOUNDS)
    yield from _types("Brackets by label", columns)


def _types(title: str, columns: list[Report]) -> Iterator[Row]:
    counts: list[Counter[str]] = [Counter(column.get("by_type", {})) for column in columns]
    types = list(counts[-1])
    yield from ([], [title])
    for name in types[:_MOST_TYPES]:
        yield [f"  {name}", *(f"{each[name]:,}" for each in counts)]
    if rest := types[_MOST_TYPES:]:
        sums = (sum(each[name] for name in rest) for each in counts)
        yield [f"  {len(rest):,} more (see --json)", *(f"{each:,}" for each in sums)]


def _ranges(title: str, columns: list[Report], key: str, bounds: Sequence[int]) -> Iterator[Row]:
    """Counts in ranges that start at `bounds`, up to the last that has any."""
    counts = [column.get(key, {}) for column in columns]
    largest = max(counts[-1], default=0)
    yield from ([], [title])
    for low, above in zip(bounds, [*bounds[1:], None], strict=True):
        if low <= largest:
            name = (
                f"{low}+" if not above else f"{low}" if above == low + 1 else f"{low}-{above - 1}"
            )
            values = range(low, above or largest + 1)
            yield [f"  {name}", *(f"{sum(each.get(n, 0) for n in values):,}" for each in counts)]


def _row(title: str, columns: list[Report], key: str, style: str = "{:,}") -> Row:
    return [title, *(style.format(column[key]) if key in column else "-" for column in columns)]


def _if_any(title: str, columns: list[Report], key: str) -> list[Row]:
    return [_row(title, columns, key)] if columns[-1][key] else []


def _overlap(report: Report) -> str:
    tables = [name for name in SHARED if any(name in each for each in report["overlap"])]
    rows = [
        [
            f"  {each['split']} in {each['also_in']}",
            *("{count:,} ({share:.1%})".format(**each[t]) if t in each else "-" for t in tables),
        ]
        for each in report["overlap"]
    ]
    return _table([["Overlap between splits", *tables], *rows]) if rows else ""


def _typos(report: Report) -> str:
    lines = [
        f"  {each['label']!r} ({each['count']:,}) is like {each['like']!r} "
        f"({each['like_count']:,}), first at {_place(each)}"
        for each in report["likely_typos"]
    ]
    return "\n".join(["Rare labels that look like typos", *map(printable, lines)]) if lines else ""


def _problems(report: Report) -> Iterator[str]:
    if not report["problems"]:
        yield "Every record is readable, and no span is repeated, crossing, broken or misaligned."
    for kind in dict.fromkeys(each["kind"] for each in report["problems"]):
        problems = [each for each in report["problems"] if each["kind"] == kind]
        lines = [printable(f"  {_place(each)}: {each['message']}") for each in problems]
        yield "\n".join([f"{kind.capitalize()}: {len(lines):,}", *lines])


def _place(item: Report) -> str:
    return str(Location(str(item["path"]), item["line"]))
