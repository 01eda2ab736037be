"""Saves each chunk of an output file as it is finished, so that a stopped run can be resumed.

The work on the file F lies in `.F.resume`, in a folder for each run that started from the first
record. That holds `job.json` and a part file for each chunk. A part's name has the checksum of its
bytes, so one that a kill or a power cut has torn does not count, and none needs syncing.
"""

import errno
import hashlib
import json
import logging
import os
import re
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from nested_structs.errors import InputError, Location
from nested_structs.files import check_is_no_folder

logger = logging.getLogger(__name__)

FORMAT_VERSION = 2
NEXT_TIME = "To keep the finished work of a run that is stopped, give it %s."
INPUT_PATH = "the input's path"

Job = dict[str, Any]
"""All that decides the output, as JSON, under the names that the user knows."""

_PART = re.compile(r"(\d+)-(\d+)-(\d+)-([0-9a-f]{8})\.part")  # Start, end, failures and CRC-32.
_ONLY_IN_ERRORS = ("--keep-going", INPUT_PATH)  # These parts of a job show in no other record.
_WORTH_KEEPING_SECONDS = 60
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_RECEIPT = "user.nested_structs.job"


class SavedRun:
    """The intact parts in a run's folder: `records` results, of which `failures` are errors."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.records = self.failures = 0
        self._parts: list[Path] = []
        try:
            header = json.loads((folder / "job.json").read_bytes())
            self.version, self.job = header["format_version"], header.get("job", {})
        except (FileNotFoundError, ValueError, KeyError, TypeError):  # Killed as it began.
            self.version, self.job = FORMAT_VERSION, {}
            return
        for path in sorted(folder.iterdir()):
            name = _PART.fullmatch(path.name)
            is_next = name and int(name[1]) == self.records
            if name and is_next and zlib.crc32(path.read_bytes()) == int(name[4], 16):
                self._parts.append(path)
                self.records, self.failures = int(name[2]), self.failures + int(name[3])

    def begin(self, job: Job) -> None:
        """Records the job for which parts are added from now on, and deletes what is torn."""
        for path in set(self.folder.glob("*.part")) - set(self._parts):
            path.unlink()
        draft = self.folder / "job.draft"
        with draft.open("w", encoding="utf-8") as file:
            json.dump({"format_version": FORMAT_VERSION, "job": job}, file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.folder / "job.json")
        self.job = job

    def append(self, data: bytes, records: int, failures: int) -> None:
        """Saves the next chunk."""
        end = self.records + records
        path = self.folder / f"{self.records:012}-{end:012}-{failures}-{zlib.crc32(data):08x}.part"
        path.write_bytes(data)
        self._parts.append(path)
        self.records, self.failures = end, self.failures + failures

    def publish(self, target: Path) -> None:
        """Joins the parts, and replaces `target` with them atomically."""
        draft = self.folder / "output"
        try:
            with draft.open("wb") as file:
                file.writelines(path.read_bytes() for path in self._parts)
                file.flush()
                os.fsync(file.fileno())  # Once the parts are gone, a lost end would not show.
            with suppress(AttributeError, OSError):
                os.setxattr(draft, _RECEIPT, _make_receipt(draft, self.job))
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def list_changes(self, job: Job) -> list[str]:
        """Describes each difference that keeps `job` from resuming this run."""
        return [
            f"  {name} was {json.dumps(old)}, and is {json.dumps(new)}\n"
            for name in job | self.job
            if (old := self.job.get(name)) != (new := job.get(name))
            and (self.failures or name not in _ONLY_IN_ERRORS)
        ]


def is_finished(path: str, job: Job) -> bool:
    """Whether the file is as a run of this job left it. Only Linux's extended attributes tell."""
    with suppress(AttributeError, OSError):
        return os.getxattr(path, _RECEIPT) == _make_receipt(Path(path), job)
    return False


def _make_receipt(file: Path, job: Job) -> bytes:
    status = file.stat()
    facts = json.dumps([job, status.st_size, status.st_mtime_ns], sort_keys=True)
    return hashlib.sha256(facts.encode()).hexdigest().encode()


@contextmanager
def save_run(path: str, job: Job, resume: bool) -> Iterator[SavedRun]:
    """Yields a run to append to, which becomes the file `path` if the block ends without error.

    With `resume`, that is the run of this job that has got furthest, if there is one.
    """
    check_is_no_folder(path)
    target = Path(path).resolve()
    folder = target.with_name(f".{target.name}.resume")
    with _lock(folder, path):
        found = [SavedRun(run_folder) for run_folder in sorted(folder.glob("run-*"))]
        saved = [run for run in found if run.version == FORMAT_VERSION]
        has_other_format = len(saved) < len(found) or (folder / "journal.jsonl").exists()
        run = _choose_run(saved, job, resume, folder)
        if has_other_format and run is None:
            _report_other_format(folder, resume)
        if run:
            logger.info("Resuming after %s finished records.", f"{run.records:,}")
        elif resume and target.exists():
            logger.info("There is no work to resume. %s is replaced when this run ends.", path)
        run = run or SavedRun(Path(tempfile.mkdtemp(prefix="run-", dir=folder)))
        start = time.monotonic()
        try:
            run.begin(job)
            yield run
            run.publish(target)
        except BaseException as error:
            if isinstance(error, OSError) and error.errno in _NO_ROOM:
                error.filename = path
            if run.records and (resume or time.monotonic() - start >= _WORTH_KEEPING_SECONDS):
                message = "%s finished records are kept in %s. Run this again with --resume."
                logger.info(message, f"{run.records:,}", folder)
            else:
                _delete([run, *(other for other in saved if not other.records)], folder)
                if not resume and isinstance(error, KeyboardInterrupt | OSError):
                    logger.info(NEXT_TIME, "--resume")
            raise
        _delete([run, *saved], folder)


def _choose_run(saved: list[SavedRun], job: Job, resume: bool, folder: Path) -> SavedRun | None:
    """Returns the run to resume, or `None` to start from the first record."""
    runs = sorted((run for run in saved if run.records), key=lambda run: -run.records)
    if not runs:
        return None
    if not resume:
        logger.warning(
            "This starts again, although %s holds %s finished records. To resume from them, "
            "stop this run and add --resume.",
            *(folder, f"{runs[0].records:,}"),
        )
        return None
    for run in runs:
        if not run.list_changes(job):
            return run
    raise InputError(
        f"--resume will not add to the {runs[0].records:,} records here, because\n"
        f"{''.join(runs[0].list_changes(job))}"
        "Run it as before, or leave out --resume to start again.",
        Location(str(folder)),
    )


def _report_other_format(folder: Path, resume: bool) -> None:
    fact = "holds work that another version of nested_structs saved, and only that one can resume"
    if resume:
        fix = "Finish it with that version, or leave out --resume to start again."
        raise InputError(f"it {fact}. {fix}", Location(str(folder)))
    logger.warning("%s %s. This starts again, and leaves that work alone.", folder, fact)


def _delete(runs: list[SavedRun], folder: Path) -> None:
    """Deletes the runs, and their folder too if it then holds only its lock."""
    for run in runs:
        shutil.rmtree(run.folder, ignore_errors=True)
    if all(path.name == "lock" for path in folder.glob("*")):
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _lock(folder: Path, path: str) -> Iterator[None]:
    lock = filelock.FileLock(str(folder / "lock"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", Location(path)) from None
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        message = "another run is writing it. Stop that run, or choose another --output-file."
        raise InputError(message, Location(path)) from None
    except (NotImplementedError, OSError):  # Some clusters' file systems have no locks.
        pass
    try:
        yield
    finally:
        lock.release()
