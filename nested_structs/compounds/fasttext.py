"""Word embeddings that start from FastText vectors."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Optional
from urllib.parse import urlparse

import numpy
import torch
from allennlp.common.file_utils import cached_path
from allennlp.data import Vocabulary
from allennlp.modules import Embedding, TokenEmbedder

from nested_structs.errors import InputError, Location
from nested_structs.formats import read_documents
from nested_structs.text.sanskrit import scripts
from nested_structs.text.sanskrit.detection import find_script

logger = logging.getLogger(__name__)

_STANDARD_DEVIATION = 0.3
_SCRIPTS = ("slp1", "devanagari", "iast")


@TokenEmbedder.register("sanskrit_fasttext")
class SanskritFastText(Embedding):
    """A table of SLP1 words that starts from FastText. Registered as `sanskrit_fasttext`.

    # Parameters

    embedding_dim : the width of the vectors.
    pretrained_file : the path or URL of FastText vectors (`.vec` or `.bin`, gzipped or not) for
        words in SLP1, Devanagari or IAST; or else of a corpus, on whose words vectors are trained.
        Without it, the table starts at random.
    epochs : the passes over a corpus.
    trainable : whether the table is trained further.
    vocab_namespace : the indexer's namespace.
    """

    def __init__(
        self,
        vocab: Vocabulary,
        embedding_dim: int,
        pretrained_file: Optional[str] = None,
        epochs: int = 5,
        trainable: bool = True,
        vocab_namespace: str = "tokens",
    ) -> None:
        super().__init__(
            embedding_dim, vocab=vocab, vocab_namespace=vocab_namespace, trainable=trainable
        )
        torch.nn.init.normal_(self.weight, std=_STANDARD_DEVIATION)
        if pretrained_file is None:
            return
        indices = vocab.get_token_to_index_vocabulary(vocab_namespace)
        words = [word for word in indices if not word.startswith("@@")]
        with _fetch(pretrained_file) as path:
            vectors = _look_up_vectors(path, words, embedding_dim, epochs)
        if not vectors:
            raise InputError("no word of the corpus has a vector here", Location(pretrained_file))
        logger.info("FastText has vectors for %d of %d words", len(vectors), len(words))
        table = torch.from_numpy(numpy.stack(list(vectors.values()))).float()
        if table.size(1) != embedding_dim:
            message = f"these vectors have {table.size(1)} numbers, so set `embedding_dim` to that"
            raise InputError(message, Location(pretrained_file))
        # Vectors from a small corpus all point much the same way until their mean is taken out.
        table -= table.mean(0)
        table *= _STANDARD_DEVIATION / table.square().mean().sqrt().clamp(min=1e-8)
        self.weight.data[[indices[word] for word in vectors]] = table


@contextmanager
def _fetch(file: str) -> Iterator[str]:
    """A path as it is, and a URL's download under the URL's name, which tells its format."""
    if "://" not in file:
        yield file
        return
    try:
        download = cached_path(file)
    except Exception as error:  # Each scheme's client has errors of its own.
        raise InputError(f"this cannot be downloaded ({error})", Location(file)) from None
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, Path(urlparse(file).path).name or "download")
        link.symlink_to(Path(download).resolve())
        try:
            yield str(link)
        except InputError as error:
            place = replace(error.location or Location(file), path=file)
            raise InputError(error.message, place) from None


def _look_up_vectors(
    path: str, words: list[str], dim: int, epochs: int
) -> dict[str, numpy.ndarray]:
    """The words that have a vector in some script. The file's commonest script goes first."""
    suffix = Path(path.removesuffix(".gz")).suffix
    vectors = _load(path, suffix) if suffix in (".vec", ".bin") else _train(path, dim, epochs)
    spellings = sorted(
        ([scripts.from_slp1(word, script) for word in words] for script in _SCRIPTS),
        key=lambda spelled: -sum(spelling in vectors.key_to_index for spelling in spelled),
    )
    return {
        word: vectors[known[0]]
        for word, *spelled in zip(words, *spellings, strict=True)
        if (known := [spelling for spelling in spelled if spelling in vectors])
    }


def _load(path: str, suffix: str) -> Any:
    from gensim import utils
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors

    try:
        if suffix == ".bin":
            return load_facebook_vectors(path)
        with utils.open(path, encoding="utf-8-sig") as file:
            has_header = all(map(str.isdigit, file.readline().split()))
        return KeyedVectors.load_word2vec_format(
            path, encoding="utf-8-sig", no_header=not has_header
        )
    except (NotImplementedError, AssertionError, ValueError, EOFError, OSError) as error:
        raise InputError(
            f"FastText vectors cannot be read here ({error})", Location(path)
        ) from None


def _train(corpus: str, dim: int, epochs: int) -> Any:
    from gensim.models import FastText

    sentences = [
        scripts.to_slp1(
            document.tokens, find_script(document.tokens, document.script, document.location)
        )
        for document in read_documents(corpus)
    ]
    buckets = min(100_000, 20 * sum(map(len, sentences)))
    # One worker, so that the result depends on the seed alone.
    options = {"sg": 1, "min_count": 1, "workers": 1, "seed": torch.initial_seed() % 2**31}
    return FastText(sentences, vector_size=dim, epochs=epochs, bucket=buckets, **options).wv
