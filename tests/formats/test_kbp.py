import pytest

from nested_structs.errors import InputError
from nested_structs.formats import read_documents

SOURCE = '<doc>\n<post author="jo">\nNew York &amp; I\n</post></doc>'
TABLE = (
    "LDC\tM1\tjo\tD1:20-21\tNIL1\tPER\tNAM\t1.0\nLDC\tM2\tNew York\tD1:25-32\tm.02\tGPE\tNAM\t1.0\n"
)


@pytest.fixture
def read(tmp_path):
    def read(table=TABLE, source=SOURCE):
        (tmp_path / "source_docs").mkdir(exist_ok=True)
        (tmp_path / "source_docs" / "D1.df.xml").write_bytes(source.encode())
        (tmp_path / "gold.tab").write_bytes(table.encode())
        return list(read_documents(tmp_path / "gold.tab"))

    return read


def test_offsets_count_tags_and_include_their_end(read):
    [document] = read()
    assert (document.doc_id, document.text, document.notices) == ("D1", "jo\n\nNew York & I", [])
    assert [(span.start, span.end, span.type) for span in document.entities] == [
        (0, 1, "PER"),
        (1, 3, "GPE"),
    ]
    assert document.entities[1].extra == {"mention_type": "NAM", "kb_id": "m.02"}


@pytest.mark.parametrize(
    ("table", "source"),
    [
        (TABLE.replace("\t", "  "), SOURCE),
        (TABLE.replace("\n", "\r\n\r\n").replace("GPE\tNAM", "gpe\tnam"), SOURCE),
        (f"run\tid\tstring\tdoc:start-end\tkb\ttype\tkind\tconfidence\n{TABLE}", SOURCE),
        (TABLE, SOURCE.replace("\n", "\r\n")),
        (TABLE, f'<?xml version="1.0" encoding="utf-8"?>\n{SOURCE}'),
    ],
)
def test_the_files_as_people_save_them(read, table, source):
    [document] = read(table, source)
    assert ([document], document.notices) == (read(), [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("D1:25-32", "D1:25", "line 2: a row needs a run"),
        ("D1:20-21", "D1:20", "line 1: a row needs a run"),
        ("D1:25-32", "D2:25-32", r"line 2: D2\.xml is not in or under"),
        ("New York", "Old York", "line 2: the mention is 'Old York'"),
    ],
)
def test_a_wrong_row_is_refused_with_its_line(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(TABLE.replace(old, new))
