import itertools
import json
import os
import select
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from nested_structs import InputError
from nested_structs.formats import read_records
from nested_structs.pipeline.output import Writer, mark_pauses
from nested_structs.structures import Document
from tests.pipeline import fakes


@contextmanager
def dialogue(folder, workers=1, task="entities"):
    """Gives a function from bytes to the next answer."""
    source, path = str(folder / "in"), str(folder / "out")
    os.mkfifo(source)
    os.mkfifo(path)
    with fakes.pipeline(workers, 1000) as pipeline, ThreadPoolExecutor(1) as thread:
        records = read_records(source, plain_text=True, task=task)
        done = thread.submit(Writer(source, path, True).write, pipeline, records, dict)
        with open(path, "rb", 0) as answers, open(source, "wb", 0) as questions:  # noqa: PTH123

            def ask(data):
                questions.write(data)
                assert select.select([answers], [], [], fakes.PATIENCE_SECONDS)[0]
                return json.loads(answers.readline())

            yield ask
        done.result()


@pytest.mark.parametrize("workers", [1, 2])
def test_each_record_is_answered_although_its_context_may_go_on(tmp_path, workers):
    with dialogue(tmp_path, workers) as ask:
        for text in ("first", "second", "third"):
            assert ask(b'{"text": "%s", "doc_id": "d"}\n' % text.encode())["chunk"] == [text]
        assert ask(b"{broken\n")["line"] == 4


@pytest.mark.parametrize("task", ["entities", "compounds"])
@pytest.mark.parametrize(
    "first", ["", "a", "IL-2, IL-4 and\tp53; see <i>in vivo</i>.", "rāja-putraḥ"]
)
def test_the_first_line_of_text_is_answered_whatever_it_is(tmp_path, first, task):
    with dialogue(tmp_path, task=task) as ask:
        assert ask(f"{first}\n".encode())["text"] == first
        assert ask(b"next\r\n")["text"] == "next"


def test_an_unfinished_line_holds_up_no_earlier_one(tmp_path, monkeypatch):
    monkeypatch.setattr("nested_structs.files._PAUSE_SECONDS", 0.01)
    with dialogue(tmp_path) as ask:
        assert ask(b"one\ntw")["text"] == "one"
        assert ask(b"o\n")["text"] == "two"


def test_an_input_that_never_waits_has_no_pause_and_ends_with_its_error():
    def outcomes():
        yield from (Document([str(number)]) for number in range(50))
        raise InputError("cut short")

    with fakes.pipeline():
        arrivals = mark_pauses(outcomes())
        assert [next(arrivals).tokens for _ in range(50)] == [[str(n)] for n in range(50)]
        with pytest.raises(InputError, match="cut short"):
            next(arrivals)


def test_an_endless_pipe_is_read_a_little_ahead_and_then_let_go():
    numbers, ended = itertools.count(), []

    def outcomes():
        try:
            yield from (Document([]) for _ in numbers)
        finally:
            ended.append(True)

    with closing(mark_pauses(outcomes())) as arrivals:
        next(arrivals)
    fakes.wait_until(lambda: ended)
    assert next(numbers) <= 70
