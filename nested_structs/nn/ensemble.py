"""Several trained models as one. Each reads the text with its own indexers and vocabulary."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count, takewhile
from pathlib import Path
from typing import Any, Optional, Union

from allennlp.common import Lazy
from allennlp.data import Batch, Field, Instance, Vocabulary
from allennlp.models import Model
from torch import nn

from nested_structs.errors import InputError
from nested_structs.nn.batching import measure_padded_length
from nested_structs.structures import Span

Inputs = dict[str, Any]
"""A member's arguments for one batch."""


@Vocabulary.register("ensemble")
class EnsembleVocabulary(Vocabulary):
    """The members' vocabularies, in numbered folders. Registered as `ensemble`.

    Its own namespaces are the unions of their labels.
    """

    def __init__(self, members: Sequence[Vocabulary]) -> None:
        super().__init__()
        self.members = members
        for member in members:
            for namespace in member.get_namespaces():
                if namespace.endswith(("_tags", "_labels")):
                    labels = member.get_index_to_token_vocabulary(namespace).values()
                    self.add_tokens_to_namespace(list(labels), namespace)

    @classmethod
    def from_files(cls, directory: Union[str, os.PathLike], *tokens: Any) -> "EnsembleVocabulary":
        folders = takewhile(Path.is_dir, (Path(directory, str(number)) for number in count()))
        return cls([Vocabulary.from_files(folder, *tokens) for folder in folders])

    def save_to_files(self, directory: str) -> None:
        for number, member in enumerate(self.members):
            member.save_to_files(str(Path(directory, str(number))))

    def extend_from_instances(self, instances: Iterable[Instance]) -> None:
        raise InputError("the vocabulary of an ensemble cannot be extended")


class MembersField(Field[list[Instance]]):
    """A sentence of `words` as each member's instance. A batch of them is each one's `Inputs`."""

    __slots__ = ("_words", "instances")

    def __init__(self, instances: list[Instance], words: int) -> None:
        self.instances = instances
        self._words = words

    def index(self, vocab: EnsembleVocabulary) -> None:
        for instance, own in zip(self.instances, vocab.members, strict=True):
            instance.index_fields(own)

    def get_padding_lengths(self) -> dict[str, int]:
        fields = (field for instance in self.instances for field in instance.values())
        return {"longest": max(map(measure_padded_length, fields))}

    def as_tensor(self, padding_lengths: dict[str, int]) -> list[Instance]:
        return self.instances

    def batch_tensors(self, tensor_list: list[list[Instance]]) -> list[Inputs]:
        return [Batch(column).as_tensor_dict() for column in zip(*tensor_list, strict=True)]

    def human_readable_repr(self) -> list[Any]:
        return [instance.human_readable_dict() for instance in self.instances]

    def __len__(self) -> int:
        return self._words


class Ensemble(Model):
    """What a task's base class needs besides to be an ensemble. It only predicts, with no loss."""

    members: Any
    averages_scores: bool
    """Whether the members' mean scores are decoded, or each decodes its own and they vote."""

    def build_members(self, members: Sequence[Lazy[Model]], average_scores: bool = True) -> None:
        pairs = zip(members, self.vocab.members, strict=True)
        self.members = nn.ModuleList(member.construct(vocab=own) for member, own in pairs)
        self.averages_scores = average_scores and self.members[0].can_average(self.members)

    def extend_embedder_vocab(self, embedding_sources_mapping: Optional[dict] = None) -> None:
        for member in self.members:
            member.extend_embedder_vocab()

    def decode_together(
        self, inputs: Sequence[Inputs], batch: Any, vote: Callable[[Sequence[Any]], Any]
    ) -> list[Any]:
        """`vote` makes one answer of what each member found in one sentence or compound."""
        pairs = zip(self.members, inputs, strict=True)
        read = [(member, member.read_batch(**own)) for member, own in pairs]
        if self.averages_scores:
            first, scores = self.members[0], [member.compute_scores(own) for member, own in read]
            return first.decode_scores(first.average(scores), batch)
        found = [member.decode_scores(member.compute_scores(own), own) for member, own in read]
        return list(map(vote, zip(*found, strict=True)))


def sum_scores(found: Iterable[Iterable[Span]]) -> dict[Span, float]:
    """Each span's scores, summed over the members that found it. One with no score counts 1."""
    totals: dict[Span, float] = defaultdict(float)
    for spans in found:
        for span in dict.fromkeys(spans):
            totals[span] += 1.0 if span.score is None else span.score
    return totals
