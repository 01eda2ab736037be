"""`nested-structs review`: the records that are most worth a person's time."""

import argparse
from itertools import chain
from typing import Any

from nested_structs.cli import options
from nested_structs.cli.convert import add_output, write
from nested_structs.files import check_output
from nested_structs.formats import read_documents
from nested_structs.scoring.review import review
from nested_structs.scoring.selection import Selection


def add_parser(subparsers: Any) -> None:
    parser = subparsers.add_parser(
        "review",
        description="List the unlabelled records that a model is least sure of, and the labelled "
        "ones where it most confidently disagrees, each with the reason.",
    )
    parser.add_argument("predicted", metavar="PREDICTED", help="the output of `allennlp predict`")
    parser.add_argument(
        "--gold", metavar="GOLD", help="the same records with their labels; some may have none"
    )
    parser.add_argument(
        "--top",
        metavar="N",
        type=options.at_least(1),
        default=100,
        help="the most records of each kind to list (default: 100)",
    )
    parser.add_argument(
        "--skip",
        metavar="FILE",
        action="append",
        default=[],
        help="pass over the texts of this corpus, such as an earlier round; may be repeated",
    )
    parser.add_argument(
        "--threshold",
        metavar="P",
        type=float,
        default=0.0,
        help="write only the predicted entities with this score or more; all count for the ranking",
    )
    add_output(parser)
    options.add_coarse(parser)
    options.add_selection(parser)
    options.add_formats(parser, "PREDICTED")
    options.add_fields(parser, "GOLD")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    options.check_standard_input(args.predicted, args.gold, *args.skip)
    check_output(args.output, args.predicted, args.gold, *args.skip)
    named = options.fields(args)
    listed = review(
        options.documents(args.predicted, args.format, args.coarse),
        options.documents(args.gold, args.gold_format, args.coarse, **named) if args.gold else None,
        args.top,
        chain.from_iterable(map(read_documents, args.skip)),
        Selection(**options.selection(args)),
        args.threshold,
    )
    write(listed, args)
