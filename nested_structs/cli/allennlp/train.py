"""`allennlp train`, which checks its inputs first and knows where to put a run."""

import argparse
import tempfile
from contextlib import nullcontext
from pathlib import Path

from allennlp.commands import Subcommand, train
from allennlp.common import Params

from nested_structs.archives.safety import TRUST_VARIABLE
from nested_structs.cli.allennlp import console
from nested_structs.cli.allennlp.options import add_trust_option, change_option
from nested_structs.errors import InputError, Location
from nested_structs.training.distillation import LABELLED, expand_distillation
from nested_structs.training.ensembling import Assembly, is_ensemble
from nested_structs.training.fine_tuning import expand_fine_tuning
from nested_structs.training.inputs import check_inputs
from nested_structs.training.overrides import read_config
from nested_structs.training.run import train_in_folder
from nested_structs.training.run_folder import claimed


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
    run = Path(args.serialization_dir or Path("runs", Path(args.param_path).stem))
    with console.brief():
        config = _read_config(args.param_path, args.overrides)
        if is_ensemble(config):
            _assemble(config, run, args)
            return
        config = expand_fine_tuning(config, args.trust_archive)
        check_inputs(config, args.param_path, args.recover and (run / LABELLED).exists())
        config = expand_distillation(config)
    with console.environment(TRUST_VARIABLE, "1") if args.trust_archive else nullcontext():
        train_in_folder(
            Params(config),
            run,
            args.recover,
            args.force,
            config_file=args.param_path,
            node_rank=args.node_rank,
            include_package=args.include_package,
            dry_run=args.dry_run,
            file_friendly_logging=args.file_friendly_logging,
        )


def _assemble(config: dict, run: Path, args: argparse.Namespace) -> None:
    check_inputs(config, args.param_path)
    with tempfile.TemporaryDirectory() as scratch:
        assembly = Assembly(config, args.param_path, Path(scratch), args.trust_archive)
        if not args.dry_run:
            with claimed(run, args.recover, args.force, inputs=[args.param_path, config]):
                assembly.write(run, args.recover)


def _read_config(path: str, overrides: str) -> dict:
    if "://" not in path and not Path(path).is_file():
        hint = "; `nested-structs configs` copies the shipped ones here"
        raise InputError(
            f"there is no such config{hint * ('training_config' in path)}", Location(path)
        )
    try:
        return read_config(path, overrides)
    except (RuntimeError, ValueError) as error:  # From Jsonnet, and from overrides.
        raise InputError(str(error).strip(), Location(path)) from None
