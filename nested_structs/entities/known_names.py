"""The names that training has met, as evidence for mentions with gaps.

The network reads `white and brown fat` as it stands, and so cannot tell that `white fat` is a name
that it knows well, and `white brown` none.
"""

from collections.abc import Iterable, Sequence
from zlib import crc32

import torch
from allennlp.common.util import is_distributed
from torch import Tensor, nn

from nested_structs.entities.gold import Gold
from nested_structs.entities.windows import Window
from nested_structs.structures import Discontinuous, Span

_ODDS_OF_A_KNOWN_NAME = 16.0  # Chosen on CRAFT's dev articles.


class KnownNames(nn.Module):
    """A set of names with their types. Only their hashes are kept, with the weights."""

    def __init__(self) -> None:
        super().__init__()
        self.hashes: set[int] = set()

    def add(self, golds: Iterable[Gold]) -> None:
        """Adds the names of some windows' mentions, with gaps or without."""
        for gold in golds:
            if gold.window is not None:
                self.hashes.update(_hash_name(gold.window, span) for span in gold.mentions)

    def pool(self) -> None:
        """Adds the names that the other workers have met. All of them must call it."""
        if is_distributed():
            everyone = [self.hashes] * torch.distributed.get_world_size()
            torch.distributed.all_gather_object(everyone, self.hashes)
            self.hashes = set[int]().union(*everyone)

    def rescore(self, window: Window, spans: Sequence[Span]) -> list[Span]:
        """Raises the odds of the discontinuous spans whose pieces spell a known name."""
        return [
            _raise_odds(span) if _hash_name(window, span) in self.hashes else span for span in spans
        ]

    def get_extra_state(self) -> Tensor:
        return torch.tensor(sorted(self.hashes), dtype=torch.int64, device="cpu")

    def set_extra_state(self, state: Tensor) -> None:
        self.hashes = set(state.tolist())


def _hash_name(window: Window, span: Span) -> int:
    """Case is ignored, and so is a last `s`: the shared word of a coordination is often plural."""
    words = (word.lower().removesuffix("s") for word in window.list_words(span.pieces))
    return crc32(" ".join([span.type, *words]).encode(errors="replace"))


def _raise_odds(span: Span) -> Span:
    score = span.score or 0.0
    weight = _ODDS_OF_A_KNOWN_NAME * score
    return Discontinuous(span.pieces, span.type, weight / (weight + 1 - score), {}, span.details)
