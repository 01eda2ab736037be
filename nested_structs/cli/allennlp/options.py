"""Options that our subcommands share."""

import argparse


def add_trust_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--trust-archive",
        action="store_true",
        help="let the archive run code and read files or URLs outside itself",
    )


def add_int8_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--int8", action="store_true", help="run the encoder with 8-bit weights, on the CPU: faster"
    )


def change_option(parser: argparse.ArgumentParser, name: str, **changes: object) -> None:
    """Changes an option that AllenNLP's own subcommand has added."""
    vars(next(action for action in parser._actions if action.dest == name)).update(changes)
