"""What every model of compounds shares: the batch, the metric and the output."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Optional

import torch
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.training.metrics import Metric
from torch import Tensor

from nested_structs.compat.host_copies import on_host, to_device
from nested_structs.compounds.chart import Place
from nested_structs.compounds.constraints import Constraints
from nested_structs.compounds.links import LinkGrammar, link_names
from nested_structs.compounds.losses import GoldArcs
from nested_structs.errors import InputError
from nested_structs.nn.counts import PooledCounts
from nested_structs.nn.model import Scores, StructuredModel
from nested_structs.scoring.compounds import compound_scores, count_document
from nested_structs.scoring.fractions import accuracy_of
from nested_structs.structures import Compound, Document
from nested_structs.structures.brackets import write_brackets
from nested_structs.structures.constraints import CONSTRAINTS, meets_constraints

logger = logging.getLogger(__name__)

PARTIAL_GOLD = "partial_gold"
"""The key of `Compound.details` for constraints that a model is to learn, and must not be told."""


@Metric.register("nested_compound_scores")
class CompoundScores(PooledCounts):
    """`uss`, `lss` and `em` on spans; `arc_uss`, `arc_lss` and `arc_em` on the paper's arcs.

    Where compounds are only partly labelled, `constraints_met` is the share of those whose tree has
    all that is known. Registered as `nested_compound_scores`.
    """

    def __call__(self, predicted: Document, gold: Document) -> None:
        """Counts one sentence."""
        pairs = list(zip(gold.compounds or (), predicted.compounds or (), strict=True))
        for known, tree in pairs:
            if constraints := known.details.get(PARTIAL_GOLD):
                self.counts["partial"] += 1
                self.counts["right_partial"] += meets_constraints(tree, constraints)
        if not all(known.spans for known, _ in pairs):
            gold = replace(gold, compounds=[known for known, _ in pairs if known.spans])
            predicted = replace(predicted, compounds=[tree for known, tree in pairs if known.spans])
        if gold.compounds or not pairs:
            self.counts.update(count_document(gold, predicted))

    def get_metric(self, reset: bool = False) -> dict[str, float]:
        counts = self.pool(reset)
        partial = {"constraints_met": accuracy_of(counts, "partial")} if counts["partial"] else {}
        return compound_scores(counts) | partial


class CompoundBatch(NamedTuple):
    """Some sentences, as the reader's fields give them. `mask` covers the Global token too."""

    tokens: TextFieldTensors
    sentences: list[Document]
    mask: Tensor
    places: list[Place]
    k_best: list[int]
    """How many trees are wanted for the compounds of each sentence."""
    gold: Optional[GoldArcs]

    @property
    def compounds(self) -> list[Compound]:
        """The compound at each of `places`."""
        return [compound for sentence in self.sentences for compound in sentence.compounds or ()]

    def get_constraints(self, key: str = CONSTRAINTS) -> Constraints:
        """Returns the constraints of the places that have any under a key of their details."""
        pairs = zip(self.places, self.compounds, strict=True)
        return {place: each.details[key] for place, each in pairs if each.details.get(key)}


class CompoundModel(StructuredModel[CompoundBatch, Scores]):
    """A model that decodes the best trees for each place, and returns `trees` by sentence."""

    default_predictor = "nested_compounds"

    def __init__(self, vocab: Vocabulary, **kwargs: Any) -> None:
        super().__init__(vocab, **kwargs)
        self.grammar = LinkGrammar(link_names(vocab))
        self.metric = CompoundScores()
        self._warned_of: set[str] = set()

    @property
    def gives_k_best(self) -> bool:
        """Whether the model can find more trees for a compound than the best one."""
        return False

    @property
    def takes_constraints(self) -> bool:
        """Whether the model can keep given brackets and tags, and fill in the rest."""
        return False

    @property
    def takes_partial_gold(self) -> bool:
        """Whether the model has a loss for compounds whose tree is only partly known."""
        return False

    def check_k_best(self, k: int) -> None:
        """Raises `InputError` unless the model can list a compound's `k` best trees."""
        if k > 1 and not self.gives_k_best:
            raise InputError("k_best needs a model with the chart decoder, such as depnecti_chart")

    def read_batch(
        self,
        tokens: TextFieldTensors,
        sentences: list[Document],
        arcs: Optional[Tensor] = None,
        k_best: Optional[Tensor] = None,
    ) -> CompoundBatch:
        ks = [1] * len(sentences) if k_best is None else on_host(k_best).tolist()
        self.check_k_best(max(ks))
        device = self.grammar.usable.device
        lengths = [len(sentence.tokens) + 1 for sentence in sentences]
        positions = torch.arange(max(lengths), device="cpu")
        mask = to_device(positions < torch.tensor(lengths, device="cpu")[:, None], device)
        places = [
            Place(number, compound.start, compound.end)
            for number, sentence in enumerate(sentences)
            for compound in sentence.compounds or ()
        ]
        if arcs is not None and not self.takes_partial_gold:
            _refuse_partial_gold(sentences)
        gold = None if arcs is None else GoldArcs(*arcs.unbind(2))
        return CompoundBatch(tokens, sentences, mask, places, ks, gold)

    def report(
        self, found: list[list[Compound]], scores: Scores, batch: CompoundBatch
    ) -> dict[str, Any]:
        """Sorts the trees of each place by sentence, and scores the best against any gold."""
        sentences, remaining = batch.sentences, iter(found)
        by_sentence = [
            [next(remaining) for _ in sentence.compounds or ()] for sentence in sentences
        ]
        if batch.gold is not None:
            for gold, trees in zip(sentences, by_sentence, strict=True):
                self._warn_of_unseen_labels(gold)
                self.metric(replace(gold, compounds=[best for best, *_ in trees]), gold)
        return {"trees": by_sentence, "words": [sentence.tokens for sentence in sentences]}

    def _warn_of_unseen_labels(self, gold: Document) -> None:
        labels = {span.type for compound in gold.compounds or () for span in compound.spans}
        for label in sorted(labels.difference(self.grammar.types, self._warned_of)):
            self._warned_of.add(label)
            logger.warning(
                "%s: the model was not trained on the label %r, so it counts as missed",
                gold.location,
                label,
            )

    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        output_dict["parse"] = [
            write_brackets(Document(words, compounds=[best for best, *_ in trees]))
            for words, trees in zip(output_dict["words"], output_dict.pop("trees"), strict=True)
        ]
        return output_dict

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        return {} if self.training else self.metric.get_metric(reset)


def _refuse_partial_gold(sentences: Sequence[Document]) -> None:
    for sentence in sentences:
        if not all(compound.spans for compound in sentence.compounds or ()):
            message = "this record's trees are only partly known, which needs the loss `tree_crf`"
            raise InputError(message, sentence.location)
