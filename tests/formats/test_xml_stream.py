import gzip

import pytest

from nested_structs.errors import InputError
from nested_structs.files import open_text
from nested_structs.formats import Source
from nested_structs.formats.xml_stream import location_of, read_elements, root_tag


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "file").write_bytes(content)
        with open_text(tmp_path / "file") as file:
            source = Source(file, tmp_path / "file")
            assert root_tag(source) == "set"
            return [
                ("".join(element.itertext()), location_of(element, source).line)
                for element in read_elements(source, "a", "b")
            ]

    return read


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("declared", "saved"),
    [("UTF-8", "utf-8"), ("UTF-8", "utf-8-sig"), ("UTF-8", "utf-16"), ("ISO-8859-1", "latin-1")],
)
def test_outermost_elements_come_with_their_lines(read, declared, saved, pack):
    xml = f"""<?xml version="1.0" encoding="{declared}"?><!-- <x> --><!DOCTYPE set SYSTEM "a.dtd">
<set><a>é<!-- no --><b>1&ndash;2</b></a><c>no</c>
<b>&lt;&alpha;&beta;</b></set>"""
    assert read(pack(xml.encode(saved))) == [("é1–2", 2), ("<αβ", 3)]


def test_blank_lines_above_the_declaration_are_counted(read):
    assert read(b'\n\n<?xml version="1.0"?>\n<set><a>x</a></set>') == [("x", 4)]


@pytest.mark.parametrize("definition", ['"text"', 'SYSTEM "other"'])
def test_a_files_own_entities_are_refused(read, tmp_path, definition):
    (tmp_path / "other").write_text("text")
    with pytest.raises(InputError, match="line 2: XML entities are never fetched"):
        read(f"<!DOCTYPE set [<!ENTITY e {definition}>]>\n<set><a>&e;</a></set>".encode())


def test_no_dtd_is_loaded(read, tmp_path):
    (tmp_path / "set.dtd").write_text("not a DTD")
    assert read(f'<!DOCTYPE set SYSTEM "{tmp_path}/set.dtd"><set><a>x</a></set>'.encode())
