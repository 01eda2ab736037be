import pytest

from nested_structs.errors import InputError
from nested_structs.formats import read_documents
from tests.corpora import releases

# Without its tags the text is "\nid\n\nA &amp; B hired Jo.\n\n": "A" is 5, and "Jo" 21 to 22.
SGM = "<DOC>\n<DOCID>id</DOCID>\n<TEXT>\nA &amp; B hired Jo.\n</TEXT>\n</DOC>"
APF = """<source_file><document>
<entity TYPE="ORG"><entity_mention><extent>
<charseq START="5" END="13">A &amp; B</charseq></extent></entity_mention></entity>
<entity TYPE="PER"><entity_mention><extent>
<charseq START="21" END="22">Jo</charseq></extent></entity_mention></entity>
</document></source_file>"""


@pytest.fixture
def read(tmp_path):
    def read(sgm=SGM, apf=APF, name="a.apf.xml", encoding="utf-8"):
        (tmp_path / "a.sgm").write_bytes(sgm.encode(encoding))
        (tmp_path / "a.apf.xml").write_bytes(apf.encode(encoding))
        [document] = read_documents(tmp_path / name)
        return document

    return read


def mentions(document):
    return [(span.type, document.surface(span.start, span.end)) for span in document.entities]


@pytest.mark.parametrize("name", ["a.apf.xml", "a.sgm", "", "*.xml"])
def test_offsets_skip_tags_and_count_references(read, name):
    document = read(name=name)
    assert (document.doc_id, document.text, document.notices) == ("a", "A & B hired Jo.", [])
    assert mentions(document) == [("ORG", "A & B"), ("PER", "Jo")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(read, encoding):
    document = read(SGM.replace("\n", "\r\n"), APF.replace("\n", "\r\n"), encoding=encoding)
    assert (document, document.notices) == (read(), [])


def test_a_mention_in_a_header_keeps_its_passage(read):
    document = read(apf=APF.replace('START="21" END="22">Jo', 'START="1" END="2">id'))
    assert document.text == "id\n\nA & B hired Jo."
    assert mentions(document)[1] == ("PER", "id")


def test_offsets_that_are_a_little_out_are_moved_with_a_notice(read):
    document = read(apf=APF.replace('START="21" END="22"', 'START="17" END="18"'))
    assert mentions(document)[1] == ("PER", "Jo")
    [notice] = document.notices
    assert (notice.kind, notice.location.line) == ("misaligned", 5)
    assert "moved by +4" in notice.message


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (">Jo<", ">Al<", "line 5: the mention is 'Al', but characters 21 to 22 of a.sgm are 'Jo'"),
        ('START="21" END="22"', 'START="921" END="922"', "line 5: the mention is 'Jo'"),
        ('END="22"', 'END="x"', "line 5: the charseq needs whole numbers"),
        (' TYPE="PER"', "", "line 4: the entity has no TYPE"),
        ("extent", "head", "line 2: the entity_mention has no extent"),
    ],
)
def test_a_wrong_mention_is_refused_with_its_line(read, old, new, message):
    with pytest.raises(InputError, match=message):
        read(apf=APF.replace(old, new))


def test_the_text_must_be_beside_the_annotations(tmp_path):
    (tmp_path / "a.apf.xml").write_text(APF)
    with pytest.raises(InputError, match=r"a\.sgm, must be in the same folder"):
        list(read_documents(tmp_path))


def test_earlier_passes_are_reported(tmp_path):
    release, _ = releases.ace05(tmp_path)
    documents = list(read_documents(release / "data/English/nw"))
    last = [each for each in documents if all(n.kind != "superseded" for n in each.notices)]
    assert len(last) == 1
    assert mentions(last[0])[-1][0] == "PER"
