import json

import pytest
from allennlp.commands.train import train_model
from allennlp.common import Params

from nested_structs import load
from nested_structs.compounds.marks import list_marks
from nested_structs.structures import Analysis
from nested_structs.structures.brackets import parse_hyphenated

MASCULINE, NEUTER = (f"Case=Nom|Gender={gender}|Number=Sing" for gender in ("Masc", "Neut"))


@pytest.mark.parametrize(
    ("text", "feats", "signs"),
    [
        ("mahA-manAH muniH", MASCULINE, "gender=rare gender=foreign agrees=NOUN agrees=neighbour"),
        ("mahA-manaH muniH", NEUTER, "gender=own agrees=none"),
        ("mahA-manaH", NEUTER, "gender=own alone"),
    ],
)
def test_a_last_member_has_the_signs_of_a_bahuvrihi(text, feats, signs):
    sentence = parse_hyphenated(text)
    analyses = [("mahat", "ADJ", "Case=Cpd"), ("manas", "NOUN", feats), ("muni", "NOUN", MASCULINE)]
    sentence.analyses = [Analysis(*each) for each in analyses[: len(sentence.tokens)]]
    first, last, *_ = list_marks(sentence)
    assert first == "ADJ Case=Cpd"
    assert last == f"NOUN {feats.replace('|', ' ')} usual=Neut {signs}"


@pytest.mark.slow
def test_a_parser_learns_to_read_a_records_own_analyses(fixtures, tmp_path):
    def make_record(feats, **keys):
        analyses = [{"lemma": "sUrya"}, {"lemma": "tejas", "upos": "NOUN", "feats": feats}]
        return {"text": "sUrya-tejaH", "analyses": analyses, **keys}

    pairs = [(MASCULINE, "<sUrya-tejaH>Bs6"), (NEUTER, "<sUrya-tejaH>T6")]
    data = tmp_path / "train.jsonl"
    data.write_text("\n".join(json.dumps(make_record(f, parse=parse)) for f, parse in pairs * 4))
    base = Params.from_file(str(fixtures / "depnecti/experiment.jsonnet")).as_dict(quiet=True)
    base["dataset_reader"]["token_indexers"]["marks"] = "analysis_marks"
    base["model"]["embedder"]["token_embedders"]["marks"] = "analysis_marks"
    base["dataset_reader"]["analyses"] = True
    base |= {"train_data_path": str(data), "validation_data_path": str(data)}
    train_model(Params(base), tmp_path / "run")
    parser = load(tmp_path / "run")
    assert [(feats, parser(make_record(feats)).parse) for feats, _ in pairs] == pairs
