"""Batches of sentences that have about as many word pieces."""

from collections.abc import Iterable

from allennlp.data import BatchSampler, Instance
from allennlp.data.fields import TextField
from allennlp.data.samplers import BucketBatchSampler
from allennlp.data.samplers.bucket_batch_sampler import add_noise_to_value


def _padded_length(instance: Instance) -> int:
    """The length of an indexed instance's longest text: in word pieces, where it has them."""
    texts = [field for field in instance.fields.values() if isinstance(field, TextField)]
    return max(length for text in texts for length in text.get_padding_lengths().values())


@BatchSampler.register("piece_bucket")
class PieceBucketSampler(BucketBatchSampler):
    """AllenNLP's `bucket`, but for `sorting_keys`. Registered as `piece_bucket`.

    `bucket` sorts by words, and sentences of as many words differ widely in word pieces, so a
    transformer spends much of its time on padding. This sampler sorts by pieces.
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
        lengths = [_padded_length(instance) for instance in instances]
        noisy = [add_noise_to_value(length, self.padding_noise) for length in lengths]
        order = sorted(range(len(lengths)), key=noisy.__getitem__)
        return order, [[lengths[row]] for row in order]
