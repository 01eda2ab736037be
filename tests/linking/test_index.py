import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nested_structs.linking import arrays
from nested_structs.linking.concept import RELATED, Concept
from nested_structs.linking.index import build_index, choose
from nested_structs.linking.keys import make_key, split_words


def key(name):
    return make_key(split_words(name))


def find(index, name):
    return (concept := choose(index.find(name))) and concept.identifier


@pytest.mark.parametrize(
    "names",
    [
        ("IL-2", "Il2", "IL II", "IL\u20112", "<i>IL</i>-2"),
        ("TNF-α", "tnf alpha", "TNF&#x3b1;"),
        ("Crohn's disease", "Crohn’s Disease", "crohn disease"),
        ("oesophageal tumour", "esophageal tumor"),
    ],
)
def test_spellings_of_a_name_have_one_key(names):
    assert len(set(map(key, names))) == 1


@pytest.mark.parametrize(
    "names", [("ERK1/2", "ERK12"), ("Co", "CO"), ("CD4+ cell", "CD4- cell"), ("कमल", "कोमल")]
)
def test_different_names_have_different_keys(names):
    assert key(names[0]) != key(names[1])


@given(st.lists(st.integers(0, 2**48)))
def test_numbers_are_unpacked_as_they_were(numbers):
    assert list(arrays.unpack_numbers(arrays.pack_numbers(numbers))) == numbers
    numbers.sort()
    assert list(arrays.unpack_numbers(arrays.pack_numbers(numbers, True), True)) == numbers


@given(st.lists(st.tuples(st.text("aé:1", min_size=1), st.text("ab1 ", max_size=4)), min_size=1))
def test_an_index_has_what_a_dictionary_has(rows):
    index = pickle.loads(pickle.dumps(build_index(Concept(i, n, [n]) for i, n in rows)))
    for identifier, name in rows:
        owners = {other for other, spelling in rows if key(name) and key(spelling) == key(name)}
        assert {concept.identifier for concept in index.find(name)} == owners
        assert index.get(identifier).identifier == identifier
    assert index.get("absent") is None


def test_a_preferred_name_wins_and_a_tie_gives_nothing():
    index = build_index(
        [
            Concept("1", "cold", ["chill", "catarrh"]),
            Concept("2", "frost", ["cold", "chill"]),
            Concept("2", "frost", ["catarrh"], weight=RELATED),
        ]
    )
    assert [find(index, name) for name in ("colds", "chill", "catarrh")] == ["1", None, "1"]


@pytest.fixture(scope="module")
def diseases():
    kinds = ["failure", "cyst", "stone", "abscess"]
    concepts = [Concept(kind, f"kidney {kind}", [f"renal {kind}"]) for kind in kinds]
    concepts += [Concept(f"{a} {b}", f"{a} {b}") for a in ("acute", "chronic") for b in kinds]
    concepts += [Concept("late", "acute gout", ["chronic gout"]), Concept("pain", "kidney pain")]
    names = ["type 1 diabetes mellitus", "insulin", "small cell carcinoma", "pheochromocytoma"]
    return build_index([*concepts, *(Concept(name, name) for name in names)], threshold=0.75)


@pytest.mark.parametrize(
    ("name", "identifier"),
    [
        ("failure of the kidneys", "failure"),
        ("renal pain", "pain"),
        ("diabetes mellitus, type I", "type 1 diabetes mellitus"),
        ("pheochromocitoma", "pheochromocytoma"),
        ("type 2 diabetes mellitus", None),
        ("diabetes mellitus", None),
        ("non-small cell carcinoma", None),
        ("insulin receptor", None),
        ("kidney", None),
        ("kidney stone or cyst", None),
        ("...", None),
    ],
)
def test_a_near_match_differs_in_nothing_that_matters(diseases, name, identifier):
    assert find(diseases, name) == identifier


def test_a_search_lists_the_exact_name_and_then_the_shortest(diseases):
    found = [concept.name for concept in diseases.search("Kidney", 2)]
    assert found == ["kidney cyst", "kidney pain"]
    assert diseases.search("renal stone", 5)[0].name == diseases.search("stone", 5)[0].name
    assert diseases.search("", 5) == diseases.search("(", 5) == []
