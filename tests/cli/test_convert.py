import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from nested_structs.cli.main import main
from nested_structs.formats import known_formats

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/reference/formats.md").read_text("utf-8")
COMMAND = [sys.executable, "-m", "nested_structs.cli.main"]
ENTITY = {"start": 0, "end": 1, "type": "X"}


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "in.jsonl"
    path.write_text(json.dumps({"tokens": ["α", "b"], "entities": [ENTITY | {"score": 1}]}) + "\n")
    return path


def environment(*folders):
    return os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [ROOT, *folders]))}


def test_json_lines_go_unescaped_to_standard_output(corpus, capsys):
    assert main(["convert", str(corpus)]) == 0
    output, messages = capsys.readouterr()
    assert output.startswith('{"tokens": ["α", "b"], "entities": [') and not messages


def test_losses_are_reported(corpus, capsys):
    assert main(["convert", str(corpus), "--to", "conll"]) == 0
    output, messages = capsys.readouterr()
    assert output == "α\tB-X\nb\tO\n\n"
    assert "conll cannot hold" in messages and "scores: 1" in messages


def test_compounds_go_through_every_format_that_holds_them(tmp_path):
    (tmp_path / "0").write_text("saH <<a-b>T6-c>K1\n")
    for step, name in enumerate(["jsonl", "conllu", "brackets"]):
        main(["convert", f"{tmp_path}/{step}", "--to", name, "-o", f"{tmp_path}/{step + 1}"])
    assert (tmp_path / "3").read_text() == (tmp_path / "0").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--format", "connl"], "Did you mean conll?"),
        (["--to", "luroth"], "only read"),
        (["--to", "brat"], "name it with -o"),
        (["-o", "."], "is a folder"),
        (["--include-package", "absent_module"], "absent_module"),
    ],
)
def test_a_mistake_is_one_line(corpus, capsys, options, message):
    assert main(["convert", str(corpus), *options]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_bad_record_leaves_no_output_file(corpus, tmp_path, capsys):
    corpus.write_text(corpus.read_text() + '{"text": null}\n')
    assert main(["convert", str(corpus), "-o", str(tmp_path / "out")]) == 1
    assert "in.jsonl, line 2" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [corpus]


def test_a_closed_pipe_is_quiet(corpus):
    corpus.write_text(corpus.read_text() * 5000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "convert", corpus], env=environment(), **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("installed", [False, True])
def test_the_manuals_own_format_reaches_the_command(tmp_path, installed):
    (tmp_path / "my_formats.py").write_text(
        re.search(r"# my_formats.py\n(.*?)```", MANUAL, re.S)[1]
    )
    (tmp_path / "in").write_text("IL-2 rose ||| 0 4 protein\n")
    if installed:
        (package := tmp_path / "mine-1.dist-info").mkdir()
        (package / "METADATA").write_text("Name: mine\nVersion: 1\n")
        (package / "entry_points.txt").write_text("[nested_structs.formats]\nmine = my_formats\n")
    options = [] if installed else ["--include-package", "my_formats"]
    output = subprocess.check_output(
        [*COMMAND, "convert", "in", *options], cwd=tmp_path, env=environment()
    )
    assert json.loads(output)["entities"][0]["text"] == "IL-2"


def test_the_manual_names_every_format():
    rows = [line.split("|")[1] for line in MANUAL.splitlines() if line.startswith("| `")]
    assert [name for name in known_formats() if f"`{name}`" not in "".join(rows)] == []


def test_only_a_lossless_conversion_may_replace_its_input(corpus, capsys):
    before = corpus.read_text()
    for command in (["convert", "--to", "conll"], ["view"]):
        assert main([*command, str(corpus), "-o", str(corpus)]) == 1
        assert "is also an input" in capsys.readouterr().err
    assert corpus.read_text() == before
    assert main(["convert", str(corpus), "-o", str(corpus)]) == 0
    assert json.loads(corpus.read_text())["entities"] == [ENTITY | {"score": 1, "text": "α"}]


@pytest.mark.parametrize("record", [{"title": "Gout", "abstract": "It hurts."}, {"body": "Gout"}])
def test_a_table_in_json_lines_may_not_be_replaced(corpus, capsys, record):
    corpus.write_text(before := json.dumps(record) + "\n")
    assert main(["convert", str(corpus), "-o", str(corpus)]) == 1
    assert "is also an input" in capsys.readouterr().err
    assert corpus.read_text() == before


@pytest.mark.parametrize(
    ("name", "options", "start"),
    [
        ("out.csv", [], b"doc_id,"),
        ("out.TSV", [], b"doc_id\t"),
        ("out.tsv", ["--to", "csv"], b"doc_id\t"),
        ("out.xlsx", [], b"PK"),
        ("out.conll", [], "α\tB-X".encode()),
        ("out.csv", ["--to", "jsonl"], b"{"),
        ("out.txt", [], b"{"),
    ],
)
def test_the_outputs_suffix_chooses_its_format(corpus, tmp_path, name, options, start):
    assert main(["convert", str(corpus), "-o", str(tmp_path / name), *options]) == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_error_records_are_left_out_and_counted(corpus, capsys):
    content = '{"error": "in.xml, line 5: damaged", "line": 5}\n' + corpus.read_text()
    corpus.write_text(content)
    assert main(["convert", str(corpus), "--to", "csv"]) == 0
    output, messages = capsys.readouterr()
    assert len(output.splitlines()) == 2 and "Left out 1 error record" in messages
    assert main(["convert", str(corpus), "-o", str(corpus)]) == 1
    assert corpus.read_text() == content


@pytest.mark.parametrize("name", ["csv", "conll", "pubtator", "brackets"])
def test_a_text_cannot_steer_a_terminal(tmp_path, capsys, monkeypatch, name):
    record = {"tokens": ["\x1b[2Ja", "\x9bb"], "entities": [ENTITY]}
    (tmp_path / "in.jsonl").write_text(json.dumps(record))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert main(["convert", str(tmp_path / "in.jsonl"), "--to", name]) == 0
    output = capsys.readouterr().out
    assert "[2Ja" in output and not re.search("[\x1b\x9b]", output)
