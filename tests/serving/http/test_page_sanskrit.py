"""The page of `builtin:sanskrit` in a headless browser."""

import re

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow


@pytest.fixture
def scholar(visit, serve, builtin):
    return visit(serve(builtin("builtin:sanskrit"), "builtin:sanskrit"))


def test_a_cut_a_bracket_a_tag_and_an_analysis_are_corrected(scholar):
    page = scholar.page
    scholar.analyse("nīlotpaladalaṃ paśyati")
    scholar.open("word:0")
    page.get_by_label("Your cut").fill("gacchati")
    scholar.press("Enter")
    expect(scholar.error).to_contain_text("not the letters of nīlotpaladalaṃ")
    page.get_by_label("Your cut").fill("nīla-utpala-dalam")
    scholar.press("Enter")
    expect(page.locator(".choice[aria-current=true]")).to_be_focused()
    scholar.click("Tree")
    page.get_by_role("combobox", name="From", exact=True).select_option("utpala")
    page.get_by_role("combobox", name="To", exact=True).select_option("dalam")
    scholar.click("Bracket")
    expect(scholar.title).to_have_text("utpala-dalam")
    page.get_by_text("All other tags").click()
    page.get_by_role("button", name=re.compile("T4 caturthī-tatpuruṣa utpalāya dalam")).click()
    expect(page.locator(".ns-meanings")).to_contain_text("utpala-dalam = utpalāya dalam")

    scholar.open("token:3")
    page.get_by_text("Or give your own").click()
    page.get_by_label("Lemma").fill("paś")
    page.get_by_role("combobox", name="Number", exact=True).select_option("dual")
    scholar.click("Use")
    expect(page.locator('.ns-word.ns-person[data-lemma="paś"]')).to_be_visible()
    [record] = scholar.download_records()
    assert re.fullmatch(r"<nīla-<utpala-dalam>T4>\w+ paśyati", record["parse"])
    assert "Number=Dual" in record["analyses"][3]["feats"]
    assert re.search('lemma="paś".*paśyati', scholar.download_text("TEI"))


def test_the_script_is_named_and_can_be_changed(scholar):
    read_as = scholar.page.get_by_label("Read as")
    scholar.analyse("rAjapuruSo grAmaM gacchati")
    expect(read_as).to_have_value("hk")
    scholar.page.go_back()
    scholar.page.get_by_label("Script").select_option("hk")
    scholar.analyse("rājapuruṣaḥ")
    expect(scholar.page.locator("#notices")).to_contain_text("iast", ignore_case=True)
    read_as.select_option("iast")
    expect(scholar.page.locator(".ns-cut")).to_have_text("rājapuruṣaḥ")


def test_typed_brackets_are_kept_and_english_is_pointed_out(scholar):
    scholar.analyse(
        "<rāja-puruṣo>K1 gacchati\n\nrājā gacchati\nThis is a note in the English language."
    )
    expect(scholar.page.locator(".ns-meanings")).to_contain_text("K1")
    scholar.press("j")
    expect(scholar.page.locator("#notices")).to_contain_text("does not seem to be Sanskrit: “This")


def test_axe_finds_no_fault_with_sanskrit_on_a_dark_phone(scholar):
    scholar.page.set_viewport_size({"width": 360, "height": 700})
    scholar.page.emulate_media(color_scheme="dark")
    scholar.analyse("sarva-śāstra-artha-tattva-jñāna-vicāra-kuśala-buddhiḥ")
    scholar.page.get_by_text("The same as a table").click()
    scholar.check_accessibility()
    scholar.open("bracket:0:0")
    scholar.click("Tree")
    expect(scholar.page.locator(".choice .ns-label").first).to_be_visible()
    scholar.check_accessibility()
