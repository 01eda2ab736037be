"""Printed Sanskrit, with or without its segments."""

from collections.abc import Iterator
from typing import Any, Optional, Union

from allennlp.common.checks import ConfigurationError
from allennlp.common.util import lazy_groups_of
from allennlp.data import DatasetReader, Instance

from nested_structs.sandhi.labelled import read_hyphenated, read_printed
from nested_structs.sandhi.lines import Line, LineField, check_cut, encode
from nested_structs.sandhi.spelling import standardise
from nested_structs.sandhi.training_text import TrainingText
from nested_structs.text.sanskrit.scripts import script_name

_TRAINING_KEYS = {"printed", "nectis", "held_out"}
_LINES_AT_ONCE = 1000


@DatasetReader.register("nested_sandhi")
class SandhiReader(DatasetReader):
    """Reads lines with `text` and `segmented`. Registered as `nested_sandhi`.

    A data path that is one file is read as it is, to be scored. For training it is an object:
    `printed` is such a file, whose lines are then spaced in several ways; `nectis` may be a file of
    compounds, which teaches that cut; and `held_out` may list files of compounds that no training
    line is to quote.

    # Parameters

    cut : the convention that the printed files follow, `dcs` or `nectis`.
    script : the script of ASCII records that name none; detected by default.
    """

    def __init__(self, cut: str = "dcs", script: Optional[str] = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.cut = check_cut(cut)
        self.script = script and script_name(script)

    def _read(self, file_path: Union[str, dict[str, Any]]) -> Iterator[Instance]:
        if isinstance(file_path, dict):
            return (Instance({"lines": field}) for field in self._read_for_training(file_path))
        return self._read_for_scoring(file_path)

    def _read_for_scoring(self, path: str) -> Iterator[Instance]:
        """Yields the lines in the standard spelling, as the predictor reads them."""
        for pairs in lazy_groups_of(read_printed(path, self.script), _LINES_AT_ONCE):
            texts = standardise([text for text, _ in pairs])
            yield from map(self.text_to_instance, texts, (segmented for _, segmented in pairs))

    def _read_for_training(self, paths: dict[str, Any]) -> Iterator[LineField]:
        if "printed" not in paths or paths.keys() - _TRAINING_KEYS:
            raise ConfigurationError(
                "The data path needs `printed`, and may have only `nectis` and `held_out` besides."
            )
        held_out = paths.get("held_out") or ()
        text = TrainingText(
            sentence for path in held_out for sentence in read_hyphenated(path, self.script)
        )
        yield from text.printed(read_printed(paths["printed"], self.script), self.cut)
        if paths.get("nectis"):
            yield from text.nectis(read_hyphenated(paths["nectis"], self.script))
        text.report()

    def text_to_instance(self, text: str, segmented: Optional[str] = None) -> Instance:
        """Makes the instance of one line. `text` is SLP1 letters, with single spaces or hyphens."""
        gold = None if segmented is None else encode(text, segmented)
        return Instance({"lines": LineField(Line(text, self.cut, segmented, gold))})
