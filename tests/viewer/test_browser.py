"""The page as headless Chromium lays it out."""

import pytest

from nested_structs.structures.brackets import parse_brackets
from nested_structs.structures.document import Document, Span
from nested_structs.structures.records import from_record
from nested_structs.viewer import to_html


@pytest.fixture(scope="module")
def browser_page(browser):
    return browser.new_page(viewport={"width": 700, "height": 700})


@pytest.fixture
def show(browser_page, tmp_path):
    """Opens a page, and checks afterwards that it fetched nothing and raised nothing."""
    events = []

    def note(event):
        events.append(event)

    def show(html):
        path = tmp_path / "page.html"
        path.write_text(html, encoding="utf-8")
        browser_page.goto(path.as_uri())
        return browser_page

    for name in ("request", "console", "pageerror"):
        browser_page.on(name, note)
    yield show
    for name in ("request", "console", "pageerror"):
        browser_page.remove_listener(name, note)
    assert [getattr(event, "url", event) for event in events] == [(tmp_path / "page.html").as_uri()]


def entities(text, *spans):
    return Document(text.split(), entities=[Span(*span) for span in spans])


def box(page, label):
    return page.locator(f'[data-label="{label}"]').first.bounding_box()


def label_style(bar, name):
    return bar.evaluate("(bar, name) => getComputedStyle(bar, '::before')[name]", name)


def rectangles(locator):
    return locator.evaluate("element => [...element.getClientRects()].map(each => each.toJSON())")


def shown(page):
    return page.locator(".ns-record:visible").evaluate_all("all => all.map(r => r.dataset.number)")


def test_bars_stack_under_their_words_and_wrap(show):
    page = show(to_html([entities("<b>word</b> " * 30, (0, 30, "outer"), (1, 2, "inner"))]))
    assert page.locator(".ns-text").inner_text() == " ".join(["<b>word</b>"] * 30)
    outer = rectangles(page.locator('[data-label="outer"]'))
    words = rectangles(page.locator('[data-label="outer"] > span'))
    tops, line_tops = (sorted({r["top"] for r in each}) for each in (outer, words))
    assert len(tops) == len(line_tops) > 2
    assert all(
        top + outer[0]["height"] <= line for top, line in zip(tops, line_tops[1:], strict=False)
    )
    [inner] = rectangles(page.locator('[data-label="inner"]'))
    assert words[0]["bottom"] - 2 <= inner["top"] < inner["bottom"] <= tops[0]
    assert page.evaluate("document.documentElement.scrollWidth") == 700


def test_scores_show_on_hover(show):
    page = show(to_html([entities("the gene", (1, 2, "DNA", 0.876))]))
    bar = page.locator(".ns-bar")
    page.mouse.move(0, 0)
    assert "0.88" not in label_style(bar, "content")
    bar.hover()
    assert "0.88" in label_style(bar, "content")


def test_right_to_left_text_keeps_its_order(show):
    page = show(to_html([entities("زار جامعة New York", (1, 2, "a"), (2, 3, "b"), (3, 4, "c"))]))
    assert 350 < box(page, "b")["x"] < box(page, "c")["x"] < box(page, "a")["x"]


def test_a_devanagari_tree_stands_over_its_components(show):
    page = show(to_html([parse_brackets("<<नील-उत्पल>K1-नेत्रा>Bs6 बाला")]))
    leaves = [leaf.bounding_box() for leaf in page.locator(".ns-leaf").all()]
    assert page.locator(".ns-leaf").all_inner_texts() == ["नील-", "उत्पल-", "नेत्रा"]
    assert box(page, "Bs6")["y"] < box(page, "K1")["y"] < leaves[0]["y"] == leaves[2]["y"]
    assert leaves[0]["x"] < box(page, "K1")["x"] < leaves[2]["x"]


@pytest.mark.parametrize("width", [360, 700])
def test_a_verse_is_printed_above_its_trees_and_their_meanings(show, verse, width):
    page = show(to_html([verse]))
    page.set_viewport_size({"width": width, "height": 700})
    assert page.locator(".ns-printed").all_inner_texts() == verse.text.split("\n")
    assert page.locator(".ns-printed u").inner_text() == "rājapuruṣo"
    assert page.locator(".ns-vigraha").inner_text() == "rāja-puruṣaḥ = rājñaḥ puruṣaḥ"
    parts = (".ns-legend li", ".ns-printed", ".ns-label", ".ns-leaf", ".ns-vigraha")
    tops = [page.locator(part).first.bounding_box()["y"] for part in parts]
    assert tops == sorted(set(tops))
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_a_copied_line_is_one_line_with_its_hyphens(show):
    page = show(to_html([parse_brackets("saḥ <<nīla-utpala>K1-netrā>Bs6 <a-b>T6 bālā |")]))
    page.locator(".ns-text").select_text()
    assert page.evaluate("getSelection().toString()").strip() == "saḥ nīla-utpala-netrā a-b bālā |"


def test_a_filter_hides_the_lines_without_its_type(show):
    page = show(to_html([parse_brackets("<a-b>T6\n<c-d>K1")]))
    page.click(".ns-type:has-text('K1')")
    assert page.locator(".ns-line:visible").all_inner_texts() == ["c-d"]


def test_no_label_runs_off_a_narrow_screen(show):
    starts = range(30)
    documents = [
        entities("x " * n + "a b c d e f g h i j k l", (n, n + 12, "a_long_type")) for n in starts
    ]
    page = show(to_html(documents))
    page.set_viewport_size({"width": 340, "height": 4000})
    ends = page.locator(".ns-begins").evaluate_all(
        "all => all.map(bar => bar.getClientRects()[0].left"
        " + parseFloat(getComputedStyle(bar, '::before').width) + 8)"
    )
    page.set_viewport_size({"width": 700, "height": 700})
    assert 290 < max(ends) <= 340


def test_a_wrong_cut_is_an_error(show):
    right, wrong = (from_record({"text": "ab", "segmented": each}) for each in ("a b", "ab"))
    page = show(to_html([right, wrong], [right, right]))
    page.click(".ns-errors-only")
    assert shown(page) == ["2"]


@pytest.mark.slow
def test_filters_among_thousands_of_sentences(show):
    right = entities("a b c", (0, 2, "DNA"))
    gold = [entities("a b c", (0, 2, "DNA"), (2, 3, "RNA")), entities("a b", (0, 1, "DNA"))]
    predicted = [right, entities("a b", (0, 1, "cell"))]
    page = show(to_html([right] * 2998 + predicted, [right] * 2998 + gold))
    assert page.locator(".ns-shown").inner_text() == "3,000 records"
    page.click(".ns-errors-only")
    assert shown(page) == ["2999", "3000"]
    assert label_style(page.locator('[data-number="2999"] .ns-is-right'), "display") == "none"
    page.click('.ns-type:has([value="0"])')
    assert shown(page) == ["3000"]
    assert page.locator(".ns-shown").inner_text() == "1 of 3,000 records"


def test_counts_and_tables_follow_the_filters(show):
    gold = entities("a b c d e", (0, 1, "DNA"), (1, 3, "DNA"), (3, 4, "RNA"), (4, 5, "DNA"))
    found = entities("a b c d e", (0, 1, "DNA", 0.5, {"mine": 1}), (1, 2, "DNA"))
    page = show(to_html([found], [gold]))

    def counts(selector):
        return list(map(int, page.locator(f"{selector} [data-counter]").all_inner_texts()))

    assert counts(".ns-key") == [1, 1, 0, 2, 0]
    page.click(".ns-type:has-text('DNA')")
    assert (counts(".ns-key"), counts(".ns-type")) == ([1, 1, 0, 1, 0], [1, 3, 2, 0, 1, 0])
    assert page.locator("td:first-child:visible").all_inner_texts() == ["a", "b", "b c", "e"]
    page.click(".ns-errors-only")
    assert (counts(".ns-key"), counts(".ns-type")) == ([0, 1, 0, 1, 0], [0, 2, 1, 0, 1, 0])
    assert page.locator("td:first-child:visible").all_inner_texts() == ["b", "b c", "e"]


def test_the_filters_hold_after_back(browser, tmp_path):
    path = tmp_path / "page.html"
    path.write_text(to_html([entities("a", (0, 1, "A")), entities("b", (0, 1, "B"))]), "utf-8")
    with browser.new_page() as page:
        page.goto(path.as_uri())
        page.locator(".ns-type").first.click()
        page.goto("about:blank")
        page.go_back()
        page.get_by_text("1 of 2 records").wait_for()
        assert shown(page) == ["1"]


def test_fragments_on_one_page_filter_apart(show):
    documents = [entities("a", (0, 1, "A")), entities("b", (0, 1, "B"))]
    page = show('<!DOCTYPE html><meta charset="utf-8">' + to_html(documents, fragment=True) * 2)
    page.locator(".ns-type").first.click()
    assert shown(page) == ["1", "1", "2"]
