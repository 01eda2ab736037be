"""Runs a stream of records through a pipeline, and writes the results as JSON Lines."""

import gzip
import io
import json
import logging
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from queue import Empty, Queue
from typing import Any, NamedTuple

from tqdm import tqdm

from nested_structs.errors import InputError
from nested_structs.files import STANDARD_STREAM, atomic_write, call_at_pauses, is_stream
from nested_structs.pipeline.pipeline import Pipeline
from nested_structs.pipeline.resuming import NEXT_TIME, Job, is_finished, save_run
from nested_structs.pipeline.steps import Chunk, estimate_chunk_share, make_chunks, survey_input
from nested_structs.structures import DocumentOrError
from nested_structs.structures.records import to_record

logger = logging.getLogger(__name__)

# A pause after a full chunk must be this long, and one after less is shorter in proportion. So a
# question is answered at once, and the hiccups of a fast pipe do not end its chunks.
_LONGEST_PAUSE_SECONDS = 0.25
_RECORDS_READ_AHEAD = 64

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class Lines(NamedTuple):
    """An annotated chunk, as it is written."""

    data: bytes
    records: int
    failures: int
    """How many of the records are error records."""
    stopped_by: InputError | None = None
    """The bad record before which the lines end."""


def encode_chunk(chunk: Chunk, keep_going: bool, compress: bool) -> Lines:
    """Encodes a chunk. A compressed one is a gzip member, and a file may have many in a row."""
    errors = {place: x for place, x in enumerate(chunk) if isinstance(x, InputError)}
    end = len(chunk) if keep_going else min(errors, default=len(chunk))
    records = (x.to_record() if isinstance(x, InputError) else to_record(x) for x in chunk[:end])
    # JSON can hold half a surrogate pair, which UTF-8 cannot: it goes back as an escape.
    data = "".join(f"{_encode(record)}\n" for record in records).encode(errors="backslashreplace")
    if compress:
        data = gzip.compress(data, compresslevel=6, mtime=0)
    return Lines(data, end, len(errors) if keep_going else 0, errors.get(end))


@dataclass(frozen=True)
class Writer:
    """Writes the predictions for `source` to `path`, or to standard output if that is `None`."""

    source: str
    path: str | None
    keep_going: bool = False
    resume: bool = False
    advice: str = " (--keep-going does the rest)"
    """Follows the error of a bad record that ends the run."""

    def __post_init__(self) -> None:
        if self.resume and self._reads_pipe:
            raise InputError(
                "--resume must read the input again, and cannot do so with standard input or a "
                "pipe; save it to a file first"
            )
        if self.resume and not self._file:
            raise InputError("--resume needs an --output-file, and one that is no pipe or device")

    def write(
        self, pipeline: Pipeline, outcomes: Iterable[DocumentOrError], describe: Callable[[], Job]
    ) -> None:
        """Writes the results of the source's records. `describe` is called only for a file."""
        if self._file and not self._reads_pipe:
            self._write_resumably(pipeline, outcomes, self._file, describe())
        elif self._reads_pipe and not self._file:
            with closing(mark_pauses(outcomes)) as arrivals:
                self.write_directly(pipeline, arrivals)
        else:
            try:
                self.write_directly(pipeline, outcomes)
            except KeyboardInterrupt:
                logger.info(NEXT_TIME, "files for its input and its --output-file, and --resume")
                raise

    def write_directly(
        self, pipeline: Pipeline, outcomes: Iterable[DocumentOrError | None]
    ) -> None:
        """Writes the results, and saves nothing to resume from. `None` is a pause in the input."""
        if self.path is None:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8")
            with closing(
                self._predict(pipeline, outcomes, hide_bar=sys.stdout.isatty())
            ) as results:
                for lines in results:
                    print(lines.data.decode(), end="", flush=True)
            return
        with (
            atomic_write(self.path, binary=True) as file,
            closing(self._predict(pipeline, outcomes, hide_bar=file.isatty())) as results,
        ):
            for lines in results:
                file.write(lines.data)
                file.flush()

    @property
    def _reads_pipe(self) -> bool:
        return self.source == STANDARD_STREAM or is_stream(self.source)

    @property
    def _file(self) -> str | None:
        """The output, unless someone may be reading it as it is written."""
        return None if self.path is None or is_stream(self.path) else self.path

    def _write_resumably(
        self, pipeline: Pipeline, outcomes: Iterable[DocumentOrError], path: str, job: Job
    ) -> None:
        if self.resume and is_finished(path, job):
            logger.info("%s is finished already.", path)
            return
        with (
            save_run(path, job, self.resume) as run,
            closing(self._predict(pipeline, outcomes, run.records, run.failures)) as results,
        ):
            for lines in results:
                if not lines.stopped_by:  # The next run must have the chunks of an unbroken one.
                    run.append(lines.data, lines.records, lines.failures)

    def _predict(
        self,
        pipeline: Pipeline,
        outcomes: Iterable[DocumentOrError | None],
        records: int = 0,
        failures: int = 0,
        hide_bar: bool = False,
    ) -> Generator[Lines, None, None]:
        """Yields the lines of each chunk after the first `records`, of which `failures` failed."""
        compress = (self.path or "").endswith(".gz")
        encode = partial(encode_chunk, keep_going=self.keep_going, compress=compress)
        outcomes = survey_input(pipeline.steps, outcomes)
        chunks = make_chunks(pipeline.steps, islice(outcomes, records, None))
        with tqdm(initial=records, unit=" records", leave=False, disable=hide_bar or None) as bar:
            for lines in pipeline.map_chunks(encode, chunks):
                yield lines
                if error := lines.stopped_by:
                    raise InputError(error.message + self.advice, error.location)
                records += lines.records
                failures += lines.failures
                bar.update(lines.records)
        if not records:
            yield encode([])  # An empty file is not valid gzip.
        if failures:
            logger.warning('%d bad record(s) have an "error" record in their place.', failures)


class _End(NamedTuple):
    error: BaseException | None


class _Closed(BaseException):
    """Unwinds the reader of any format."""


def mark_pauses(
    outcomes: Iterable[DocumentOrError],
) -> Generator[DocumentOrError | None, None, None]:
    """Reads a pipe's records in a thread, and yields `None` wherever its writer awaits answers."""
    queue: Queue[Any] = Queue(_RECORDS_READ_AHEAD)
    closed = threading.Event()
    threading.Thread(target=_read_into, args=(queue, outcomes, closed), daemon=True).start()
    unanswered, timeout = 0.0, None
    try:
        while True:
            try:
                item = queue.get(timeout=timeout)
            except Empty:
                unanswered, timeout = 0.0, None
                yield None
                continue
            if isinstance(item, _End):
                break
            if item is not None:
                unanswered, timeout = unanswered + estimate_chunk_share(item), None
                yield item
            elif unanswered:
                timeout = _LONGEST_PAUSE_SECONDS * min(unanswered, 1)
        if item.error:
            raise item.error
    finally:
        closed.set()
        while not queue.empty():  # The reader may be waiting for room.
            queue.get()


def _read_into(
    queue: Queue[Any], outcomes: Iterable[DocumentOrError], closed: threading.Event
) -> None:
    """Puts each record in the queue, one `None` wherever the pipe falls silent, and an `_End`."""
    last: DocumentOrError | None = None

    def put(item: DocumentOrError | None) -> None:
        nonlocal last
        if closed.is_set():
            raise _Closed
        if item is not None or last is not None:
            queue.put(last := item)

    call_at_pauses(lambda: put(None))
    try:
        for outcome in outcomes:
            put(outcome)
    except _Closed:
        pass
    except BaseException as error:
        queue.put(_End(error))
    else:
        queue.put(_End(None))
