import subprocess
import sys

import pytest

import nested_structs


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
