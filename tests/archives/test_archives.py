import io
import json
import os
import pickle
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import allennlp.models
import pytest
import torch

from nested_structs.archives import load_archive, repack, safety
from nested_structs.archives.layout import WEIGHTS
from nested_structs.errors import InputError
from tests import processes
from tests.processes import DATA, MODELS, assert_explained, evaluate


@pytest.fixture(scope="module")
def transformer_run(tiny_transformer, tmp_path_factory):
    """A run whose transformer folder and vectors file are gone."""
    folder = tmp_path_factory.mktemp("transformer")
    encoder = shutil.copytree(tiny_transformer, folder / "encoder")
    (folder / "vectors.txt").write_text("gene " + " ".join(["0.5"] * 16) + "\n")
    part = {"type": "pretrained_transformer_mismatched", "model_name": encoder, "max_length": 16}
    overrides = {
        "dataset_reader.transformer_indexer": part,
        "model.transformer": part,
        "model.embedder.token_embedders.words.pretrained_file": folder / "vectors.txt",
        "trainer.num_epochs": 2,
    }
    result = processes.train("lhbn", folder / "run", overrides)
    assert result.status == 0, result.stderr
    shutil.rmtree(encoder)
    (folder / "vectors.txt").unlink()
    return folder / "run"


@pytest.fixture
def edited(tiny_run, tmp_path):
    """Makes a copy of an archive with some members replaced, added, or left out for None."""

    def edit(members, run=None):
        target = tmp_path / "edited.tar.gz"
        source = (run or tiny_run("lhbn")) / "model.tar.gz"
        with tarfile.open(source) as old, tarfile.open(target, "w:gz") as new:
            contents = {member.name: old.extractfile(member).read() for member in old}
            for name, content in {**contents, **members}.items():
                if callable(content):
                    content = json.dumps(content(json.loads(contents[name]))).encode()
                if isinstance(content, tarfile.TarInfo):
                    new.addfile(content)
                elif content is not None:
                    member = tarfile.TarInfo(name)
                    member.size = len(content)
                    new.addfile(member, io.BytesIO(content))
        return target

    return edit


def setting(changes):
    from allennlp.common.params import with_overrides

    return lambda config: with_overrides(config, changes)


def test_an_archive_loads_offline_without_its_transformer(transformer_run, tmp_path):
    environment = {**os.environ, "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    archive = shutil.copy(transformer_run / "model.tar.gz", tmp_path)
    command = [sys.executable, "-m", "allennlp", "evaluate", archive, DATA["lhbn"]]
    result = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert result.stderr == ""
    validated = json.loads((transformer_run / "metrics.json").read_text())
    assert json.loads(result.stdout)["loss"] == pytest.approx(validated["best_validation_loss"])


def test_fine_tuning_takes_the_transformer_from_the_archive(transformer_run, tmp_path):
    config = {
        "model": {"type": "from_archive", "archive_file": str(transformer_run)},
        "train_data_path": str(DATA["lhbn"]),
        "data_loader": {"batch_size": 20},
        "trainer": {"num_epochs": 1, "optimizer": "adam"},
    }
    (tmp_path / "tune.json").write_text(json.dumps(config))
    result = processes.allennlp("train", "tune.json", cwd=tmp_path)
    assert result.status == 0, result.stderr
    assert load_archive(tmp_path / "runs/tune").model.encode.transformers


@pytest.mark.parametrize("model", MODELS)
def test_archives_of_format_version_1_still_score_as_they_did(model, fixtures):
    expected = json.loads((fixtures / "archives/scores.json").read_text())[model]
    metrics = evaluate(fixtures / f"archives/{model}.tar.gz", DATA[model])
    assert {name: metrics[name] for name in expected} == pytest.approx(expected, abs=1e-3)


def test_repacking_halves_the_weights_and_keeps_the_model(tiny_run, tmp_path):
    run, small = tiny_run("lhbn"), tmp_path / "small.tar.gz"
    repack(run, small)
    assert small.stat().st_size < 0.6 * (run / "model.tar.gz").stat().st_size
    before, after = (load_archive(each).model.state_dict() for each in (run, small))
    torch.testing.assert_close(after, before, rtol=1e-3, atol=1e-6)


def test_an_unfinished_run_and_an_archive_of_allennlps_own_load(tiny_run, edited, tmp_path):
    unfinished = shutil.copytree(tiny_run("lhbn"), tmp_path / "run")
    (unfinished / "model.tar.gz").unlink()
    expected = load_archive(tiny_run("lhbn")).model.state_dict()
    for model in (unfinished, edited({"nested_structs.json": None})):
        torch.testing.assert_close(load_archive(model).model.state_dict(), expected)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model.type": "this.Model"}, "unregistered type this.Model"),
        ({"model.encoder": "this.Encoder"}, "unregistered type this.Encoder"),
        ({"dataset_reader.tokenizer": "this.Tokenizer"}, "unregistered type this.Tokenizer"),
        ({"data_loader.batch_sampler": "this.Sampler"}, "unregistered type this.Sampler"),
        ({"vocabulary": {"type": "this.Vocabulary"}}, "unregistered type this.Vocabulary"),
        ({"model": {"type": "from_archive", "archive_file": "other.tar.gz"}}, "outside path"),
        ({"model.encoder": {"_pretrained": {"archive_file": "other.tar.gz"}}}, "outside path"),
        ({"model.weights": "file:///missing/weights"}, "URL or outside path"),
        ({"model.weights": "../weights"}, "URL or outside path"),
        ({"model.transformer": {"model_name": "./missing"}}, "outside transformer"),
        ({"model.transformer": {"kwargs": {"trust_remote_code": True}}}, "trust_remote_code"),
        ({"dataset_reader.pos_model": "this"}, "spaCy pipeline"),
        ({"dataset_reader.tokenizer": {"type": "spacy", "language": "this"}}, "spaCy pipeline"),
    ],
)
def test_a_config_that_reaches_outside_is_refused(changes, cause, edited):
    with pytest.raises(InputError, match=f"(?s)edited.tar.gz.*{cause}.*--trust-archive"):
        load_archive(edited({"config.json": setting(changes)}))
    assert "this" not in sys.modules


@pytest.mark.parametrize(
    ("file", "key", "value"),
    [
        ("config.json", "auto_map", {"AutoModel": "own.Model"}),
        ("config.json", "_attn_implementation_internal", "./own/kernel"),
        ("tokenizer_config.json", "tokenizer_file", "/missing/tokenizer.json"),
    ],
)
def test_a_transformer_that_reaches_outside_is_refused(file, key, value, transformer_run, edited):
    archive = edited({f"transformers/0/{file}": setting({key: value})}, transformer_run)
    with pytest.raises(InputError, match=key):
        load_archive(archive)


def link(kind):
    member = tarfile.TarInfo("vocabulary/link.txt")
    member.type, member.linkname = kind, "config.json"
    return {member.name: member}


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"config.json": b'{"model": std.extVar("HOME")}'}, "not plain JSON"),
        ({"config.json": None}, "no config.json"),
        ({WEIGHTS: None}, "neither weights.safetensors nor weights.th"),
        ({WEIGHTS: b"\x40\0\0\0\0\0\0\0{"}, "weights.safetensors is truncated"),
        ({WEIGHTS: None, "weights.th": b"PK\x03\x04 and no more"}, "weights.th is truncated"),
        ({"nested_structs.json": setting({"format_version": 3})}, "format version 3.*upgrade"),
        ({"nested_structs.json": setting({"transformers": {"a": ".."}})}, "not in the archive"),
        ({"config.json": setting({"model.directions": ["forward"]})}, "do not fit"),
        ({"../beside": b""}, "outside the archive"),
        (link(tarfile.SYMTYPE), "not a regular file"),
        (link(tarfile.LNKTYPE), "not a regular file"),
        (link(tarfile.FIFOTYPE), "not a regular file"),
        ({"x" * (2 << 20): b""}, "header is too long"),
    ],
)
def test_a_malformed_archive_is_refused_even_if_trusted(members, cause, edited):
    with pytest.raises(InputError, match=cause):
        load_archive(edited(members), trust=True)


@pytest.mark.parametrize(
    "members",
    [
        {WEIGHTS: b""},
        {WEIGHTS: b"version https://git-lfs"},
        {"config.json": b""},
        {"config.json": setting({"model.encoder.hidden_size": -1})},
        {"config.json": setting({"model.encoder.hidden_size": "wide"})},
        {"config.json": setting({"dataset_reader.token_indexers": 3})},
        {"nested_structs.json": None},
        {"nested_structs.json": b"{}"},
        {"vocabulary/non_padded_namespaces.txt": None},
        {"vocabulary/entity_tags.txt": None},
        {"vocabulary/entity_tags.txt": b"\xff"},
        {"vocabulary/tokens.txt": b""},
        {"vocabulary/tokens.txt/inside": b""},
        {"transformers/0/config.json": None},
        {"transformers/0/vocab.txt": None},
    ],
)
def test_a_damaged_archive_is_called_damaged(members, edited, transformer_run):
    with pytest.raises(InputError, match=r"edited\.tar\.gz: .*damaged") as raised:
        load_archive(edited(members, transformer_run))
    assert "--trust-archive" not in str(raised.value)


def test_a_wrong_override_or_a_missing_plugin_is_no_damage(edited, tiny_run):
    with pytest.raises(InputError, match=r"(?<!damaged): its model cannot be built"):
        load_archive(tiny_run("lhbn"), overrides={"model.encoder.hidden_size": -1})
    with pytest.raises(InputError, match=r"(?s)gz: its model cannot be built.*--include-package"):
        load_archive(edited({"config.json": setting({"model.encoder.type": "mine"})}))


@pytest.mark.parametrize("marks", ["/.", "./_", "\\."])
def test_marks_that_look_like_a_path_need_no_trust(marks, edited):
    load_archive(edited({"config.json": setting({"dataset_reader.tokenizer.inside_words": marks})}))


@pytest.mark.parametrize("kept", [0, 100, -2000, -4])
def test_a_truncated_archive_is_refused(kept, tiny_run, tmp_path):
    (tmp_path / "cut.tar.gz").write_bytes((tiny_run("lhbn") / "model.tar.gz").read_bytes()[:kept])
    with pytest.raises(InputError, match=r"cut\.tar\.gz.*truncated"):
        load_archive(tmp_path / "cut.tar.gz")


def test_an_archive_over_the_size_limit_needs_trust(tiny_run, monkeypatch):
    monkeypatch.setattr(safety, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="more than the limit"):
        load_archive(tiny_run("lhbn"))
    load_archive(tiny_run("lhbn"), trust=True)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("dump", [torch.save, pickle.dump])
def test_pickled_code_is_not_run(dump, edited, fixtures, tmp_path):
    content = io.BytesIO()
    dump({"weight": Touch(tmp_path / "ran")}, content)
    with pytest.raises(InputError, match="pickle of more than tensors"):
        allennlp.models.load_archive(edited({WEIGHTS: None, "weights.th": content.getvalue()}))
    assert not (tmp_path / "ran").exists()
    load_archive(fixtures / "archives/lhbn.tar.gz")


def test_each_switch_trusts_an_archive(edited, monkeypatch):
    dotted = {"model.type": "nested_structs.entities.lhbn.Lhbn"}
    archive = edited({"config.json": setting(dotted)})
    assert_explained(processes.allennlp("evaluate", archive, DATA["lhbn"]), "--trust-archive")
    assert "f1" in evaluate(archive, DATA["lhbn"], "--trust-archive")
    load_archive(archive, trust=True)
    monkeypatch.setenv("NESTED_STRUCTS_TRUST_ARCHIVES", "1")
    allennlp.models.load_archive(archive)


def test_overrides_are_the_users_own(tiny_run):
    overrides = {"model.type": "nested_structs.entities.lhbn.Lhbn", "model.threshold": 0.25}
    assert load_archive(tiny_run("lhbn"), overrides=overrides).model.threshold == 0.25


def test_a_model_may_load_itself(tiny_run, monkeypatch):
    def load(cls, *arguments):
        model = allennlp.models.Model._load(*arguments)
        model.loaded_itself = True
        return model

    monkeypatch.setattr(allennlp.models.Model.by_name("lhbn"), "_load", classmethod(load))
    assert load_archive(tiny_run("lhbn")).model.loaded_itself
