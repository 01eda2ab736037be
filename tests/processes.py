"""Runs `allennlp` in real processes, forked from one that has done the slow imports."""

import json
import multiprocessing
import os
import signal
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
MODELS = ["lhbn", "depnecti"]
DATA = {
    "lhbn": ROOT / "fixtures/lhbn/sentences.jsonl",
    "depnecti": ROOT / "fixtures/depnecti/dev.txt",
}
_TIMEOUT_SECONDS = 300

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["tests.preload"])


class Result(NamedTuple):
    status: int
    stdout: str
    stderr: str


def start(function, *arguments):
    """Calls an importable function in a new process, which it returns."""
    process = _context.Process(target=function, args=arguments)
    process.start()
    return process


def wait_for(process):
    """Returns the exit status of a process."""
    process.join(_TIMEOUT_SECONDS)
    if process.is_alive():
        process.kill()
        raise TimeoutError("the process hangs")
    return process.exitcode


class Command:
    """A running `allennlp` command."""

    def __init__(self, *arguments, cwd=ROOT, **environment):
        self._folder = tempfile.TemporaryDirectory()
        settings = (list(map(str, arguments)), cwd, environment, self._folder.name)
        self._process = start(_main, *settings)
        self.pid = self._process.pid

    def wait(self):
        status = wait_for(self._process)
        with self._folder as folder:
            streams = [Path(folder, name).read_text() for name in ("1", "2")]
        return Result(status, *streams)


def _main(arguments, cwd, environment, folder):
    from allennlp.__main__ import run
    from allennlp.common import file_utils

    for descriptor in (1, 2):
        os.dup2(os.open(Path(folder, str(descriptor)), os.O_WRONLY | os.O_CREAT), descriptor)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    os.chdir(cwd)
    os.environ.update(environment)
    file_utils.CACHE_DIRECTORY = environment.get("ALLENNLP_CACHE_ROOT", folder)
    sys.argv = ["allennlp", *arguments]
    run()


def allennlp(*arguments, **options):
    return Command(*arguments, **options).wait()


def train_arguments(model, run, overrides, *options):
    config = f"fixtures/{model}/experiment.jsonnet"
    return ["train", config, "-s", str(run), "-o", json.dumps(overrides, default=str), *options]


def train(model, run, overrides, *options, **environment):
    return allennlp(*train_arguments(model, run, overrides, *options), **environment)


def evaluate(model, data, *options):
    result = allennlp("evaluate", model, data, *options)
    assert result.status == 0, result.stderr
    return json.loads(result.stdout)


def assert_explained(result, *phrases):
    """The command failed with a few lines that have the phrases."""
    assert result.status == 1
    assert "Traceback" not in result.stderr
    assert len(result.stderr.splitlines()) <= 10, result.stderr
    for phrase in phrases:
        assert phrase in result.stderr
