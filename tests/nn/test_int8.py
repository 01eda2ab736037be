import copy
import json
import logging
import pickle
import subprocess
import sys

import pytest
import torch
import transformers
from allennlp.data import Vocabulary
from allennlp.modules.token_embedders import PretrainedTransformerMismatchedEmbedder
from torch import nn

import nested_structs
from nested_structs.archives.loading import use_int8
from nested_structs.errors import InputError
from nested_structs.nn.adapters import LoraTransformer
from nested_structs.nn.embedders import CharacterCnn
from nested_structs.nn.encoders import FastLstm, SteppedLstm
from nested_structs.nn.int8 import quantize
from nested_structs.nn.int8.bert import Int8Bert
from nested_structs.nn.int8.lstm import Int8Lstm, Int8SteppedLstm
from tests.processes import DATA, allennlp, evaluate

LENGTHS = torch.tensor([7, 1, 0, 4])
MASK = torch.arange(7) < LENGTHS[:, None]


@pytest.fixture(autouse=True)
def _seeded_inference():
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        yield


def assert_rounded(found, expected):
    """Near, but not the same: float weights would pass for 8-bit ones otherwise."""
    assert 1e-4 < (found - expected).norm() / expected.norm() < 0.04


def scrambled(module):
    """Fresh weights are too small and too alike to show a misplaced one."""
    for parameter in module.parameters():
        parameter.add_(0.15 * torch.randn_like(parameter))
    return module.eval()


@pytest.mark.parametrize("layers", [1, 3])
def test_the_lstm_is_the_float_one_but_for_rounding(layers):
    lstm, inputs = scrambled(FastLstm(9, 5, layers)), torch.randn(4, 7, 9)
    assert_rounded(Int8Lstm(lstm)(inputs, MASK), lstm(inputs, MASK))


def test_repeated_words_and_empty_batches():
    lstm, inputs = scrambled(FastLstm(9, 5, 2)), torch.randn(3, 9)[torch.randint(3, (4, 7))]
    assert_rounded(Int8Lstm(lstm)(inputs, MASK), lstm(inputs, MASK))
    assert not Int8Lstm(lstm)(inputs, MASK & False).any()


@pytest.mark.parametrize("rows", [1, 300])
def test_a_step_is_the_float_one_but_for_rounding_and_no_row_changes_another(rows):
    lstm, given = scrambled(SteppedLstm(9, 5)), [torch.randn(rows, size) for size in (9, 5, 5)]
    rounded = Int8SteppedLstm(lstm)
    together, alone = rounded.step(*given), rounded.step(*(part[-1:] for part in given))
    assert_rounded(torch.cat(together), torch.cat(lstm.step(*given)))
    assert torch.allclose(torch.cat(alone), torch.stack([part[-1] for part in together]), atol=1e-6)


def test_kept_word_vectors_are_the_computed_ones(monkeypatch):
    monkeypatch.setattr("nested_structs.nn.embedders._KEPT_VECTORS", 10)
    vocab = Vocabulary(tokens_to_add={"token_characters": list("abc")})
    computed = CharacterCnn(vocab, embedding_dim=3, num_filters=4)
    (kept := copy.deepcopy(computed)).keep_vectors()
    for _ in range(20):
        words = torch.randint(2, 5, (2, 3, 4), dtype=torch.int32)
        words *= torch.arange(4) < torch.randint(5, (2, 3, 1)).index_fill(1, torch.tensor(0), 1)
        assert torch.allclose(kept(words), computed(words), atol=1e-6)
    assert 0 < len(kept._known) <= 16


def test_the_largest_weights_and_inputs_do_not_overflow():
    lstm, inputs = FastLstm(64, 4), torch.ones(4, 7, 64)
    for parameter in lstm.parameters():
        parameter.fill_(0.01)
    assert torch.allclose(Int8Lstm(lstm)(inputs, MASK), lstm(inputs, MASK), atol=0.01)


@pytest.mark.parametrize("threads", [1, 3])
def test_no_sentence_changes_another(threads, monkeypatch):
    lstm = Int8Lstm(scrambled(FastLstm(9, 5, 2)))
    inputs, lengths = torch.randn(60, 7, 9), torch.randint(5, 8, (60,))
    inputs[0] *= 100
    mask = torch.arange(7) < lengths[:, None]
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    together = pickle.loads(pickle.dumps(lstm))(inputs, mask)
    for row, length in enumerate(lengths):
        alone = lstm(inputs[row, None, :length], mask[row, None, :length])
        assert torch.allclose(together[row, :length], alone[0], rtol=0, atol=1e-6)


def tiny(kind, **settings):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=20, intermediate_size=32, **sizes, **settings
    )
    return scrambled(transformers.AutoModel.from_config(config))


@pytest.mark.parametrize("kind", ["bert", "roberta", "xlm-roberta", "camembert"])
def test_each_layer_of_a_transformer_is_the_float_one_but_for_rounding(kind):
    model = tiny(kind, output_hidden_states=True)
    inputs = {"input_ids": torch.randint(2, 20, (4, 7)), "attention_mask": MASK.float()}
    assert Int8Bert.suits(model)
    found, expected = Int8Bert(model)(**inputs), model(**inputs)
    assert_rounded(found.last_hidden_state[MASK], expected.last_hidden_state[MASK])
    for ours, theirs in zip(found.hidden_states[1:], expected.hidden_states[1:], strict=True):
        assert_rounded(ours[MASK], theirs[MASK])


def test_adapters_count(tiny_transformer):
    embedder = scrambled(LoraTransformer(str(tiny_transformer), rank=2, alpha=8))._matched_embedder
    pieces = torch.randint(5, 20, (4, 7))
    expected = embedder(pieces, MASK)
    quantize(embedder)
    assert_rounded(embedder(pieces, MASK)[MASK], expected[MASK])


@pytest.mark.parametrize(("kind", "settings"), [("mpnet", {}), ("bert", {"hidden_act": "relu"})])
def test_another_kind_of_transformer_stays_and_says_so(kind, settings, tiny_transformer, caplog):
    embedder = PretrainedTransformerMismatchedEmbedder(str(tiny_transformer))._matched_embedder
    embedder.transformer_model = model = tiny(kind, **settings)
    with caplog.at_level(logging.WARNING):
        use_int8({"mine": nn.Sequential(embedder)}, -1, int8=True)
    assert embedder.transformer_model is model
    assert f"The {kind} transformer keeps its weights" in caplog.text
    assert "int8 changes nothing here" in caplog.text


@pytest.mark.parametrize(
    ("model", "text"),
    [("genia", "The IL-2 gene is on in T cells."), ("sanskrit", "rājapuruṣo gṛhaṃ gacchati")],
)
def test_a_built_in_model_finds_the_same_spans(model, text):
    exact, rounded = (
        nested_structs.load(f"builtin:{model}", int8=int8)(text).spans for int8 in (False, None)
    )
    assert [(s.text, s.type) for s in rounded] == [(s.text, s.type) for s in exact] != []
    assert [s.score for s in rounded] != [s.score for s in exact]
    assert [s.score for s in rounded] == pytest.approx([s.score for s in exact], abs=0.05)


def test_a_users_model_is_rounded_only_if_asked(tiny_run):
    run, data = tiny_run("lhbn"), DATA["lhbn"]
    exact, rounded = evaluate(run, data), evaluate(run, data, "--int8")
    assert 0 < abs(rounded["loss"] - exact["loss"]) < 0.05 * exact["loss"]
    assert evaluate(run, data, "--no-int8") == exact


@pytest.mark.parametrize(("flags", "int8"), [([], True), (["--no-int8"], False)])
def test_both_commands_round_a_built_in_model_unless_asked_not_to(flags, int8, tmp_path):
    data, output = DATA["lhbn"], tmp_path / "evaluated.jsonl"
    lines = allennlp("predict", "builtin:genia", data, *flags).stdout.splitlines()
    evaluate("builtin:genia", data, "--predictions-output-file", output, *flags)
    records = [json.loads(line) for line in data.read_text().splitlines()]
    results = nested_structs.load("builtin:genia", int8=int8)(records)
    assert list(map(json.loads, lines)) == [result.to_json() for result in results]
    assert output.read_text().splitlines() == lines


def test_a_gpu_is_refused():
    with pytest.raises(InputError, match="CPU alone"):
        nested_structs.load("builtin:genia", cuda_device=0, int8=True)


def test_telemetry_is_off_before_onnx_runtime_is_imported(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    program = """
import os, runpy, sys
stub = type("Stub", (), {"Tensor": None, "protobuf": None})
sys.modules.update({"onnxruntime": None, "torch": stub, "nested_structs.nn.int8": stub})
try:
    runpy.run_path("nested_structs/nn/int8/graph.py")
except ImportError:
    print(os.environ["ORT_DISABLE_TELEMETRY"])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"
