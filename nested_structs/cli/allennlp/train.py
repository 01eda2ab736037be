"""`allennlp train`, which checks its inputs first and knows where to put a run."""

import argparse
from contextlib import nullcontext
from pathlib import Path

from allennlp.commands import Subcommand, train
from allennlp.common import Params

from nested_structs.archives.ownership import uses_our_parts
from nested_structs.archives.safety import TRUST_VARIABLE
from nested_structs.cli.allennlp import console
from nested_structs.cli.allennlp.options import add_trust_option, change_option
from nested_structs.errors import InputError, Location
from nested_structs.training.expansion.overrides import read_config
from nested_structs.training.run import train_in_folder


@Subcommand.register("train", exist_ok=True)
class Train(train.Train):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        subparser = super().add_subparser(parser)
        change_option(
            subparser,
            "serialization_dir",
            required=False,
            help="the folder for the model and its logs (default = runs/<config name>)",
        )
        add_trust_option(subparser)
        subparser.set_defaults(func=train_from_args)
        return subparser


def train_from_args(args: argparse.Namespace) -> None:
    """Runs the command. Someone else's experiment keeps AllenNLP's console."""
    with console.environment(TRUST_VARIABLE, "1") if args.trust_archive else nullcontext():
        with console.brief():
            config = _read_config(args.param_path, args.overrides)
            is_ours = uses_our_parts(config)
        with console.brief() if is_ours else nullcontext():
            train_in_folder(
                Params(config),
                args.serialization_dir or Path("runs", Path(args.param_path).stem),
                recover=args.recover,
                force=args.force,
                node_rank=args.node_rank,
                include_package=args.include_package,
                dry_run=args.dry_run,
                file_friendly_logging=args.file_friendly_logging,
                config_file=args.param_path,
            )


def _read_config(path: str, overrides: str) -> dict:
    if "://" not in path and not Path(path).is_file():
        message = "there is no such config"
        if "training_config" in path:
            message += "; `nested-structs configs` copies the shipped ones here"
        raise InputError(message, Location(path))
    try:
        return read_config(path, overrides)
    except (RuntimeError, ValueError) as error:  # From Jsonnet, and from overrides.
        raise InputError(str(error).strip(), Location(path)) from None
