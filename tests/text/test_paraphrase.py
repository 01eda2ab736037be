import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.structures.brackets import parse_brackets
from nested_structs.text.sanskrit.labels import LABELS
from nested_structs.text.sanskrit.paraphrase import paraphrases
from nested_structs.text.sanskrit.scripts import to_slp1


def paraphrased(parse, script="iast"):
    document = parse_brackets(parse)
    brackets = [(span.start, span.end, span.type) for span in document.compounds[0].spans]
    return paraphrases(tuple(to_slp1(document.tokens, script)), brackets, script)


@pytest.mark.parametrize(
    ("parse", "expected"),
    [
        ("<rāja-puruṣaḥ>T6", "rājñaḥ puruṣaḥ"),
        ("<rājan-puruṣasya>T6", "rājñaḥ puruṣaḥ"),
        ("<rāja-puruṣaiḥ>T6", "rājñaḥ puruṣāḥ"),
        ("<grāma-gatā>T2", "grāmam gatā"),
        ("<hari-trātaḥ>T3", "hariṇā trātaḥ"),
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
        ("<<gaṇa-pati>T6-pūjā>T6", "gaṇa-pateḥ pūjā; gaṇasya patiḥ"),
        ("<<mahā-rāja>K1-putraḥ>T6", "mahā-rājasya putraḥ; mahān saḥ rājā ca"),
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


def test_a_tag_without_a_pattern_has_no_paraphrase():
    assert paraphrased("<<upa-kṛṣṇam>A1-gataḥ>mine") == [None, None]


def test_the_answer_is_in_the_script_of_the_question():
    assert paraphrased("<राज-पुरुषः>T6", "devanagari") == [("राज्ञः पुरुषः", True)]
    assert paraphrased("<फ्रांसू-पुरुषः>T6", "devanagari") == [("फ्रांसू{6} पुरुषः", False)]


WORDS = st.sampled_from(["", "na", "tri", "tad", "rAjan", "ap", "senayA", "iti", "mahat", "pati"])


@given(
    st.tuples(*[WORDS | st.text("aAiIuokrntsH'", max_size=5)] * 3),
    st.lists(st.sampled_from(sorted(LABELS)), min_size=2, max_size=2),
    st.sampled_from([(0, 2), (1, 3), (0, 3)]),
)
def test_any_words_get_a_paraphrase_where_the_tag_has_a_pattern(members, labels, inner):
    found = paraphrases(members, [(0, 3, labels[0]), (*inner, labels[1])], "slp1")
    assert [bool(each) for each in found] == [bool(LABELS[each].pattern) for each in labels]
    assert all(each.declined == ("{" not in each.text) for each in found if each)


def test_the_docs_have_the_table_of_tags():
    page = (Path(__file__).parents[2] / "docs/reference/compound_tags.md").read_text("utf-8")
    rows = re.findall(r"^\| `(\w+)` \| (.+?) \| (.+?) \| (?:`(.+)` )?\|$", page, re.MULTILINE)
    assert {tag: (name, gloss, pattern or None) for tag, name, gloss, pattern in rows} == LABELS
