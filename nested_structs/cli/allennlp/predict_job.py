"""All that decides what `allennlp predict` writes, for `--resume` to compare."""

import argparse
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from nested_structs import __version__
from nested_structs.archives import layout
from nested_structs.archives.loading import chosen_device
from nested_structs.archives.safety import is_trusted
from nested_structs.archives.unpacking import CHAINS, locate
from nested_structs.archives.weights import weights_in
from nested_structs.files import CHUNK, find_files, input_files
from nested_structs.pipeline.journal import Job
from nested_structs.pipeline.resuming import INPUT_PATH

# Every other option counts as it is given, and so does any new one.
_NO_EFFECT = {"func", "workers", "resume", "output_file", "silent", "file_friendly_logging"}
_BY_CONTENT = {"archive_file", "trust_archive", "weights_file", "input_file", "cuda_device"}


def describe_job(args: argparse.Namespace, source: str) -> Job:
    """`source` is where the input lies on this machine."""
    device = chosen_device(args.cuda_device, args.int8)
    options = {
        f"--{name.replace('_', '-')}": value
        for name, value in vars(args).items()
        if name not in _NO_EFFECT | _BY_CONTENT
    }
    return options | {
        "the model": _digest(("", file) for file in _model_files(args)),
        "the input": _digest(_named_inputs(source)),
        INPUT_PATH: source,
        "the device": "cpu" if device < 0 else "cuda",
        "the version of nested_structs": __version__,
    }


def _model_files(args: argparse.Namespace) -> Iterator[Path]:
    for name, *_ in CHAINS.get(args.archive_file, [(args.archive_file,)]):
        path = locate(name, is_trusted(args.trust_archive))
        if path.is_file():
            yield path
            continue
        yield path / layout.CONFIG
        for folder in (path / layout.VOCABULARY, *layout.read_transformers(path).values()):
            yield from find_files(folder) or ()
        if not args.weights_file:
            yield weights_in(path)
    if args.weights_file:
        yield Path(args.weights_file)


def _named_inputs(source: str) -> Iterator[tuple[str, Path]]:
    """A file's name can decide its format and its `doc_id`."""
    root = Path(source).parent if Path(source).is_file() else Path(source)
    for path in input_files(source):
        yield str(path.relative_to(root) if path.is_relative_to(root) else path), path


def _digest(files: Iterable[tuple[str, Path]]) -> str:
    whole = hashlib.sha256()
    for name, path in files:
        own = hashlib.sha256()
        try:
            with path.open("rb") as file:
                while block := file.read(CHUNK):
                    own.update(block)
        except OSError:  # Reading it in earnest will say why.
            continue
        whole.update(ascii(name).encode() + own.digest())
    return f"sha256:{whole.hexdigest()[:16]}"
