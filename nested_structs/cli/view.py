"""`nested-structs view`: draws the nesting, in the terminal or as a page."""

import argparse
import logging
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from nested_structs.cli.options import (
    add_coarse,
    add_fields,
    add_formats,
    check_standard_input,
    documents,
    fields,
)
from nested_structs.errors import InputError
from nested_structs.files import STANDARD_STREAM, atomic_write, check_output
from nested_structs.text.display import printable
from nested_structs.viewer.drawing import Drawing, Filter, create_drawings
from nested_structs.viewer.edition import is_edition, render_edition
from nested_structs.viewer.page import render
from nested_structs.viewer.terminal import Terminal

logger = logging.getLogger(__name__)


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "view",
        description="Draw nested entities and compound trees, in the terminal or as an HTML page.",
    )
    parser.add_argument("file", metavar="FILE", help="a corpus or predictions, in any format")
    parser.add_argument(
        "--gold",
        metavar="GOLD",
        help="mark each span as right, or as the mistake that `score` counts",
    )
    parser.add_argument(
        "--errors-only", action="store_true", help="with --gold, show only the mistakes"
    )
    parser.add_argument(
        "--type",
        metavar="TYPE",
        action="append",
        default=[],
        help="show only this type; may be repeated",
    )
    parser.add_argument(
        "-o", "--output", metavar="page.html", help="write a self-contained page (-: to stdout)"
    )
    parser.add_argument(
        "--edition",
        action=argparse.BooleanOptionalAction,
        help="make the page a reader's edition of Sanskrit (default: if the records are verses)",
    )
    add_coarse(parser)
    add_formats(parser, "FILE")
    add_fields(parser, "GOLD, or else FILE,")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    if args.errors_only and not args.gold:
        raise InputError("--errors-only needs --gold, to tell what is an error")
    if args.edition and (args.gold or args.type or args.output is None):
        raise InputError("--edition writes a page: it needs -o, and takes no --gold or --type")
    check_standard_input(args.file, args.gold)
    check_output(args.output, args.file, args.gold)
    named = fields(args)
    gold = documents(args.gold, args.gold_format, args.coarse, **named) if args.gold else None
    shown = documents(args.file, args.format, args.coarse, **({} if args.gold else named))
    wanted = Filter(args.errors_only, frozenset(args.type))
    if args.output is None:
        _print(_warn_of_absent_types(create_drawings(shown, gold), wanted), wanted)
        return
    records = list(shown)
    suits_edition = not (args.gold or args.type) and is_edition(records)
    if suits_edition if args.edition is None else args.edition:
        page = render_edition(records)
    else:
        drawings = _warn_of_absent_types(create_drawings(records, gold), wanted)
        page = render(list(drawings), wanted=wanted)
    if args.output == STANDARD_STREAM:
        sys.stdout.write(page)
        return
    with atomic_write(args.output) as file:
        file.write(page)
    logger.info("Wrote %s", args.output)


def _warn_of_absent_types(records: Iterable[Drawing], wanted: Filter) -> Iterator[Drawing]:
    """Passes the records on, and then names each wanted type that none of them has."""
    present: set[str] = set()
    for drawing in records:
        present.update(type_ for mark in drawing.marks for type_ in mark.types)
        yield drawing
    for absent in sorted(wanted.types - present):
        types = ", ".join(sorted(present)) or "none"
        logger.warning(printable(f"No span has the type {absent}. The types are: {types}."))


def _print(records: Iterable[Drawing], wanted: Filter) -> None:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    terminal = Terminal(shutil.get_terminal_size((100, 24)).columns, colour, wanted)
    shown = 0
    for drawing in records:
        if wanted.keeps_record(drawing):
            print(terminal.draw(drawing))
            shown += 1
    if not shown:
        logger.info("No record to show.")
