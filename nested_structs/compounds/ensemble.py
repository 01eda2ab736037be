"""Several models of compounds as one, and its reader."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from allennlp.common import Lazy
from allennlp.data import DatasetReader, Instance, Vocabulary
from allennlp.models import Model

from nested_structs.compounds.model import CompoundModel
from nested_structs.compounds.reader import CompoundReader
from nested_structs.nn.ensemble import Ensemble, Inputs, MembersField, sum_scores
from nested_structs.structures import Compound, Document


@DatasetReader.register("nested_compounds_ensemble")
class CompoundEnsembleReader(CompoundReader):
    """The first member's reader, which prepares the text for the `others` too.

    Registered as `nested_compounds_ensemble`.

    # Parameters

    others : the readers of the other members. The remaining parameters are the first member's.
    """

    def __init__(self, others: list[DatasetReader], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._others = others
        self.needs_analyses |= any(reader.needs_analyses for reader in others)

    def make_instance(self, sentence: Document, labelled: bool) -> Instance:
        fields = dict(super().make_instance(sentence, labelled))
        first = Instance({"tokens": fields.pop("tokens"), "sentences": fields["sentences"]})
        instances = [first, *(reader.make_instance(sentence, False) for reader in self._others)]
        return Instance({"members": MembersField(instances, len(first["tokens"])), **fields})

    def apply_token_indexers(self, instance: Instance) -> None:
        readers: list[Any] = [super(), *self._others]
        for reader, own in zip(readers, instance["members"].instances, strict=True):
            reader.apply_token_indexers(own)


@Model.register("compound_ensemble")
class CompoundEnsemble(CompoundModel[None], Ensemble):
    """Combines models of compounds. Registered as `compound_ensemble`.

    # Parameters

    members : the models, each built with its own vocabulary.
    average_scores : whether members that can do so average their logits. Otherwise each offers its
        best tree, and the one whose brackets have the highest mean score over all members wins.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        members: list[Lazy[Model]],
        average_scores: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.build_members(members, average_scores)

    @property
    def gives_k_best(self) -> bool:
        return self.averages_scores and any(member.gives_k_best for member in self.members)

    @property
    def takes_constraints(self) -> bool:
        return all(member.takes_constraints for member in self.members)

    @property
    def takes_partial_gold(self) -> bool:
        return True  # It has no loss, and is only scored.

    def forward(self, members: list[Inputs], **fields: Any) -> dict[str, Any]:
        batch = self.read_batch({}, **fields)
        return self.report(self.decode_together(members, batch, vote), None, batch)


def vote(found: Sequence[list[Compound]]) -> list[Compound]:
    """Of the members' best trees, the one with most support. A missed part scores 0 in a mean."""
    trees = [best for best, *_ in found]
    totals = sum_scores(tree.spans for tree in trees)
    winner = max(trees, key=lambda tree: fmean(totals[span] for span in tree.spans))
    spans = tuple(replace(span, score=totals[span] / len(trees)) for span in winner.spans)
    scores = [tree.score for tree in trees if tree == winner and tree.score is not None]
    return [replace(winner, spans=spans, score=sum(scores) / len(trees) if scores else None)]
