import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nested_structs.sandhi.hashing import hash_texts, mix_hashes
from nested_structs.sandhi.lattice import Lattice
from nested_structs.sandhi.lexicon import MATCHES, MEMBERS, USES, Lexicon
from nested_structs.sandhi.lines import Line, encode, parse_segments
from nested_structs.text.sanskrit.joining import join
from nested_structs.text.sanskrit.sounds import LETTERS

FORMS = (
    "rAmaH devAH hariH guruH punaH saH tat vAk zaw tAn tasmin vanam sItA nadI maDu pitf vane tO "
    "tasmE api AtmA iti ISaH uvAca fziH eva ojaH ca CAyA SAstram hi tatra lokaH jalam mama rakza"
)
SEGMENTED = st.lists(
    st.tuples(st.sampled_from(FORMS.split()), st.sampled_from(" -+")), min_size=1, max_size=6
).map(lambda parts: "".join(form + mark for form, mark in parts)[:-1])
TYPED = st.lists(st.text(LETTERS, min_size=1, max_size=45), min_size=1, max_size=3).map(" ".join)


def line_of(segmented, **settings):
    text = join(segmented).text.replace("'", "a")
    return Line(text, gold=encode(text, segmented), **settings)


def forms_of(lattice, edges):
    return [each.form for each in lattice.segments(edges, np.zeros(len(edges.start), bool))]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(SEGMENTED, min_size=1, max_size=3))
def test_what_the_joiner_prints_has_its_segments_in_the_lattice(texts):
    lattice = Lattice(list(map(line_of, texts)))
    gold = lattice.gold.edges
    assert forms_of(lattice, gold) == [form for text in texts for form, _ in parse_segments(text)]
    assert set(zip(*gold, strict=True)) <= set(zip(*lattice.edges, strict=True))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(TYPED, min_size=1, max_size=3))
def test_any_letters_have_a_reading_and_keys_are_the_hashes_of_forms(texts):
    lattice = Lattice(list(map(Line, texts)))
    forms = forms_of(lattice, lattice.edges)
    assert np.isfinite(lattice.graph.log_totals(np.zeros(len(forms)))).all()
    assert lattice.lengths(lattice.edges).tolist() == list(map(len, forms))
    assert (lattice.keys(lattice.edges)[0] == mix_hashes(hash_texts(forms))).all()


def test_the_cases_of_a_noun_share_a_stem():
    lattice = Lattice([line_of("narendraH narendrasya narendrEH narendra narendrARAm+api naraH")])
    *cases, _, other = lattice.keys(lattice.gold.edges)[1]
    assert len(set(cases)) == 1
    assert other not in cases


@pytest.mark.parametrize(("text", "segmented"), [("me", "mama"), ("rAma H", "rAmaH"), ("ca", "")])
def test_segments_that_cannot_give_the_text_have_no_gold(text, segmented):
    assert not encode(text, segmented)


def counts_of(lexicon, line, form):
    lattice = Lattice([line])
    return lexicon.look_up(lattice)[0].counts[forms_of(lattice, lattice.edges).index(form)]


def test_the_lexicon_counts_by_cut_and_hides_a_training_line_s_own_fold():
    lines = [
        line_of("deva-AlayaH", fold=0),
        line_of("deva-rAjaH devasya", fold=1),
        line_of("deva-rAjaH", fold=2, cut="nectis"),
    ]
    lexicon = Lexicon()
    lexicon.count(lambda: [Lattice(lines)])
    order = [USES, MATCHES, MEMBERS]
    assert counts_of(lexicon.eval(), lines[0], "deva")[:, order].tolist() == [[2, 3, 2], [1, 1, 1]]
    assert counts_of(lexicon, lines[0], "AlayaH").any()
    assert counts_of(lexicon.train(), lines[0], "deva")[:, order].tolist() == [[1, 2, 1], [1, 1, 1]]
    assert not counts_of(lexicon, lines[0], "AlayaH").any()

    loaded = Lexicon().eval()
    loaded.load_state_dict(lexicon.state_dict())
    assert (
        counts_of(loaded, lines[0], "deva") == counts_of(lexicon.eval(), lines[0], "deva")
    ).all()
