"""Counts what a training step of an LHBN config holds, on the meta device, which has only shapes.

    python -m tests.gpu.memory lhbn_ace05 lhbn_ace05_24gb lhbn_ace05_16gb

The transformer has the sizes of BERT-large. Nothing is downloaded, allocated or computed.
"""

import sys
import tempfile
import weakref
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import torch
from allennlp.common import Params
from allennlp.data import Batch, DatasetReader, Vocabulary
from allennlp.models import Model
from allennlp.nn.util import move_to_device
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from transformers import BertConfig

from nested_structs.archives import layout
from nested_structs.compat.sandbox import guard_saved_model
from nested_structs.entities.gold import EntitiesField, Gold
from nested_structs.structures import Document, Span
from tests.gpu.experiments import shipped

GIB = 2**30
SENTENCE_WORDS, VOCABULARY_WORDS = 128, 20_000
# A weight, its gradient and Adam's two moments in float32, and autocast's copy in 16 bits.
BYTES_FOR_A_PARAMETER = 18


class Count(NamedTuple):
    parameters: int
    activations: int
    """The bytes that are alive when the backward pass starts, were they all float32."""

    @property
    def gib(self):
        return (BYTES_FOR_A_PARAMETER * self.parameters + self.activations) / GIB


def count(name):
    config = layout.built_sections(shipped(name))
    batch_size = int(shipped(name)["data_loader"]["batch_sampler"]["batch_size"])
    with tempfile.TemporaryDirectory() as folder, guard_saved_model():
        bert = config["model"]["transformer"]["model_name"]
        config = Params(layout.with_local_transformers(config, {bert: _bert_large(Path(folder))}))
        reader = DatasetReader.from_params(config["dataset_reader"])
        batch = Batch([_sentence(reader, number) for number in range(batch_size)])
        vocab = Vocabulary.from_instances(batch)
        vocab.add_tokens_to_namespace(list(map(str, range(VOCABULARY_WORDS))))
        with torch.device("meta"):
            model = Model.from_params(config["model"], vocab=vocab).to("meta").train()
    batch.index_instances(vocab)
    tensors = move_to_device(batch.as_tensor_dict(), torch.device("meta"))
    with _Alive(model.parameters()) as alive, mock.patch("torch._VF.lstm", _lstm, create=True):
        loss = model(**tensors)["loss"]
    assert loss.requires_grad
    return Count(sum(each.numel() for each in model.parameters()), alive.bytes)


def _word(number):
    return f"w{number:011}"


def _bert_large(folder):
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", "a", "b"]
    pieces += map(_word, range(28_996 - len(pieces)))
    (folder / "vocab.txt").write_text("\n".join(pieces) + "\n")
    sizes = {"hidden_size": 1024, "num_hidden_layers": 24, "intermediate_size": 4096}
    BertConfig(vocab_size=len(pieces), num_attention_heads=16, **sizes).save_pretrained(folder)
    return folder


def _sentence(reader, number):
    """Each word comes twice in a sentence, half have two pieces, and a fifth start a span."""
    half = SENTENCE_WORDS // 2
    tokens = [_word(number * half + place) + "s" * (place % 2) for place in range(half)] * 2
    [sentence] = reader.sentences([reader.prepare(Document(tokens, pos=["NN"] * len(tokens)))])
    spans = [Span(start, start + 6, "PER") for start in range(0, len(tokens) - 6, 5)]
    sentence.instance.add_field("gold", EntitiesField(Gold(spans)))
    reader.apply_token_indexers(sentence.instance)
    return sentence.instance


def _lstm(inputs, *arguments):
    """One layer, which keeps its input, and four gates, a cell and a state for each step."""
    memory, weights = next(
        arguments[n : n + 2] for n, each in enumerate(arguments) if isinstance(each, tuple)
    )
    gates = torch.nn.functional.linear(inputs, weights[0]).add(sum(memory).sum()).sigmoid()
    return gates.chunk(4, -1)[0].tanh().tanh(), *memory


class _Alive(TorchDispatchMode):
    """The bytes of the tensors made within it that still exist."""

    def __init__(self, existing):
        super().__init__()
        self.bytes = 0
        self._known = weakref.WeakSet(each.untyped_storage() for each in existing)

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        if function is torch.ops.aten._local_scalar_dense.default and args[0].is_meta:
            return False  # Whether the batch has no padding.
        if kwargs.get("device") == torch.device("cpu") and getattr(args[0], "is_meta", False):
            return torch.ones(args[0].shape, dtype=args[0].dtype)  # Every word is a candidate.
        result = function(*args, **kwargs)
        for each in tree_leaves(result):
            if getattr(each, "is_meta", False) and each.untyped_storage() not in self._known:
                self._note(each.untyped_storage())
        return result

    def _note(self, storage):
        self._known.add(storage)
        self._add(storage.nbytes())
        weakref.finalize(storage, self._add, -storage.nbytes())

    def _add(self, size):
        self.bytes += size


if __name__ == "__main__":
    for name in sys.argv[1:]:
        found = count(name)
        print(
            f"{name}: {found.parameters:,} parameters and {found.activations / GIB:.1f} GiB of "
            f"activations; {found.gib:.1f} GiB in all"
        )
