"""Pushing to a stand-in for the hub, and fetching from it."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests import processes
from tests.archives.stand_in_hub import TOKEN, StandInHub, commit_of
from tests.archives.test_weights import members
from tests.processes import DATA, ROOT, assert_explained

ARCHIVES = ROOT / "fixtures/archives"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def hub():
    with StandInHub() as server:
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def user(hub, tmp_path_factory):
    """Runs an `allennlp` command, or with `program`, Python."""
    home = tmp_path_factory.mktemp("home")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("HF_", "HUGGING"))} | {
        "HOME": str(home),
        "HF_HOME": str(home),
        "HF_ENDPOINT": hub.url,
        "HF_TOKEN": TOKEN,
        "HUGGING_FACE_HUB_TOKEN": TOKEN,
        "HF_HUB_DISABLE_XET": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "no_proxy": "127.0.0.1",
    }
    command = [sys.executable, Path(__file__).with_name("hub_user.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, cwd=home, **pipes) as process:

        def run(*arguments, program=None, fails=False):
            print(json.dumps(program or list(map(str, arguments))), file=process.stdin, flush=True)
            result = processes.Result(*json.loads(process.stdout.readline()))
            assert bool(result.status) == fails, result.stderr
            return result

        yield run


@pytest.fixture(scope="module")
def run(tiny_transformer, tmp_path_factory):
    """A run whose config names several folders of this machine."""
    folder = tmp_path_factory.mktemp("secret")
    encoder = shutil.copytree(tiny_transformer, folder / "encoder")
    settings = json.loads((encoder / "config.json").read_text())
    (encoder / "config.json").write_text(json.dumps(settings | {"_name_or_path": str(folder)}))
    (folder / "vectors.txt").write_text("gene " + " ".join(["0.5"] * 16) + "\n")
    part = {"type": "pretrained_transformer_mismatched", "model_name": encoder}
    overrides = {
        "dataset_reader.transformer_indexer": part,
        "model.transformer": part,
        "model.embedder.token_embedders.words.pretrained_file": folder / "vectors.txt",
        "train_data_path": shutil.copy(DATA["lhbn"], folder),
        "trainer.num_epochs": 1,
    }
    assert processes.train("lhbn", folder / "run", overrides).status == 0
    return folder / "run"


def test_a_pushed_run_has_a_card_and_no_local_path_and_comes_back_the_same(hub, user, run):
    local = user("evaluate", run, DATA["lhbn"], "--output-file", "held_out.json").stdout
    pushed = user("push-to-hf", "-n", "genes", "-s", run, "--scores", "held_out.json")
    assert pushed.stdout == f"{hub.url}/me/genes\n"
    files = hub.repos["me/genes"]
    assert files.keys() == {"README.md", *members(run / "model.tar.gz")}
    assert not [name for name, content in files.items() if b"secret" in content]
    assert user("evaluate", "hf://me/genes", DATA["lhbn"]).stdout == local

    card = files["README.md"].decode()
    dev = json.loads((run / "metrics.json").read_text())["best_validation_loss"]
    assert "| Metric | dev, best epoch | held_out |" in card
    assert f"| loss | {dev:.4f} | {json.loads(local)['loss']:.4f} |" in card
    assert re.search("## Types\n\nDNA, .*protein\n", card)
    config, program = (re.search(f"(?s)```{kind}(.*?)```", card)[1] for kind in ("json", "python"))
    assert json.loads(config) == json.loads(files["config.json"])
    assert "'entities':" in user(program=program).stdout


def test_a_second_push_replaces_the_model_and_keeps_the_owners_text(hub, user, run):
    user("push-to-hf", "-n", "twice", "-o", "lab", "-s", run, "--private")
    files = hub.repos["lab/twice"]
    files["README.md"] += b"\nCite us.\n"
    files["LICENSE"] = b"Yours."
    user("push-to-hf", "-n", "lab/twice", "-a", ARCHIVES / "depnecti.tar.gz")
    assert hub.private == {"lab/twice"}
    assert files.keys() == {"README.md", "LICENSE", *members(ARCHIVES / "depnecti.tar.gz")}
    card = files["README.md"].decode()
    assert card.endswith("Cite us.\n")
    assert "Sanskrit compounds" in card and "named entities" not in card
    address = f"hf://lab/twice@{commit_of(files)}"
    assert '"compounds"' in user("predict", address, DATA["depnecti"]).stdout


def test_nothing_is_uploaded_in_a_dry_run_or_by_mistake(hub, user):
    push = ("push-to-hf", "-a", ARCHIVES / "lhbn.tar.gz", "-n")
    hub.repos["me/open"] = {}
    assert "hf://me/open" in user(*push, "me/open", "--dry-run").stdout
    assert_explained(user(*push, "me/open", "--private", fails=True), "is public")
    assert_explained(user(*push, "me/open", "--scores", DATA["lhbn"], fails=True), "no scores")
    assert_explained(user(*push, "a/b/c", fails=True), "OWNER/NAME")
    assert hub.repos["me/open"] == {}


def test_a_repository_is_as_little_trusted_as_any_archive(hub, user, monkeypatch):
    evaluate = ("evaluate", "hf://them/model", DATA["lhbn"])
    files = hub.repos["them/model"] = members(ARCHIVES / "lhbn.tar.gz")
    with monkeypatch.context() as patch:
        patch.setattr(hub, "claimed_size", 8 << 30)
        hub.downloads.clear()
        assert_explained(user(*evaluate, fails=True), "hf://them/model", "limit of 8 GiB")
        assert not hub.downloads
    dotted = b'"nested_structs.entities.lhbn.Lhbn"'
    files["config.json"] = files["config.json"].replace(b'"lhbn"', dotted)
    assert_explained(user(*evaluate, fails=True), "unregistered type", "--trust-archive")
    user(*evaluate, "--trust-archive")


def test_a_repository_may_hold_a_packed_archive_and_its_copy_serves_offline(hub, user, monkeypatch):
    hub.repos["them/packed"] = {"model.tar.gz": (ARCHIVES / "lhbn.tar.gz").read_bytes()}
    online = user("evaluate", "hf://them/packed", DATA["lhbn"]).stdout
    monkeypatch.setattr(hub, "is_down", True)
    assert user("evaluate", "hf://them/packed", DATA["lhbn"]).stdout == online
    assert_explained(user("predict", "hf://them/other", "-", fails=True), "out of reach")


@pytest.mark.parametrize("status", [429, 500, 503])
def test_the_cached_copy_serves_while_the_hub_answers_with_an_error(status, hub, user, monkeypatch):
    hub.repos["them/cached"] = members(ARCHIVES / "lhbn.tar.gz")
    online = user("evaluate", "hf://them/cached", DATA["lhbn"]).stdout
    monkeypatch.setattr(hub, "error_status", status)
    assert user("evaluate", "hf://them/cached", DATA["lhbn"]).stdout == online
    assert_explained(user("predict", "hf://them/other", "-", fails=True), f"answers {status}")


def test_a_wrong_address_is_explained(hub, user):
    hub.repos["them/bert"] = {"config.json": b"{}", "model.safetensors": b""}
    for name, cause in {"them/bert": "is no model of", "them/none": "no such model"}.items():
        assert_explained(user("predict", f"hf://{name}", "-", fails=True), f"hf://{name}", cause)
