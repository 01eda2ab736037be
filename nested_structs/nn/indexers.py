"""Indexers that look at one word at a time."""

from array import array
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, Optional

import torch
from allennlp.data import IndexedTokenList, Token, TokenIndexer, Vocabulary

MOST_CHARACTERS = 100
"""Of a longer word, a model reads the two ends. A batch is padded to its longest word."""

_CACHED_WORDS = 2**15


def shorten_word(word: str, most: int = MOST_CHARACTERS) -> str:
    """The word, or its start and its end if it has more than `most` characters."""
    return word if len(word) <= most else word[: most // 2] + word[-(most // 2) :]


class WordIndexer(TokenIndexer):
    """Gives each word one row, whatever stands around it, and works that row out only once.

    # Parameters

    key : the name under which the embedder gets the rows.
    namespace : the vocabulary namespace on which the rows depend.
    """

    def __init__(self, key: str, namespace: str) -> None:
        super().__init__()
        self._key = key
        self._namespace = namespace
        self._cache: Optional[tuple[Vocabulary, int, Callable[[str], Any]]] = None

    def index_word(self, vocabulary: Vocabulary, word: str) -> Any:
        """The word's row."""
        raise NotImplementedError

    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> IndexedTokenList:
        size = vocabulary.get_vocab_size(self._namespace)  # Fine-tuning extends a vocabulary.
        if self._cache is None or self._cache[0] is not vocabulary or self._cache[1] != size:
            cached = lru_cache(_CACHED_WORDS)(partial(self.index_word, vocabulary))
            self._cache = vocabulary, size, cached
        row = self._cache[2]
        return {self._key: [row(token.text) for token in tokens]}

    def get_empty_token_list(self) -> IndexedTokenList:
        return {self._key: []}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_cache": None}


_WORD_EDGE = "@@EDGE@@"


@TokenIndexer.register("word_characters")
class CharacterIndexer(WordIndexer):
    """Indexes each distinct word once, for `character_cnn` and `character_lstm`.

    Registered as `word_characters`. A mark stands at both edges of a word, so that an empty word
    has ids too.

    # Parameters

    namespace : the vocabulary namespace of the characters.
    max_characters : a longer word is represented by its two ends, this many characters in all.
    """

    def __init__(self, namespace: str = "token_characters", max_characters: int = 30) -> None:
        super().__init__("characters", namespace)
        self._max_characters = max_characters
        self._width = max_characters + 2

    def count_vocab_items(self, token: Token, counter: dict[str, dict[str, int]]) -> None:
        counts = counter[self._namespace]
        for character in (_WORD_EDGE, *token.ensure_text()):
            counts[character] += 1

    def index_word(self, vocabulary: Vocabulary, word: str) -> bytes:
        characters = (_WORD_EDGE, *shorten_word(word, self._max_characters), _WORD_EDGE)
        ids = [vocabulary.get_token_index(c, self._namespace) for c in characters]
        return array("i", ids + [0] * (self._width - len(ids))).tobytes()

    def as_padded_tensor_dict(
        self, tokens: IndexedTokenList, padding_lengths: dict[str, int]
    ) -> dict[str, torch.Tensor]:
        size = padding_lengths["characters"] * self._width * array("i").itemsize
        rows = bytearray().join(tokens["characters"]).ljust(size, b"\0")
        return {"characters": torch.frombuffer(rows, dtype=torch.int32).view(-1, self._width)}
