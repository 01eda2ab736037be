import pytest
from allennlp.predictors import Predictor
from hypothesis import given, settings
from hypothesis import strategies as st

from nested_structs.errors import InputError
from nested_structs.pipeline.pipeline import Pipeline
from nested_structs.sandhi.predictor import LONGEST_WORD
from nested_structs.structures.records import from_record, to_record


def printed(record):
    return [record["text"][start:end] for start, end in record["offsets"]]


@pytest.mark.parametrize(
    ("text", "segmented", "pieces"),
    [
        ("bālo 'pi tatraiva", "bālaḥ api tatra eva", "bālo 'pi tatrai aiva"),
        ("narendro 'pi tatrEva", "nara-indraH api tatra eva", "nare endro 'pi tatrE Eva"),
        ("नरेन्द्रोऽपि तत्रैव", "नर-इन्द्रः अपि तत्र एव", "नरे रेन्द्रो ऽपि तत्रै रैव"),
        ("నరేన్ద్రశ్చ", "నర-ఇన్ద్రః చ", "నరే రేన్ద్రశ్ చ"),
    ],
)
def test_the_answer_is_in_the_script_and_the_places_of_the_text(predictor, text, segmented, pieces):
    record = predictor.predict(text)
    assert (record["text"], record["segmented"]) == (text, segmented)
    assert printed(record) == pieces.split()
    assert to_record(from_record(record)) == record


def test_all_but_the_words_stays_as_it_is(predictor):
    text = "“Rāmaḥ” — sītāpi,\r\n  tatraiva (www) || 1.2 ||\n"
    record = predictor.predict(text, note="mine")
    assert record["segmented"] == "“Rāmaḥ” — sītā api,\r\n  tatra eva (www) || 1.2 ||\n"
    assert record["note"] == "mine"


@pytest.mark.parametrize("text", ["", " || 12 || "])
def test_a_text_without_words(predictor, text):
    record = predictor.predict(text)
    assert (record["segmented"], record["tokens"], record["words"]) == (text, [], [])


def test_a_typed_hyphen_is_a_cut(predictor):
    assert predictor.predict("kurukṣetre tiṣṭhati")["segmented"] == "kurukṣetre tiṣṭhati"
    assert predictor.predict("kuru-kṣetre tiṣṭhati")["segmented"] == "kuru-kṣetre tiṣṭhati"


def test_nectis_cuts_names_and_spells_members_as_stems(archive, predictor):
    text = "rājaputraḥ kurukṣetre tiṣṭhati"
    assert predictor.predict(text)["segmented"] == "rāja-putraḥ kurukṣetre tiṣṭhati"
    record = Predictor.from_archive(archive, extra_args={"cut": "nectis"}).predict(text)
    assert record["segmented"] == "rājan-putraḥ kuru-kṣetre tiṣṭhati"
    assert printed(record) == ["rāja", "putraḥ", "kuru", "kṣetre", "tiṣṭhati"]
    with pytest.raises(InputError, match='"dcs" or "nectis"'):
        Predictor.from_archive(archive, extra_args={"cut": "necti"})


def test_k_best_lists_readings_in_order_and_changes_nothing_else(predictor):
    plain, listed = predictor.predict_batch_json(
        [{"text": "kamalāpatiś ca"}, {"text": "kamalāpatiś ca", "k_best": 3}]
    )
    word = listed["words"][0]
    scores = [reading["score"] for reading in word["k_best"]]
    assert scores == sorted(scores, reverse=True)
    assert len({reading["segmented"] for reading in word["k_best"]}) == 3
    assert word["k_best"][0] == {"segmented": word["segmented"], "score": word["score"]}
    assert plain["words"][0] == pytest.approx({k: v for k, v in word.items() if k != "k_best"})


def test_long_texts_and_long_words_harm_no_neighbour(predictor):
    chapter = "sītāpi tatraiva tiṣṭhati " * 400
    texts = [chapter, "h" * 500, "k" * (LONGEST_WORD + 1), {"text": chapter, "k_best": 1000}, "ca"]
    whole, long, too_long, too_many, last = Pipeline(predictor).pipe(texts, keep_going=True)
    assert whole.segmented == "sītā api tatra eva tiṣṭhati " * 400
    assert long.segmented.replace("-", "").replace(" ", "") == "h" * 500
    assert "the limit is 10,000" in str(too_long)
    assert '"k_best" can be 199 at most' in str(too_many)
    assert last.segmented == "ca"


LETTERS = "so 'pi rmm ṃt ḷa ē kR .h tatraiva राम रामो"
MARKS = '" ’ - -\n ( ) [ ] <1> * ² // %'
PIECES = st.sampled_from([*LETTERS.split(), *MARKS.split(" "), " ", " ", " the ", " है ", " Я "])


@settings(max_examples=60)
@given(st.lists(PIECES, max_size=12).map("".join), st.sampled_from([None, "itrans", "velthuis"]))
def test_any_text_gets_offsets_in_order_and_reads_back(predictor, text, script):
    record = predictor.predict(text, script=script if text.isascii() else None)
    starts = [start for start, _ in record["offsets"]]
    assert record["text"] == text
    assert starts == sorted(starts)
    assert to_record(from_record(record)) == record
