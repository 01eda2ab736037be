"""Tags a corpus's records and writes its files, a record at a time."""

import json
import logging
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tqdm import tqdm

from nested_structs.corpora.recipe import Splits
from nested_structs.files import atomic_write
from nested_structs.structures import Document, Notice
from nested_structs.structures.records import to_record
from nested_structs.text.pos import Tagger

logger = logging.getLogger(__name__)

_TOKEN_KEYS = ("tokens", "given_tokens", "offsets")
_MENTION_LISTS = ("entities", "discontinuous")


@dataclass
class Contents:
    """What one file was given. Its text says the sizes."""

    sizes: Counter[str] = field(default_factory=lambda: Counter(record=0))
    notices: list[Notice] = field(default_factory=list)

    def add(self, document: Document) -> None:
        self.sizes["record"] += 1
        if document.compounds is not None:
            self.sizes["compound"] += len(document.compounds)
        if document.entities is not None:
            self.sizes["mention"] += len(document.mentions)
        self.notices += document.notices

    def __str__(self) -> str:
        return ", ".join(
            f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
            for noun, count in self.sizes.items()
        )


def write_splits(splits: Splits, folder: Path, tagger: Tagger | None) -> dict[Path, Contents]:
    """Writes every split, or none: files of two preparations never stand side by side."""
    written = {}
    with ExitStack() as drafts:
        for name, documents in splits.items():
            path = folder / f"{name}.jsonl"
            file = drafts.enter_context(atomic_write(path))
            written[path] = Contents()
            for document in tqdm(documents, name, unit=" records", leave=False, disable=None):
                if tagger and _keeps_tokens(document):
                    document.pos = tagger(document.tokens)
                file.write(json.dumps(_make_record(document), ensure_ascii=False) + "\n")
                written[path].add(document)
    return written


def write_notices(written: dict[Path, Contents], path: Path) -> None:
    """Lists what reading found or fixed, which the prepared files no longer show."""
    notices = [notice for contents in written.values() for notice in contents.notices]
    if not notices:
        path.unlink(missing_ok=True)
        return
    with atomic_write(path) as file:
        file.writelines(
            f"{notice.location}: {notice.kind}: {notice.message}\n" for notice in notices
        )
    kinds = Counter(notice.kind for notice in notices)
    counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.items())
    logger.warning(f"Found in the corpus: {counts}. {path} gives the place of each.")


def _keeps_tokens(document: Document) -> bool:
    """Returns whether to write the tokens. Ours are needed only if another key counts them."""
    counters = (document.sentences, document.compounds, document.pos)
    return document.given_tokens or any(counter is not None for counter in counters)


def _make_record(document: Document) -> dict[str, Any]:
    """Returns a document's record. Without tokens, its mentions are placed by characters alone."""
    record = to_record(document)
    # Our keys have other names in a record where the user has the same ones.
    if _keeps_tokens(document) or document.extra.keys() & {*_TOKEN_KEYS, *_MENTION_LISTS}:
        return record
    for key in _TOKEN_KEYS:
        record.pop(key, None)
    for mention in (mention for key in _MENTION_LISTS for mention in record.get(key, ())):
        del mention["start"], mention["end"]
        if "char_pieces" in mention:
            del mention["pieces"]
    return record
