"""Spans to and from layers of BIO, BIOES or BILOU tags."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from nested_structs.structures import Span

_CONTINUING, _CLOSING = "IMEL", "ELSU"
_TAG = re.compile(r"([BIESLUM])-(.+)|O?", re.IGNORECASE)
_BETWEEN_TAGS = re.compile(r"\|(?=[BIESLUM]-|O(?:\||$))", re.IGNORECASE)
_ACRONYMS = {"PER", "ORG", "LOC", "GPE", "FAC", "VEH", "WEA", "MISC", "OTH", "DNA", "RNA"}


class Tag(NamedTuple):
    prefix: str
    type: str


@dataclass
class Run:
    """Tokens `[start, end)` of one mention, and whether its first tag was one that opens."""

    start: int
    end: int
    type: str
    opened: bool


Row = Sequence[Tag | None]
"""A token's tag in each layer, with `None` for `O`."""


@lru_cache(maxsize=4096)
def parse_tags(cell: str) -> Row | None:
    """The tags in a cell, or `None` if it holds something else."""
    tags: list[Tag | None] = []
    for part in _BETWEEN_TAGS.split(cell):
        match = _TAG.fullmatch(part.strip())
        if not match:
            return None
        tags.append(Tag(match[1].upper(), _type(match[1], match[2])) if match[1] else None)
    return tuple(tags)


def _type(prefix: str, name: str) -> str:
    """A tag that has lost its capitals, such as `b-per`, gets them back if it is a usual one."""
    return name.upper() if prefix.islower() and name.upper() in _ACRONYMS else name


def decode(rows: Sequence[Row]) -> list[Run]:
    """The mentions of a sentence, by start and then outermost first."""
    runs: list[Run] = []
    open_runs: dict[int, int] = {}  # From a column of the last row to an index of `runs`.
    is_ragged = len(set(map(len, rows))) > 1
    for token, row in enumerate(rows):
        if not any(row):
            open_runs = {}
            continue
        continued = _continue_runs(row, open_runs, runs, by_column=None in row or not is_ragged)
        open_runs = {}
        for column, tag in enumerate(row):
            if tag is None:
                continue
            index = continued.get(column, len(runs))
            if index == len(runs):
                runs.append(Run(token, token + 1, tag.type, tag.prefix not in _CONTINUING))
            else:
                runs[index].end = token + 1
            if tag.prefix not in _CLOSING:
                open_runs[column] = index
    return sorted(runs, key=lambda run: (run.start, -run.end))


def _continue_runs(
    row: Row, open_runs: dict[int, int], runs: list[Run], by_column: bool
) -> dict[int, int]:
    """For the columns of `row` that continue a mention, the mention's index in `runs`.

    In ragged rows a mention changes column as others start and end. There the oldest mentions go
    on, since mentions nest, and the youngest of them is the one to close.
    """
    if not open_runs:
        return {}
    waiting = {column: tag for column, tag in enumerate(row) if tag and tag.prefix in _CONTINUING}
    continued = {}
    for column in list(waiting) if by_column else ():
        if column in open_runs and _fits(waiting[column], runs[open_runs[column]]):
            continued[column] = open_runs[column]
            del waiting[column]
    free = sorted(set(open_runs.values()) - set(continued.values()))
    for column, tag in sorted(waiting.items(), key=lambda item: item[1].prefix in _CLOSING):
        index = next((index for index in free if _fits(tag, runs[index])), None)
        if index is not None:
            continued[column] = index
            free.remove(index)
    return continued


def _fits(tag: Tag, run: Run) -> bool:
    return tag.type.lower() == run.type.lower()


def encode(spans: Iterable[Span], size: int) -> list[list[str]]:
    """BIO layers of `size` tags, outermost first. Crossing spans go to different layers."""
    layers: list[list[str]] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        layer = next((layer for layer in layers if layer[span.start] == "O"), None)
        if layer is None:
            layers.append(layer := ["O"] * size)
        layer[span.start : span.end] = [f"I-{span.type}"] * (span.end - span.start)
        layer[span.start] = f"B-{span.type}"
    return layers
