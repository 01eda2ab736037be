from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.errors import InputError
from nested_structs.scoring.report import score
from nested_structs.structures.brackets import parse_brackets
from nested_structs.structures.document import Discontinuous, Document, Span

SIZE = 18
edges = st.lists(st.integers(0, SIZE), min_size=2, max_size=2, unique=True).map(sorted)
near = st.lists(st.integers(0, 4), min_size=2, max_size=2, unique=True).map(sorted)
spans = st.sets(st.builds(lambda e, t: (*e, t), edges | near, st.sampled_from("AB")), max_size=7)


def sentence(*entities, **others):
    return Document(list("abcdefghijklmnopqr"), entities=[Span(*e) for e in entities], **others)


def report(gold, predicted, **options):
    return score([sentence(*gold)], [sentence(*predicted)], samples=0, **options)


def compounds(gold, predicted, **options):
    return score(map(parse_brackets, gold), map(parse_brackets, predicted), samples=0, **options)


def within(inner, outer):
    return outer[0] <= inner[0] and inner[1] <= outer[1] and inner[:2] != outer[:2]


def depth(span, among):
    return 1 + max((depth(other, among) for other in among if within(span, other)), default=0)


def nesting(span, among):
    if any(within(span, other) for other in among):
        return "inner"
    return "outer" if any(within(other, span) for other in among) else "flat"


def length(span, _):
    return ["1-4", "5-9", "10-14", "15+"][(span[1] - span[0]) // 5]


@given(spans, spans, spans)
def test_every_breakdown_equals_brute_force(shared, only_gold, only_predicted):
    gold, predicted = shared | only_gold, shared | only_predicted
    found = report(gold, predicted)
    assert found["f1"] == 2 * len(gold & predicted) / max(1, len(gold) + len(predicted))
    assert found["precision"] == len(gold & predicted) / max(1, len(predicted))
    assert found["recall"] == len(gold & predicted) / max(1, len(gold))
    groupings = {"type": lambda s, _: s[2], "length": length, "depth": depth, "nesting": nesting}
    for name, group in groupings.items():
        for side, members in (
            ("gold", gold),
            ("predicted", predicted),
            ("right", gold & predicted),
        ):
            expected = Counter(str(group(s, gold if s in gold else predicted)) for s in members)
            assert {k: r[side] for k, r in found[f"by_{name}"].items() if r[side]} == expected


@given(spans, spans)
def test_errors_and_confusion_account_for_every_span_once(gold, predicted):
    found = report(gold, predicted)
    errors = found["errors"]
    paired = found["right"] + errors["label"] + errors["boundary"]
    assert (paired + errors["missed"], paired + errors["spurious"]) == (len(gold), len(predicted))
    same_extent = {s[:2] for s in gold - predicted} & {s[:2] for s in predicted - gold}
    assert errors["label"] == len(same_extent)
    for side, members in (("gold", gold), ("predicted", predicted)):
        types = [c[side] for c in found["confusion"] for _ in range(c["count"]) if c[side]]
        assert sorted(types) == sorted(span[2] for span in members)


def most_pairs(gold, predicted):
    if not gold:
        return 0
    first, *rest = gold
    near = [p for p in predicted if p[2] == first[2] and p[0] < first[1] and first[0] < p[1]]
    return max(
        [most_pairs(rest, predicted), *(1 + most_pairs(rest, predicted - {p}) for p in near)]
    )


@given(spans, spans)
def test_overlap_pairs_as_many_as_brute_force(gold, predicted):
    found = report(gold, predicted, overlap=True)
    assert found["right"] == len(gold & predicted) + most_pairs(gold - predicted, predicted - gold)
    assert (found["gold"], found["predicted"]) == (len(gold), len(predicted))
    assert found["errors"]["boundary"] == 0


@given(spans, spans, st.sampled_from([{}, {"A": "B"}, {"A": "B", "B": "A"}]), st.booleans())
def test_types_are_mapped_then_filtered_then_the_outermost_kept(gold, predicted, names, outermost):
    def selected(side):
        kept = {(start, end, "B") for start, end, type_ in side if names.get(type_, type_) == "B"}
        return {span for span in kept if not outermost or depth(span, kept) == 1}

    found = report(gold, predicted, map_types=names, types=["B"], outermost=outermost)
    assert found.pop("selection")["map_types"] == names
    assert found == report(selected(gold), selected(predicted))


def test_a_misspelled_type_is_warned_of(caplog):
    report([(0, 1, "Gene")], [(0, 1, "DNA")], map_types={"dna": "Gene"}, types=["Gen"])
    assert "'dna'" in caplog.text and "'Gen'. The types are: DNA, Gene." in caplog.text


def test_compounds_take_no_selection():
    with pytest.raises(InputError, match="for entities"):
        compounds(["<a-b>T6"], ["<a-b>T6"], overlap=True)


def test_macro_f1_is_the_mean_over_the_golds_labels():
    found = compounds(["<a-b>T6 <c-d>T6 <e-f>K1 <g-h>Di"], ["<a-b>T6 <c-d>T6 <e-f>T6 <g-h>U"])
    assert found["macro_f1"] == pytest.approx((0.8 + 0 + 0) / 3)


def test_each_kind_of_error():
    gold = [(0, 2, "A"), (3, 5, "A"), (6, 8, "A"), (9, 11, "A")]
    predicted = [(0, 2, "A"), (3, 5, "B"), (6, 7, "A"), (7, 8, "A"), (10, 12, "B")]
    found = report(gold, predicted)
    assert found["errors"] == {"boundary": 1, "label": 1, "missed": 1, "spurious": 2}
    assert {"gold": "A", "predicted": "B", "count": 1} in found["confusion"]


def test_repeats_count_once_and_discontinuous_gold_stays_in_recall():
    gold = sentence((0, 2, "A"), (0, 2, "A"), discontinuous=[Discontinuous(((3, 4), (6, 7)), "A")])
    found = score([gold], [sentence((0, 2, "A"), (3, 7, "A"))], samples=0)
    assert (found["gold"], found["discontinuous"], found["recall"]) == (2, 1, 0.5)
    assert score([gold], [gold], samples=0)["f1"] == 1


def test_what_each_direction_contributed():
    def by(start, *names):
        return start, start + 1, "A", 0.9, {}, {"directions": dict.fromkeys(names, 0.9)}

    gold = [(start, start + 1, "A") for start in range(5)]
    both = by(0, "forward", "backward")
    predicted = [both, by(1, "forward"), by(2, "backward"), by(3, "backward"), by(9, "forward")]
    found = report(gold, predicted)["directions"]
    assert {name: (row["right"], row["predicted"]) for name, row in found.items()} == {
        "forward": (2, 3),
        "backward": (3, 3),
        "both": (1, 1),
        "forward_only": (1, 2),
        "backward_only": (2, 2),
    }
    assert (found["backward"]["recall"], found["backward_only"]["share_of_right"]) == (0.6, 0.5)
    assert "directions" not in report(gold, gold)


def test_entities_seen_in_training():
    train = [Document(["x", "ab"], entities=[Span(1, 2, "B")])]
    found = report([(0, 2, "A"), (4, 5, "A")], [(0, 2, "A")], train=train)["by_seen"]
    assert (found["seen"]["f1"], found["unseen"]["f1"], found["unseen"]["gold"]) == (1, 0, 1)


def test_no_type_in_common_is_warned_of(caplog):
    assert report([(0, 1, "PER")], [(0, 1, "person")])["f1"] == 0
    assert "the gold has PER, and the predictions have person" in caplog.text


def test_both_families_of_compound_scores_by_group():
    found = compounds(
        ["<<a-b>T6-c>K1 ca <ga-Ga>Di", "<<f-g>T6-h>T6"],
        ["<<a-b>T3-c>K1 ca <ga-Ga>Di", "<f-<g-h>T6>T6"],
        train=[parse_brackets("<ग-घ>K1"), parse_brackets("<f-g>Di h")],
    )
    assert (found["uss"], found["lss"], found["em"]) == (4 / 5, 3 / 5, 1 / 3)
    assert (found["arc_uss"], found["arc_lss"], found["arc_em"]) == (10 / 11, 6 / 8, 1 / 3)
    assert found["f1"] == found["lss"]
    sizes = found["by_components"]
    assert {n: (r["compounds"], r["lss"], r["arc_lss"]) for n, r in sizes.items()} == {
        "2": (1, 1, 1),
        "3": (2, 2 / 4, 4 / 6),
    }
    assert {name: row["lss"] for name, row in found["by_seen"].items()} == {
        "seen": 1,
        "unseen": 0.5,
    }


def test_global_span_accuracy_asks_only_where_the_compound_is():
    gold = ["<<a-b>T6-c>K1 ca <d-e>Di", "<f-g>T6 ca"]
    found = compounds(gold, ["<a-<b-c>U>U <ca-<d-e>Di>U", "f g ca"])
    assert found["global_span_accuracy"] == 1 / 3


@pytest.mark.parametrize("arcs", [[[1, "T6"], [2, "Comp_root"]], [1, 2], "mine"])
def test_arcs_passed_through_from_the_input_are_not_scored(arcs):
    predicted = replace(parse_brackets("<a-b>K1"), extra={"arcs": arcs})
    assert score([parse_brackets("<a-b>T6")], [predicted], samples=0)["arc_em"] == 0


def test_fine_gold_against_coarse_predictions_is_an_error():
    with pytest.raises(InputError, match="--coarse"):
        compounds(["<a-b>T6"], ["<a-b>Tatpurusha"])


def test_unparsed_predictions_are_an_error():
    gold = parse_brackets("<a-b>T6")
    with pytest.raises(InputError, match="no brackets"):
        score([gold], [replace(gold, compounds=[replace(gold.compounds[0], spans=())])])


def test_nothing_to_score_is_an_error():
    with pytest.raises(InputError, match="no records"):
        score([], [])


def test_a_record_judges_only_the_types_that_it_is_complete_for():
    gold = sentence((1, 2, "A"), complete_for=["A"])
    found = score([gold], [sentence((0, 3, "B"), (1, 2, "A"))], samples=0, outermost=True)
    assert found == report([(1, 2, "A")], [(1, 2, "A")], outermost=True)


def test_discontinuous_mentions_have_a_row_of_their_own():
    right, missed, wrong = (Discontinuous(((0, 1), (start, 6)), "A") for start in (2, 3, 4))
    gold = sentence((0, 6, "A"), discontinuous=[right, missed])
    found = score([gold], [sentence((0, 6, "A"), discontinuous=[right, wrong])], samples=0)
    assert {name: row["f1"] for name, row in found["by_continuity"].items()} == {
        "continuous": 1,
        "discontinuous": 0.5,
    }
    assert "by_continuity" not in report([(0, 1, "A")], [])
