import pytest

from nested_structs.linking.concept import Concept
from nested_structs.linking.index import build_index
from nested_structs.linking.linker import BUILTIN_FILES, Linker, load_builtin

HUMAN_IL6, MOUSE_IL6, RAT_IL6 = "NCBIGene:3569", "NCBIGene:16193", "NCBIGene:24498"


def test_the_built_in_linker_is_small():
    assert sum(path.stat().st_size for path in BUILTIN_FILES.values()) < 9e6


@pytest.mark.parametrize(
    ("identifier", "mentions"),
    [
        ("MESH:D003924", "{D type 2 diabetes}, {D Type II diabetes mellitus}, {D T2DM}, {D T2D}"),
        ("MESH:D003924", "{D type-2 diabetes}, {D diabetes type 2}, {D NIDDM}"),
        ("MESH:D003922", "{D type 1 diabetes}"),
        ("MESH:D000086382", "{D coronavirus disease} ({D COVID-19}), {D Covid‐19}"),
        ("MESH:C000591245", "{C semaglutide}, {C Ozempic}"),
        ("MESH:D000069348", "{C quetiapine}, {C quetiapine fumarate}"),
        ("MESH:D000069059", "{C atorvastatin}, {C Lipitor}"),
        ("NCBITaxon:2697049", "{S SARS-CoV-2}, {S 2019-nCoV}"),
        ("NCBITaxon:9544", "{S rhesus macaques}, {S Macaca mulatta}"),
        ("NCBITaxon:7091", "{S silkworms}, {S Bombyx mori}, {S B. mori}"),
        ("NCBIGene:7157", "{G TP53}, {G p53}, {G p53 protein}"),
        ("NCBIGene:6622", "{G α-synuclein}, {G SNCA}"),
        ("cellosaurus:CVCL_0030", "{L HeLa}, {L Hela cells}"),
        ("dbSNP:rs429358", "{V rs429358}, {V C112R} ({V rs429358}), {V C112R}"),
        (None, "{D zorblax syndrome}, {C XQ-99817}, {G IL-99}, {S dragons}, {V V600E}"),
    ],
)
def test_the_names_of_one_concept_have_one_identifier(link, identifier, mentions):
    assert {found for _, found in link(mentions)} == {identifier}


@pytest.mark.parametrize(
    ("text", "identifier"),
    [
        ("{D Multiple sclerosis} ({D MS}) is common. {D MS} recurs.", "MESH:D009103"),
        ("{D Mitral stenosis} ({D MS}) is common. {D MS} recurs.", "MESH:D008946"),
        ("{D MS} recurs. We define mitral stenosis (MS) by area.", "MESH:D008946"),
        ("{D Diabetes mellitus type 2} ({D DMT2}) and {D DMT2s}", "MESH:D003924"),
        ("Patients on peritoneal dialysis ({D PD}) and {D PD}", None),
        ("{G Zeta trefoil enhancer} ({G TFF}) and {G TFF}", None),
    ],
)
def test_an_abbreviation_follows_its_long_form(link, text, identifier):
    assert {found for name, found in link(text) if name[:2].isupper()} == {identifier}


@pytest.mark.parametrize(
    ("text", "identifiers"),
    [
        ("{G IL-6} rose.", [HUMAN_IL6]),
        ("{G IL-6} rose in {S mice}.", [MOUSE_IL6]),
        ("{G IL-6} rose in rats.", [RAT_IL6]),
        ("{G Il6} rose, and so did {G IL-6}.", [MOUSE_IL6, MOUSE_IL6]),
        ("In mice, and only in mice, human {G IL-6} replaced {G IL-6}.", [HUMAN_IL6, MOUSE_IL6]),
        ("{G IL-6} rose in patients. {G IL-6} fell in mice.", [HUMAN_IL6, MOUSE_IL6]),
        ("{S Human immunodeficiency virus} raised {G IL-6} in mice.", [MOUSE_IL6]),
        ("{S SARS-CoV-2} raises {G IL-6}.", [HUMAN_IL6]),
        ("{G hACE2} was put into mice.", ["NCBIGene:59272"]),
        ("{G IL-6} rose in {S rabbits}.", [None]),
        ("{S E. coli} {G RecA} binds.", [None]),
        ("{G CYP3A4} and {G Trp53} in patients", ["NCBIGene:1576", "NCBIGene:22059"]),
    ],
)
def test_a_gene_is_that_of_the_species_of_the_text(link, text, identifiers):
    genes = [name for name in ("IL-6", "Il6", "hACE2", "RecA", "CYP3A4", "Trp53") if name in text]
    assert [found for name, found in link(text) if name in genes] == identifiers


def test_a_vocabulary_of_one_species_serves_unless_the_text_names_another(link):
    fish = build_index([Concept("NCBIGene:1", "shha", taxon=7955)])
    assert link("{G shha} is on.", Gene=fish) == [("shha", "NCBIGene:1")]
    assert link("{G shha} is on in mice.", Gene=fish) == [("shha", None)]


def test_a_disease_is_drug_induced_only_where_the_text_speaks_of_a_cause(link):
    assert link("Steroid-induced {D psychosis}") == [("psychosis", "MESH:D011605")]
    assert link("First-episode {D psychosis}") == [("psychosis", "MESH:D011618")]


def test_a_variant_takes_no_number_that_may_be_anothers(link):
    text = "{V G>A} ({V rs1}), {V G>A}; {V A12T} ({V rs2}), {V A12T} ({V rs3})"
    assert [found for _, found in link(text) if found] == [f"dbSNP:rs{n}" for n in (1, 2, 3)]


def test_a_given_identifier_stays_and_gets_its_name(mark):
    document = mark("{D gout}, {D gout}, {D gout}")
    given = [("MESH:D003924", None), ("MINE:1", None), ("MESH:D003924", "mine")]
    document.entities = [m.with_concept(*g) for m, g in zip(document.entities, given, strict=True)]
    Linker({"Disease": load_builtin("Disease")}).annotate([document])
    given[0] = "MESH:D003924", "Diabetes Mellitus, Type 2"
    assert [(span.identifier, span.concept) for span in document.entities] == given


def test_a_curator_can_search_by_name_or_identifier():
    linker = Linker({"Disease": load_builtin("Disease")})
    gout = [("MESH:D006073", "Gout")]
    assert linker.search(" gout", "Disease", 1) == linker.search("MESH:D006073", "Disease") == gout
    assert linker.search("gout", "Other") == []
