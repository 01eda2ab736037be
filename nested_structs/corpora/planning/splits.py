"""A corpus's own splits, and those that it lacks."""

import logging
from collections.abc import Iterable
from typing import Any

from nested_structs.corpora.inspection.report import entries_by_split
from nested_structs.corpora.planning.holding_out import hold_out, is_labelled, labels_of, wording
from nested_structs.errors import InputError, Location
from nested_structs.formats import read_documents
from nested_structs.structures import Document

logger = logging.getLogger(__name__)

Splits = dict[str, list[Document]]

_LEAST_DEV_SHARE, _MOST_DEV_SHARE = 0.1, 0.2
_ENOUGH_DEV_LABELS = 200
_LISTED = 8


def read_splits(source: str, format: str | None, **fields: Any) -> Splits:
    """All of a corpus is `train`, unless it has files or folders that are named as splits."""
    entries = entries_by_split(source)
    others = entries.pop(None, [])
    if "train" not in entries or (len(entries) == 1 and not others):
        if entries and others:
            logger.warning(
                "Nothing here is named `train`, so all is split afresh, even %s.",
                _listed(str(path) for paths in entries.values() for path in paths),
            )
        return {"train": list(read_documents(source, format, **fields))}
    if others:
        logger.warning("Not read, as their names give no split: %s", _listed(map(str, others)))
    return {
        str(split): [each for path in paths for each in read_documents(path, format, **fields)]
        for split, paths in entries.items()
    }


def only_labelled(splits: Splits, task: str, source: str) -> Splits:
    """Training refuses a record that is not annotated yet."""
    kept = {
        name: [document for document in documents if is_labelled(document, task)]
        for name, documents in splits.items()
    }
    if not any(map(labels_of, kept["train"])):
        raise InputError("has no entity and no parsed compound to learn from", Location(source))
    for name, documents in splits.items():
        if others := [each for each in documents if not is_labelled(each, task)]:
            message = "Left out %d record(s) of %s that are empty or not annotated, first at %s."
            logger.warning(message, len(others), name, others[0].location)
    return {name: documents for name, documents in kept.items() if documents}


def completed(splits: Splits, shares: dict[str, float | None], seed: int) -> Splits:
    """Takes `shares` of the training data for the splits that are missing; dev has a default."""
    splits = dict(splits)
    _warn_of_overlap(splits)
    left = 1.0
    for name, share in shares.items():
        if name in splits and share is not None:
            raise InputError(f"the corpus has its own {name} split; leave out --{name}-share")
        if name == "dev" and name not in splits:
            share = share or left * _dev_share(splits["train"])
        if share:
            splits["train"], splits[name] = hold_out(splits["train"], share / left, seed)
            left -= share
    _warn_of_missing_labels(splits)
    return {name: splits[name] for name in ("train", "dev", "test", "ood") if name in splits}


def _dev_share(documents: list[Document]) -> float:
    labels = sum(len(labels_of(document)) for document in documents)
    return min(max(_ENOUGH_DEV_LABELS / labels, _LEAST_DEV_SHARE), _MOST_DEV_SHARE)


def _warn_of_overlap(splits: Splits) -> None:
    seen = set(map(wording, splits["train"]))
    for name, documents in splits.items():
        repeats = sum(wording(each) in seen for each in documents if labels_of(each))
        if repeats and name != "train":
            message = "%d labelled record(s) of the corpus's %s split are in its train split too."
            logger.warning(message, repeats, name)


def _warn_of_missing_labels(splits: Splits) -> None:
    train, dev = (
        {label for document in splits[name] for label in labels_of(document)}
        for name in ("train", "dev")
    )
    if train - dev:
        logger.warning("Not in dev, and so never scored there: %s", _listed(sorted(train - dev)))
    if dev - train:
        logger.warning("Not in train, and so never learnt: %s", _listed(sorted(dev - train)))


def _listed(names: Iterable[str]) -> str:
    names = list(names)
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more
