import itertools
import json
import multiprocessing
import os
import signal
import tempfile
import threading
from contextlib import closing
from functools import partial

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import nested_structs
from nested_structs import InputError
from nested_structs.pipeline import workers as pools
from nested_structs.pipeline.workers import ParallelPipeline
from tests.pipeline import fakes


def shown(results):
    return [str(each) if isinstance(each, InputError) else each.to_json() for each in results]


def workers_alive():
    return [child for child in multiprocessing.active_children() if "ForkServer" not in child.name]


@settings(max_examples=10)
@given(fakes.records, st.integers(2, 4), st.integers(1, 12))
def test_any_number_of_workers_gives_what_one_process_gives(records, workers, size):
    with fakes.pipeline(1, size) as one, fakes.pipeline(workers, size) as several:
        assert shown(several(records, keep_going=True)) == shown(one(records, keep_going=True))


def test_an_endless_input_is_read_only_a_little_ahead():
    numbers = itertools.count()
    with fakes.pipeline(2, 1) as pipeline:
        results = pipeline(map(str, numbers))
        assert [each.text for each in itertools.islice(results, 20)] == list(map(str, range(20)))
        assert next(numbers) <= 28
        del results
        assert pipeline("afterwards").text == "afterwards"


@pytest.mark.parametrize("workers", [1, 2])
def test_what_was_read_before_a_fault_of_the_input_comes_out(workers):
    def texts():
        yield from "abcd"
        raise OSError("the input broke")

    with fakes.pipeline(workers, 1) as pipeline:
        results = pipeline(texts())
        assert [next(results).text for _ in "abc"] == ["a", "b", "c"]
        with pytest.raises(OSError, match="the input broke"):
            next(results)


def test_what_a_worker_raises_is_an_error_in_the_place_of_its_chunk():
    with fakes.pipeline(2, 1) as pipeline:
        results = pipeline(["a", "b", "exhaust", "c", "d"])
        assert [next(results).text, next(results).text] == ["a", "b"]
        with pytest.raises(ChildProcessError, match="a worker failed: MemoryError: no room"):
            next(results)
        assert pipeline("afterwards").text == "afterwards"


def test_a_worker_that_dies_is_an_error_and_ends_the_others():
    with fakes.pipeline(2, 1) as pipeline:
        with pytest.raises(ChildProcessError, match="a worker was killed by signal 9"):
            list(pipeline(["a", "b", "die", "c", "d"]))
        assert not workers_alive()


@pytest.mark.parametrize("seconds", [0.005, 0.02, 0.05, 0.1])
def test_a_worker_that_is_killed_amid_long_messages_hangs_nothing(seconds):
    with fakes.pipeline(2, 1) as pipeline:
        threading.Timer(seconds, workers_alive()[0].kill).start()
        with pytest.raises(ChildProcessError, match="killed by signal 9"):
            for _ in pipeline(itertools.repeat({"tokens": ["a"], "load": "x" * 3_000_000})):
                pass


def test_a_worker_that_is_killed_while_idle_is_no_broken_pipe():
    with fakes.pipeline(2, 1) as pipeline:
        victim = workers_alive()[0]
        victim.kill()
        victim.join()
        with pytest.raises(ChildProcessError, match="a worker was killed"):
            list(pipeline(list("abcd")))


def refuse():
    raise InputError("no such model")


@pytest.mark.parametrize(
    ("start", "error", "cause"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGKILL), ChildProcessError, "a worker was killed"),
        (partial(os._exit, 3), ChildProcessError, "a worker ended with status 3"),
        (refuse, InputError, "no such model"),
    ],
    ids=["killed", "exits", "refuses"],
)
def test_a_worker_that_cannot_load_ends_the_others(start, error, cause):
    with pytest.raises(error, match=cause):
        ParallelPipeline(fakes.echo(), [fakes.echo, start], "fork")
    assert not workers_alive()


def test_a_warning_is_given_once_for_all_workers(caplog):
    with fakes.pipeline(3, 1) as pipeline:
        list(pipeline(["warn"] * 6))
    assert caplog.messages == ["Mind this"]


def test_workers_and_their_files_end_with_their_pipeline(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    pipeline = ParallelPipeline(fakes.echo(), [fakes.echo] * 2, "fork")
    assert (pipeline("a").text, len(workers_alive())) == ("a", 2)
    del pipeline
    assert (workers_alive(), list(tmp_path.iterdir())) == ([], [])


@pytest.mark.slow
def test_a_spawned_worker_ignores_ctrl_c_until_it_is_closed():
    with closing(ParallelPipeline(fakes.echo(), [fakes.echo], "spawn")) as pipeline:
        os.kill(workers_alive()[0].pid, signal.SIGINT)
        assert pipeline("a").extra == {"chunk": ["a"]}
    with pytest.raises(ValueError, match="closed"):
        pipeline("a")


class Reporter:
    """Says on which device it was loaded, and in which process it runs, with how many threads."""

    def __init__(self, device):
        self.device = device

    def annotate(self, documents):
        total = (torch.ones(256, 256) @ torch.ones(256, 256)).sum().item()
        facts = {"device": self.device, "threads": torch.get_num_threads(), "total": total}
        documents[0].extra = facts | {"pid": os.getpid()}


@pytest.mark.parametrize(
    ("gpus", "named", "expected"),
    [(2, None, [0, 1, 0]), (4, None, [0, 1, 2]), (0, None, [-1] * 3), (2, 1, [1] * 3)],
)
def test_workers_take_the_gpus_in_turn(gpus, named, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    assert pools._assign_devices(3, named) == expected


def test_each_worker_loads_its_own_steps():
    starts = [lambda device=device: [Reporter(device)] for device in range(3)]
    devices = {}
    with closing(ParallelPipeline([Reporter(-1)], starts, "fork")) as pipeline:
        for result in pipeline({"tokens": ["a"] * 25_000} for _ in range(500)):
            devices[result.extra["pid"]] = result.extra["device"]
            if len(devices) == 3:
                break
    assert sorted(devices.values()) == [0, 1, 2]


def test_workers_share_the_threads_although_the_parent_has_used_them():
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    try:
        torch.ones(1 << 17).sum()
        with closing(nested_structs.load(Reporter(-1), workers=2, cuda_device=-1)) as pipeline:
            facts = pipeline("a").extra
        assert (facts["threads"], facts["total"], torch.get_num_threads()) == (2, 256**3, 4)
        assert facts["pid"] != os.getpid()
    finally:
        torch.set_num_threads(before)


def test_workers_give_a_models_results_with_its_context(fixtures, monkeypatch):
    monkeypatch.setattr("nested_structs.pipeline.steps._CHUNK_TOKENS", 10)
    lines = (fixtures / "lhbn/sentences.jsonl").read_text().splitlines()[:12]
    records = [json.loads(line) | {"doc_id": str(n // 3)} for n, line in enumerate(lines)]

    def results(workers):
        options = {"overrides": {"dataset_reader.context_words": 4}, "workers": workers}
        with closing(nested_structs.load(fixtures / "archives/lhbn.tar.gz", **options)) as pipeline:
            return [result.to_json() for result in pipeline(records)]

    assert results(2) == results(1)


@pytest.mark.parametrize("workers", [0, -1, "2", 2.0, 100_000])
def test_a_number_of_workers_that_makes_no_sense_is_refused(workers):
    with pytest.raises(InputError, match="workers must be a whole number"):
        nested_structs.load("builtin:genia", workers=workers)
