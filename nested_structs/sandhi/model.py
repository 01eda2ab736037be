"""What segmenters share: the batch, decoding and the metric; and several segmenters as one."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Optional

import numpy as np
from allennlp.common import Lazy
from allennlp.data import Vocabulary
from allennlp.models import Model
from allennlp.training.metrics import Metric
from torch import Tensor

from nested_structs.nn.counts import PooledCounts
from nested_structs.nn.ensemble import Ensemble
from nested_structs.nn.model import StructuredModel
from nested_structs.sandhi.lattice import GoldSegments, Lattice
from nested_structs.sandhi.lines import Line, Reading, parse_segments
from nested_structs.sandhi.paths import Floats, Graph
from nested_structs.sandhi.ranker import Candidates
from nested_structs.scoring.segments import count_segments, plain_segments, segment_scores


@Metric.register("nested_sandhi_scores")
class SegmentScores(PooledCounts):
    """Registered as `nested_sandhi_scores`. Spellings of one pausal form are alike.

    `lines` is the share of lines whose sequence of segments is wholly right, and `lines_strict`
    the share that also has every hyphen right. `precision`, `recall` and `f1` are over segments,
    in whatever order they stand in their line.
    """

    def __call__(self, words: Sequence[Reading], line: Line) -> None:
        """Counts one line."""
        found = [(segment.form, segment.is_member) for word in words for segment in word.segments]
        last = -1
        for word, gap in zip(words, [c for c in line.text if c in " -"], strict=False):
            last += len(word.segments)
            found[last] = found[last][0], gap == "-"
        sides = parse_segments(line.segmented or ""), found
        gold, predicted = (plain_segments(side, stems=line.cut == "nectis") for side in sides)
        self.counts.update(count_segments(gold, predicted))

    def get_metric(self, reset: bool = False) -> dict[str, float]:
        return segment_scores(self.pool(reset))


class SandhiBatch(NamedTuple):
    """Some lines with every segment that sandhi allows, and how many readings a word is to get."""

    lattice: Lattice
    k_best: int

    @property
    def gold(self) -> Optional[GoldSegments]:
        return self.lattice.gold


class Scores(NamedTuple):
    proposed: Tensor
    """Shape: (edges,)"""
    candidates: Candidates
    ranked: Tensor
    """Shape: (2 * candidates,). Each candidate as a word, and then as a member of a compound."""
    graph: Graph
    """Has an edge for each score in `ranked`."""


class SandhiModel(StructuredModel[SandhiBatch, Scores]):
    """A model that finds the best paths through its scored segments: each line's `readings`."""

    default_predictor = "nested_sandhi"

    def __init__(self, vocab: Vocabulary, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self._metric = SegmentScores()

    def read_batch(self, lines: list[Line], k_best: int = 1) -> SandhiBatch:
        return SandhiBatch(Lattice(lines), k_best)

    def decode_scores(self, scores: Scores, batch: SandhiBatch) -> list[list[list[Reading]]]:
        """For each line, and each of its printed words, up to `k_best` readings, the best first."""
        lattice, k_best = batch
        graph, weights = scores.graph, as_array(scores.ranked)
        if k_best == 1:
            edges = graph.best(weights).edges
            sizes = np.bincount(graph.word[edges])
        else:
            paths = [path for paths in graph.k_best(weights, k_best) for path in paths]
            edges, sizes = np.concatenate(paths), np.array(list(map(len, paths)))
        starts = np.cumsum(sizes) - sizes
        words = graph.word[edges[starts]]
        log_odds = np.add.reduceat(weights[edges], starts) - graph.log_totals(weights)[words]
        segments = lattice.segments(scores.candidates.edges.select(edges // 2), edges % 2 == 1)

        by_word: list[list[Reading]] = [[] for _ in graph.first]
        for word, start, size, probability in zip(
            words.tolist(), starts.tolist(), sizes.tolist(), np.exp(log_odds).tolist(), strict=True
        ):
            by_word[word].append(Reading(segments[start : start + size], min(probability, 1.0)))
        by_line: list[list[list[Reading]]] = [[] for _ in lattice.lines]
        for line, readings in zip(lattice.line_of_word.tolist(), by_word, strict=True):
            by_line[line].append(readings)
        return by_line

    def report(
        self, found: list[list[list[Reading]]], scores: Scores, batch: SandhiBatch
    ) -> dict[str, Any]:
        for line, words in zip(batch.lattice.lines, found, strict=True):
            if line.segmented is not None:
                self._metric([readings[0] for readings in words], line)
        return {"readings": found}

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        return {} if self.training else self._metric.get_metric(reset)


def as_array(scores: Tensor) -> Floats:
    return scores.detach().cpu().double().numpy()


@Model.register("sandhi_ensemble")
class SandhiEnsemble(SandhiModel, Ensemble):
    """Averages both passes, with the first member's beam. Registered as `sandhi_ensemble`."""

    def __init__(self, vocab: Vocabulary, members: list[Lazy[Model]], **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self.build_members(members)

    def forward(self, *fields: Any, **named_fields: Any) -> dict[str, Any]:
        batch = self.read_batch(*fields, **named_fields)
        scores = self.members[0].score_together(self.members, batch.lattice)
        return self.report(self.decode_scores(scores, batch), scores, batch)
