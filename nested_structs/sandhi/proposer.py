"""The segmenter's first pass: a quick score for every edge of the lattice."""

from collections.abc import Sequence

import numpy as np
import torch
from allennlp.common import FromParams
from torch import Tensor

from nested_structs.sandhi.hashing import Hashes, mix_hashes, take_top_bits
from nested_structs.sandhi.lattice import Lattice, Nodes
from nested_structs.sandhi.lexicon import MATCHES, USES, Counts, Entries
from nested_structs.sandhi.lines import CUTS
from nested_structs.sandhi.paths import Ints

# How many letters a feature takes before a node, and after it.
_WINDOWS = ((1, 1), (2, 1), (1, 2), (2, 2), (3, 0), (0, 3), (4, 0), (0, 4))
_WINDOWS_BY_CUT = ((0, 0), (3, 0), (0, 2))
_GRADES, _LENGTHS = 16, 24
_HALF_OCTAVES = np.ceil(2 * np.log2(np.arange(1, 2**20))).astype(np.uint8)
# Every edge has these few weights, and they must grow far, so they take longer steps.
_PACE = 4.0


def hash_node_features(
    lattice: Lattice,
    nodes: Nodes,
    windows: Sequence[tuple[int, int]],
    windows_by_cut: Sequence[tuple[int, int]],
    salt: int,
) -> Hashes:
    """Shape: (nodes, windows). A node's rule, with the letters around it.

    `windows_by_cut` also tell apart the cuts, and whether a space or a hyphen stands at the node.
    """
    rule = mix_hashes(salt, nodes.rule)
    in_setting = mix_hashes(rule, lattice.gaps[nodes.place], lattice.cut_of_word[nodes.word])
    features = [
        mix_hashes(
            kind
            + np.uint64(before)
            + lattice.stretches.between(nodes.place - before, nodes.place + after)
        )
        for kind, group in ((rule, windows), (in_setting, windows_by_cut))
        for before, after in group
    ]
    return np.stack(features, axis=1)


def select_rows(table: Tensor, rows: Ints) -> Tensor:
    """As `table[rows]`, with a gradient that is several times quicker."""
    index = torch.from_numpy(rows.reshape(-1)).to(table.device)
    return table.index_select(0, index).view(*rows.shape, *table.shape[1:])


class Proposer(torch.nn.Module, FromParams):
    """A linear model over the letters around an edge's two nodes, and the grades of its counts.

    # Parameters

    bits : the features of nodes share `2**bits` weights.
    """

    def __init__(self, bits: int = 19) -> None:
        super().__init__()
        self._bits = bits
        self.letters = torch.nn.Parameter(torch.randn(2**bits) / 1000)
        # Shape: (form or stem, the line's cut, the counts' cut, grade)
        self.grades = torch.nn.Parameter(torch.zeros(2, len(CUTS), len(CUTS), _GRADES**2))
        # Shape: (the line's cut, length, whether it starts and ends a word, what is known of it)
        self.shapes = torch.nn.Parameter(torch.zeros(len(CUTS), _LENGTHS, 4, 3))

    def forward(self, lattice: Lattice, forms: Entries, stems: Entries) -> Tensor:
        """Shape: (edges,)"""
        start, end = lattice.edges
        cut = lattice.cut_of_word[lattice.graph.word]
        length = np.minimum(lattice.lengths(lattice.edges), _LENGTHS) - 1
        graph = lattice.graph
        flanks = 2 * (graph.source == graph.first[graph.word]) + (
            graph.target == graph.last[graph.word]
        )
        known = np.where(forms.rows >= 0, 2, stems.rows >= 0)
        shape = np.ravel_multi_index((cut, length, flanks, known), self.shapes.shape)
        lexical = select_rows(self.shapes.view(-1), shape)
        for grades, entries in zip(self.grades, (forms, stems), strict=True):
            found = np.flatnonzero(entries.rows >= 0)
            tables = cut[found, None] * len(CUTS) + np.arange(len(CUTS))
            rows = tables * _GRADES**2 + _grade(entries.counts[found])
            index = torch.from_numpy(found).to(lexical.device)
            lexical = lexical.index_add(0, index, select_rows(grades.view(-1), rows).sum(1))
        starts, ends = (
            self._score(lattice, lattice.starts, 0),
            self._score(lattice, lattice.ends, 1),
        )
        return select_rows(starts, start) + select_rows(ends, end) + _PACE * lexical

    def _score(self, lattice: Lattice, nodes: Nodes, salt: int) -> Tensor:
        features = hash_node_features(lattice, nodes, _WINDOWS, _WINDOWS_BY_CUT, salt)
        return select_rows(self.letters, take_top_bits(features, self._bits)).sum(1)


def _grade(counts: Counts) -> Ints:
    """One number for about how often an entry is used, and how seldom that is when it matches."""
    uses, matches = (
        _HALF_OCTAVES.take(counts[..., column], mode="clip").astype(np.int64)
        for column in (USES, MATCHES)
    )
    often = np.minimum((uses + 1) // 2, _GRADES - 1)
    return often * _GRADES + np.minimum(matches - uses, _GRADES - 1)
