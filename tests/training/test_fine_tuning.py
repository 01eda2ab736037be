import copy
import json
import shutil

import pytest
import torch
from allennlp.common import Params
from allennlp.data import Vocabulary
from allennlp.models import Model

from nested_structs.archives import load_archive
from nested_structs.training.expansion.fine_tuning import expand_fine_tuning
from tests.processes import MODELS, allennlp, assert_explained, evaluate

NEW_CORPUS = {
    "lhbn": json.dumps(
        {
            "tokens": ["Zika", "infects", "T", "cells"],
            "entities": [
                {"start": 0, "end": 1, "type": "virus"},
                {"start": 2, "end": 4, "type": "cell_type"},
            ],
        }
    ),
    "depnecti": "<<upa-kUlam>Zz9-gfham>T6 asti",
}
SCORE = {"lhbn": "f1", "depnecti": "lss"}


def fine_tune(archive, model, folder, epochs, learning_rate, **changes):
    data = folder / "new.txt"
    data.write_text(NEW_CORPUS[model] + "\n")
    config = {
        "model": {"type": "from_archive", "archive_file": str(archive), **changes},
        "train_data_path": str(data),
        "data_loader": {"batch_size": 1},
        "trainer": {
            "num_epochs": epochs,
            "optimizer": {"type": "adam", "lr": learning_rate},
            "checkpointer": None,
        },
    }
    (folder / "tune.json").write_text(json.dumps(config))
    return allennlp("train", "tune.json", cwd=folder)


@pytest.mark.parametrize("model", MODELS)
def test_new_types_are_learnt_and_the_old_archive_is_not_needed(model, tiny_run, tmp_path):
    old = shutil.copy(tiny_run(model) / "model.tar.gz", tmp_path / "old.tar.gz")
    result = fine_tune(old, model, tmp_path, epochs=40, learning_rate=0.02)
    assert result.status == 0, result.stderr
    old.unlink()
    assert evaluate(tmp_path / "runs/tune", tmp_path / "new.txt")[SCORE[model]] == 1


@pytest.mark.parametrize(("model", "builtin"), [("lhbn", "genia"), ("depnecti", "necti")])
@pytest.mark.parametrize("is_builtin", [False, True])
def test_training_starts_from_the_archives_weights(model, builtin, is_builtin, tiny_run, tmp_path):
    source = f"builtin:{builtin}" if is_builtin else tiny_run(model)
    result = fine_tune(source, model, tmp_path, epochs=1, learning_rate=0)
    assert result.status == 0, result.stderr
    old = load_archive(source).model.state_dict()
    new = load_archive(tmp_path / "runs/tune").model.state_dict()
    assert any(old[name].shape != new[name].shape for name in old)
    for name, tensor in old.items():
        assert torch.equal(new[name][tuple(slice(size) for size in tensor.shape)], tensor), name


def test_a_model_of_another_size_is_refused(tiny_run, tmp_path):
    # The layer is one wider, as the vocabulary is one type larger.
    result = fine_tune(tiny_run("lhbn"), "lhbn", tmp_path, 1, 0, proposer={"hidden_dim": 17})
    assert_explained(result, "weights do not fit")


def layers():
    embedding = {"type": "embedding", "embedding_dim": 4}
    encoder = {"type": "fast_lstm", "hidden_size": 4}
    return {"embedder": {"token_embedders": {"words": embedding}}, "encoder": encoder}


def warm_started(settings, namespace, old_labels, new_labels, folder):
    """A model with random weights, and one that starts from it with a word and labels more."""

    def build(settings, vocab):
        return Model.from_params(Params(copy.deepcopy(settings)), vocab=vocab).eval()

    old = build(settings, Vocabulary(tokens_to_add={"tokens": ["a"], namespace: old_labels}))
    for weight in old.parameters():
        if weight.requires_grad:
            torch.nn.init.normal_(weight)
    old.vocab.save_to_files(folder / "vocabulary")
    torch.save(old.state_dict(), folder / "weights.th")
    (folder / "config.json").write_text(json.dumps({"dataset_reader": {}, "model": settings}))
    vocab = Vocabulary.from_files(str(folder / "vocabulary"))
    vocab.add_tokens_to_namespace(["b"], "tokens")
    vocab.add_tokens_to_namespace(new_labels, namespace)
    return old, build({"type": "warm_start", "archive_file": str(folder), "model": settings}, vocab)


@pytest.mark.parametrize("scorer", ["biaffine", "triaffine"])
@pytest.mark.parametrize(
    ("model", "namespace", "labels", "columns"),
    [
        ("span_classifier", "entity_tags", ['["M"]', '["Z"]', '["A"]'], [0, 1, 2]),
        ("compound_span_classifier", "link_labels", ["M", "Z", "A"], [0, 2, 3]),
    ],
)
def test_old_types_keep_their_scores(model, namespace, labels, columns, scorer, tmp_path):
    settings = {"type": model, "scorer": {"type": scorer, "hidden_dim": 3}, **layers()}
    old, new = warm_started(settings, namespace, labels[:2], labels[2:], tmp_path)
    states = torch.randn(1, 3, old.scorer.first[0].in_features)
    torch.testing.assert_close(new.scorer(states, 3)[..., columns], old.scorer(states, 3))


def test_a_tagger_keeps_its_transitions_and_constrains_its_new_tags(tmp_path):
    from allennlp_models.tagging import CrfTagger  # noqa: F401

    tagger = {
        "type": "crf_tagger",
        "text_field_embedder": layers()["embedder"],
        "encoder": {"type": "pass_through", "input_dim": 4},
        "label_encoding": "BIOUL",
    }
    settings = {"type": "outermost_tagger", "tagger": tagger}
    old, new = warm_started(settings, "entity_tags", ['["M"]'], ['["A"]'], tmp_path)
    assert torch.equal(new.tagger.crf.transitions[:5, :5], old.tagger.crf.transitions)
    fresh = Model.from_params(Params(settings), vocab=new.vocab)
    assert torch.equal(new.tagger.crf._constraint_mask, fresh.tagger.crf._constraint_mask)


def test_a_dependency_parser_keeps_its_labels(tmp_path):
    sizes = {"arc_representation_dim": 3, "tag_representation_dim": 3}
    settings = {"type": "compound_biaffine_parser", **sizes, **layers()}
    old, new = warm_started(settings, "link_labels", ["M", "Z"], ["A"], tmp_path)
    assert torch.equal(new.parser.tag_bilinear.weight[:-1], old.parser.tag_bilinear.weight)


def test_a_reader_without_a_type_changes_the_archives(tiny_run, tmp_path, monkeypatch):
    monkeypatch.setattr("allennlp.common.file_utils.CACHE_DIRECTORY", tmp_path)
    model = {"type": "from_archive", "archive_file": str(tiny_run("lhbn"))}
    config = expand_fine_tuning({"model": model, "dataset_reader": {"tokenizer": None}})
    assert config["dataset_reader"]["tokenizer"] is None
    assert list(config["dataset_reader"]["token_indexers"]) == ["characters", "words"]
