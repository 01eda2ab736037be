from nested_structs.corpora.recipes import biomed_linker
from nested_structs.corpora.recipes.biomed_linker import Usage, build_type, list_usages
from nested_structs.linking.concept import HUMAN, Concept
from nested_structs.linking.index import choose
from nested_structs.structures import Document, Span


def find(index, name):
    return (concept := choose(index.find(name))) and concept.identifier


def test_an_abstract_counts_a_name_once_and_a_coordination_never():
    tokens = ["gout", "Gout", "cough", "and", "fever"]
    places = [(0, 1, "D1"), (1, 2, "D1"), (2, 5, "D2|D3")]
    spans = [Span(start, end, "Disease", identifier=key) for start, end, key in places]
    document = Document(tokens, entities=spans, doc_id="1")
    assert list(list_usages([document, document])) == [
        Usage("Disease", "gout", "gout", ["MESH:D1"], False)
    ]


def test_two_abstracts_outweigh_a_preferred_name_but_a_local_acronym_is_dropped():
    concepts = [Concept("MESH:D1", "cold"), Concept("MESH:D2", "catarrh")]
    cold = Usage("Disease", "cold", "cold", ["MESH:D2"], False)
    acronym = Usage("Disease", "CTH", "cth", ["MESH:D2"], True)
    once, twice = (build_type("Disease", concepts, n * [cold, acronym]) for n in (1, 2))
    assert [find(once, "cold"), find(once, "CTH")] == ["MESH:D1", None]
    assert [find(twice, "cold"), find(twice, "CTH")] == ["MESH:D2", "MESH:D2"]


def test_a_mouses_name_serves_its_human_gene_but_a_familys_does_not(monkeypatch):
    monkeypatch.setattr(biomed_linker, "read_family_keys", lambda: {"kinases"})
    human = Concept("NCBIGene:1", "ABC1", taxon=HUMAN)
    mouse = Concept("NCBIGene:2", "Abc1", taxon=10090, orthologue=human.identifier)
    usages = [Usage("Gene", name, name, [mouse.identifier], False) for name in ("p99", "kinases")]
    index = build_type("Gene", [human, mouse], 2 * usages)
    assert {gene.name for gene in index.find("p99")} == {"ABC1", "Abc1"}
    assert not index.find("kinases")
