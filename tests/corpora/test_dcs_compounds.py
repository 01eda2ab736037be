"""What a made-up corpus tells of its compounds' tags."""

import pytest

from nested_structs.corpora.recipes.dcs_compounds import Evidence, find_compounds
from nested_structs.corpora.recipes.dcs_held_out import HeldOut
from nested_structs.corpora.recipes.dcs_verse import Line, select_bahuvrihis, select_for_training
from nested_structs.structures import Analysis

CELLS = {"m": "Gender=Masc", "n": "Gender=Neut", "s": "Number=Sing", "d": "Number=Dual"}


def make_line(text, work="Rāmāyaṇa"):
    """A word is such as `tejāḥ/tejas/NOUN/Nom,m,s`, `mahā-/mahat/ADJ` or `su+/su/ADV`."""
    segmented, analyses = "", []
    for word in text.split():
        form, lemma, upos, cell = [*word.split("/"), "Cpd" if "-" in word else ""][:4]
        feats = "|".join(CELLS.get(value, f"Case={value}") for value in cell.split(",") if value)
        segmented += form if form[-1] in "-+" else f"{form} "
        analyses.append(Analysis(lemma, upos, feats))
    return Line(work, segmented.strip(), analyses)


GLORIOUS = "mahā-/mahat/ADJ tejāḥ/tejas/NOUN/Nom,m,s"
TWO_SAGES = "atri-/atri/NOUN nāradau/nārada/NOUN/Nom,m,d"
ALONE = "tejaḥ/tejas/NOUN/Nom,n,s nāradaḥ/nārada/NOUN/Nom,m,s"
LINES = [
    *map(make_line, [GLORIOUS, TWO_SAGES]),
    *[make_line(f"{ALONE} nara-/nara/NOUN gītam/gīta/NOUN/Nom,n,s")] * 30,
]
EVIDENCE = Evidence(line.read_tokens() for line in LINES)


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        (GLORIOUS, ["Bahuvrihi"]),
        ("sūrya-/sūrya/NOUN tejasā/tejas/NOUN/Ins,m,s", [None]),
        ("sūrya-/sūrya/NOUN tejasā/tejas/NOUN/Ins,m,s rāmeṇa/rāma/NOUN/Ins,m,s", ["Bahuvrihi"]),
        ("sūrya-/sūrya/NOUN tejaḥ/tejas/NOUN/Nom,n,s", ["Tatpurusha|Dvandva|Avyayibhava"]),
        ("a+/a/PART tejāḥ/tejas/NOUN/Nom,m,s", ["Bsmn"]),
        ("dṛḍha-/dṛḍha/ADJ pāśaḥ/pāśa/NOUN/Nom,m,s rāmaḥ/rāma/NOUN/Nom,m,s", ["Bahuvrihi"]),
        ("dṛḍha-/dṛḍha/ADJ pāśaḥ/pāśa/NOUN/Nom,m,s", [None]),
        (TWO_SAGES, ["Di"]),
        ("muni-/muni/NOUN sattamaḥ/sattama/ADJ/Nom,m,s", ["T7"]),
        ("narendraḥ/narendra/NOUN/Nom,m,s", ["T6"]),
    ],
)
def test_what_is_known_of_a_compound(text, tags):
    tokens = EVIDENCE.cut_words(make_line(text).read_tokens(prefixes=True))
    labels = [EVIDENCE.label(tokens, *compound) for compound in find_compounds(tokens)]
    assert [label and label.tag for label in labels] == tags


def test_a_word_is_cut_with_its_ending():
    tokens = EVIDENCE.cut_words(make_line("narendreṇa/narendra/NOUN/Ins,m,s").read_tokens())
    assert [(t.form, t.analysis.lemma) for t in tokens] == [("nara", "nara"), ("indreṇa", "indra")]


def test_training_takes_a_compound_twice_and_nothing_that_is_held_out():
    quoted = make_line(f"{TWO_SAGES} ca/ca/CONJ tu/tu/PART hi/hi/PART")
    lines = [*[make_line(GLORIOUS)] * 5, quoted, make_line(TWO_SAGES, "Viṣṇupurāṇa")]
    held_out = HeldOut([["atri", "nAradO", "ca", "tu", "hi"]])
    records = list(select_for_training(lines, EVIDENCE, held_out))
    assert records == 2 * list(select_bahuvrihis(LINES, EVIDENCE))
    assert records[0]["constraints"] == [{"start": 0, "end": 2, "type": "Bahuvrihi"}]
