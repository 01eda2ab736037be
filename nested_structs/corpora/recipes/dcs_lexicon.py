"""What the DCS knows of each stem, as a vector: the grammar of its uses, and the company it keeps.

A stem is spelled as `plain_member` spells it. A word that is not declined is its own stem.
"""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from nested_structs.corpora.recipes.dcs_conllu import Chapter, Segment
from nested_structs.corpora.recipes.dcs_held_out import HeldOut
from nested_structs.text.sanskrit.scripts import to_slp1
from nested_structs.text.sanskrit.sounds import plain_member, plain_word
from nested_structs.text.sanskrit.stems import possible_stems

logger = logging.getLogger(__name__)

_KINDS = ("NOUN", "ADJ", "VERB", "PRON", "NUM", "ADV", "=Part", "=Gdv", "=Conv", "=Pres")
_GENDERS = ("=Masc", "=Fem", "=Neut")
_CASES = ("=Nom", "=Acc", "=Ins", "=Dat", "=Abl", "=Gen", "=Loc", "=Voc")
_MARKS = (*_KINDS, *_GENDERS, *_CASES, "=Plur", "=Dual", "=Cpd")
_PRESENT_PARTICIPLE = re.compile("(at|A[nR]a)$")
_OTHER_PARTICIPLE = re.compile("([tnRDwQy]a|vat)$")

_MEANING_DIM = 64
_WINDOW = 4
_LEAST_FOR_DECLINED = 2
_LEAST_FOR_MEANING = 3
_LEAST_FOR_UNDECLINED = 8
_LEAST_FOR_CONTEXT = 20
# On so coarse a grid, a number takes about four bits of a compressed archive.
_STEP = 1 / 8

Matrix = NDArray[np.float32]


def select_lines(chapters: Iterable[Chapter], held_out: HeldOut) -> Iterator[list[Segment]]:
    """Yields the lines in SLP1, less those that are held out."""
    slp1 = cache(lambda word: to_slp1([word], "iast")[0])
    in_slp1 = cache(
        lambda segment: segment._replace(form=slp1(segment.form), lemma=slp1(segment.lemma))
    )
    left_out = 0
    for chapter in chapters:
        for line in chapter.lines():
            segments = list(map(in_slp1, line.segments))
            if held_out.covers([segment.form for segment in segments], chapter.work):
                left_out += 1
            else:
                yield segments
    logger.info(f"Left out {left_out:,} lines that are held out.")


def find_stem(segment: Segment) -> str:
    """Returns a segment's stem. The DCS's lemma is that of a nominal, but a participle's root."""
    if segment.pos in ("NOUN", "ADJ", "NUM"):
        return plain_member(segment.lemma)
    if segment.is_member or segment.form in ("a", "an"):
        return plain_member(segment.form)
    if segment.pos == "VERB" and "Case=" in segment.features:
        shape = _PRESENT_PARTICIPLE if "Tense=Pres" in segment.features else _OTHER_PARTICIPLE
        stems = [stem for stem, _ in possible_stems(segment.form) if shape.search(stem)]
        if stems:
            return min(stems, key=len)
    return plain_word(segment.form)


def build_lexicon(lines: Iterable[Sequence[Segment]]) -> tuple[list[str], Matrix]:
    """Returns the stems, commonest first, and a row for each: its grammar, then its meaning."""
    text = _Text(lines)
    counts = np.bincount(text.stems)
    is_declined = np.bincount(text.stems, text.select_marks(*_CASES, "=Cpd").any(1)) > 0
    is_word = np.array([stem.isascii() and stem.isalpha() for stem in text.names])
    wanted = is_word & (counts >= np.where(is_declined, _LEAST_FOR_DECLINED, _LEAST_FOR_UNDECLINED))
    kept = sorted(np.flatnonzero(wanted), key=lambda row: (-counts[row], text.names[row]))
    meanings = _embed_meanings(text, wanted & (counts >= _LEAST_FOR_MEANING))
    table = np.hstack([np.log1p(counts)[:, None] / 5, _describe_grammar(text), meanings])[kept]
    return [text.names[row] for row in kept], (np.round(table / _STEP) * _STEP).astype(np.float32)


class _Text:
    """All the segments in a row, as arrays."""

    def __init__(self, lines: Iterable[Sequence[Segment]]) -> None:
        numbers: dict[Segment, int] = {}
        rows = [[numbers.setdefault(segment, len(numbers)) for segment in line] for line in lines]
        self._segments = np.array([number for row in rows for number in row])
        self._marks = np.array([[m in s.pos + s.features for m in _MARKS] for s in numbers])
        names, stems = np.unique([find_stem(segment) for segment in numbers], return_inverse=True)
        _, lemmas = np.unique([segment.lemma for segment in numbers], return_inverse=True)
        self.names: list[str] = names.tolist()
        self.stems, self.lemmas = stems[self._segments], lemmas[self._segments]
        self.lines = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
        self.is_member = self.select_marks("=Cpd")[:, 0]
        self.follows_member = np.roll(self.is_member, 1)

    def select_marks(self, *names: str) -> NDArray[np.bool_]:
        """Returns which segments have each mark. Shape: (segments, names)."""
        return self._marks[:, [_MARKS.index(name) for name in names]][self._segments]

    def compute_shares(
        self, marks: NDArray[np.bool_], among: NDArray[np.bool_]
    ) -> NDArray[np.float64]:
        """Returns the share of a stem's uses `among` these with each mark: (stems, marks)."""
        stems, size = self.stems[among], len(self.names)
        sums = [np.bincount(stems, column, size) for column in marks[among].T]
        return np.stack(sums, 1) / (np.bincount(stems, minlength=size)[:, None] + 0.5)


def _describe_grammar(text: _Text) -> NDArray[np.float64]:
    everywhere = np.ones_like(text.is_member)
    genders, cases = text.select_marks(*_GENDERS), text.select_marks(*_CASES)
    is_declined = cases.sum(1) > 0
    ends_compound = is_declined & text.follows_member
    stands_alone = is_declined & ~text.follows_member
    own_gender = text.compute_shares(genders, stands_alone)
    # A noun takes another gender at the end of a bahuvrihi.
    is_usual = ((own_gender > 0.1)[text.stems] & genders).any(1, keepdims=True)
    is_changed = text.select_marks("NOUN") & ~is_usual
    kinds = text.select_marks(*_KINDS)
    shares = [
        text.compute_shares(np.c_[kinds, text.is_member, text.follows_member], everywhere),
        own_gender,
        text.compute_shares(np.c_[genders, is_changed], ends_compound),
        text.compute_shares(
            np.roll(np.c_[is_changed & ends_compound[:, None], kinds[:, :3]], -1, 0), text.is_member
        ),
        text.compute_shares(np.c_[cases, text.select_marks("=Plur", "=Dual")], is_declined),
        # The case of the word before tells what a participle or an adjective governs.
        text.compute_shares(np.roll(cases, 1, 0) & ~cases, ~text.is_member & ~text.follows_member)[
            :, 1:7
        ],
    ]
    return np.sqrt(np.hstack(shares))


def _embed_meanings(text: _Text, wanted: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Returns the SVD of positive pointwise mutual information (Levy, Goldberg and Dagan, 2015).

    A stem's contexts are the lemmas near it, and apart from those its neighbours in compounds.
    """
    is_context = np.bincount(text.lemmas) >= _LEAST_FOR_CONTEXT
    shape = (len(text.names), len(is_context))

    def count_pairs(distance: int, where: NDArray[np.bool_]) -> sparse.csr_matrix:
        lemmas = np.roll(text.lemmas, -distance)
        where = where & wanted[text.stems] & is_context[lemmas]
        ones = np.ones(where.sum(), dtype=np.float32)
        return sparse.csr_matrix((ones, (text.stems[where], lemmas[where])), shape)

    near = sum(
        count_pairs(distance, text.lines == np.roll(text.lines, -distance)) / abs(distance) ** 0.5
        for distance in range(-_WINDOW, _WINDOW + 1)
        if distance
    )
    blocks = (near, count_pairs(1, text.is_member), count_pairs(-1, text.follows_member))
    information = sparse.hstack([_compute_ppmi(block) for block in blocks], format="csr")
    lengths = np.sqrt(np.asarray(information.power(2).sum(1))).clip(min=1e-6)
    # Long rows count for more in the SVD, but not for as much more as they are long.
    information = information.multiply(lengths**-0.5).tocsr().astype(np.float32)
    vectors, strengths, _ = randomized_svd(information, _MEANING_DIM, n_iter=5, random_state=0)
    vectors = _normalize_rows(vectors * strengths**0.5)
    vectors = _normalize_rows(vectors - vectors[wanted].mean(0))
    return vectors * wanted[:, None] * 0.3 * _MEANING_DIM**0.5


def _compute_ppmi(counts: sparse.csr_matrix) -> sparse.coo_matrix:
    of_stems, of_contexts = np.asarray(counts.sum(1)).ravel(), np.asarray(counts.sum(0)).ravel()
    smoothed = of_contexts**0.75 / max((of_contexts**0.75).sum(), 1)
    cells = counts.tocoo()
    cells.data = np.log(cells.data / (of_stems[cells.row] * smoothed[cells.col])).clip(min=0)
    cells.eliminate_zeros()
    return cells


def _normalize_rows(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-9)
