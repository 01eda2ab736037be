"""The files that the page opens and downloads. Each lies in a temporary folder for one request."""

import gzip
import io
import logging
import re
import tempfile
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nested_structs.errors import InputError, Location
from nested_structs.formats import read_records, write_documents
from nested_structs.structures import Document, DocumentOrError
from nested_structs.structures.mentions import text_document

MAX_RECORDS = 10_000
UNPACKED_FACTOR = 10
"""A file and its texts may be this many times the largest body, in which it comes compressed."""
SUFFIXES = {"csv": "csv", "excel": "xlsx", "tei": "xml"}

_GZIP = b"\x1f\x8b"
_BLANK_LINES = re.compile(r"\n\s*\n")
_BYTE_ORDER_MARK = "\ufeff".encode()


def unpack(body: bytes, max_body_bytes: int) -> bytes:
    """Returns what a gzipped body holds, and refuses it as soon as that passes the limit."""
    limit = UNPACKED_FACTOR * max_body_bytes
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError("the gzip file is truncated or damaged") from None
    if len(content) > limit:
        raise InputError(f"it holds over {limit:,} bytes, which is this server's limit; divide it")
    if content.startswith(_GZIP):
        raise InputError("it is compressed twice; unpack it")
    return content


def split_pasted(text: str) -> list[DocumentOrError]:
    """Makes a record of each paragraph or verse, which a blank line ends."""
    parts = [part.strip() for part in _BLANK_LINES.split(text) if part.strip()]
    _check_size(len(parts), 0, 0)
    return [text_document(part) for part in parts]


def read_upload(
    content: bytes, name: str, task: str, max_body_bytes: int
) -> tuple[list[DocumentOrError], list[str]]:
    """Reads a file as `allennlp predict` would, and returns its records and the warnings.

    # Parameters

    content, name : the file.
    task : that of the model.
    max_body_bytes : the server's limit, which the limit on the texts follows.
    """
    # The name's suffix may tell the format, and its stem may be a `doc_id`.
    name = re.sub(r"[^\w. -]", "_", name.removesuffix(".gz"))[-60:].lstrip(".") or "file"
    records: list[DocumentOrError] = []
    characters = 0
    with tempfile.TemporaryDirectory() as folder, _collect_warnings() as warnings:

        def hide_folder(message: object) -> str:
            return str(message).replace(str(path), name)

        path = Path(folder, name)
        path.write_bytes(content)
        try:
            for record in read_records(path, plain_text=True, task=task):
                if isinstance(record, InputError):
                    records.append(InputError(hide_folder(record)))
                elif not _is_blank_line(record):
                    record.location = Location(
                        name, record.location.line if record.location else None
                    )
                    records.append(record)
                    characters += len(record.text or " ".join(record.tokens))
                _check_size(len(records), characters, UNPACKED_FACTOR * max_body_bytes)
        except InputError as error:
            raise InputError(hide_folder(error)) from None
        return records, list(map(hide_folder, warnings))


def _is_blank_line(document: Document) -> bool:
    is_bare = document.doc_id is None and not document.extra
    return is_bare and document.text is not None and not document.text.strip()


def _check_size(records: int, characters: int, most_characters: int) -> None:
    if records > MAX_RECORDS:
        raise InputError(f"it has over {MAX_RECORDS:,} records, the page's limit; divide it")
    if characters > most_characters:
        raise InputError(f"it has over {most_characters:,} characters, the limit; divide it")


class _Collector(logging.Handler):
    """Keeps the warnings of the thread that made it."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.messages.append(record.getMessage())


@contextmanager
def _collect_warnings() -> Iterator[list[str]]:
    collector, logger = _Collector(), logging.getLogger("nested_structs.formats")
    logger.addHandler(collector)
    try:
        yield collector.messages
    finally:
        logger.removeHandler(collector)


def write_download(documents: Iterable[Document], format: str) -> bytes:
    """Returns the documents as a file in one of the formats of `SUFFIXES`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"download.{SUFFIXES[format]}")
        write_documents(documents, path, format)
        return mark_as_utf8(path.read_bytes()) if format == "csv" else path.read_bytes()


def mark_as_utf8(table: bytes) -> bytes:
    """Puts a byte order mark before a CSV file, without which Excel does not read it as UTF-8."""
    return _BYTE_ORDER_MARK + table.removeprefix(_BYTE_ORDER_MARK)
