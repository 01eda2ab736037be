import pytest
import spacy

from nested_structs.errors import InputError
from nested_structs.text.pos import load_tagger


def test_each_token_gets_a_tag_however_odd(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("attribute_ruler").add([[{"IS_ALPHA": True}]], {"POS": "NOUN"})
    nlp.to_disk(tmp_path)
    tag = load_tagger(str(tmp_path))
    assert tag(["gene", "", "New York", "is"]) == ["NOUN", "X", "X", "NOUN"]
    assert tag([]) == []


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("xx_absent_sm", "python -m spacy download xx_absent_sm"),
        ("en_core_sci_absent", "scispacy"),
        ("no/such/folder", "is not a spaCy pipeline"),
        ("blank:en", "gives no POS tags"),
    ],
)
def test_an_unusable_pipeline_is_explained(name, message):
    with pytest.raises(InputError, match=message):
        load_tagger(name)
