"""Where a format writes, and the count of what it could not write."""

import io
import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from nested_structs.errors import InputError
from nested_structs.files import atomic_write
from nested_structs.structures import Compound, Document, Span
from nested_structs.structures.document import raw_document
from nested_structs.text.tokens import compute_joined_offsets, tokenize

_HALF = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
_SPACE = re.compile(r"[\s\ufeff]")


def _list_annotations(document: Document) -> list[Span | Compound]:
    compounds = document.compounds or []
    brackets = [span for compound in compounds for span in compound.spans]
    return [*document.mentions, *compounds, *brackets]


def _has_own_spacing(document: Document) -> bool:
    return document.compounds is None and document.text not in (None, " ".join(document.tokens))


def _has_split_token(document: Document) -> bool:
    """Whether a mention's edge has split one of the text's own tokens."""
    if document.given_tokens or document.offsets is None:
        return bool(document.mention_cuts)
    pieces = [piece for mention in document.mentions for piece in mention.pieces]
    edges = {edge for piece in pieces for edge in piece} - {0, len(document.tokens)}
    return any(len(tokenize(document.surface(edge - 1, edge + 1))) == 1 for edge in edges)


def _has_halves(document: Document) -> bool:
    """Whether a text was truncated within an emoji. JSON can hold that, but UTF-8 cannot."""
    text = document.text or "".join(document.tokens)
    return not text.isascii() and bool(_HALF.search(text))


def _replace_halves(document: Document) -> Document:
    if not _has_halves(document):
        return document
    tokens = [_HALF.sub("\ufffd", token) for token in document.tokens]
    return replace(
        document, tokens=tokens, text=document.text and _HALF.sub("\ufffd", document.text)
    )


# For each part of a document: its name in a report, and how much of it a document has.
PARTS: dict[str, tuple[str, Callable[[Document], int]]] = {
    "entities": ("entity mentions", lambda document: len(document.entities or ())),
    "discontinuous": ("discontinuous mentions", lambda document: len(document.discontinuous)),
    "compounds": ("compounds", lambda document: len(document.compounds or ())),
    "text": ("records' original spacing", _has_own_spacing),
    "sentences": ("records' sentence breaks", lambda document: len(document.sentences or ()) > 1),
    "halves": ("records' halves of characters (written as U+FFFD)", _has_halves),
    "pos": ("records' POS tags", lambda document: bool(document.pos)),
    "analyses": ("records' lemmas and morphology", lambda document: bool(document.analyses)),
    "doc_id": ("records' doc_id", lambda document: document.doc_id is not None),
    "segmented": ("records' segmented text", lambda document: document.segmented is not None),
    "complete_for": ("records' complete_for", lambda document: document.complete_for is not None),
    "script": ("records' script", lambda document: document.script is not None),
    "extra": ("records' other keys", lambda document: bool(document.extra)),
    "scores": (
        "scores",
        lambda document: sum(label.score is not None for label in _list_annotations(document)),
    ),
    "span_extra": (
        "spans' other keys",
        lambda document: sum(bool(label.attributes) for label in _list_annotations(document)),
    ),
}


class _Terminal(io.StringIO):
    """Standard output, less the characters of a text that would steer a terminal."""

    def write(self, text: str) -> int:
        return sys.stdout.write(_CONTROL.sub("\ufffd", text))


class Target:
    """A file or folder to write, or standard output if `path` is `None`."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.losses: Counter[str] = Counter()

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """Opens a text stream. A file appears only if the block ends without error."""
        if self.path is None:
            yield _Terminal() if sys.stdout.isatty() else sys.stdout
        else:
            with atomic_write(self.path) as stream:
                yield stream

    def require_path(self, what: str) -> Path:
        """Returns the path, for a format that cannot go to standard output."""
        if self.path is None:
            raise InputError(f"this format is written as {what}; name it with -o")
        return self.path

    def lose(self, what: str, count: int = 1) -> None:
        """Counts something that the format cannot hold. `what` is plural: "empty records"."""
        if count:
            self.losses[what] += count

    def lose_unlabelled(self, document: Document) -> None:
        """Counts an unlabelled record, for a format in which it looks like one without mentions."""
        self.lose(
            "unlabelled records (now labelled as having no mention)", document.entities is None
        )

    def lose_cuts(self, document: Document) -> None:
        """Counts a record with a split token, from which a model could tell where a mention is."""
        self.lose("records' whole tokens (now cut at a mention's edge)", _has_split_token(document))

    def word(self, written: str) -> str:
        """Returns a token or type without white space, for a format that separates them by it."""
        if written and not _SPACE.search(written):
            return written
        self.lose("tokens or types that are empty or hold white space (written with _)")
        return _SPACE.sub("_", written) or "_"

    def with_text(self, document: Document) -> Document:
        """Returns `document` with a text and no blank token, for formats that count characters."""
        if document.segmented is not None:  # Its tokens are no pieces of its text.
            text = document.text or document.segmented
            return raw_document(text, doc_id=document.doc_id, extra=document.extra)
        if document.text is not None and all(map(str.strip, document.tokens)):
            return document
        self.lose("records' original spacing", _has_own_spacing(document))
        tokens = [token if token.strip() else self.word(token) for token in document.tokens]
        return replace(
            document, tokens=tokens, text=" ".join(tokens), offsets=compute_joined_offsets(tokens)
        )

    def watch(self, documents: Iterable[Document], holds: Collection[str]) -> Iterator[Document]:
        """Passes documents on, and counts as lost their parts that are not among `holds`."""
        lost = [part for name, part in PARTS.items() if name not in holds]
        for document in documents:
            for what, count in lost:
                if number := count(document):
                    self.losses[what] += number
            yield document if "halves" in holds else _replace_halves(document)
