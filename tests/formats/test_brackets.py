import pytest

from nested_structs.errors import InputError
from nested_structs.formats import read_documents, read_records, write_documents


def test_a_file_survives_json_lines(fixtures, tmp_path):
    original = fixtures / "depnecti/train.txt"
    write_documents(read_documents(original), tmp_path / "a.jsonl", "jsonl")
    write_documents(read_documents(tmp_path / "a.jsonl"), tmp_path / "b.txt", "brackets")
    assert (tmp_path / "b.txt").read_text() == original.read_text()


@pytest.mark.parametrize("line", ["<a-b>T6", "सः <राम-पुत्रः>T6 ।", "<<a-b>T6-<c-d>K1>Di"])
def test_brackets_are_detected(tmp_path, line):
    (tmp_path / "a.txt").write_text(f"no compound\n{line}\n", encoding="utf-8")
    assert [len(each.compounds) for each in read_documents(tmp_path / "a.txt")] == [0, 1]


@pytest.mark.parametrize("line", ["IL-2 was <5 or >10.", "<my-tag>text</my-tag>", "rAma-putraH"])
def test_prose_is_not_taken_for_brackets(tmp_path, line):
    (tmp_path / "a.txt").write_text(line)
    [document] = read_records(tmp_path / "a.txt", plain_text=True)
    assert (document.text, document.compounds) == (line, None)


def test_an_error_names_file_line_and_column(tmp_path):
    (tmp_path / "a.txt").write_text("<a-b>T6\n\nx <c-d\n")
    with pytest.raises(InputError, match=r"a\.txt, line 3, column 3"):
        list(read_documents(tmp_path / "a.txt"))
