"""The Digital Corpus of Sanskrit: lines in IAST as printed, with sandhi undone, and analysed."""

import hashlib
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

from nested_structs.corpora.download import Host
from nested_structs.corpora.recipe import SPLITS, Corpus, Request, Splits
from nested_structs.corpora.recipes.dcs_conllu import Chapter, Line, Segment, read_chapters
from nested_structs.corpora.recipes.dcs_repairs import repair
from nested_structs.errors import InputError
from nested_structs.structures import Analysis, Document
from nested_structs.text.sanskrit.joining import join
from nested_structs.text.sanskrit.junctions import FINALS, PrintedWord, read_printed_words
from nested_structs.text.sanskrit.plain_iast import iast_to_slp1, slp1_to_iast
from nested_structs.text.sanskrit.sounds import VOWELS, pausal

logger = logging.getLogger(__name__)

HOST = Host(
    "https://github.com/gasyoun/dcs-conllu/archive",
    "If you have a copy of the corpus, give its folder or archive with --from.",
)
ARCHIVE = "00e12a351e3f7afa29e78b9e8c3fa45276b6e4b6.tar.gz"
CHECKSUM = "b21ded0bdc177e9682c22c588e0b1da6330e79398048fc83c02856899ee53ff3"
"""The SHA-256 of the chapters' SHA-256 sums, sorted and joined."""
LONGEST_TEST_LINE = 200

_MISSPELT = ("\uffb1", "ḷ")  # A letter as the corpus has it, and as it should be.
_POSSIBLE_END = re.compile(f"[{VOWELS}][{FINALS}]?$")


class _LeftOut(Exception):
    """Its text says which kind of line this is."""


def fetch_chapters(request: Request) -> Iterator[Chapter]:
    """Returns the chapters of the user's copy, or else of a download."""
    if request.source is None:
        return _verify_checksum(read_chapters(HOST.fetch(ARCHIVE, None, request.scratch)))
    return read_chapters(request.source)


def prepare(request: Request) -> Splits:
    splitter = _Splitter()
    return {
        "train": splitter.read_train(fetch_chapters(request)),
        "dev": splitter.read_held_out("dev"),
        "test": splitter.read_held_out("test"),
    }


def _verify_checksum(chapters: Iterable[Chapter]) -> Iterator[Chapter]:
    sums = []
    for chapter in chapters:
        sums.append(chapter.checksum)
        yield chapter
    if hashlib.sha256("".join(sorted(sums)).encode()).hexdigest() != CHECKSUM:
        raise InputError(f"the download from {HOST.url} is not the DCS we expect. {HOST.otherwise}")


class _Splitter:
    """Streams the training lines, and keeps the few other chapters until it has seen them all."""

    def __init__(self) -> None:
        self._held: list[Chapter] = []
        self._trained_on: set[str] = set()
        self._counts: dict[str, Counter[str]] = {split: Counter() for split in SPLITS}

    def read_train(self, chapters: Iterable[Chapter]) -> Iterator[Document]:
        for chapter in chapters:
            if chapter.split == "train":
                yield from self._read_documents(chapter)
            else:
                self._held.append(chapter)
        self._report("train")

    def read_held_out(self, split: str) -> Iterator[Document]:
        for chapter in self._held:
            if chapter.split == split:
                yield from self._read_documents(chapter)
        self._report(split)

    def _read_documents(self, chapter: Chapter) -> Iterator[Document]:
        split = chapter.split
        for line in chapter.lines():
            try:
                text, segmented, change = _read(line)
                self._admit(text, change, split)
            except _LeftOut as reason:
                self._counts[split][f"left out: {reason}"] += 1
            else:
                self._counts[split][f"kept: {change or 'as they are'}"] += 1
                yield Document(
                    [],
                    text,
                    doc_id=line.id,
                    extra={"work": chapter.work},
                    given_tokens=False,
                    segmented=segmented,
                    analyses=list(map(_to_analysis, line.segments)),
                )

    def _admit(self, text: str, change: str | None, split: str) -> None:
        """Refuses a repeat of a training line, and a held-out line that we would have to change."""
        letters = text.replace(" ", "")
        if letters in self._trained_on:
            raise _LeftOut("already in training")
        if split == "train":
            self._trained_on.add(letters)
        elif change:
            raise _LeftOut(f"would have to be {change}")
        elif len(text) > LONGEST_TEST_LINE:
            raise _LeftOut(f"over {LONGEST_TEST_LINE} characters")

    def _report(self, split: str) -> None:
        counts = "".join(f"\n{n:>9,} {kind}" for kind, n in sorted(self._counts[split].items()))
        logger.info(f"Lines of {split}:{counts or ' none'}")


def _read(line: Line) -> tuple[str, str, str | None]:
    """Returns the printed line, its segments, and what we had to do to them."""
    printed = [word.printed for word in line.words]
    if not printed or printed != line.text.split() or not all(s.form for s in line.segments):
        raise _LeftOut("not wholly analysed")
    if "_" in line.id:
        return _join_by_rule(line)
    text = _to_slp1(line.text)
    letters = read_printed_words(text.replace("'", "a").split())
    found = [
        _segment_word(spelling, tuple(word.segments))
        for spelling, word in zip(letters, line.words, strict=True)
    ]
    change = "repaired" if any(is_repaired for _, is_repaired in found) else None
    return slp1_to_iast(text), " ".join(word for word, _ in found), change


def _join_by_rule(line: Line) -> tuple[str, str, str]:
    """Does the same for a line that the corpus gives with its sandhi undone."""
    forms = [_to_pausal_form(segment.form) for segment in line.segments]
    if not all(map(_POSSIBLE_END.search, forms)):
        raise _LeftOut("not printed, and with a form that no word has")
    marks = ["-" if segment.is_member else " " for segment in line.segments]
    segmented = "".join(map(str.__add__, forms, marks))[:-1]
    return slp1_to_iast(join(segmented).text), slp1_to_iast(segmented), "joined by rule"


@lru_cache(maxsize=2**18)
def _segment_word(word: PrintedWord, segments: tuple[Segment, ...]) -> tuple[str, bool]:
    """Returns the word's segments as they are written out, and whether they were repaired."""
    given = [_to_pausal_form(segment.form) for segment in segments]
    # The corpus has both sa and saH for the pronoun, whose visarga is mostly not printed.
    full = [
        form + "H" if form in ("sa", "eza") and segment.pos == "PRON" else form
        for form, segment in zip(given, segments, strict=True)
    ]
    if full == [word.letters]:
        return slp1_to_iast(word.letters), False
    choices = [full] if full == given else [full, given]
    forms = next((choice for choice in choices if word.align(choice)), None)
    is_repaired = forms is None
    if forms is None:
        hints = [
            segment._replace(form=form, lemma=iast_to_slp1(segment.lemma) or form)
            for segment, form in zip(segments, given, strict=True)
        ]
        forms = repair(word, hints)
        if forms is None or not word.align(forms):
            raise _LeftOut("analysis too far from the printed text")
    marks = ["-" if segment.is_member else "+" for segment in segments]
    return slp1_to_iast("".join(map(str.__add__, forms, marks))[:-1]), is_repaired


@lru_cache(maxsize=2**18)
def _to_analysis(segment: Segment) -> Analysis:
    return Analysis(segment.lemma.replace(*_MISSPELT), segment.pos, segment.features)


@lru_cache(maxsize=2**18)
def _to_pausal_form(text: str) -> str:
    return pausal(_to_slp1(text))


def _to_slp1(text: str) -> str:
    letters = iast_to_slp1(text.replace(*_MISSPELT))
    if letters is None or "-" in letters or "+" in letters:
        raise _LeftOut("characters other than letters")
    return letters


CORPUS = Corpus(
    prepare,
    title="the Digital Corpus of Sanskrit",
    help="printed Sanskrit and its words; downloaded, or --from its folder or an archive",
    from_file=True,
)
