import copy
import json
import pickle
import subprocess
import sys

import pytest
import torch
import transformers
from allennlp.common import Params, cached_transformers
from allennlp.common.plugins import import_plugins
from allennlp.data import Batch, Instance, Token, TokenIndexer, Tokenizer, Vocabulary
from allennlp.data.fields import TextField
from allennlp.data.tokenizers import PretrainedTransformerTokenizer
from allennlp.models import Model
from allennlp.modules import TokenEmbedder
from allennlp.training.learning_rate_schedulers import LearningRateScheduler
from allennlp.training.optimizers import Optimizer

from tests.compat.workers import score_attachments
from tests.processes import start, wait_for


def python(code, cwd):
    command = [sys.executable, "-c", code]
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.split()


def test_nothing_is_imported_until_allennlp_is(tmp_path):
    assert "nested_structs" not in python("import sys; print(*sys.modules)", tmp_path)
    assert "torch" not in python("import sys, nested_structs; print(*sys.modules)", tmp_path)


@pytest.mark.parametrize(
    "first", ["allennlp, nested_structs", "nested_structs.nn.counts, allennlp"]
)
def test_our_parts_are_registered_in_any_order_without_unused_libraries(first, tmp_path):
    code = f"import sys, {first}; from allennlp.models import Model; Model.by_name('lhbn')"
    modules = python(f"{code}; print(*sys.modules)", tmp_path)
    assert not {"spacy", "nltk", "torchvision", "h5py", "tensorboardX"}.intersection(modules)


def test_all_of_allennlp_models_is_registered():
    import_plugins()
    assert {"crf_tagger", "biaffine_parser", "coref", "bidaf"} <= set(Model.list_available())


def test_a_deferred_library_works_when_it_is_used():
    import spacy
    from allennlp.common.util import sanitize
    from allennlp.training.metrics import SpearmanCorrelation

    assert sanitize(list(spacy.blank("en")("T cells"))) == ["T", "cells"]
    correlation = SpearmanCorrelation()
    correlation(torch.tensor([1.0, 2.0, 3.0]), torch.tensor([9.0, 5.0, 4.0]))
    assert correlation.get_metric() == pytest.approx(-1)


def mismatched(folder, **settings):
    return Params(
        {"type": "pretrained_transformer_mismatched", "model_name": str(folder), **settings}
    )


def embed(sentences, folder, max_length=8, **settings):
    indexer = TokenIndexer.from_params(mismatched(folder, max_length=max_length))
    embedder = TokenEmbedder.from_params(mismatched(folder, max_length=max_length, **settings))
    indexers = {"t": pickle.loads(pickle.dumps(indexer))}
    fields = [TextField([Token(word) for word in words], indexers) for words in sentences]
    batch = Batch([Instance({"text": field}) for field in fields])
    batch.index_instances(Vocabulary())
    return embedder.eval()(**batch.as_tensor_dict()["text"]["t"]), embedder


def test_each_window_is_embedded_as_a_text_of_its_own(tiny_transformer):
    windowed, _ = embed([["abc", "def", "ghi"]], tiny_transformer)
    apart, _ = embed([["abc", "def"], ["ghi"]], tiny_transformer, max_length=None)
    torch.testing.assert_close(windowed[0], torch.cat([apart[0], apart[1, :1]]))


@pytest.mark.parametrize("neighbours", [[], [["IL-2", "\u200b", "", "glycylalanylseryl"]]])
def test_words_without_pieces_are_zeros(neighbours, tiny_transformer):
    vectors, embedder = embed([["\u200b"], *neighbours], tiny_transformer)
    vectors.square().sum().backward()
    assert not vectors[0, 0].any()
    assert all(p.grad.isfinite().all() for p in embedder.parameters() if p.grad is not None)


def test_the_transformer_tokenizer_gives_offsets(tiny_transformer):
    settings = {"type": "pretrained_transformer", "model_name": str(tiny_transformer)}
    tokens = Tokenizer.from_params(Params(settings)).tokenize("T on")
    assert [(token.text, token.idx) for token in tokens[1:-1]] == [("T", 0), ("o", 2), ("##n", 3)]


def test_remembered_word_pieces_are_those_of_allennlp(tiny_transformer):
    tokenizer = PretrainedTransformerTokenizer(str(tiny_transformer))
    words = ["ab", "", "IL-2", "ab", "\u200b", "é"]
    expected = tokenizer._intra_word_tokenize.__wrapped__(tokenizer, words)
    for _ in range(2):
        assert tokenizer._intra_word_tokenize(words) == expected


def test_gradient_checkpointing_is_switched_on(tiny_transformer):
    _, embedder = embed([["a"]], tiny_transformer, gradient_checkpointing=True)
    modules = embedder.train().modules()
    switches = ("gradient_checkpointing", "activation_checkpointing")
    assert any(vars(module).get(switch) for module in modules for switch in switches)


def test_a_half_precision_checkpoint_loads_in_float32(tiny_transformer, tmp_path):
    cached_transformers.get(str(tiny_transformer), True).half().save_pretrained(tmp_path)
    assert cached_transformers.get(str(tmp_path), True).dtype == torch.float32


def test_a_transformer_gets_nothing_from_one_of_its_name_that_was_loaded_before(tiny_transformer):
    def load(**settings):
        return cached_transformers.get(str(tiny_transformer), True, **settings)

    first = load()
    assert load(hidden_dropout_prob=0.25).config.hidden_dropout_prob == 0.25
    assert load().config.hidden_dropout_prob == first.config.hidden_dropout_prob
    weights = [m.get_input_embeddings().weight for m in (first, load(load_weights=False), load())]
    assert not torch.equal(weights[0], weights[1])
    assert torch.equal(weights[0], weights[2])


def optimizer_of(parameter, **settings):
    return Optimizer.from_params(Params(settings), model_parameters=[("p", parameter)])


def test_huggingface_adamw_recovers_from_its_state():
    def step(parameter, optimizer):
        parameter.grad = parameter.detach() ** 3
        optimizer.step()

    first = torch.nn.Parameter(torch.tensor([1.0, -2.0]))
    optimizer = optimizer_of(first, type="huggingface_adamw", lr=0.1)
    step(first, optimizer)
    second = torch.nn.Parameter(first.detach().clone())
    recovered = optimizer_of(second, type="huggingface_adamw", lr=0.1)
    recovered.load_state_dict(copy.deepcopy(optimizer.state_dict()))
    step(first, optimizer)
    step(second, recovered)
    assert torch.equal(first, second)


def test_huggingface_adamw_agrees_with_torch_and_can_leave_the_bias_in():
    def descend(steps, **settings):
        parameter = torch.nn.Parameter(torch.tensor([1.0, -2.0]))
        optimizer = optimizer_of(parameter, lr=0.01, **settings)
        for _ in range(steps):
            parameter.grad = parameter.detach() ** 3
            optimizer.step()
        return parameter.detach()

    ours, torchs = (descend(9, type=t, weight_decay=0.1) for t in ("huggingface_adamw", "adamw"))
    torch.testing.assert_close(ours, torchs, atol=2e-4, rtol=0)
    biased = descend(1, type="huggingface_adamw", correct_bias=False)
    assert biased[0].item() == pytest.approx(1 - 0.01 * 0.1 / 0.001**0.5)


def test_reduce_on_plateau_reduces():
    optimizer = optimizer_of(torch.nn.Parameter(torch.ones(1)), type="sgd", lr=1.0)
    settings = Params({"type": "reduce_on_plateau", "patience": 0, "factor": 0.5})
    scheduler = LearningRateScheduler.from_params(settings, optimizer=optimizer)
    scheduler.step(1.0)
    scheduler.step(1.0)
    assert optimizer.param_groups[0]["lr"] == 0.5


def test_attachment_scores_are_pooled_over_workers_whose_batches_differ_in_shape(tmp_path):
    workers = [start(score_attachments, rank, tmp_path) for rank in range(2)]
    assert [wait_for(worker) for worker in workers] == [0, 0]
    for rank in range(2):
        scores = json.loads((tmp_path / f"{rank}.json").read_text())
        assert scores == pytest.approx({"UAS": 6 / 7, "LAS": 6 / 7, "UEM": 2 / 3, "LEM": 2 / 3})


def test_a_failed_write_leaves_the_config_and_the_vocabulary_whole(tmp_path):
    Params({"a": 1}).to_file(tmp_path / "config.json")
    with pytest.raises(TypeError):
        Params({"a": object()}).to_file(tmp_path / "config.json")
    assert Params.from_file(tmp_path / "config.json")["a"] == 1

    Vocabulary(tokens_to_add={"labels": ["a"]}).save_to_files(tmp_path / "vocabulary")
    with pytest.raises(UnicodeError):
        Vocabulary(tokens_to_add={"labels": ["\ud800"]}).save_to_files(tmp_path / "vocabulary")
    assert (tmp_path / "vocabulary/labels.txt").read_text() == "a\n"


def test_adafactor_takes_the_steps_of_transformers_own_also_after_a_checkpoint():
    ours, theirs = (torch.nn.Parameter(torch.arange(6.0).view(2, 3)) for _ in range(2))
    stock, state = transformers.Adafactor([theirs]), None
    for _ in range(3):
        optimizer = Optimizer.by_name("huggingface_adafactor")([("weight", ours)])
        if state:
            optimizer.load_state_dict(state)
        for weight, stepper in ((ours, optimizer), (theirs, stock)):
            weight.grad = weight.detach().sin()
            stepper.step()
        state = optimizer.state_dict()
    assert torch.equal(ours, theirs) and ours[0, 1] != 1


@pytest.mark.slow
def test_a_built_in_model_starts_without_the_large_libraries():
    program = """
import sys
from allennlp.commands import main
sys.argv = ["allennlp", "predict", "builtin:genia", "fixtures/lhbn/sentences.jsonl", "--silent"]
main()
print(sys.modules.keys() & {"transformers", "spacy", "sklearn", "scipy", "onnx"})
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
