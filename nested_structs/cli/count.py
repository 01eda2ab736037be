"""`nested-structs count`: concepts, or Sanskrit's compounds, tags and lemmas, by frequency."""

import argparse
import logging
import sys
from pathlib import Path
from typing import Any

from nested_structs.cli.options import at_least, check_standard_input
from nested_structs.counting.chart import draw_chart
from nested_structs.counting.counts import Counts, Query, count_documents
from nested_structs.errors import InputError
from nested_structs.files import STANDARD_STREAM, check_output
from nested_structs.formats import read_records
from nested_structs.formats.reading import skip_failed
from nested_structs.formats.tables.writing import check_table_path, write_table
from nested_structs.scoring.plots import check_plot
from nested_structs.text.display import table

logger = logging.getLogger(__name__)

_TOP_ON_A_TERMINAL = 10
_LONGEST_CELL_ON_A_TERMINAL = 45


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "count",
        description="Count the documents and the mentions of each concept; or for Sanskrit, of "
        "each compound, tag and lemma.",
    )
    add = parser.add_argument
    add("inputs", metavar="PREDICTIONS", nargs="+", help="labelled records, in any format")
    add("--pairs", action="store_true", help="count the pairs of concepts that occur together")
    add("--between", metavar="TYPE", nargs=2, help="count only the pairs of these two types")
    add(
        "--within", choices=("document", "sentence"), help="where a pair occurs (default: document)"
    )
    add("--by", metavar="KEY", help="split by year, journal, mesh, section, heading or any key")
    add("--type", action="append", default=[], help="count only this type; may be repeated")
    add("--outermost", action="store_true", help="leave out the mentions that lie within another")
    add("--min-score", metavar="P", type=float, default=0, help="leave out less sure mentions")
    add("--top", metavar="N", type=at_least(1), help="list the N commonest of each type and group")
    add(
        "-o",
        "--output",
        metavar="F",
        default=STANDARD_STREAM,
        help="a .csv, .tsv, .xlsx, .parquet or .jsonl file (default: standard output)",
    )
    add("--plot", metavar="F", type=Path, help="also draw a chart, as .png, .pdf or .svg")
    add("--format", metavar="NAME", help="the input's format (default: detected)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    check_standard_input(*args.inputs)
    check_output(args.output, *args.inputs)
    check_table_path(args.output)
    if args.plot:
        check_plot(args.plot)
        check_output(args.plot, *args.inputs)
    is_on_terminal = args.output == STANDARD_STREAM and sys.stdout.isatty()
    records = (record for name in args.inputs for record in read_records(name, args.format))
    with count_documents(skip_failed(records), _make_query(args)) as counts:
        if is_on_terminal:
            _show(counts)
        else:
            _write(counts, args.output)
        if args.plot:
            draw_chart(counts, args.plot)
            logger.info("Wrote %s", args.plot)


def _make_query(args: argparse.Namespace) -> Query:
    if args.between and args.type:
        raise InputError("--between names the types itself; leave --type out")
    if not 0 <= args.min_score <= 1:
        raise InputError("--min-score must be between 0 and 1")
    return Query(
        pairs=bool(args.pairs or args.between or args.within == "sentence"),
        between=args.between or (),
        within_sentence=args.within == "sentence",
        by=args.by,
        types=args.type,
        outermost=args.outermost,
        min_score=args.min_score,
        top=args.top,
    )


def _write(counts: Counts, path: str) -> None:
    if guarded := write_table(counts, path, "counts"):
        message = (
            "%d cell(s) that look like a formula are now after a '; an .xlsx file changes none"
        )
        logger.warning(message, guarded)


def _show(counts: Counts) -> None:
    """Prints the commonest rows in columns, with long cells shortened."""
    top = counts.query.top or _TOP_ON_A_TERMINAL
    rows = [list(map(_shorten, row)) for row in counts.rows(top)]
    texts = [index for index, kind in enumerate(counts.columns.values()) if kind is str]
    print(table([list(counts.columns), *rows], rule=False, left=texts))
    if counts.query.top is None and (total := sum(1 for _ in counts.list_sums())) > len(rows):
        logger.info("These are %d of %s rows; -o writes them all", len(rows), f"{total:,}")


def _shorten(cell: Any) -> str:
    text, limit = "" if cell is None else str(cell), _LONGEST_CELL_ON_A_TERMINAL
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
