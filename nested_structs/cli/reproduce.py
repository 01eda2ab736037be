"""`nested-structs reproduce`: a table of experiments, a grid of settings, or cross-validation."""

import argparse
import json
from pathlib import Path
from typing import Any

from nested_structs.corpora.planning.config import find_shipped_configs
from nested_structs.errors import InputError, Location
from nested_structs.files import atomic_write, find_files
from nested_structs.training.experiments.runs import Runs, read_jsonnet
from nested_structs.training.experiments.search import Search
from nested_structs.training.experiments.tables import (
    Table,
    format_latex,
    format_markdown,
    run_table,
)


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    description = (
        "Train a table of configs, or one config with a grid of settings or in cross-validation, "
        "over seeds. Finished runs are skipped and interrupted ones resumed."
    )
    parser = subparsers.add_parser("reproduce", description=description)
    parser.add_argument("what", metavar="TABLE|CONFIG", help="a table's name, or a config file")
    parser.add_argument("--seeds", type=int, nargs="+", help="default: 1 2 3, or 1 with --folds")
    parser.add_argument(
        "--runs",
        type=Path,
        default=Path("runs/tables"),
        help="where runs go (default: %(default)s)",
    )
    parser.add_argument("--tables", type=Path, help="a Jsonnet file of tables of your own")
    parser.add_argument(
        "--skip",
        metavar="TEXT",
        action="append",
        default=[],
        help="leave out a table's rows whose title has this text",
    )
    config = parser.add_argument_group("with a config")
    config.add_argument("--grid", help="""the values to try: '{"learning_rate": [0.001, 0.003]}'""")
    held_out = config.add_mutually_exclusive_group()
    held_out.add_argument("--test", metavar="FILE", help="score the setting that dev chose on this")
    held_out.add_argument("--folds", metavar="K", type=int, help="cross-validate, by document")
    config.add_argument("--fold-seed", type=int, default=1, help="for the folds (default: 1)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    seeds = list(dict.fromkeys(args.seeds or ([1] if args.folds else [1, 2, 3])))
    runs = Runs(args.runs, seeds, args.include_package)
    if Path(args.what).is_file() and not args.tables:
        if args.skip:
            raise InputError("is no table, which --skip needs", Location(args.what))
        name, tables = _run_search(args, runs)
    elif args.grid or args.test or args.folds is not None:
        message = "is no config file, which --grid, --test and --folds need"
        raise InputError(message, Location(args.what))
    else:
        name, tables = args.what, [_run_table(args.what, args.tables, args.skip, runs)]
    for suffix, write in ((".md", format_markdown), (".tex", format_latex)):
        with atomic_write(args.runs / f"{name}{suffix}") as file:
            file.write("\n".join(map(write, tables)))
    print("\n".join(map(format_markdown, tables)), end="")


def _run_table(name: str, file: Path | None, skipped: list[str], runs: Runs) -> Table:
    file = file or find_shipped_configs() / "tables.jsonnet"
    tables = read_jsonnet(file)
    if name not in tables:
        raise InputError(f"{name} is no config file and no table; choose from {', '.join(tables)}")
    if missing := [key for key in ("rows", "splits", "metrics") if key not in tables[name]]:
        raise InputError(f"the table {name} has no `{missing[0]}`", Location(str(file)))
    rows = tables[name]["rows"]
    for text in skipped:
        if not any(text in title for title, *_ in rows):
            titles = "; ".join(title for title, *_ in rows)
            raise InputError(f"no row's title has {text!r}; they are: {titles}")
    kept = [row for row in rows if not any(text in row[0] for text in skipped)]
    return run_table(tables[name] | {"rows": kept}, file.parent, runs)


def _run_search(args: argparse.Namespace, runs: Runs) -> tuple[str, list[Table]]:
    config = Path(args.what)
    search = Search(config, _parse_grid(args.grid or "{}"), runs)
    if args.folds is not None:
        return f"{config.stem}-{args.folds}-folds", search.cross_validate(
            args.folds, args.fold_seed
        )
    if args.test and not (find_files(args.test) or Path(args.test).exists()):
        raise InputError("there is no such file", Location(args.test))
    return config.stem, search.choose_on_dev(args.test)


def _parse_grid(text: str) -> dict[str, list[Any]]:
    try:
        grid = json.loads(text)
    except ValueError:
        grid = None
    if not isinstance(grid, dict) or not all(isinstance(v, list) and v for v in grid.values()):
        raise InputError(
            """--grid takes a JSON object of lists: '{"learning_rate": [0.01, 0.1]}'"""
        )
    return grid
