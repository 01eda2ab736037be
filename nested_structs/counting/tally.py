"""Sums occurrences up in a temporary SQLite database, which spills to disk as it grows.

So the records of one document may come in any order, and neither the documents nor the pairs of
items take up memory. Groups and items are numbers here.
"""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NamedTuple

from nested_structs.errors import InputError

MAX_ITEMS_TO_PAIR = 5_000
"""The most items that one document or sentence may have, if pairs are counted."""

_STEPS_BETWEEN_SIGNALS = 1_000_000
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE records (digest PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE members (part, document, PRIMARY KEY (part, document)) WITHOUT ROWID;
CREATE TABLE occurrences (part, document, sentence, item, mentions);
CREATE TABLE items (item INTEGER PRIMARY KEY, rank, type, side);
CREATE TABLE parts (part INTEGER PRIMARY KEY, rank);
CREATE TABLE sums (part, first, second, documents, sentences, mentions);
"""
_SUM_ITEMS = """
INSERT INTO sums SELECT part, item, item, COUNT(DISTINCT document), 0, SUM(mentions)
FROM occurrences GROUP BY part, item
"""
_MERGE_PLACES = """
CREATE TABLE places (
    part, document, sentence, rank, side, item, mentions,
    PRIMARY KEY (part, document, sentence, rank)
) WITHOUT ROWID;
INSERT INTO places SELECT part, document, sentence, rank, side, item, SUM(mentions)
FROM occurrences JOIN items USING (item) GROUP BY part, document, sentence, rank;
"""
_LARGEST_PLACE = """
SELECT MAX(size) FROM (SELECT COUNT(*) AS size FROM places GROUP BY part, document, sentence)
"""
_SUM_PAIRS = """
INSERT INTO sums
SELECT a.part, a.item, b.item, COUNT(DISTINCT a.document), COUNT(*), SUM(a.mentions * b.mentions)
FROM places AS a JOIN places AS b USING (part, document, sentence)
WHERE a.rank < b.rank AND (a.side IS NULL OR a.side != b.side)
GROUP BY a.part, a.item, b.item
"""
_LIST_SUMS = """
SELECT sums.* FROM sums JOIN parts USING (part)
JOIN items AS a ON a.item = first JOIN items AS b ON b.item = second
WHERE (first != second) = ? ORDER BY parts.rank, {}, a.rank, b.rank
"""
_LIST_DOCUMENTS = """
SELECT document FROM occurrences WHERE part = ? AND item = ? GROUP BY document ORDER BY MIN(rowid)
"""

DocumentKey = str | int
"""A `doc_id`, or the number of a record that has none."""


class Sum(NamedTuple):
    """The counts of two items in one group. For one item alone, `first` is `second`."""

    group: int
    first: int
    second: int
    documents: int
    sentences: int
    mentions: int


class Tally:
    """Takes occurrences; then `finish` sums them up, and `list_sums` gives the result."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(_SCHEMA)

    def is_repeat(self, doc_id: str, text: str) -> bool:
        """Notes a record, and returns whether it has been noted before."""
        written = f"{doc_id}\0{text}".encode(errors="surrogatepass")
        digest = hashlib.blake2b(written, digest_size=16).digest()
        insertion = self._database.execute("INSERT OR IGNORE INTO records VALUES (?)", [digest])
        return insertion.rowcount == 0

    def add_members(self, members: Iterable[tuple[int, DocumentKey]]) -> None:
        """Notes that groups have documents, whether or not anything occurs in them."""
        self._database.executemany("INSERT OR IGNORE INTO members VALUES (?, ?)", members)

    def add_occurrences(self, rows: Iterable[tuple[int, DocumentKey, int, int, int]]) -> None:
        """Adds rows of a group, a document, a sentence or else 0, an item, and its mentions."""
        self._database.executemany("INSERT INTO occurrences VALUES (?, ?, ?, ?, ?)", rows)

    def measure_groups(self) -> dict[int, int]:
        """Returns each group's number of documents."""
        return dict(self._database.execute("SELECT part, COUNT(*) FROM members GROUP BY part"))

    def finish(
        self, groups: Sequence[int], items: Iterable[tuple[int, int, int | None]], pairs: bool
    ) -> None:
        """Sums up the items, and their `pairs` if those are wanted.

        `groups` and `items` are in the order in which they are listed. An item comes with the
        rank of its type, and with any side that it is on: two of one side make no pair.
        """
        execute, insert = self._database.execute, self._database.executemany
        insert("INSERT INTO parts (rank, part) VALUES (?, ?)", enumerate(groups))
        ranked = ((item, rank, kind, side) for rank, (item, kind, side) in enumerate(items))
        insert("INSERT INTO items VALUES (?, ?, ?, ?)", ranked)
        execute(_SUM_ITEMS)
        if pairs:
            self._database.executescript(_MERGE_PLACES)
            if (size := execute(_LARGEST_PLACE).fetchone()[0] or 0) > MAX_ITEMS_TO_PAIR:
                raise InputError(
                    f"one document has {size:,} items to pair, and the limit is "
                    f"{MAX_ITEMS_TO_PAIR:,}; give --within sentence, or fewer types"
                )
            execute(_SUM_PAIRS)

    def list_sums(self, pairs: bool, by_mentions: bool = False) -> Iterator[Sum]:
        """Yields each group's sums: most documents first, or type by type and `by_mentions`."""
        order = "a.type, b.type, mentions DESC" if by_mentions else "documents DESC, mentions DESC"
        return map(Sum._make, self._database.execute(_LIST_SUMS.format(order), [pairs]))

    def list_documents(self, group: int, item: int) -> list[DocumentKey]:
        """Returns the documents of a group that have an item, in the order of the input."""
        self._database.execute("CREATE INDEX IF NOT EXISTS by_item ON occurrences (part, item)")
        return [document for (document,) in self._database.execute(_LIST_DOCUMENTS, [group, item])]


@contextmanager
def open_tally() -> Iterator[Tally]:
    """Gives an empty tally, whose file is gone when the block ends."""
    with closing(sqlite3.connect("")) as database:
        # Python handles a signal only while it runs, and SQLite then ends the query.
        database.set_progress_handler(lambda: None, _STEPS_BETWEEN_SIGNALS)
        try:
            yield Tally(database)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from None
            raise InputError(f"counting needs room in the folder TMPDIR: {error}") from None
