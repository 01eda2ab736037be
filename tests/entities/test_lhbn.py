import copy
import json

import pytest
import torch
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import Batch, DatasetReader, Vocabulary
from allennlp.models import Model

from nested_structs.baselines.entities.outermost_tagger import tag_outermost
from nested_structs.entities.gold import align_gold
from nested_structs.entities.model import EntityModel
from nested_structs.entities.windows import Window
from nested_structs.structures import Document, Span

NESTED = (list("abcde"), [Span(0, 1, "A"), Span(0, 1, "B"), Span(0, 4, "B"), Span(2, 5, "A")])
HARD = [
    (["IL-2", "\u200b", "", "gene"], [Span(0, 4, "A")]),
    (["IL-2"], [Span(0, 1, "A")]),
    (["."], []),
    (["glycylalanylseryl" * 5] * 30, [Span(29, 30, "A")]),
]


@pytest.fixture
def build(fixtures, tiny_transformer):
    """Builds the fixture model with a transformer, and a batch of each list of sentences."""

    def build(*batches, **changes):
        torch.manual_seed(0)
        config = Params.from_file(fixtures / "lhbn/experiment.jsonnet").as_dict(quiet=True)
        transformer = {
            "type": "pretrained_transformer_mismatched",
            "model_name": str(tiny_transformer),
            "max_length": 64,
        }
        reader = DatasetReader.from_params(
            Params({**config["dataset_reader"], "transformer_indexer": dict(transformer)})
        )
        made = [Batch([reader.text_to_instance(*each) for each in batch]) for batch in batches]
        instances = [instance for batch in made for instance in batch]
        for instance in instances:
            reader.apply_token_indexers(instance)
        vocab = Vocabulary.from_instances(instances)
        for batch in made:
            batch.index_instances(vocab)
        settings = {**config["model"], "transformer": transformer, **changes}
        model = Model.from_params(Params(settings), vocab=vocab)
        return model, *(batch.as_tensor_dict() for batch in made)

    return build


@pytest.mark.parametrize(
    ("changes", "encoders", "transformers"),
    [
        ({}, 1, 1),
        ({"shared_encoder": []}, 3, 3),
        ({"shared_encoder": [], "share_transformer": True}, 3, 1),
        ({"shared_encoder": ["boundary", "subsequence"]}, 2, 2),
        ({"shared_encoder": [], "boundary_initialization": False}, 2, 2),
        ({"directions": ["forward"]}, 1, 1),
        ({"directions": ["backward"], "builder": {"loss": "one_versus_rest"}}, 1, 1),
    ],
)
def test_every_variant_learns_crossing_spans_and_two_types(build, changes, encoders, transformers):
    model, batch = build([NESTED], **changes)
    assert (len(model.encode.encoders), len(model.encode.transformers)) == (encoders, transformers)
    trained(model, batch)
    assert all("pooler" in name for name, p in model.named_parameters() if p.grad is None)
    assert sorted(model(**batch)["entities"][0]) == sorted(NESTED[1])


def trained(
    model,
    batch,
):
    optimizer = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(35):
        optimizer.zero_grad()
        model(**batch)["loss"].backward()
        optimizer.step()
    return model.eval()


def test_two_models_scores_are_averaged_and_then_decoded(build):
    words, entities = NESTED
    first, one, other = build([NESTED], [(words, entities[:3])])
    second = trained(copy.deepcopy(first), other)
    batch = trained(first, one).read_batch(**one)
    scores = [model.compute_scores(batch) for model in (first, second)]

    def decoded(*members):
        [spans] = first.decode_scores(first.average(members), batch)
        return {span: span.score for span in spans}

    assert decoded(scores[0], scores[0]) == pytest.approx(decoded(scores[0]))
    sure, unsure, together = decoded(scores[0]), decoded(scores[1]), decoded(*scores)
    assert all(together[span] > 0.5 for span in entities[:3])
    assert unsure.get(entities[3], 0) <= together.get(entities[3], 0) < sure[entities[3]]
    assert not first.metric.counts


def test_a_subclass_may_write_its_own_forward(build):
    class FirstWord(EntityModel):
        def __init__(self, vocab):
            super().__init__(vocab)
            self.score, self.loss = torch.nn.Sigmoid(), torch.nn.MSELoss()

        def forward(self, length, words, pieces, context_length, gold=None):
            scores = self.score(length.float())
            found = [[Span(0, 1, "A", score), Span(1, 2, "A", 0.1)] for score in scores.tolist()]
            return {"loss": self.loss(scores, scores), "entities": self.keep(found, gold)}

    lhbn, batch = build([NESTED])
    model = FirstWord(lhbn.vocab).eval()
    assert model(**batch)["entities"] == [[Span(0, 1, "A")]]
    assert model.get_metrics(reset=True)["recall"] == 0.25


def test_hard_sentences_have_finite_gradients(build):
    model, *batches = build(*([sentence] for sentence in HARD), HARD)
    for batch in batches:
        model(**batch)["loss"].backward()
    assert all(p.grad.isfinite().all() for p in model.parameters() if p.grad is not None)


def test_the_transformer_reads_past_its_window(build):
    words = HARD[-1][0]
    model, first, second = build([(words,)], [([*words[:-1], "other"],)], [NESTED])[:3]
    transformer = model.eval().encode.transformers["shared"]
    last = [transformer(**batch["pieces"]["transformer"])[0, -1] for batch in (first, second)]
    assert last[0].any() and not torch.allclose(*last)


@pytest.mark.parametrize("training", [True, False])
def test_tensors_follow_the_inputs_device_and_survive_autocast(build, training, bfloat16):
    model, batch = build([NESTED, *HARD[:3]], shared_encoder=[], proposer={"threshold": 0})
    expected = model.eval()(**batch)["loss"].item()
    model.train(training)
    # A tensor made without `device=` lands on the meta device, and fails as it would on CUDA.
    with torch.device("meta"), bfloat16:
        loss = model(**batch)["loss"]
        loss.backward()
    assert loss.dtype == torch.float32
    assert loss.item() == pytest.approx(expected, rel=0.1)


def test_a_wrong_switch_is_named(build):
    with pytest.raises(ConfigurationError, match="`directions` has 'up'"):
        build([NESTED], directions=["up"])


def evaluate(allennlp_command, run, records, folder, *options):
    data, result = folder / "data.jsonl", folder / "metrics.json"
    data.write_text("".join(json.dumps(record) + "\n" for record in records))
    allennlp_command("evaluate", run, data, "--output-file", result, *options)
    return json.loads(result.read_text())


def test_the_fixture_is_learned(lhbn_run):
    assert json.loads((lhbn_run / "metrics.json").read_text())["best_validation_f1"] == 1


def test_evaluate_keeps_the_threshold_and_counts_unseen_types(
    allennlp_command, lhbn_run, tmp_path, capsys
):
    chosen = json.loads((lhbn_run / "metrics.json").read_text())["best_validation_threshold"]
    entities = [{"start": 1, "end": 2, "type": "protein"}, {"start": 4, "end": 5, "type": "virus"}]
    records = [{"tokens": ["The", "IL-2", "gene", "is", "on", "."], "entities": entities}]
    metrics = evaluate(allennlp_command, lhbn_run, records, tmp_path)
    assert (metrics["threshold"], metrics["precision"], metrics["recall"]) == (chosen, 0.5, 0.5)
    assert "not trained on the type 'virus'" in capsys.readouterr().err

    fixed = evaluate(allennlp_command, lhbn_run, records, tmp_path, "-o", '{"model.threshold": 1}')
    assert (fixed["threshold"], fixed["recall"]) == (1, 0)


def test_only_a_validation_in_training_moves_the_threshold(build):
    model, _ = build([NESTED])
    model.eval()
    for chooses, expected in ((False, 0.5), (True, 0.3)):
        model.chooses_threshold = chooses
        model.metric([Span(0, 1, "A", 0.305), Span(0, 2, "A", 0.1)], [Span(0, 1, "A")])
        assert model.get_metrics(reset=True)["threshold"] == expected


def test_mentions_without_a_letter_or_digit_are_missed_and_never_counted_as_found(build):
    model, _ = build([NESTED])
    spans = [Span(0, 1, "A", 0.9), Span(1, 2, "A", 0.9)]
    labelled = Document(["p53", "."], entities=spans, sentences=[(0, 2)])
    window = Window(labelled.tokens, range(2), 0, (0, 2))
    model.eval().keep([spans], align_gold(labelled, labelled, [window]))
    scores = model.get_metrics(reset=True)
    assert (scores["precision"], scores["recall"]) == (1, 0.5)


def test_the_flat_baseline_learns_the_outermost_spans():
    assert tag_outermost([*NESTED[1], Span(4, 5, "A")], 6) == [
        *("B-B", "I-B", "I-B", "L-B", "U-A", "O")
    ]
