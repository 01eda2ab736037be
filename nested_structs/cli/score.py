"""`nested-structs score`: the full report on one system."""

import argparse
import logging
from pathlib import Path
from typing import Any

from nested_structs.cli import options
from nested_structs.files import check_output
from nested_structs.scoring.plots import check_plot, plot
from nested_structs.scoring.tables import format_report
from nested_structs.structures.fields import to_json

logger = logging.getLogger(__name__)


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "score",
        description="Score predictions: overall, group by group, and by kind of error.",
    )
    parser.add_argument("gold", metavar="GOLD", help="the labelled records, in any format")
    parser.add_argument("predicted", metavar="PREDICTED", help="the same records, as predicted")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument(
        "--train", metavar="FILE", help="also score what is seen and unseen in this training file"
    )
    parser.add_argument(
        "--plot", metavar="F", type=Path, help="also draw the report, as .png, .pdf or .svg"
    )
    parser.add_argument(
        "--identifiers",
        action="store_true",
        help="also score the entities' identifiers, by mention and by document",
    )
    options.add_coarse(parser)
    options.add_selection(parser)
    options.add_sampling(parser, 1000, 0, "bootstrap samples; 0 leaves the intervals out")
    options.add_formats(parser, "PREDICTED")
    options.add_fields(parser, "GOLD")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from nested_structs.scoring.report import score  # It imports numpy, which is slow to load.

    options.check_standard_input(args.gold, args.predicted, args.train)
    if args.plot:
        check_plot(args.plot)
        check_output(args.plot, args.gold, args.predicted, args.train)
    report = score(
        options.documents(args.gold, args.gold_format, args.coarse, **options.fields(args)),
        options.documents(args.predicted, args.format, args.coarse),
        train=options.documents(args.train, None, False) if args.train else None,
        samples=args.samples,
        seed=args.seed,
        identifiers=args.identifiers,
        **options.selection(args),
    )
    if args.plot:
        plot(report, args.plot)
        logger.info("Wrote %s", args.plot)
    print(to_json(report, indent=2) if args.json else format_report(report))
