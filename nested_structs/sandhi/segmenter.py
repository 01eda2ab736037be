"""A conditional random field over the segments that sandhi allows, in two passes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from allennlp.data import Vocabulary
from allennlp.models import Model
from torch import Tensor

from nested_structs.nn.model import mean
from nested_structs.sandhi.lattice import Edges, Lattice
from nested_structs.sandhi.lexicon import Entries, Lexicon
from nested_structs.sandhi.model import SandhiBatch, SandhiModel, Scores, as_array
from nested_structs.sandhi.paths import Flags, Floats, Graph, Ints
from nested_structs.sandhi.proposer import Proposer
from nested_structs.sandhi.ranker import Candidates, Ranker

# An untrained proposer likes all edges alike, and would hand the ranker ten for each letter.
_MOST_CANDIDATES_A_LETTER = 0.8


@Model.register("sandhi_segmenter")
class Segmenter(SandhiModel):
    """Undoes sandhi. Registered as `sandhi_segmenter`.

    Its lexicon is filled by the trainer's callback `count_segments`.

    # Parameters

    proposer : scores every segment that the rules of sandhi allow.
    ranker : scores those that the proposer keeps.
    beam : a segment is kept if its best reading scores within this much of the word's best.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        proposer: Proposer,
        ranker: Ranker,
        beam: float = 7.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.lexicon = Lexicon()
        self.proposer = proposer
        self.ranker = ranker
        self._beam = beam

    def compute_scores(self, batch: SandhiBatch) -> Scores:
        return self.score_together([self], batch.lattice)

    def score_together(self, models: Sequence["Segmenter"], lattice: Lattice) -> Scores:
        """The models' mean scores, in each pass. So all of them rank the same candidates."""
        known = [(model, model.lexicon.look_up(lattice)) for model in models]
        proposed = mean([model.proposer(lattice, *entries) for model, entries in known])
        weights, rankings = as_array(proposed), []
        for model, entries in known:
            candidates = self._prune(lattice, weights, *entries)
            rankings.append(model.ranker(lattice, candidates, model.lexicon))
        ranked = mean(rankings)
        graph = candidates.graph
        ends_word = graph.target == graph.last[graph.word]
        barred = torch.from_numpy(np.c_[np.zeros_like(ends_word), ends_word]).to(ranked.device)
        twice = graph.select(np.arange(len(ranked)).repeat(2))
        return Scores(proposed, candidates, ranked.masked_fill(barred, -torch.inf).view(-1), twice)

    def _prune(
        self, lattice: Lattice, scores: Floats, forms: Entries, stems: Entries
    ) -> Candidates:
        best, beam = lattice.graph.best(scores), self._beam
        most = int(_MOST_CANDIDATES_A_LETTER * len(lattice.codes))
        if self.training and most < len(scores):
            beam = min(beam, np.partition(best.margins, most)[most])
        kept = np.flatnonzero(best.margins <= beam)
        numbers = np.full(len(scores) + 1, -1)
        numbers[kept] = np.arange(len(kept))
        graph = lattice.graph.select(kept)
        # The last state of a word and the first of the next in its line are neighbours.
        into = graph.source - (graph.source == graph.first[graph.word])
        out_of = graph.target + (graph.target == graph.last[graph.word])
        return Candidates(
            lattice.edges.select(kept),
            graph,
            forms.select(kept),
            stems.select(kept),
            scores[kept],
            best.margins[kept],
            path=numbers[best.edges],
            before=numbers[best.into[into]],
            after=numbers[best.out_of[out_of]],
        )

    def compute_loss(self, scores: Scores, batch: SandhiBatch) -> Tensor:
        """The negative log likelihood, by 100 letters, of the words that each pass can reach."""
        lattice, gold = batch.lattice, batch.gold
        assert gold is not None
        words = lattice.starts.word[gold.edges.start]
        sizes = np.bincount(words, minlength=len(lattice.word_starts))
        is_proposed = _find_positions(lattice.edges, gold.edges) >= 0
        position = _find_positions(scores.candidates.edges, gold.edges)
        is_member = np.r_[gold.is_member, False][position]
        is_ranked = (np.c_[~is_member, is_member] & (position >= 0)[:, None]).reshape(-1)
        first = _compute_log_loss(scores.proposed, lattice.graph, is_proposed, sizes)
        second = _compute_log_loss(scores.ranked, scores.graph, is_ranked, sizes)
        return (first + second) * 100 / len(lattice.codes)


def _find_positions(edges: Edges, path: Edges) -> Ints:
    """Where each edge stands in the path, or -1."""
    steps = np.full(max(edges.start.max(), path.start.max(initial=0)) + 1, -1)
    steps[path.start] = np.arange(len(path.start))
    step = steps[edges.start]
    return np.where(np.r_[path.end, -1][step] == edges.end, step, -1)


def _compute_log_loss(scores: Tensor, graph: Graph, is_gold: Flags, sizes: Ints) -> Tensor:
    """Summed over the words that have all of their `sizes` gold edges in the graph."""
    weights = as_array(scores)
    marginals, log_totals = graph.marginals(weights)
    is_whole = (sizes > 0) & (np.bincount(graph.word[is_gold], minlength=len(sizes)) == sizes)
    counts = is_whole[graph.word]
    loss = log_totals[is_whole].sum() - weights[is_gold & counts].sum()
    # The sums were taken outside torch, but their gradient is known: expected less seen.
    gradient = torch.from_numpy((marginals - is_gold) * counts).to(scores)
    slope = (gradient * scores.nan_to_num(neginf=0.0)).sum()
    return slope - slope.detach() + loss
