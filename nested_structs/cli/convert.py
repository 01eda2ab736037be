"""`nested-structs convert`: any format to ours, or to another."""

import argparse
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nested_structs.cli.options import add_fields, fields
from nested_structs.files import STANDARD_STREAM, check_output, open_text
from nested_structs.formats import (
    Source,
    known_formats,
    read_documents,
    read_records,
    write_documents,
)
from nested_structs.formats.reading import detect_format, skip_failed
from nested_structs.formats.tables.json_rows import has_own_keys
from nested_structs.formats.writing import choose_output_format, writable_formats
from nested_structs.structures import Document

logger = logging.getLogger(__name__)


def add_parser(subparsers: Any) -> None:
    formats = [f"  {name:18}{format.description}" for name, format in known_formats().items()]
    parser = subparsers.add_parser(
        "convert",
        description="Convert a corpus, and report what the new format cannot hold.",
        epilog="\n".join(["formats:", *formats]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("input", metavar="INPUT", help="a file, a folder, a quoted glob, or -")
    parser.add_argument("--format", metavar="NAME", help="the input's format (default: detected)")
    add_output(parser)
    add_fields(parser)
    parser.set_defaults(run=run)


def add_output(parser: argparse.ArgumentParser) -> None:
    """Adds the options that say where documents are written, and in which format."""
    parser.add_argument(
        "--to",
        metavar="NAME",
        help=f"one of {', '.join(writable_formats())} (default: by the suffix of F, or jsonl)",
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="F",
        default=STANDARD_STREAM,
        help="the file to write, or for brat the folder (default: standard output)",
    )


def run(args: argparse.Namespace) -> None:
    if _is_lossless_in_place(args):  # Not even an error record may be left out.
        write(read_documents(args.input, args.format), args)
    else:
        check_output(args.output, args.input)
        write(skip_failed(read_records(args.input, args.format, **fields(args))), args)


def write(documents: Iterable[Document], args: argparse.Namespace) -> None:
    """Writes as `add_output`'s options say, and reports what was lost."""
    name = args.to or choose_output_format(args.output)
    losses = write_documents(documents, args.output, name)
    if losses:
        lines = [f"  {what}: {count:,}" for what, count in losses.items()]
        logger.warning("\n".join([f"Left out or changed, as {name} cannot hold them:", *lines]))


def _is_lossless_in_place(args: argparse.Namespace) -> bool:
    """Whether our own JSON Lines are rewritten as such. A table's keys would be merged or moved."""
    path = Path(args.input)
    if args.input != args.output or not path.is_file() or any(fields(args).values()):
        return False
    if (args.to or choose_output_format(path)) != "jsonl" or args.format not in (None, "jsonl"):
        return False
    with open_text(path) as file:
        source = Source(file, path)
        return detect_format(source) is known_formats()["jsonl"] and not has_own_keys(source)
