"""An open input file, as formats see it."""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.files import CHUNK, TextFile, check_decoded
from nested_structs.formats import json_stream
from nested_structs.structures import Document

HEAD_RECORDS = 50


class Source:
    """Look at `head`, `head_lines` and `head_records` freely; then call one reading method, once.

    `name` is for `Location`s. `path` is `None` for standard input. Line ends arrive as `\\n`: a
    format that counts characters reads `path` with `files.read_text`. `among_others` is true of a
    file that was found in a folder or by a glob.
    """

    def __init__(self, file: TextFile, path: Path | None, among_others: bool = False) -> None:
        self.name = file.name
        self.path = path
        self.among_others = among_others
        self.head = file.peek(CHUNK)
        self._file = file

    @cached_property
    def head_lines(self) -> list[str]:
        """The whole lines of `head`, blank ones too; or its one unfinished line."""
        *lines, rest = self.head.split("\n")
        return [*lines, rest] if rest and (len(self.head) < CHUNK or not lines) else lines

    @cached_property
    def head_records(self) -> list[Any]:
        """The first few sound records of a JSON file; empty for other files."""
        return json_stream.peek_records(self._file, HEAD_RECORDS)

    @property
    def stem(self) -> str | None:
        """The file's name without its suffix, to serve as a `doc_id`."""
        return Path(self.path.name.removesuffix(".gz")).stem if self.path else None

    def text(self) -> str:
        """The whole file."""
        return self._file.text()

    def chunks(self) -> Iterator[str]:
        """The file in pieces, for an incremental parser."""
        line = 1
        for chunk in self._file.chunks():
            check_decoded(chunk, Location(self.name, line))
            line += chunk.count("\n")
            yield chunk

    def lines(self) -> Iterator[tuple[str, Location]]:
        """Each line without its line end, and its place."""
        return self._file.lines()

    def parse_lines(
        self, parse: Callable[[str, Location], Document], *, keep_blank: bool = False
    ) -> Iterator[Document | InputError]:
        """`parse` of each line, with an error in the place of a bad one."""
        for line, location in self._file.unchecked_lines():
            if keep_blank or line.strip():
                try:
                    check_decoded(line, location)
                    yield parse(line, location)
                except InputError as error:
                    yield _placed(error, location)

    def json_records(self) -> Iterator[tuple[Any, Location] | InputError]:
        """Each record of JSON Lines, of a JSON array, or of a run of pretty-printed values."""
        return json_stream.read_records(self._file)

    def parse_json(
        self, parse: Callable[[Any, Location], Document | list[Document]]
    ) -> Iterator[Document | InputError]:
        """`parse` of each JSON record, with an error in the place of a bad one."""
        for item in self.json_records():
            if isinstance(item, InputError):
                yield item
                continue
            try:
                parsed = parse(*item)
            except InputError as error:
                yield _placed(error, item[1])
            else:
                yield from parsed if isinstance(parsed, list) else [parsed]


def _placed(error: InputError, location: Location) -> InputError:
    return error if error.location else InputError(error.message, location)
