import pytest

from nested_structs.errors import InputError
from nested_structs.formats import read_documents

TEXT = "White and brown fat\ngrow in 😀 mice.\n"
XML = """<?xml version="1.0" encoding="UTF-8"?>
<annotations textSource="a.txt">
  <annotation>
    <mention id="m1" />
    <annotator id="p">A model</annotator>
    <span start="16" end="19" />
    <span start="0" end="5" />
    <spannedText>White ... fat</spannedText>
  </annotation>
  <classMention id="m1"><mentionClass id="UBERON:0001347">white fat</mentionClass></classMention>
  <annotation>
    <mention id="m2" />
    <span start="31" end="35" />
    <spannedText>mice</spannedText>
  </annotation>
  <classMention id="m2">
    <mentionClass id="Species">mice</mentionClass>
    <hasSlotMention id="s1" />
    <hasSlotMention id="s2" />
  </classMention>
  <stringSlotMention id="s1">
    <mentionSlot id="number" /><stringSlotMentionValue value="plural" />
  </stringSlotMention>
  <complexSlotMention id="s2">
    <mentionSlot id="has" /><complexSlotMentionValue value="m1" />
  </complexSlotMention>
  <annotation><mention id="m3" /></annotation>
</annotations>
"""


@pytest.fixture
def read(tmp_path):
    def read(xml=XML, text=TEXT, folders=("", ""), source=None):
        paths = tmp_path / folders[0] / "a.txt.knowtator.xml", tmp_path / folders[1] / "a.txt"
        for path, content in zip(paths, (xml, text), strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode())
        return list(read_documents(paths[0] if source is None else tmp_path / source))

    return read


def describe(document):
    return [(document.mention_text(m), m.type, m.identifier, m.extra) for m in document.mentions]


EXPECTED = [
    ("mice", "Species", None, {"number": "plural"}),
    ("White fat", "UBERON", "UBERON:0001347", {"annotator": "A model"}),
]


@pytest.mark.parametrize("source", [None, "a.txt", ""])
def test_pieces_concepts_and_slots_are_read(read, source):
    [document] = read(source=source)
    assert (document.doc_id, document.text, describe(document)) == ("a", TEXT, EXPECTED)
    assert [n.message for n in document.notices if n.kind == "ignored"] == [
        "1 annotation(s) without a span are not read",
        "1 relation(s) are not read",
    ]


@pytest.mark.parametrize("folders", [("saved", "corpus"), ("a/CL/CL/knowtator", "articles/txt")])
def test_the_text_is_found_where_projects_keep_it(read, folders):
    assert describe(*read(folders=folders)) == EXPECTED


@pytest.mark.parametrize("text", [TEXT.replace("\n", "\r\n"), "\ufeff" + TEXT])
def test_a_text_that_was_saved_again_gives_the_same_mentions(read, text):
    assert describe(*read(text=text)) == EXPECTED


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"folders": ("", "elsewhere")}, "its text, a.txt, must be"),
        ({"text": TEXT.replace("White", "Black")}, "line 3: the mention says 'White fat'"),
        ({"xml": XML.replace('"31"', '"x"')}, "line 11: each span needs whole numbers"),
        (
            {"xml": XML.replace('<mention id="m2"', '<mention id="x"')},
            "line 11: .* no classMention",
        ),
        ({"xml": XML[:400]}, "line"),
    ],
)
def test_a_fault_is_told_with_its_place(read, changes, message):
    with pytest.raises(InputError, match=message):
        read(**changes)


def test_a_name_with_no_room_for_the_suffix_is_read(tmp_path):
    path = tmp_path / ("a" * 249 + ".jsonl")
    path.write_text('{"text": "Fat."}\n')
    assert [document.text for document in read_documents(path)] == ["Fat."]
