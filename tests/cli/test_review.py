import json

import pytest

from nested_structs.cli.main import main
from nested_structs.formats import read_documents


def record(text, *entities):
    keys = ("start", "end", "type", "score")
    spans = [dict(zip(keys, each, strict=False)) for each in entities]
    return {"text": text, "tokens": text.split(), "entities": spans}


def parsed(score, *spans):
    brackets = record("", *spans)["entities"]
    compound = {"start": 0, "end": 3, "score": score, "spans": brackets}
    return {"tokens": ["a", "b", f"c{'a' * int(10 * score)}"], "compounds": [compound]}


@pytest.fixture
def review(tmp_path, capsys):
    def save(name, records):
        (tmp_path / name).write_text("".join(json.dumps(each) + "\n" for each in records))
        return str(tmp_path / name)

    def review(predicted, *arguments, **files):
        flags = [part for name in files for part in (f"--{name}", save(name, files[name]))]
        status = main(["review", save("predicted", predicted), *flags, *map(str, arguments)])
        out, err = capsys.readouterr()
        return err if status else [json.loads(line) for line in out.splitlines()]

    return review


def column(records, key):
    return [each[f"review_{key}"] for each in records]


def test_the_most_doubt_for_the_least_reading_comes_first(review):
    predicted = [
        record("Ras is sure", (0, 1, "X", 0.99)),
        record("Ras is far from sure in this long one", (0, 1, "X", 0.6)),
        record("Ras is unsure", (0, 1, "X", 0.6)),
        record("Ras is  unsure", (0, 1, "X", 0.6)),
        record("No entity"),
        record("Ras is unlikely", (0, 1, "X", 0.1)),
        record(""),
    ]
    listed = review(predicted)
    assert column(listed, "record") == [3, 2, 6, 1, 5]
    assert column(listed, "reason")[0] == 'unsure of "Ras" as X (0.60)'
    assert column(listed, "score")[0] == pytest.approx(0.4 / 13, abs=1e-4)
    fewer = review(predicted, "--top", 2, "--threshold", 0.5, skip=listed[:1])
    assert (column(fewer, "record"), [len(each["entities"]) for each in fewer]) == ([2, 6], [1, 0])


def test_disputes_are_ranked_by_confidence_and_keep_their_labels(review):
    text = "the Ras gene"
    gold = [
        record(text, (1, 2, "X")),
        record(text, (1, 2, "X")),
        record(text, (1, 2, "Y")),
        record(text, (1, 3, "X")),
        record(text),
        record(text) | {"complete_for": ["Y"]},
        {"text": "the Myc gene"},
    ]
    predicted = [record(text, (1, 2, "X", score)) for score in (0.9, 0.2, 0.7, 0.8, 0.95, 0.99)]
    listed = review([*predicted, record("the Myc gene", (1, 2, "X", 0.5))], gold=gold)
    assert column(listed, "record") == [5, 4, 3, 2, 7]
    assert column(listed, "reason") == [
        'the model finds "Ras" as X (0.95), which is not labelled',
        '"Ras gene" is labelled X, but the model finds "Ras" as X (0.80)',
        '"Ras" is labelled Y, but the model says X (0.70)',
        '"Ras" is labelled X, but the model does not find it',
        'unsure of "Myc" as X (0.50)',
    ]
    assert [[span["type"] for span in each["entities"]] for each in listed[:3]] == [
        [],
        ["X"],
        ["Y"],
    ]


def test_labels_over_other_tokens_are_compared_by_their_characters(review):
    gold = {"text": "IL-2 rose", "entities": [{"start_char": 0, "end_char": 4, "type": "Gene"}]}
    predicted = [record("IL-2 rose", (0, 1, "protein", 0.9))]
    assert review(predicted, "--map", "protein=Gene", gold=[gold]) == []
    assert "share no type" in review(predicted, gold=[gold])


def test_compounds(review):
    predicted = [parsed(p, (0, 3, "T6", 0.9), (0, 2, "K1", p)) for p in (0.8, 0.3, 0.6)]
    assert column(review(predicted), "record") == [2, 3, 1]
    parses = ["<<a-b>T6-{}>T6", "<<a-b>K1-{}>T6", "<a-<b-{}>K1>T6"]
    gold = [{"parse": p.format(x["tokens"][2])} for p, x in zip(parses, predicted, strict=True)]
    assert column(review(predicted, gold=gold), "reason") == [
        '"a-b" is labelled T6, but the model says K1 (0.80)',
        '"b-caaaaaa" is labelled K1, but the model finds "a-b" as K1 (0.60)',
    ]
    assert column(review(predicted, "--coarse", gold=gold), "record") == [3]
    (outer,) = review(predicted[1:2], gold=[{"parse": f"<{gold[1]['parse']}>Bs6"}])
    assert "is labelled Bs6, but the model does not find it" in outer["review_reason"]


@pytest.mark.parametrize(
    ("predicted", "gold", "message"),
    [
        ([record("a", (0, 1, "X"))], None, 'line 1: "a" has no score'),
        ([{"text": "a"}], None, "allennlp predict"),
        ([record("a")], [record("b")], "does not line up"),
        ([record("a")], [record("a"), {"text": "b"}], "the predictions end there"),
        ([record("a"), record("b")], [{"text": "a"}], "the gold ends there"),
    ],
)
def test_a_mistake_is_named(review, predicted, gold, message):
    assert message in review(predicted, **({"gold": gold} if gold else {}))


@pytest.mark.parametrize("tool", ["jsonl", "doccano", "label-studio", "prodigy"])
def test_the_reason_reaches_a_tool_and_the_viewer(review, tmp_path, capsys, tool):
    review([record("<b> rose", (0, 1, "X", 0.6))], "--to", tool, "-o", tmp_path / "out")
    (back,) = read_documents(tmp_path / "out")
    assert back.extra["review_record"] == 1
    for output, shown in (([], 'unsure of "<b>"'), (["-o", "-"], "&lt;b&gt;&quot; as X (0.60)")):
        assert main(["view", str(tmp_path / "out"), *output]) == 0
        assert shown in capsys.readouterr().out


def test_an_input_is_not_overwritten(review, tmp_path):
    assert "also an input" in review([record("a")], "-o", tmp_path / "skip", skip=[record("b")])


def segmented(text, reading, score):
    tokens = reading.replace("-", " ").split()
    word = {"text": text, "start_char": 0, "end_char": len(text), "segmented": reading}
    return {
        "text": text,
        "segmented": reading,
        "tokens": tokens,
        "offsets": [[0, len(text)]] * len(tokens),
        "words": [word | {"score": score}],
    }


def test_a_segmenters_readings_are_reviewed(review):
    predicted = [segmented("rAmaSca", "rAmaH ca", 0.99), segmented("nAsti", "nA asti", 0.6)]
    listed = review(predicted)
    assert column(listed, "record") == [2, 1]
    assert column(listed, "reason")[0] == 'unsure how to split "nAsti" (0.60)'
    gold = [{"text": "rAmaSca", "segmented": "rAmaH ca"}, {"text": "nAsti", "segmented": "nAsti"}]
    (disputed,) = review(predicted, gold=gold)
    assert disputed["review_reason"] == (
        'the labels have "nAsti", but the model reads "nA asti" (0.60)'
    )


def test_a_compound_that_the_model_splits_otherwise_is_disputed(review):
    predicted = segmented("rAjapuruzaH", "rAjapuruzaH", 0.8) | {"compounds": []}
    (disputed,) = review([predicted], gold=[{"parse": "<rAja-puruzaH>T6"}])
    assert disputed["review_score"] == 0.8
    assert '"rAja puruzaH", but the model reads "rAjapuruzaH"' in disputed["review_reason"]


def test_a_rules_mention_is_certain_and_a_discontinuous_one_is_doubted(review):
    predicted = record("B and T cells")
    predicted["entities"] = [{"start": 2, "end": 4, "type": "X", "source": "rules.tsv"}]
    predicted["discontinuous"] = [{"pieces": [[0, 1], [3, 4]], "type": "X", "score": 0.4}]
    (listed,) = review([predicted], "--threshold", 0.5)
    assert listed["review_reason"].startswith('unsure of "B cells" as X (0.40)')
    assert (len(listed["entities"]), "discontinuous" in listed) == (1, False)
