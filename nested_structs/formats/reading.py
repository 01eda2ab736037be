"""Find the files of a source, tell their formats, and read them."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from nested_structs.errors import InputError, Location
from nested_structs.files import STANDARD_STREAM, PathName, find_files, open_text, read_text
from nested_structs.formats.json_stream import looks_like_json
from nested_structs.formats.not_prose import doubt_about_prose, foreign_markup
from nested_structs.formats.plain import TEXT
from nested_structs.formats.registry import Format, get_format, known_formats
from nested_structs.formats.source import Source
from nested_structs.structures import Document, DocumentOrError, Notice
from nested_structs.structures.mentions import text_document

logger = logging.getLogger(__name__)

_PAPERWORK = re.compile(
    r"(README|LICEN[CS]E|COPYING)(\.\w+)?|(annotation|visual|tools|kb_shortcuts)\.conf",
    re.IGNORECASE,
)


class _UnknownFormat(InputError):
    """A file that is in none of the formats, which a folder may hold beside its corpus."""


def read_documents(
    source: PathName,
    format: str | None = None,
    *,
    task: str | None = None,
    text_fields: Sequence[str] | None = None,
    id_field: str | None = None,
) -> Iterator[Document]:
    """Stream the documents of a file, a folder, a glob or `-`. The first bad record is an error.

    Each file's format is detected from its content, unless `format` names it. Formats find the
    other options on their `Source`.
    """
    for record in read_records(
        source, format, task=task, text_fields=text_fields, id_field=id_field
    ):
        if isinstance(record, InputError):
            raise record
        yield record


def read_records(
    source: PathName,
    format: str | None = None,
    plain_text: bool = False,
    *,
    task: str | None = None,
    text_fields: Sequence[str] | None = None,
    id_field: str | None = None,
) -> Iterator[DocumentOrError]:
    """As `read_documents`, but a bad record is yielded as its error, and reading goes on.

    With `plain_text`, a file in no corpus format is text: a record a line, blank lines too; or, in
    a folder or a glob, a record a file.
    """
    chosen = None if format is None else get_format(format)
    fields = (text_fields,) if isinstance(text_fields, str) else tuple(text_fields or ())
    options = {"task": task, "text_fields": fields, "id_field": id_field}
    reader = _Reader(chosen, plain_text, options)
    name = os.fspath(source)
    if name == STANDARD_STREAM:
        return _with_summary(reader.read_file(None))
    if (paths := find_files(name)) is not None:
        return _with_summary(reader.read_files(name, paths))
    return _with_summary(reader.read_file(_annotations_of(Path(name), chosen)))


@dataclass(frozen=True)
class _Reader:
    chosen: Format | None
    plain_text: bool
    options: dict[str, Any]

    def read_files(self, name: str, paths: list[Path]) -> Iterator[DocumentOrError]:
        files = list(dict.fromkeys(_annotations_of(path, self.chosen) for path in paths))
        skipped = []
        for path in files:
            try:
                if _PAPERWORK.fullmatch(path.name) or not _suits(path.name, self.chosen):
                    skipped.append(path)
                else:
                    label = path.relative_to(name) if path.is_relative_to(name) else path
                    yield from self.read_file(path, label.as_posix(), _folder_within(name, path))
            except _UnknownFormat:
                skipped.append(path)
            except InputError as error:
                yield error
        if not files:
            raise InputError("there is no file here", Location(name))
        if skipped == files:
            raise _unknown_format(name, "no file here is")
        if skipped := [path for path in skipped if path.name != "annotation.conf"]:
            names = ", ".join(map(str, skipped[:5])) + (", ..." if len(skipped) > 5 else "")
            logger.warning("Skipped %d file(s) in no corpus format: %s", len(skipped), names)

    def read_file(
        self, path: Path | None, label: str | None = None, folder: str = ""
    ) -> Iterator[DocumentOrError]:
        """Read one file. It has a `label` if it is one of several."""
        with open_text(path or STANDARD_STREAM) as file:
            source = Source(file, path, label is not None, folder=folder, **self.options)
            format = self.chosen or detect_format(source, self.plain_text)
            if format and not format.takes_fields and (source.text_fields or source.id_field):
                message = "%s is read as %s, to which --text-field and --id-field do not apply"
                logger.warning(message, source.name, format.name)
            if format is TEXT and label and path:
                yield text_document(read_text(path), Location(str(path), 1), doc_id=label)
            elif format is not None:
                yield from format.read(source)


def _folder_within(source: str, path: Path) -> str:
    """The folders of `path` below a folder, or below the start of a glob that has no wildcard."""
    root = next(each for each in (Path(source), *Path(source).parents) if path.is_relative_to(each))
    return "".join(f"{part}/" for part in path.relative_to(root).parts[:-1])


def _annotations_of(path: Path, chosen: Format | None) -> Path:
    """The file that holds the annotations of `path`: itself, or its partner in a pair."""
    formats = [chosen] if chosen else known_formats().values()
    for annotations, *others in (format.pair for format in formats if format.pair):
        name = path.name.removesuffix(".gz")
        for stem in (name.removesuffix(suffix) for suffix in others if name.endswith(suffix)):
            partners = (path.with_name(stem + annotations + packed) for packed in ("", ".gz"))
            path = next((partner for partner in partners if partner.is_file()), path)
    return path


def _suits(name: str, chosen: Format | None) -> bool:
    return not (chosen and chosen.pair) or name.removesuffix(".gz").endswith(chosen.pair[0])


def detect_format(source: Source, plain_text: bool = False) -> Format | None:
    """The format of a file; `None` if it is empty."""

    def rank(format: Format) -> tuple[bool, bool, bool]:
        takes_the_fields = bool(source.text_fields) and format.takes_fields
        is_named_so = bool(format.pair) and _suits(source.name, format)
        return not is_named_so, not takes_the_fields, format.fallback

    matches: list[Format] = []
    for _, formats in groupby(sorted(known_formats().values(), key=rank), rank):
        if matches := [format for format in formats if format.detect(source)]:
            break
    if len(matches) > 1:
        names = " or ".join(format.name for format in matches)
        message = f"the format could be {names}; name one with --format, or the reader's `format`"
        raise InputError(message, Location(source.name))
    if matches:
        return matches[0]
    if "\0" in source.head or source.head.startswith("%PDF"):
        message = "this is not a text file; unpack it, or save it as UTF-8 text"
        raise _UnknownFormat(message, Location(source.name))
    if plain_text and not looks_like_json(source.head):
        _check_prose(source)
        return TEXT
    if source.head.strip():
        raise _unknown_format(source.name, "this is not")
    logger.warning("%s is empty", source.name)
    return None


def _check_prose(source: Source) -> None:
    if markup := foreign_markup(source):
        raise _UnknownFormat(
            f"this is {markup} of a kind that is not read. Export it as PubMed XML, CSV or plain "
            "text; --format text tags it as it is, markup and all",
            Location(source.name),
        )
    if source.text_fields and source.head.strip():
        message = f"this is no table with a header that names {source.text_fields[0]!r}"
        raise _UnknownFormat(f"{message}; plain text needs no --text-field", Location(source.name))
    if doubt := doubt_about_prose(source):
        message = "%s is read as plain text, but looks like %s. Name its format with --format"
        logger.warning(message, source.name, doubt)


def _unknown_format(name: str, subject: str) -> InputError:
    return _UnknownFormat(
        f"{subject} in a corpus format that can be told from its content. If it is one of these, "
        f"name it with --format, or the reader's `format`: {', '.join(known_formats())}",
        Location(name),
    )


def _with_summary(records: Iterable[DocumentOrError]) -> Iterator[DocumentOrError]:
    counts: Counter[str] = Counter()
    examples: dict[str, Notice] = {}
    for record in records:
        for notice in record.notices if isinstance(record, Document) else ():
            counts[notice.kind] += 1
            examples.setdefault(notice.kind, notice)
        yield record
    for kind, notice in examples.items():
        logger.warning(
            "%s: %d (`nested-structs inspect` lists them), first at %s: %s",
            kind.capitalize(),
            counts[kind],
            notice.location,
            notice.message,
        )
