import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.errors import InputError, Location
from nested_structs.structures import Compound, Document, Span
from nested_structs.structures.arcs import Arc, from_arcs, repair_tree, to_arcs
from nested_structs.structures.brackets import parse_brackets, parse_hyphenated, write_brackets
from nested_structs.structures.compounds import (
    check_compound,
    coarse_label,
    from_splits,
    to_splits,
    without_context,
)

words = st.sampled_from(["rAma", "vana", "राम", "śiva"])
labels = st.sampled_from(["T6", "Di", "d"])


def brackets_of(children):
    flat = st.lists(children, min_size=2, max_size=4).map("-".join)
    chains = st.lists(labels, min_size=1, max_size=3)
    return st.builds(lambda inner, ls: "<" * len(ls) + inner + ">" + ">".join(ls), flat, chains)


lines = st.lists(st.recursive(words, brackets_of, max_leaves=10), max_size=4).map(" ".join)


@given(lines)
def test_brackets_survive_splits_and_arcs(line):
    document = parse_brackets(line)
    for compound in document.compounds:
        check_compound(compound)
        assert from_splits(to_splits(compound)) == compound
    assert write_brackets(Document(document.tokens, compounds=from_arcs(to_arcs(document)))) == line


def test_every_real_compound_survives_arcs(shared):
    count = 0
    for split in ("train", "dev", "test", "ood"):
        for line in (shared / f"corpora/necti/{split}.txt").read_text().splitlines():
            document = parse_brackets(line)
            compounds = from_arcs(to_arcs(document))
            assert write_brackets(Document(document.tokens, compounds=compounds)) == line
            count += len(compounds)
    assert count == 34_535


def test_only_lossless_arcs_tell_flat_from_nested():
    flat, nested = parse_brackets("x <<a-b-c>Di>Bs6"), parse_brackets("x <a-<b-c>Di>Di")
    papers = [(4, "No_rel"), (3, "Di"), (3, "Di"), (4, "Comp_root")]
    assert to_arcs(flat, lossless=False) == to_arcs(nested, lossless=False) == papers
    assert to_arcs(flat)[1] == (3, "+Di>Bs6")


@given(
    st.lists(
        st.builds(Arc, st.integers(0, 8), st.sampled_from(["T6", "+T6", "+Di", "T6>Di"])),
        min_size=3,
        max_size=8,
    )
)
def test_any_arcs_are_repaired_to_a_tree_that_needs_no_repair(arcs):
    tree = repair_tree(arcs, 1, len(arcs))
    assert (tree.start, tree.end) == (1, len(arcs))
    check_compound(tree)
    mended = to_arcs(Document(["w"] * len(arcs), compounds=[tree]))
    assert repair_tree(mended, 1, len(arcs)) == tree


@pytest.mark.parametrize(
    "heads", [[0, 2], [1, 0, 3], [2, 3, 3, 4]], ids=["loop", "cycle", "crossing"]
)
def test_arcs_that_are_no_tree_are_refused(heads):
    with pytest.raises(InputError, match="f, line 2"):
        from_arcs([Arc(head, "T6") for head in heads], Location("f", 2))


@pytest.mark.parametrize(
    ("line", "column", "message"),
    [
        ("x <a-b", 3, "never closed"),
        ("a-b>T6", 4, "closes no bracket"),
        ("<a-b> c", 5, "label must follow"),
        ("<a b>T6", 3, "inside a bracket"),
        ("<a--b>T6", 4, "inside a bracket"),
        ("<a->T6", 1, "whole components"),
        ("<>T6", 1, "whole components"),
        ("<a>T6", 1, "two or more"),
        ("<<a-b>T6<c-d>T6>K1", 2, "whole components"),
        ("x <a-b>T6-c", 3, "whole of this compound"),
        ("x<a-b>T6", 2, "whole components"),
    ],
)
def test_malformed_brackets_are_placed(line, column, message):
    with pytest.raises(InputError, match=message) as caught:
        parse_brackets(line, Location("f.txt", 7))
    assert caught.value.location == Location("f.txt", 7, column)


@given(st.text("<>-aT6 ।'", max_size=14))
def test_a_line_is_refused_or_comes_back_unchanged(line):
    try:
        document = parse_brackets(line)
    except InputError as error:
        assert 1 <= error.location.column <= len(line)
    else:
        assert write_brackets(document) == line


def test_punctuation_and_numbers_are_no_tokens():
    document = parse_hyphenated("“Rāma–lakṣmaṇau” so’pi - vanam।॥ १२ ॥ 1-2 a- b")
    assert document.tokens == ["Rāma", "lakṣmaṇau", "so’pi", "vanam", "a", "b"]
    assert document.compounds == [Compound(0, 2)]


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([(0, 2, "T6")], "outermost"),
        ([(0, 4, "T6"), (0, 2, "T6"), (1, 3, "T6")], "crosses"),
        ([(0, 4, "T6"), (1, 2, "T6")], "two components"),
        ([(0, 4, "T6"), (3, 5, "T6")], "outside"),
        ([(0, 4, "T>6")], "ASCII"),
    ],
)
def test_spans_that_are_no_tree_are_refused(spans, message):
    with pytest.raises(InputError, match=message):
        check_compound(Compound(0, 4, tuple(Span(*span) for span in spans)))


def test_coarse_labels():
    classes = [coarse_label(label)[0] for label in ["A1", "Bs6", "Di", "d", "T6", "k1", "U"]]
    assert classes == list("ABDDTTT")
    assert coarse_label("Tatpurusha") == "Tatpurusha"


def test_without_context_keeps_the_compounds_together():
    document = without_context(parse_brackets("x <a-b>T6 y <c-d>K1 z"))
    assert write_brackets(document) == "<a-b>T6 <c-d>K1"


def test_brackets_beyond_the_depth_limit_are_refused_where_they_pass_it():
    assert len(parse_brackets("<" * 100 + "a-b" + ">K1" * 100).compounds[0].spans) == 100
    with pytest.raises(InputError, match="column 101: brackets may nest 100 deep"):
        parse_brackets("<" * 100_000 + "a-b" + ">K1" * 100_000)
