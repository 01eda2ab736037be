import pytest

from nested_structs.errors import InputError
from nested_structs.formats import read_records


def texts(tmp_path, content, **options):
    (tmp_path / "in.txt").write_text(content, "utf-8")
    records = read_records(tmp_path / "in.txt", plain_text=True, task="entities", **options)
    return [record.text for record in records]


@pytest.mark.parametrize(
    "content",
    [
        "However, IL-2 rose.\nThus, it binds.\nFinally, it fell.\n",
        "IL-2, IL-4, IL-6\nCD4, CD8, CD3\np53, p21, p27\n",
        "1,25-dihydroxyvitamin D\n2,4-dinitrophenol\n1,3-butadiene\n",
        "Abstract\nIL-2 rose, and then fell.\nText\n",
        "Title, abstract, and text\nwere read, as usual, by us\n",
        "<i>c-myc</i> is on.\nCD4<sup>+</sup> cells are not.\n",
        "<tag> is a word here.\nSo is <b>this</b>.\n",
        "PAR1 is a receptor.\n",
        "PMID- is how a record starts.\n",
        "\tAn indented line.\n\tAnd another.\n",
        "rāmo vanaṃ gacchati | sītā ca ||\nlakṣmaṇo 'pi | tathā ||\n",
    ],
)
def test_prose_stays_prose_without_a_word(tmp_path, caplog, content):
    assert texts(tmp_path, content) == content.splitlines()
    assert not caplog.text


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ('<?xml version="1.0"?>\n<trial>IL-2</trial>\n', "XML"),
        ("<trials>\n<trial><title>IL-2</title></trial>\n</trials>\n", "XML"),
        ("<!DOCTYPE html>\n<p>IL-2, again\n", "HTML"),
        ("TY  - JOUR\nTI  - IL-2\nER  - \n", "RIS"),
        ("@article{key,\n title={IL-2},\n}\n", "BibTeX"),
        ("% A paper\n\\documentclass{article}\n", "LaTeX"),
    ],
)
def test_unknown_markup_is_refused_unless_it_is_asked_for(tmp_path, content, name):
    with pytest.raises(InputError, match=f"{name}.*--format text"):
        texts(tmp_path, content)
    assert texts(tmp_path, content, format="text") == content.splitlines()


@pytest.mark.parametrize(
    "content",
    [
        "1\tIL-2 rose.\n2\tIt fell.\n",
        "1,IL-2 rose.,2020\n2,It fell.,2021\n",
        "<p>IL-2 rose.</p>\n<p>It fell.</p>\n",
        "| 1 | IL-2 rose. |\n|---|---|\n| 2 | It fell. |\n",
    ],
)
def test_a_doubt_is_spoken(tmp_path, caplog, content):
    assert texts(tmp_path, content) == content.splitlines()
    assert "is read as plain text, but looks like" in caplog.text


def test_a_table_in_a_folder_is_no_prose_without_a_word(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("n, remark\n1, It rose\n")
    assert len(list(read_records(tmp_path, plain_text=True))) == 1
    assert "looks like a table" in caplog.text


def test_fields_are_not_ignored_in_silence(tmp_path, caplog):
    with pytest.raises(InputError, match="no table with a header that names 'body'"):
        texts(tmp_path, "IL-2 rose at once.\n", text_fields=["body"])
    assert texts(tmp_path, "1|t|IL-2\n", text_fields=["body"]) == ["IL-2"]
    assert "is read as pubtator" in caplog.text
