import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.errors import InputError
from nested_structs.structures import Document
from nested_structs.structures.brackets import parse_brackets, parse_hyphenated, write_brackets
from nested_structs.structures.mentions import text_document
from nested_structs.structures.sanskrit_words import read_words
from nested_structs.text.sanskrit.cuts import place_cut
from nested_structs.text.sanskrit.detection import detect_scheme, find_script
from nested_structs.text.sanskrit.scripts import (
    SCRIPTS,
    from_slp1,
    read_typed_letters,
    script_name,
    to_slp1,
)


@pytest.mark.parametrize(
    ("text", "declared"),
    [
        ("कृष्ण-शिवौ सोऽपि संस्कृतम् ॐ", None),
        ("कृष्\u200dण-शिवौ१ सोऽपि सं॑स्कृतम् ॐ॥१२॥", None),
        ("kṛṣṇa-śivau so'pi saṃskṛtam oṃ", None),
        (unicodedata.normalize("NFD", "Kṛṣṇa–ŚIVAU so’pi saṁskr̥tam Oṃ || 12 ||"), None),
        ("kfzRa-SivO so'pi saMskftam oM", None),
        ("kqRNa-SivO so'pi saMskqwam oM", "WX"),
        ("kRSNa-zivau so'pi saMskRtam oM", "Harvard-Kyoto"),
        ("kR^iShNa-shivau so.api sa.nskRRitam.h OM", "ITRANS"),
        ('k.r.s.na-"sivau so.api sa.msk.rtam o.m', "Velthuis"),
        ("kr̥ṣṇa-śivau sō’pi saṁskr̥tam ōṁ", "ISO 15919"),
        ("kṛ(ṣ)ṇa-[śiv]au<1> so'pi saṃ<12>skṛ*tam oṃ", None),
        ("కృష్ణ-శివౌ సోఽపి సంస్కృతమ్ ఓం", None),
        ("കൃഷ്ണ-ശിവൗ സോഽപി സംസ്കൃതമ് ഓം", None),
        ("কৃষ্ণ-শিবৌ সোঽপি সংস্কৃতম্ ওং", None),
        ("कृष्ण-\u200bशि\u200bवौ सोऽपि संस्कृतम् ॐ // BhG_1.1 //", None),
        ("कृष्ण- \r\n  शिवौ सोऽपि संस्कृतम् ॐ || MBh 1.1 ||", None),
    ],
)
def test_every_way_of_typing_gives_the_same_words(text, declared):
    words = parse_hyphenated(text, script=declared and script_name(declared)).tokens
    expected = ["kfzRa", "SivO", "soapi", "saMskftam", "oM"]
    assert to_slp1(words, find_script(words, declared)) == expected
    assert [(each.start, each.end) for each in parse_hyphenated(text).compounds] == [(0, 2)]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("दु:ख-शोक: च", "duHKa-SokaH ca"),
        ("tapa:-phalam āha: iti", "tapaH-Palam Aha iti"),
        ("फ़ल-आहारः", "Pala-AhAraH"),
        ("vā—na--ca ṛṣiḥ", "vA na ca fziH"),
        ("सोमऽपीतये तेऽपि तथाऽपि", "soma-pItaye teapi taTApi"),
        ("বুদ্ধ-বচনম্ উৎসবঃ য়োগঃ", "budDa-vacanam utsavaH yogaH"),
        ("ധർമ-രാജൻ", "Darma-rAjan"),
        ("பா⁴ஷா த⁴ர்ம", "BAzA Darma"),
        ("deva-kShetre", "deva-kzetre"),
        ("mahaa-puruShaH", "mahA-puruzaH"),
        ("Catur-bhujam", "catur-Bujam"),
        ("मॆघ-लॊकः ऎव ऒजः", "meGa-lokaH eva ojaH"),
        ("മെഘ-ലൊകഃ", "meGa-lokaH"),
        ("अन्तᳵकरणम् मनᳶप्रसादः", "antaHkaraRam manaHprasAdaH"),
        ("antaẖkaraṇam manaḫprasādaḥ", "antaHkaraRam manaHprasAdaH"),
        ("çiva-liṅgâni", "Siva-liNgAni"),
        ("vṛk¹ṣa-mūle² tiṣṭhati", "vfkza-mUle tizWati"),
        ("pakshi-raajaH shR^iNoti", "pakzi-rAjaH SfRoti"),
        ('.r.si-putra.h "s.r.noti', "fzi-putraH SfRoti"),
        ("vanaṃ gacchati.sa tiṣṭhati(rāmaḥ ca)", "vanaM gacCati sa tizWati rAmaH ca"),
    ],
)
def test_what_is_typed_is_read_as_meant(text, read):
    document = read_words(text_document(text))
    words = to_slp1(document.tokens, document.script)
    assert write_brackets(Document(words, compounds=document.compounds)) == read


@pytest.mark.parametrize("line", ["<सोमऽपीतये>T4", "<rāja-\n putraḥ>T6", "<du:kha-\u200bśoka>Di"])
def test_brackets_go_around_the_text_as_typed(line):
    assert write_brackets(parse_brackets(line)) == line


@pytest.mark.parametrize(
    ("word", "script", "spellings"),
    [
        ("bhāṣaiva", "iast", "bh ā ṣ ai v a"),
        ("क्षेत्रं", "devanagari", "क् षे षे त् रं रं रं"),
        ("kR^iShNaa", "itrans", "k R^i Sh N aa"),
        ("va[na]m<1>a", "iast", "v a n a m a"),
        ("so'pi", "slp1", "s o ' p i"),
    ],
)
def test_each_letter_knows_where_it_was_typed(word, script, spellings):
    assert [
        word[start:end] for start, end in read_typed_letters(word, script)[1]
    ] == spellings.split()


def test_an_apostrophe_is_an_avagraha_only_after_e_or_o():
    assert to_slp1(["tejo", "'MSaH", "'rAma"], "slp1") == ["tejo", "aMSaH", "rAma"]


@pytest.mark.parametrize(
    ("word", "declared", "message"),
    [
        ("rAma", "runic", "unknown script"),
        ("राम", "slp1", "but the text is devanagari: choose Devanagari"),
        ("rāma", "hk", "but the text is iast"),
        ("rAma", "devanagari", "but the text is ASCII"),
        ("Рама", None, "in none of the scripts"),
    ],
)
def test_a_wrong_script_is_refused(word, declared, message):
    with pytest.raises(InputError, match=message):
        find_script([word], declared)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("granthe 'satyam' iti", "granthe satyam iti"),
        ("ग्रन्थे 'सत्यम्' इति", "ग्रन्थे सत्यम् इति"),
        ("āha ‘so ’pi gataḥ’ iti", "āha so ’pi gataḥ iti"),
        ("so 'pi 'satyam' āha", "so 'pi satyam āha"),
        ("granthe 'bālo 'pi' iti", "granthe bālo 'pi iti"),
        ("'satyam vada", "satyam vada"),
        ("'satyam'iti te 'vadan", "satyam iti te 'vadan"),
        ("'pi gataḥ", "'pi gataḥ"),
    ],
)
def test_a_quotation_mark_is_no_avagraha(text, words):
    assert parse_hyphenated(text).tokens == words.split()


@pytest.mark.parametrize(
    ("printed", "cut", "script", "pieces"),
    [
        ("tathāpi", "tathā api", "iast", "tathā āpi"),
        ("rājapuruṣo", "rājan-puruṣaḥ", "iast", "rāja puruṣo"),
        ("नरेन्द्रश्च", "नर-इन्द्रः च", "devanagari", "नरे रेन्द्रश् च"),
    ],
)
def test_a_typed_cut_is_found_in_the_printed_word(printed, cut, script, pieces):
    assert [printed[start:end] for start, end in place_cut(printed, cut, script)] == pieces.split()


@given(*[st.text("aāiḥṃkhnrt'-x1 ।", max_size=10)] * 2)
def test_any_cut_gets_a_place_for_each_segment(printed, cut):
    places = place_cut(printed, cut, "iast")
    assert len(places) == len(parse_hyphenated(cut).tokens)
    assert all(0 <= start <= end <= len(printed) for start, end in places)


@pytest.mark.parametrize("script", ["devanagari", "iast", "hk", "wx", "velthuis"])
def test_our_tables_agree_with_a_transliterator(script):
    from indic_transliteration import sanscript

    word = "aTAtaHkaKagaGaNkicCIjuJUYwfWFqeQERoTOdaMDanpaPabaBamyarlavaSazasahkxp"
    spelt = sanscript.transliterate(word, "slp1", script)
    assert (from_slp1(word, script), to_slp1([spelt], script)) == (spelt, [word])


@pytest.fixture(scope="module")
def real_sentences(shared):
    lines = (shared / "corpora/necti/dev.txt").read_text().splitlines()[::4]
    return [parse_brackets(line).tokens for line in lines]


# The scripts that are left out spell some sounds alike.
@pytest.mark.parametrize("script", sorted(SCRIPTS.keys() - {"bengali", "gurmukhi", "oriya"}))
def test_real_words_survive_each_script(real_sentences, script):
    same = [to_slp1([from_slp1(w, script) for w in s], script) == s for s in real_sentences]
    # Most Roman schemes cannot tell the rare hiatus a-i from ai, nor two of them a-a from ā.
    assert sum(same) >= {"iast": 0.98, "hk": 0.98, "itrans": 0.95, "velthuis": 0.94}.get(
        script, 0.998
    ) * len(same)


@pytest.mark.parametrize("script", ["slp1", "hk", "wx", "itrans", "velthuis"])
def test_one_real_sentence_mostly_tells_its_scheme(real_sentences, script):
    sentences = [[from_slp1(word, script) for word in words] for words in real_sentences[:200]]
    # Many a sentence is spelt alike in Harvard-Kyoto and ITRANS.
    right = [to_slp1(s, detect_scheme(" ".join(s))) == to_slp1(s, script) for s in sentences]
    assert sum(right) >= 0.96 * len(right)
