import json
import random
from collections import Counter

import pytest

import nested_structs
from nested_structs.entities import metric
from nested_structs.entities.agreement import Agreement, Scored
from nested_structs.entities.calibration import Calibration, calibration_error
from nested_structs.entities.gold import Gold, InRecord
from nested_structs.formats import read_documents
from nested_structs.scoring.report import score
from nested_structs.structures import Span
from nested_structs.structures.records import from_record
from nested_structs.text.abbreviations import find_definitions


def agreed(*sentences, **settings):
    scored = [Scored(text.split(), [Span(*each) for each in spans]) for text, *spans in sentences]
    found = Agreement(**settings)(scored)
    return [sorted((s.start, s.end, s.type, round(s.score, 3)) for s in spans) for spans in found]


def test_a_string_gets_its_best_type_in_every_place():
    sentences = [
        ("Leptin rose", (0, 1, "Gene", 0.9)),
        ("leptin", (0, 1, "Drug", 0.6)),
        ("a leptin",),
    ]
    assert agreed(*sentences, repeats=0.5) == [
        [(0, 1, "Gene", 0.6)],
        [(0, 1, "Gene", 0.15)],
        [(1, 2, "Gene", 0.15)],
    ]


@pytest.mark.parametrize(
    ("given", "added"), [({"directions": {"forward": 0.9}}, {"directions": {}}), ({}, {})]
)
def test_an_added_mention_has_the_keys_of_those_that_the_model_found(given, added):
    found = Span(0, 1, "Gene", 0.9, details=given)
    [[first], [second]] = Agreement()([Scored(["HFE"], [found]), Scored(["HFE"], [])])
    assert (first.details, second.details) == (given, added)


def test_a_place_inside_another_mention_is_left_alone():
    sentences = [("HFE", (0, 1, "Gene", 0.8)), ("HFE disease", (0, 2, "Disease", 0.9))]
    assert agreed(*sentences) == [[(0, 1, "Gene", 0.8)], [(0, 2, "Disease", 0.9)]]


def test_an_abbreviation_follows_its_long_form():
    sentences = [("Wilson disease ( WD ) .", (0, 2, "Disease", 1.0)), ("WD", (0, 1, "Gene", 0.9))]
    assert agreed(*sentences, long_form=0.6) == [
        [(0, 2, "Disease", 1.0), (3, 4, "Disease", 0.6)],
        [(0, 1, "Disease", 0.6)],
    ]


def test_a_misspelt_long_form_takes_at_most_half_of_a_score():
    found = agreed(("Wilsn dsease ( WD )", (3, 4, "Disease", 0.9)), long_form=0.9)
    assert found == [[(3, 4, "Disease", 0.45)]]


def test_the_last_word_of_an_abbreviation_follows_the_long_form_too():
    text = "endothelin receptor antagonists [ ET RAs ]"
    found = agreed((text, (4, 5, "Gene", 0.9), (5, 6, "Gene", 0.9)), long_form=0.6)
    assert found == [[(4, 5, "Gene", 0.9), (5, 6, "Gene", 0.45)]]


def test_of_two_rivals_the_stronger_stays():
    spans = [(1, 3, "Disease", 0.4), (0, 3, "Disease", 0.3), (1, 2, "Gene", 0.2), (2, 4, "A", 0.1)]
    assert agreed(("mild HFE disease here", *spans), drop_rivals=True) == [[spans[2], spans[0]]]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("in long QT syndrome ( LQTS ; n = 3 )", [((1, 4), (5, 6))]),
        ("interleukin - 2 ( IL - 2 )", [((0, 3), (4, 7))]),
        ("an odds ratio [ OR : 2 ]", [((1, 3), (4, 5))]),
        ("in rats ( Fig . 2 ) ( ( ) ( ++ ) ( RT", []),
    ],
)
def test_definitions(text, found):
    assert list(find_definitions(text.split())) == found


def test_calibration_fixes_overconfident_scores():
    chance, calibration = random.Random(0), Calibration()
    truths = [chance.uniform(0.05, 0.95) for _ in range(4000)]
    cases = [(p**3 / (p**3 + (1 - p) ** 3), chance.random() < p) for p in truths]

    def error():
        for raw, is_right in cases:
            calibration.count(calibration.scale(raw), is_right)
        outcomes = calibration.outcomes.pool(reset=True)
        return calibration_error(outcomes, 0.5), outcomes

    before, outcomes = error()
    calibration.fit(outcomes)
    assert calibration.line.tolist() == pytest.approx([1 / 3, 0], abs=0.06)
    assert error()[0] < 0.03 < 0.1 < before
    calibration.fit(Counter())
    assert calibration.scale(0.7) == pytest.approx(0.7)


@pytest.mark.slow
def test_evaluate_equals_predict_and_score(allennlp_command, fixtures, tmp_path):
    run, data, metrics = tmp_path / "run", tmp_path / "data.jsonl", tmp_path / "metrics.json"
    changes = {"model.agreement": {}, "model.calibrate": True, "trainer.num_epochs": 6}
    config = fixtures / "lhbn/experiment.jsonnet"
    allennlp_command("train", config, "-s", run, "-o", json.dumps(changes))
    whole = {"tokens": [], "sentences": [], "entities": []}
    for sentence in read_documents(fixtures / "lhbn/sentences.jsonl"):
        start = len(whole["tokens"])
        whole["tokens"] += sentence.tokens
        whole["sentences"].append([start, len(whole["tokens"])])
        for span in sentence.entities:
            ends = {"start": start + span.start, "end": start + span.end}
            whole["entities"].append({**ends, "type": span.type})
    data.write_text(2 * (json.dumps(whole) + "\n"))
    allennlp_command("evaluate", run, data, "--batch-size", 5, "--output-file", metrics)

    predicted = nested_structs.load(run)(whole).to_json()
    found = score([from_record(whole)], [from_record(predicted)], samples=0)
    evaluated = json.loads(metrics.read_text())
    assert evaluated["f1"] == pytest.approx(found["f1"]) and found["f1"] > 0
    assert 0 < evaluated["calibration_error"] < 1
    alone = nested_structs.load(run, overrides={"model.agreement": None})(whole).to_json()
    assert alone != predicted


@pytest.mark.parametrize("rank", [0, 1])
def test_the_first_worker_judges_a_record_that_workers_share(rank, monkeypatch):
    workers = [metric.RecordCollector(), metric.RecordCollector()]
    for number, worker in enumerate(reversed(workers)):
        assert not list(worker.add([], Gold([], place=InRecord("a record", number, 2))))
    shares = [worker._records for worker in workers]

    def gather(everyone, _):
        everyone[:] = shares

    monkeypatch.setattr(metric, "is_distributed", lambda: True)
    monkeypatch.setattr("torch.distributed.get_world_size", lambda: 2)
    monkeypatch.setattr("torch.distributed.get_rank", lambda: rank)
    monkeypatch.setattr("torch.distributed.all_gather_object", gather)
    found = [[gold.place.number for gold in golds] for _, golds in workers[rank].drain()]
    assert found == ([] if rank else [[0, 1]])
