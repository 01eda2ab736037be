import json
from pathlib import Path

import pytest

import nested_structs
from nested_structs.archives import load_archive
from nested_structs.cli.main import main
from nested_structs.linking.linker import BUILTIN_FILES
from tests import processes

# A model; a corpus under shared/corpora; the options of `prepare`, or None to read the corpus's
# own file; the file; and keys of `score --json` with their percentages in the docs.
PUBLISHED = [
    ("genia", "genia", ["--raw-text"], "test_abstracts.jsonl", {"f1": 77.07, "recall": 75.56}),
    ("necti", "necti", None, "test.txt", {"lss": 76.03, "em": 67.24, "macro_f1": 38.38}),
    ("necti", "necti", None, "ood.txt", {"lss": 64.22, "em": 51.36}),
    ("sanskrit", "necti", ["--raw-text"], "test.jsonl", {"lss": 68.80, "em": 60.08}),
]
# Scored by their outermost mentions of the corpus's types.
BIOMED = [
    ("BioRED_Test", [], {"f1": 87.82}),
    ("BC5CDR_Test", ["--type=Chemical", "--type=Disease"], {"f1": 88.52}),
]
CONCEPT_F1 = {"BioRED_Test": 82.68, "BC5CDR_Test": 87.55}
TOLERANCE = 0.1  # Another CPU rounds otherwise, which turns a few near ties.
ARCHIVES = sorted((Path(nested_structs.__file__).parent / "builtin").glob("*.tar.gz"))


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_a_built_in_model_is_small(archive):
    assert archive.stat().st_size < 15e6


def test_genia_finds_a_protein_inside_its_gene():
    spans = nested_structs.load("builtin:genia")("The IL-2 gene is on.").spans
    assert [(span.text, span.type) for span in spans] == [("IL-2 gene", "DNA"), ("IL-2", "protein")]


def test_genia_reads_given_tokens_as_it_reads_their_text():
    genia, tokens = nested_structs.load("builtin:genia"), ["The", "IL-2", "gene", "is", "on", "."]
    given, raw = genia({"tokens": tokens}), genia(" ".join(tokens))
    assert [(s.start, s.end) for s in given.spans] == [(1, 3), (1, 2)]
    assert [s.score for s in given.spans] == [s.score for s in raw.spans]


def test_sandhi_knows_vocatives_and_enclitics_and_both_cuts():
    sandhi, sanskrit = map(nested_structs.load, ("builtin:sandhi", "builtin:sanskrit"))
    assert sandhi("śṛṇu me rājan bhārata").segmented == "śṛṇu me rājan bhārata"
    assert sandhi("mahārājaḥ").segmented == "mahā-rājaḥ"
    assert sanskrit("mahārājaḥ").parse.startswith("<mahat-rājaḥ>")


@pytest.mark.slow
def test_sandhi_has_most_test_lines_wholly_right(shared, allennlp_command, capsys):
    allennlp_command("evaluate", "builtin:sandhi", shared / "corpora/dcs/test.tsv")
    assert 100 * json.loads(capsys.readouterr().out)["lines"] == pytest.approx(87.27, abs=TOLERANCE)


def test_biomed_finds_the_gene_inside_a_disease():
    spans = nested_structs.load("builtin:biomed")(
        "GLUT1 deficiency syndrome causes seizures."
    ).spans
    found = [(span.text, span.type) for span in spans]
    assert found[:2] == [("GLUT1 deficiency syndrome", "Disease"), ("GLUT1", "Gene")]


def test_biomed_tells_new_names_from_dates_places_and_methods():
    expected = {
        "In April, Cox regression linked COVID-19 to major depressive disorder in Brazil.": [
            ("COVID-19", "Disease"),
            ("major depressive disorder", "Disease"),
        ],
        "Tecovirimat (Sigma-Aldrich) did not inhibit SARS-CoV-2 (NCT01234567).": [
            ("Tecovirimat", "Chemical"),
            ("SARS-CoV-2", "Species"),
        ],
        "Kowalski et al. found PBDE-47 in cassava and in the silkworm.": [
            ("PBDE-47", "Chemical"),
            ("cassava", "Species"),
            ("silkworm", "Species"),
        ],
    }
    results = nested_structs.load("builtin:biomed")(list(expected))
    assert {r.text: [(span.text, span.type) for span in r.spans] for r in results} == expected


def test_a_mention_needs_a_letter_or_a_digit():
    genia = nested_structs.load("builtin:genia")
    assert [genia(f"{mark} " * 250).spans for mark in ".-+"] == [[], [], []]


@pytest.mark.parametrize("model", ["sandhi", "sanskrit"])
def test_printed_sanskrit_gets_its_analyses(model):
    result = nested_structs.load(f"builtin:{model}")("राजपुत्रो वनं गच्छति")
    assert [analysis.lemma for analysis in result.analyses][-2:] == ["वन", "गम्"]
    assert result.analyses[-2].feats == "Case=Acc|Gender=Neut|Number=Sing"


def test_necti_tells_a_bahuvrihi_by_its_gender_and_a_dvandva_by_its_number():
    necti = nested_structs.load("builtin:necti")
    tags = [necti(text).spans[0].type for text in ("mahā-tejāḥ", "nīla-utpalam", "indra-agnī")]
    assert tags == ["Bs6", "K1", "Di"]


def test_necti_gives_each_spelling_the_same_tree():
    necti = nested_structs.load("builtin:necti")
    spellings = ["mahat-rājan-kumbha-cintām", "mahā-rāja-kuṃbha-ciṃtāṃ"]
    first, second = ([(s.start, s.end, s.type, s.score) for s in necti(x).spans] for x in spellings)
    assert first == second != []


@pytest.mark.slow
@pytest.mark.parametrize(("model", "corpus", "options", "file", "scores"), PUBLISHED)
def test_a_built_in_model_has_its_published_scores(
    model, corpus, options, file, scores, shared, tmp_path, capsys
):
    folder, predicted = shared / "corpora" / corpus, tmp_path / "predicted.jsonl"
    if options is not None:
        assert main(["prepare", corpus, *options, f"--from={folder}", f"--out={tmp_path}"]) == 0
        folder = tmp_path
    check_scores(model, folder / file, predicted, scores, capsys)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "types", "scores"), BIOMED)
def test_biomed_has_its_published_scores(name, types, scores, shared, tmp_path, capsys):
    gold = shared / f"corpora/biomed/{name}.PubTator"
    found = tmp_path / "found.jsonl"
    check_scores("biomed", gold, found, scores, capsys, "--outermost", *types)
    linked = types or [f"--type={type_}" for type_ in BUILTIN_FILES]
    options = ["--json", "--samples=0", "--outermost", "--identifiers", *linked]
    assert main(["score", str(gold), str(found), *options]) == 0
    f1 = 100 * json.loads(capsys.readouterr().out)["identifiers"]["by_document"]["f1"]
    assert f1 == pytest.approx(CONCEPT_F1[name], abs=2 * TOLERANCE)
    card = (processes.ROOT / "docs/models/builtin_linker.md").read_text("utf-8")
    assert f"**{CONCEPT_F1[name]:.2f}**" in card


def check_scores(model, gold, predicted, scores, capsys, *options):
    result = processes.allennlp("predict", f"builtin:{model}", gold, "--output-file", predicted)
    assert result.status == 0, result.stderr
    capsys.readouterr()
    assert main(["score", str(gold), str(predicted), "--json", "--samples=0", *options]) == 0
    report = json.loads(capsys.readouterr().out)
    assert {key: 100 * report[key] for key in scores} == pytest.approx(scores, abs=TOLERANCE)


@pytest.mark.parametrize(
    ("model", "scores"),
    [(row[0], row[-1]) for row in PUBLISHED] + [("biomed", row[-1]) for row in BIOMED],
)
def test_a_models_card_publishes_those_scores(model, scores):
    card = (processes.ROOT / f"docs/models/builtin_{model}.md").read_text("utf-8")
    rows = [line for line in card.splitlines() if line.startswith("|")]
    assert any(all(f"{figure:.2f}" in row for figure in scores.values()) for row in rows)


@pytest.mark.parametrize("model", ["genia", "biomed"])
def test_printed_english_gives_the_entities_of_its_plain_spelling(model):
    plain = "The c-fos gene is induced by IFN-gamma and p21Cip1 in human fibroblasts."
    printed = (
        "The <i>c\u2010fos</i> gene is induced by IFN\u2011γ and p21<sup>Cip1</sup> "
        "in human ﬁbroblasts."
    )
    results = list(nested_structs.load(f"builtin:{model}")([plain, printed, plain.upper()]))
    expected, found, shouted = ([(s.start, s.end, s.type) for s in each.spans] for each in results)
    assert found == shouted == expected
    assert "IFN\u2011γ" in [printed[s.start_char : s.end_char] for s in results[1].spans]


def test_a_chain_is_no_archive_but_is_named_among_the_models():
    with pytest.raises(
        nested_structs.InputError, match="chain of builtin:sandhi and builtin:necti"
    ):
        load_archive("builtin:sanskrit")
    with pytest.raises(nested_structs.InputError, match=r"built-in ones are .*builtin:sanskrit"):
        nested_structs.load("builtin:sanscrit")


def test_brackets_typed_in_printed_text_are_kept():
    sanskrit = nested_structs.load("builtin:sanskrit")
    assert "<rājan-putraḥ>T6" in sanskrit("rājaputro gacchati").parse
    result = sanskrit("tathaiva <rāja-putraḥ>K1 <nīla-utpala>-dalam paśyati")
    assert result.text == "tathaiva rāja-putraḥ nīla-utpala-dalam paśyati"
    assert result.parse.startswith("tathā eva <rājan-putraḥ>K1 <<nīla-utpala>")
    with pytest.raises(nested_structs.InputError, match="not both"):
        sanskrit({"text": "<rāja-putraḥ>K1", "constraints": []})
