"""An open input file, as formats see it."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from nested_structs.errors import InputError, Location
from nested_structs.files import CHUNK, InputFile, Line, check_text, decode_head
from nested_structs.formats import json_stream
from nested_structs.structures import Document

HEAD_RECORDS = 500
SANSKRIT_TASKS = ("compounds", "sandhi", "morphology")


@dataclass
class Source:
    """Look at `head` and its kin freely; then call one reading method, once.

    Line ends arrive as `\\n`: a format that counts characters reads `path` with `files.read_text`.

    Attributes:
        path: `None` for standard input.
        among_others: Whether the file was found in a folder or by a glob.
        task: That of the model that will read the file, such as "entities"; or `None`.
        text_fields: The columns or keys that the user named as the text, in order.
        id_field: The one that the user named as the `doc_id`.
        folder: Where the file lies within the folder or glob that is read: "" or "a/b/".
        may_be_text: Whether it is read as a model's input, which needs no labels.
    """

    _file: InputFile
    path: Path | None
    among_others: bool = False
    task: str | None = None
    text_fields: Sequence[str] = ()
    id_field: str | None = None
    folder: str = ""
    may_be_text: bool = False

    def __post_init__(self) -> None:
        self.name = self._file.name
        self.head_bytes = self._file.peek(CHUNK)
        self.head = decode_head(self.head_bytes)

    @cached_property
    def head_lines(self) -> list[str]:
        """The whole lines of `head`, blank ones too; or its one unfinished line."""
        *lines, rest = self.head.split("\n")
        return [*lines, rest] if rest and (len(self.head_bytes) < CHUNK or not lines) else lines

    @cached_property
    def head_records(self) -> list[Any]:
        """The first few sound records of a JSON file; empty for other files."""
        if not json_stream.looks_like_json(self.head):
            return []
        return json_stream.peek_values(self._file, self.head_bytes, HEAD_RECORDS)

    @property
    def is_interactive(self) -> bool:
        """Whether a pipe has paused within `head`, so that its writer may be awaiting answers."""
        return len(self.head_bytes) < CHUNK and not self._file.has_ended

    @property
    def suffix(self) -> str:
        """The suffix of the file's name in lower case, less any `.gz`."""
        return Path(self.name.lower().removesuffix(".gz")).suffix

    @property
    def stem(self) -> str | None:
        """The file's name without its suffix, to serve as a `doc_id`."""
        return Path(self.path.name.removesuffix(".gz")).stem if self.path else None

    def text(self) -> str:
        """Reads the whole file."""
        return self._file.text()

    def bytes(self) -> IO[bytes]:
        """Returns the file as a binary stream, out of any gzip. It cannot seek, but `path` can."""
        return io.BufferedReader(self._file)

    def chunks(self) -> Iterator[str]:
        """Yields the text in pieces, for an incremental parser."""
        return (f"{line}\n" for line, _ in self.lines())

    def lines(self) -> Iterator[Line]:
        """Yields each line without its line end, and its place."""
        return self._file.lines()

    def parse_lines(
        self, parse: Callable[[str, Location], Document], *, keep_blank: bool = False
    ) -> Iterator[Document | InputError]:
        """Yields `parse` of each line, with an error in the place of a bad one."""
        for line, location in self._file.lines(checked=False):
            try:
                check_text(line, location)
                if keep_blank or line.strip():
                    yield parse(line, location)
            except InputError as error:
                yield _locate(error, location)

    def json_records(self) -> Iterator[tuple[Any, Location] | InputError]:
        """Yields each record of JSON Lines, a JSON array, or a run of pretty-printed values."""
        return json_stream.read_values(self._file, self.head)

    def parse_json(
        self, parse: Callable[[Any, Location], Document | list[Document]]
    ) -> Iterator[Document | InputError]:
        """Yields `parse` of each JSON record, with an error in the place of a bad one."""
        for item in self.json_records():
            if isinstance(item, InputError):
                yield item
                continue
            try:
                parsed = parse(*item)
            except InputError as error:
                yield _locate(error, item[1])
            else:
                yield from parsed if isinstance(parsed, list) else [parsed]


def _locate(error: InputError, location: Location) -> InputError:
    return error if error.location else InputError(error.message, location)
