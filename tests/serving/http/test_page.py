"""The page in headless Chromium."""

import csv
import json

import pytest

from nested_structs import Pipeline
from nested_structs.structures import Discontinuous, Span
from tests.http_client import PATIENCE


@pytest.fixture
def visit(browser):
    """Opens a server's page, and checks afterwards that it kept to itself and raised nothing."""
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.set_default_timeout(PATIENCE * 1000)
    addresses, complaints, home = [], [], []
    page.on("request", lambda request: addresses.append(request.url))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("console", lambda message: complaints.append(message.text))

    def visit(client):
        home.append(client.url)
        page.goto(client.url)
        return page

    yield visit
    page.close()
    assert all(each.removeprefix("blob:").startswith(tuple(home)) for each in addresses)
    assert [each for each in complaints if "Failed to load resource" not in each] == []


def outcome(page):
    """What a screen reader announces."""
    page.wait_for_selector('#result[aria-busy="false"]', state="attached")
    return page.text_content("[role=alert]") or page.text_content("[role=status]")


def analyse(page, text):
    page.get_by_label("Paste").fill(text)
    page.keyboard.press("Control+Enter")
    return outcome(page)


def download(page, kind):
    with page.expect_download() as started:
        page.get_by_role("link", name=f"Download {kind}").click()
    return started.value.path().read_text(encoding="utf-8")


@pytest.mark.slow
def test_an_example_is_drawn_and_its_filter_and_downloads_work(visit, serve, builtin):
    client = serve(builtin("builtin:biomed"), "builtin:biomed")
    page = visit(client)
    assert "CellLine, Chemical, Disease" in page.inner_text("dl")
    page.get_by_role("button", name="An abstract").press("Enter")
    assert outcome(page).startswith("Found")
    record = json.loads(download(page, "JSON"))
    assert record == client.post({"text": page.input_value("textarea")}).body
    header, *rows = download(page, "CSV").splitlines()
    assert header.startswith("\ufeffdoc_id,start_char")
    assert len(rows) == len(record["entities"]) == page.locator("#rows tr").count() > 3
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.get_by_role("checkbox", name="Disease").press("Space")
    shown = page.locator(".ns-begins:not(.ns-off)")
    assert set(shown.evaluate_all("all => all.map(bar => bar.dataset.label)")) == {"Disease"}


@pytest.mark.slow
def test_a_verse_gets_its_trees_in_the_chosen_script(visit, serve, builtin):
    page = visit(serve(builtin("builtin:sanskrit"), "builtin:sanskrit"))
    page.get_by_role("button", name="Rāmāyaṇa").click()
    assert "compounds" in outcome(page)
    assert page.locator(".ns-printed").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_label("Script").select_option("hk")
    assert "given as hk, but the text is iast" in analyse(page, "rājapuruṣaḥ")
    assert analyse(page, "rAjapuruSaH") == "Found 1 compound."


class Linker:
    def annotate(self, documents):
        link = {"identifier": "MESH:D001943", "concept": "Breast Neoplasms", "source": "terms.tsv"}
        for document in documents:
            gap = Discontinuous(((0, 1), (3, 4)), "Disease", 0.25, {"mine": "<i>"}, **link)
            document.set_mentions([Span(2, 4, "Disease", source="first"), gap])
        return list(documents)


def test_the_table_and_downloads_have_all_that_a_mention_carries(visit, serve):
    page = visit(serve(Pipeline(Linker())))
    assert analyse(page, "breast and ovarian cancer") == "Found 2 names."
    columns = page.locator("#columns th").all_inner_texts()
    cells = page.locator("#rows tr", has_text="breast …").locator("td").all_inner_texts()
    row = dict(zip(columns, cells, strict=True))
    carried = {"identifier": "MESH:D001943", "concept": "Breast Neoplasms", "source": "terms.tsv"}
    carried["mine"] = "<i>"
    assert row == carried | {
        "text": "breast … cancer",
        "type": "Disease",
        "inside": "",
        "score": "0.25",
    }
    assert carried.items() < json.loads(download(page, "JSON"))["discontinuous"][0].items()
    saved = csv.DictReader(download(page, "CSV").splitlines())
    assert any(carried.items() < row.items() for row in saved)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_users_text_stays_text(visit, serve):
    odd = "=<img src=x onerror=alert(1)></script>$name&amp;"
    page = visit(serve(name="/home/me/<i>$mine.tar.gz"))
    assert analyse(page, odd) == "Found 1 name."
    assert page.text_content(".ns-text") == odd
    assert page.text_content("header code") == "<i>$mine.tar.gz"
    assert page.locator("img, i").count() == 0
    assert ",'=<img" in download(page, "CSV")


def test_errors_are_in_plain_words_and_a_token_opens_the_way(visit, serve):
    page = visit(serve(token="sesame", max_body_bytes=100))
    assert "Paste a text first" in analyse(page, " ")
    for wrong in ("", "sésame"):
        page.get_by_label("Access token").fill(wrong)
        assert "needs its access token" in analyse(page, "a")
    page.get_by_label("Access token").fill("sesame")
    assert analyse(page, "a") == "Found 1 name."
    assert "too long" in analyse(page, "ṛ" * 40)
    assert analyse(page, "refuse") == "This text cannot be analysed: the model refuses this."
    assert "The model failed" in analyse(page, "crash")
    assert not page.is_visible("#result") and not page.is_visible("#json")
    page.route("**/view", lambda route: route.abort())
    assert "does not answer" in analyse(page, "a")
