"""Several models of entities as one, and its reader."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, Optional

from allennlp.common import Lazy
from allennlp.data import DatasetReader, Instance, Token, Vocabulary
from allennlp.models import Model
from torch import Tensor

from nested_structs.entities.gold import Gold
from nested_structs.entities.model import EntityModel
from nested_structs.entities.reader import EntityReader
from nested_structs.nn.ensemble import Ensemble, Inputs, MembersField, sum_scores
from nested_structs.structures import Document, Span


@DatasetReader.register("nested_entities_ensemble")
class EntityEnsembleReader(EntityReader):
    """The first member's reader, which prepares the text for the `others` too.

    Registered as `nested_entities_ensemble`.

    # Parameters

    others : the readers of the other members. The remaining parameters are the first member's.
    """

    def __init__(self, others: list[DatasetReader], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._others = others
        self._marks_attached |= any(other._marks_attached for other in others)

    @property
    def _readers(self) -> list[Any]:
        return [super(), *self._others]

    def belong_together(self, first: Document, second: Document) -> bool:
        return any(reader.belong_together(first, second) for reader in self._readers)

    def make_instances(self, words: list[Token], sentences: list[range]) -> Iterator[Instance]:
        by_reader = [reader.make_instances(words, sentences) for reader in self._readers]
        for sentence, *instances in zip(sentences, *by_reader, strict=True):
            members = MembersField(instances, len(sentence))
            yield Instance({"members": members, "length": instances[0]["length"]})

    def apply_token_indexers(self, instance: Instance) -> None:
        for reader, own in zip(self._readers, instance["members"].instances, strict=True):
            reader.apply_token_indexers(own)


@Model.register("entity_ensemble")
class EntityEnsemble(EntityModel[None], Ensemble):
    """Combines models of entities. Registered as `entity_ensemble`.

    The members' thresholds and calibrations play no part.

    # Parameters

    members : the models, each built with its own vocabulary.
    average_scores : whether members that can do so average their logits. Otherwise a mention's
        score is its mean over the members that know its type, where one that missed it counts 0.
        Only the members that find discontinuous mentions have a say in those.
    discontinuous_threshold : fixes the θ of those mentions.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        members: list[Lazy[Model]],
        average_scores: bool = True,
        discontinuous_threshold: Optional[float] = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.build_members(members, average_scores)
        self.unmarked_inside = self.members[0].unmarked_inside
        if finders := [model for model in self.members if model.finds_discontinuous]:
            self.enable_discontinuous(discontinuous_threshold)
            self.known_names.hashes.update(*(model.known_names.hashes for model in finders))
        self._voters = Counter(
            (type_, has_gaps)
            for model in self.members
            for type_ in set().union(*model.type_sets)
            for has_gaps in {False, model.finds_discontinuous}
        )

    def forward(
        self, members: list[Inputs], length: Tensor, gold: Optional[list[Gold]] = None
    ) -> dict[str, Any]:
        batch = self.read_batch(length, gold=gold)
        for expected in gold or ():
            self.reachable(expected)  # It warns of the types that no member knows.
        return self.report(self.decode_together(members, batch, self._vote), None, batch)

    def _vote(self, found: Sequence[list[Span]]) -> list[Span]:
        voted = []
        for span, total in sum_scores(found).items():
            score = total / self._voters[span.type, len(span.pieces) > 1]
            voted.append(Span(span.start, span.end, span.type, score).with_pieces(span.pieces))
        return voted
