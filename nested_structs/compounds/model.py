"""What every model of compounds shares: the batch, the metric and the output."""

import logging
from dataclasses import replace
from typing import Any, NamedTuple, Optional

import torch
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.training.metrics import Metric
from torch import Tensor

from nested_structs.compat.host_copies import on_host, to_device
from nested_structs.compounds.chart import Place
from nested_structs.compounds.links import LinkGrammar, link_names
from nested_structs.compounds.losses import GoldArcs
from nested_structs.errors import InputError
from nested_structs.nn.counts import PooledCounts
from nested_structs.nn.model import Scores, StructuredModel
from nested_structs.scoring.compounds import compound_scores, count_document
from nested_structs.structures import Compound, Document
from nested_structs.structures.brackets import write_brackets

logger = logging.getLogger(__name__)


@Metric.register("nested_compound_scores")
class CompoundScores(PooledCounts):
    """`uss`, `lss` and `em` on spans; `arc_uss`, `arc_lss` and `arc_em` on the paper's arcs.

    Registered as `nested_compound_scores`.
    """

    def __call__(self, predicted: Document, gold: Document) -> None:
        """Counts one sentence."""
        self.counts.update(count_document(gold, predicted))

    def get_metric(self, reset: bool = False) -> dict[str, float]:
        return compound_scores(self.pool(reset))


class CompoundBatch(NamedTuple):
    """Some sentences, as the reader's fields give them. `mask` covers the Global token too."""

    tokens: TextFieldTensors
    sentences: list[Document]
    mask: Tensor
    places: list[Place]
    k_best: list[int]
    """How many trees are wanted for the compounds of each sentence."""
    gold: Optional[GoldArcs]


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
