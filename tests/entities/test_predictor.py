import pytest
from allennlp.models import load_archive
from allennlp.predictors import Predictor

import nested_structs
from nested_structs.pipeline import steps as chain

SENTENCES = ["The IL-2 gene is on.", "We grew Jurkat T cells overnight.", "IL-4 mRNA rose."]


def scores(results):
    return [span.score for result in results for span in result.spans]


@pytest.mark.parametrize(("setting", "words"), [("context_words", 4), ("passage_words", 14)])
def test_a_transformer_reads_context_from_the_same_document_alone(
    fixtures, monkeypatch, setting, words
):
    overrides = {f"dataset_reader.{setting}": words}
    pipeline = nested_structs.load(fixtures / "archives/lhbn.tar.gz", overrides=overrides)

    def in_documents(*doc_ids):
        records = zip(SENTENCES, doc_ids, strict=True)
        return scores(pipeline({"text": text, "doc_id": doc_id} for text, doc_id in records))

    alone = scores(map(pipeline, SENTENCES))
    together = scores([pipeline(" ".join(SENTENCES))])
    assert len(alone) == len(together) == 6
    assert together != pytest.approx(alone, abs=1e-3)
    assert in_documents("a", "b", "a") == pytest.approx(alone, abs=1e-5)
    assert scores(pipeline(SENTENCES)) == pytest.approx(alone, abs=1e-5)
    assert in_documents("a", "a", "a") == pytest.approx(together, abs=1e-5)
    monkeypatch.setattr(chain, "_CHUNK_TOKENS", 1)
    assert in_documents("a", "a", "a") == pytest.approx(together, abs=1e-5)


def test_a_passage_is_encoded_once_and_scores_as_if_each_sentence_read_it(fixtures):
    archive = load_archive(
        fixtures / "archives/lhbn.tar.gz", overrides={"dataset_reader.passage_words": 14}
    )
    predictor, encoded = Predictor.from_archive(archive), []
    for transformer in archive.model.encode.transformers.values():
        transformer.register_forward_hook(lambda _, inputs, output: encoded.append(len(output)))

    def predict():
        encoded.clear()
        entities = predictor.predict_json({"text": " ".join(SENTENCES)})["entities"]
        return [entity["score"] for entity in entities], sum(encoded)

    together, passages = predict()
    predictor.batch_size = 1
    apart, sentences = predict()
    assert together == pytest.approx(apart, abs=1e-4)
    assert passages / sentences == 2 / 3


def test_allennlps_from_path_gives_our_predictor(fixtures):
    archive = fixtures / "archives/lhbn.tar.gz"
    record = Predictor.from_path(archive).predict_json({"sentence": SENTENCES[0]})
    assert [entity["text"] for entity in record["entities"]] == ["IL-2 gene", "IL-2"]
    assert record["entities"] == nested_structs.load(archive)(SENTENCES[0]).to_json()["entities"]
