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
from nested_structs.entities.gold import Gold, type_sets, types_by_span
from nested_structs.entities.metric import EntityF1, RecordCollector
from nested_structs.entities.windows import Window, join_windows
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
        self.chooses_threshold = False
        self.threshold_smoothing = 0.0
        self._fixed_threshold = threshold
        self._reported: set[frozenset[str]] = set()
        # An integer, which no change of the weights' precision alters.
        self.register_buffer("chosen_percent", torch.tensor(50))

    @property
    def threshold(self) -> float:
        """The lowest score of a predicted entity."""
        fixed = self._fixed_threshold
        return int(self.chosen_percent) / 100 if fixed is None else fixed

    def read_batch(
        self,
        length: Tensor,
        words: Optional[TextFieldTensors] = None,
        pieces: Optional[TextFieldTensors] = None,
        context_length: Optional[Tensor] = None,
        gold: Optional[list[Gold]] = None,
    ) -> EntityBatch:
        lengths = on_host(length).tolist()
        mask = torch.arange(max(lengths), device=length.device) < length[:, None]
        return EntityBatch(lengths, mask, words, pieces, context_length, gold)

    def report(self, found: list[list[Span]], scores: Scores, batch: EntityBatch) -> dict[str, Any]:
        if self.agreement is None:
            return {"entities": self.keep(found, batch.gold)}
        for spans, gold in zip(found, batch.gold or (), strict=False):
            for record in self._records.add(spans, gold):
                self._count_record(*record)
        return {"entities": self.keep(found, None), "candidates": found}

    def reachable(self, gold: Gold) -> Sequence[Span]:
        """Returns the gold spans that the model has tags for. It warns of the others, once each."""
        types = types_by_span(gold.spans)
        unseen = set(types.values()).difference(self.type_sets)
        for tag in unseen - self._reported:
            logger.warning(
                "The model was not trained on the type %s: such mentions count as missed.",
                " + ".join(map(repr, sorted(tag))),
            )
        self._reported |= unseen
        return [span for span in gold.spans if types[span.start, span.end] not in unseen]

    def keep(self, scored: list[list[Span]], gold: Optional[list[Gold]]) -> list[list[Span]]:
        """Counts each sentence's scored entities, and returns those that reach θ, outer first."""
        if self.calibration is not None and not self._is_choosing:
            scored = list(map(self.calibration, scored))
        for spans, expected in zip(scored, gold or (), strict=False):
            self._count(*expected.to_comparable(spans), expected.missed)
        threshold = self.threshold
        return [
            sorted(
                (span for span in spans if (span.score or 0.0) >= threshold),
                key=lambda span: (span.start, -span.end, span.type),
            )
            for spans in scored
        ]

    def keep_agreed(
        self, windows: Sequence[Window], candidates: Sequence[Sequence[Span]]
    ) -> tuple[list[Window], list[list[Span]]]:
        """Applies `agreement` and θ to a record. Returns its sentences, and their entities."""
        sentences, agreed = self._agree(windows, candidates)
        return sentences, self.keep(agreed, None)

    def _agree(
        self, windows: Sequence[Window], candidates: Sequence[Sequence[Span]]
    ) -> tuple[list[Window], list[list[Span]]]:
        assert self.agreement is not None
        sentences, found = join_windows(windows, candidates)
        pairs = zip(sentences, found, strict=True)
        return sentences, self.agreement([Scored(window.words, spans) for window, spans in pairs])

    def _count_record(self, candidates: list[list[Span]], golds: list[Gold]) -> None:
        windows = [gold.window for gold in golds if gold.window]
        sentences, agreed = self._agree(windows, candidates)
        _, expected = join_windows(windows, [gold.spans for gold in golds])
        joined = [
            Gold(spans, complete_for=golds[0].complete_for, window=sentence)
            for sentence, spans in zip(sentences, expected, strict=True)
        ]
        self.keep(agreed, joined)
        for gold in golds:
            self._count([], [], gold.missed)

    def _count(self, predicted: list[Span], gold: Sequence[Span], missed: list[Span]) -> None:
        self.metric(predicted, gold, missed)
        if self.calibration is None:
            return
        for span in predicted:
            around = (s for s in gold if s.start <= span.start and span.end <= s.end)
            outer = [s.type for s in around if s.end - s.start > span.end - span.start]
            if not any(span.type in self.unmarked_inside.get(type_, ()) for type_ in outer):
                self.calibration.count(span.score or 0.0, span in gold)

    def make_output_human_readable(self, output_dict: dict[str, Any]) -> dict[str, Any]:
        output_dict.pop("candidates", None)
        output_dict["entities"] = [
            [{"start": s.start, "end": s.end, "type": s.type, "score": s.score} for s in spans]
            for spans in output_dict["entities"]
        ]
        return output_dict

    def get_metrics(self, reset: bool = False) -> dict[str, float]:
        if self.training:
            return {}
        for record in self._records.drain() if reset and self.agreement else ():
            self._count_record(*record)
        counts, threshold = self.metric.pool(reset), self.threshold
        if not reset:
            return {"f1": self.metric.scores(counts, threshold)["f1"]}
        if self._is_choosing:
            threshold = self.metric.choose_threshold(counts, self.threshold_smoothing)
        scores = self.metric.scores(counts, threshold)
        if self.calibration is not None:
            outcomes = self.calibration.outcomes.pool(reset)
            if self._is_choosing:
                self.calibration.fit(outcomes)
                threshold = self.calibration.scale(threshold)
            else:
                scores["calibration_error"] = calibration_error(outcomes, threshold)
        if self._is_choosing:
            self.chosen_percent.fill_(min(max(round(100 * threshold), _LOWEST), _HIGHEST))
        return {**scores, "threshold": self.threshold}

    @property
    def _is_choosing(self) -> bool:
        """Whether validation is to choose θ and the calibration, from scores as they come."""
        return self.chooses_threshold and self._fixed_threshold is None
