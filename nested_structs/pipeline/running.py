"""One run of `predict`: the kinds of its input and its output decide how it reads and writes."""

import logging
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass

from nested_structs.errors import InputError
from nested_structs.files import STANDARD_STREAM, is_stream
from nested_structs.pipeline.arrivals import with_pauses
from nested_structs.pipeline.journal import Job
from nested_structs.pipeline.output import plain_output, write_results
from nested_structs.pipeline.pipeline import Pipeline
from nested_structs.pipeline.resuming import NEXT_TIME, is_finished, resumable_output
from nested_structs.structures import DocumentOrError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    source: str
    path: str | None
    """Of the output; `None` for standard output."""
    keep_going: bool = False
    resume: bool = False
    workers: int = 1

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
        """Writes the results of the source's outcomes. `describe` is called only for a file."""
        if self._reads_pipe and not self._file:
            with closing(with_pauses(outcomes, self.workers)) as arrivals:
                self._write_plainly(pipeline, arrivals)
        elif self._reads_pipe or not self._file:
            try:
                self._write_plainly(pipeline, outcomes)
            except KeyboardInterrupt:
                logger.info(NEXT_TIME, "files for its input and its --output-file, and --resume")
                raise
        else:
            self._write_resumably(pipeline, outcomes, self._file, describe())

    @property
    def _reads_pipe(self) -> bool:
        return self.source == STANDARD_STREAM or is_stream(self.source)

    @property
    def _file(self) -> str | None:
        """The output, unless someone may be reading it as it is written."""
        return None if self.path is None or is_stream(self.path) else self.path

    def _write_plainly(
        self, pipeline: Pipeline, outcomes: Iterable[DocumentOrError | None]
    ) -> None:
        with plain_output(self.path) as output:
            write_results(pipeline, outcomes, output, self.keep_going)

    def _write_resumably(
        self, pipeline: Pipeline, outcomes: Iterable[DocumentOrError], path: str, job: Job
    ) -> None:
        if self.resume and is_finished(path, job):
            logger.info("%s is finished already.", path)
            return
        with resumable_output(path, job, self.resume) as output:
            write_results(pipeline, outcomes, output, self.keep_going)
