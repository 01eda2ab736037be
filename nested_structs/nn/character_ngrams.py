"""Words as bags of character n-grams, which carry over to words that training never saw."""

from functools import cache
from typing import Optional

import numpy as np
import torch
from allennlp.data import IndexedTokenList, Token, TokenIndexer, Vocabulary
from allennlp.modules import TokenEmbedder
from allennlp.modules.token_embedders import Embedding
from torch import Tensor, nn

from nested_structs.nn.indexers import WordIndexer, shorten_word


@TokenIndexer.register("character_ngrams")
class CharacterNgramsIndexer(WordIndexer):
    """Lists the known n-grams of each word, with marks for its start and end.

    Registered as a `TokenIndexer` with the name "character_ngrams".

    # Parameters

    namespace : `str`, optional (default = `"ngrams"`)
    min_length : `int`, optional (default = `2`)
    max_length : `int`, optional (default = `6`)
    uncounted_tag : `str`, optional
        Words with this `tag_` add no n-grams to the vocabulary.
    """

    def __init__(
        self,
        namespace: str = "ngrams",
        min_length: int = 2,
        max_length: int = 6,
        uncounted_tag: Optional[str] = None,
    ) -> None:
        super().__init__("ngrams", namespace)
        self._lengths = range(min_length, max_length + 1)
        self._uncounted_tag = uncounted_tag

    def _list_ngrams(self, word: str) -> list[str]:
        marked = f"^{shorten_word(word)}$"
        return list(map(marked.__getitem__, _list_slices(len(marked), self._lengths)))

    def count_vocab_items(self, token: Token, counter: dict[str, dict[str, int]]) -> None:
        if self._uncounted_tag is not None and token.tag_ == self._uncounted_tag:
            return
        counts = counter[self._namespace]
        for ngram in self._list_ngrams(token.ensure_text()):
            counts[ngram] += 1

    def index_word(self, vocabulary: Vocabulary, word: str) -> np.ndarray:
        known = vocabulary.get_token_to_index_vocabulary(self._namespace)
        return np.fromiter(filter(None, map(known.get, self._list_ngrams(word))), dtype=np.int32)

    def get_padding_lengths(self, indexed_tokens: IndexedTokenList) -> dict[str, int]:
        rows = indexed_tokens["ngrams"]
        return {"ngrams": len(rows), "ngrams_per_word": max(map(len, rows), default=0)}

    def as_padded_tensor_dict(
        self, tokens: IndexedTokenList, padding_lengths: dict[str, int]
    ) -> dict[str, Tensor]:
        shape = (padding_lengths["ngrams"], max(padding_lengths["ngrams_per_word"], 1))
        padded = np.zeros(shape, dtype=np.int32)
        if rows := tokens["ngrams"]:
            lengths = np.fromiter(map(len, rows), dtype=np.int64)
            padded[: len(rows)][np.arange(shape[1]) < lengths[:, None]] = np.concatenate(rows)
        return {"ngrams": torch.from_numpy(padded)}


@cache
def _list_slices(size: int, lengths: range) -> list[slice]:
    return [slice(start, start + n) for n in lengths for start in range(size - n + 1)]


@TokenEmbedder.register("character_ngrams")
class CharacterNgramsEmbedder(TokenEmbedder):
    """The sum of a word's n-gram embeddings, over the square root of their number.

    Registered as a `TokenEmbedder` with the name "character_ngrams".

    # Parameters

    embedding_dim : `int`
    vocab_namespace : `str`, optional (default = `"ngrams"`)
    dropout : `float`, optional (default = `0.0`)
        The share of n-grams left out in training.
    std : `float`, optional (default = `0.1`)
        The standard deviation of the initial vectors.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        embedding_dim: int,
        vocab_namespace: str = "ngrams",
        dropout: float = 0.0,
        std: float = 0.1,
    ) -> None:
        super().__init__()
        self._table = Embedding(embedding_dim, vocab_namespace=vocab_namespace, vocab=vocab)
        nn.init.normal_(self._table.weight, std=std)
        self._dropout = dropout

    def get_output_dim(self) -> int:
        return self._table.get_output_dim()

    def forward(self, ngrams: Tensor) -> Tensor:
        """From the shape (batch, tokens, n-grams) to (batch, tokens, embedding_dim)."""
        kept = ngrams != 0
        # Shape: (batch * tokens,)
        scales = kept.sum(2).flatten().clamp(min=1).float().rsqrt()
        if self.training and self._dropout:
            scales = scales / (1 - self._dropout)
            kept &= torch.rand(kept.shape, device=kept.device) >= self._dropout
        counts = kept.sum(2).flatten()
        sums = nn.functional.embedding_bag(
            ngrams[kept].long(), self._table.weight, counts.cumsum(0) - counts, mode="sum"
        )
        return (sums * scales[:, None]).view(*ngrams.shape[:2], -1)
