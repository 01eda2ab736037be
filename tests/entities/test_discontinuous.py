"""LHBN with `discontinuous`, from training to its records."""

import json

import pytest
import torch
from allennlp.common import Params
from allennlp.data import DatasetReader, Vocabulary
from allennlp.models import Model

import nested_structs
from nested_structs.archives import load_archive
from nested_structs.entities.windows import Window
from nested_structs.structures import Discontinuous

CONFIG = "fixtures/lhbn/experiment.jsonnet"
MENTIONS = {
    "white and brown fat grows": {"white fat": "tissue", "brown fat": "tissue", "fat": "tissue"},
    "cell growth or division stops": {"cell growth": "process", "cell division": "process"},
    # Its type is on no continuous mention.
    "the left and right ventral horns": {"left ventral horns": "part"},
}
TEXT = "white and brown fat grows"


def make_record(text):
    tokens, mentions = text.split(), []
    for name, type_ in MENTIONS[text].items():
        pieces = [[tokens.index(word), tokens.index(word) + 1] for word in name.split()]
        mentions.append({"pieces": pieces, "type": type_})
    return {"tokens": tokens, "entities": [], "discontinuous": mentions}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path = tmp_path_factory.mktemp("discontinuous") / "data.jsonl"
    path.write_text("".join(json.dumps(make_record(text)) + "\n" for text in MENTIONS) * 2)
    return str(path)


@pytest.fixture(scope="module")
def run(allennlp_command, train_once, data):
    changes = {"train_data_path": data, "validation_data_path": data, "trainer.num_epochs": 25}
    changes |= {"model.discontinuous": True, "trainer.validation_metric": "-loss"}
    arguments = "train", CONFIG, "-o", json.dumps(changes), "-s"
    return train_once("discontinuous", lambda run: allennlp_command(*arguments, run))


@pytest.fixture
def train(allennlp_command, tmp_path, data):
    def train(model, **config):
        path = tmp_path / "config.json"
        path.write_text(json.dumps({"model": model, "validation_data_path": data, **config}))
        allennlp_command("train", path, "-s", tmp_path / "run")
        return tmp_path / "run"

    return train


@pytest.fixture
def fine_tune(train, data):
    def fine_tune(archive, epochs, rate, **changes):
        trainer = {"num_epochs": epochs, "optimizer": {"type": "adam", "lr": rate}}
        return train(
            {"type": "from_archive", "archive_file": str(archive), **changes},
            train_data_path=data,
            data_loader={"batch_size": 3},
            trainer=trainer | {"checkpointer": None},
        )

    return fine_tune


def find(model, text, **options):
    return {span.text: span.type for span in nested_structs.load(model, **options)(text).spans}


@pytest.mark.parametrize("options", [{}, {"int8": True}, {"overrides": {"model.agreement": {}}}])
def test_mentions_with_gaps_are_learnt_and_found(run, options):
    assert [find(run, text, **options) for text in MENTIONS] == list(MENTIONS.values())


def test_both_directions_find_them_and_validation_scores_them(run):
    [mention] = nested_structs.load(run)(TEXT).to_json()["discontinuous"]
    assert mention["char_pieces"] == [[0, 5], [16, 19]]
    assert min(mention["directions"][name] for name in ("forward", "backward")) > 0.5
    metrics = json.loads((run / "metrics.json").read_text())
    assert metrics["best_validation_discontinuous_f1"] == metrics["best_validation_f1"] == 1


def test_they_have_a_threshold_of_their_own(run):
    assert list(find(run, TEXT, overrides={"model.threshold": 1.1})) == ["white fat"]
    found = find(run, TEXT, overrides={"model.discontinuous_threshold": 1.1})
    assert set(found) == {"brown fat", "fat"}


def test_a_name_that_training_has_met_is_likelier(run):
    names = load_archive(run).model.known_names
    window = Window(["White", "or", "brown", "fats"], range(4), 0, (0, 4))
    known, other = ((0, 1), (3, 4)), ((0, 1), (2, 3))
    places = (known, "tissue"), (known, "part"), (other, "tissue")
    rescored = names.rescore(window, [Discontinuous(*place, 0.2) for place in places])
    assert [span.score for span in rescored] == pytest.approx([0.8, 0.2, 0.2])


def test_without_the_setting_they_change_no_weight(data, fixtures):
    def build(keeps_them):
        config = Params.from_file(fixtures.parent / CONFIG)
        reader = DatasetReader.from_params(config["dataset_reader"])
        instances = list(reader.read(data))
        for instance in () if keeps_them else instances:
            vars(instance["gold"].metadata)["discontinuous"] = []
        torch.manual_seed(0)
        return Model.from_params(config["model"], vocab=Vocabulary.from_instances(instances))

    first, second = build(True), build(False)
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)
    assert first.networks[0].builder.tagger.out_features == 4  # O, I and two types


def test_the_setting_needs_no_such_mention_in_the_corpus(allennlp_command, tmp_path):
    changes = {"model.discontinuous": True, "trainer.num_epochs": 1}
    allennlp_command("train", CONFIG, "-o", json.dumps(changes), "-s", tmp_path / "run")
    found = nested_structs.load(tmp_path / "run")(TEXT).to_json()
    assert found["tokens"] == TEXT.split() and not found.get("discontinuous")


@pytest.mark.slow
@pytest.mark.parametrize("average_scores", [True, False])
def test_an_ensemble_finds_them(run, train, average_scores):
    joined = train(
        {"type": "ensemble", "members": [str(run)] * 2, "average_scores": average_scores}
    )
    assert find(joined, TEXT) == MENTIONS[TEXT]


@pytest.mark.slow
def test_a_member_that_cannot_find_them_has_no_vote_on_them(run, lhbn_run, train):
    joined = train({"type": "ensemble", "members": [str(lhbn_run), str(run)]})
    scores = [
        nested_structs.load(model)(TEXT).to_json()["discontinuous"][0]["score"]
        for model in (run, joined)
    ]
    assert scores[0] == pytest.approx(scores[1])


@pytest.mark.slow
def test_fine_tuning_can_turn_the_setting_on(lhbn_run, fine_tune):
    assert find(fine_tune(lhbn_run, 25, 0.02, discontinuous=True), TEXT) == MENTIONS[TEXT]


def test_fine_tuning_can_turn_it_off_and_keeps_the_other_tags(run, fine_tune):
    before, after = (
        load_archive(x).model for x in (run, fine_tune(run, 1, 0, discontinuous=False))
    )
    old, new = (model.networks[1].builder.tagger.weight for model in (before, after))
    assert len(new) == 4 and torch.equal(new, old[:4])
