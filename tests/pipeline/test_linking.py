import json
import pickle
from contextlib import closing

import pytest

import nested_structs
from nested_structs import InputError, Pipeline
from nested_structs.pipeline.loading import describe_pipeline

TEXT = "Patients with breast and ovarian cancer took metformin and zorblax."


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.csv").write_text("pattern,type\nzorblax,Chemical\npatients,IGNORE\n")
    (tmp_path / "drugs.csv").write_text("identifier,name\nMY:1,Zorblax\n")
    (tmp_path / "text.txt").write_text(TEXT)
    return tmp_path


def list_links(result):
    return {span.text: span.identifier for span in result.spans}


EXPECTED = {
    "breast and ovarian cancer": None,
    "breast cancer": "MESH:D001943",
    "ovarian cancer": "MESH:D010051",
    "metformin": None,
    "zorblax": "MY:1",
}


def test_biomed_is_a_model_with_the_linker_after_it():
    model, *others = nested_structs.load("builtin:biomed").steps
    found = list_links(Pipeline(model, *others)(TEXT))
    assert (found["metformin"], found["breast cancer"]) == ("MESH:D008687", "MESH:D001943")
    assert list_links(nested_structs.load(model, then="builtin:linker")(TEXT)) == found


@pytest.mark.parametrize("workers", [1, 2])
def test_the_linker_follows_the_rules_and_uses_the_users_vocabulary(files, workers):
    options = {"rules": "rules.csv", "vocabulary": {"Chemical": "drugs.csv"}, "workers": workers}
    with closing(nested_structs.load("builtin:biomed", **options)) as pipeline:
        assert list_links(pipeline(TEXT)) == EXPECTED


def test_a_description_carries_its_files_to_another_machine(files):
    spec = describe_pipeline("builtin:biomed", None, ["rules.csv"], {"Chemical": ["drugs.csv"]})
    carried = pickle.dumps(spec.read_files())
    for _, name in spec.user_files:
        (files / name).unlink()
    assert list_links(pickle.loads(carried).load()(TEXT)) == EXPECTED


def test_the_command_takes_both_and_overwrites_neither(files, allennlp_command, capsys):
    command = ["predict", "builtin:biomed", files / "text.txt", "--rules", files / "rules.csv"]
    command += ["--vocabulary", f"Chemical={files}/drugs.csv", "--output-file"]
    allennlp_command(*command, files / "out.jsonl")
    last = json.loads((files / "out.jsonl").read_text())["entities"][-1]
    assert (last["identifier"], last["concept"], last["source"]) == (
        "MY:1",
        "Zorblax",
        str(files / "rules.csv"),
    )
    with pytest.raises(SystemExit):
        allennlp_command(*command, files / "drugs.csv")
    assert "drugs.csv: is also an input" in capsys.readouterr().err


def test_any_model_is_linked_in_spacy(files):
    import spacy

    (files / "proteins.csv").write_text("identifier,name\nP:1,IL2\n")
    nlp = spacy.blank("en")
    nlp.add_pipe("nested_structs", config={"options": {"vocabulary": {"protein": "proteins.csv"}}})
    doc = nlp("The IL-2 gene is on.")
    spans = doc.spans["sc"]
    assert [(span.text, span.kb_id_) for span in spans] == [("IL-2 gene", ""), ("IL-2", "P:1")]


@pytest.mark.parametrize(
    ("model", "vocabulary", "message"),
    [
        ("builtin:biomed", {"disease": "drugs.csv"}, "does not give; its types are CellLine"),
        ("builtin:biomed", "drugs.csv", "must map each type"),
        ("builtin:biomed", {"Disease": "absent.obo"}, "absent.obo: cannot be read"),
        ("builtin:linker", None, "need a model of entities"),
    ],
)
def test_a_vocabulary_that_would_do_nothing_is_refused(files, model, vocabulary, message):
    with pytest.raises(InputError, match=message):
        nested_structs.load(model, vocabulary=vocabulary)
