"""The CoNLL-U files of the Digital Corpus of Sanskrit, read one chapter at a time. All is IAST."""

import hashlib
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from lzma import LZMAError
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from nested_structs.errors import InputError, Location

_HEADER = re.compile(r"^## (text|chapter): (.*)$", re.MULTILINE)
_SPLITS = {0: "dev", 1: "test"}


class Segment(NamedTuple):
    """A word, or a member of a compound.

    `form` has its sandhi undone. Most forms were made by a program from the lemma and the
    features, and some are not what is printed: `me` has the form `mama`.
    """

    form: str
    lemma: str
    pos: str
    features: str  # As in the file: `Case=Nom|Gender=Masc|Number=Sing`.

    @property
    def is_member(self) -> bool:
        """Whether the next segment continues its compound."""
        return "Case=Cpd" in self.features


class Word(NamedTuple):
    """What is printed between two spaces."""

    printed: str
    segments: list[Segment]


class Line(NamedTuple):
    """`words` is empty, or lacks some of `text`, where the line is not wholly analysed."""

    id: str
    text: str
    words: list[Word]

    @property
    def segments(self) -> list[Segment]:
        return [segment for word in self.words for segment in word.segments]


@dataclass(frozen=True)
class Chapter:
    """One file. Its lines are parsed only when they are asked for."""

    path: str
    content: str
    checksum: str = ""
    """The SHA-256 of the file's bytes."""

    @cached_property
    def _header(self) -> dict[str, str]:
        header = dict(_HEADER.findall(self.content, 0, 1000))
        if len(header) < 2:
            message = "is no chapter of the DCS: it lacks `## text:` or `## chapter:`"
            raise InputError(message, Location(self.path))
        return header

    @property
    def work(self) -> str:
        return self._header["text"].strip()

    @property
    def name(self) -> str:
        return self._header["chapter"].strip()

    @property
    def split(self) -> str:
        """One chapter in a hundred is dev, and one is test, by the checksum of its name."""
        return _SPLITS.get(zlib.crc32(self.name.encode()) % 100, "train")

    def lines(self) -> Iterator[Line]:
        line, last_of_word = None, 0
        for number, row in enumerate(self.content.split("\n"), 1):
            if row.startswith("# text ="):
                if line:
                    yield line
                line, last_of_word = Line("", row[8:].strip(), []), 0
            elif line and row.startswith("# sent_id ="):
                line = line._replace(id=row[11:].strip())
            elif line and row[:1].isdigit():
                try:
                    last_of_word = _add_row(row, line.words, last_of_word)
                except ValueError:
                    message = "is not a CoNLL-U row of ten columns"
                    raise InputError(message, Location(self.path, number)) from None
        if line:
            yield line


def _add_row(row: str, words: list[Word], last_of_word: int) -> int:
    """Adds a row to `words`, and returns the number of the last word's last segment."""
    index, printed, lemma, pos, _, features, _, _, _, other = row.split("\t")
    if "-" in index:
        words.append(Word(printed, []))
        return int(index.partition("-")[2])
    if "." not in index:  # Such a row stands for a word that is understood, and not printed.
        if int(index) > last_of_word:
            words.append(Word(printed, []))
        form = other.partition("Unsandhied=")[2].partition("|")[0]
        words[-1].segments.append(Segment(form.strip("_"), lemma, pos, features.strip("_")))
    return last_of_word


def read_chapters(source: Path) -> Iterator[Chapter]:
    """Yields every `.conllu` file of a folder, or of a tar or zip archive, in their order."""
    found = False
    for name, content in _read_files(source):
        found = True
        try:
            text = content.decode("utf-8-sig").replace("\r\n", "\n")
        except UnicodeError:
            raise InputError("is not UTF-8", Location(name)) from None
        yield Chapter(name, text, hashlib.sha256(content).hexdigest())
    if not found:
        raise InputError("holds no .conllu file of the DCS", Location(str(source)))


def _read_files(source: Path) -> Iterator[tuple[str, bytes]]:
    try:
        if source.is_dir():
            for path in sorted(source.rglob("*.conllu")):
                if _is_chapter(path.name):
                    yield str(path), path.read_bytes()
        elif zipfile.is_zipfile(source):
            with zipfile.ZipFile(source) as folder:
                for name in filter(_is_chapter, folder.namelist()):
                    yield f"{source}: {name}", folder.read(name)
        else:
            with tarfile.open(source) as archive:
                for member in archive:
                    if _is_chapter(member.name) and (file := archive.extractfile(member)):
                        yield f"{source}: {member.name}", file.read()
    except (tarfile.TarError, zipfile.BadZipFile, EOFError, LZMAError, zlib.error):
        message = "is neither a folder nor a complete tar or zip archive"
        raise InputError(message, Location(str(source))) from None


def _is_chapter(path: str) -> bool:
    """Returns whether a file is a chapter. macOS adds a file `._NAME` for each in an archive."""
    return path.endswith(".conllu") and not PurePosixPath(path).name.startswith("._")
