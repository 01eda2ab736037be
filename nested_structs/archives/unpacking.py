"""From a user's name for a model to a folder of its files."""

import gzip
import re
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from allennlp.common.file_utils import cached_path

from nested_structs.archives import layout
from nested_structs.archives.safety import UntrustedArchive, check_size
from nested_structs.errors import InputError, Location
from nested_structs.files import BUILTIN_FOLDER, BUILTIN_LINKER

# A longer address, or one that ends as an archive does, is AllenNLP's name for a single file.
_REPOSITORY = re.compile(r"hf://([^/@]+/[^/@]+)(?<!\.tar\.gz)(?:@([^/]+))?/?")
MODEL_NAMES = "an archive, a run folder, builtin:NAME or hf://OWNER/NAME"
_CLASHES = (FileExistsError, IsADirectoryError, NotADirectoryError)  # Of two members.
_CHUNK = 1 << 20
_DATA_FILTER: dict[str, Any] = {"filter": "data"} if hasattr(tarfile, "data_filter") else {}

ModelName = str | PathLike[str]


class Link(NamedTuple):
    """One archive of those that a model's name stands for."""

    name: str
    arguments: dict[str, Any]
    """For its predictor, unless the user gives others."""
    withheld: tuple[str, ...] = ()
    """The user's arguments that are meant for another link."""


_CHAINS = {
    "builtin:sanskrit": [
        Link("builtin:sandhi", {"cut": "nectis"}, withheld=("k_best", "context_words")),
        Link("builtin:necti", {"context_words": 1}, withheld=("cut",)),
    ],
}


def list_archives(model: ModelName) -> list[Link]:
    """Returns the archives that a name stands for: one, but for a built-in chain or the linker."""
    if model == BUILTIN_LINKER:
        return []
    return _CHAINS.get(str(model), [Link(str(model), {})])


def locate(model: ModelName, trusted: bool = False) -> Path:
    """Returns the archive or folder for a URL, or for any of `MODEL_NAMES`."""
    name = str(model)
    if name in _CHAINS:
        links = " and ".join(link.name for link in _CHAINS[name])
        raise InputError(f"it is a chain of {links}; name one, or use `predict` and then `score`")
    if name == BUILTIN_LINKER:
        raise InputError(
            "it is no model, but runs after one: `allennlp predict` takes it as --then"
        )
    if name.startswith("builtin:"):
        known = {
            f"builtin:{path.name.removesuffix('.tar.gz')}": path
            for path in sorted(BUILTIN_FOLDER.glob("*.tar.gz"))
        }
        if name not in known:
            names = ", ".join([*known, *_CHAINS, BUILTIN_LINKER])
            raise InputError(f"there is no such model; the built-in ones are {names}")
        return known[name]
    if repository := _REPOSITORY.fullmatch(name):
        from nested_structs.archives.hub import download  # Its client is slow to import.

        path = download(repository[1], repository[2], trusted)
    else:
        path = Path(cached_path(name) if re.match(r"\w+://", name) else name).expanduser()
    if not path.exists():
        raise InputError(f"there is no such file; give {MODEL_NAMES}")
    return path / layout.RUN_ARCHIVE if (path / layout.RUN_ARCHIVE).is_file() else path


@contextmanager
def unpack(model: ModelName, trusted: bool) -> Iterator[Path]:
    """Yields a folder of the model's files. An `InputError` within the block names the model."""
    try:
        path = locate(model, trusted)
        if path.is_dir():
            # The links in the hub's cache are its client's own: a repository cannot make one.
            if not trusted and not _REPOSITORY.fullmatch(str(model)):
                _refuse_links(path)
            yield path
            return
        with tempfile.TemporaryDirectory(prefix="nested_structs-") as folder:
            _extract(path, Path(folder), trusted)
            yield Path(folder)
    except InputError as error:
        raise type(error)(error.message, error.location or Location(str(model))) from None


def _refuse_links(folder: Path) -> None:
    layout.read_config(folder)  # A folder that is no model is not worth searching.
    if link := next((path for path in folder.rglob("*") if path.is_symlink()), None):
        raise UntrustedArchive.because(f"{link.relative_to(folder)} is a link")


class _ShortReads(gzip.GzipFile):
    """tarfile reads a header of any length into memory."""

    def read(self, size: Any = -1) -> bytes:
        if not 0 <= size <= _CHUNK:
            raise tarfile.ReadError("a header is too long")
        return super().read(size)


def _extract(archive: Path, folder: Path, trusted: bool) -> None:
    try:
        with _ShortReads(archive) as stream, tarfile.TarFile(fileobj=stream) as tar:
            size = 0
            for count, member in enumerate(tar, 1):
                size += member.size
                if not trusted:
                    check_size(size, count)
                tar.extract(_check_member(member), folder, set_attrs=False, **_DATA_FILTER)
            if len(stream.read(_CHUNK)) == _CHUNK:  # Reading to the end checks gzip's checksum.
                raise tarfile.ReadError("there is data after its end")
    except (EOFError, zlib.error, gzip.BadGzipFile, tarfile.TarError, *_CLASHES) as error:
        raise InputError(
            f"the archive is truncated, damaged or not a .tar.gz file ({error}); fetch it again"
        ) from None


def _check_member(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """Refuses links, which tarfile's filter allows, and escapes: Debian 12 has no such filter."""
    if re.search(r"^/|(^|/)\.\.(/|$)|[\\:]", member.name):
        raise InputError(f"its member {member.name!r} would be written outside the archive")
    if not (member.isreg() or member.isdir()):
        raise InputError(f"its member {member.name!r} is a link or device, not a regular file")
    return member
