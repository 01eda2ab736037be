"""What counting the training text tells of forms, of stems, and of neighbouring segments."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, Optional

import numpy as np
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import is_distributed, lazy_groups_of
from allennlp.training import GradientDescentTrainer, TrainerCallback
from numpy.typing import NDArray

from nested_structs.sandhi.hashing import Hashes, mix_hashes, take_top_bits
from nested_structs.sandhi.lattice import Edges, Lattice
from nested_structs.sandhi.lines import CUTS
from nested_structs.sandhi.paths import Ints

logger = logging.getLogger(__name__)

FOLDS = 16
USES, MATCHES, MEMBERS = range(3)
"""How often an entry is a right segment; how often the letters allow it; and how often it is a
member of a compound."""

Counts = NDArray[np.int32]

_FILTER_BITS, _BUCKET_BITS = 23, 19
_LEAST_PAIRS = 2
_LINES_AT_ONCE = 256


class Table(torch.nn.Module):
    """Counts by hashed key. Its state is one tensor of bytes, laid out to compress well."""

    def __init__(self, key_bits: int, columns: int) -> None:
        super().__init__()
        self._key_bits, self._columns = key_bits, columns
        self._fill(np.zeros(0, np.int64), 1)

    def __len__(self) -> int:
        return len(self._keys) - 1

    @property
    def totals(self) -> Counts:
        return self._counts[-1]

    def start_counting(self, hashes: Hashes, least: int = 1) -> None:
        """Empties the table, and gives a row to each hash that comes at least so often."""
        keys, times = np.unique(take_top_bits(hashes, self._key_bits), return_counts=True)
        self._fill(keys[times >= least], FOLDS + 1)

    def add(self, rows: Ints, folds: Ints, columns: Ints) -> None:
        places = np.ravel_multi_index((folds, rows, columns), self._counts.shape, mode="wrap")
        np.add.at(self._counts.reshape(-1), places[rows >= 0], np.int32(1))

    def finish_counting(self) -> None:
        """From now on a fold has the counts of all the other folds."""
        self._counts[-1] = self._counts[:-1].sum(0)
        np.subtract(self._counts[-1], self._counts[:-1], out=self._counts[:-1])

    def rows(self, hashes: Hashes) -> Ints:
        """-1, which is a row of zeros, for a hash that is not there."""
        bits = take_top_bits(hashes, _FILTER_BITS)
        likely = np.flatnonzero(self._filter[bits >> 3] >> (bits.astype(np.uint8) & 7) & 1)
        keys = take_top_bits(hashes[likely], self._key_bits)
        # A binary search would miss the cache at each step, and a bucket has only a few keys.
        found = self._buckets[keys >> (self._key_bits - _BUCKET_BITS)]
        behind = np.flatnonzero(self._keys[found] < keys)
        while len(behind):
            found[behind] += 1
            behind = behind[self._keys[found[behind]] < keys[behind]]
        rows = np.full(len(hashes), -1)
        rows[likely] = np.where(self._keys[found] == keys, found, -1)
        return rows

    def counts(self, rows: Ints, folds: Optional[Ints]) -> Counts:
        """Shape: (rows, columns). With `folds`, each row's fold is left out of its counts."""
        if folds is None or len(self._counts) == 1:
            return self.totals.take(rows, axis=0)
        # Row -1 of a fold is the last of the fold before, and so it too has only zeros.
        return self._counts.reshape(-1, self._columns).take(folds * len(self._keys) + rows, axis=0)

    def get_extra_state(self) -> torch.Tensor:
        numbers = np.c_[np.diff(self._keys, prepend=0), self.totals][:-1].astype("<i8")
        planes = numbers.T.copy().view(np.uint8).reshape(1 + self._columns, -1, 8)
        used = (int(numbers.max(initial=1)).bit_length() + 7) // 8
        return torch.from_numpy(planes[:, :, :used].transpose(2, 0, 1).copy())

    def set_extra_state(self, state: torch.Tensor) -> None:
        planes = state.cpu().numpy()
        keys = np.cumsum(_join_bytes(planes[:, 0], np.int64))
        counts = _join_bytes(planes[:4, 1:], np.int32).T
        # Training reloads its own weights, and must not lose the folds when it does.
        if not (np.array_equal(keys, self._keys[:-1]) and np.array_equal(counts, self.totals[:-1])):
            self._fill(keys, 1)
            self.totals[:-1] = counts

    def _fill(self, keys: Ints, slabs: int) -> None:
        end = 2**self._key_bits
        self._keys = np.r_[keys, end].astype(np.min_scalar_type(-2 * end), copy=False)
        self._counts = np.zeros((slabs, len(self._keys), self._columns), np.int32)
        is_used = np.zeros(2**_FILTER_BITS, bool)
        is_used[keys >> (self._key_bits - _FILTER_BITS)] = True
        self._filter = np.packbits(is_used, bitorder="little")
        sizes = np.bincount(keys >> (self._key_bits - _BUCKET_BITS), minlength=2**_BUCKET_BITS)
        self._buckets = (np.cumsum(sizes) - sizes).astype(np.int32)
        self.ranks: Optional[Ints] = None


def _join_bytes(planes: NDArray[np.uint8], dtype: type) -> NDArray[Any]:
    """Returns the numbers whose bytes these are, the lowest first."""
    numbers: NDArray[Any] = np.zeros(planes.shape[1:], dtype)
    for plane in planes[::-1]:
        numbers <<= 8
        numbers += plane
    return numbers


class Entries(NamedTuple):
    """What the lexicon knows of some edges' forms, or of their stems."""

    keys: Hashes
    rows: Ints
    counts: Counts
    """Shape: (edges, cuts, 3)"""

    def select(self, edges: Ints) -> "Entries":
        return Entries(self.keys[edges], self.rows[edges], self.counts[edges])


class Lexicon(torch.nn.Module):
    """Counts for each cut. In training, a line is shown only the counts of the other folds.

    A model that saw counts which include the line itself would learn that they are never wrong.
    """

    def __init__(self) -> None:
        super().__init__()
        self.entries = Table(key_bits=40, columns=3 * len(CUTS))
        self.pairs = Table(key_bits=30, columns=len(CUTS))

    def look_up(self, lattice: Lattice) -> tuple[Entries, Entries]:
        """The forms and the stems of the lattice's edges."""
        folds = self._folds(lattice, lattice.graph.word)
        forms, stems = (self._look_up_entries(keys, folds) for keys in lattice.keys(lattice.edges))
        return forms, stems

    def _look_up_entries(self, keys: Hashes, folds: Optional[Ints]) -> Entries:
        rows = self.entries.rows(keys)
        counts = self.entries.counts(rows, folds).reshape(len(rows), len(CUTS), 3)
        if folds is not None:  # Had the fold not been counted, these would have no row.
            unseen = np.flatnonzero((rows >= 0) & (counts[:, 0, USES] + counts[:, 1, USES] == 0))
            counts[unseen], rows[unseen] = 0, -1
        return Entries(keys, rows, counts)

    def ranks(self, rows: Ints) -> Ints:
        """0 for the most used entry, 1 for the next, and so on. An unknown one comes last."""
        if self.entries.ranks is None:
            uses = self.entries.totals[:, USES::3].sum(1)
            self.entries.ranks = np.argsort(np.argsort(-uses, kind="stable"))
        return self.entries.ranks[rows]

    def together(self, left: Hashes, right: Hashes, lattice: Lattice, words: Ints) -> Counts:
        """Shape: (pairs, cuts). How often a form is followed by a form, or by a stem."""
        counts = self.pairs.counts(
            self.pairs.rows(mix_hashes(left, right)), self._folds(lattice, words)
        )
        return counts * (counts.sum(1, keepdims=True) >= _LEAST_PAIRS)

    def _folds(self, lattice: Lattice, words: Ints) -> Optional[Ints]:
        return _folds(lattice, words) if self.training else None

    def count(self, lattices: Callable[[], Iterable[Lattice]]) -> None:
        """Replaces all counts with those of lines with gold, which are read twice."""
        keys: list[Hashes] = []
        pairs: list[Hashes] = []
        for lattice in lattices():
            assert lattice.gold is not None
            keys += lattice.keys(lattice.gold.edges)
            pairs += [hashes for hashes, _ in _hash_pairs(lattice, lattice.gold.edges)]
        self.entries.start_counting(np.concatenate(keys))
        self.pairs.start_counting(np.concatenate(pairs), _LEAST_PAIRS)
        for lattice in lattices():
            self._add(lattice)
        self.entries.finish_counting()
        self.pairs.finish_counting()

    def _add(self, lattice: Lattice) -> None:
        def add(rows: Ints, starts: Ints, column: int) -> None:
            words = lattice.starts.word[starts]
            self.entries.add(rows, _folds(lattice, words), 3 * lattice.cut_of_word[words] + column)

        assert lattice.gold is not None
        gold, is_member = lattice.gold
        for rows in map(self.entries.rows, lattice.keys(gold)):
            add(rows, gold.start, USES)
            add(rows[is_member], gold.start[is_member], MEMBERS)
        for rows in map(self.entries.rows, lattice.keys(lattice.edges)):
            # Several edges from one start may have one stem, which matches there only once.
            matches = np.sort((lattice.edges.start << 32 | rows)[rows >= 0])
            matches = matches[np.diff(matches, prepend=-1) > 0]
            add(matches & (2**32 - 1), matches >> 32, MATCHES)
        for hashes, words in _hash_pairs(lattice, gold):
            self.pairs.add(
                self.pairs.rows(hashes), _folds(lattice, words), lattice.cut_of_word[words]
            )


def _folds(lattice: Lattice, words: Ints) -> Ints:
    return np.array([line.fold % FOLDS for line in lattice.lines])[lattice.line_of_word][words]


def _hash_pairs(lattice: Lattice, path: Edges) -> list[tuple[Hashes, Ints]]:
    """Each form with the next form, and with the next stem; and the words that they start in.

    Within a word, the pair with the stem counts twice, and so is kept though it is seen once.
    """
    words = lattice.starts.word[path.start]
    in_line = np.flatnonzero(np.diff(lattice.line_of_word[words]) == 0)
    in_word = np.flatnonzero(np.diff(words) == 0)
    forms, stems = lattice.keys(path)
    return [
        (mix_hashes(forms[left], keys[left + 1]), words[left])
        for left, keys in ((in_line, forms), (in_line, stems), (in_word, stems))
    ]


@TrainerCallback.register("count_segments")
class CountSegments(TrainerCallback):
    """Counts the segments of the training data. Registered as `count_segments`."""

    def on_start(self, trainer: GradientDescentTrainer, *args: Any, **kwargs: Any) -> None:
        super().on_start(trainer, *args, **kwargs)
        if is_distributed():
            raise ConfigurationError("The segmenter trains in one process: remove `distributed`.")

        def lattices() -> Iterator[Lattice]:
            lines = (instance["lines"].line for instance in trainer.data_loader.iter_instances())
            return map(Lattice, lazy_groups_of((x for x in lines if x.gold), _LINES_AT_ONCE))

        lexicon = trainer.model.lexicon
        logger.info("Counting the segments of the training data.")
        lexicon.count(lattices)
        logger.info(
            f"Found {len(lexicon.entries):,} forms and stems, {len(lexicon.pairs):,} pairs."
        )
