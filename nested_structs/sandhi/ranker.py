"""The segmenter's second pass: the few likely segments, each scored in its sentence."""

from typing import NamedTuple

import numpy as np
import torch
from allennlp.common import FromParams
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from nested_structs.sandhi.hashing import take_top_bits
from nested_structs.sandhi.lattice import Edges, Lattice
from nested_structs.sandhi.lexicon import MATCHES, MEMBERS, USES, Entries, Lexicon
from nested_structs.sandhi.lines import CUTS
from nested_structs.sandhi.paths import Floats, Graph, Ints
from nested_structs.sandhi.proposer import hash_node_features, select_rows

_START_WINDOWS, _END_WINDOWS = ((1, 1), (0, 2), (0, 3)), ((1, 1), (2, 0), (3, 0), (4, 0))
# Five figures for the form and the stem in each cut; the length and the cut.
_OWN_FEATURES = 5 * 2 * len(CUTS) + 2
# Two counts with the neighbour on each side in each cut; the proposer's score and margin.
_CONTEXT_FEATURES = 2 * 2 * len(CUTS) + 3


class Candidates(NamedTuple):
    """The edges that the proposer has kept, and what it has made of them."""

    edges: Edges
    graph: Graph
    forms: Entries
    stems: Entries
    scores: Floats
    margins: Floats
    path: Ints
    """The candidates of the proposer's best reading, in order."""
    before: Ints
    """The candidate that best goes before each, or -1 at the start of a line."""
    after: Ints


class Ranker(nn.Module, FromParams):
    """Corrects the proposer's score of each candidate, as a word and as a member of a compound.

    It sees the candidate, its two likeliest neighbours, and what an LSTM makes of the rest of the
    proposer's best reading. The LSTM takes a step for each segment, and not for each letter.

    # Parameters

    entries : how many of the most used forms and stems have a vector of their own.
    bits : the letters at the edges of segments share `2**bits` vectors.
    embedding_dim : the size of both kinds of vector.
    segment_dim : the size of a segment's representation, and of each direction of the LSTM.
    hidden_dim : the size of the scorer's hidden layer.
    """

    def __init__(
        self,
        entries: int,
        bits: int,
        embedding_dim: int,
        segment_dim: int,
        hidden_dim: int,
    ) -> None:
        super().__init__()
        self._bits = bits
        self.entry_vectors = nn.Parameter(torch.randn(entries + 1, embedding_dim) / 50)
        self.letter_vectors = nn.Parameter(torch.randn(2**bits, embedding_dim) / 50)
        self.segment = nn.Linear(2 * embedding_dim + _OWN_FEATURES, segment_dim)
        self.lstm = nn.LSTM(segment_dim, segment_dim, bidirectional=True)
        self.hidden = nn.Linear(segment_dim + _OWN_FEATURES + _CONTEXT_FEATURES, hidden_dim)
        self.neighbours = nn.Linear(segment_dim, 2 * hidden_dim, bias=False)
        self.left = nn.Linear(segment_dim, hidden_dim, bias=False)
        self.right = nn.Linear(segment_dim, hidden_dim, bias=False)
        self.output = nn.Linear(hidden_dim, 2)

    def forward(self, lattice: Lattice, candidates: Candidates, lexicon: Lexicon) -> Tensor:
        """Shape: (candidates, 2)"""
        own = self._to_tensor(_compute_own_features(lattice, candidates))
        context = self._to_tensor(_compute_context_features(lattice, candidates, lexicon))
        vectors = self._embed(lattice, candidates, lexicon)
        # Shape: (candidates, segment_dim)
        segments = self.segment(torch.cat([vectors, own], 1)).relu()
        as_before, as_after = self.neighbours(segments).chunk(2, dim=1)
        hidden = (
            self.hidden(torch.cat([segments, own, context], 1))
            + _select_or_zero(as_before, candidates.before)
            + _select_or_zero(as_after, candidates.after)
            + self._encode_context(segments, lattice, candidates)
        )
        return self.output(hidden.relu()) + self._to_tensor(candidates.scores)[:, None]

    def _embed(self, lattice: Lattice, candidates: Candidates, lexicon: Lexicon) -> Tensor:
        rows = np.c_[candidates.forms.rows, candidates.stems.rows]
        ranks = np.minimum(lexicon.ranks(rows), len(self.entry_vectors) - 1)
        starts = lattice.starts.select(candidates.edges.start)
        ends = lattice.ends.select(candidates.edges.end)
        letters = np.c_[
            hash_node_features(lattice, starts, _START_WINDOWS, [(0, 0)], 0),
            hash_node_features(lattice, ends, _END_WINDOWS, [(0, 0)], 1),
        ]
        bags = (
            (ranks, self.entry_vectors),
            (take_top_bits(letters, self._bits), self.letter_vectors),
        )
        return torch.cat([select_rows(table, rows).sum(1) for rows, table in bags], 1)

    def _encode_context(self, segments: Tensor, lattice: Lattice, candidates: Candidates) -> Tensor:
        """What the best reading has wholly before each candidate, and wholly after it."""
        graph, path = candidates.graph, candidates.path
        lines = lattice.line_of_word[graph.word]
        forward, backward = self._read(select_rows(segments, path), lines[path]).chunk(2, dim=1)
        before = np.searchsorted(graph.target[path], graph.source, "right") - 1
        after = np.searchsorted(graph.source[path], graph.target)
        line_of_step = np.r_[lines[path], -1]
        before, after = (np.where(line_of_step[n] == lines, n, -1) for n in (before, after))
        return _select_or_zero(self.left(forward), before) + _select_or_zero(
            self.right(backward), after
        )

    def _read(self, steps: Tensor, lines: Ints) -> Tensor:
        """The LSTM's states, for steps that stand line after line without padding."""
        sizes = np.bincount(lines)
        columns = np.arange(len(lines)) - (np.cumsum(sizes) - sizes)[lines]
        order = np.lexsort((lines, -sizes[lines], columns))
        packed = PackedSequence(select_rows(steps, order), torch.from_numpy(np.bincount(columns)))
        return select_rows(self.lstm(packed)[0].data, np.argsort(order))

    def _to_tensor(self, figures: Floats) -> Tensor:
        return torch.from_numpy(figures).to(self.output.weight)


def _select_or_zero(table: Tensor, rows: Ints) -> Tensor:
    return select_rows(nn.functional.pad(table, (0, 0, 1, 0)), rows + 1)


def _compute_own_features(lattice: Lattice, candidates: Candidates) -> Floats:
    counts = np.concatenate([candidates.forms.counts, candidates.stems.counts], axis=1)
    uses, matches, members = (counts[..., n].astype(np.float32) for n in (USES, MATCHES, MEMBERS))
    return np.c_[
        np.log1p(uses) / 4,
        np.log((uses + 0.5) / (matches + 0.5)) / 2,
        uses / (matches + 1),
        members / (uses + 1),
        uses > 0,
        np.log(lattice.lengths(candidates.edges)) / 2,
        lattice.cut_of_word[candidates.graph.word],
    ]


def _compute_context_features(lattice: Lattice, candidates: Candidates, lexicon: Lexicon) -> Floats:
    own, forms = np.arange(len(candidates.scores)), candidates.forms.keys
    pairs = [
        lexicon.together(forms[left], keys[right], lattice, candidates.graph.word)
        * (np.minimum(left, right) >= 0)[:, None]
        for left, right in ((candidates.before, own), (own, candidates.after))
        for keys in (forms, candidates.stems.keys)
    ]
    margins = candidates.margins
    return np.c_[
        np.log1p(np.hstack(pairs)) / 2, candidates.scores / 5, margins / 4, np.exp(-margins)
    ]
