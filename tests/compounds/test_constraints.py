import json
import math

import pytest
import torch
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.predictors import Predictor
from hypothesis import given
from hypothesis import strategies as st

from nested_structs import InputError, Pipeline
from nested_structs.archives import load_archive
from nested_structs.compounds.chart import Chart, Place
from nested_structs.compounds.constraints import constrain
from nested_structs.compounds.links import LinkGrammar
from nested_structs.formats import read_records
from nested_structs.structures import Compound, Span
from nested_structs.structures.compounds import from_splits
from nested_structs.structures.constraints import meets_constraints, place_constraints

GRAMMAR = LinkGrammar(["No_rel", "T6", "Di", "+Di", "Bs6", "T6>Bs6", "+Di>Bs6"])
BRACKETS = st.tuples(
    st.sampled_from([(start, end) for start in range(3) for end in range(start + 2, 5)]),
    st.sampled_from(["", "T6", "Di", "Bs6", "Bahuvrihi", "Di|T6"]),
)


@given(st.lists(BRACKETS, min_size=1, max_size=2, unique_by=lambda bracket: bracket[0]))
def test_a_constrained_chart_has_just_the_trees_that_meet_the_constraints(brackets):
    spans = [Span(start + 1, end + 1, tag) for (start, end), tag in brackets]
    if any(a.start < b.start < a.end < b.end for a in spans for b in spans):
        with pytest.raises(InputError, match="crosses"):
            place_constraints(spans, [Compound(1, 5)])
        return
    [constraints] = place_constraints(spans, [Compound(1, 5)])
    chart = Chart([Place(0, 1, 5), Place(1, 0, 2)], GRAMMAR)
    scores = torch.randn(len(chart.compound), 7, generator=torch.Generator().manual_seed(0))
    every, _ = chart.k_best(scores, [10_000, 1])
    wanted = [each for each in every if meets_constraints(from_splits(each.splits), constraints)]
    kept = constrain(scores, chart, {chart.places[0]: constraints})
    found, _ = chart.k_best(kept, [10_000, 1])
    assert [each.splits for each in found] == [each.splits for each in wanted]
    expected = math.log(sum(math.exp(each.score) for each in wanted))
    assert chart.log_partition(kept).tolist() == pytest.approx(
        [expected, chart.log_partition(scores)[1].item()], abs=1e-4
    )


@pytest.fixture(scope="module")
def predictor(fixtures):
    return Predictor.from_archive(load_archive(fixtures / "archives/depnecti.tar.gz"))


def list_spans(tree):
    return [(span["start"], span["end"], span["type"]) for span in tree["spans"]]


@pytest.mark.parametrize(
    ("typed", "start"),
    [
        ("saH rAja-<puruza-gfham>K1", "saH <rAja-<puruza-gfham>K1>"),
        ("rAja-<puruza-gfham>", "<rAja-<puruza-gfham>"),
        ("<rAja-puruza>-gfham", "<<rAja-puruza>"),
        ("<<rAja-puruzaH>Mine>Bs4 ca", "<<rAja-puruzaH>Mine>Bs4 ca"),
    ],
)
def test_typed_brackets_and_tags_are_kept(predictor, typed, start):
    record = predictor.predict(typed)
    assert record["parse"].startswith(start)
    assert "<" not in record["text"]


def test_each_of_the_k_best_keeps_the_constraints_and_they_share_all_the_probability(predictor):
    constraints = [{"start": 1, "end": 3}, {"start": 0, "end": 3, "type": "Bahuvrihi"}]
    record = predictor.predict("a-bala-vIraH", constraints=constraints, k_best=1000)
    trees = record["compounds"][0]["k_best"]
    assert len(trees) > 1 and sum(tree["score"] for tree in trees) == pytest.approx(1, abs=1e-3)
    for spans in map(list_spans, trees):
        assert spans[0][2].startswith("B") and spans[-1][:2] == (1, 3)


def test_a_flat_bracket_has_only_the_given_ones_inside(predictor):
    constraints = [{"start": 0, "end": 4, "type": "T6", "flat": True}, {"start": 1, "end": 3}]
    [tree] = predictor.predict("deva-rAja-puruza-gfham", constraints=constraints)["compounds"]
    assert [span[:2] for span in list_spans(tree)] == [(0, 4), (1, 3)]


def test_the_other_compounds_stay_as_they_were(predictor):
    free, kept = (predictor.predict(f"{x} rAma-lakzmaRO") for x in ("deva-gaRaH", "<deva-gaRaH>K7"))
    assert list_spans(kept["compounds"][0]) == [(0, 2, "K7")]
    assert list_spans(kept["compounds"][1]) == list_spans(free["compounds"][1])


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": "a-b c", "constraints": [{"start": 1, "end": 3}]}, "of one compound"),
        ({"text": "a-b", "constraints": [{"start": 0, "end": "2"}]}, "whole number"),
        ({"text": "a-b", "constraints": [{"start": 0, "end": 2, "type": "T 6"}]}, "ASCII letters"),
        ({"text": "ab", "segmented": "<a-b>T6"}, "cannot be typed in .segmented"),
        ({"text": "<<a-b>T6-c"}, "never closed"),
    ],
)
def test_impossible_constraints_are_refused(predictor, record, message):
    with pytest.raises(InputError, match=message):
        predictor.predict_json(record)


def test_a_files_whole_trees_are_gold_and_its_unfinished_ones_are_kept(predictor, tmp_path):
    (tmp_path / "a.txt").write_text("<rAja-puruzaH>K7\n<rAja-puruza>K7-gfham\n<a-b>K7 c-d\n")
    records = read_records(tmp_path / "a.txt", plain_text=True, task="compounds")
    parses = [document.details["parse"] for document in Pipeline(predictor).stream(records)]
    assert ["K7" in parse for parse in parses] == [False, True, True]


@pytest.mark.slow
def test_a_parser_learns_from_partly_known_trees(fixtures, tmp_path):
    records = [
        {
            "tokens": [first, last, "saH", "vana", "gajaH"],
            "compounds": [{"start": 0, "end": 2}, {"start": 3, "end": 5}],
            "constraints": [{"start": 0, "end": 2, "type": tag}],
        }
        for first in ("Suka", "kfzRa", "hema")
        for last, tag in (("tejAH", "Bahuvrihi"), ("SvetO", "Dvandva"))
    ]
    partial = tmp_path / "partial.jsonl"
    partial.write_text("\n".join(map(json.dumps, records)))
    params = Params.from_file(str(fixtures / "depnecti/experiment.jsonnet")).as_dict(quiet=True)
    params["train_data_path"] = [str(fixtures / "depnecti/train.txt"), str(partial)]
    params["validation_data_path"] = str(partial)
    params["trainer"]["validation_metric"] = "+constraints_met"
    train_model(Params(params), tmp_path / "run")
    metrics = json.loads((tmp_path / "run/metrics.json").read_text())
    assert metrics["best_validation_constraints_met"] == 1
    assert metrics["best_epoch"] > 0  # It is not told them as it is scored.
