"""A run has its folder to itself, and `--force` deletes only what a run wrote."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import filelock

from nested_structs.archives import layout
from nested_structs.errors import InputError, Location
from nested_structs.training.expansion.inputs import find_named_files

_FIRST_FILES = (layout.CONFIG, "meta.json")
_WRITTEN_BY_A_RUN = re.compile(
    r"config\.json|meta\.json|model\.tar\.gz|training\.lock|metrics(_epoch_\d+)?\.json"
    r"|out(_worker\d+)?\.log|best(_w\d+)?\.th|(model|training)_state_e\d+_b\d+(_w\d+)?\.th"
    r"|vocabulary/(\d+/)?([^/]+\.txt|\.lock)|log/\w+/events\.out\.tfevents\.[^/]+|wandb/.+"
    r"|distilled(/\w+)?\.jsonl"
    r"|(.+/)?(\.[^/]+\.part(/.+)?|\.DS_Store)"
)


@contextmanager
def claim_folder(run: Path, recover: bool, force: bool, inputs: Any) -> Iterator[None]:
    """Locks a run's folder for the block, and clears it if `force`.

    Any string in `inputs`, at any depth, may be a path that training reads, and is never deleted.
    """
    _check_folder(run, recover, force, inputs)
    run.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(str(run / layout.RUN_LOCK))
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        message = "another run is training there. Stop it, or choose another folder with -s."
        raise InputError(message, Location(str(run))) from None
    except (NotImplementedError, OSError):  # Some clusters' file systems have no locks.
        pass
    try:
        if force:
            _clear(run)
        yield
    finally:
        with suppress(OSError):
            (run / layout.RUN_LOCK).unlink()
        lock.release()


def is_newly_claimed(run: Path) -> bool:
    """Returns whether a folder holds nothing but its lock."""
    return (run / layout.RUN_LOCK).exists() and not _list_contents(run)


def _list_contents(run: Path) -> list[Path]:
    return [path for path in run.iterdir() if path.name != layout.RUN_LOCK] if run.exists() else []


def _check_folder(run: Path, recover: bool, force: bool, inputs: Any) -> None:
    if recover and force:
        raise InputError("--recover resumes a run and --force deletes it; choose one")
    if recover:
        if not (run / layout.CONFIG).is_file():
            raise InputError(f"{run} holds no run to recover.")
    elif _list_contents(run) and not force:
        raise InputError(
            f"{run} is not empty. Resume that run with --recover, "
            "delete it with --force, or choose another folder with -s."
        )
    elif _list_contents(run) and (reason := next(_find_reasons_to_keep(run, inputs), None)):
        raise InputError(f"{run} {reason}, so --force leaves it alone. Choose another with -s.")


def _find_reasons_to_keep(run: Path, inputs: Any) -> Iterator[str]:
    for text in layout.strings(inputs):
        for path in find_named_files(text):
            if run.resolve() in (path.resolve(), *path.resolve().parents):
                yield f"holds {text}, which this training reads"
    if not all((run / name).is_file() for name in _FIRST_FILES):
        yield "is not the folder of a run"
    archived = layout.read_json(run / layout.CONFIG).get("include_in_archive") or ()
    for path in run.rglob("*"):
        name = path.relative_to(run).as_posix()
        is_archived = any(fnmatch(name, glob) or fnmatch(name, f"{glob}/*") for glob in archived)
        if not (_is_folder(path) or is_archived or _WRITTEN_BY_A_RUN.fullmatch(name)):
            yield f"holds {name}, which training did not write"


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _clear(run: Path) -> None:
    """Empties a run's folder. What marks it as a run goes last, so that a retry is allowed."""
    for path in sorted(_list_contents(run), key=lambda path: path.name in _FIRST_FILES):
        if _is_folder(path):
            shutil.rmtree(path)
        else:
            path.unlink()
