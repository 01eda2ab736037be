"""Read files as people save them, and write files that are whole or absent."""

import codecs
import gzip
import io
import os
import re
import shutil
import sys
import uuid
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from nested_structs.errors import InputError, Location

MAX_RECORD_CHARACTERS = 50_000_000
CHUNK = 1 << 16
STANDARD_STREAM = "-"

_GZIP_MAGIC = b"\x1f\x8b"
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


class TextFile:
    """A text that is read once, from start to end, after any number of looks at its beginning."""

    def __init__(self, stream: IO[str], name: str) -> None:
        self.name = name
        self._stream = stream
        self._seen = ""

    def peek(self, size: int) -> str:
        """The first `size` characters, which stay unread."""
        if size > len(self._seen):
            self._seen += self._read(size - len(self._seen))
        return self._seen[:size]

    def chunks(self) -> Iterator[str]:
        """The text in pieces of no particular size."""
        seen, self._seen = self._seen, ""
        if seen:
            yield seen
        while chunk := self._read(CHUNK):
            yield chunk

    def text(self) -> str:
        """The whole text, as one record."""
        text = self.peek(MAX_RECORD_CHARACTERS + 1)
        check_record_size(len(text), Location(self.name))
        check_decoded(text, Location(self.name, 1))
        return text

    def lines(self) -> Iterator[tuple[str, Location]]:
        """Each line without its line end, and its place."""
        for line, location in self.unchecked_lines():
            check_decoded(line, location)
            yield line, location

    def unchecked_lines(self) -> Iterator[tuple[str, Location]]:
        """As `lines`, for a reader that calls `check_decoded` itself and outlives a bad line."""
        number, size = 1, 0
        unfinished: list[str] = []
        for chunk in self.chunks():
            lines = chunk.split("\n")
            unfinished.append(lines[0])
            size += len(lines[0])
            check_record_size(size, Location(self.name, number))
            if len(lines) > 1:
                lines[0], rest = "".join(unfinished), lines.pop()
                for line in lines:
                    # Files joined by `cat` have a byte order mark wherever one of them began.
                    yield line.removeprefix("\ufeff"), Location(self.name, number)
                    number += 1
                unfinished, size = [rest], len(rest)
        if size:
            yield "".join(unfinished).removeprefix("\ufeff"), Location(self.name, number)

    def _read(self, size: int) -> str:
        with _explain_damage(self.name):
            return self._stream.read(size)


def check_record_size(characters: int, location: Location) -> None:
    if characters > MAX_RECORD_CHARACTERS:
        raise InputError(
            f"the record is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters; "
            "split it into several",
            location,
        )


def check_decoded(text: str, location: Location) -> None:
    """Refuse a text, which begins at `location`, if some of its bytes were not UTF-8."""
    if not text.isascii() and (match := _UNDECODED_BYTE.search(text)):
        line = (location.line or 1) + text.count("\n", 0, match.start())
        raise InputError(
            f"byte 0x{ord(match[0]) - 0xDC00:02x} is not UTF-8; save the file as UTF-8",
            Location(location.path, line),
        )


@contextmanager
def open_bytes(path: str | os.PathLike[str]) -> Iterator[io.BufferedReader]:
    """Open a file, or standard input for `-`, and unpack it if its content is gzip."""
    with ExitStack() as stack:
        source: Any = sys.stdin.buffer if str(path) == STANDARD_STREAM else None
        try:
            source = source or stack.enter_context(Path(path).open("rb"))
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", Location(str(path))) from None
        stream = io.BufferedReader(source)
        stack.callback(stream.detach)  # Standard input must stay open.
        if stream.peek(2).startswith(_GZIP_MAGIC):
            stream = stack.enter_context(io.BufferedReader(gzip.GzipFile(fileobj=stream)))
        with _explain_damage(_display_name(path)):
            stream.peek(4)
        yield stream


@contextmanager
def open_text(path: str | os.PathLike[str], *, keep_line_ends: bool = False) -> Iterator[TextFile]:
    """Open UTF-8, UTF-16 or UTF-32 text, perhaps gzipped. Every line end becomes `\\n`."""
    with open_bytes(path) as stream:
        encoding = _encoding(stream.peek(4)[:4])
        newline = "" if keep_line_ends else None
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline=newline)
        try:
            yield TextFile(text, _display_name(path))
        finally:
            text.detach()


def read_lines(path: str | os.PathLike[str]) -> Iterator[str]:
    """Stream the lines of a file, without their line ends."""
    with open_text(path) as file:
        for line, _ in file.lines():
            yield line


def read_text(path: str | os.PathLike[str]) -> str:
    """A whole file with its line ends as they are, for formats that count characters."""
    with open_text(path, keep_line_ends=True) as file:
        return file.text()


@contextmanager
def atomic_write(path: str | os.PathLike[str], binary: bool = False) -> Iterator[IO[Any]]:
    """Write UTF-8 text, or bytes, to a file that appears only if the block ends without error.

    Missing folders are made, and text is compressed if the name ends in `.gz`.
    """
    with ExitStack() as stack:
        stream: Any = stack.enter_context(_replace_on_success(Path(path)))
        if not binary:
            if Path(path).suffix == ".gz":
                stream = stack.enter_context(gzip.GzipFile("", "wb", fileobj=stream, mtime=0))
            # JSON can hold half a surrogate pair, which UTF-8 cannot: it goes back as an escape.
            stream = io.TextIOWrapper(stream, "utf-8", errors="backslashreplace", newline="")
            stack.enter_context(stream)
        yield stream


@contextmanager
def atomic_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Fill a new or empty folder, whose files appear only if the block ends without error."""
    target = Path(path).resolve()
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError("already holds something; give a new or empty folder", Location(str(path)))
    draft = _draft_beside(target)
    try:
        draft.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", Location(str(path))) from None
    try:
        yield draft
        if target.exists():  # It may be someone's working directory, so it is kept.
            for file in draft.iterdir():
                shutil.move(file, target)
        else:
            draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _draft_beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex}.part")


@contextmanager
def _replace_on_success(path: Path) -> Iterator[IO[bytes]]:
    if path.is_dir():
        raise InputError("is a folder; give the name of a file to write", Location(str(path)))
    if path.exists() and (not path.is_file() or path.parent in (Path("/dev"), Path("/dev/fd"))):
        with path.open("ab") as device:  # A pipe or a device is written to, never replaced.
            yield device
        return
    target = path.resolve()
    draft = _draft_beside(target)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        stream = draft.open("xb")
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", Location(str(path))) from None
    try:
        with stream:
            yield stream
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _explain_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        message = f"the gzip file is cut short or damaged ({error}); fetch it again"
        raise InputError(message, Location(name)) from None
    except UnicodeError:
        message = "begins as UTF-16 or UTF-32 text but is not; save the file as UTF-8"
        raise InputError(message, Location(name)) from None


def _display_name(path: str | os.PathLike[str]) -> str:
    return "standard input" if str(path) == STANDARD_STREAM else str(path)


def _encoding(start: bytes) -> str:
    if start in (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    zeros = [byte == 0 for byte in start]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    if zeros == [True, False, True, False]:
        return "utf-16-be"
    return "utf-8-sig"
