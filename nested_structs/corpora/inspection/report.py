"""The report on a corpus: its counts, labels that look like typos, and overlap between splits."""

import glob
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import chain, combinations
from pathlib import Path
from typing import Any

from nested_structs.corpora.inspection.tally import Tally
from nested_structs.errors import InputError, Location
from nested_structs.formats import read_records
from nested_structs.scoring.breakdowns import Report
from nested_structs.structures import Notice

logger = logging.getLogger(__name__)

_SPLIT_WORDS = {
    "train": ("train", "training"),
    "dev": ("dev", "devel", "development", "val", "valid", "validation", "testa"),
    "test": ("test", "testb"),
    "ood": ("ood", "outofdomain"),
}
_ONE_DOCUMENT = (".ann", ".a1")
_MOST_UNNAMED_PER_NAMED = 3


def group_by_split(source: str) -> dict[str | None, list[Path]]:
    """Groups what a folder or a glob holds by split, in order. `None` has what names no split."""
    if Path(source).is_dir():
        paths = sorted(Path(source).glob("[!.]*"))
    elif Path(source).exists():
        paths = [Path(source)]
    else:
        paths = sorted(map(Path, glob.glob(source)))  # noqa: PTH207
    paths = [path for path in paths if path.name != "notices.txt"]
    entries: dict[str | None, list[Path]] = {split: [] for split in (*_SPLIT_WORDS, None)}
    are_documents = _are_documents(paths)
    for path in paths:
        entries[None if are_documents else _detect_split(path)].append(path)
    return {split: found for split, found in entries.items() if found}


def _are_documents(paths: list[Path]) -> bool:
    """Returns whether files are named after their documents, which may be about a test."""
    if any(path.suffix in _ONE_DOCUMENT for path in paths):
        return True
    named = [path for path in paths if _detect_split(path)]
    suffixes = {path.suffix for path in named}
    unnamed = sum(path.suffix in suffixes for path in paths) - len(named)
    return unnamed > _MOST_UNNAMED_PER_NAMED * len(named)


def _detect_split(path: Path) -> str | None:
    words = set(re.findall("[a-z]+", path.name.lower()))
    return next((split for split, names in _SPLIT_WORDS.items() if words & set(names)), None)


_TIMES_RARER = 10
_TIMES_RARER_IN_ANOTHER_CASE = 2
_MOST_CANDIDATES = 200


def find_likely_typos(labels: Counter[str]) -> Iterator[tuple[str, str]]:
    """Yields each suspect label, and the commonest one that it resembles."""
    common = labels.most_common(_MOST_CANDIDATES)
    rare = max(2, labels.total() / 500)
    for label, count in labels.most_common():
        same = (
            other
            for other, often in common
            if often >= _TIMES_RARER_IN_ANOTHER_CASE * count
            and _normalize_label(other) == _normalize_label(label)
        )
        close = (
            other
            for other, often in common
            if count <= rare and often >= _TIMES_RARER * count and _is_a_slip(label, other)
        )
        # A lone letter is more likely cut short than in the wrong case.
        if meant := next(chain(close, same) if len(label) == 1 else chain(same, close), None):
            yield label, meant


def _normalize_label(label: str) -> str:
    return "".join(filter(str.isalnum, label.casefold())) or label


def _is_a_slip(label: str, other: str) -> bool:
    """Returns whether `label` is `other` truncated, with swapped letters, or a letter or so out."""
    if other.startswith(label) and label[0].isupper():
        return True
    label, other = _normalize_label(label), _normalize_label(other)
    if min(len(label), len(other)) < 3:
        return False
    return sorted(label) == sorted(other) or SequenceMatcher(None, label, other).ratio() >= 0.8


UNREADABLE = "unreadable"
SHARED = ("records", "documents", "mentions", "compounds")


def inspect(sources: Sequence[str], format: str | None = None, **fields: Any) -> Report:
    """Reports on a corpus. Each source is a split, or in a lone one, each file named as a split."""
    splits = _find_splits(sources[0]) if len(sources) == 1 else None
    splits = splits or list(dict.fromkeys(sources))
    names = [Path(split).name or split for split in splits]
    names = names if len(set(names)) == len(names) else splits
    tallies = {
        name: _read(split, format, **fields) for name, split in zip(names, splits, strict=True)
    }
    whole = Tally()
    for tally in tallies.values():
        whole.merge(tally)
    return whole.report() | {
        "splits": {name: tally.report() for name, tally in tallies.items()},
        "overlap": list(_measure_overlaps(tallies)),
        "likely_typos": list(_report_typos(whole)),
        "problems": [
            {"kind": notice.kind, "message": notice.message, **_describe_place(notice.location)}
            for notice in whole.problems
        ],
    }


def _find_splits(source: str) -> list[str] | None:
    entries = group_by_split(source)
    others = [path.name for path in entries.pop(None, ())]
    if len(entries) < 2:
        return None
    if others:
        logger.warning(f"Not inspected, as their names give no split: {', '.join(others)}")
    return [str(path) for paths in entries.values() for path in paths]


def _read(source: str, format: str | None, **fields: Any) -> Tally:
    tally = Tally()
    for record in read_records(source, format, **fields):
        if isinstance(record, InputError):
            tally.problems.append(Notice(UNREADABLE, record.message, record.location))
        else:
            tally.add(record)
    return tally


def _measure_overlaps(tallies: dict[str, Tally]) -> Iterator[Report]:
    """Yields how much of each split also occurs in each earlier one."""
    for (earlier, seen), (later, tally) in combinations(tallies.items(), 2):
        overlap: Report = {"split": later, "also_in": earlier}
        for table in SHARED:
            counts = tally.counts[table]
            counts = Counter(counts.keys()) if table == "documents" else counts
            if counts:
                shared = sum(count for key, count in counts.items() if key in seen.counts[table])
                overlap[table] = {"count": shared, "share": shared / counts.total()}
        yield overlap


def _report_typos(whole: Tally) -> Iterator[Report]:
    for labels in (whole.counts["types"], whole.counts["labels"]):
        for label, meant in find_likely_typos(labels):
            counts = {"count": labels[label], "like": meant, "like_count": labels[meant]}
            yield {"label": label, **counts, **_describe_place(whole.first_use[label])}


def _describe_place(location: Location | None) -> Report:
    return {"path": location and location.path, "line": location and location.line}
