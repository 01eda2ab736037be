import json
from dataclasses import replace

import pytest
from lxml import html

from nested_structs.cli.main import main
from nested_structs.structures import Analysis
from nested_structs.structures.brackets import parse_hyphenated
from nested_structs.structures.mentions import text_document
from nested_structs.structures.records import to_record
from nested_structs.viewer.edition import render_edition


@pytest.fixture
def work(verse):
    lemmas = ["rājan", "puruṣa", "as", "tathā", "api"]
    verse.analyses = [Analysis(lemma, "NOUN", "Case=Nom|Number=Sing") for lemma in lemmas]
    verse.extra = {"work": "<b>Kathā</b>", "unit": "verse"}
    return [replace(verse, doc_id="K_1"), text_document("<script>x()</script>", doc_id='"K 2"')]


@pytest.mark.slow
def test_a_reader_opens_trees_hides_analyses_and_finds_a_lemma(browser, work, tmp_path):
    (tmp_path / "edition.html").write_text(render_edition(work), "utf-8")
    page, errors = browser.new_page(viewport={"width": 380, "height": 700}), []
    for event in ("console", "pageerror"):
        page.on(event, lambda error: errors.append(error))
    page.goto((tmp_path / "edition.html").as_uri())
    assert page.title() == page.inner_text("h1") == "<b>Kathā</b>"
    assert page.locator(".ed-printed").all_inner_texts() == [record.text for record in work]
    assert page.locator("#K_1 .ed-token").nth(1).inner_text() == "puruṣaḥ\npuruṣa\nnom. sg."

    paraphrase = page.get_by_text("rāja-puruṣaḥ = rājñaḥ puruṣaḥ")
    assert not paraphrase.is_visible()
    page.click(".ed-compound summary")
    assert paraphrase.is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    page.uncheck("#ed-analyses")
    assert page.locator(".ed-token").nth(1).inner_text() == "puruṣaḥ"

    page.fill("#ed-search", "Rajan")
    assert page.locator(".ed-match b").all_inner_texts() == ["rāja-"]
    assert page.locator(".ed-passage:visible").count() == 1
    assert errors == []
    page.close()


def test_passages_follow_the_verses_and_not_the_records():
    chapter = parse_hyphenated("a /\ni // V_1 //\n\nu // V_2 //")
    halves = [replace(parse_hyphenated(half), extra={"verse": "V_3"}) for half in ("e /", "o //")]
    passages = html.fromstring(render_edition([chapter, *halves])).iter("section")
    assert [(p.get("id"), p.xpath(".//p/span/text()")) for p in passages] == [
        ("V_1", ["a /", "i // V_1 //"]),
        ("V_2", ["u // V_2 //"]),
        ("V_3", ["e /", "o //"]),
    ]


@pytest.mark.parametrize(
    ("keys", "options", "is_edition"),
    [
        ({"verse": "1"}, [], True),
        ({"verse": "1"}, ["--no-edition"], False),
        ({"verse": "1"}, ["--type", "T6"], False),
        ({}, [], False),
        ({}, ["--edition"], True),
    ],
)
def test_view_writes_an_edition_of_verses(verse, tmp_path, capsys, keys, options, is_edition):
    (tmp_path / "work.jsonl").write_text(json.dumps(to_record(verse) | keys))
    assert main(["view", str(tmp_path / "work.jsonl"), "-o", "-", *options]) == 0
    assert ('class="ed-passage' in capsys.readouterr().out) == is_edition
