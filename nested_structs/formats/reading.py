"""Finds the files of a source, detects their formats, and reads them."""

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
from nested_structs.formats.not_prose import detect_foreign_markup, detect_lookalike, is_binary
from nested_structs.formats.paragraphs import PARAGRAPHS, is_hard_wrapped
from nested_structs.formats.plain import TEXT
from nested_structs.formats.registry import Format, get_format, known_formats
from nested_structs.formats.source import Source
from nested_structs.structures import Document, DocumentOrError, Notice
from nested_structs.structures.mentions import text_document
from nested_structs.structures.records import FailedRecordError

logger = logging.getLogger(__name__)

_PAPERWORK = re.compile(
    r"""
    (README|LICEN[CS]E|COPYING)(\.\w+)?
    | (annotation|visual|tools|kb_shortcuts)\.conf  # brat's
    | .*\.(md5|sha1|sha256|sha512)(sum)? | (md5|sha\d+)(check)?sums?(\.txt)? | checksums?(\.txt)?
    | .*_stats\.html  # Beside PubMed's update files
    """,
    re.IGNORECASE | re.VERBOSE,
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
    """Streams the documents of a source, and raises `InputError` at the first bad record.

    # Parameters

    source : a file, a folder, a glob, or `-` for standard input.
    format : the name of the format. Without it, each file's is detected from its content.
    task : that of the model that will read the documents: `entities`, `compounds` or `sandhi`.
    text_fields : the columns or keys that hold the text, in a table or in JSON.
    id_field : the one that holds the `doc_id`.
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
    """Streams the documents of a source, with an `InputError` in the place of each bad record.

    # Parameters

    source, format, task, text_fields, id_field : as for `read_documents`.
    plain_text : whether a file in no corpus format is read as text: a record a line, blank lines
        too; a record a paragraph if it is hard-wrapped; in a folder or a glob, a record a file.
    """
    chosen = None if format is None else get_format(format)
    fields = (text_fields,) if isinstance(text_fields, str) else tuple(text_fields or ())
    options = {"task": task, "text_fields": fields, "id_field": id_field, "may_be_text": plain_text}
    reader = _Reader(chosen, plain_text, options)
    name = os.fspath(source)
    if name == STANDARD_STREAM:
        return _summarise_notices(reader.read_file(None))
    if (paths := find_files(name)) is not None:
        return _summarise_notices(reader.read_files(name, paths))
    return _summarise_notices(reader.read_file(_find_annotations(Path(name), chosen)))


def skip_failed(records: Iterable[DocumentOrError]) -> Iterator[Document]:
    """Yields documents, and passes over the error records of `--keep-going` with a warning.

    Any other error is raised.
    """
    count, first = 0, None
    for record in records:
        if isinstance(record, FailedRecordError):
            count, first = count + 1, first or record.location
        elif isinstance(record, InputError):
            raise record
        else:
            yield record
    if count:
        message = "Left out %d error record(s), for records that had failed; the first is at %s"
        logger.warning(message, count, first)


def is_paperwork(name: str) -> bool:
    """Whether a file of this name comes with a corpus, as a licence or a checksum does."""
    return _PAPERWORK.fullmatch(name) is not None


@dataclass(frozen=True)
class _Reader:
    chosen: Format | None
    plain_text: bool
    options: dict[str, Any]

    def read_files(self, name: str, paths: list[Path]) -> Iterator[DocumentOrError]:
        """Reads the files of a folder or a glob. A bad file spoils only itself."""
        partners = dict.fromkeys(_find_annotations(path, self.chosen) for path in paths)
        files = [path for path in partners if not is_paperwork(path.name)]
        if not files:
            raise InputError("there is no file to read here", Location(name))
        skipped = []
        for path in files:
            if not _suits(path.name, self.chosen):
                skipped.append(path)
                continue
            label = path.relative_to(name) if path.is_relative_to(name) else path
            try:
                yield from self.read_file(path, label.as_posix(), _get_folder_within(name, path))
            except _UnknownFormat:
                skipped.append(path)
            except InputError as error:
                yield error
        if skipped == files:
            raise _make_format_error(name, "no file here is")
        if skipped:
            names = ", ".join(map(str, skipped[:5])) + (", ..." if len(skipped) > 5 else "")
            logger.warning("Skipped %d file(s) in no corpus format: %s", len(skipped), names)

    def read_file(
        self, path: Path | None, label: str | None = None, folder: str = ""
    ) -> Iterator[DocumentOrError]:
        """Reads one file. It has a `label` if it is one of several."""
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


def _get_folder_within(source: str, path: Path) -> str:
    """Returns the folders of `path` below a folder, or below a glob's start without wildcards."""
    root = next(filter(path.is_relative_to, (Path(source), *Path(source).parents)))
    return "".join(f"{part}/" for part in path.relative_to(root).parts[:-1])


def _find_annotations(path: Path, chosen: Format | None) -> Path:
    """Returns the file that holds the annotations of `path`: itself, or its partner in a pair."""
    formats = [chosen] if chosen else known_formats().values()
    for annotations, *others in (format.pair for format in formats if format.pair):
        name = path.name.removesuffix(".gz")
        for stem in (name.removesuffix(suffix) for suffix in others if name.endswith(suffix)):
            partners = (path.with_name(stem + annotations + packed) for packed in ("", ".gz"))
            path = next(filter(os.path.isfile, partners), path)  # A name may be too long for Path.
    return path


def _suits(name: str, chosen: Format | None) -> bool:
    return not (chosen and chosen.pair) or name.removesuffix(".gz").endswith(chosen.pair[0])


def detect_format(source: Source, plain_text: bool = False) -> Format | None:
    """Returns the format of a file, or `None` if it is empty."""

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
    if "\0" in source.head or is_binary(source):
        message = "this is not a text file; unpack it, or save it as UTF-8 text"
        raise _UnknownFormat(message, Location(source.name))
    if plain_text and not looks_like_json(source.head):
        return _choose_text_format(source)
    if source.head.strip():
        raise _make_format_error(source.name, "this is not")
    logger.warning("%s is empty", source.name)
    return None


def _choose_text_format(source: Source) -> Format:
    """Returns the way to read plain text, and refuses what is evidently something else."""
    if markup := detect_foreign_markup(source):
        raise _UnknownFormat(
            f"this is {markup} of a kind that is not read. Export it as PubMed XML, CSV or plain "
            "text; --format text tags it as it is, markup and all",
            Location(source.name),
        )
    if source.text_fields and source.head.strip():
        message = f"this is no table with a header that names {source.text_fields[0]!r}"
        raise _UnknownFormat(f"{message}; plain text needs no --text-field", Location(source.name))
    if doubt := detect_lookalike(source):
        message = "%s is read as plain text, but looks like %s. Name its format with --format"
        logger.warning(message, source.name, doubt)
    elif is_hard_wrapped(source):
        logger.warning(
            "%s is hard-wrapped prose, so its lines are joined, and a record is a paragraph; "
            "--format text gives a record a line",
            source.name,
        )
        return PARAGRAPHS
    return TEXT


def _make_format_error(name: str, subject: str) -> InputError:
    return _UnknownFormat(
        f"{subject} in a corpus format that can be detected. If it is one of these, "
        f"name it with --format, or the reader's `format`: {', '.join(known_formats())}",
        Location(name),
    )


def _summarise_notices(records: Iterable[DocumentOrError]) -> Iterator[DocumentOrError]:
    """Passes records on, and at the end logs how many notices of each kind they had."""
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
