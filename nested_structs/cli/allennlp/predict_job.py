"""All that decides what `allennlp predict` writes, for `--resume` to compare."""

import argparse
import hashlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from nested_structs import __version__
from nested_structs.archives import layout
from nested_structs.archives.loading import choose_device
from nested_structs.archives.safety import is_trusted
from nested_structs.archives.unpacking import list_archives, locate
from nested_structs.archives.weights import weights_in
from nested_structs.files import find_files, input_files
from nested_structs.linking.linker import BUILTIN_FILES
from nested_structs.pipeline.loading import LINKED_MODELS
from nested_structs.pipeline.resuming import INPUT_PATH, Job

# Every other option counts as it is given, and so does any new one.
_NO_EFFECT = {"func", "workers", "resume", "output_file", "silent", "file_friendly_logging"}
_BY_CONTENT = {"archive_file", "trust_archive", "weights_file", "input_file", "cuda_device"}
_BY_CONTENT |= {"rules", "vocabulary"}


def describe_job(args: argparse.Namespace, source: str) -> Job:
    """Describes what the command asks for. `source` is where the input lies on this machine."""
    device = choose_device(args.cuda_device, args.int8)
    options = {
        f"--{name.replace('_', '-')}": value
        for name, value in vars(args).items()
        if name not in _NO_EFFECT | _BY_CONTENT
    }
    if args.then or args.rules:  # In a chain, each mention has the name of its model or file.
        options["the first model's name"] = args.archive_file
    if args.rules:
        options["--rules"] = args.rules
        options["the rules"] = _digest(("", Path(path)) for path in args.rules)
    if args.vocabulary:
        options["the vocabulary"] = _digest((type_, Path(path)) for type_, path in args.vocabulary)
    return options | {
        "the model": _digest(("", file) for file in _list_model_files(args)),
        "the input": _digest(_list_inputs(source)),
        INPUT_PATH: source,
        "the device": "cpu" if device < 0 else "cuda",
        "the version of nested_structs": __version__,
    }


def _list_model_files(args: argparse.Namespace) -> Iterator[Path]:
    links = [link for model in (args.archive_file, *args.then) for link in list_archives(model)]
    for number, link in enumerate(links):
        path = locate(link.name, is_trusted(args.trust_archive))
        if path.is_file():
            yield path
            continue
        yield path / layout.CONFIG
        for folder in (path / layout.VOCABULARY, *layout.read_transformers(path).values()):
            yield from find_files(folder) or ()
        if number > 0 or not args.weights_file:
            yield weights_in(path)
    if args.weights_file:
        yield Path(args.weights_file)
    if not set(LINKED_MODELS).isdisjoint([args.archive_file, *args.then]):
        yield from BUILTIN_FILES.values()


def _list_inputs(source: str) -> Iterator[tuple[str, Path]]:
    """Yields each input file with its name, which can decide its format and its `doc_id`."""
    root = Path(source).parent if Path(source).is_file() else Path(source)
    for path in input_files(source):
        yield str(path.relative_to(root) if path.is_relative_to(root) else path), path


def _digest(files: Iterable[tuple[str, Path]]) -> str:
    total = hashlib.sha256()
    for name, path in files:
        with suppress(OSError), path.open("rb") as file:  # Reading it in earnest will say why.
            total.update(ascii(name).encode() + hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{total.hexdigest()[:16]}"
