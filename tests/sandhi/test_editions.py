"""The built-in models on Sanskrit as editions print it."""

import csv
import json
import logging

import pytest

import nested_structs
from nested_structs.cli.main import main
from nested_structs.pipeline import steps
from nested_structs.sandhi.spelling import standardise
from nested_structs.structures.records import from_record, to_record
from nested_structs.text.sanskrit.scripts import from_slp1


@pytest.fixture(scope="module")
def sanskrit():
    return nested_structs.load("builtin:sanskrit")


@pytest.mark.parametrize(
    ("variant", "standard"),
    [
        ("tato bravIt", "tato abravIt"),
        ("bAlopi gataH", "bAloapi gataH"),
        ("caMdramaMqale paMca SaMKAH", "candramaRqale paYca SaNKAH"),
        ("saMtozaH paramaM suKam", "saMtozaH paramaM suKam"),
        ("DarmmakAryyARi varttante", "DarmakAryARi vartante"),
        ("kA vArttA", "kA vArttA"),
        ("nirmmaLajaLam", "nirmalajalam"),
        ("te gatA rAmo vanaM gacCati", "te gatA rAmo vanaM gacCati"),
    ],
)
def test_the_standard_spelling_is_restored_and_kept(variant, standard):
    assert standardise([variant, "ca", standard]) == [standard, "ca", standard]


@pytest.mark.parametrize(
    ("variant", "standard"),
    [
        ("तृतीयोध्यायः", "तृतीयोऽध्यायः"),
        ("तथा ऽऽह", "तथा आह"),
        ("nṛpo bravīt", "nṛpo 'bravīt"),
        ("चंद्रमंडलकांतिः", "चन्द्रमण्डलकान्तिः"),
        ("dharmmakāryyaphalam", "dharmakāryaphalam"),
        ("निर्मळजळधारा", "निर्मलजलधारा"),
        ("vimaḷajaḷadhārā", "vimalajaladhārā"),
        ("मॆघलॊकः", "मेघलोकः"),
        ("dēvalōkē vr̥kṣaḥ", "devaloke vṛkṣaḥ"),
        ("मनᳶप्रसादः", "मनःप्रसादः"),
        ("giri(śi)kharavṛkṣaḥ", "giriśikharavṛkṣaḥ"),
        ("[giri]śikharavṛk[ṣaḥ]", "giriśikharavṛkṣaḥ"),
        ("giriśi<2>kharavṛkṣaḥ", "giriśikharavṛkṣaḥ"),
        ("giriśikha-\nravṛkṣaḥ", "giriśikharavṛkṣaḥ"),
    ],
)
def test_a_variant_gets_the_cuts_and_trees_of_the_standard(sanskrit, variant, standard):
    found, expected = sanskrit([variant, standard])
    record = found.to_json()
    assert (found.text, found.parse) == (variant, expected.parse)
    assert (record["offsets"][0][0], record["offsets"][-1][1]) == (0, len(variant))
    assert to_record(from_record(record)) == record


def test_a_restored_letter_moves_no_offset(sanskrit):
    record = sanskrit("sarvvadharmmān tatobravīt").to_json()
    printed = [record["text"][start:end] for start, end in record["offsets"]]
    assert record["tokens"] == ["sarva", "dharmān", "tataḥ", "abravīt"]
    assert printed == ["sarvva", "dharmmān", "tato", "bravīt"]


def test_quotes_stay_quotes(sanskrit):
    assert sanskrit("granthe 'satyam' iti bālo 'pi").segmented == "granthe 'satyam' iti bālaḥ api"


def test_a_typed_hyphen_changes_neither_its_members_nor_its_neighbours(sanskrit):
    members = "candra-udayaḥ vidyā-ālayaḥ nara-īśaḥ senā-gajaḥ"
    assert sanskrit(members).segmented == members
    plain, typed = sanskrit(["puṇyakṣetre kurukṣetre tiṣṭhati", "puṇyakṣetre kuru-kṣetre tiṣṭhati"])
    assert typed.to_json()["words"][0] == pytest.approx(plain.to_json()["words"][0], abs=1e-4)
    assert typed.segmented == "puṇya-kṣetre kuru-kṣetre tiṣṭhati"


def test_each_line_answers_in_its_own_script_and_english_is_left_alone(sanskrit):
    english = "These are the well-known words of the text."
    result = sanskrit(f"{english}\nदेवलोकश्च\ndevalokaśca")
    assert result.segmented == f"{english}\nदेव-लोकः च\ndeva-lokaḥ ca"
    assert [span.text for span in result.spans] == ["देवलोकश्", "devalokaś"]
    assert result.to_json()["not_sanskrit"] == [{"start": 0, "end": 9, "text": english[:-1]}]


@pytest.mark.parametrize("scheme", ["hk", "itrans", "velthuis", "wx"])
def test_a_scheme_is_detected_and_answered_in(sanskrit, scheme):
    result = sanskrit(from_slp1("fziputraSca kfzRaM paSyati", scheme))
    record = result.to_json()
    assert result.segmented == from_slp1("fzi-putraH ca kfzRam paSyati", scheme)
    assert (record["script"], len(result.spans)) == (scheme, 1)
    assert to_record(from_record(record)) == record


def test_the_scheme_does_not_depend_on_the_chunks(
    allennlp_command, sandhi_run, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(steps, "_CHUNK_TOKENS", 1)
    (tmp_path / "in.txt").write_text("sa rAjA\nkRSNaH ziSyaiH saha tiSThati\nsa rAjA\n")
    with caplog.at_level(logging.INFO):
        allennlp_command(
            "predict", sandhi_run, tmp_path / "in.txt", "--output-file", tmp_path / "o"
        )
    lines = (tmp_path / "o").read_text().splitlines()
    assert [json.loads(line)["script"] for line in lines] == ["hk"] * 3


def test_a_table_has_each_brackets_members_meaning_and_verse(sanskrit, tmp_path):
    record = sanskrit("narendraḥ // Abc_1 //\ndevālayaḥ // Abc_2 //").to_json()
    (tmp_path / "trees.jsonl").write_text(json.dumps(record))
    assert main(["convert", str(tmp_path / "trees.jsonl"), "-o", str(tmp_path / "trees.csv")]) == 0
    rows = list(csv.DictReader((tmp_path / "trees.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["text"], row["members"], row["verse"]) for row in rows] == [
        ("narendraḥ", "nara-indraḥ", "Abc_1"),
        ("devālayaḥ", "deva-ālayaḥ", "Abc_2"),
    ]
    assert (rows[1]["name"], rows[1]["gloss"]) == ("ṣaṣṭhī-tatpuruṣa", "Y of X")
    assert rows[1]["vigraha"].endswith(" ālayaḥ")


def test_a_stray_letter_of_another_script_fails_no_record(sanskrit):
    cyrillic, visarga = sanskrit(["tatr\u0430 tatraiva", "tatraiva rāma ः"])
    assert cyrillic.segmented == "tatr\u0430 tatra eva"
    assert visarga.segmented.startswith("tatra eva rāma")
