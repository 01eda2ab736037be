import json

import numpy as np
import pytest
import torch

from nested_structs.sandhi.lattice import Lattice
from nested_structs.sandhi.lines import Line, Reading, Segment, encode
from nested_structs.sandhi.model import SegmentScores
from nested_structs.sandhi.segmenter import _compute_log_loss


def test_the_saved_model_scores_as_training_did_and_has_learnt(archive, sandhi_run, fixtures):
    lines = [x["lines"].line for x in archive.dataset_reader.read(fixtures / "sandhi/dev.jsonl")]
    archive.model.get_metrics(reset=True)
    archive.model(lines)
    scores = archive.model.get_metrics(reset=True)
    assert scores["lines"] == 1
    trained = json.loads((sandhi_run / "metrics.json").read_text())
    assert scores == {key: trained[f"best_validation_{key}"] for key in scores}


def test_the_loss_has_the_gradient_of_its_value():
    lattice = Lattice([Line("sItApi ca", gold=encode("sItApi ca", "sItA+api ca")), Line("iti")])
    gold = set(zip(*lattice.gold.edges, strict=True))
    is_gold = np.array([edge in gold for edge in zip(*lattice.edges, strict=True)])
    scores = torch.linspace(-1, 1, len(is_gold), dtype=torch.double, requires_grad=True)
    sizes = np.array([2, 1, 0])
    assert torch.autograd.gradcheck(
        lambda x: _compute_log_loss(x, lattice.graph, is_gold, sizes), scores
    )


def test_a_line_is_read_alike_in_any_company(archive):
    line, others = Line("rAmaSca vanaM gacCati"), [Line("taTA", "nectis"), Line("a" * 90)]
    [alone] = archive.model([line])["readings"]
    together = archive.model([others[0], line, others[1]])["readings"][1]
    for [first], [second] in zip(alone, together, strict=True):
        assert first.segments == second.segments
        assert first.probability == pytest.approx(second.probability, abs=1e-5)


def test_all_readings_of_a_word_add_up_to_one(archive):
    [[readings]] = archive.model([Line("kamalApati")], k_best=100_000)["readings"]
    assert len(readings) > 1
    assert sum(each.probability for each in readings) == pytest.approx(1)


def test_the_metric_tells_segments_from_hyphens_and_not_spellings_of_a_pausal_form():
    def word(*forms):
        return Reading([Segment(form.strip("-"), 0, 0, "-" in form) for form in forms], 1)

    metric = SegmentScores()
    metric([word("saH"), word("tataH", "api")], Line("sa tatoapi", segmented="sa tatas+api"))
    metric([word("deva"), word("AlayaH")], Line("deva-AlayaH", segmented="deva-AlayaH"))
    metric([word("su-", "Kam")], Line("suKam", segmented="su+Kam"))
    metric([word("suKam")], Line("suKam", segmented="su+Kam"))
    assert metric.get_metric() == pytest.approx(
        {"lines": 3 / 4, "lines_strict": 2 / 4, "precision": 7 / 8, "recall": 7 / 9, "f1": 14 / 17}
    )
