"""Corrections in Firefox, over WebDriver BiDi: Playwright drives only its own build."""

import json
import shutil
import subprocess

import pytest

from tests.http_client import PATIENCE, wait_until

pytestmark = pytest.mark.slow

ENTER, CONTROL = "\ue007", "\ue009"


class Firefox:
    def __init__(self, connection):
        self._connection = connection
        self.call("session.new", capabilities={})
        self._tab = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **parameters):
        self._connection.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        answer = json.loads(self._connection.recv(PATIENCE))
        assert answer["type"] == "success", answer
        return answer["result"]

    def go_to(self, url):
        self.call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def reload(self):
        self.call("browsingContext.reload", context=self._tab, wait="complete")

    def evaluate(self, script):
        target = {"context": self._tab}
        answer = self.call("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert answer["type"] == "success", answer
        return answer["result"].get("value")

    def wait_for(self, selector):
        wait_until(lambda: self.evaluate(f"!!document.querySelector({json.dumps(selector)})"))

    def press(self, keys, holding=""):
        strokes = [(kind, key) for key in keys for kind in ("keyDown", "keyUp")]
        if holding:
            strokes = [("keyDown", holding), *strokes, ("keyUp", holding)]
        actions = [{"type": kind, "value": key} for kind, key in strokes]
        source = {"type": "key", "id": "keyboard", "actions": actions}
        self.call("input.performActions", context=self._tab, actions=[source])


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("Firefox is not on PATH")
    connect = pytest.importorskip("websockets.sync.client").connect
    profile = tmp_path_factory.mktemp("firefox")
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            address = profile / "WebDriverBiDiServer.json"
            wait_until(lambda: address.exists() and address.read_text().rstrip().endswith("}"))
            url = "ws://{ws_host}:{ws_port}/session".format(**json.loads(address.read_text()))
            with connect(url, open_timeout=PATIENCE, proxy=None, max_size=None) as connection:
                yield Firefox(connection)
        finally:
            process.terminate()


def paste(firefox, client, text):
    firefox.go_to(client.url)
    firefox.wait_for("#home:not([hidden])")
    firefox.evaluate("document.getElementById('text').focus()")
    firefox.press(text)
    firefox.press(ENTER, holding=CONTROL)


def test_a_mention_is_added_kept_and_undone(firefox, serve):
    paste(firefox, serve(), "one two")
    firefox.wait_for(".ns-bar.ns-doubt")
    firefox.press("a")
    firefox.wait_for("#panel input:focus")
    firefox.press("two")
    firefox.evaluate("document.querySelector('#panel [type=radio]').click()")
    firefox.press(ENTER)
    firefox.wait_for(".ns-bar.ns-person")
    firefox.reload()
    firefox.wait_for(".ns-bar.ns-person")
    assert firefox.evaluate("document.querySelector('.ns-person').textContent") == "two"
    firefox.press("z", holding=CONTROL)
    firefox.wait_for(".ns-text:not(:has(.ns-person))")


def test_a_cut_is_typed_and_gets_its_tree(firefox, serve, builtin):
    paste(firefox, serve(builtin("builtin:sanskrit"), "builtin:sanskrit"), "rājapuruṣavacanam")
    firefox.wait_for(".ns-cut")
    firefox.press("m")
    firefox.wait_for("#panel [name=cut]")
    firefox.evaluate("document.querySelector('#panel [name=cut]').select()")
    firefox.press(f"rājapuruṣa-vacanam{ENTER}")
    firefox.wait_for(".ns-cut.ns-person")
    tree = firefox.evaluate("document.querySelector('#drawing .ns-compound').textContent")
    assert tree == "rājapuruṣa-vacanam"
