import json
import math
from itertools import product

import pytest
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.data import Instance
from allennlp.data.token_indexers import SingleIdTokenIndexer
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.entities.builder import _compute_log_likelihoods
from nested_structs.entities.gold import EntitiesField, Gold
from nested_structs.entities.partial import PartialGold
from nested_structs.entities.reader import EntityReader
from nested_structs.structures import Discontinuous, Span
from nested_structs.structures.hypergraph import INSIDE, OUTSIDE, SKIP, to_entities
from nested_structs.training.samplers import TypeWeightedSampler

TAGS = (OUTSIDE, INSIDE, frozenset("A"), frozenset("B"))


@given(st.lists(st.booleans(), min_size=1, max_size=4), st.integers(0, 9))
def test_the_likelihood_sums_every_sequence_that_agrees_with_the_marks(ends, seed):
    marked = [Span(0, end, "A") for end, is_end in enumerate(ends, 1) if is_end]
    logits = torch.randn(len(ends), len(TAGS), generator=torch.Generator().manual_seed(seed))
    chances = logits.softmax(-1).tolist()
    expected = sum(
        math.prod(chances[step][tag] for step, tag in enumerate(ids))
        for ids in product(range(len(TAGS)), repeat=len(ends))
        if [Span(*e, t) for e, t in to_entities({0: [TAGS[i] for i in ids]}) if t == "A"] == marked
    )
    allowed = PartialGold(TAGS, marked, len(ends), frozenset("B"), {}).list_allowed_tags(0)
    found = _compute_log_likelihoods(logits[None], torch.tensor([allowed])).exp().item()
    assert found == pytest.approx(expected, rel=1e-4)


def test_a_type_can_be_unknown_inside_another_alone():
    gold = PartialGold(TAGS, [Span(0, 2, "A")], 3, frozenset(), {"A": ["B"]})
    assert gold.list_allowed_tags(0) == [(0, 1, 0, 1), (0, 0, 1, 0), (1, 0, 0, 0)]
    assert gold.list_allowed_tags(1) == [(1, 1, 0, 1), (1, 0, 0, 0)]
    assert gold.list_allowed_tags(2) == [(1, 0, 0, 0)]
    starts, known = gold.boundaries()
    assert (starts.tolist(), known.tolist()) == ([[1, 0], [0, 0], [0, 0]], [[1, 0], [1, 0], [1, 1]])


def test_a_marked_mention_fixes_what_is_skipped_until_its_last_token():
    tags = (*TAGS[:3], frozenset([SKIP]), frozenset(["A", SKIP]))
    marked = [Discontinuous(((0, 1), (2, 3)), "A")]
    first, gap, last, after = PartialGold(tags, marked, 4, frozenset("B"), {}).list_allowed_tags(0)
    assert (first, gap) == ((0, 1, 0, 0, 0), (0, 0, 0, 1, 0))
    assert (last, after) == ((0, 0, 1, 0, 1), (1, 1, 0, 1, 0))


@pytest.mark.parametrize("by_type", [False, True])
def test_two_corpora_of_one_type_each_teach_both(by_type, allennlp_command, fixtures, tmp_path):
    words, data = ["mild", "HFE", "disease", "here"], tmp_path / "data.jsonl"
    marks = [{"start": 1, "end": 2, "type": "Gene"}, {"start": 1, "end": 3, "type": "Disease"}]
    records = [{"tokens": words, "entities": [m], "complete_for": [m["type"]]} for m in marks]
    data.write_text("".join(json.dumps(record) + "\n" for record in records * 4))
    changes = {"train_data_path": str(data), "validation_data_path": str(data)}
    changes |= {"model.proposer.by_type": by_type}
    run, config = tmp_path / "run", fixtures / "lhbn/experiment.jsonnet"
    allennlp_command("train", config, "-s", run, "-o", json.dumps(changes))
    # Each record is judged on its own type, so both mentions were found, and nothing else.
    assert json.loads((run / "metrics.json").read_text())["best_validation_f1"] == 1


def test_a_sentence_is_drawn_by_the_weights_of_its_types():
    kinds = [None, ["A"], ["B"]] * 10
    instances = [Instance({"gold": EntitiesField(Gold([], complete_for=each))}) for each in kinds]
    sampler = TypeWeightedSampler({"A": 1.5, "B": 0.5}, batch_size=7, sorting_keys=["gold"])
    batches = list(sampler.get_batch_indices(instances))
    drawn = [sum(batch.count(row) for batch in batches) for row in range(len(kinds))]
    assert (len(batches), sum(drawn)) == (sampler.get_num_batches(instances), 40)
    assert set(drawn[::3]) == {2} and set(drawn[1::3]) <= {1, 2} and set(drawn[2::3]) <= {0, 1}


def test_a_records_own_weight_takes_the_place_of_its_types(tmp_path):
    def draw(own, **weights):
        records = ({"text": "iron", "entities": [], "sampling_weight": each} for each in own)
        path = tmp_path / "train.jsonl"
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        instances = list(EntityReader({"words": SingleIdTokenIndexer()}).read(str(path)))
        sampler = TypeWeightedSampler(batch_size=99, sorting_keys=["gold"], **weights)
        return sorted(*sampler.get_batch_indices(instances))

    assert draw([2, 0, None], weights={"A": 1}) == draw([2, 0, 1]) == [0, 0, 2]
    for wrong in (None, -1, "2"):
        with pytest.raises(ConfigurationError, match=f"`sampling_weight` is {wrong!r}"):
            draw([1, wrong])
