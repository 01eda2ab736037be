"""Options that several commands share. Importing this imports neither torch nor AllenNLP."""

import argparse
import json
import os
from typing import Any

from nested_structs.errors import InputError
from nested_structs.pipeline.loading import PipelineSpec

Options = argparse._ActionsContainer
"""A parser, or a group of its options."""


def add_pipeline_options(parser: Options) -> None:
    """Adds the options that `make_spec` reads."""
    parser.add_argument(
        "--then",
        metavar="MODEL",
        action="append",
        default=[],
        help="run this model next, and keep the work of both; may be repeated",
    )
    parser.add_argument(
        "--rules",
        metavar="FILE",
        action="append",
        default=[],
        help="add, retype and remove mentions by a table of pattern and type; may be repeated",
    )
    parser.add_argument(
        "--vocabulary",
        metavar="TYPE=FILE",
        type=_parse_vocabulary,
        action="append",
        default=[],
        help="link this type to OBO, MeSH's XML, gene_info, or a table of identifier and name; "
        "may be repeated",
    )
    _set_option(
        parser, "-o", "--overrides", metavar="JSON", help="changes to the first model's config"
    )
    _set_option(
        parser,
        "--predictor-args",
        metavar="JSON",
        default="",
        help="arguments for the first model's predictor, such as '{\"k_best\": 3}'",
    )
    add_model_options(parser)


def _parse_vocabulary(text: str) -> tuple[str, str]:
    type_, _, path = text.partition("=")
    if not type_ or not path:
        raise argparse.ArgumentTypeError("write TYPE=FILE, as in Disease=mondo.obo")
    return type_, os.path.expanduser(path)  # noqa: PTH111 - Not every shell expands it after `=`.


def add_model_options(parser: Options) -> None:
    """Adds the options that say where and how any model runs."""
    _set_option(
        parser,
        "--cuda-device",
        metavar="N",
        type=int,
        default=None,
        help="the GPU to use, or -1 for the CPU (default = the first GPU, if there is one)",
    )
    parser.add_argument(
        "--int8",
        action=argparse.BooleanOptionalAction,
        help="use 8-bit weights, which are faster on a CPU (default = for the built-in models)",
    )
    add_trust_option(parser)


def add_trust_option(parser: Options) -> None:
    parser.add_argument(
        "--trust-archive",
        action="store_true",
        help="let the archive run code and read files or URLs outside itself",
    )


def make_spec(args: argparse.Namespace, model: str, **settings: Any) -> PipelineSpec:
    """Describes the pipeline that the options ask for. `settings` are the spec's other fields."""
    try:
        predictor_arguments = dict(**json.loads(args.predictor_args.strip() or "{}"))
    except (json.JSONDecodeError, TypeError) as error:
        raise InputError(f"--predictor-args does not suit this predictor: {error}") from None
    vocabularies: dict[str, list[str]] = {}
    for type_, path in args.vocabulary:
        vocabularies.setdefault(type_, []).append(path)
    return PipelineSpec(
        model,
        then=tuple(args.then),
        rules=tuple(args.rules),
        vocabularies=vocabularies,
        cuda_device=args.cuda_device,
        trust=args.trust_archive,
        int8=args.int8,
        overrides=args.overrides,
        predictor_arguments=predictor_arguments,
        **settings,
    )


def change_option(parser: Options, name: str, **changes: object) -> None:
    """Changes an option that AllenNLP's own subcommand has added."""
    vars(next(action for action in parser._actions if action.dest == name)).update(changes)


def _set_option(parser: Options, *flags: str, **settings: Any) -> None:
    """Adds an option, or changes it if AllenNLP's own subcommand has it."""
    if action := parser._option_string_actions.get(flags[-1]):
        vars(action).update(settings)
    else:
        parser.add_argument(*flags, **settings)
