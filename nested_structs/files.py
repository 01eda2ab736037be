"""Reads files as people save them, and writes files atomically."""

import codecs
import glob
import gzip
import io
import os
import select
import shutil
import stat
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from itertools import permutations
from pathlib import Path
from typing import IO, Any

from nested_structs.errors import InputError, Location

MAX_RECORD_CHARACTERS = 50_000_000
CHUNK = 1 << 16
STANDARD_STREAM = "-"
BUILTIN_FOLDER = Path(__file__).parent / "builtin"
BUILTIN_LINKER = "builtin:linker"

PathName = str | os.PathLike[str]
Line = tuple[str, Location]

_PAUSE_SECONDS = 1
# For a writer who awaits answers: before the format is detected, and afterwards.
_FIRST_TURN_SECONDS, _TURN_SECONDS = 0.05, 0.005
_ON_PAUSE: ContextVar[Callable[[], None] | None] = ContextVar("on_pause", default=None)
_ENCODINGS = {
    (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE): "utf-32",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "utf-16",
    (b"",): "utf-8-sig",
}
# Files with one stem and the suffixes of a row are read together, whichever is named.
_PARTNERS = ((".ann", ".a1", ".a2", ".txt"), (".apf.xml", ".sgm"))


class InputFile(io.RawIOBase):
    """A file that is read once, as bytes or as text, after any number of looks at its beginning."""

    def __init__(self, stream: Any, name: str) -> None:
        self.name = name
        self._stream = stream
        self.has_ended = False  # A terminal says so only once.
        self._ahead = memoryview(b"")  # A slice of a view copies nothing.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._ahead or memoryview(self._read(len(buffer)))
        size = min(len(data), len(buffer))
        buffer[:size] = data[:size]
        self._ahead = data[size:] or memoryview(b"")
        return size

    def peek(self, size: int) -> bytes:
        """Returns the first `size` bytes, still unread; fewer if a pipe pauses after a line."""
        if len(self._ahead) < size:
            pieces, missing = [bytes(self._ahead)], size - len(self._ahead)
            while missing > 0 and not self._pauses(pieces[-1]) and (piece := self._read(missing)):
                pieces.append(piece)
                missing -= len(piece)
            self._ahead = memoryview(b"".join(pieces))
        return bytes(self._ahead[:size])

    def text_stream(self, newline: str | None = None) -> IO[str]:
        """Returns the text, in which `check_text` finds the bytes that could not be decoded."""
        encoding = _get_encoding(self.peek(4))
        errors = "surrogateescape" if encoding == "utf-8-sig" else "strict"
        return io.TextIOWrapper(io.BufferedReader(self, CHUNK), encoding, errors, newline)

    def text(self, newline: str | None = None) -> str:
        """Reads the whole text, as one record."""
        text = self.text_stream(newline).read(MAX_RECORD_CHARACTERS + 1)
        check_text(text, Location(self.name, 1))
        return text

    def lines(self, checked: bool = True) -> Iterator[Line]:
        """Yields each line without its line end, and its place.

        Unless lines are `checked`, the caller calls `check_text`, and may go on after its error.
        """
        read_line = partial(self.text_stream().readline, MAX_RECORD_CHARACTERS + 2)
        for number, line in enumerate(iter(read_line, ""), 1):
            # Files joined by `cat` have a byte order mark wherever one of them began.
            text, location = line.rstrip("\n").removeprefix("\ufeff"), Location(self.name, number)
            if checked and (len(text) > MAX_RECORD_CHARACTERS or not text.isascii()):
                check_text(text, location)
            yield text, location
            while len(line) == MAX_RECORD_CHARACTERS + 2 and not line.endswith("\n"):
                line = read_line()  # The rest of a line that is too long is no further line.

    def _pauses(self, last: bytes) -> bool:
        is_awaited = _ON_PAUSE.get() is not None
        if last.endswith(b"\n"):
            return self._is_silent(_FIRST_TURN_SECONDS if is_awaited else _PAUSE_SECONDS)
        return is_awaited and b"\n" in last and self._is_silent(_PAUSE_SECONDS)

    def _is_silent(self, seconds: float) -> bool:
        with suppress(OSError, ValueError):  # Not every stream can be watched.
            return not self.has_ended and not select.select([self._stream], [], [], seconds)[0]
        return False

    def _read(self, size: int) -> bytes:
        while (on_pause := _ON_PAUSE.get()) and self._is_silent(_TURN_SECONDS):
            on_pause()
        try:
            data = b"" if self.has_ended else self._stream.read1(max(size, io.DEFAULT_BUFFER_SIZE))
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            message = f"the gzip file is truncated or damaged ({error}); fetch it again"
            raise InputError(message, Location(self.name)) from None
        self.has_ended = not data
        return data


def call_at_pauses(on_pause: Callable[[], None]) -> None:
    """Makes this thread call `on_pause` again and again while it waits for a pipe."""
    _ON_PAUSE.set(on_pause)


def is_stream(path: PathName) -> bool:
    """Whether a name stands for a pipe or a device, which can be read or written only once."""
    path = Path(path)
    is_special = not (path.is_file() or path.is_dir()) or str(path.parent) in ("/dev", "/dev/fd")
    return path.exists() and is_special


def _get_encoding(head: bytes) -> str:
    return next(name for marks, name in _ENCODINGS.items() if head.startswith(marks))


def decode_head(head: bytes) -> str:
    """Decodes the beginning of any file, to look at."""
    return io.TextIOWrapper(io.BytesIO(head), _get_encoding(head), "replace").read()


def check_text(text: str, location: Location) -> None:
    """Refuses a record, which begins at `location`, if it is too long or was not UTF-8."""
    if len(text) > MAX_RECORD_CHARACTERS:
        limit = f"the limit of {MAX_RECORD_CHARACTERS:,} characters"
        raise InputError(f"the record is longer than {limit}; split it into several", location)
    try:
        text.encode()
    except UnicodeEncodeError as error:
        byte = ord(text[error.start]) - 0xDC00
        line = (location.line or 1) + text.count("\n", 0, error.start)
        message = f"byte 0x{byte:02x} is not UTF-8; save the file as UTF-8"
        raise InputError(message, Location(location.path, line)) from None


@contextmanager
def open_text(path: PathName) -> Iterator[InputFile]:
    """Opens a file, or standard input for `-`, and unpacks it if its content is gzip."""
    with ExitStack() as stack:
        try:
            if os.fspath(path) == STANDARD_STREAM:
                file = InputFile(sys.stdin.buffer, "standard input")
            else:
                file = InputFile(stack.enter_context(Path(path).open("rb")), str(path))
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", Location(str(path))) from None
        if file.peek(2) == b"\x1f\x8b":
            file = InputFile(gzip.GzipFile(fileobj=io.BufferedReader(file)), file.name)
        try:
            yield file
        except UnicodeDecodeError as error:
            message = f"begins as {error.encoding.upper()} text but is not; save it as UTF-8"
            raise InputError(message, Location(file.name)) from None


def read_lines(path: PathName) -> Iterator[str]:
    """Streams the lines of a file, without their line ends."""
    with open_text(path) as file:
        yield from (line for line, _ in file.lines())


def read_text(path: PathName) -> str:
    """Reads a whole file with its line ends as they are, for formats that count characters."""
    with open_text(path) as file:
        return file.text(newline="")


def find_files(source: PathName) -> list[Path] | None:
    """Lists the files of a folder or a glob in name order, less hidden ones; `None` for one file.

    What exists is never a pattern, be it the whole path or its first folders: `exp [v2]/*.txt`.
    """
    path = Path(source)
    if path.is_dir():
        return list(_walk_folder(path, ()))
    if os.path.lexists(path) or not any(mark in str(path) for mark in "*?["):
        return None
    root = next(parent for parent in path.parents if parent.is_dir())
    pattern = str(path.relative_to(root))
    files: list[Path] = []
    for name in sorted(glob.glob(pattern, root_dir=root, recursive=True)):  # noqa: PTH207
        match = root / name
        files += _walk_folder(match, ()) if match.is_dir() else [match]
    return files


def _walk_folder(folder: Path, ancestors: tuple[Path, ...]) -> Iterator[Path]:
    """Yields a folder's files. Links are followed, unless they lead back up."""
    real = folder.resolve()
    if any(ancestor.is_relative_to(real) for ancestor in ancestors):
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__MACOSX")):
            continue
        if path.is_dir():
            yield from _walk_folder(path, (*ancestors, real))
        else:
            yield path


def input_files(source: PathName) -> list[Path]:
    """Lists the regular files that reading a source may open, each with the others of its pair."""
    names = map(str, find_files(source) or [Path(source)])
    paths = dict.fromkeys(Path(partner) for name in names for partner in _add_partners(name))
    return [path for path in paths if path.is_file()]


def check_is_no_folder(output: PathName) -> None:
    """Refuses a folder as the name of a file to write."""
    if Path(output).is_dir():
        raise InputError("is a folder; give the name of a file to write", Location(str(output)))


def check_output(output: PathName | None, *inputs: PathName | None) -> None:
    """Refuses an output that is one of the inputs: files, folders, globs or `-`, by any link."""
    written = None if output is None else _identify_file(output, sys.stdout)
    if written is None:
        return
    for source in filter(None, inputs):
        paths = find_files(source) or _add_partners(os.fspath(source))
        if any(_identify_file(path, sys.stdin) == written for path in paths):
            name = "standard output" if output == STANDARD_STREAM else str(output)
            message = "is also an input, and would be overwritten; write to another place"
            raise InputError(message, Location(name))


def _identify_file(path: PathName, standard: IO[str]) -> tuple[int, int] | None:
    """Returns what the names of one regular file have in common."""
    try:
        status = os.fstat(standard.fileno()) if path == STANDARD_STREAM else Path(path).stat()
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _add_partners(name: str) -> Iterator[str]:
    yield name
    plain = name.removesuffix(".gz")
    for own, other in (pair for row in _PARTNERS for pair in permutations(row, 2)):
        if plain.endswith(own):
            yield from (plain.removesuffix(own) + other + packed for packed in ("", ".gz"))


@contextmanager
def atomic_path(path: PathName) -> Iterator[Path]:
    """Gives a temporary path for a file or folder, which moves to `path` if the block succeeds."""
    target = Path(path).resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        drafts = tempfile.TemporaryDirectory(".part", ".", target.parent)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", Location(str(path))) from None
    with drafts:
        yield (draft := Path(drafts.name, target.name))
        if target.is_dir():  # It may be someone's working directory, so it is kept.
            for file in draft.iterdir():
                shutil.move(file, target)
            return
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


@contextmanager
def atomic_write(path: PathName, binary: bool = False) -> Iterator[IO[Any]]:
    """Opens a file for UTF-8 text, or bytes, that appears only if the block ends without error.

    Missing folders are made, and text is compressed if the name ends in `.gz`.
    """
    path = Path(path)
    check_is_no_folder(path)
    is_device = is_stream(path)
    with ExitStack() as stack:
        draft = path if is_device else stack.enter_context(atomic_path(path))
        stream: Any = stack.enter_context(draft.open("ab" if is_device else "wb"))
        if not binary:
            if path.suffix == ".gz":
                stream = stack.enter_context(gzip.GzipFile("", "wb", fileobj=stream, mtime=0))
            # JSON can hold half a surrogate pair, which UTF-8 cannot: it goes back as an escape.
            stream = stack.enter_context(io.TextIOWrapper(stream, "utf-8", "backslashreplace", ""))
        yield stream


@contextmanager
def atomic_folder(path: PathName) -> Iterator[Path]:
    """Gives a new or empty folder, whose files appear only if the block ends without error."""
    if Path(path).exists() and (not Path(path).is_dir() or any(Path(path).iterdir())):
        raise InputError("already holds something; give a new or empty folder", Location(str(path)))
    with atomic_path(path) as draft:
        draft.mkdir()
        yield draft
