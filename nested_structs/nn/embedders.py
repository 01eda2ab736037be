"""Embedders of single words: from their characters, or from a table with word dropout."""

from typing import Any, Optional

import numpy
import torch
from allennlp.data import Vocabulary
from allennlp.data.vocabulary import DEFAULT_OOV_TOKEN
from allennlp.modules import Embedding, TokenEmbedder
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, linear, pad

from nested_structs.compat.host_copies import on_host, to_device
from nested_structs.nn.encoders import FastLstm

_KEPT_VECTORS = 20_000


class _CharacterEmbedder(TokenEmbedder):
    """Encodes each distinct word of a batch once. No word's vector depends on the padding."""

    def __init__(self, vocab: Vocabulary, namespace: str, embedding_dim: int) -> None:
        super().__init__()
        self.embedding = Embedding(embedding_dim, vocab=vocab, vocab_namespace=namespace)
        nn.init.normal_(self.embedding.weight)
        self._known: Optional[dict[bytes, numpy.ndarray]] = None

    def keep_vectors(self) -> None:
        """Keeps each word's vector from now on. The weights must stay as they are, on the CPU."""
        self._known = {}

    def encode(self, characters: Tensor, mask: Tensor) -> Tensor:
        """From ids in the shape (words, characters) to (words, output_dim)."""
        raise NotImplementedError

    def forward(self, characters: Tensor) -> Tensor:
        # Shape: (distinct words, characters), (batch * length)
        words, places = _find_distinct_rows(on_host(characters).flatten(0, -2))
        if self._known is None:
            vectors = self._encode_words(words, characters.device)
        else:
            vectors = self._recall_words(words, self._known)
        places = to_device(places, characters.device)
        return vectors.index_select(0, places).view(*characters.shape[:-1], -1)

    def _encode_words(self, words: Tensor, device: torch.device) -> Tensor:
        words = words[:, : int(words.ne(0).sum(-1).max())]
        return self.encode(to_device(words, device).long(), to_device(words != 0, device))

    def _recall_words(self, words: Tensor, known: dict[bytes, numpy.ndarray]) -> Tensor:
        keys = _view_as_strings(words).tolist()
        vectors: list[Any] = list(map(known.get, keys))
        if new := [row for row, vector in enumerate(vectors) if vector is None]:
            if len(known) > _KEPT_VECTORS:
                known.clear()
            # Padding alone has no characters to encode, so the longest word always goes along.
            rows = [*new, int(words.ne(0).sum(-1).argmax())]
            encoded = self._encode_words(words[rows], words.device).numpy()
            for row, vector in zip(new, encoded, strict=False):
                known[keys[row]] = vectors[row] = vector
        return torch.from_numpy(numpy.array(vectors))


def _view_as_strings(rows: Tensor) -> numpy.ndarray:
    return rows.contiguous().numpy().view(f"V{rows.size(1) * rows.element_size()}").ravel()


def _find_distinct_rows(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the distinct rows, and each row's place among them."""
    # torch compares rows as tensors, one pair at a time. Comparing bytes is far faster.
    _, firsts, places = numpy.unique(_view_as_strings(rows), return_index=True, return_inverse=True)
    return rows[torch.from_numpy(firsts)], torch.from_numpy(places)


@TokenEmbedder.register("character_cnn")
class CharacterCnn(_CharacterEmbedder):
    """Max-pooled convolutions over `word_characters`, registered as `character_cnn`.

    # Parameters

    embedding_dim : the width of a character's vector.
    num_filters : the filters of each width.
    widths : how many characters the filters see; 3 by default.
    namespace : the indexer's namespace.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        embedding_dim: int,
        num_filters: int,
        widths: Optional[list[int]] = None,
        namespace: str = "token_characters",
    ) -> None:
        super().__init__(vocab, namespace, embedding_dim)
        widths = widths or [3]
        self._output_dim = num_filters * len(widths)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(embedding_dim, num_filters, width, padding=width // 2) for width in widths
        )

    def get_output_dim(self) -> int:
        return self._output_dim

    def encode(self, characters: Tensor, mask: Tensor) -> Tensor:
        # Most of a batch of words is padding, so only the characters' own windows are filtered.
        # Shape: (characters of all words, num_filters) each
        if torch.is_grad_enabled():
            vectors = self.embedding(characters) * mask[..., None]
            features = [_convolve(convolution, vectors, mask) for convolution in self.convolutions]
            if mask.is_cuda:  # There, a bag's maximum has no backward pass in bfloat16.
                features = [feature.float() for feature in features]
        else:
            table = self.embedding.weight
            features = [
                _convolve_by_lookup(convolution, table, characters, mask)
                for convolution in self.convolutions
            ]
        lengths = mask.sum(1)
        rows, starts = (
            torch.arange(len(features[0]), device=mask.device),
            lengths.cumsum(0) - lengths,
        )
        return torch.cat(
            [embedding_bag(rows, feature, starts, mode="max") for feature in features], 1
        ).relu()


def _convolve_by_lookup(layer: Any, table: Tensor, characters: Tensor, mask: Tensor) -> Tensor:
    """`_convolve` from ids, as a sum of what each character adds at its place in a window."""
    (width,), (padding,) = layer.kernel_size, layer.padding
    # Shape: (width, alphabet, num_filters)
    parts = table @ layer.weight.permute(2, 1, 0)
    parts[:, 0] = 0
    parts[0] += layer.bias
    windows = pad(characters, (padding, padding)).unfold(1, width, 1)[:, : mask.size(1)][mask]
    rows = windows + len(table) * torch.arange(width, device=mask.device)
    return embedding_bag(rows, parts.flatten(0, 1), mode="sum")


def _convolve(layer: Any, characters: Tensor, mask: Tensor) -> Tensor:
    """A `Conv1d`'s output at the places in `mask`."""
    (width,), (padding,) = layer.kernel_size, layer.padding
    padded = pad(characters, (0, 0, padding, padding))
    words, places = to_device(on_host(mask).nonzero(), mask.device).unbind(1)
    windows = (words * padded.size(1) + places)[:, None] + torch.arange(width, device=mask.device)
    inputs = padded.flatten(0, 1).index_select(0, windows.flatten())
    weight = layer.weight.transpose(1, 2).flatten(1)
    return linear(inputs.view(-1, weight.size(1)), weight, layer.bias)


@TokenEmbedder.register("character_lstm")
class CharacterLstm(_CharacterEmbedder):
    """The last states of a BiLSTM over `word_characters`, registered as `character_lstm`.

    # Parameters

    embedding_dim : the width of a character's vector.
    hidden_size : the width of each direction; the output is twice as wide.
    namespace : the indexer's namespace.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        embedding_dim: int,
        hidden_size: int,
        namespace: str = "token_characters",
    ) -> None:
        super().__init__(vocab, namespace, embedding_dim)
        self.lstm = FastLstm(embedding_dim, hidden_size)

    def get_output_dim(self) -> int:
        return self.lstm.get_output_dim()

    def encode(self, characters: Tensor, mask: Tensor) -> Tensor:
        from_left, from_right = self.lstm(self.embedding(characters), mask).chunk(2, dim=-1)
        words = torch.arange(len(mask), device=mask.device)
        return torch.cat([from_left[words, mask.sum(1) - 1], from_right[:, 0]], dim=-1)


@TokenEmbedder.register("dropped_embedding")
class DroppedEmbedding(Embedding):
    """AllenNLP's `embedding` with word dropout, registered as `dropped_embedding`.

    # Parameters

    word_dropout : the share of words that training replaces with the unknown word.
    std : the standard deviation of the initial vectors, where there is no `pretrained_file`.

    The other parameters are those of `embedding`.
    """

    def __init__(
        self, vocab: Vocabulary, word_dropout: float, std: float = 0.1, **kwargs: Any
    ) -> None:
        super().__init__(vocab=vocab, **kwargs)
        self._word_dropout = word_dropout
        self._unknown = vocab.get_token_index(DEFAULT_OOV_TOKEN, self._vocab_namespace)
        if not kwargs.get("pretrained_file"):
            nn.init.normal_(self.weight, std=std)

    def forward(self, tokens: Tensor) -> Tensor:
        if self.training:
            dropped = torch.rand(tokens.shape, device=tokens.device) < self._word_dropout
            tokens = tokens.masked_fill(dropped, self._unknown)
        return super().forward(tokens)
