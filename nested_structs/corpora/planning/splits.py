"""A corpus's own splits, and those that it lacks."""

import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from nested_structs.corpora.inspection.report import group_by_split
from nested_structs.corpora.planning.holding_out import (
    hold_out,
    is_labelled,
    list_labels,
    normalize_text,
)
from nested_structs.errors import InputError, Location
from nested_structs.formats import read_documents, read_records
from nested_structs.structures import Document
from nested_structs.structures.checking import get_checked

logger = logging.getLogger(__name__)

Splits = dict[str, list[Document]]

_LEAST_DEV_SHARE, _MOST_DEV_SHARE = 0.1, 0.2
_ENOUGH_DEV_LABELS = 200
_LISTED = 8


def read_splits(source: str, format: str | None, **fields: Any) -> Splits:
    """Reads a corpus. All is `train`, unless it has files or folders that are named as splits."""
    entries = group_by_split(source)
    others = entries.pop(None, [])
    if "train" not in entries or (len(entries) == 1 and not others):
        if entries and others:
            logger.warning(
                "Nothing here is named `train`, so all is split afresh, even %s.",
                _format_list(str(path) for paths in entries.values() for path in paths),
            )
        return {"train": list(read_documents(source, format, **fields))}
    splits = {
        str(split): [record for path in paths for record in read_documents(path, format, **fields)]
        for split, paths in entries.items()
    }
    _check_nothing_is_lost(others, splits, format, fields)
    return splits


def _check_nothing_is_lost(
    others: list[Path], splits: Splits, format: str | None, fields: dict[str, Any]
) -> None:
    """Refuses to pass over labelled text that is in no split. It may be train or test data."""
    seen = {normalize_text(record) for records in splits.values() for record in records}
    for path in others:
        if not _read_labelled_texts(path, format, fields) <= seen:
            raise InputError(
                "has labelled records, but its name gives no split, unlike others beside it. "
                "Put `train`, `dev` or `test` in its name, or move it away",
                Location(str(path)),
            )
    if others:
        logger.info("Left out, as they add no labelled text: %s", _format_list(map(str, others)))


def _read_labelled_texts(path: Path, format: str | None, fields: dict[str, Any]) -> set[str]:
    """Returns none for what is no corpus, such as a README or an image."""
    try:
        records = [r for r in read_records(path, format, **fields) if isinstance(r, Document)]
    except InputError:
        return set()
    return {normalize_text(record) for record in records if list_labels(record)}


def keep_checked(splits: Splits, source: str) -> Splits:
    """Leaves out the records that say that nobody has checked them: their labels are a model's."""
    kept = {
        name: [document for document in documents if get_checked(document) is not False]
        for name, documents in splits.items()
    }
    if splits["train"] and not kept["train"]:
        raise InputError(
            "has no checked record to learn from. In the page, mark each record whose labels are "
            "right as checked, and download them again",
            Location(source),
        )
    for name, documents in splits.items():
        if unchecked := len(documents) - len(kept[name]):
            message = "Left out %d of the %d record(s) of %s, which nobody has checked."
            logger.warning(message, unchecked, len(documents), name)
    return kept


def keep_labelled(splits: Splits, task: str, source: str) -> Splits:
    """Leaves out the records that are not annotated yet, which training would refuse."""
    kept = {
        name: [document for document in documents if is_labelled(document, task)]
        for name, documents in splits.items()
    }
    if not any(map(list_labels, kept["train"])):
        raise InputError("has no entity and no parsed compound to learn from", Location(source))
    for name, documents in splits.items():
        if others := [record for record in documents if not is_labelled(record, task)]:
            message = "Left out %d record(s) of %s that are empty or not annotated, first at %s."
            logger.warning(message, len(others), name, others[0].location)
    return {name: documents for name, documents in kept.items() if documents}


def complete_splits(splits: Splits, shares: dict[str, float | None], seed: int) -> Splits:
    """Takes `shares` of the training data for the splits that are missing; dev has a default."""
    splits = dict(splits)
    _warn_of_overlap(splits)
    left = 1.0
    for name, share in shares.items():
        if name in splits and share is not None:
            raise InputError(f"the corpus has its own {name} split; leave out --{name}-share")
        if name == "dev" and name not in splits:
            share = share or left * _choose_dev_share(splits["train"])
        if share:
            splits["train"], splits[name] = hold_out(splits["train"], share / left, seed)
            left -= share
    _warn_of_missing_labels(splits)
    return {name: splits[name] for name in ("train", "dev", "test", "ood") if name in splits}


def _choose_dev_share(documents: list[Document]) -> float:
    labels = sum(len(list_labels(document)) for document in documents)
    return min(max(_ENOUGH_DEV_LABELS / labels, _LEAST_DEV_SHARE), _MOST_DEV_SHARE)


def _warn_of_overlap(splits: Splits) -> None:
    seen = set(map(normalize_text, splits["train"]))
    for name, documents in splits.items():
        repeats = sum(normalize_text(record) in seen for record in documents if list_labels(record))
        if repeats and name != "train":
            message = "%d labelled record(s) of the corpus's %s split are in its train split too."
            logger.warning(message, repeats, name)


def _warn_of_missing_labels(splits: Splits) -> None:
    train, dev = (
        {label for document in splits[name] for label in list_labels(document)}
        for name in ("train", "dev")
    )
    if train - dev:
        logger.warning(
            "Not in dev, and so never scored there: %s", _format_list(sorted(train - dev))
        )
    if dev - train:
        logger.warning("Not in train, and so never learnt: %s", _format_list(sorted(dev - train)))


def _format_list(names: Iterable[str]) -> str:
    names = list(names)
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more
