"""Counts that are pooled over distributed workers."""

from collections import Counter
from typing import Any

import torch.distributed
from allennlp.common.util import is_distributed
from allennlp.training.metrics import Metric


class PooledCounts(Metric):
    """A metric that is a function of `counts`.

    Workers exchange their counts once, when the metric is read with `reset`. They may therefore
    see different numbers of batches, and different keys.
    """

    def __init__(self) -> None:
        self.counts: Counter[Any] = Counter()

    def pool(self, reset: bool) -> Counter[Any]:
        """With `reset`, the counts of all workers; without it, this worker's counts so far."""
        counts = self.counts
        if not reset:
            return counts
        self.reset()
        if not is_distributed():
            return counts
        everyone: list[Counter[Any]] = [Counter()] * torch.distributed.get_world_size()
        torch.distributed.all_gather_object(everyone, counts)
        return sum(everyone, Counter())

    def reset(self) -> None:
        self.counts = Counter()
