"""A person at the served page, who finds things by their names and roles."""

import json

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.http_client import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)

_FIND_WORDS = """(words) => {
    const text = document.querySelector("#drawing .ns-text");
    const letters = [];
    const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const node = walker.currentNode;
        for (let at = 0; at < node.length; at++) letters.push([node, at]);
    }
    const first = text.textContent.indexOf(words);
    return [letters[first], letters[first + words.length - 1]].map(([node, at]) => {
        const range = new Range();
        range.setStart(node, at);
        range.setEnd(node, at + 1);
        return range.getBoundingClientRect().toJSON();
    });
}"""


class User:
    def __init__(self, page):
        self.page = page
        self.error, self.status = page.locator("#error"), page.locator("#status")
        self.summary, self.progress = page.locator("#summary"), page.locator("#progress")
        self.title = page.locator("#panel:visible #panel-title")

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def paste(self, text):
        self.page.get_by_label("Paste").fill(text)
        self.press("Control+Enter")

    def analyse(self, text):
        self.paste(text)
        self.wait_for_analysis()

    def open_file(self, path):
        self.page.locator("#file").set_input_files(path)

    def wait_for_analysis(self):
        expect(self.page.locator("#reader")).to_be_visible()
        expect(self.progress).not_to_contain_text("analysed")
        self.wait_for_drawing()

    def wait_for_drawing(self):
        expect(self.page.locator('#drawing[aria-busy="false"]')).to_be_visible()

    def select(self, words):
        """Drags the mouse over some words."""
        self.wait_for_drawing()
        first, last = self.page.evaluate(_FIND_WORDS, words)
        self.page.mouse.move(first["left"] + 1, first["top"] + 10)
        self.page.mouse.down()
        self.page.mouse.move(last["right"] - 1, last["top"] + 10, steps=2)
        self.page.mouse.up()
        expect(self.title).to_be_visible()

    def open(self, key):
        self.page.locator(f':is(.ns-text, .ns-printed) [data-span="{key}"]').first.click()
        expect(self.page.locator('#editor[aria-busy="false"]')).to_be_visible()

    def choose(self, name):
        self.page.get_by_role("radio", name=name).check()

    def see(self, *labels):
        """Waits until the drawing has these labels, in this order."""
        script = """(wanted) => wanted === [...document.querySelectorAll(
            "#drawing :is(.ns-begins, .ns-label):not(.ns-off)")].map(m => m.dataset.label).join()"""
        self.page.wait_for_function(script, arg=",".join(labels))

    def download(self, format):
        self.click("Download…")
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=format).click()
        self.press("Escape")
        return started.value

    def download_text(self, format):
        return self.download(format).path().read_text(encoding="utf-8")

    def download_records(self):
        return list(map(json.loads, self.download_text("JSON Lines").splitlines()))

    def check_accessibility(self):
        result = Axe().run(self.page)
        assert not result.violations_count, result.generate_report()
        width = self.page.evaluate("document.documentElement.scrollWidth")
        assert width == self.page.viewport_size["width"]
