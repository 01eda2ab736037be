"""The page of a model of entities, in a headless browser."""

import csv
import json

import pytest

from nested_structs import InputError, Pipeline
from nested_structs.structures import Discontinuous, Span

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow

TEXT = "😀 human IL-2 gene in April cells\n\nApril and IL-2 bind\n\nno name"


class Tagger:
    """Knows three names, and doubts one of them. It has a vocabulary of one concept."""

    def prepare(self, document):
        if document.text == "refuse":
            raise InputError("the model refuses this")
        return document

    def annotate(self, documents):
        names = {("IL", "-", "2", "gene"): ("DNA", 0.9), ("April",): ("protein", 0.4)}
        names["cells",] = "cell", 0.95
        for document in documents:
            assert document.text != "crash"
            document.entities = [
                Span(start, start + len(name), *names[name])
                for start in range(len(document.tokens))
                for name in names
                if tuple(document.tokens[start : start + len(name)]) == name
            ]

    def search(self, words, type, limit):
        return (
            [("NCBIGene:3558", "IL2")] if type == "protein" and words[:2] in "IL-2 interl" else []
        )


@pytest.fixture
def client(serve):
    return serve(Pipeline(Tagger()))


@pytest.fixture
def user(visit, client):
    """One who has had `TEXT` analysed."""
    user = visit(client)
    user.analyse(TEXT)
    user.see("DNA", "protein", "cell")
    return user


def mentions_of(record):
    return [(mention["text"], mention["type"]) for mention in record["entities"]]


def test_mentions_are_added_changed_and_removed_with_the_mouse(user):
    user.select("IL-")
    user.click("End one word later")
    user.choose("protein")
    user.choose("IL2 NCBIGene:3558")
    user.click("Add")
    user.see("DNA", "protein", "protein", "cell")
    user.select("man IL-2 ge")
    user.page.get_by_label("Another type").fill("<region>")
    user.press("Enter")
    user.see("<region>", "DNA", "protein", "protein", "cell")
    user.open("mention:3")
    user.click("Remove everywhere")
    expect(user.status).to_have_text("Done: removing “April” at 2 places in 2 records.")
    user.page.get_by_label("Checked").click()
    expect(user.progress).to_have_text("1 of 3 records checked")

    first, second, third = user.download_records()
    assert mentions_of(first) == [
        ("human IL-2 gene", "<region>"),
        ("IL-2 gene", "DNA"),
        ("IL-2", "protein"),
        ("cells", "cell"),
    ]
    link = {"identifier": "NCBIGene:3558", "concept": "IL2", "source": "person", "start_char": 8}
    assert link.items() < first["entities"][2].items()
    assert [(r["checked"], r["entities"]) for r in (second, third)] == [(False, [])] * 2
    rows = list(csv.DictReader(user.download_text("CSV").removeprefix("\ufeff").splitlines()))
    assert [(row["text"], row["type"]) for row in rows] == mentions_of(first)
    assert {row["checked"].lower() for row in rows} == {"true"}
    rules = user.download_text("Rules").splitlines()
    assert {"April,IGNORE,,,true", "IL-2,protein,NCBIGene:3558,IL2,true"} < set(rules)


def test_it_all_works_by_keyboard(user):
    expect(user.summary).to_have_text("3 mentions · 1 doubt")
    user.press("n")
    expect(user.title).to_have_text("April")
    user.press("ArrowUp", "Enter", "n")
    expect(user.page.get_by_role("spinbutton")).to_have_value("2")
    expect(user.title).to_have_text("April")
    user.press("Enter", "n")
    expect(user.status).to_have_text("No doubt is left.")
    user.press("a")
    expect(user.page.get_by_label("Words")).to_be_focused()
    user.page.keyboard.type("IL-2 bind")
    user.press("Enter")
    user.see("protein", "protein")
    user.press("c", "u")
    expect(user.summary).to_have_text("0 mentions")
    user.press("k", "k")
    user.see("DNA", "DNA", "cell")

    user.page.get_by_text("The same as a table").press("Enter")
    cells = user.page.get_by_role("row", name="cells").get_by_role("button")
    cells.press("Enter")
    expect(user.page.get_by_role("radio", name="cell")).to_be_focused()
    user.press("Escape")
    expect(cells).to_be_focused()
    assert [record["checked"] for record in user.download_records()] == [False, True, False]


def test_no_work_is_lost(user, visit, client):
    def remove_first():
        user.open("mention:0")
        user.click("Remove")

    remove_first()
    user.see("protein", "cell")
    user.page.reload()
    user.see("protein", "cell")
    user.press("Control+z")
    user.see("DNA", "protein", "cell")
    user.press("Control+Shift+z")
    user.see("protein", "cell")

    user.page.go_back()
    user.click("A sentence")
    user.wait_for_analysis()
    user.page.go_back()
    user.page.reload()
    expect(user.page.get_by_label("Paste")).to_have_value(TEXT)
    user.page.get_by_role("link", name="human IL-2").click()
    user.see("protein", "cell")

    other = visit(client, user.page.url)
    other.see("protein", "cell")
    other.open("mention:1")
    other.click("Remove")
    user.see("protein")
    remove_first()
    other.see()
    other.click("Undo")
    other.click("Undo")
    user.see("protein", "cell")


def test_a_correction_waits_for_a_stopped_server(user, serve, client):
    user.open("mention:0")
    serve.stop()
    user.click("Remove")
    expect(user.error).to_contain_text("Your correction is saved")
    user.press("c")
    expect(user.progress).to_have_text("1 of 3 records checked · 1 correction not yet made")
    assert [record["checked"] for record in user.download_records()] == [True, False, False]

    serve(Pipeline(Tagger()), port=client.port, token="sesame")
    expect(user.error).to_contain_text("needs its access token")
    user.page.get_by_label("Access token").fill("wrong")
    expect(user.error).to_contain_text("not the server's token")
    user.page.get_by_label("Access token").fill("sesame")
    user.page.reload()
    user.see("protein", "cell")
    expect(user.error).to_be_empty()


def test_a_filter_holds_for_the_count_the_table_and_the_downloads(user):
    user.page.locator(".ns-type", has_text="protein").click()
    expect(user.summary).to_have_text("1 of 3 mentions shown · 1 doubt")
    user.page.get_by_text("The same as a table").click()
    assert user.page.locator("td:first-child:visible").all_inner_texts() == ["April"]
    first = user.download_records()[0]
    assert (mentions_of(first), first["complete_for"]) == ([("April", "protein")], ["protein"])
    user.click("Next record")
    user.see("protein")
    expect(user.page.get_by_role("checkbox", name="protein")).to_be_checked()


def test_a_thousand_records_are_opened_corrected_and_opened_again(visit, client, tmp_path):
    lines = [json.dumps({"text": f"April {n} cells", "mine": 2**70 + n}) for n in range(1000)]
    (tmp_path / "many.jsonl").write_text("\n".join([*lines, "{}"]))
    user = visit(client)
    user.open_file(tmp_path / "many.jsonl")
    user.wait_for_analysis()
    expect(user.page.locator("#problems")).to_contain_text("Left out: many.jsonl, line 1001")
    user.page.get_by_role("spinbutton").fill("1000")
    user.press("Enter")
    expect(user.page.locator(".ns-text")).to_have_text("April 999 cells")
    user.open("mention:0")
    user.choose("cell")
    user.click("Save everywhere")
    expect(user.status).to_contain_text("at 1,000 places in 1,000 records")
    user.press("c")
    expect(user.progress).to_have_text("1 of 1,000 records checked")
    user.download("JSON Lines").save_as(tmp_path / "saved.jsonl")
    saved = list(map(json.loads, (tmp_path / "saved.jsonl").read_text().splitlines()))
    assert [record["mine"] - 2**70 for record in saved] == list(range(1000))

    user.page.get_by_role("link", name="Texts").click()
    user.open_file(tmp_path / "saved.jsonl")
    expect(user.page.get_by_role("heading", name="saved.jsonl")).to_be_visible()
    user.see("cell", "cell")
    assert user.download_records() == saved


def test_an_analysis_is_marked_and_can_be_stopped(visit, serve, model):
    user = visit(serve())
    user.paste("hold on")
    expect(user.summary).to_have_text("Analysing…")
    user.click("Stop")
    expect(user.summary).to_have_text("Not analysed")
    model.may_resume.set()
    user.click("Go on")
    user.see("hold on")


def test_a_bad_record_spoils_only_itself(visit, client):
    user = visit(client)
    user.paste(" ")
    expect(user.error).to_contain_text("Paste a text first")
    user.analyse("refuse\n\ncrash\n\ncells")
    for notice in ("cannot be analysed: the model refuses this.", "The server failed"):
        expect(user.page.locator("#notices")).to_contain_text(notice)
        user.press("j")
    user.see("cell")


class Odd:
    def annotate(self, documents):
        for document in documents:
            odd = document.text
            link = {"identifier": odd, "concept": odd}
            document.set_mentions([Discontinuous(((0, 1), (3, 4)), odd, 0.2, {odd: odd}, **link)])


def test_users_text_stays_text(visit, serve):
    odd = "=<img src=x onerror=alert(1)></script>$name&amp;\"'"
    user = visit(serve(Pipeline(Odd()), "/home/me/<i>$mine.tar.gz"))
    user.analyse(odd)
    expect(user.page.locator(".ns-text")).to_have_text(odd)
    user.page.get_by_role("button", name="= … src").click()
    user.press("Enter")
    expect(user.status).to_contain_text(f"as {odd}")
    assert ",\"'=<img" in user.download_text("CSV")
    user.page.go_back()
    expect(user.page.get_by_role("link", name="=<img")).to_be_visible()
    assert user.page.text_content("header code") == "<i>$mine.tar.gz"
    assert user.page.locator("img, i").count() == 0


def test_axe_finds_no_fault_with_entities_on_a_wide_screen(user):
    user.page.get_by_text("The same as a table").click()
    user.open("mention:1")
    user.check_accessibility()
    user.click("Download…")
    user.check_accessibility()
    user.page.go_back()
    expect(user.page.locator("#library")).to_be_visible()
    user.check_accessibility()


def test_a_new_mention_is_offered_the_linkers_concept(visit, serve, builtin):
    user = visit(serve(builtin("builtin:biomed"), "builtin:biomed"))
    user.analyse("We gave aspirin and then insulin.")
    user.click("Add a mention")
    user.page.get_by_label("Words").fill("aspirin")
    user.choose("Chemical")
    expect(user.page.get_by_role("radio", name="Aspirin MESH:D001241")).to_be_checked()
    user.page.get_by_role("searchbox").fill("metformin")
    user.choose("Metformin MESH:D008687")
    user.click("Add")
    expect(user.page.get_by_role("row", name="aspirin")).to_contain_text("MESH:D008687")
