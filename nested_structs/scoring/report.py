"""The full report on one system, and the comparison of two.

docs/reference/scores.md gives their keys.
"""

from collections.abc import Collection, Iterable, Mapping

from nested_structs.errors import InputError
from nested_structs.scoring.alignment import align
from nested_structs.scoring.breakdowns import Report, total
from nested_structs.scoring.identifiers import score_identifiers
from nested_structs.scoring.selection import Selection
from nested_structs.scoring.significance import CONFIDENCE, confidence_intervals, run_paired_test
from nested_structs.scoring.tasks import Task, task_of
from nested_structs.structures.document import Document


def score(
    gold: Iterable[Document],
    predicted: Iterable[Document],
    *,
    train: Iterable[Document] | None = None,
    samples: int = 1000,
    seed: int = 0,
    map_types: Mapping[str, str] | None = None,
    types: Collection[str] | None = None,
    outermost: bool = False,
    overlap: bool = False,
    identifiers: bool = False,
) -> Report:
    """What `nested-structs score --json` prints.

    On both sides, entity types are renamed by `map_types`, only `types` are kept, and then only
    the `outermost` mentions. With `overlap`, a mention need only overlap a gold one of its type.
    With `identifiers`, the report also scores the concepts to which those mentions are linked.
    """
    selection = Selection(map_types or {}, types or (), outermost, overlap)
    task = task_of(list(align(gold, predicted)), selection)
    report = _make_heading(task) | task.scores(total(task.counts))
    if samples:
        report["intervals"] = confidence_intervals(task.counts, task.scores, samples, seed)
        report |= {"confidence": CONFIDENCE, "samples": samples, "seed": seed}
    if identifiers:
        if task.name != "entities":
            raise InputError(f"--identifiers is for entities, not for {task.name}")
        report["identifiers"] = score_identifiers(task.pairs, selection, samples, seed)
    return report | task.details(train)


def compare(
    gold: Iterable[Document],
    a: Iterable[Document],
    b: Iterable[Document],
    *,
    samples: int = 10000,
    seed: int = 0,
    map_types: Mapping[str, str] | None = None,
    types: Collection[str] | None = None,
    outermost: bool = False,
    overlap: bool = False,
) -> Report:
    """What `nested-structs compare --json` prints. The last four arguments are as in `score`."""
    gold, selection = list(gold), Selection(map_types or {}, types or (), outermost, overlap)
    first, second = (task_of(list(align(gold, each)), selection) for each in (a, b))
    if first.name != second.name:
        raise InputError(f"one system gives {first.key} and the other {second.key}")
    tests = run_paired_test(first.counts, second.counts, first.scores, samples, seed)
    return {
        **_make_heading(first),
        "metric": first.metric,
        **tests[first.metric],
        "significant": tests[first.metric]["p_value"] < round(1 - CONFIDENCE, 6),
        "confidence": CONFIDENCE,
        "samples": samples,
        "seed": seed,
        "scores": tests,
    }


def _make_heading(task: Task) -> Report:
    heading = {"task": task.name, "records": len(task.pairs)}
    return heading | ({"selection": task.selection.as_json()} if task.selection else {})
