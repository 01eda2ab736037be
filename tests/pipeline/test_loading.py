import functools
import pickle
import re
import subprocess
import sys
from contextlib import closing
from importlib import import_module
from pathlib import Path

import pytest

import nested_structs
from nested_structs import InputError, Pipeline
from nested_structs.pipeline.loading import describe_pipeline
from nested_structs.structures import Discontinuous, Span
from nested_structs.structures.records import from_record

TEXT = "Cisplatin caused IL-2-mediated kidney injury in <i>human</i> T cells."
load = functools.cache(nested_structs.load)


def describe(spans):
    return sorted((s.start_char, s.end_char, s.type, s.score) for s in spans)


@pytest.mark.parametrize("names", [("biomed", "genia"), ("genia", "biomed")])
def test_two_models_keep_what_each_finds_alone(names):
    first, second = names = [f"builtin:{name}" for name in names]
    result = Pipeline(*load(first).steps, *load(second).steps)(TEXT)
    for name in names:
        alone = load(name)(TEXT).spans
        assert {span.source for span in alone} == {None}
        assert describe(span for span in result.spans if span.source == name) == describe(alone)
    read_back = nested_structs.Result(from_record(result.to_json()))
    assert read_back.to_json() == result.to_json()


def test_a_description_is_picklable_and_gives_the_chain_of_its_models():
    spec = pickle.loads(pickle.dumps(describe_pipeline("builtin:genia", "builtin:biomed")))
    joined = Pipeline(*load("builtin:genia").steps, *load("builtin:biomed").steps)
    assert spec.load()(TEXT).to_json() == joined(TEXT).to_json()


@pytest.mark.parametrize(
    "names", [("genia", "necti"), ("necti", "genia"), ("necti", "necti"), ("necti", "sandhi")]
)
def test_a_model_that_would_erase_another_is_refused(names):
    first, second = (f"builtin:{name}" for name in names)
    with pytest.raises(InputError, match=f"{second} .* cannot follow {first}"):
        Pipeline(*load(first).steps, *load(second).steps)


def test_paraphrasing_is_a_step_that_the_stock_predictor_runs_too():
    parser, paraphraser = load("builtin:necti").steps
    record = {"text": "rāja-putraḥ", "k_best": 2}
    assert "vigraha" not in Pipeline(parser)(record).spans[0].details
    result = Pipeline(parser, paraphraser)(record)
    assert result.spans[0].details["vigraha"] == "rājñaḥ putraḥ"
    assert result.to_json()["compounds"][0]["k_best"][0]["spans"][0]["vigraha"] == "rājñaḥ putraḥ"
    assert parser.predict_json(record) == result.to_json()


class FirstWord:
    def annotate(self, documents):
        for document in documents:
            document.entities.append(Span(0, 1, "First"))


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("order", [1, -1])
def test_a_users_step_runs_before_or_after_a_model(order, workers):
    first, second = ["builtin:genia", FirstWord()][::order]
    with closing(nested_structs.load(first, then=second, workers=workers)) as pipeline:
        own, *others = pipeline(TEXT).spans
    assert (own.text, own.type) == ("Cisplatin", "First")
    assert describe(others) == describe(load("builtin:genia")(TEXT).spans)


def test_options_for_a_model_are_not_lost_on_a_step():
    with pytest.raises(InputError, match="need a model in the first place"):
        nested_structs.load(FirstWord(), then="builtin:necti", k_best=2)


def test_spacy_gets_identifiers_sources_and_discontinuous_mentions(monkeypatch):
    import spacy

    class Linked:
        def annotate(self, documents):
            link = {"identifier": "MESH:D1", "source": "mine"}
            whole = Span(2, 4, "Disease", 0.5, {"note": 1}, **link)
            documents[0].set_mentions([whole, Discontinuous(((0, 1), (3, 4)), "Disease", 0.25)])

    def load_linked(model, then):
        return Pipeline(Linked()) if then == ["builtin:biomed"] else None

    monkeypatch.setattr("nested_structs.serving.spacy_component.load", load_linked)
    nlp = spacy.blank("en")
    nlp.add_pipe("nested_structs", config={"then": ["builtin:biomed"]})
    doc = spacy.tokens.Doc(nlp.vocab).from_bytes(nlp("lung and liver cancer").to_bytes())
    whole, gapped = doc.spans["sc"], doc.spans["sc_discontinuous"]
    assert [(span.text, span.kb_id_) for span in whole] == [("liver cancer", "MESH:D1")]
    assert whole.attrs["details"] == [{"identifier": "MESH:D1", "source": "mine", "note": 1}]
    assert (gapped.attrs["scores"], gapped.attrs["char_pieces"]) == ([0.25], [[[0, 4], [15, 21]]])


def test_every_documented_name_imports():
    page = (Path(__file__).parents[2] / "docs/reference/python.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| `([\w.]+)` \| (`[^|]+) \|[^|\n]*\|$", page)
    names = [(f".{module}", name) for module, cell in rows for name in re.findall(r"`(\w+)`", cell)]
    prediction = page.partition("## Prediction")[2].partition("\n## ")[0]
    names += [("", name) for name in re.findall(r"(?m)^\| `(?!pipeline)(\w+)", prediction)]
    assert {("", "Step"), (".formats", "Format"), (".serving.ray", "predict")} < set(names)
    for module, name in names:
        assert hasattr(import_module(f"nested_structs{module}"), name), (module, name)


def test_spans_know_their_text_and_nesting(lhbn_run):
    pipeline = nested_structs.load(lhbn_run)
    result = pipeline("The IL-2 receptor gene is off.")
    (gene,) = result.roots
    (receptor,) = gene.children
    assert [span.text for span in result.spans] == ["IL-2 receptor gene", "IL-2 receptor", "IL-2"]
    assert (receptor.parent, receptor.children[0].type) == (gene, "protein")
    assert result.to_json()["entities"][0]["score"] == gene.score
    assert "receptor" in result._repr_html_()
    assert [len(each.spans) for each in pipeline(iter(["STAT3", "", result.text]))] == [1, 0, 3]
    with pytest.raises(nested_structs.InputError, match="must be a string"):
        list(pipeline([3]))


def test_the_package_alone_imports_no_torch():
    check = "import sys, nested_structs; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_the_spacy_component_fills_spans_and_splits_tokens(lhbn_run):
    import spacy
    from spacy.tokens import Doc

    nlp = spacy.blank("en")
    nlp.add_pipe("nested_structs", config={"model": str(lhbn_run)})
    doc = Doc(nlp.vocab, ["It", "rose.", "We", "grew", "Jurkat T", "cells", "overnight."])
    doc.spans["earlier"] = [doc[5:7]]
    doc, empty = nlp.pipe([doc, ""])
    assert [(span.text, span.label_) for span in doc.spans["sc"]] == [
        ("Jurkat T cells", "cell_line"),
        ("T cells", "cell_type"),
    ]
    assert len(doc.spans["sc"].attrs["scores"]) == 2
    assert doc.spans["earlier"][0].text == "cells overnight."
    assert not empty.spans["sc"]
