import threading
from dataclasses import replace

import pytest
from more_itertools import split_when

from nested_structs import InputError, Pipeline
from nested_structs.structures import Span
from tests.http_client import PATIENCE, Client


class Model:
    """Labels a first token with the texts in its context, and does as some words tell it."""

    task = "entities"

    def __init__(self):
        self.batches = []
        self.is_held, self.may_resume = threading.Event(), threading.Event()

    def prepare(self, document):
        if document.text == "refuse":
            raise InputError("the model refuses this")
        return replace(document)

    def belong_together(self, first, second):
        return first.doc_id is not None and first.doc_id == second.doc_id

    def annotate(self, documents):
        texts = [document.text or "" for document in documents]
        self.batches.append(texts)
        if any(text.startswith("hold") for text in texts):
            self.is_held.set()
            assert self.may_resume.wait(PATIENCE)
        if "crash" in texts:
            raise RuntimeError("a secret of the server")
        for context in split_when(documents, lambda *pair: not self.belong_together(*pair)):
            label = "+".join((document.text or "")[:20] for document in context)
            for document in context:
                document.entities = [Span(0, 1, label, 0.5)] if document.tokens else []
        return list(documents)


@pytest.fixture
def model():
    return Model()


@pytest.fixture
def serve(model):
    """Starts a server in a thread, for `model` or for a pipeline with its name.

    `serve.stop()` stops the last one, as a signal would, and waits for its end.
    """
    pytest.importorskip("fastapi")
    from nested_structs.serving.http.app import create_app
    from nested_structs.serving.http.card import create_card
    from nested_structs.serving.http.gate import Gate
    from nested_structs.serving.http.server import create_server, listen

    stops = []

    def serve(pipeline=None, name="mine", port=0, **limits):
        pipeline = pipeline or Pipeline(model)
        gate = Gate(**{"max_body_bytes": 10**7, "max_queue": 50, "hosts": frozenset(), **limits})
        server = create_server(create_app(pipeline, create_card([name], pipeline), gate))
        model.batches.clear()
        listener = listen("127.0.0.1", port)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()

        def stop():
            server.should_exit = True
            thread.join(PATIENCE)
            assert not thread.is_alive()

        serve.stop = stop
        stops.append(stop)
        return Client(listener.getsockname()[1])

    yield serve
    model.may_resume.set()
    for stop in stops:
        stop()


@pytest.fixture
def visit(browser):
    """Opens a server's page in a new tab, and returns its `User`.

    Afterwards it checks that the page spoke to that server alone, and raised nothing.
    """
    from tests.page_user import User

    context = browser.new_context(viewport={"width": 1200, "height": 900})
    context.set_default_timeout(PATIENCE * 1000)
    addresses, complaints, homes = [], [], []
    context.on("request", lambda request: addresses.append(request.url))
    context.on("weberror", lambda error: complaints.append(str(error.error)))
    context.on("console", lambda message: complaints.append(message.text))

    def visit(client, address=None):
        homes.append(client.url)
        page = context.new_page()
        page.goto(address or client.url)
        return User(page)

    yield visit
    context.close()
    assert all(each.removeprefix("blob:").startswith(tuple(homes)) for each in addresses)
    assert [each for each in complaints if "Failed to load resource" not in each] == []
