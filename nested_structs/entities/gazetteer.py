"""Lists of names as a feature of each word: where it stands in a listed name, and in which list."""

import zlib
from collections import Counter, defaultdict
from functools import reduce
from typing import Any, Optional

import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Token, TokenIndexer, Vocabulary
from allennlp.modules import TokenEmbedder
from torch import Tensor, nn
from torch.nn.functional import pad

from nested_structs.formats.labelled import read_labelled
from nested_structs.nn.indexers import WordIndexer

MAX_LISTS = 8
MAX_WORDS = 8
"""A longer name is never matched."""

_HASH_MASK = (1 << 44) - 1
_MULTIPLIER = 524_287
_UNUSED = torch.iinfo(torch.int64).max
# A word that a list's longer names hold so many times is entered too, after a number of its own.
_WORD_COUNTS = (1, 4, 20)
_PLACES = 4  # A whole name; its first word; a word inside it; its last word.


def hash_word(word: str) -> int:
    """A number above 0, which capitals and a plural's `s` do not change."""
    word = word.lower()
    stem = word.removesuffix("s") if len(word) > 4 else word
    return zlib.crc32(stem.encode(errors="replace")) + 1


def _extend_hash(hashes: Any, word: Any) -> Any:
    """The hash of a name with one word more. It serves numbers and tensors alike."""
    return (hashes * _MULTIPLIER + word) & _HASH_MASK


@TokenIndexer.register("word_hashes")
class WordHashIndexer(WordIndexer):
    """Indexes words for `gazetteer`, with no vocabulary. Registered as `word_hashes`."""

    def __init__(self) -> None:
        super().__init__("hashes", "tokens")

    def count_vocab_items(self, token: Token, counter: dict[str, dict[str, int]]) -> None:
        pass

    def index_word(self, vocabulary: Vocabulary, word: str) -> int:
        return hash_word(word)


@TokenEmbedder.register("gazetteer")
class Gazetteer(TokenEmbedder):
    """Embeds the matches of listed names in `word_hashes`. Registered as `gazetteer`.

    The names are kept with the weights, as hashes, so a trained model needs no file.

    # Parameters

    embedding_dim : the width of the output.
    size : the room for hashes: one for each name, and up to three for each word of longer names.
    pretrained_file : entities in any format. Its mentions are the names, and each type is a list.
    """

    keys: Tensor

    def __init__(
        self, embedding_dim: int, size: int, pretrained_file: Optional[str] = None
    ) -> None:
        super().__init__()
        keys = _read_keys(pretrained_file) if pretrained_file else []
        if len(keys) > size:
            raise ConfigurationError(f"{pretrained_file} needs a gazetteer of `size` {len(keys)}.")
        self.register_buffer("keys", torch.tensor(keys + [_UNUSED] * (size + 1 - len(keys))))
        self.projection = nn.Linear(MAX_LISTS * (_PLACES + len(_WORD_COUNTS)), embedding_dim, False)
        nn.init.normal_(self.projection.weight, std=0.3)

    def get_output_dim(self) -> int:
        return self.projection.out_features

    def forward(self, hashes: Tensor) -> Tensor:
        """(batch, length) to (batch, length, embedding_dim)."""
        return self.projection(self.features(hashes).flatten(-2).to(self.projection.weight.dtype))

    def features(self, hashes: Tensor) -> Tensor:
        """0 or 1, in the shape (batch, length, places and then word counts, lists)."""
        length = hashes.size(1)
        first, inside, last = (torch.zeros_like(hashes) for _ in range(3))
        names = hashes
        for words in range(2, min(MAX_WORDS, length) + 1):
            # Shape: (batch, length - words + 1)
            names = _extend_hash(names[:, :-1], hashes[:, words - 1 :])
            lists = self._look_up(names)
            first |= pad(lists, (0, words - 1))
            last |= pad(lists, (words - 1, 0))
            for place in range(1, words - 1):
                inside |= pad(lists, (place, words - 1 - place))
        counts = [self._look_up(_extend_hash(count, hashes)) for count in _WORD_COUNTS]
        bits = torch.stack([self._look_up(hashes), first, inside, last, *counts], dim=-1)
        return bits[..., None] >> torch.arange(MAX_LISTS, device=hashes.device) & 1

    def _look_up(self, hashes: Tensor) -> Tensor:
        """The lists that have each hash, as bits."""
        keys = self.keys[torch.searchsorted(self.keys, hashes << MAX_LISTS)]
        return keys % (1 << MAX_LISTS) * (keys >> MAX_LISTS == hashes)


def _read_keys(path: str) -> list[int]:
    """In order, each hash with a bit for each list that has it."""
    names = defaultdict(set)
    for document in read_labelled(path, None, "entities"):
        for span in document.entities or ():
            names[span.type].add(tuple(map(hash_word, document.tokens[span.start : span.end])))
    if len(names) > MAX_LISTS:
        raise ConfigurationError(f"{path} has {len(names)} types; the limit is {MAX_LISTS}.")

    lists: dict[int, int] = defaultdict(int)
    for bit, (_, listed) in enumerate(sorted(names.items())):
        counts = Counter(word for name in listed if len(name) > 1 for word in name)
        words = [(n, word) for word, count in counts.items() for n in _WORD_COUNTS if count >= n]
        for entry in (*listed, *words):
            lists[reduce(_extend_hash, entry)] |= 1 << bit
    return sorted(key << MAX_LISTS | bits for key, bits in lists.items())
