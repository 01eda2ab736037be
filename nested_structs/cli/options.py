"""The options that several commands share."""

import argparse
from collections.abc import Callable, Iterator
from typing import Any

from nested_structs.errors import InputError
from nested_structs.files import STANDARD_STREAM
from nested_structs.formats import read_documents
from nested_structs.scoring.compounds import coarse_document
from nested_structs.structures.document import Document


def add_formats(parser: argparse.ArgumentParser, predictions: str) -> None:
    """Adds the options that name the formats of the predictions and of the gold."""
    for flag, files in (("--format", predictions), ("--gold-format", "GOLD")):
        parser.add_argument(flag, metavar="NAME", help=f"the format of {files} (default: detected)")


def add_fields(parser: argparse.ArgumentParser, file: str = "the input") -> None:
    """Adds the options that name a table's columns of text and of identifiers."""
    group = parser.add_argument_group(f"where {file} is a table, or JSON with keys of its own")
    group.add_argument(
        "--text-field",
        metavar="NAME",
        action="append",
        help="the column or key of the text; repeat it to join several (default: an obvious one)",
    )
    group.add_argument(
        "--id-field", metavar="NAME", help="the one to take as doc_id (default: an obvious one)"
    )


def fields(args: argparse.Namespace) -> dict[str, Any]:
    """Returns the arguments of `read_documents` that `add_fields`' options give."""
    return {"text_fields": args.text_field, "id_field": args.id_field}


def add_coarse(parser: argparse.ArgumentParser) -> None:
    """Adds the option that scores compounds by their broad classes."""
    parser.add_argument(
        "--coarse",
        action="store_true",
        help="turn fine compound labels into their four broad classes, in every file",
    )


def add_selection(parser: argparse.ArgumentParser) -> None:
    """Adds the options that choose which mentions are scored, and how they match."""
    group = parser.add_argument_group("for entities, in every file and in this order")
    repeated: dict[str, Any] = {"action": "append", "default": []}
    group.add_argument(
        "--map",
        metavar="OLD=NEW",
        type=_parse_renaming,
        help="rename a type; may be repeated",
        **repeated,
    )
    group.add_argument("--type", help="score only this type; may be repeated", **repeated)
    group.add_argument(
        "--outermost", action="store_true", help="leave out the mentions that lie within another"
    )
    group.add_argument(
        "--overlap", action="store_true", help="a mention need only overlap a gold one of its type"
    )


def selection(args: argparse.Namespace) -> dict[str, Any]:
    """Returns the arguments of `score` and `compare` that `add_selection`'s options give."""
    renamed = dict(args.map)
    for old, new in args.map:
        if renamed[old] != new:
            raise InputError(f"--map turns {old!r} into both {new!r} and {renamed[old]!r}")
    switches = {"outermost": args.outermost, "overlap": args.overlap}
    return {"map_types": renamed, "types": args.type, **switches}


def add_sampling(parser: argparse.ArgumentParser, default: int, least: int, purpose: str) -> None:
    """Adds the options for the number of resamples, and their seed."""
    parser.add_argument(
        "--samples",
        metavar="N",
        type=at_least(least),
        default=default,
        help=f"{purpose} (default: {default})",
    )
    parser.add_argument(
        "--seed", metavar="N", type=at_least(0), default=0, help="of the sampling (default: 0)"
    )


def check_standard_input(*sources: str | None) -> None:
    """Refuses `-` for more than one of a command's inputs."""
    if sources.count(STANDARD_STREAM) > 1:
        raise InputError("only one of the files can be standard input")


def documents(source: str, format: str | None, coarse: bool, **named: Any) -> Iterator[Document]:
    """Streams a source's documents, with broad compound classes if `coarse`."""
    read = read_documents(source, format, **named)
    return map(coarse_document, read) if coarse else read


def _parse_renaming(text: str) -> tuple[str, str]:
    old, _, new = text.partition("=")
    if not old or not new:
        raise argparse.ArgumentTypeError("write OLD=NEW, as in protein=Gene")
    return old, new


def at_least(least: int) -> Callable[[str], int]:
    """Makes an argparse type for a whole number of at least `least`."""

    def integer(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return integer
