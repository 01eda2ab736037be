"""Precision, recall and F1 over labelled spans, group by group, and what the mistakes were."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from nested_structs.scoring.alignment import Pair
from nested_structs.scoring.fractions import precision_recall_f1, share
from nested_structs.scoring.mentions import ERROR_KINDS, Match, Standing, list_tokens, standings
from nested_structs.structures import Span

Report = dict[str, Any]
Group = TypeVar("Group", str, int)

LENGTHS = {"1-4": 1, "5-9": 5, "10-14": 10, "15+": 15}
"""The groups of the LHBN paper's Table 5, each with its least number of tokens."""
NESTINGS = ("flat", "outer", "inner")
DIRECTIONS = ("forward", "backward")


class Verdict(NamedTuple):
    """A mention that is in the gold, in the predictions, or in both."""

    mention: Span
    in_gold: bool
    predicted: bool
    standing: Standing
    """Among the gold mentions, or for a wrong prediction among the predicted ones."""
    pair: Pair

    @property
    def length(self) -> int:
        """In the gold's own tokens."""
        return len({self.pair.gold_token[token] for token in list_tokens(self.mention)})


def outcomes(pair: Pair, gold: list[Span], predicted: list[Span]) -> list[Verdict]:
    in_gold, in_predicted = standings(gold), standings(predicted)
    either = (in_predicted | in_gold).items()
    return [Verdict(m, m in in_gold, m in in_predicted, standing, pair) for m, standing in either]


def count(found: Sequence[Verdict]) -> Counter[str]:
    return Counter(
        right=sum(each.in_gold and each.predicted for each in found),
        gold=sum(each.in_gold for each in found),
        predicted=sum(each.predicted for each in found),
    )


def total(records: Iterable[Counter[str]]) -> Counter[str]:
    summed: Counter[str] = Counter()
    for counts in records:
        summed.update(counts)
    return summed


def scores(counts: Mapping[str, int]) -> dict[str, float]:
    return precision_recall_f1(counts["right"], counts["gold"], counts["predicted"])


def row(found: Sequence[Verdict]) -> Report:
    counts = count(found)
    return {**scores(counts), **counts}


def group_verdicts(
    found: Iterable[Verdict],
    key: Callable[[Verdict], Group],
    order: Sequence[Group] = (),
) -> Report:
    """A row for each group in `order`, or else for each that occurs."""
    groups = defaultdict(list)
    for outcome in found:
        groups[key(outcome)].append(outcome)
    return {str(name): row(groups[name]) for name in order or sorted(groups)}


def breakdowns(found: Sequence[Verdict]) -> Report:
    def length_group(outcome: Verdict) -> str:
        length = outcome.length
        return [name for name, least in LENGTHS.items() if least <= length][-1]

    return {
        "by_type": group_verdicts(found, lambda each: each.mention.type),
        "by_length": group_verdicts(found, length_group, list(LENGTHS)),
        "by_depth": group_verdicts(found, lambda each: each.standing.depth),
        "by_nesting": group_verdicts(found, lambda each: each.standing.nesting, NESTINGS),
    }


def errors(matches: Sequence[Match]) -> dict[str, int]:
    kinds = Counter(each.kind for each in matches)
    return {kind: kinds[kind] for kind in ERROR_KINDS}


def confusion(matches: Sequence[Match]) -> list[Report]:
    """How often each gold type got each predicted type on the same span; `None` is no span."""
    cells: Counter[tuple[str | None, str | None]] = Counter()
    for kind, gold, predicted in matches:
        gold_type, predicted_type = (each.type if each else None for each in (gold, predicted))
        if kind == "boundary":
            cells.update([(gold_type, None), (None, predicted_type)])
        else:
            cells[gold_type, predicted_type] += 1
    return [
        {"gold": gold_type, "predicted": predicted_type, "count": number}
        for (gold_type, predicted_type), number in cells.most_common()
    ]


def directions(found: Sequence[Verdict]) -> Report | None:
    """What each direction found, where the predictions say."""
    predictions = [each for each in found if each.predicted]
    if not any(name in each.mention.directions for each in predictions for name in DIRECTIONS):
        return None
    overall = count(found)

    def found_by(wanted: Callable[[bool, bool], bool]) -> Report:
        said = ([name in each.mention.directions for name in DIRECTIONS] for each in predictions)
        counts = count([each for each, by in zip(predictions, said, strict=True) if wanted(*by)])
        counts["gold"] = overall["gold"]
        contribution = share(counts["right"], overall["right"])
        return {**scores(counts), **counts, "share_of_right": contribution}

    return {
        "forward": found_by(lambda forward, backward: forward),
        "backward": found_by(lambda forward, backward: backward),
        "both": found_by(lambda forward, backward: forward and backward),
        "forward_only": found_by(lambda forward, backward: forward and not backward),
        "backward_only": found_by(lambda forward, backward: backward and not forward),
    }
