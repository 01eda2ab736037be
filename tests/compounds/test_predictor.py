import re
import unicodedata

import pytest
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.models.archival import load_archive
from allennlp.predictors import Predictor

from nested_structs import InputError, Pipeline
from nested_structs.formats import read_records
from nested_structs.structures.brackets import parse_brackets
from nested_structs.structures.records import from_record
from nested_structs.text.sanskrit.scripts import from_slp1

SLP1 = "sumitrA-Ananda-varDanaH lakzmaRaH rAmam anujagAma"


@pytest.fixture(scope="module")
def archive(fixtures, tmp_path_factory):
    folder = tmp_path_factory.mktemp("depnecti")
    data = str(fixtures / "depnecti/train.txt")
    overrides = {"train_data_path": data, "validation_data_path": data}
    train_model(Params.from_file(str(fixtures / "depnecti/experiment.jsonnet"), overrides), folder)
    return load_archive(folder / "model.tar.gz")


@pytest.fixture
def predictor(archive):
    return Predictor.from_archive(archive)


def test_the_fixture_is_learnt_by_heart(predictor, fixtures):
    lines = (fixtures / "depnecti/train.txt").read_text().splitlines()
    records = predictor.predict_batch_json([{"text": parse_brackets(x).text} for x in lines])
    assert [record["parse"] for record in records] == lines


def test_the_record(predictor):
    record = predictor.predict_json({"id": 7, "text": SLP1})
    assert (record["id"], record["text"], record["script"]) == (7, SLP1, "slp1")
    assert record["tokens"] == re.split("[ -]", SLP1)
    [compound] = record["compounds"]
    outer, inner = compound["spans"]
    assert 0 < compound["score"] <= inner.pop("score") <= 1
    meaning = {"coarse": "Tatpurusha", "name": "ṣaṣṭhī-tatpuruṣa", "gloss": "Y of X"}
    paraphrase = {"vigraha": "sumitrAyAH AnandaH", "declined": True}
    assert inner == {"start": 0, "end": 2, "type": "T6", **meaning, **paraphrase}
    assert (outer["start"], outer["end"], outer["type"]) == (0, 3, "U")
    assert from_record(record).compounds == parse_brackets(record["parse"]).compounds


@pytest.mark.parametrize(
    ("parse", "script"),
    [
        ("<<सुमित्रा-आनन्द>T6-वर्धनः>U लक्ष्मणः रामम् अनुजगाम ॥१२॥", None),
        (" <<Sumitrā–Ānanda>T6‐vardhanaḥ>U,  Lakṣmaṇaḥ | rāmam\u00a0anujagāma || 1.2 ||", None),
        (
            unicodedata.normalize(
                "NFD", "<<sumitrā-ānanda>T6-vardhanaḥ>U lakṣmaṇaḥ rāmam anujagāma"
            ),
            None,
        ),
        ("<<sumiwrA-Ananxa>T6-varXanaH>U lakRmaNaH rAmam anujagAma.", "wx"),
        ("<<sumitrA-Ananda>T6-vardhanaH>U lakSmaNaH rAmam anujagAma", "hk"),
    ],
)
def test_text_parses_as_clean_text_and_comes_back_as_typed(predictor, parse, script):
    text = re.sub(r"<|>(T6|U)", "", parse)
    record = predictor.predict(text, script=script)
    assert (record["text"], record["parse"]) == (text, parse)
    clean = predictor.predict(SLP1)["compounds"]
    for span in clean[0]["spans"]:
        span["vigraha"] = from_slp1(span["vigraha"], record["script"])
    assert record["compounds"] == clean
    assert predictor.predict_json(record) == record


def test_the_scheme_of_ascii_is_detected(predictor):
    assert predictor.predict(SLP1)["script"] == "slp1"
    assert predictor.predict("dharma-artha-kAmAH")["script"] == "hk"


def test_k_best_by_record_and_by_argument(archive):
    predictor = Predictor.from_archive(archive, extra_args={"k_best": 2, "script": "hk"})
    text = "saH dharma-artha-kAmAH"
    two, five = predictor.predict_batch_json([{"text": text}, {"text": text, "k_best": 5}])
    [best] = five["compounds"]
    assert [len(each["compounds"][0]["k_best"]) for each in (two, five)] == [2, 5]
    assert len({each["parse"] for each in best["k_best"]}) == 5
    assert best["k_best"][0]["parse"] == "<dharma-artha-kAmAH>Di"
    assert best["k_best"][0]["spans"] == best["spans"]
    scores = [each["score"] for each in best["k_best"]]
    assert scores == sorted(scores, reverse=True) and sum(scores) <= 1


@pytest.mark.parametrize("k", [0, "3", True, 10**6])
def test_a_bad_k_is_refused(predictor, k):
    with pytest.raises(InputError, match="whole number"):
        predictor.predict(SLP1, k_best=k)


def test_texts_with_no_compound_keep_their_places(predictor):
    texts = ["", "saH paWati", "rAma-lakzmaRO", "॥ १ ॥"]
    records = predictor.predict_batch_json([{"text": text} for text in texts])
    assert [len(record["compounds"]) for record in records] == [0, 0, 1, 0]
    assert [record["text"] for record in records] == texts


def test_the_longest_compound(predictor):
    [compound] = predictor.predict("-".join(["rAma"] * 64), k_best=2)["compounds"]
    assert (compound["spans"][0]["end"], len(compound["k_best"])) == (64, 2)
    with pytest.raises(InputError, match=r"65 components.* 64"):
        predictor.predict("-".join(["rAma"] * 65))


def test_many_parses_of_the_longest_compound_come_in_order(predictor):
    text = "-".join(["rAma", "vana"] * 32)
    [compound] = predictor.predict(text, k_best=200)["compounds"]
    scores = [each["score"] for each in compound["k_best"]]
    assert len({each["parse"] for each in compound["k_best"]}) == 200
    assert scores == sorted(scores, reverse=True)
    with pytest.raises(InputError, match=r"1,280 components.*78 at most"):
        predictor.predict(" ".join([text] * 20), k_best=1000)


def test_a_model_reads_the_ends_of_a_very_long_word(predictor):
    text = "rA" * 20_000 + "-vanam"
    assert max(len(t.text) for t in predictor._json_to_instance({"text": text})["tokens"]) == 100
    assert f"<{text}>" in predictor.predict(text)["parse"]


def test_a_long_text_is_parsed_to_its_end(predictor):
    record = predictor.predict("saH rAja-puruza-gfham paSyati " * 200)
    edges = [(each["spans"][0]["start"], each["spans"][0]["end"]) for each in record["compounds"]]
    assert edges == [(start, start + 3) for start in range(1, 1000, 5)]


def test_printed_text_gets_one_hint(predictor, caplog):
    for _ in range(2):
        assert predictor.predict("रामो वनं गच्छति")["compounds"] == []
    assert caplog.text.count("builtin:sanskrit") == 1


def test_a_tag_in_a_text_is_no_bracket(predictor):
    assert predictor.predict("<my-tag>rAja-putraH")["text"] == "<my-tag>rAja-putraH"


def test_a_compound_goes_on_in_the_next_line_of_a_file(predictor, tmp_path):
    (tmp_path / "verse.txt").write_text("saH rAja-\nputraH\niti -\nca-\n\nna\n")
    documents = read_records(tmp_path / "verse.txt", plain_text=True, task=predictor.task)
    parsed = list(Pipeline(predictor).stream(documents))
    assert [each.text for each in parsed] == ["saH rAja-\nputraH", "iti -", "ca-", "", "na"]
    assert [len(each.compounds) for each in parsed] == [1, 0, 0, 0, 0]


def test_the_model_can_read_only_the_words_near_a_compound(archive, monkeypatch):
    predictor, read = Predictor.from_archive(archive, extra_args={"context_words": 1}), []
    run = predictor.run
    monkeypatch.setattr(
        predictor, "run", lambda instances: read.extend(instances) or run(instances)
    )
    record = predictor.predict("saH api rAja-puruzaH ca tatra eva deva-AlayaM")
    [words] = [[token.text for token in instance["tokens"]] for instance in read]
    assert words == ["api", "rAja", "puruzaH", "ca", "eva", "deva", "AlayaM", "GLOBAL"]
    assert [(c["spans"][0]["start"], c["spans"][0]["end"]) for c in record["compounds"]] == [
        (2, 4),
        (7, 9),
    ]
    with pytest.raises(InputError, match="context_words"):
        Predictor.from_archive(archive, extra_args={"context_words": -1})
