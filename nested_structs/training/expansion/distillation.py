"""Trains a student on its gold data, and on a teacher's labels for plain text."""

import copy
import logging
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, Optional

import torch
from allennlp.common import Lazy
from allennlp.data import DataLoader, DatasetReader, Instance, TensorDict, Vocabulary

from nested_structs.archives import layout
from nested_structs.errors import InputError, Location
from nested_structs.training.expansion.teacher import Teacher

logger = logging.getLogger(__name__)

LABELLED = "distilled.jsonl"


def expand_distillation(config: layout.Config) -> layout.Config:
    """Turns a config's `distillation` into its data loader. `layout.read_config` undoes this."""
    rest = dict(config)
    if not (settings := rest.pop("distillation", None)):
        return rest
    held_out = dict.fromkeys([*_find_dev_and_test(config), *_to_list(settings.get("held_out"))])
    loader, device = config.get("data_loader"), config.get("trainer", {}).get("cuda_device")
    own = {
        "type": layout.DISTILLING,
        "loader": loader,
        "unlabelled": _to_list(settings.get("unlabelled")),
        "held_out": list(held_out),
    }
    return rest | {
        "data_loader": {"cuda_device": device} | settings | own,
        "validation_data_loader": config.get("validation_data_loader") or loader,
    }


def _to_list(paths: str | list[str] | None) -> list[str]:
    return [paths] if isinstance(paths, str) else paths or []


def _find_dev_and_test(config: layout.Config) -> Iterator[str]:
    """Yields the dev and test paths. `prepare` and `init` put test beside dev, unnamed."""
    if dev := config.get("validation_data_path"):
        yield dev
        if (test := Path(dev).parent / f"test{''.join(Path(dev).suffixes)}").exists():
            yield str(test)
    yield from _to_list(config.get("test_data_path"))


@DataLoader.register(layout.DISTILLING)
class DistillingLoader(DataLoader):
    """An epoch of gold batches, with the teacher's spread evenly among them.

    Registered as `distilling`. The teacher's batches repeat at their own pace, across epochs.

    # Parameters

    loader : the loader of each kind of data.
    teacher : an archive, a run folder, `builtin:NAME` or `hf://OWNER/NAME`.
    unlabelled : the texts that it labels. Any labels that they have are ignored.
    held_out : the files whose texts are kept out of those.
    share : the share of all batches that are the teacher's.
    format, text_field : how the unlabelled text is read, as for `allennlp predict`.
    cuda_device : where the teacher runs; by default on the first GPU, if there is one.
    """

    def __init__(
        self,
        reader: DatasetReader,
        data_path: Any,
        loader: Lazy[DataLoader],
        teacher: str,
        unlabelled: list[str],
        held_out: list[str],
        share: float = 0.5,
        format: Optional[str] = None,
        text_field: Optional[str] = None,
        cuda_device: Optional[int] = None,
    ) -> None:
        if not 0 < share < 1:
            raise InputError(f"the teacher's `share` must be between 0 and 1, not {share}")
        self.reader = reader
        self._ratio = share / (1 - share)
        self._gold = loader.construct(reader=reader, data_path=data_path)
        path = Path(reader.serialization_dir, LABELLED)
        if not path.exists():
            labeller = Teacher(teacher, reader, self._gold.iter_instances(), cuda_device)
            labeller.label(labeller.select_texts(unlabelled, held_out, format, text_field), path)

        of_records = copy.copy(reader)
        of_records.format = "jsonl"
        is_printed = isinstance(data_path, dict)  # The segmenter's, with its own `held_out`.
        source = data_path | {"printed": str(path), "nectis": None} if is_printed else str(path)
        self._taught = loader.construct(reader=of_records, data_path=source)
        self._endless = self._cycle_taught_batches(Location(str(path)))

    def _cycle_taught_batches(self, location: Location) -> Iterator[TensorDict]:
        while True:
            batches = iter(self._taught)
            if (first := next(batches, None)) is None:
                raise InputError("the teacher's labels do not fill one batch", location)
            yield from chain([first], batches)

    def _count_taught_batches(self, gold_batches: int) -> int:
        return round(gold_batches * self._ratio)

    def __len__(self) -> int:
        gold_batches = len(self._gold)
        return gold_batches + self._count_taught_batches(gold_batches)

    def __iter__(self) -> Iterator[TensorDict]:
        """Yields an epoch's batches, of which the last is gold."""
        for done, batch in enumerate(self._gold):
            yield from islice(
                self._endless,
                self._count_taught_batches(done + 1) - self._count_taught_batches(done),
            )
            yield batch

    def iter_instances(self) -> Iterator[Instance]:
        return chain(self._gold.iter_instances(), self._taught.iter_instances())

    def index_with(self, vocab: Vocabulary) -> None:
        self._gold.index_with(vocab)
        self._taught.index_with(vocab)

    def set_target_device(self, device: torch.device) -> None:
        self._gold.set_target_device(device)
        self._taught.set_target_device(device)
