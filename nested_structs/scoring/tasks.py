"""What is counted and reported for each task."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import ClassVar

from nested_structs.errors import InputError
from nested_structs.scoring import breakdowns, compound_groups
from nested_structs.scoring.alignment import Pair, segments
from nested_structs.scoring.analyses import analysis_scores, count_analyses
from nested_structs.scoring.breakdowns import Report, Verdict
from nested_structs.scoring.mentions import bracket_mentions, entity_mentions, list_tokens, match
from nested_structs.scoring.segments import count_segments, segment_scores
from nested_structs.scoring.selection import Selection
from nested_structs.structures.compounds import COARSE_CLASSES
from nested_structs.structures.document import Document, Span

logger = logging.getLogger(__name__)

Sides = tuple[list[Span], list[Span]]
_CONTINUITIES = ("continuous", "discontinuous")


class Task:
    """One system's predictions beside the gold. `counts` has an entry for each record."""

    name: ClassVar[str]
    key: ClassVar[str]
    """The key of a record that holds the task's labels."""
    metric: ClassVar[str]
    """The score by which two systems are compared."""
    counts: list[Counter[str]]

    def __init__(self, pairs: Sequence[Pair], selection: Selection) -> None:
        self.pairs = pairs
        self.selection = selection

    @classmethod
    def has_labels(cls, document: Document) -> bool:
        return bool(getattr(document, cls.key))

    @staticmethod
    def scores(counts: Mapping[str, int]) -> dict[str, float]:
        """The overall scores, of the summed counts of any records."""
        raise NotImplementedError

    def details(self, train: Iterable[Document] | None) -> Report:
        """The rest of the report."""
        raise NotImplementedError


class _SpanTask(Task):
    def __init__(self, pairs: Sequence[Pair], selection: Selection) -> None:
        super().__init__(pairs, selection)
        self.mentions = self.find_mentions()
        gold, predicted = (
            {mention.type for sides in self.mentions for mention in sides[side]} for side in (0, 1)
        )
        if gold and predicted and not gold & predicted:
            self.no_type_in_common(gold, predicted)
        by_record = [
            breakdowns.outcomes(pair, *sides)
            for pair, sides in zip(pairs, self.mentions, strict=True)
        ]
        self.outcomes = [outcome for record in by_record for outcome in record]
        self.counts = list(map(breakdowns.count, by_record))

    def find_mentions(self) -> list[Sides]:
        """Each record's gold and predicted spans."""
        raise NotImplementedError

    def no_type_in_common(self, gold: set[str], predicted: set[str]) -> None:
        logger.warning("No type is on both sides: %s.", _both(gold, predicted))

    @staticmethod
    def scores(counts: Mapping[str, int]) -> dict[str, float]:
        return breakdowns.scores(counts)

    def details(self, train: Iterable[Document] | None) -> Report:
        matches = [each for sides in self.mentions for each in match(*sides)]
        groups = breakdowns.breakdowns(self.outcomes)
        of_gold_types = [row["f1"] for row in groups["by_type"].values() if row["gold"]]
        report: Report = {"macro_f1": fmean(of_gold_types or [0])}
        report |= {**breakdowns.count(self.outcomes), **groups}
        report |= {"errors": breakdowns.errors(matches), "confusion": breakdowns.confusion(matches)}
        if directions := breakdowns.directions(self.outcomes):
            report["directions"] = directions
        return report


class Entities(_SpanTask):
    name = key = "entities"
    metric = "f1"

    @classmethod
    def has_labels(cls, document: Document) -> bool:
        return bool(document.mentions)

    def find_mentions(self) -> list[Sides]:
        found = [(entity_mentions(p.gold), entity_mentions(p.predicted)) for p in self.pairs]
        self.selection.warn_of_absent({m.type for sides in found for side in sides for m in side})
        return [
            self.selection.apply(*sides, pair.gold.complete_for)
            for sides, pair in zip(found, self.pairs, strict=True)
        ]

    def no_type_in_common(self, gold: set[str], predicted: set[str]) -> None:
        logger.warning("No type is on both sides: %s. --map renames them.", _both(gold, predicted))

    def details(self, train: Iterable[Document] | None) -> Report:
        report = super().details(train)
        report["discontinuous"] = sum(len(o.mention.pieces) > 1 for o in self.outcomes if o.in_gold)
        kinds = breakdowns.group_verdicts(self.outcomes, _name_continuity, _CONTINUITIES)
        if any(kinds["discontinuous"].values()):
            report["by_continuity"] = kinds
        return report if train is None else report | {"by_seen": self._by_seen(train)}

    def _by_seen(self, train: Iterable[Document]) -> Report:
        """An entity is seen if one in training has its characters, whatever its type and tokens."""

        def letters(document: Document, mention: Span) -> str:
            return "".join("".join(document.tokens[i] for i in list_tokens(mention)).split())

        def group(outcome: Verdict) -> str:
            return "seen" if letters(outcome.pair.gold, outcome.mention) in seen else "unseen"

        seen = {letters(each, mention) for each in train for mention in entity_mentions(each)}
        if not seen:
            raise InputError("the training file has no entities")
        return breakdowns.group_verdicts(self.outcomes, group, ("seen", "unseen"))


class Compounds(_SpanTask):
    name = key = "compounds"
    metric = "lss"

    @classmethod
    def has_labels(cls, document: Document) -> bool:
        return any(compound.spans for compound in document.compounds or ())

    def __init__(self, pairs: Sequence[Pair], selection: Selection) -> None:
        super().__init__(pairs, selection)
        self._parses = list(map(compound_groups.Parses, pairs))
        for counts, parses in zip(self.counts, self._parses, strict=True):
            counts.update(parses.count())

    def find_mentions(self) -> list[Sides]:
        return [
            (
                [each.over(pair.cuts.gold) for each in bracket_mentions(pair.gold)],
                [each.over(pair.cuts.predicted) for each in bracket_mentions(pair.predicted)],
            )
            for pair in self.pairs
        ]

    def no_type_in_common(self, gold: set[str], predicted: set[str]) -> None:
        coarse = set(COARSE_CLASSES.values())
        if gold.isdisjoint(coarse) != predicted.isdisjoint(coarse):
            advice = "give --coarse to score both by their broad classes"
            raise InputError(f"{_both(gold, predicted)}: {advice}")
        super().no_type_in_common(gold, predicted)

    @staticmethod
    def scores(counts: Mapping[str, int]) -> dict[str, float]:
        return compound_groups.scores(counts) | breakdowns.scores(counts)

    def details(self, train: Iterable[Document] | None) -> Report:
        counts = breakdowns.total(self.counts)
        report: Report = {"compounds": counts["compounds"]}
        if any(d.segmented is not None for pair in self.pairs for d in (pair.gold, pair.predicted)):
            report["segmentation"] = compound_groups.losses(counts)
        if all(_find_unanswered(pair, Sandhi) is None for pair in self.pairs):
            lines = Sandhi(self.pairs, self.selection)
            report["segmentation"] |= lines.scores(breakdowns.total(lines.counts))
        return report | compound_groups.breakdowns(self._parses, train) | super().details(train)


class Sandhi(Task):
    name = "sandhi"
    key = "segmented"
    metric = "lines"

    def __init__(self, pairs: Sequence[Pair], selection: Selection) -> None:
        super().__init__(pairs, selection)
        self.counts = [count_segments(*segments(pair)) for pair in pairs]

    @staticmethod
    def scores(counts: Mapping[str, int]) -> dict[str, float]:
        return segment_scores(counts)

    def details(self, train: Iterable[Document] | None) -> Report:
        if train is not None:
            raise InputError("--train is for entities and compounds, not for sandhi")
        counts = breakdowns.total(self.counts)
        report: Report = {s: counts[f"{s}_segments"] for s in ("right", "gold", "predicted")}
        sides = [(pair.gold, pair.predicted) for pair in self.pairs]
        if all(each.analyses is not None for both in sides for each in both):
            total = breakdowns.total([count_analyses(*both) for both in sides])
            report["morphology"] = analysis_scores(total)
        return report


TASKS: tuple[type[Task], ...] = (Entities, Compounds, Sandhi)


def task_of(pairs: Sequence[Pair], selection: Selection) -> Task:
    """The first task that both sides answer and, if there is one, for which the gold has labels."""
    if not pairs:
        raise InputError("there is nothing to score: the files have no records")

    def suits(task: type[Task]) -> tuple[bool, bool]:
        answered = any(_find_unanswered(pair, task) is None for pair in pairs)
        return answered, any(task.has_labels(pair.gold) for pair in pairs)

    task = max(TASKS, key=suits)
    for pair in pairs:
        if document := _find_unanswered(pair, task):
            message = f'other records have "{task.key}", but this one has none; score them apart'
            raise InputError(message, document.location)
    if selection and task is not Entities:
        raise InputError(
            f"--map, --type, --outermost and --overlap are for entities, not for {task.name}"
        )
    return task(pairs, selection)


def _name_continuity(outcome: Verdict) -> str:
    return _CONTINUITIES[len(outcome.mention.pieces) > 1]


def _find_unanswered(pair: Pair, task: type[Task]) -> Document | None:
    return next((d for d in (pair.gold, pair.predicted) if getattr(d, task.key) is None), None)


def _both(gold: set[str], predicted: set[str]) -> str:
    def some(types: set[str]) -> str:
        return ", ".join(sorted(types)[:4]) + (", ..." if len(types) > 4 else "")

    return f"the gold has {some(gold)}, and the predictions have {some(predicted)}"
