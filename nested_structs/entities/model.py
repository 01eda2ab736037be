"""What every model of nested entities shares: the batch, the threshold and the metric."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Optional

import torch
from allennlp.data import TextFieldTensors, Vocabulary
from torch import Tensor

from nested_structs.compat.host_copies import on_host
from nested_structs.entities.agreement import Agreement, Scored
from nested_structs.entities.calibration import Calibration, calibration_error
from nested_structs.entities.gold import DISCONTINUOUS_NAMESPACE, Gold, type_sets, types_by_span
from nested_structs.entities.known_names import KnownNames
from nested_structs.entities.metric import DISCONTINUOUS, EntityF1, RecordCollector
from nested_structs.entities.windows import Window, join_windows, sort_outer_first
from nested_structs.nn.model import Scores, StructuredModel
from nested_structs.structures import Span

logger = logging.getLogger(__name__)

_LOWEST, _HIGHEST = 5, 95
_THRESHOLDS = [percent / 100 for percent in range(_LOWEST, _HIGHEST + 1)]


class EntityBatch(NamedTuple):
    """Some sentences, as the reader's fields give them."""

    lengths: list[int]
    mask: Tensor
    """Shape: (batch, longest length)."""
    words: Optional[TextFieldTensors]
    """The output of the reader's `token_indexers`."""
    pieces: Optional[TextFieldTensors]
    """The output of its `transformer_indexer`, for each sentence with its context."""
    context_length: Optional[Tensor]
    """How many words of context stand before each sentence in `pieces`."""
    gold: Optional[list[Gold]]
    """Each sentence's gold, or `None` in prediction."""


class EntityModel(StructuredModel[EntityBatch, Scores]):
    """A model that decodes each sentence's scored entities, and keeps those that reach θ.

    Unless `threshold` fixes it, θ is 0.5 until the `choose_threshold` callback lets validation
    choose it. It is stored with the weights.

    # Parameters

    threshold : fixes θ.
    agreement : scores entities again in the light of their whole record, before θ.
    calibrate : whether `choose_threshold` also fits scores to the precision that they have.
    """

    default_predictor = "nested_entities"
    chosen_percent: Tensor
    discontinuous_percent: Tensor

    def __init__(
        self,
        vocab: Vocabulary,
        threshold: Optional[float] = None,
        agreement: Optional[Agreement] = None,
        calibrate: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocab, **kwargs)
        self.agreement = agreement
        self.calibration = Calibration() if calibrate else None
        self.unmarked_inside: Mapping[str, Sequence[str]] = {}
        self._records = RecordCollector()
        self.type_sets = type_sets(vocab)
        self.metric = EntityF1(_THRESHOLDS if threshold is None else [threshold])
        self.finds_discontinuous = False
        self.chooses_threshold = False
        self.threshold_smoothing = 0.0
        self._fixed_threshold = threshold
        self._reported: set[frozenset[str]] = set()
        # An integer, which no change of the weights' precision alters.
        self.register_buffer("chosen_percent", torch.tensor(50))

    def enable_discontinuous(self, threshold: Optional[float] = None) -> None:
        """Has the model learn mentions with gaps too. They have a θ of their own.

        Call it before anything is built from `type_sets`, which it adds to.

        # Parameters

        threshold : fixes that θ.
        """
        self.finds_discontinuous = True
        further = type_sets(self.vocab, DISCONTINUOUS_NAMESPACE)
        self.type_sets = list(dict.fromkeys([*self.type_sets, *further]))
        own = _THRESHOLDS if threshold is None else [threshold]
        self.metric = EntityF1(list({*self.metric.thresholds, *own}))
        self._fixed_discontinuous_threshold = threshold
        self.register_buffer("discontinuous_percent", torch.tensor(50))
        self.known_names = KnownNames()

    @property
    def threshold(self) -> float:
        """The lowest score of a predicted entity."""
        fixed = self._fixed_threshold
        return int(self.chosen_percent) / 100 if fixed is None else fixed

    @property
    def discontinuous_threshold(self) -> float:
        """The lowest score of one with gaps."""
        if not self.finds_discontinuous:
            return self.threshold
        fixed = self._fixed_discontinuous_threshold
        return int(self.discontinuous_percent) / 100 if fixed is None else fixed

    def read_batch(
        self,
        length: Tensor,
        words: Optional[TextFieldTensors] = None,
        pieces: Optional[TextFieldTensors] = None,
        context_length: Optional[Tensor] = None,
        gold: Optional[list[Gold]] = None,
    ) -> EntityBatch:
        if self.training and self.finds_discontinuous:
            self.known_names.add(gold or ())
        lengths = on_host(length).tolist()
        mask = torch.arange(max(lengths), device=length.device) < length[:, None]
        return EntityBatch(lengths, mask, words, pieces, context_length, gold)

    def report(self, found: list[list[Span]], scores: Scores, batch: EntityBatch) -> dict[str, Any]:
        if not self._rescores:
            return {"entities": self.keep(found, batch.gold)}
        for spans, gold in zip(found, batch.gold or (), strict=False):
            for record in self._records.add(spans, gold):
                self._count_record(*record)
        return {"entities": self.keep(found, None), "candidates": found}

    def reachable(self, gold: Gold) -> Sequence[Span]:
        """Returns the gold spans that the model has tags for. It warns of the others, once each."""
        spans = gold.mentions if self.finds_discontinuous else gold.spans
        types = types_by_span(spans)
        unseen = set(types.values()).difference(self.type_sets)
        for tag in unseen - self._reported:
            logger.warning(
                "The model was not trained on the type %s: such mentions count as missed.",
                " + ".join(map(repr, sorted(tag))),
            )
        self._reported |= unseen
        return [span for span in spans if types[span.edges] not in unseen]

    def keep(self, scored: list[list[Span]], gold: Optional[list[Gold]]) -> list[list[Span]]:
        """Counts each sentence's scored entities, and returns those that reach θ, outer first."""
        if self.calibration is not None and not self._is_choosing:
            scored = list(map(self.calibration, scored))
        for spans, expected in zip(scored, gold or (), strict=False):
            self._count(*expected.to_comparable(spans), expected.unreachable)
        least = self.threshold, self.discontinuous_threshold
        return [
            sort_outer_first(s for s in spans if (s.score or 0.0) >= least[len(s.pieces) > 1])
            for spans in scored
        ]

    def keep_agreed(
        self, windows: Sequence[Window], candidates: Sequence[Sequence[Span]]
    ) -> tuple[list[Window], list[list[Span]]]:
        """Rescores a record by its words, and applies θ. Returns its sentences and entities."""
        sentences, agreed = self._agree(windows, candidates)
        return sentences, self.keep(agreed, None)

    def _agree(
        self, windows: Sequence[Window], candidates: Sequence[Sequence[Span]]
    ) -> tuple[list[Window], list[list[Span]]]:
        sentences, found = join_windows(windows, candidates)
        agreed = [[span for span in spans if len(span.pieces) == 1] for spans in found]
        if self.agreement is not None:
            agreed = self.agreement(list(map(Scored, (each.words for each in sentences), agreed)))
        if self.finds_discontinuous:
            for kept, sentence, spans in zip(agreed, sentences, found, strict=True):
                kept += self.known_names.rescore(sentence, [s for s in spans if len(s.pieces) > 1])
        return sentences, agreed

    def _count_record(self, candidates: list[list[Span]], golds: list[Gold]) -> None:
        windows = [gold.window for gold in golds if gold.window]
        sentences, agreed = self._agree(windows, candidates)
        _, expected = join_windows(windows, [gold.mentions for gold in golds])
        joined = [
            Gold(spans, complete_for=golds[0].complete_for, window=sentence)
            for sentence, spans in zip(sentences, expected, strict=True)
        ]
        self.keep(agreed, joined)
        for gold in golds:
            self._count([], [], gold.unreachable)

    def _count(self, predicted: list[Span], gold: Sequence[Span], missed: Sequence[Span]) -> None:
        self.metric(predicted, gold, missed)
        if self.calibration is None:
            return
        for span in (span for span in predicted if len(span.pieces) == 1):
            outer = [mention.type for mention in gold if mention.strictly_contains(span)]
            if not any(span.type in self.unmarked_inside.get(type_, ()) for type_ in outer):
                self.calibration.count(span.score or 0.0, span in gold)

    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        output_dict.pop("candidates", None)
        output_dict["entities"] = [
            [
                {"start": s.start, "end": s.end, "type": s.type, "score": s.score}
                | ({"pieces": s.pieces} if len(s.pieces) > 1 else {})
                for s in spans
            ]
            for spans in output_dict["entities"]
        ]
        return output_dict

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        if self.training:
            if reset and self.finds_discontinuous:
                self.known_names.pool()
            return {}
        for record in self._records.drain() if reset and self._rescores else ():
            self._count_record(*record)
        counts, threshold = self.metric.pool(reset), self.threshold
        if not reset:
            return {"f1": self.metric.scores(counts, threshold, self.discontinuous_threshold)["f1"]}
        if self._is_choosing:
            threshold = self.metric.choose_threshold(counts, self.threshold_smoothing)
        if self.chooses_threshold and self.finds_discontinuous:
            best = self.metric.choose_threshold(counts, self.threshold_smoothing, DISCONTINUOUS)
            self.discontinuous_percent.fill_(_to_percent(best))
        scores = self.metric.scores(counts, threshold, self.discontinuous_threshold)
        if self.calibration is not None:
            outcomes = self.calibration.outcomes.pool(reset)
            if self._is_choosing:
                self.calibration.fit(outcomes)
                threshold = self.calibration.scale(threshold)
            else:
                scores["calibration_error"] = calibration_error(outcomes, threshold)
        if self._is_choosing:
            self.chosen_percent.fill_(_to_percent(threshold))
        if self.finds_discontinuous:
            scores["discontinuous_threshold"] = self.discontinuous_threshold
        return {**scores, "threshold": self.threshold}

    @property
    def _rescores(self) -> bool:
        """Whether θ must wait until a whole record has been scored again, by its words."""
        return self.agreement is not None or self.finds_discontinuous

    @property
    def _is_choosing(self) -> bool:
        """Whether validation is to choose θ and the calibration, from scores as they come."""
        return self.chooses_threshold and self._fixed_threshold is None


def _to_percent(threshold: float) -> int:
    return min(max(round(100 * threshold), _LOWEST), _HIGHEST)
