import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.compounds.paraphraser import Paraphraser
from nested_structs.structures import Analysis
from nested_structs.structures.brackets import parse_brackets
from nested_structs.text.sanskrit.labels import LABELS
from nested_structs.text.sanskrit.nominals import Member
from nested_structs.text.sanskrit.paraphrase import MARKS, paraphrases


def paraphrased(parse, script="iast", analyses=None):
    document = parse_brackets(parse)
    document.script, document.analyses = script, analyses
    Paraphraser().annotate([document])
    keys = [span.details for span in document.compounds[0].spans]
    return [(each["vigraha"], each["declined"]) if "vigraha" in each else None for each in keys]


@pytest.mark.parametrize(
    ("parse", "expected"),
    [
        ("<rāja-puruṣaḥ>T6", "rājñaḥ puruṣaḥ"),
        ("<rājan-puruṣasya>T6", "rājñaḥ puruṣaḥ"),
        ("<rāja-puruṣaiḥ>T6", "rājñaḥ puruṣāḥ"),
        ("<grāma-gatā>T2", "grāmam gatā"),
        ("<hari-rakṣitaḥ>T3", "hariṇā rakṣitaḥ"),
        ("<yūpa-dāru>T4", "yūpāya dāru"),
        ("<cora-bhayaṃ>T5", "corāt bhayam"),
        ("<śrī-patiḥ>T6", "śriyaḥ patiḥ"),
        ("<pitṛ-gṛhe>T6", "pituḥ gṛham"),
        ("<mano-rathaḥ>T6", "manasaḥ rathaḥ"),
        ("<mat-putraḥ>T6", "mama putraḥ"),
        ("<ghaṭatva-jñānam>T6", "ghaṭatvasya jñānam"),
        ("<nadī-sthitaḥ>T7", "nadyām sthitaḥ"),
        ("<a-brāhmaṇaḥ>Tn", "na brāhmaṇaḥ"),
        ("<na-prāpya>Tn", "na prāpya"),
        ("<tri-lokī>Tds", "trayāṇām lokānām samāhāraḥ"),
        ("<mahā-nadī>K1", "mahatī sā nadī ca"),
        ("<nīla-utpalam>K1", "nīlam tat utpalam ca"),
        ("<megha-śyāmaḥ>K4", "meghaḥ iva śyāmaḥ"),
        ("<puruṣa-vyāghraḥ>K5", "puruṣaḥ vyāghraḥ iva"),
        ("<pīta-ambaraḥ>Bs6", "pītam ambaram yasya"),
        ("<tri-netrā>Bs6", "trīṇi netrāṇi yasyāḥ"),
        ("<mahā-ātmanām>Bs6", "mahān ātmā yeṣām"),
        ("<mahā-bāho>Bs6", "mahān bāhuḥ yasya"),
        ("<kṛta-vidyaḥ>Bs3", "kṛtā vidyā yena"),
        ("<candra-mukhī>Bsu", "candraḥ iva mukham yasyāḥ"),
        ("<a-putraḥ>Bsmn", "na vidyate putraḥ yasya"),
        ("<sa-putraḥ>BvS", "putreṇa saha"),
        ("<rāma-lakṣmaṇau>Di", "rāmaḥ ca lakṣmaṇaḥ ca"),
        ("<pāṇi-pādam>Ds", "pāṇiḥ ca pādaḥ ca etayoḥ samāhāraḥ"),
        ("<kumbha-kāraḥ>U", "kumbham karoti"),
        ("<gṛha-sthaḥ>U", "gṛhe tiṣṭhati"),
        (
            "<<dharma-artha-kāma>Di-siddhiḥ>T6",
            "dharma-artha-kāmānām siddhiḥ; dharmaḥ ca arthaḥ ca kāmaḥ ca",
        ),
        ("<<gaṇa-pati>T6-pūjā>T6", "gaṇa-pateḥ pūjā; gaṇānām patiḥ"),
        ("<<mahā-rāja>K1-putraḥ>T6", "mahā-rājasya putraḥ; mahān saḥ rājā ca"),
        # The lemma is the analysis's, whatever the letters suggest.
        ("<alpa-viṣayā>Bs6 matiḥ", "alpaḥ viṣayaḥ yasyāḥ"),
        ("<sūrya-prabhavaḥ>Bs6 vaṃśaḥ", "sūryaḥ prabhavaḥ yasya"),
        # Stems that only end compounds.
        ("<mahā-rājaḥ>K1", "mahān saḥ rājā ca"),
        ("<priya-sakhaḥ>K1", "priyaḥ saḥ sakhā ca"),
        ("<rāja-pathaḥ>T6", "rājñaḥ panthāḥ"),
        ("<kamala-akṣaḥ>Bsu", "kamalam iva akṣi yasya"),
        ("<amṛta-upamam>Bs6 vacanam", "amṛtam upamā yasya"),
        # A group, a pair and the best are of several.
        ("<deva-gaṇaḥ>T6", "devānām gaṇaḥ"),
        ("<dvija-uttamaḥ>T7", "dvijeṣu uttamaḥ"),
        ("<muni-puṅgavam>T6", "munīnām puṃgavaḥ"),
        ("<pāda-yugam>T6", "pādayoḥ yugam"),
        ("<nara-pateḥ>T6", "narāṇām patiḥ"),
        ("<<rāja-putra>T6-gaṇaḥ>T6", "rāja-putrāṇām gaṇaḥ; rājñaḥ putrāḥ"),
        # The relative has the gender of what the compound describes.
        ("<sthita-dhīḥ>Bs6 muniḥ", "sthitā dhīḥ yasya"),
        (
            "<<dīrgha-keśa>Bs6-kanyā>K1",
            "dīrgha-keśā sā kanyā ca; dīrghaḥ keśaḥ yasyāḥ",
        ),
        (
            "<<catur-udadhi>Tds-mālā>T6",
            "catur-udadheḥ mālā; caturṇām udadhīnām samāhāraḥ",
        ),
        (
            "<<śoka-saṃtapta>T3-hṛdayaḥ>Bs6",
            "śoka-saṃtaptam hṛdayam yasya; śokena saṃtaptam",
        ),
        # The ending is the outer bracket's, and the inner one keeps its own gender.
        ("<hata-<śatru-balaḥ>T6>Bs3", "hatam śatru-balam yena; śatroḥ balam"),
        ("<<vāyu-vegaḥ>T6>Bs6", "vāyu-vegaḥ yasya; vāyoḥ vegaḥ"),
    ],
)
def test_textbook_paraphrases(parse, expected):
    assert paraphrased(parse) == [(text, True) for text in expected.split("; ")]


@pytest.mark.parametrize(
    ("parse", "expected"),
    [
        ("<phrāṃsū-rājā>T6", "phrāṃsū{6} rājā"),
        ("<rāja-ṭaulasya>T6", "rājñaḥ ṭaulasya{1}"),
        ("<manaḥ-ramaḥ>U", "manaḥ ramaḥ{verb}"),
    ],
)
def test_no_form_is_invented(parse, expected):
    assert paraphrased(parse) == [(expected, False)]


def test_an_adjective_is_not_declined_in_a_gender_that_nothing_gives():
    assert paraphrased("<<guṇa-yukta>T3-sevā>T6") == [
        ("guṇa-yuktasya sevā", True),
        ("guṇena yukta{1}", False),
    ]


def test_the_paraphrase_follows_a_given_analysis_and_a_changed_tag():
    def make_analyses(gender):
        feats = f"Case=Nom|Gender={gender}|Number=Sing"
        return [Analysis("sthā", "VERB", "Case=Cpd|VerbForm=Part"), Analysis("dhī", "NOUN", feats)]

    for gender, relative in (("Masc", "yasya"), ("Fem", "yasyāḥ")):
        found = paraphrased("<sthita-dhīḥ>Bs6", analyses=make_analyses(gender))
        assert found == [(f"sthitā dhīḥ {relative}", True)]
    document = parse_brackets("<upa-vanam>Mine")
    document.compounds[0].spans[0].details.update(vigraha="old", declined=True, name="old")
    Paraphraser().annotate([document])
    assert document.compounds[0].spans[0].details == {"coarse": "Mine"}


def test_a_tag_without_a_pattern_has_no_paraphrase():
    assert paraphrased("<<upa-kṛṣṇam>A1-gataḥ>mine") == [None, None]


def test_the_answer_is_in_the_script_of_the_question():
    assert paraphrased("<राज-पुरुषः>T6", "devanagari") == [("राज्ञः पुरुषः", True)]
    assert paraphrased("<फ्रांसू-पुरुषः>T6", "devanagari") == [("फ्रांसू{6} पुरुषः", False)]


WORDS = st.sampled_from(["", "na", "tri", "tad", "rAjan", "ap", "senayA", "iti", "mahat", "pati"])


MEMBERS = st.builds(
    Member,
    *[WORDS | st.text("aAiIuokrntsH'", max_size=5)] * 2,
    st.sampled_from(["NOUN", "ADJ", "VERB", "PRON", "NUM", "ADV", "X", ""]),
    st.sampled_from(["", "Cpd", "Nom", "Gen", "Voc"]),
    st.sampled_from(["", "m", "f", "n"]),
    st.sampled_from(["", "s", "d", "p"]),
    st.booleans(),
)


@given(
    st.tuples(*[MEMBERS] * 3),
    st.lists(st.sampled_from(sorted(LABELS)), min_size=2, max_size=2),
    st.sampled_from([(0, 2), (1, 3), (0, 3)]),
)
def test_any_words_get_a_paraphrase_where_the_tag_has_a_pattern(members, labels, inner):
    found = paraphrases(members, ((0, 3, labels[0]), (*inner, labels[1])), "slp1")
    assert [bool(each) for each in found] == [bool(LABELS[each].pattern) for each in labels]
    for text, declined in filter(None, found):
        marks = re.findall(r"\{.*?\}", text)
        assert declined == (not marks) and set(marks) <= set(MARKS)


def test_the_docs_have_the_table_of_tags():
    page = (Path(__file__).parents[2] / "docs/reference/compound_tags.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\w+)` \| (.+?) \| (.+?) \| (?:`(.+)` )?\|$", page, re.MULTILINE)
    assert {tag: (name, gloss, pattern or None) for tag, name, gloss, pattern in rows} == LABELS
