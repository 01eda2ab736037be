import conllu
import pytest

from nested_structs.errors import InputError
from nested_structs.formats import read_documents, write_documents
from nested_structs.structures import Analysis
from nested_structs.structures.analyses import order_feats
from nested_structs.structures.brackets import parse_brackets
from nested_structs.structures.grammar import describe
from nested_structs.structures.records import from_record, to_record

NOMINATIVE = "Case=Nom|Gender=Masc|Number=Sing"
ANALYSES = [
    {"lemma": "rājan", "upos": "NOUN", "feats": "Case=Cpd", "score": 0.5, "note": "mine"},
    {"lemma": "putra", "upos": "NOUN", "feats": NOMINATIVE, "guessed": True},
    {"lemma": "ca", "upos": "CONJ", "feats": ""},
]
RECORD = {
    "text": "rājaputraśca",
    "segmented": "rāja-putraḥ ca",
    "tokens": ["rāja", "putraḥ", "ca"],
    "analyses": ANALYSES,
}


def test_analyses_are_read_and_written_with_the_users_keys():
    document = from_record(RECORD)
    assert document.analyses[1] == Analysis("putra", "NOUN", NOMINATIVE, guessed=True)
    assert document.analyses[1].get_feature("Gender") == "Masc"
    assert to_record(document) == RECORD


def test_without_tokens_they_are_those_of_the_hyphenated_text():
    document = from_record({"text": "rāja-putraḥ ca ||", "analyses": ANALYSES})
    assert (document.tokens, document.analyses) == (RECORD["tokens"], from_record(RECORD).analyses)


def test_a_corrected_cut_loses_its_old_analyses():
    assert from_record(RECORD | {"segmented": "rājaputraḥ ca"}).analyses is None


@pytest.mark.parametrize("own", ["done", ["x"], [{"by": "me"}]])
def test_a_users_own_key_of_that_name_passes_through(own):
    document = from_record(RECORD | {"analyses": own})
    assert (document.analyses, document.extra) == (None, {"analyses": own})


@pytest.mark.parametrize(
    ("analyses", "message"),
    [
        (ANALYSES[:2], "has 2 objects for 3 tokens"),
        ([*ANALYSES[:2], {"lemma": 7}], '"lemma" must be a string'),
        ([*ANALYSES[:2], {"lemma": "ca", "feats": {}}], '"feats" must be a string'),
    ],
)
def test_bad_analyses_are_refused(analyses, message):
    with pytest.raises(InputError, match=message):
        from_record(RECORD | {"analyses": analyses})


def test_conllu_has_the_analyses_in_its_columns_and_keeps_the_trees(tmp_path):
    document = parse_brackets("<<rāja-putraḥ>T6>Bs6 ca")
    document.analyses = [x._replace(score=None, extra=None) for x in from_record(RECORD).analyses]
    assert write_documents([document], tmp_path / "a", "conllu") == {}
    [sentence] = conllu.parse((tmp_path / "a").read_text())
    assert [(word["lemma"], word["upos"], word["feats"]) for word in sentence[:3]] == [
        ("rājan", "NOUN", {"Case": "Cpd"}),
        ("putra", "NOUN", {"Case": "Nom", "Gender": "Masc", "Number": "Sing"}),
        ("ca", "CONJ", None),
    ]
    assert list(read_documents(tmp_path / "a")) == [document]


def test_both_of_the_corpus_s_orders_of_features_become_its_usual_one():
    usual = "Tense=Pres|Mood=Ind|Voice=Pass|Person=3|Number=Sing"
    assert order_feats("|".join(sorted(usual.split("|")))) == usual
    assert order_feats("Number=Sing|_|Gender=Masc|Case=Nom") == NOMINATIVE


@pytest.mark.parametrize(
    ("upos", "feats", "words"),
    [
        ("NOUN", NOMINATIVE, "nom. sg. m."),
        ("NOUN", "Case=Cpd", "in comp."),
        ("ADV", "", "adv."),
        ("VERB", "Tense=Pres|Mood=Opt|Voice=Pass|Person=3|Number=Plur", "3rd pl. pres. opt. pass."),
        ("VERB", "Tense=Past|Mood=Ind|Formation=is|Person=1|Number=Sing", "1st sg. iṣ aor. ind."),
        ("VERB", f"{NOMINATIVE}|VerbForm=Part", "nom. sg. m. past part."),
        ("VERB", "VerbForm=Conv", "absol."),
        ("ADJ", "Case=Acc|Degree=Cmp", "acc. Degree=Cmp"),
    ],
)
def test_an_analysis_in_words(upos, feats, words):
    assert describe(Analysis("x", upos, feats)) == words


def test_the_long_description_has_the_sanskrit_terms_and_owns_up_to_a_guess():
    analysis = Analysis("gam", "VERB", "Tense=Impf|Mood=Ind|Person=3|Number=Dual", guessed=True)
    assert describe(analysis, long=True) == (
        "verb, third person dual imperfect indicative (prathama-puruṣa, dvivacana, laṅ); "
        "guessed from the ending"
    )
    assert describe(analysis).endswith("(?)")
