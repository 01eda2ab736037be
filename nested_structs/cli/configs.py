"""`nested-structs configs`: copies the shipped training configs."""

import argparse
import shutil
from pathlib import Path

from nested_structs.corpora.planning.config import find_shipped_configs
from nested_structs.errors import InputError, Location


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    description = "Copy the shipped training configs to a folder."
    parser = subparsers.add_parser("configs", description=description)
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path("training_config"),
        help="where to put them (default: training_config)",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    source = find_shipped_configs()
    copies = {args.folder / path.relative_to(source): path for path in source.rglob("*sonnet")}
    for copy, original in copies.items():
        if copy.exists() and copy.read_bytes() != original.read_bytes():
            message = "differs from the shipped config; move it, or name another folder"
            raise InputError(message, Location(str(copy)))
    for copy, original in copies.items():
        if not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, copy)
    print("\n".join(sorted(str(copy) for copy in copies if copy.suffix == ".jsonnet")))
