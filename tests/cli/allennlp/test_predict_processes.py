"""`predict` as real processes, with signals, limits and pipes."""

import json
import os
import select
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests import processes
from tests.pipeline.fakes import PATIENCE_SECONDS, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they look into /proc")

MODEL = processes.ROOT / "fixtures/archives/lhbn.tar.gz"
TEXTS = [f"The IL-2 gene is on in {number} cells." for number in range(30)]


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    source = tmp_path_factory.mktemp("input") / "in.jsonl"
    texts = [None, *TEXTS[:20], "wait", *TEXTS[20:]]
    records = ({"text": text, "doc_id": str(n // 3)} for n, text in enumerate(texts))
    source.write_text("".join(json.dumps(record) + "\n" for record in records))
    options = [
        "--include-package",
        "tests.cli.allennlp.gated",
        "--predictor",
        "gated",
        "--keep-going",
    ]
    options += ["--overrides", '{"dataset_reader.context_words": 4}']

    def start(*more, **environment):
        return processes.Command("predict", MODEL, source, *options, *more, **environment)

    return start


@pytest.fixture(scope="module")
def whole(start):
    result = start().wait()
    assert (result.status, result.stdout.count("\n")) == (0, 32), result.stderr
    return result.stdout


@pytest.fixture
def held(start, tmp_path):
    """Starts a run with two workers, and gives it and its processes once it has saved work."""
    gate, pids = tmp_path / "gate", []
    gate.mkdir()
    (tmp_path / "tmp").mkdir()
    places = {"GATE": str(gate), "TMPDIR": str(tmp_path / "tmp")}

    def held(*options):
        command = start("--workers", 2, "--output-file", tmp_path / "out", *options, **places)
        pids.append(command.pid)
        parts = partial((tmp_path / ".out.resume").glob, "run-*/*.part")
        wait_until(lambda: any(gate.iterdir()) and len(list(parts())) > 1)
        pids.extend(pid for pid, (_, parent) in running().items() if parent == command.pid)
        assert len(pids) == 3
        return command, pids

    yield held
    for pid in running().keys() & pids:
        os.kill(pid, signal.SIGKILL)


def running():
    """The state and the parent of each process that is no zombie."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = path.read_text(errors="replace").rpartition(")")[2].split()[:2]
        except (OSError, ValueError):
            continue
        if state != "Z":
            found[int(path.parent.name)] = state, int(parent)
    return found


def assert_resumes(start, whole, folder, *options):
    result = start("--output-file", folder / "out", "--resume", *options).wait()
    assert "Resuming after" in result.stderr
    assert (result.status, (folder / "out").read_text()) == (0, whole)
    assert not (folder / ".out.resume").exists()


@pytest.mark.parametrize("platform", ["linux", pytest.param("darwin", marks=pytest.mark.slow)])
def test_forked_and_spawned_workers_write_what_one_process_does(start, whole, platform):
    result = start("--workers", 2, PLATFORM=platform).wait()
    assert result == (0, whole, 'warning: 1 bad record(s) have an "error" record in their place.\n')


def test_ctrl_c_gives_one_message_and_the_run_can_be_resumed(start, whole, held, tmp_path):
    command, pids = held("--resume")
    for pid in reversed(pids):
        os.kill(pid, signal.SIGINT)
    result = command.wait()
    kept, _, stopped = result.stderr.splitlines()
    assert (result.status, stopped) == (130, "allennlp: stopped")
    assert "finished records are kept" in kept
    assert not running().keys() & pids
    assert_resumes(start, whole, tmp_path)


def test_a_killed_run_leaves_no_worker_and_loses_no_work(start, whole, held, tmp_path):
    (tmp_path / "out").write_text("good")
    command, pids = held()
    os.kill(command.pid, signal.SIGKILL)
    assert command.wait().stderr == ""
    wait_until(lambda: not running().keys() & pids)
    assert (tmp_path / "out").read_text() == "good"
    assert not any((tmp_path / "tmp").iterdir())
    assert_resumes(start, whole, tmp_path, "--workers", 3)


def test_killed_twice_it_resumes_and_leaves_nothing_behind(start, whole, held, tmp_path):
    command, _ = held()
    os.kill(command.pid, signal.SIGKILL)
    command.wait()
    for marker in (tmp_path / "gate").iterdir():
        marker.unlink()
    again = start("--output-file", tmp_path / "out", GATE=str(tmp_path / "gate"))
    try:
        wait_until(lambda: any((tmp_path / "gate").iterdir()))
    finally:
        os.kill(again.pid, signal.SIGKILL)
    assert "This starts again" in again.wait().stderr
    assert_resumes(start, whole, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["gate", "out", "tmp"]


def test_a_killed_worker_is_an_error(held, tmp_path):
    command, pids = held("--resume")
    os.kill(int(next((tmp_path / "gate").iterdir()).name), signal.SIGKILL)
    processes.assert_explained(command.wait(), "was killed by signal 9", "--resume")
    assert not running().keys() & pids
    assert not (tmp_path / "out").exists()


def test_a_run_resumes_after_there_was_no_room(start, whole, tmp_path):
    command = start("--output-file", tmp_path / "out", "--resume", ROOM=str(len(whole) // 2))
    processes.assert_explained(command.wait(), "out: File too large", "finished records are kept")
    assert_resumes(start, whole, tmp_path)


@pytest.mark.slow
def test_a_dialogue_through_standard_streams_ends_quietly_with_its_reader():
    command = [sys.executable, "-m", "allennlp", "predict", MODEL, "-", "--workers", "2"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, cwd=processes.ROOT, **streams) as process:
        try:
            for text in TEXTS[:3]:
                process.stdin.write(f"{text}\n".encode())
                assert select.select([process.stdout], [], [], 2 * PATIENCE_SECONDS)[0]
                assert json.loads(process.stdout.readline())["text"] == text
            process.stdout.close()
            process.stdin.write(b"Nobody reads this.\n")
            assert (process.wait(PATIENCE_SECONDS), process.stderr.read()) == (141, b"")
        finally:
            process.kill()
