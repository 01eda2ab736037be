import pytest

from nested_structs.text.sanskrit.joining import join, print_members
from nested_structs.text.sanskrit.plain_iast import iast_to_slp1, slp1_to_iast
from nested_structs.text.sanskrit.scripts import to_slp1
from nested_structs.text.sanskrit.sounds import LETTERS


@pytest.mark.parametrize(
    ("segmented", "printed"),
    [
        ("rAmaH ca sItA-ISaH", "rAmaS ca sIteSaH"),
        ("saH api saH gacCati", "so 'pi sa gacCati"),
        ("devAH iva rAmaH uvAca", "devA iva rAma uvAca"),
        ("punaH api hariH ramate", "punar api harI ramate"),
        ("tat SrutvA tat hi vAk-mayam", "tac CrutvA tad Di vANmayam"),
        ("tAn ca tasmin api vanam yAti", "tAMS ca tasminn api vanaM yAti"),
        ("iti api tO iha vane iha", "ity api tAv iha vana iha"),
        ("mahA-fziH taru-CAyA duH-karam", "maharzis tarucCAyA duzkaram"),
    ],
)
def test_join(segmented, printed):
    assert join(segmented).text == printed


def test_two_segments_share_a_fused_vowel():
    text, offsets = join("ca A+ihi tatra")
    assert [text[start:end] for start, end in offsets] == ["ce", "e", "ehi", "tatra"]


def test_members_are_printed_without_the_ends_of_their_stems():
    stems = "rAjan-puruzaH na-anta-vAc-manas-yogin na rAjan"
    assert print_members(stems) == "rAja-puruzaH an-anta-vAk-manaH-yogin na rAjan"


def test_plain_iast_agrees_with_the_general_reader():
    word = "t".join(LETTERS.replace("L", "").replace("~", ""))
    assert iast_to_slp1(slp1_to_iast(word)) == to_slp1([slp1_to_iast(word)], "iast")[0]
    assert iast_to_slp1("Rāmaḥ") is None


def test_the_joiner_prints_the_dcs_as_its_editors_did(shared):
    rows = (shared / "corpora/dcs/dev.tsv").read_text(encoding="utf-8").splitlines()[1:]
    pairs = [list(map(iast_to_slp1, row.split("\t")[1:])) for row in rows]
    same = sum(
        join(segmented).text.replace(" ", "") == printed.replace(" ", "")
        for printed, segmented in pairs
        if printed and segmented
    )
    assert same / len(rows) > 0.92
