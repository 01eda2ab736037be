"""Word vectors from a file, for every word that the file has, in the training data or not."""

import hashlib
import logging
from array import array
from functools import lru_cache
from pathlib import Path
from typing import Any, Optional
from weakref import WeakValueDictionary

import numpy
import torch
from allennlp.common import Tqdm
from allennlp.data import IndexedTokenList, Token, TokenIndexer, Vocabulary
from allennlp.data.token_indexers import SingleIdTokenIndexer
from allennlp.modules import Embedding, TokenEmbedder
from allennlp.modules.token_embedders.embedding import EmbeddingsTextFile
from torch import Tensor, nn

from nested_structs.compat.host_copies import on_host, to_device
from nested_structs.errors import InputError, Location

logger = logging.getLogger(__name__)


def _hash(word: str) -> int:
    digest = hashlib.blake2b(word.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


_cached_hash = lru_cache(100_000)(_hash)


@TokenIndexer.register("pretrained_vectors")
class PretrainedVectorsIndexer(SingleIdTokenIndexer):
    """AllenNLP's `single_id`, with each word's hash too. Registered as `pretrained_vectors`."""

    def tokens_to_indices(self, tokens: list[Token], vocabulary: Vocabulary) -> IndexedTokenList:
        words = map(self._get_feature_value, [*self._start_tokens, *tokens, *self._end_tokens])
        hashes = [_cached_hash(word.lower() if self.lowercase_tokens else word) for word in words]
        return {**super().tokens_to_indices(tokens, vocabulary), "hashes": hashes}

    def get_empty_token_list(self) -> IndexedTokenList:
        return {"tokens": [], "hashes": []}


@TokenEmbedder.register("pretrained_vectors")
class PretrainedVectors(Embedding):
    """A word's vector in the file, plus what training adds to it.

    Registered as `pretrained_vectors`, for the indexer of that name. The whole file is kept with
    the weights, in float16, so a trained model needs no file. It stays in the host's memory.

    # Parameters

    pretrained_file : GloVe or word2vec text, by path or URL. Without it, vectors start at random.

    The other parameters are those of `embedding`.
    """

    def __init__(
        self, vocab: Vocabulary, pretrained_file: Optional[str] = None, **kwargs: Any
    ) -> None:
        super().__init__(vocab=vocab, **kwargs)
        self._vocab, dim = vocab, self.weight.size(1)
        self.table = (
            _load_shared_table(pretrained_file, dim) if pretrained_file else _Table.empty(dim)
        )
        if pretrained_file:
            nn.init.zeros_(self.weight)

    def forward(self, tokens: Tensor, hashes: Optional[Tensor] = None) -> Tensor:
        if hashes is None:  # A plain `single_id` tells only the words of the vocabulary.
            words = self._vocab.get_index_to_token_vocabulary(self._vocab_namespace)
            hashes = on_host(tokens).clone().apply_(lambda index: _cached_hash(words[index]))
        vectors = to_device(self.table(on_host(hashes)), tokens.device).to(self.weight.dtype)
        if self._projection is not None:
            vectors = nn.functional.linear(vectors, self._projection.weight)
        return super().forward(tokens) + vectors


class _Table(nn.Module):
    """Sorted hashes and their vectors.

    They are no buffers: those would move to the GPU, and go to every worker at every step.
    """

    def __init__(self, hashes: Tensor, vectors: Tensor) -> None:
        super().__init__()
        self.hashes, self.vectors = hashes, vectors

    @classmethod
    def empty(cls, dim: int) -> "_Table":
        return cls(torch.zeros(0, dtype=torch.long), torch.zeros(0, dim, dtype=torch.half))

    def forward(self, hashes: Tensor) -> Tensor:
        """Each hash's vector, or zeros."""
        if not len(self.hashes):
            return self.vectors.new_zeros(*hashes.shape, self.vectors.size(1))
        rows = torch.searchsorted(self.hashes, hashes).clamp(max=len(self.hashes) - 1)
        return self.vectors[rows].masked_fill((self.hashes[rows] != hashes)[..., None], 0)

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        destination.update({prefix + "hashes": self.hashes, prefix + "vectors": self.vectors})

    def _load_from_state_dict(
        self, state: Any, prefix: str, metadata: Any, strict: bool, missing: list[str], *_: Any
    ) -> None:
        for name in ("hashes", "vectors"):
            if prefix + name in state:
                setattr(self, name, state[prefix + name].cpu())
            else:
                missing.append(prefix + name)


_tables: WeakValueDictionary[object, _Table] = WeakValueDictionary()


def _load_shared_table(file: str, dim: int) -> _Table:
    """LHBN builds an embedder for each of its encoders, and they all get one table."""
    path = Path(file)
    stat = path.stat() if "://" not in file and path.is_file() else None
    key = file, dim, stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns)
    if (table := _tables.get(key)) is None:
        try:
            table = _tables[key] = _read(file, dim)
        except (UnicodeDecodeError, StopIteration, EOFError):
            message = "this is no whole file of GloVe or word2vec vectors as UTF-8 text"
            raise InputError(message, Location(file)) from None
    return table


def _read(file: str, dim: int) -> _Table:
    logger.info("Reading the word vectors in %s", file)
    hashes, numbers, bad_lines = array("q"), bytearray(), []
    with EmbeddingsTextFile(file, "utf-8-sig") as lines, numpy.errstate(over="ignore"):
        for number, line in enumerate(Tqdm.tqdm(lines), 2 if lines.num_tokens else 1):
            word, *fields = line.rstrip().split(" ")
            if (vector := _parse_vector(fields, dim)) is not None:
                hashes.append(_hash(word))
                numbers += vector.tobytes()
            elif not hashes and fields:
                message = f"a word and {dim} numbers were expected, and {len(fields)} fields follow"
                raise InputError(
                    f"{message} the word. Check `embedding_dim`", Location(file, number)
                )
            elif word:
                bad_lines.append(number)
    if not hashes:
        raise InputError("there are no word vectors here", Location(file))
    if bad_lines:
        logger.warning(
            "%s: this line is not one word and %d numbers. Such lines are left out: %d in all.",
            *(Location(file, bad_lines[0]), dim, len(bad_lines)),
        )
    keys, rows = numpy.unique(hashes, return_index=True)
    vectors = numpy.frombuffer(numbers, numpy.float16).reshape(-1, dim)[rows]
    return _Table(torch.from_numpy(keys), torch.from_numpy(vectors))


def _parse_vector(fields: list[str], dim: int) -> Optional[numpy.ndarray]:
    try:
        vector = numpy.array(list(map(float, fields)), numpy.float16)
    except ValueError:
        return None
    return vector if len(vector) == dim and numpy.isfinite(vector).all() else None
