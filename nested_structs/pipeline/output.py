"""Runs a stream of records through a pipeline, into JSON Lines."""

import io
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice

from tqdm import tqdm

from nested_structs.errors import InputError
from nested_structs.files import atomic_write
from nested_structs.pipeline.lines import Lines, to_lines
from nested_structs.pipeline.pipeline import Pipeline
from nested_structs.pipeline.steps import make_chunks
from nested_structs.structures import DocumentOrError

logger = logging.getLogger(__name__)


@dataclass
class Output:
    """Where lines go, and how many are there."""

    path: str | None
    """`None` for standard output."""
    write: Callable[[Lines], None]
    is_terminal: bool = False
    records: int = 0
    failures: int = 0


@contextmanager
def plain_output(path: str | None) -> Iterator[Output]:
    """Standard output, a device, or a file that appears when the block ends without error."""
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        yield Output(None, _print, sys.stdout.isatty())
        return
    with atomic_write(path, binary=True) as file:

        def write(lines: Lines) -> None:
            file.write(lines.data)
            file.flush()

        yield Output(path, write, file.isatty())


def _print(lines: Lines) -> None:
    print(lines.data.decode(), end="", flush=True)


def write_results(
    pipeline: Pipeline, outcomes: Iterable[DocumentOrError | None], output: Output, keep_going: bool
) -> None:
    """Writes the result of each record, after those that the output has. `None` is a pause."""
    compress = (output.path or "").endswith(".gz")
    finish = partial(to_lines, keep_going=keep_going, compress=compress)
    # The bar would be drawn through results that go to the same terminal.
    is_hidden = output.is_terminal or None
    with tqdm(initial=output.records, unit=" records", leave=False, disable=is_hidden) as bar:
        chunks = make_chunks(pipeline.steps, islice(outcomes, output.records, None))
        for lines in pipeline.map_chunks(finish, chunks):
            output.write(lines)
            if error := lines.stopped_by:
                raise InputError(f"{error.message} (--keep-going does the rest)", error.location)
            output.records += lines.records
            output.failures += lines.failures
            bar.update(lines.records)
    if not output.records:
        output.write(finish([]))  # An empty file is not valid gzip.
    if output.failures:
        logger.warning('%d bad record(s) have an "error" record in their place.', output.failures)
