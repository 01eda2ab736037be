import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs import InputError, Pipeline
from nested_structs.serving.http import batching
from nested_structs.structures.records import from_record, to_record
from tests.http_client import PATIENCE
from tests.serving.http.conftest import Model


def documents(*texts, **keys):
    return [from_record({"text": text, **keys}) for text in texts]


def labels(outcomes):
    return [document.entities[0].type for document in outcomes]


async def annotate(batcher, outcomes):
    return [outcome async for outcome in batcher.annotate(outcomes)]


def while_busy(model, *requests, cancel=None):
    """The outcomes of requests that all come while the model works on another."""

    async def run():
        batcher = batching.Batcher(Pipeline(model))
        first = asyncio.create_task(annotate(batcher, documents("hold")))
        assert await asyncio.to_thread(model.is_held.wait, PATIENCE)
        tasks = [asyncio.create_task(annotate(batcher, request)) for request in requests]
        await asyncio.sleep(0)
        if cancel is not None:
            tasks[cancel].cancel()
            await asyncio.wait([tasks[cancel]])
        model.may_resume.set()
        await first
        return await asyncio.gather(*tasks, return_exceptions=True)

    return asyncio.run(run())


def test_requests_share_a_batch_but_no_context(model):
    answers = while_busy(model, documents("a", "b", doc_id="1"), documents("c", doc_id="1"))
    assert list(map(sorted, model.batches)) == [["hold"], ["a", "b", "c"]]
    assert list(map(labels, answers)) == [["a+b", "a+b"], ["c"]]
    assert {document.doc_id for answer in answers for document in answer} == {"1"}


def test_clients_that_ask_again_join_those_who_wait(model, monkeypatch):
    monkeypatch.setattr(batching, "_PAUSE_SHARE", 1e9)
    monkeypatch.setattr(batching, "_LONGEST_PAUSE_SECONDS", PATIENCE)

    async def run():
        batcher = batching.Batcher(Pipeline(model))
        first = asyncio.create_task(annotate(batcher, documents("hold")))
        assert await asyncio.to_thread(model.is_held.wait, PATIENCE)
        waiting = asyncio.create_task(annotate(batcher, documents("waiting")))
        await asyncio.sleep(0)
        model.may_resume.set()
        await first
        await asyncio.sleep(0.05)
        await asyncio.gather(waiting, annotate(batcher, documents("again")))

    asyncio.run(run())
    assert model.batches == [["hold"], ["waiting", "again"]]


def test_a_crash_fails_its_own_request_alone(model):
    before, crashed, after = while_busy(model, *map(documents, ["a", "crash", "b"]))
    assert isinstance(crashed, RuntimeError)
    assert labels(before + after) == ["a", "b"]


def test_a_cancelled_request_never_reaches_the_model(model):
    while_busy(model, *map(documents, "abc"), cancel=1)
    assert model.batches == [["hold"], ["a", "c"]]


def test_a_small_request_does_not_wait_for_the_end_of_a_long_array(model):
    while_busy(model, documents(*["x" * 1000] * 200), documents("small"))
    assert "small" in model.batches[1]
    assert len(model.batches) > 8


def test_nor_for_costly_requests_that_came_first(model):
    while_busy(model, *(documents(f"{n}" * 40_000) for n in range(5)), documents("small"))
    assert "small" in model.batches[1]


def test_a_costly_request_is_not_passed_over_for_ever(model):
    async def run():
        batcher = batching.Batcher(Pipeline(model))
        costly = asyncio.create_task(annotate(batcher, documents("x" * 49_000)))

        async def ask_until_it_is_done():
            while not costly.done() and len(model.batches) < 100:
                await annotate(batcher, documents("y" * 5000))

        await asyncio.gather(*(ask_until_it_is_done() for _ in range(30)), costly)

    asyncio.run(run())
    assert 1 < model.batches.index(["x" * 49_000]) < 60


@pytest.mark.parametrize(
    ("task", "record"),
    [
        ("entities", {"text": "hold " * 20_000}),
        ("compounds", {"text": "hold " * 200, "k_best": 1000}),
        ("compounds", {"text": "hold" + (" ka" + "-ka" * 59) * 10}),
        ("compounds", {"text": "hold" + (" क" + "-क" * 59) * 10}),
        ("sandhi", {"text": "hold" + (" " + "nīlotpaladala" * 20) * 20}),
    ],
    ids=["long", "alternatives", "long compounds", "in Devanagari", "in print"],
)
def test_nor_does_a_small_request_wait_for_a_record_that_takes_long(model, task, record):
    model.task = task

    async def run():
        batcher = batching.Batcher(Pipeline(model))
        long = asyncio.create_task(annotate(batcher, [from_record(record)]))
        assert await asyncio.to_thread(model.is_held.wait, PATIENCE)
        assert labels(await annotate(batcher, documents("small"))) == ["small"]
        assert not long.done()
        model.may_resume.set()
        await long

    asyncio.run(run())


RECORDS = st.fixed_dictionaries(
    {"text": st.sampled_from(["a", "b" * 40, "c" * 200]), "doc_id": st.sampled_from([None, "", 1])}
)


@given(st.lists(st.lists(RECORDS | st.none(), max_size=6), max_size=4))
def test_each_request_gets_what_the_pipeline_gives_it_alone(requests):
    def read(request):
        return [from_record(record) if record else InputError("bad") for record in request]

    def written(outcomes):
        return [str(item) if isinstance(item, InputError) else to_record(item) for item in outcomes]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batching, "CHUNK_COST", 70)
        patch.setattr(batching, "BATCH_COST", 200)
        answers = while_busy(Model(), *map(read, requests))
    expected = [Pipeline(Model()).stream(read(request)) for request in requests]
    assert list(map(written, answers)) == list(map(written, expected))
