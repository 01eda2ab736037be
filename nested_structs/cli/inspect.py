"""`nested-structs inspect`: what is in a corpus, and what is wrong with it."""

import argparse
import json
import logging
from typing import Any

from nested_structs.cli.options import add_fields, fields
from nested_structs.corpora.inspection.report import UNREADABLE, inspect
from nested_structs.corpora.inspection.text import format_report
from nested_structs.formats import reading


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "inspect",
        description="Count a corpus's records, types, lengths and nesting, compare its splits, and "
        "list its faults with their places. The status is 1 if a record cannot be read.",
    )
    parser.add_argument(
        "inputs",
        metavar="INPUT",
        nargs="+",
        help="a file, a folder, a quoted glob, or -. Several inputs are compared as splits, and so "
        "are the train, dev and test files of one folder",
    )
    parser.add_argument("--format", metavar="NAME", help="the input's format (default: detected)")
    parser.add_argument("--json", action="store_true", help="print the whole report as JSON")
    add_fields(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    reading.logger.addFilter(_is_no_summary)
    try:
        report = inspect(args.inputs, args.format, **fields(args))
    finally:
        reading.logger.removeFilter(_is_no_summary)
    print(json.dumps(report, ensure_ascii=False, indent=2) if args.json else format_report(report))
    return int(any(problem["kind"] == UNREADABLE for problem in report["problems"]))


def _is_no_summary(record: logging.LogRecord) -> bool:
    """Reading sums up its notices and points to this command, which is about to list them."""
    return "nested-structs inspect" not in record.getMessage()
