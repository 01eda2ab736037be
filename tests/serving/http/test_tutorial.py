"""Follows docs/tutorials/correcting.md: its texts in the page, and its commands as they stand."""

import argparse
import re
import shlex
from pathlib import Path

import pytest

from nested_structs.cli.allennlp.options import make_spec
from nested_structs.cli.main import main
from nested_structs.cli.serve import add_parser

expect = pytest.importorskip("playwright.sync_api").expect
pytestmark = pytest.mark.slow

TUTORIAL = (Path(__file__).parents[3] / "docs/tutorials/correcting.md").read_text("utf-8")
TEXTS = re.findall(r"```text\n(.*?)\n```", TUTORIAL, re.DOTALL)
COMMANDS = re.findall(r"^(?:nested-structs|allennlp) .*", TUTORIAL, re.MULTILINE)


@pytest.fixture
def run(serve, builtin, tmp_path, monkeypatch):
    """Runs a command in this process. `serve` takes any port at first, and then the same one."""
    from allennlp.commands import main as allennlp

    monkeypatch.chdir(tmp_path)
    clients = []

    def run(command):
        program, *arguments = shlex.split(command)
        if program == "allennlp":
            monkeypatch.setattr("sys.argv", [program, *arguments])
            return allennlp()
        if arguments[0] != "serve":
            return main(arguments)
        parser = argparse.ArgumentParser()
        add_parser(parser.add_subparsers())
        args = parser.parse_args(arguments)
        pipeline = make_spec(args, args.model).load() if args.then else builtin(args.model)
        if clients:
            serve.stop()
        clients.append(serve(pipeline, args.model, port=clients[0].port if clients else 0))
        return clients[-1]

    return run


def check_records(user, number, total):
    user.page.get_by_role("spinbutton").fill("1")
    user.page.get_by_role("heading", level=1).click()
    for checked in range(1, number + 1):
        user.press("c")
        expect(user.progress).to_contain_text(f"{checked} of {total} records checked")
        user.press("j")


def test_a_new_type_is_learnt_from_the_checked_records(run, visit):
    first_server, init, train, second_server = COMMANDS[:4]
    user = visit(run(first_server))
    user.analyse(TEXTS[0])
    for name, places in ("ELISA", 5), ("Western blot", 4):
        expect(user.page.locator(".ns-text")).to_contain_text(name)
        user.select(name)
        user.page.get_by_label("Another type").fill("Method")
        user.page.get_by_role("button", name=re.compile("(Add|Save) everywhere")).click()
        expect(user.status).to_contain_text(f"at {places} places")
        user.press("j")
    check_records(user, 8, 9)
    user.download("JSON Lines").save_as("corrected.jsonl")

    assert run(init) == 0
    data = "".join(Path(f"methods/{split}.jsonl").read_text() for split in ("train", "dev"))
    assert len(data.splitlines()) == 8 and "cytometry" not in data
    assert '"builtin:biomed"' in Path("methods/config.jsonnet").read_text()
    run(train)

    user = visit(run(second_server))
    expect(user.page.locator("#texts")).to_contain_text("8 of 9 records checked")
    user.analyse(TEXTS[1])
    [record] = user.download_records()
    assert ("ELISA", "Method") in [(each["text"], each["type"]) for each in record["entities"]]


def test_a_tag_is_learnt_from_checked_verses(run, visit):
    first_server, init, train, second_server = COMMANDS[4:]
    user = visit(run(first_server))
    verbs = ["gacchati", "tiṣṭhati", "vadati", "paśyati"]
    user.analyse("\n\n".join(f"rāja-puruṣaḥ {verb}" for verb in verbs))
    for verb in verbs:
        expect(user.page.locator(".ns-printed")).to_contain_text(verb)
        user.open("bracket:0:0")
        user.page.get_by_text("All other tags").click()
        user.page.get_by_role("button", name="T4 caturthī").click()
        user.see("T4")
        user.press("j")
    check_records(user, 4, 4)
    user.download("JSON Lines").save_as("verses.jsonl")

    assert run(init) == 0
    run(train)
    user = visit(run(second_server))
    user.analyse("rājapuruṣo dhāvati")
    user.see("T4")
    user.open("bracket:0:0")
    expect(user.page.locator(".choice[aria-current=true]")).to_contain_text("rājñe puruṣaḥ")
