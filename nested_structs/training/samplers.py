"""Batch samplers: by word pieces, and weighted by the types for which a record is complete."""

import math
import random
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby, pairwise
from typing import Any, Optional

from allennlp.common.checks import ConfigurationError
from allennlp.data import BatchSampler, Field, Instance
from allennlp.data.fields import TextField
from allennlp.data.samplers import BucketBatchSampler
from allennlp.data.samplers.bucket_batch_sampler import add_noise_to_value
from more_itertools import ilen

from nested_structs.nn.batching import measure_padded_length
from nested_structs.nn.ensemble import MembersField


@BatchSampler.register("piece_bucket")
class PieceBucketSampler(BucketBatchSampler):
    """AllenNLP's `bucket` without `sorting_keys`. Registered as `piece_bucket`.

    `bucket` sorts by words, and sentences of as many words differ widely in word pieces, so a
    transformer spends much of its time on padding. This sampler sorts by pieces, and keeps the
    sentences of a passage together. Its parameters are those of `bucket`.
    """

    def __init__(
        self,
        batch_size: int,
        padding_noise: float = 0.1,
        drop_last: bool = False,
        shuffle: bool = True,
    ) -> None:
        super().__init__(batch_size, [], padding_noise, drop_last, shuffle)

    def _argsort_by_padding(
        self, instances: Iterable[Instance]
    ) -> tuple[list[int], list[list[int]]]:
        lengths: list[int] = []
        noisy: list[float] = []
        for text, neighbours in groupby(map(_find_longest_text, instances)):
            size, length = ilen(neighbours), measure_padded_length(text)
            lengths += [length] * size
            noisy += [add_noise_to_value(length, self.padding_noise)] * size
        order = sorted(range(len(lengths)), key=noisy.__getitem__)
        return order, [[lengths[row]] for row in order]


def _find_longest_text(instance: Instance) -> Field:
    texts = [field for field in instance.values() if isinstance(field, TextField | MembersField)]
    return max(texts, key=measure_padded_length)


@BatchSampler.register("type_weighted_bucket")
class TypeWeightedSampler(BucketBatchSampler):
    """AllenNLP's `bucket` over a fresh sample each epoch. Registered as `type_weighted_bucket`.

    # Parameters

    weights : a number for each entity type. On average an epoch draws a sentence as many times as
        the sum over the types that it is complete for. A record's own `sampling_weight` takes the
        place of that sum.

    The other parameters are those of `bucket`.
    """

    def __init__(self, weights: Optional[dict[str, float]] = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if weights is not None and min(weights.values(), default=-1) < 0:
            raise ConfigurationError("`weights` needs a number of at least 0 for each type.")
        self._weights = weights

    def get_batch_indices(self, instances: Sequence[Instance]) -> Iterable[list[int]]:
        ends = list(accumulate(map(self._weigh, instances), initial=0.0))
        size = math.ceil(ends[-1])
        # Evenly spaced draws from a random start: each count is within 1 of its mean.
        start = random.random()
        counts = [min(math.floor(end / ends[-1] * size + start), size) for end in ends]
        rows = [row for row, (a, b) in enumerate(pairwise(counts)) for _ in range(b - a)]
        for batch in super().get_batch_indices([instances[row] for row in rows]):
            yield [rows[place] for place in batch]

    def get_num_batches(self, instances: Sequence[Instance]) -> int:
        *_, total = accumulate(map(self._weigh, instances), initial=0.0)
        return super().get_num_batches(range(math.ceil(total)))

    def _weigh(self, instance: Instance) -> float:
        gold = instance["gold"].metadata
        own, types = gold.sampling_weight, gold.complete_for
        if own is not None or self._weights is None:
            if not isinstance(own, int | float) or not 0 <= own < math.inf:
                raise ConfigurationError(
                    f"A record's `sampling_weight` is {own!r}. Give it a number of at least 0, or "
                    "leave it out and give the sampler `weights`."
                )
            return own
        if types is not None and (unknown := set(types) - self._weights.keys()):
            raise ConfigurationError(f"The sampler's `weights` lack the type {min(unknown)!r}.")
        return sum(
            weight for name, weight in self._weights.items() if types is None or name in types
        )
